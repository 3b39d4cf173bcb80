//! The one table of certificate kinds. Applicability, defaults, order and wording all derive from it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::activation::Capabilities;

/// One of a run's nets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subject {
    /// The net trained on all rows.
    Net,
    /// The net trained on the prefix.
    Prior,
    /// The net trained without the held-out rows.
    Scout,
    /// The net trained without those held-out rows that the scout was sure of.
    Twin,
}

impl Subject {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Net, Self::Twin, Self::Scout, Self::Prior];

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Net => ["net", "trained net", "trained on all rows"],
            Self::Prior => ["prior", "prefix net", "a second net, trained on the first part of the rows only"],
            Self::Scout => ["scout", "scout", "the same training, without the held-out rows"],
            Self::Twin => ["twin", "twin", "the same training, without the held-out rows that the scout was sure of"],
        }
    }

    /// Its name in records and file names.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        self.words()[1]
    }

    /// What it is, in plain words.
    pub fn meaning(self) -> &'static str {
        self.words()[2]
    }
}

/// The net that a certificate needs beside the trained one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// None.
    Nothing,
    /// The initialisation, which has seen no row.
    Init,
    /// The prior from the prefix replay.
    Prefix,
    /// The scout.
    Scout,
    /// The twin, and so the scout too.
    Twin,
}

/// Something that a theorem asks of the net or the data.
#[derive(Clone, Copy, Debug)]
enum Need {
    TrainedNet,
    PaperShape,
    UnitRows,
    UnfittedRows,
    StochasticUnit,
    SharpenedUnit,
    Minorant,
    FreshInputs,
    TestSet,
}

/// One row of the table.
#[derive(Clone, Copy, Debug)]
pub struct KindFacts {
    /// Its name in files and on the command line.
    pub name: &'static str,
    /// The net whose error it bounds.
    pub subject: Subject,
    /// The other net that it needs.
    pub reference: Reference,
    /// Whether a run gets it unasked. Run ids hash the default kinds, so this is false for every new kind.
    pub by_default: bool,
    /// Its place in summaries and tables. The first kind that a run has is the headline.
    rank: u8,
    needs: &'static [Need],
}

/// Declares each kind beside its row, so that neither can be without the other.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident => $facts:expr,)*) => {
        /// The certificates that a run can ask for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        impl Kind {
            /// Every kind, in the order in which run ids hash them.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its row of the table.
            pub fn facts(self) -> KindFacts {
                match self {
                    $(Self::$kind => $facts,)*
                }
            }
        }
    };
}

kinds! {
    /// The paper's bound, with the initialisation as its prior.
    Full => KindFacts {
        name: "full", subject: Subject::Net, reference: Reference::Init, by_default: true, rank: 7,
        needs: &[Need::TrainedNet, Need::PaperShape, Need::UnitRows, Need::StochasticUnit, Need::UnfittedRows],
    },
    /// The paper's bound, with the prefix net as its prior.
    Coupled => KindFacts {
        name: "coupled", subject: Subject::Net, reference: Reference::Prefix, by_default: true, rank: 6,
        needs: &[Need::TrainedNet, Need::PaperShape, Need::UnitRows, Need::StochasticUnit],
    },
    /// A PAC-Bayes margin bound around the prefix net.
    Margin => KindFacts {
        name: "margin", subject: Subject::Net, reference: Reference::Prefix, by_default: true, rank: 1,
        needs: &[Need::TrainedNet, Need::PaperShape, Need::UnitRows, Need::SharpenedUnit],
    },
    /// The prefix net's errors on the bound set.
    Holdout => KindFacts {
        name: "holdout", subject: Subject::Prior, reference: Reference::Prefix, by_default: true, rank: 8,
        needs: &[Need::TrainedNet],
    },
    /// `holdout`, plus how often the two nets differ on unlabelled rows.
    Disagreement => KindFacts {
        name: "disagreement", subject: Subject::Net, reference: Reference::Prefix, by_default: true, rank: 4,
        needs: &[Need::TrainedNet, Need::FreshInputs],
    },
    /// A PAC-Bayes margin bound around the twin, with no sampling.
    Tangent => KindFacts {
        name: "tangent", subject: Subject::Net, reference: Reference::Twin, by_default: false, rank: 0,
        needs: &[Need::TrainedNet, Need::Minorant],
    },
    /// The scout's unsure rows, plus the twin's errors on the other held-out rows.
    Twin => KindFacts {
        name: "twin", subject: Subject::Twin, reference: Reference::Twin, by_default: false, rank: 2,
        needs: &[],
    },
    /// The scout's errors on the held-out rows.
    Scout => KindFacts {
        name: "scout", subject: Subject::Scout, reference: Reference::Scout, by_default: false, rank: 3,
        needs: &[],
    },
    /// The trained net's errors on a labelled test set.
    Test => KindFacts {
        name: "test", subject: Subject::Net, reference: Reference::Nothing, by_default: false, rank: 5,
        needs: &[Need::TestSet],
    },
}

/// What decides whether a kind applies to a run.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    /// False where the twin is the net that a run delivers.
    pub has_trained_net: bool,
    /// One hidden layer, and no bias.
    pub paper_shape: bool,
    /// Two classes.
    pub binary: bool,
    /// Rows are scaled to length 1.
    pub unit_rows: bool,
    /// The preprocessing has looked at the prefix.
    pub fitted_rows: bool,
    /// The activation's.
    pub capabilities: Capabilities,
    /// There is a labelled test set.
    pub has_test: bool,
    /// There are unlabelled rows.
    pub has_unlabelled: bool,
}

impl Need {
    fn obstacle(self, run: &Situation) -> Option<&'static str> {
        let (is_met, otherwise) = match self {
            Self::TrainedNet => {
                (run.has_trained_net, "it needs a net trained on all rows, and here the twin is the net")
            }
            Self::PaperShape => (run.paper_shape, "its theorem needs one hidden layer and no bias"),
            Self::UnitRows => (run.unit_rows, "its theorem needs rows of unit length, and data.unit_length is false"),
            Self::UnfittedRows => (
                !run.fitted_rows,
                "its prior may see no data, and data.standardise, categories and fill values look at the prefix",
            ),
            Self::StochasticUnit if run.binary => {
                (run.capabilities.votes, "on a binary task its theorem needs model.activation = \"shel\"")
            }
            Self::StochasticUnit => (run.capabilities.stochastic, "this activation has no stochastic unit"),
            Self::SharpenedUnit => (run.capabilities.sharpened, "this activation has no sharpened unit"),
            Self::Minorant => (run.capabilities.minorant, "this activation has no proved minorant"),
            Self::FreshInputs => (run.has_test || run.has_unlabelled, "it needs data.unlabelled or a test set"),
            Self::TestSet => (run.has_test, "it needs a labelled test set, from data.test"),
        };
        (!is_met).then_some(otherwise)
    }
}

impl Kind {
    /// Its name in files and on the command line.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// The kind of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// Every kind, in the order in which they are shown.
    pub fn shown() -> impl Iterator<Item = Self> + Clone {
        let mut kinds = Self::ALL.to_vec();
        kinds.sort_by_key(|kind| kind.facts().rank);
        kinds.into_iter()
    }

    /// Why its theorem does not cover a run, if it does not.
    pub fn obstacle(self, run: &Situation) -> Option<&'static str> {
        self.facts().needs.iter().find_map(|need| need.obstacle(run))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
