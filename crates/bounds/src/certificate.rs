//! A certificate: the measurements, and the bound that follows from them.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::budget::{Price, Spent, apply, total, usual_delta};
use crate::evidence::{Evidence, STAR, bound_of};
use crate::kind::Kind;
use crate::nets::Subject;
use crate::slack::Slack;
use crate::term::{Cost, Term};

/// Among a certificate's assumptions: the user, not nonvac, vouches that the prior never saw the certificate's rows.
pub const PRIOR_IS_INDEPENDENT: &str = "prior-independent";

/// The assumption of a run whose owner gave their word that its rows are independent, so that this was not tested.
pub const ROWS_ARE_INDEPENDENT: &str = "rows-independent";

/// The formulae are the same everywhere, so only another machine's last digits can differ.
const FORMULA_TOLERANCE: f64 = 1e-12;

/// An upper bound on a net's true error, which holds with probability `confidence` over the data and the noise.
///
/// It comes from [`Evidence::certify`], and its [`Statement`] can only be read:
///
/// ```compile_fail,E0594
/// use nonvac_bounds::{Evidence, Test};
/// let mut certificate = Evidence::Test(Test { rows: 100, errors: 3 }).certify();
/// certificate.bound = 0.01;
/// ```
///
/// Nobody else can open a ledger, so no δ goes uncounted:
///
/// ```compile_fail,E0599
/// let ledger = nonvac_bounds::Ledger::default();
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Certificate(Statement);

/// What a [`Certificate`] says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statement {
    /// Not clipped: from 1 up it is vacuous.
    pub bound: f64,
    /// The probability with which it holds.
    pub confidence: f64,
    /// The net whose true error is bounded.
    pub certifies: Subject,
    /// What it needs beyond independent, identically distributed rows.
    pub assumes: Vec<String>,
    /// The measurements.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Every δ. The confidence is what they leave.
    pub ledger: Vec<Spent>,
    /// The costs add up to the bound.
    pub breakdown: Vec<Cost>,
    /// A bound on the error within each class, by its name. They hold together, with this confidence. Together with
    /// `bound` they hold only with twice the δ.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_class: BTreeMap<String, f64>,
    /// The measurements behind each of those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub class_evidence: BTreeMap<String, Evidence>,
}

impl Deref for Certificate {
    type Target = Statement;

    fn deref(&self) -> &Statement {
        &self.0
    }
}

impl Evidence {
    /// Applies the theorem, at its usual confidence.
    pub fn certify(self) -> Certificate {
        self.certify_at(None)
    }

    /// Applies the theorem, with every δ scaled alike to reach `confidence`.
    pub fn certify_at(mut self, confidence: Option<f64>) -> Certificate {
        let (stages, ledger) = apply(&self, Price::at(confidence, &self));
        let before = std::iter::once(0.0).chain(stages.iter().map(|stage| stage.1));
        let breakdown = stages.iter().zip(before).map(|(&(term, after), before)| Cost { term, cost: after - before });
        self.saturate();
        let outline = self.outline();
        Certificate(Statement {
            bound: bound_of(&stages),
            confidence: 1.0 - total(&ledger),
            certifies: outline.subject,
            assumes: outline.assumes.into_iter().map(str::to_owned).collect(),
            breakdown: breakdown.collect(),
            ledger,
            evidence: self,
            by_class: BTreeMap::new(),
            class_evidence: BTreeMap::new(),
        })
    }
}

impl Certificate {
    /// Adds assumptions that are its owner's word, such as [`PRIOR_IS_INDEPENDENT`].
    #[doc(hidden)]
    #[must_use]
    pub fn resting_on(mut self, words: &[&str]) -> Self {
        self.0.assumes.extend(words.iter().map(|word| (*word).to_owned()));
        self
    }

    /// Adds a bound for each class, from the same kind of evidence on that class's rows. Every class must have some.
    #[doc(hidden)]
    #[must_use]
    pub fn with_classes(mut self, class_evidence: BTreeMap<String, Evidence>) -> Self {
        let price = self.price(class_evidence.len() as u64);
        let bound = |(name, evidence): (&String, &Evidence)| (name.clone(), bound_of(&apply(evidence, price).0));
        self.0.by_class = class_evidence.iter().map(bound).collect();
        self.0.class_evidence = class_evidence;
        self
    }

    fn price(&self, compared: u64) -> Price {
        Price { scale: total(&self.ledger) / usual_delta(&self.evidence), compared }
    }

    /// The number of groups that the bound was measured on, if the rows come in groups.
    pub fn groups(&self) -> Option<u64> {
        if let Evidence::Grouped(it) = &self.evidence { Some(it.groups) } else { None }
    }

    /// What the lack of rows costs the bound of one `class`, or else the overall one, if that only counts errors.
    pub fn slack(&self, class: Option<&str>) -> Option<Slack> {
        match class {
            Some(class) => self.class_evidence.get(class)?.slack_at(self.price(self.class_evidence.len() as u64)),
            None => self.evidence.slack_at(self.price(1)),
        }
    }

    /// For a certificate that was read back: the first field that is not what its evidence gives, as one of `kind`
    /// in a run with this `certify.confidence`.
    pub fn mismatch(&self, kind: Kind, confidence: Option<f64>, words: &[&str]) -> Option<&'static str> {
        let derived = self.evidence.clone().certify_at(confidence).with_classes(self.class_evidence.clone());
        let derived = derived.resting_on(words);
        let close = |stored: f64, derived: f64| (stored - derived).abs() <= FORMULA_TOLERANCE;
        let same_cost = |(a, b): (&Cost, &Cost)| a.term == b.term && close(a.cost, b.cost);
        let same_costs = self.breakdown.len() == derived.breakdown.len()
            && self.breakdown.iter().zip(&derived.breakdown).all(same_cost);
        let same_classes = self.by_class.keys().eq(derived.by_class.keys())
            && self.by_class.values().zip(derived.by_class.values()).all(|(a, b)| close(*a, *b));
        let fields = [
            ("theorem", self.evidence.outline().kinds.contains(&kind.name())),
            ("bound", close(self.bound, derived.bound)),
            ("confidence", self.confidence == derived.confidence),
            ("certifies", self.certifies == derived.certifies),
            ("assumes", self.assumes == derived.assumes),
            ("ledger", self.ledger == derived.ledger),
            ("breakdown", same_costs),
            ("by_class", same_classes),
        ];
        fields.into_iter().find(|(_, agrees)| !agrees).map(|(field, _)| field)
    }

    /// The number of labelled rows that the bound was measured on.
    pub fn rows(&self) -> u64 {
        self.evidence.outline().rows
    }

    /// The divergence κ from the prior, for a PAC-Bayes bound. For `draw` it is Z.
    pub fn kl(&self) -> Option<f64> {
        match &self.evidence {
            Evidence::Vote(it) => Some(it.kl),
            Evidence::Sampled(it) => Some(it.kl),
            Evidence::Margin(it) => Some(it.kl),
            Evidence::Tangent(it) => Some(it.kl),
            Evidence::Gibbs(it) => Some(it.measured().1),
            Evidence::Draw(it) => Some(it.log_ratio),
            Evidence::Outside(it) => it.measurements.get("kl").copied(),
            _ => None,
        }
    }

    /// The loss of the stochastic net, for a bound that has one.
    pub fn stochastic_error(&self) -> Option<f64> {
        match &self.evidence {
            Evidence::Vote(it) => Some(it.stochastic_error),
            Evidence::Sampled(it) => Some(it.stochastic_error),
            Evidence::Margin(it) => Some(it.stochastic_error),
            Evidence::Gibbs(it) => Some(it.measured().2),
            _ => None,
        }
    }

    /// Whether it rests on assumption ⋆, that the net errs at most twice as often as its stochastic version.
    pub fn assumes_star(&self) -> bool {
        self.assumes.iter().any(|assumption| assumption == STAR)
    }

    /// The stochastic net's test error, for a certificate that rests on assumption ⋆.
    pub fn stochastic_test_error(&self) -> Option<f64> {
        match &self.evidence {
            Evidence::Sampled(it) => it.stochastic_test_error,
            _ => None,
        }
    }

    /// The bound that still holds after this certificate was picked as the best of `compared`.
    pub fn among(&self, compared: u64) -> f64 {
        bound_of(&apply(&self.evidence, self.price(compared)).0)
    }

    /// The same with its bounds as they hold [`among`](Self::among) `compared`, to be shown. It has no breakdown, and
    /// cannot be stored, since its evidence does not give those bounds.
    #[doc(hidden)]
    #[must_use]
    pub fn picked_from(&self, compared: u64) -> Self {
        let price = self.price(compared.saturating_mul(self.class_evidence.len() as u64));
        let of_class = |(name, evidence): (&String, &Evidence)| (name.clone(), bound_of(&apply(evidence, price).0));
        let by_class = self.class_evidence.iter().map(of_class).collect();
        Self(Statement { bound: self.among(compared), by_class, breakdown: Vec::new(), ..self.0.clone() })
    }

    /// The term that costs most. The factor only multiplies the others, so it is never the cause by itself.
    pub fn largest_cost(&self) -> Option<Cost> {
        let causes = self.breakdown.iter().filter(|cost| cost.term != Term::Factor);
        causes.max_by(|a, b| a.cost.total_cmp(&b.cost)).copied()
    }

    /// For a vacuous bound, the term that costs most and what would help, whatever the settings were.
    pub fn advice(&self) -> Option<String> {
        let Cost { term, cost } = self.largest_cost()?;
        (self.bound >= 1.0).then(|| format!("the largest part is {term} ({cost:.2}): {}", term.remedy()))
    }
}
