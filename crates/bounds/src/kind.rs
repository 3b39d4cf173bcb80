//! The one table of certificate kinds. Applicability, defaults, order and wording all derive from it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::activation::Capabilities;
use crate::name::OutsideName;
use crate::nets::{Reference, Subject};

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
    /// The settings decide this one, and not the [`Situation`].
    PlainLayers,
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
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
            /// A bound from outside nonvac. [`Kind::outside`] makes one.
            Outside(OutsideName),
        }

        impl Kind {
            /// Every built-in kind, in the order in which run ids hash them.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its row of the table. An outside kind knows only its name, and its
            /// [`Declaration`](crate::Declaration) has the rest.
            pub fn facts(self) -> KindFacts {
                match self {
                    $(Self::$kind => $facts,)*
                    Self::Outside(name) => KindFacts::outside(name, Subject::Net, Reference::Nothing),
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
    /// A baseline: `coupled` before its factor 2, which is about the stochastic net.
    Gibbs => KindFacts {
        name: "gibbs", subject: Subject::Stochastic, reference: Reference::Prefix, by_default: false, rank: 10,
        needs: &[Need::TrainedNet, Need::PaperShape, Need::UnitRows, Need::StochasticUnit],
    },
    /// A baseline: a PAC-Bayes bound around the twin for one draw of the weights, of any model.
    Draw => KindFacts {
        name: "draw", subject: Subject::Drawn, reference: Reference::Twin, by_default: false, rank: 9,
        needs: &[Need::TrainedNet],
    },
    /// A baseline: a margin bound from the layers' norms. It is a comparison, and no guarantee.
    Spectral => KindFacts {
        name: "spectral", subject: Subject::Net, reference: Reference::Init, by_default: false, rank: 11,
        needs: &[Need::TrainedNet, Need::PlainLayers, Need::Minorant, Need::UnfittedRows],
    },
}

/// What decides whether a kind applies to a run.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    /// False where the twin or the scout is the net that a run delivers.
    pub has_trained_net: bool,
    /// One hidden layer, and no bias.
    pub paper_shape: bool,
    /// Two classes.
    pub binary: bool,
    /// Rows are scaled to length 1.
    pub unit_rows: bool,
    /// The preprocessing has looked at the prefix.
    pub fitted_rows: bool,
    /// What the activation has. A linear probe has no activation, and counts as having a minorant.
    pub capabilities: Capabilities,
    /// There is a labelled test set.
    pub has_test: bool,
    /// There are unlabelled rows.
    pub has_unlabelled: bool,
}

impl Need {
    fn obstacle(self, run: &Situation) -> Option<&'static str> {
        let (is_met, otherwise) = match self {
            Self::TrainedNet => (
                run.has_trained_net,
                "it needs a net trained on all rows, and here the twin is the net, or with groups the scout",
            ),
            Self::PaperShape => (run.paper_shape, "its theorem needs one hidden layer and no bias"),
            Self::UnitRows => (run.unit_rows, "its theorem needs rows of unit length, and data.unit_length is false"),
            Self::UnfittedRows => (
                !run.fitted_rows,
                "its prior may see no data, and data.standardise, categories and fill values look at the prefix, as class weights do",
            ),
            Self::StochasticUnit if run.binary => {
                (run.capabilities.votes, "on a binary task its theorem needs model.activation = \"shel\"")
            }
            Self::StochasticUnit => (run.capabilities.stochastic, "this activation has no stochastic unit"),
            Self::SharpenedUnit => (run.capabilities.sharpened, "this activation has no sharpened unit"),
            Self::Minorant => (run.capabilities.minorant, "this activation has no proved minorant"),
            Self::FreshInputs => (run.has_test || run.has_unlabelled, "it needs data.unlabelled or a test set"),
            Self::TestSet => (run.has_test, "it needs a labelled test set, from data.test"),
            Self::PlainLayers => return None,
        };
        (!is_met).then_some(otherwise)
    }
}

impl KindFacts {
    pub(crate) fn outside(name: OutsideName, subject: Subject, reference: Reference) -> Self {
        let needs: &[Need] = match reference {
            // These are measured on all training rows.
            Reference::Nothing | Reference::Init => &[Need::TrainedNet, Need::UnfittedRows],
            Reference::Prefix | Reference::Scout | Reference::Twin => &[Need::TrainedNet],
        };
        Self { name: name.as_str(), subject, reference, by_default: false, rank: u8::MAX, needs }
    }

    /// Why its theorem does not cover a run, if it does not.
    pub fn obstacle(&self, run: &Situation) -> Option<&'static str> {
        self.needs.iter().find_map(|need| need.obstacle(run))
    }

    /// Whether its theorem looks inside the net, and so covers only the built-in model.
    pub fn needs_dense_net(&self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::PaperShape | Need::Minorant))
    }

    /// Whether its theorem takes neither a bias nor a convolution, at any depth.
    pub fn needs_plain_layers(&self) -> bool {
        self.needs.iter().any(|need| matches!(need, Need::PlainLayers))
    }
}

impl Kind {
    /// Its name in files and on the command line.
    pub fn name(self) -> &'static str {
        self.facts().name
    }

    /// Whether it has a theorem for rows that come in groups.
    pub fn covers_groups(self) -> bool {
        matches!(self, Self::Scout | Self::Holdout | Self::Test)
    }

    /// Whether it is a bound from the literature, which a run gets only by name.
    pub fn is_baseline(self) -> bool {
        matches!(self, Self::Gibbs | Self::Draw | Self::Spectral)
    }

    /// The built-in kind of this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
    }

    /// The outside kind of this name, or why no bound may have it.
    pub fn outside(name: &str) -> Result<Self, String> {
        if Self::from_name(name).is_some() {
            return Err(format!("the name {name:?} is kept for a built-in certificate"));
        }
        OutsideName::new(name).map(Self::Outside)
    }

    /// Every built-in kind, in the order in which they are shown.
    pub fn shown() -> impl Iterator<Item = Self> + Clone {
        Self::in_shown_order(Self::ALL.iter().copied()).into_iter()
    }

    /// Each of `kinds` once, in the order in which they are shown. Outside kinds come last.
    pub fn in_shown_order(kinds: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|&kind| (kind.facts().rank, kind));
        kinds.dedup();
        kinds
    }

    /// Why its theorem does not cover a run, if it does not.
    pub fn obstacle(self, run: &Situation) -> Option<&'static str> {
        self.facts().obstacle(run)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_name(&name).map_or_else(|| Self::outside(&name), Ok).map_err(de::Error::custom)
    }
}
