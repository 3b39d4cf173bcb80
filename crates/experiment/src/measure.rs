//! The names of complexity measures. A measure is a plain number about a trained net, and no bound.

use std::collections::BTreeSet;
use std::fmt;

use nonvac_bounds::OutsideName;

use crate::names::is_same_word;
use crate::quantity::Quantity;

/// The measures that are built in, in the order in which they are shown. `nonvac-baselines` computes them.
pub const BUILT_IN_MEASURES: [&str; 7] =
    ["weight-norm", "distance", "frobenius-product", "spectral-product", "path-norm", "inverse-margin", "flatness"];

/// These follow the path from the inputs to the scores, which only the built-in model reveals.
pub(crate) const NEED_A_CHAIN_OF_LAYERS: [&str; 3] = ["frobenius-product", "spectral-product", "path-norm"];

/// Columns that tables and data frames have of their own.
const COLUMNS: [&str; 14] = [
    "assumes",
    "bound",
    "caveat",
    "certifies",
    "confidence",
    "id",
    "kind",
    "not-converged",
    "notes",
    "number",
    "runs",
    "seeds",
    "state",
    "withheld",
];

/// The name of a measure, built in or a user's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeasureName(OutsideName);

impl MeasureName {
    /// Refuses a name that could not stand in a key or a column.
    pub fn new(name: &str) -> Result<Self, String> {
        OutsideName::new(name).map(Self)
    }

    /// A name for a user's own measure. It also refuses one that means something else in tables and figures.
    pub fn outside(name: &str) -> Result<Self, String> {
        if Quantity::named(name, &[]).is_ok() || COLUMNS.iter().any(|column| is_same_word(column, name)) {
            return Err(format!("a measure cannot be called {name:?}, since tables and figures use that name already"));
        }
        Self::new(name)
    }

    /// As in `certify.measures`.
    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }

    pub(crate) fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN_MEASURES.into_iter().filter_map(|name| Self::new(name).ok())
    }

    /// Each of `names` once: the built-in ones in their order, and then the others in the alphabet's.
    pub fn in_shown_order<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<Self> {
        let distinct: BTreeSet<&String> = names.into_iter().collect();
        let mut measures: Vec<Self> = distinct.into_iter().filter_map(|name| Self::new(name).ok()).collect();
        let place = |measure: &Self| BUILT_IN_MEASURES.iter().position(|&name| name == measure.as_str());
        measures.sort_by_key(|measure| place(measure).unwrap_or(BUILT_IN_MEASURES.len()));
        measures
    }
}

impl fmt::Display for MeasureName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}
