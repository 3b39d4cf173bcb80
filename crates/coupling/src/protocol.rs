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
        let nearer = |a: f64, b: f64| if (b - wanted).abs() < (a - wanted).abs() { b } else { a };
        Self { value: THRESHOLDS.into_iter().fold(THRESHOLDS[0], nearer), choices: THRESHOLDS.len() as u64 }
    }
}

/// The twin's weight on each row. Sure held-out rows get 0, and sure seen rows stand in for them. Unsure rows get 1.
pub fn row_weights(held_out: &[bool], sure: &[bool]) -> Vec<f32> {
    let rows = || sure.iter().zip(held_out);
    let sure_seen = rows().filter(|(sure, held_out)| **sure && !**held_out).count();
    let stand_in = (sure.iter().filter(|sure| **sure).count() as f64 / sure_seen.max(1) as f64) as f32;
    let weight = |row| match row {
        (false, _) => 1.0,
        (true, false) => stand_in,
        (true, true) => 0.0,
    };
    rows().map(|(sure, held_out)| weight((*sure, *held_out))).collect()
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

    /// What its epochs cost.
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

    /// The counts, and what the epochs and γ cost.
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
        self.split.held_out().labels().iter().for_each(|&label| held_out[label as usize] += 1);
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
