//! Which rows a scout and a twin may learn from, and what their certificates pay for. It is the same for every model,
//! whoever trains it.

use nonvac_bounds::{Evidence, Strata, THRESHOLDS};
use nonvac_core::{Rows, Split};

use crate::marked::Marked;

/// The lead γ above which a row is sure, and how it came about.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    pub(crate) value: f64,
    choices: u64,
}

impl Threshold {
    /// One that was stated in advance.
    pub fn stated(value: f64) -> Self {
        Self { value, choices: 1 }
    }

    /// The value of the grid that is nearest to `wanted`, however that was found. It pays for the whole grid.
    pub fn picked(wanted: f64) -> Self {
        let mut nearest = THRESHOLDS[0];
        for value in THRESHOLDS {
            if (value - wanted).abs() < (nearest - wanted).abs() {
                nearest = value;
            }
        }
        Self { value: nearest, choices: THRESHOLDS.len() as u64 }
    }
}

/// The twin's weight on each row's loss.
///
/// A sure held-out row gets 0, so the twin never sees it. The other sure rows get more than 1, to stand in for those, so
/// that the twin's gradient stays near the trained net's. An unsure row gets 1, whether or not it is held out.
pub fn row_weights(held_out: &[bool], sure: &[bool]) -> Vec<f32> {
    let all_sure = sure.iter().filter(|&&sure| sure).count();
    let sure_and_seen = sure.iter().zip(held_out).filter(|&(&sure, &held_out)| sure && !held_out).count();
    let stand_in = (all_sure as f64 / sure_and_seen.max(1) as f64) as f32;

    let mut weights = Vec::with_capacity(sure.len());
    for (&sure, &held_out) in sure.iter().zip(held_out) {
        weights.push(match (sure, held_out) {
            (true, true) => 0.0,
            (true, false) => stand_in,
            (false, _) => 1.0,
        });
    }
    weights
}

/// The rows of a scout, which may see no held-out row.
#[derive(Clone, Debug)]
pub struct ScoutRows {
    split: Split,
    pub(crate) choices: u64,
}

impl ScoutRows {
    /// For a scout that is trained elsewhere, as one of `candidates`. That it sees no held-out row, and the count, are
    /// the caller's claim.
    pub fn claimed(split: Split, candidates: u64) -> Self {
        Self { split, choices: candidates }
    }

    /// The rows that it has and has not seen.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// How many choices its bounds pay for, which its number of epochs decides.
    pub fn choices(&self) -> u64 {
        self.choices
    }

    /// One for each training row. They are those of a twin for which every row is sure.
    pub fn weights(&self) -> Vec<f32> {
        row_weights(self.split.mask(), &vec![true; self.split.mask().len()])
    }

    /// The rows of its twin. `sure` says of each training row whether the scout's lead is above `threshold`.
    pub fn for_twin(&self, sure: Vec<bool>, threshold: Threshold) -> TwinRows {
        assert_eq!(sure.len(), self.split.mask().len(), "a flag for each row");
        assert!(self.split.all().groups().is_none(), "a twin that learns one row of a group has learnt about the rest");
        let is_unsure_held_out = |(sure, held_out): &(&bool, &bool)| **held_out && !**sure;
        let strata = Strata {
            held_out: self.split.held_out().len() as u64,
            unsure: sure.iter().zip(self.split.mask()).filter(is_unsure_held_out).count() as u64,
            threshold: threshold.value,
            choices: self.choices.saturating_mul(threshold.choices),
        };
        TwinRows { split: self.split.clone(), sure, strata }
    }
}

/// The rows of a twin, which may see no held-out row that the scout was sure of. Only [`ScoutRows`] makes them.
#[derive(Clone, Debug)]
pub struct TwinRows {
    split: Split,
    sure: Vec<bool>,
    strata: Strata,
}

impl TwinRows {
    /// The rows that are not held out.
    pub fn seen(&self) -> Rows {
        self.split.seen()
    }

    /// For each training row, whether the scout was sure of it.
    pub fn sure(&self) -> &[bool] {
        &self.sure
    }

    /// The rows that the twin has not seen.
    pub fn sure_held_out(&self) -> Rows {
        let rows = (0..).zip(self.sure.iter().zip(self.split.mask()));
        let rows: Vec<u32> = rows.filter(|(_, (sure, held_out))| **sure && **held_out).map(|(row, _)| row).collect();
        self.split.all().select(&rows)
    }

    /// How many held-out rows are unsure, and how many choices of the epochs and γ the bounds pay for.
    pub fn strata(&self) -> Strata {
        self.strata
    }

    /// One for each training row.
    pub fn weights(&self) -> Vec<f32> {
        row_weights(self.split.mask(), &self.sure)
    }

    /// From the twin's errors on the sure held-out rows.
    pub fn evidence(&self, errors: u64) -> nonvac_bounds::Twin {
        nonvac_bounds::Twin { strata: self.strata, rows: self.strata.rows(), errors }
    }

    /// The same within each of so many classes, from the twin's marks on the sure held-out rows.
    pub fn class_evidence(&self, sure: &Marked, classes: usize) -> Vec<Evidence> {
        let mut held_out = vec![0; classes];
        for &label in self.split.held_out().labels() {
            held_out[label as usize] += 1;
        }
        let of_class = |(sure, held_out): (Marked, u64)| {
            let strata = Strata { held_out, unsure: held_out - sure.rows(), ..self.strata };
            Evidence::Twin(nonvac_bounds::Twin { strata, rows: sure.rows(), errors: sure.errors() })
        };
        sure.by_class(classes).into_iter().zip(held_out).map(of_class).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sure_seen_rows_stand_in_for_sure_held_out_ones() {
        let held_out = [true, true, false, false, false];
        assert_eq!(row_weights(&held_out, &[true, false, true, true, false]), [0.0, 1.0, 1.5, 1.5, 1.0]);
        assert_eq!(row_weights(&held_out, &[true, false, false, false, false]), [0.0, 1.0, 1.0, 1.0, 1.0]);
    }
}
