//! What a bound is, whether it is built in or a user's own.

use std::fmt::Debug;
use std::sync::Arc;

use nonvac_bounds::{Declaration, Evidence, Kind, Theorem};

use super::given::Given;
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

/// An entry of the registry of bounds.
#[derive(Clone)]
pub struct AnyBound {
    pub(crate) declaration: Declaration,
    pub(crate) measure: Arc<Measure>,
    pub(crate) is_built_in: bool,
}

impl AnyBound {
    /// A user's own bound. Whatever its evidence is, the certificate rests on its author's theorem.
    pub fn new(bound: impl Bound) -> Self {
        let declaration = bound.declaration();
        let measure = move |given: &Given| {
            let theorem = bound.measure(given)?;
            let confidence = given.run.config.certify.confidence;
            let evidence = Evidence::outside(given.declaration.clone(), &theorem, given.price, confidence);
            evidence.map_err(|problem| RunError::Refused(format!("the bound {}: {problem}", given.declaration.name)))
        };
        Self { declaration, measure: Arc::new(measure), is_built_in: false }
    }

    /// The measurement of a kind whose theorem is in `nonvac-bounds`.
    pub fn built_in(kind: Kind, measure: fn(&Given) -> Result<Evidence, RunError>) -> Self {
        Self { declaration: declaration_of(kind), measure: Arc::new(measure), is_built_in: true }
    }
}

/// What a built-in kind would declare.
pub fn declaration_of(kind: Kind) -> Declaration {
    let facts = kind.facts();
    Declaration::new(facts.name, 0, facts.subject, facts.reference)
}

impl Debug for AnyBound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.declaration.fmt(formatter)
    }
}
