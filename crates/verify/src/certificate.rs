//! One certificate: whether its theorem applies, its evidence, and what it concludes from that.

use nonvac_bounds::baselines::Gibbs;
use nonvac_bounds::{Certificate, Evidence, Kind, Reference};
use nonvac_core::Task;
use nonvac_experiment::Record;

use crate::activation::Activation;
use crate::baselines::{check_drawn_weights, check_spectral};
use crate::checks::Checks;
use crate::classes::{check_by_class, check_grouped};
use crate::counts::{check_disagreement, check_errors, check_holdout};
use crate::files::Nets;
use crate::given::Given;
use crate::margin::check_margin;
use crate::outside::{check_bound, check_counted};
use crate::paper::{check_sampled, check_vote};
use crate::request::Request;
use crate::stored::Stored;
use crate::strata::Division;
use crate::tangent::check_tangent;

/// The formulae are the same on both sides, so only another machine's last digits can differ.
const FORMULA_TOLERANCE: f64 = 1e-12;

const WRONG_THEOREM: &str = "the stored theorem does not give this kind of certificate for this net";

pub fn check_certificate(checks: Checks, kind: Kind, certificate: &Certificate, stored: Stored) {
    let record = stored.request.record;
    let applied = match (&certificate.evidence, kind.facts().reference) {
        (evidence, _) if stored.task.train().groups().is_some() => {
            check_grouped(checks, kind, evidence, stored);
            Ok(())
        }
        (Evidence::Outside(bound), _) => {
            check_bound(checks, bound, record, stored.task, stored.division);
            Ok(())
        }
        (evidence, Reference::Init | Reference::Prefix) => check_with_prior(checks, kind, evidence, stored),
        (evidence, Reference::Nothing | Reference::Scout | Reference::Twin) => {
            check_other(checks, kind, evidence, stored)
        }
    };
    if let Err(why) = applied {
        checks.fail("theorem", why);
    }
    if !certificate.class_evidence.is_empty() {
        check_by_class(checks, kind, certificate, stored);
    }
    check_conclusion(checks, certificate, record);
}

/// The same without the nets, for an outside model.
pub fn check_without_nets(checks: Checks, kind: Kind, request: &Request, task: &Task, division: Option<&Division>) {
    let record = request.record;
    let certificate = &record.certificates[&kind];
    if let Evidence::Draw(draw) = &certificate.evidence {
        check_drawn_weights(checks, draw, request);
    }
    let is_of_its_kind = certificate.mismatch(kind, record.config.certify.confidence, &[]) != Some("theorem");
    match &certificate.evidence {
        Evidence::Outside(bound) => check_bound(checks, bound, record, task, division),
        evidence if is_of_its_kind && check_counted(checks, evidence, record, task, division) => {}
        _ => checks.fail("theorem", WRONG_THEOREM),
    }
    check_conclusion(checks, certificate, record);
}

fn check_with_prior(checks: Checks, kind: Kind, evidence: &Evidence, stored: Stored) -> Result<(), &'static str> {
    let Stored { request, task, nets: Nets { net, init, prior, .. }, .. } = stored;
    let (config, seed, stop) = (&request.record.config, request.seed, request.stop);
    let (prior, rows, candidates) = match kind {
        Kind::Full | Kind::Spectral => (init, task.train(), 1),
        _ => (prior, task.bound_set().rows().clone(), u64::from(config.coupling.max_epochs) + 1),
    };
    let (prior, rows) = (prior.as_ref().ok_or(WRONG_THEOREM)?, &rows);
    let made_on_gpu = request.record.provenance.backend == "wgpu";
    let given = &Given { task, certify: &config.certify, net, prior, rows, candidates, made_on_gpu, seed, stop };

    let is_the_papers = net.depth() == 1
        && net.convolution.is_none()
        && !net.biased.contains(&true)
        && task.train().inputs().is_unit_length()
        && matches!(net.activation, Activation::Gelu | Activation::Shel);
    let (is_binary, is_shel) = (net.outputs() == 1, net.activation == Activation::Shel);
    match (kind, evidence) {
        (Kind::Full | Kind::Coupled | Kind::Margin | Kind::Gibbs, _) if !is_the_papers => {
            return Err("it needs one hidden layer of gelu or shel, no bias, and rows of unit length");
        }
        (Kind::Full | Kind::Spectral, _) if task.fits_on_prefix() => {
            return Err("the preprocessing has looked at rows that this certificate counts");
        }
        (Kind::Full | Kind::Coupled, Evidence::Vote(vote)) | (Kind::Gibbs, Evidence::Gibbs(Gibbs::Vote(vote)))
            if is_binary && is_shel =>
        {
            check_vote(checks, vote, given)
        }
        (Kind::Full | Kind::Coupled, Evidence::Sampled(sampled))
        | (Kind::Gibbs, Evidence::Gibbs(Gibbs::Sampled(sampled)))
            if !is_binary =>
        {
            check_sampled(checks, sampled, given)
        }
        (Kind::Spectral, Evidence::Spectral(spectral)) if net.convolution.is_none() && !net.biased.contains(&true) => {
            check_spectral(checks, spectral, net, prior, rows);
        }
        (Kind::Margin, Evidence::Margin(margin)) => check_margin(checks, margin, given),
        (Kind::Holdout, Evidence::Holdout(holdout)) => check_holdout(checks, holdout, prior, rows, candidates),
        (Kind::Disagreement, Evidence::Disagreement(disagreement)) => {
            check_holdout(checks, &disagreement.prior, prior, rows, candidates);
            check_disagreement(checks, disagreement, net, prior, task);
        }
        _ => return Err(WRONG_THEOREM),
    }
    Ok(())
}

fn check_other(checks: Checks, kind: Kind, evidence: &Evidence, stored: Stored) -> Result<(), &'static str> {
    let Stored { request, task, nets, division } = stored;
    let sure = division.and_then(|division| division.sure.as_ref());
    match (kind, evidence, division, sure.zip(nets.twin.as_ref())) {
        (Kind::Test, Evidence::Test(test), ..) => {
            let rows = task.test().ok_or("the data has no test set")?;
            check_errors(checks, [test.rows, test.errors], &nets.net, &rows);
        }
        (Kind::Scout, Evidence::Scout(scout), Some(division), _) => {
            checks.equal("choices", scout.choices, division.choices);
            let net = nets.scout.as_ref().ok_or(WRONG_THEOREM)?;
            check_errors(checks, [scout.rows, scout.errors], net, &division.split.held_out());
        }
        (Kind::Twin, Evidence::Twin(stored), _, Some((sure, twin))) => {
            sure.check_strata(checks, stored.strata);
            check_errors(checks, [stored.rows, stored.errors], twin, &sure.held_out);
        }
        (Kind::Draw, Evidence::Draw(stored), _, Some((sure, _))) => {
            sure.check_strata(checks, stored.strata);
            check_drawn_weights(checks, stored, request);
            check_errors(
                checks,
                [stored.rows, stored.errors],
                nets.drawn.as_ref().ok_or(WRONG_THEOREM)?,
                &sure.held_out,
            );
        }
        (Kind::Tangent, Evidence::Tangent(stored), Some(division), Some((sure, twin))) => {
            sure.check_strata(checks, stored.strata);
            check_tangent(
                checks,
                stored,
                [&nets.net, twin],
                division.split.seen().inputs(),
                &sure.held_out,
                request.stop,
            );
        }
        _ => return Err(WRONG_THEOREM),
    }
    Ok(())
}

fn check_conclusion(checks: Checks, stored: &Certificate, record: &Record) {
    let derived = stored.evidence.clone().certify_at(record.config.certify.confidence);
    let derived = derived.resting_on(&record.config.owners_words());
    if !(stored.by_class.is_empty() && stored.class_evidence.is_empty()) {
        let derived = derived.clone().with_classes(stored.class_evidence.clone());
        let mut pairs = stored.by_class.values().zip(derived.by_class.values());
        let holds = stored.by_class.keys().eq(derived.by_class.keys())
            && pairs.all(|(a, b)| (a - b).abs() <= FORMULA_TOLERANCE);
        checks.require(
            "by_class",
            holds,
            format!("{}what the classes' evidence gives", if holds { "" } else { "not " }),
        );
    }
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
