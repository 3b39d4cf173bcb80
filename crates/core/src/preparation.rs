//! The settings that turn a data set into a task, and the sizes of its parts.

use serde::{Deserialize, Serialize};

use crate::error::Parsed;
use crate::facts::Facts;
use crate::preprocessing::check_scale;

/// The PAC-Bayes-kl inequality is proved for this many rows or more.
const MIN_BOUND_ROWS: usize = 8;

/// How a [`Dataset`](crate::Dataset) becomes a [`Task`](crate::Task).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preparation {
    /// The lower half of the classes against the rest.
    pub binary: bool,
    /// Keeps only the first rows, after any shuffle.
    pub train_rows: Option<usize>,
    /// The probability with which each training and test label is redrawn.
    pub relabel: f64,
    /// Whether the rows are permuted first.
    pub shuffle: bool,
    /// Whether each feature gets mean 0 and deviation 1 on the prefix.
    pub standardise: bool,
    /// Whether a last feature of 1 is appended.
    pub constant_feature: bool,
    /// Whether each row is finally scaled to length 1.
    pub unit_length: bool,
    /// Multiplies every value.
    pub scale: f64,
    /// Is added to every value after that.
    pub shift: f64,
    /// Above 0, a convolution's patches are whitened on the prefix, with this ridge.
    pub whiten: f64,
    /// Whether each class gets the same total weight on the prefix.
    pub balance_classes: bool,
    /// The share of the training rows, or of their groups if those are shuffled, that a prior may see.
    pub prefix: f64,
    /// Fixes the shuffle, the redrawn labels and the held-out rows.
    pub seed: u64,
    /// The owner's word that the rows are independent draws, so that no evidence against that is looked for.
    pub independent: bool,
}

impl Default for Preparation {
    fn default() -> Self {
        Self {
            binary: false,
            train_rows: None,
            relabel: 0.0,
            shuffle: true,
            standardise: false,
            constant_feature: false,
            unit_length: true,
            scale: 1.0,
            shift: 0.0,
            whiten: 0.0,
            balance_classes: false,
            prefix: 0.6,
            seed: 0,
            independent: false,
        }
    }
}

impl Preparation {
    pub(crate) fn check(&self) -> Parsed<()> {
        for (key, share) in [("data.relabel", self.relabel), ("coupling.prefix", self.prefix)] {
            if !(0.0..=1.0).contains(&share) {
                return Err(format!("{key} is {share}, but must be from 0 to 1"));
            }
        }
        check_scale(self.scale, self.shift)
    }

    /// The numbers of training rows and of prefix rows.
    pub(crate) fn sizes(&self, available: usize) -> Parsed<(usize, usize)> {
        self.check()?;
        let rows = self.train_rows.unwrap_or(available);
        check_split(rows, available, self.prefix).map_err(|error| error.to_string())?;
        Ok((rows, prefix_rows(rows, self.prefix)))
    }

    /// A cache key for the input vectors of the training rows in their order. Settings that change only labels, or
    /// nothing, leave it alone.
    pub fn inputs_key(&self, facts: &Facts) -> String {
        let Self { shuffle, standardise, constant_feature, unit_length, scale, shift, seed, .. } = *self;
        let rows = self.train_rows.unwrap_or(facts.rows);
        let order = match facts.groups {
            _ if !shuffle => "file".into(),
            Some(_) => format!("seed{seed}-at{}", self.prefix),
            None => format!("seed{seed}"),
        };
        let fitted_on = if standardise || facts.encoded { prefix_rows(rows, self.prefix) } else { 0 };
        let shift = if shift == 0.0 { String::new() } else { format!("{shift:+e}") };
        let steps = format!("{standardise}-{constant_feature}-{unit_length}-{scale:e}{shift}");
        format!("{}-{rows}-{order}-{fitted_on}-{steps}", facts.hash)
    }
}

/// Why rows cannot be split into a prefix and a bound set.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SplitError {
    /// More rows are asked for than the data set has.
    #[error("data.train_rows is {rows}, but there are only {available} rows")]
    TooManyRows {
        /// The number asked for.
        rows: usize,
        /// The number in the data set.
        available: usize,
    },
    /// Too few rows are left after the prefix.
    #[error(
        "a prefix of {prefix} leaves {left} of {rows} rows for the bound set, which needs at least {MIN_BOUND_ROWS}. \
         Use more rows or a smaller coupling.prefix"
    )]
    SmallBoundSet {
        /// The prefix's share.
        prefix: f64,
        /// The number of rows after it.
        left: usize,
        /// The number of training rows.
        rows: usize,
    },
    /// The prefix has no row.
    #[error("a prefix of {prefix} of {rows} rows is empty. Use more rows or a larger coupling.prefix")]
    EmptyPrefix {
        /// The prefix's share.
        prefix: f64,
        /// The number of training rows.
        rows: usize,
    },
}

/// Checks that `rows` of the `available` rows can be split at the share `prefix`.
pub fn check_split(rows: usize, available: usize, prefix: f64) -> Result<(), SplitError> {
    let left = rows - prefix_rows(rows, prefix);
    if rows > available {
        Err(SplitError::TooManyRows { rows, available })
    } else if left < MIN_BOUND_ROWS {
        Err(SplitError::SmallBoundSet { prefix, left, rows })
    } else if left == rows {
        Err(SplitError::EmptyPrefix { prefix, rows })
    } else {
        Ok(())
    }
}

/// `rows` × `prefix`, rounded down. A share such as 0.29, which no float holds exactly, counts as it was written.
pub fn prefix_rows(rows: usize, prefix: f64) -> usize {
    ((rows as f64 * prefix * (1.0 + 2.0 * f64::EPSILON)) as usize).min(rows)
}

/// A share for which [`prefix_rows`] gives `prefix` of `rows`.
pub fn prefix_share(prefix: usize, rows: usize) -> f64 {
    ((prefix as f64 + 0.5) / rows as f64).min(1.0)
}

/// How many of `rows` rows are held out. A `share` is rounded as in [`prefix_rows`]. Without one, it is the largest
/// whole number N with 5N ≤ 2 · rows and N³ ≤ 64 · rows².
pub fn held_out_rows(rows: usize, share: Option<f64>) -> usize {
    if let Some(share) = share {
        return prefix_rows(rows, share);
    }
    let rows = rows as u128;
    let (mut fits, mut too_many) = (0, 2 * rows / 5 + 1);
    while too_many - fits > 1 {
        let middle = fits.midpoint(too_many);
        if middle.saturating_pow(3) <= (rows * rows).saturating_mul(64) {
            fits = middle;
        } else {
            too_many = middle;
        }
    }
    fits as usize
}
