//! Doubts about a run. What follows from one is decided by its concern, never by its words.

use std::fmt;

use serde::{Deserialize, Serialize};

// `voids_bounds` and earlier releases know a warning by these words, so they stay as they are.
const COPIES: &str = ". If they are copies and not independent draws, certificates that rest on them are void";
const ORDER: &str = ". That voids every certificate. Set data.order = \"shuffled\"";
const ASSUMPTIONS: &str = "certificates that rest on them are void";

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Concern {
    /// Rows look like copies of each other.
    Copies,
    /// Sorted rows are kept in file order.
    Order,
    /// A test set contradicts a bound.
    Contradiction,
    /// Rows repeat, but too few to matter or as independent draws may.
    Repeats,
    /// A cell dwarfs the rest of its column, which can spoil training.
    FarCell,
    /// A column looks like the name of a group, but was not given as one. Only the data's owner can tell.
    Groups,
    /// Another likely mistake, which leaves the bounds true.
    Mistake,
}

/// A doubt about a run. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Warning {
    concern: Concern,
    text: String,
}

impl Warning {
    /// Adds to a `finding` what follows from it.
    pub fn new(concern: Concern, finding: String) -> Self {
        let text = match concern {
            Concern::Copies => finding + COPIES,
            Concern::Order => finding + ORDER,
            Concern::Contradiction => format!(
                "{finding}. Either it comes from another distribution, or some assumptions are false, and {ASSUMPTIONS}"
            ),
            Concern::Repeats | Concern::FarCell | Concern::Groups | Concern::Mistake => finding,
        };
        Self { concern, text }
    }

    /// A warning as a record holds it. Those of earlier releases have no `concern`, and there the words tell it.
    pub fn stored(concern: Option<Concern>, text: &str) -> Self {
        let endings = [(COPIES, Concern::Copies), (ORDER, Concern::Order), (ASSUMPTIONS, Concern::Contradiction)];
        let by_words = || endings.into_iter().find(|(ending, _)| text.ends_with(ending)).map(|(_, concern)| concern);
        Self { concern: concern.or_else(by_words).unwrap_or(Concern::Mistake), text: text.to_owned() }
    }

    pub(crate) fn mistake(finding: String) -> Self {
        Self::new(Concern::Mistake, finding)
    }

    /// What it is about.
    pub fn concern(&self) -> Concern {
        self.concern
    }

    /// Whether certificates are void, or may be.
    pub fn voids_bounds(&self) -> bool {
        matches!(self.concern, Concern::Copies | Concern::Order | Concern::Contradiction)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// [`Warning::voids_bounds`], for a warning of which only the words are at hand.
pub fn voids_bounds(warning: &str) -> bool {
    Warning::stored(None, warning).voids_bounds()
}

pub(crate) fn in_words(warnings: Vec<Warning>) -> Vec<String> {
    warnings.into_iter().map(|warning| warning.text).collect()
}
