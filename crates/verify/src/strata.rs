//! Which rows were held out, which the scout was sure of, and what those choices cost.

use nonvac_bounds::{Strata, THRESHOLDS};
use nonvac_core::{Rows, Split, Task, held_out_rows};
use nonvac_experiment::{Record, SplitFile};

use crate::checks::{Checks, Verdict};
use crate::counts::label_leads;
use crate::files::read_file;
use crate::net::Net;
use crate::request::{Request, VerifyError};

pub struct Division {
    pub split: Split,
    /// What the scout's epochs cost, or the candidates for a prior that was trained elsewhere.
    pub choices: u64,
    /// For a run with a twin.
    pub sure: Option<Sure>,
}

pub struct Sure {
    /// For each training row.
    mask: Vec<bool>,
    /// The sure held-out rows.
    pub held_out: Rows,
    pub strata: Strata,
}

impl Division {
    /// `None` if the stored split fails a check that leaves the rest without meaning. An outside model gives no
    /// `scout`.
    pub fn read(
        checks: Checks,
        request: &Request,
        task: &Task,
        scout: Option<&Net>,
    ) -> Result<Option<Self>, VerifyError> {
        let (record, config, rows) = (request.record, &request.record.config, task.train().len());
        let after_prefix = config.twin.after_prefix;
        let split = match after_prefix {
            true => Ok(task.split_at_prefix()),
            false => task.held_out(held_out_rows(rows, config.twin.held_out)),
        };
        let split =
            split.map_err(|error| VerifyError::BadInput(format!("the record's settings are unusable: {error}")))?;
        let file = match SplitFile::from_bytes(&read_file(request, SplitFile::FILE)?) {
            Ok(file) => file,
            Err(problem) => {
                checks.fail("held_out", format!("{} cannot be used: {problem}", SplitFile::FILE));
                return Ok(None);
            }
        };
        let holds = file.held_out == split.mask();
        let rule = if after_prefix { "after the prefix" } else { "that the seed draws" };
        let not = if holds { "" } else { "not " };
        checks.require("held_out", holds, format!("{not}the {} rows {rule}", split.held_out().len()));

        let choices = epoch_choices(checks, record);
        let Some(stored) = record.certificates.values().find_map(|certificate| certificate.evidence.strata()) else {
            return Ok(Some(Self { split, choices, sure: None }));
        };
        let Some(mask) = file.sure.filter(|mask| mask.len() == rows) else {
            checks.fail("sure", format!("{} must have a flag for each of the {rows} rows", SplitFile::FILE));
            return Ok(None);
        };
        let (threshold, thresholds) = threshold(checks, stored.threshold, config.twin.threshold);
        match scout {
            Some(scout) => check_sure(checks, &mask, scout, &split.all(), threshold),
            None => checks.add("sure", Verdict::Undecided, "the scout's leads need the code of its model"),
        }
        let chosen: Vec<u32> = (0..rows).filter(|&row| mask[row] && split.mask()[row]).map(|row| row as u32).collect();
        let held_out = split.held_out().len() as u64;
        let unsure = held_out - chosen.len() as u64;
        let strata = Strata { held_out, unsure, threshold, choices: choices.saturating_mul(thresholds) };
        Ok(Some(Self { sure: Some(Sure { mask, held_out: split.all().select(&chosen), strata }), split, choices }))
    }

    /// Each row's weight in the scout's training.
    pub fn scout_weights(&self) -> Vec<f64> {
        self.weights(&vec![true; self.split.mask().len()])
    }

    /// Each row's weight in the twin's training.
    pub fn twin_weights(&self) -> Option<Vec<f64>> {
        self.sure.as_ref().map(|sure| self.weights(&sure.mask))
    }

    /// The sure seen rows stand in for the sure held-out ones.
    fn weights(&self, sure: &[bool]) -> Vec<f64> {
        let rows = || sure.iter().copied().zip(self.split.mask().iter().copied());
        let (all, seen) =
            (rows().filter(|&(sure, _)| sure).count(), rows().filter(|&row| row == (true, false)).count());
        let weight = |row| match row {
            (false, _) => 1.0,
            (true, true) => 0.0,
            (true, false) => all as f64 / seen as f64,
        };
        rows().map(weight).collect()
    }
}

impl Sure {
    pub fn check_strata(&self, checks: Checks, stored: Strata) {
        checks.equal("held_out", stored.held_out, self.strata.held_out);
        checks.equal("unsure", stored.unsure, self.strata.unsure);
        checks.equal("threshold", stored.threshold, self.strata.threshold);
        checks.equal("choices", stored.choices, self.strata.choices);
    }
}

fn epoch_choices(checks: Checks, record: &Record) -> u64 {
    let (config, epochs) = (&record.config, u64::from(record.epochs));
    if record.is_claimed() {
        u64::from(config.coupling.max_epochs) + 1
    } else if config.train.stop_loss == 0.0 {
        // They cost nothing only because they were stated in advance.
        checks.equal("epochs", record.epochs, config.train.max_epochs);
        1
    } else {
        (epochs + 1).saturating_mul(epochs + 2)
    }
}

/// γ, and the number of values that it was picked from.
fn threshold(checks: Checks, stored: f64, stated: Option<f64>) -> (f64, u64) {
    if let Some(stated) = stated {
        return (stated, 1);
    }
    let is_declared = THRESHOLDS.contains(&stored);
    checks.require("threshold", is_declared, format!("{stored}: {} the grid", if is_declared { "on" } else { "off" }));
    (stored, THRESHOLDS.len() as u64)
}

/// Any rule that the scout alone decides can say which rows are sure, so rounding may move the edge either way.
fn check_sure(checks: Checks, stored: &[bool], scout: &Net, rows: &Rows, threshold: f64) {
    let (mut rounded, mut wrong) = (0, 0);
    for (&is_sure, (lead, doubt)) in stored.iter().zip(label_leads(scout, rows)) {
        if is_sure != (lead > threshold) {
            *(if (lead - threshold).abs() <= doubt { &mut rounded } else { &mut wrong }) += 1;
        }
    }
    let detail =
        format!("the scout's leads contradict {wrong} of {} flags, and {rounded} more within rounding", stored.len());
    checks.require("sure", wrong == 0, detail);
}
