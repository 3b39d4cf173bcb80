//! The interface of a bound, which the built-in ones share with those from outside.

mod built_in;
mod given;

use std::fmt::Debug;
use std::sync::Arc;

use nonvac_bounds::{Declaration, Evidence, Theorem};

pub(crate) use self::built_in::{BuiltIn, as_tangent_models, sampler_for, threshold_for_tangent};
pub use self::given::{Given, normals_of};
use crate::control::RunError;

/// A way to bound a net's true error.
///
/// Its theorem is about the rows in [`Given::unseen`], and about one reference that was fixed without them. nonvac does
/// the rest: it shares each δ among the [`Given::choices`], and around a twin it adds the rows that the scout is unsure
/// of as errors.
pub trait Bound: Debug + Send + Sync + 'static {
    /// What it measures, with the theorem that makes a number of that.
    type Evidence: Theorem;

    /// Its name and version, the net that it is about, and the net that it needs.
    fn declaration(&self) -> Declaration;

    /// Measures the evidence. [`RunError::Refused`] says that the theorem does not take these nets or rows.
    fn measure(&self, given: &Given) -> Result<Self::Evidence, RunError>;
}

type Measure = dyn Fn(&Given) -> Result<Evidence, RunError> + Send + Sync;

/// An outside [`Bound`] of any type. Whatever its evidence is, the certificate rests on its author's theorem.
#[derive(Clone)]
pub struct AnyBound {
    pub(crate) declaration: Declaration,
    pub(crate) measure: Arc<Measure>,
}

impl AnyBound {
    /// Hides the type of `bound`.
    pub fn new(bound: impl Bound) -> Self {
        let declaration = bound.declaration();
        let measure = move |given: &Given| {
            let confidence = given.run.config.certify.confidence;
            let evidence =
                Evidence::outside(given.declaration.clone(), &bound.measure(given)?, given.price, confidence);
            evidence.map_err(|problem| RunError::Refused(format!("the bound {}: {problem}", given.declaration.name)))
        };
        Self { declaration, measure: Arc::new(measure) }
    }
}

impl Debug for AnyBound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.declaration.fmt(formatter)
    }
}
