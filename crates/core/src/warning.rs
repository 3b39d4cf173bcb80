//! Doubts about a run. What follows from one is decided by its concern, never by its words.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::DataError;

/// The words that tell a warning's concern, in a record that stores none.
const STORED_ENDINGS: [(&str, Concern); 3] = [
    (". If they are copies and not independent draws, certificates that rest on them are void", Concern::Copies),
    (". That voids every certificate. Set data.order = \"shuffled\"", Concern::Order),
    ("certificates that rest on them are void", Concern::Contradiction),
];

/// What a warning is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Concern {
    /// Rows look like copies of each other, or were made from each other.
    Copies,
    /// Sorted rows are kept in file order.
    Order,
    /// Rows depend on their neighbours in the file.
    Neighbours,
    /// A test set contradicts a bound. It is only read from stored records.
    Contradiction,
    /// Rows repeat, but too few to matter or as independent draws may.
    Repeats,
    /// A cell dwarfs the rest of its column, which can spoil training.
    FarCell,
    /// A column looks like the name of a group, but was not given as one.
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
    /// A warning of this concern, in these words.
    pub fn new(concern: Concern, text: String) -> Self {
        Self { concern, text }
    }

    /// A warning as a record holds it. Where the record has no `concern`, the words tell it.
    pub fn stored(concern: Option<Concern>, text: &str) -> Self {
        let by_words = || STORED_ENDINGS.into_iter().find(|(ending, _)| text.ends_with(ending)).map(|pair| pair.1);
        Self { concern: concern.or_else(by_words).unwrap_or(Concern::Mistake), text: text.to_owned() }
    }

    pub(crate) fn mistake(finding: String) -> Self {
        Self::new(Concern::Mistake, finding)
    }

    /// What it is about.
    pub fn concern(&self) -> Concern {
        self.concern
    }

    /// Whether it is evidence that the certificates' assumptions fail, so that none may be given.
    pub fn voids_bounds(&self) -> bool {
        use Concern::{Contradiction, Copies, Groups, Neighbours, Order};
        matches!(self.concern, Copies | Order | Neighbours | Contradiction | Groups)
    }

    /// The evidence, and the ways on from it.
    pub fn refusal(&self) -> String {
        const GROUP: &str = "--group (data.group, or groups= in Python)";
        let way_on = match self.concern {
            Concern::Groups => {
                format!("Name the groups with {GROUP}, or remove the copies. Dropping a column does not help")
            }
            Concern::Neighbours => format!(
                "Name the rows that belong together with {GROUP}, or keep one of each. Shuffling them does not help"
            ),
            Concern::Order => "Set data.order = \"shuffled\". For weights from elsewhere, shuffle the rows before the \
                               prior is trained"
                .to_owned(),
            _ => format!("Remove the copies, or give each the group of its original with {GROUP}"),
        };
        format!(
            "{}. A bound needs independent rows, so none is given. {way_on}. If you know that the rows are independent \
             draws, say so with --independent (data.independent = true, or independent=True in Python)",
            self.text
        )
    }
}

/// Refuses rows on which one of these `warnings` voids every bound.
pub fn refuse_dependence(warnings: &[Warning]) -> Result<(), DataError> {
    match warnings.iter().find(|warning| warning.voids_bounds()) {
        Some(evidence) => Err(DataError::Unusable(evidence.refusal())),
        None => Ok(()),
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
