//! Bounds from outside nonvac: what each declares, and evidence that a reader without its code can use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::budget::{Ledger, Price, Spent, Theorem, apply, total};
use crate::kind::{Kind, KindFacts};
use crate::nets::{Reference, Subject};
use crate::term::{Stages, Term};
use crate::twin::Strata;

/// Among a certificate's assumptions: its theorem is its author's, and nonvac has not checked it.
pub const AUTHORS_THEOREM: &str = "authors-theorem";

/// The theorem is applied in advance for a choice among 2, 4, 8 and so on, up to this power of 2.
const MOST_DOUBLINGS: u32 = 32;

/// What a bound says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Declaration {
    /// The entry of `certify.kinds` that asks for it.
    pub name: String,
    /// It joins the run's id. Raise it with each edit, so that no stored run is taken for the new code's.
    pub version: u32,
    /// The net whose error it bounds.
    pub subject: Subject,
    /// The other net that it needs, which decides the rows that it gets.
    pub reference: Reference,
    /// What it needs beyond i.i.d. rows, in a word or two each.
    pub assumes: Vec<String>,
}

impl Declaration {
    /// A bound that assumes only i.i.d. rows.
    pub fn new(name: &str, version: u32, subject: Subject, reference: Reference) -> Self {
        Self { name: name.to_owned(), version, subject, reference, assumes: Vec::new() }
    }

    /// Adds an assumption, which is shown wherever the bound is.
    #[must_use]
    pub fn assuming(mut self, assumption: &str) -> Self {
        self.assumes.push(assumption.to_owned());
        self
    }

    /// Its kind as an outside bound, or why it cannot be one.
    pub fn kind(&self) -> Result<Kind, String> {
        let has_subject = match self.subject {
            Subject::Net | Subject::Stochastic | Subject::Drawn | Subject::Vote | Subject::Posterior => true,
            Subject::Prior => self.reference == Reference::Prefix,
            Subject::Scout => self.reference == Reference::Scout,
            Subject::Twin => self.reference == Reference::Twin,
        };
        let kind = Kind::outside(&self.name)?;
        has_subject.then_some(kind).ok_or_else(|| {
            format!("the bound {kind} is about the {}, so that must be its reference", self.subject.title())
        })
    }

    /// The row of the table for `kind`, if that is this bound.
    pub fn facts(&self, kind: Kind) -> Option<KindFacts> {
        let Kind::Outside(name) = kind else { return None };
        (name.as_str() == self.name).then(|| KindFacts::outside(name, self.subject, self.reference))
    }
}

/// The rows that a bound's reference has not seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unseen {
    /// Their number.
    pub rows: u64,
    /// What the choice of the reference costs.
    pub choices: u64,
    /// For the twin, how the scout divided the held-out rows.
    pub strata: Option<Strata>,
}

impl Unseen {
    /// Rows that none of `choices` candidates for the reference has seen.
    pub fn new(rows: u64, choices: u64) -> Self {
        Self { rows, choices, strata: None }
    }

    /// The sure held-out rows.
    pub fn sure(strata: Strata) -> Self {
        Self { rows: strata.rows(), choices: strata.choices, strata: Some(strata) }
    }
}

/// An author's theorem about the unseen rows, with the steps that are the same for every bound.
struct Completed<'a> {
    theorem: &'a dyn Theorem,
    unseen: Unseen,
}

impl Theorem for Completed<'_> {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        ledger.choices = self.unseen.choices;
        let mut stages = self.theorem.stages(ledger);
        ledger.choices = 1;
        if stages.is_empty() || !stages.iter().all(|(_, value)| (0.0..1e300).contains(value)) {
            stages = vec![(Term::Degenerate, 1.0)];
        }
        match self.unseen.strata {
            Some(strata) => strata.join(self.unseen.rows, ledger, stages),
            None => stages,
        }
    }
}

/// What an outside bound measured, and what its theorem made of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outside {
    /// The bound.
    pub declaration: Declaration,
    /// The rows that it got.
    #[serde(flatten)]
    pub unseen: Unseen,
    /// Its own numbers.
    pub measurements: BTreeMap<String, f64>,
    usual_ledger: Vec<Spent>,
    /// What each δ was multiplied by, for `stages` and `among_doublings`.
    delta_scale: f64,
    stages: Stages,
    /// The bound for a choice among 2, 4, 8 and so on.
    among_doublings: Vec<f64>,
}

impl Outside {
    /// Applies `theorem` for every δ that a reader may need, and refuses it if it does not spend its δs honestly.
    pub(crate) fn new(
        declaration: Declaration,
        theorem: &dyn Theorem,
        unseen: Unseen,
        confidence: Option<f64>,
    ) -> Result<Self, String> {
        let completed = &Completed { theorem, unseen };
        let usual_ledger = apply(completed, Price::USUAL).1;
        let own_lines = usual_ledger.len() - usize::from(unseen.strata.is_some());
        if own_lines == 0 || !(usual_ledger.iter().all(|line| line.delta > 0.0) && total(&usual_ledger) < 1.0) {
            return Err("its theorem must spend at least one δ, each above 0 and together below 1".to_owned());
        }
        let price = Price::at(confidence, completed);
        let stages_among = |compared| {
            let (stages, ledger) = apply(completed, Price { compared, ..price });
            let usual = usual_ledger.iter().map(|line| line.delta * price.scale);
            let is_as_usual = ledger.iter().map(|line| line.delta).eq(usual);
            is_as_usual.then_some(stages).ok_or("its theorem must spend the same δs each time")
        };
        let stages = stages_among(1)?;
        let mut among_doublings = Vec::new();
        let mut highest = last_value(&stages);
        for doublings in 1..=MOST_DOUBLINGS {
            highest = highest.max(last_value(&stages_among(1 << doublings)?));
            among_doublings.push(highest);
        }
        let own_bound = |compared| last_value(&apply(theorem, Price { compared, ..price }).0);
        if (0.0..1.0).contains(&own_bound(1)) && own_bound(u64::MAX) <= own_bound(1) {
            return Err("its theorem ignores the δ that the ledger gives it".to_owned());
        }
        let measurements = theorem.measurements().into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let delta_scale = price.scale;
        Ok(Self { declaration, unseen, measurements, usual_ledger, delta_scale, stages, among_doublings })
    }
}

fn last_value(stages: &Stages) -> f64 {
    stages.last().map_or(1.0, |stage| stage.1)
}

impl Theorem for Outside {
    /// Looks up the result for the largest stored δs that are no larger than those asked for.
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        self.usual_ledger.iter().for_each(|line| drop(ledger.spend(&line.purpose, line.delta)));
        // A scale that was recovered from a stored ledger differs in its last digits.
        let times_smaller = self.delta_scale / ledger.price.scale * ledger.price.compared as f64 * (1.0 - 1e-14);
        if times_smaller <= 1.0 {
            return self.stages.clone();
        }
        let covers = |&(doublings, _): &(i32, &f64)| 2.0_f64.powi(doublings) >= times_smaller;
        let stored = (1..).zip(&self.among_doublings).find(covers).map(|(_, bound)| *bound);
        vec![(Term::Confidence, stored.unwrap_or(last_value(&self.stages).max(1.0)))]
    }
}
