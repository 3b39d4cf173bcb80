//! The outcome of each comparison between the record and what was recomputed.

use std::cell::RefCell;
use std::fmt::{Debug, Display};

/// Whether the caller has asked to stop. Once true, it must stay so.
pub type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// How a comparison came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The record agrees with what was recomputed.
    Passed,
    /// It does not.
    Failed,
    /// Rounding hides the answer, or it needs the code of an outside model or bound.
    Undecided,
}

/// One comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// What was checked, such as `margin.kl`.
    pub term: String,
    /// How it came out.
    pub verdict: Verdict,
    /// The values and the tolerance. It can hold the record's own text, unescaped.
    pub detail: String,
}

/// The checks made so far.
pub struct Log<'a> {
    checks: RefCell<Vec<Check>>,
    progress: &'a dyn Fn(&Check),
    stop: Stop<'a>,
}

impl<'a> Log<'a> {
    pub fn new(progress: &'a dyn Fn(&Check), stop: Stop<'a>) -> Self {
        Self { checks: RefCell::default(), progress, stop }
    }

    pub fn under(&'a self, heading: &'a str) -> Checks<'a> {
        Checks { log: self, heading }
    }

    pub fn into_checks(self) -> Vec<Check> {
        self.checks.into_inner()
    }
}

/// Adds checks to a [`Log`], under one heading.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    pub log: &'a Log<'a>,
    pub heading: &'a str,
}

impl Checks<'_> {
    pub fn add(self, term: &str, verdict: Verdict, detail: impl Display) {
        // Work that was cut short says nothing.
        if (self.log.stop)() {
            return;
        }
        let check = Check { term: format!("{}.{term}", self.heading), verdict, detail: detail.to_string() };
        (self.log.progress)(&check);
        self.log.checks.borrow_mut().push(check);
    }

    pub fn fail(self, term: &str, detail: impl Display) {
        self.add(term, Verdict::Failed, detail);
    }

    pub fn require(self, term: &str, holds: bool, detail: impl Display) -> bool {
        self.add(term, if holds { Verdict::Passed } else { Verdict::Failed }, detail);
        holds
    }

    pub fn equal<T: PartialEq + Debug>(self, term: &str, stored: T, expected: T) -> bool {
        match stored == expected {
            true => self.require(term, true, format!("{stored:?}")),
            false => self.require(term, false, format!("stored {stored:?}, but it must be {expected:?}")),
        }
    }

    /// Whether the union bound paid for the chosen cell.
    pub fn declared(self, is_declared: bool, cell: impl Display) -> bool {
        self.require("cell", is_declared, format!("{cell}: {} the grid", if is_declared { "on" } else { "off" }))
    }

    pub fn close(self, term: &str, stored: f64, recomputed: f64, tolerance: f64) {
        let gap = (stored - recomputed).abs();
        let values = format!("stored {}, recomputed {}", number(stored), number(recomputed));
        let detail = format!("{values}: {gap:.1e} apart, {tolerance:.1e} allowed");
        self.require(term, gap <= tolerance && gap.is_finite(), detail);
    }

    /// For κ and r, which a record holds as the largest number where they are infinite or were not measured.
    pub fn size(self, term: &str, stored: f64, recomputed: f64, relative_tolerance: f64) {
        if !self.is_worst(term, stored, f64::MAX) {
            self.close(term, stored, recomputed, relative_tolerance * recomputed);
        }
    }

    /// Passes a term that is stored at its worst value. Nothing can be hidden in that, and its bound is vacuous.
    pub fn is_worst(self, term: &str, stored: f64, worst: f64) -> bool {
        stored == worst && self.require(term, true, "stored as the worst that it can be")
    }
}

fn number(value: f64) -> String {
    if value.abs() < 1e9 { format!("{value:.6}") } else { format!("{value:.6e}") }
}
