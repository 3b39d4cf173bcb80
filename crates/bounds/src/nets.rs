//! The nets that a certificate is about, and those that it needs.

use serde::{Deserialize, Serialize};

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
    /// The trained net with the random noise that a bound puts on it. It is not stored.
    Stochastic,
    /// The trained net with one draw of noise added to its weights.
    Drawn,
    /// The majority vote of all draws of the stochastic net. It is not stored.
    Vote,
    /// A net with random weights, whose distribution a bound has trained itself. It is not stored.
    Posterior,
}

impl Subject {
    /// Those that a run can train.
    pub const ALL: [Self; 4] = [Self::Net, Self::Twin, Self::Scout, Self::Prior];
    /// Those that a run can store.
    pub const STORED: &[Self] = &[Self::Net, Self::Twin, Self::Scout, Self::Prior, Self::Drawn];

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Net => ["net", "trained net", "trained on all rows"],
            Self::Prior => ["prior", "prefix net", "a second net, trained on the first part of the rows only"],
            Self::Scout => ["scout", "scout", "the same training, without the held-out rows"],
            Self::Twin => ["twin", "twin", "the same training, without the held-out rows that the scout was sure of"],
            Self::Stochastic => ["stochastic", "stochastic net", "the trained net with its bound's random noise"],
            Self::Drawn => ["drawn", "drawn net", "the trained net with one draw of noise added to its weights"],
            Self::Vote => ["vote", "majority vote", "the majority vote of the trained net's noisy copies"],
            Self::Posterior => ["posterior", "posterior", "a net with random weights, which was trained on the bound"],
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reference {
    /// It needs no other net.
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
