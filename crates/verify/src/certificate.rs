//! One certificate: whether its theorem applies, its evidence, and what it concludes from that.

use nonvac_bounds::{Certificate, Evidence, Kind};
use nonvac_data::{Rows, Task};
use nonvac_experiment::CertifyConfig;

use crate::activation::Activation;
use crate::checks::Checks;
use crate::counts::{check_disagreement, check_holdout};
use crate::margin::check_margin;
use crate::net::Net;
use crate::paper::{check_sampled, check_vote};

/// The formulae are the same on both sides, so only another machine's last digits can differ.
const FORMULA_TOLERANCE: f64 = 1e-12;

/// What a certificate must follow from. None of it is taken from the certificate.
pub struct Given<'a> {
    pub task: &'a Task,
    pub certify: &'a CertifyConfig,
    pub net: &'a Net,
    /// The initialisation for `full`, and otherwise the prefix net.
    pub prior: &'a Net,
    /// The rows that `prior` has not seen.
    pub rows: &'a Rows,
    /// The declared candidates for `prior`.
    pub candidates: u64,
    pub made_on_gpu: bool,
    pub seed: u64,
}

pub fn check_certificate(checks: Checks, kind: Kind, stored: &Certificate, given: &Given) {
    let Given { task, net, prior, rows, candidates, .. } = *given;
    let (is_binary, is_shel) = (net.outputs() == 1, net.activation == Activation::Shel);
    let refuse = |why: &str| checks.fail("theorem", why);
    match (kind, &stored.evidence) {
        (Kind::Full, _) if task.preprocessing().standardisation.is_some() => {
            refuse("standardising has looked at rows that this certificate counts");
        }
        (Kind::Full | Kind::Coupled, Evidence::Vote(vote)) if is_binary && is_shel => check_vote(checks, vote, given),
        (Kind::Full | Kind::Coupled, Evidence::Sampled(sampled)) if !is_binary => check_sampled(checks, sampled, given),
        (Kind::Margin, Evidence::Margin(margin)) => check_margin(checks, margin, given),
        (Kind::Holdout, Evidence::Holdout(holdout)) => check_holdout(checks, holdout, prior, rows, candidates),
        (Kind::Disagreement, Evidence::Disagreement(disagreement)) => {
            check_holdout(checks, &disagreement.prior, prior, rows, candidates);
            check_disagreement(checks, disagreement, net, prior, task);
        }
        _ => refuse("the stored theorem does not give this kind of certificate for this net"),
    }
    check_conclusion(checks, stored);
}

fn check_conclusion(checks: Checks, stored: &Certificate) {
    let derived = stored.evidence.clone().certify();
    checks.close("bound", stored.bound, derived.bound, FORMULA_TOLERANCE);
    checks.equal("confidence", stored.confidence, derived.confidence);
    checks.equal("certifies", stored.certifies, derived.certifies);
    checks.equal("assumes", &stored.assumes, &derived.assumes);
    let deltas = |certificate: &Certificate| certificate.ledger.iter().map(|line| line.delta).collect::<Vec<_>>();
    checks.equal("ledger", deltas(stored), deltas(&derived));

    let mut pairs = stored.breakdown.iter().zip(&derived.breakdown);
    let holds = stored.breakdown.len() == derived.breakdown.len()
        && pairs.all(|(a, b)| a.term == b.term && (a.cost - b.cost).abs() <= FORMULA_TOLERANCE);
    let costs: Vec<String> = derived.breakdown.iter().map(|part| format!("{} {:.4}", part.term, part.cost)).collect();
    checks.require("breakdown", holds, format!("{}{}", if holds { "" } else { "it must be " }, costs.join(", ")));
}
