//! Measures the built-in certificates.

use std::sync::atomic::{AtomicBool, Ordering};

use nonvac_bounds::{Declaration, Disagreement, Evidence, Holdout, Kind, Unlabelled};
use nonvac_core::{Convolution, Parameters, Rows};
use nonvac_coupling::{Scout, Twin};
use nonvac_experiment::{CertifyConfig, Config};
use nonvac_net::{AnyNet, Batches, Net, Placement, Purpose, Stopped};
use nonvac_stochastic::{self as stochastic, Sampler, Shape};
use nonvac_tangent::Model;

use super::{Bound, Given};
use crate::control::RunError;

/// One of the kinds in the table.
#[derive(Debug)]
pub struct BuiltIn(pub Kind);

/// `None` where a kind's theorem does not take these nets and rows.
type Measured = Option<Result<Evidence, Stopped>>;

impl Bound for BuiltIn {
    type Evidence = Evidence;

    fn declaration(&self) -> Declaration {
        let facts = self.0.facts();
        Declaration::new(facts.name, 0, facts.subject, facts.reference)
    }

    fn measure(&self, given: &Given) -> Result<Evidence, RunError> {
        let run = given.run;
        let counted = || run.marked(self.0).map(|marked| Ok(marked.evidence(self.0.facts().subject, given.choices())));
        let measured = match self.0 {
            Kind::Full => full(given),
            Kind::Coupled => coupled(given),
            Kind::Margin => margin(given),
            Kind::Tangent => run.twin.as_ref().and_then(|twin| tangent(given.net(), twin, run.control.stop)),
            Kind::Holdout | Kind::Scout | Kind::Test => counted(),
            Kind::Disagreement => disagreement(given).map(Ok),
            Kind::Twin => (run.twin.as_ref().zip(run.marked(Kind::Twin)))
                .map(|(twin, sure)| Ok(Evidence::Twin(twin.rows().evidence(sure.errors())))),
            _ => None,
        };
        Ok(measured.ok_or_else(|| RunError::inapplicable(self.0))??)
    }
}

/// The rows that are wrong, or that rounding could make wrong.
pub fn errors(net: &AnyNet, rows: &Rows, placement: &Placement) -> u64 {
    if rows.is_empty() {
        return 0;
    }
    net.classifier().possible_errors(&Batches::for_evaluation(rows.inputs(), placement), rows.labels())
}

fn disagreement(given: &Given) -> Option<Evidence> {
    let bound_set = given.run.marked(Kind::Holdout)?;
    let prior = Holdout { rows: bound_set.rows(), candidates: given.choices(), errors: bound_set.errors() };
    let prepared = given.run.prepared;
    let (fresh, unlabelled) = match prepared.train.task().unlabelled() {
        Some(inputs) => (Batches::for_evaluation(&inputs, prepared.placement()), Unlabelled::Supplied),
        None => (prepared.train.test()?.batches().clone(), Unlabelled::TestInputs),
    };
    let [ours, theirs] = [given.net(), given.reference().ok()?].map(|net| net.classifier().clear_classes(&fresh));
    let disagreements = ours.iter().zip(&theirs).filter(|(a, b)| a.is_none() || a != b).count() as u64;
    Some(Evidence::Disagreement(Disagreement {
        prior,
        unlabelled,
        unlabelled_rows: fresh.rows() as u64,
        disagreements,
    }))
}

pub fn sampler_for<'a>(config: &'a Config, stop: &'a AtomicBool) -> Sampler<'a> {
    let CertifyConfig { passes, sampling, ref sigmas, .. } = config.certify;
    Sampler { seed: config.train.seed, passes: passes as usize, sampling, sigmas: sigmas.as_deref(), stop }
}

fn sampler<'a>(given: &Given<'a>) -> Sampler<'a> {
    sampler_for(given.run.config, given.run.control.stop)
}

fn full(given: &Given) -> Measured {
    let [net, init] = [given.net(), given.reference().ok()?].map(|net| net.dense()?.paper());
    let evidence = stochastic::full(net?, init?, &given.run.prepared.train.whole().unit_rows()?, sampler(given))?;
    Some(evidence.and_then(|evidence| with_star_check(given, evidence)))
}

fn coupled(given: &Given) -> Measured {
    let net = given.net().dense()?.paper()?;
    let rows = given.run.prepared.train.bound_set();
    let evidence = stochastic::coupled(net, given.run.prior.as_ref()?, &rows.unit_rows()?, sampler(given))?;
    Some(evidence.and_then(|evidence| with_star_check(given, evidence)))
}

/// Adds the stochastic net's test error to evidence that rests on assumption ⋆.
fn with_star_check(given: &Given, mut evidence: Evidence) -> Result<Evidence, Stopped> {
    if let Evidence::Sampled(sampled) = &mut evidence
        && let Some(test) = given.run.prepared.train.test()
        && let Some(rows) = test.unit_rows()
        && let Some(net) = given.net().dense().and_then(Net::paper)
    {
        let Sampler { seed, stop, .. } = sampler(given);
        let cell = (sampled.sigma_u, sampled.sigma_v);
        let error = stochastic::stochastic_error(net, &rows, cell, 1, Purpose::TestAssumption.noise(seed), stop)?;
        sampled.stochastic_test_error = Some(error);
    }
    Ok(evidence)
}

fn margin(given: &Given) -> Measured {
    let prepared = given.run.prepared;
    let net = given.net().dense()?.paper()?;
    let bound_set = prepared.train.bound_set();
    let rows = bound_set.unit_rows()?;
    let slot = prepared.shapes.slot(given.seen().len());
    let shape = match slot.get() {
        Some(shape) => shape,
        None => match Shape::new(net.architecture(), &prepared.train.prefix(), &bound_set, given.run.control.stop) {
            Ok(shape) => slot.get_or_init(|| shape),
            Err(stopped) => return Some(Err(stopped)),
        },
    };
    Some(stochastic::margin(net, given.run.prior.as_ref()?, &rows, shape, sampler(given))?.map(Evidence::Margin))
}

/// Applies `work` to two nets as `tangent` takes them, if it covers them.
pub fn as_tangent_models<T>(
    nets: [&AnyNet; 2],
    work: impl FnOnce(Model, Model, Option<Convolution>) -> T,
) -> Option<T> {
    let nets = [nets[0].dense()?, nets[1].dense()?];
    let minorant = nets[0].architecture().unit.minorant()?;
    let parameters: [Parameters; 2] = nets.map(Net::parameters);
    let model = |at: usize| Model { parameters: &parameters[at], beta: nets[at].architecture().beta, minorant };
    Some(work(model(0), model(1), nets[0].convolution()))
}

/// The γ that promises the smallest `tangent`.
pub fn threshold_for_tangent(net: &AnyNet, scout: &Scout) -> Option<f64> {
    let split = scout.rows().split();
    as_tangent_models([net, scout.net()], |net, scout, convolution| match convolution {
        Some(it) => nonvac_tangent::convolution::choose_threshold(it, [net, scout], &split.seen(), &split.held_out()),
        None => nonvac_tangent::choose_threshold(net, scout, &split.seen(), &split.held_out()),
    })
}

fn tangent(net: &AnyNet, twin: &Twin, stop: &AtomicBool) -> Measured {
    let rows = twin.rows();
    let is_stopped = || stop.load(Ordering::Relaxed);
    let (seen, sure) = (rows.seen(), rows.sure_held_out());
    let evidence = as_tangent_models([net, twin.net()], |net, twin, convolution| match convolution {
        Some(it) => {
            nonvac_tangent::convolution::measure(it, [net, twin], seen.inputs(), &sure, rows.strata(), &is_stopped)
        }
        None => nonvac_tangent::measure(net, twin, seen.inputs(), &sure, rows.strata(), &is_stopped),
    });
    Some(evidence?.map(Evidence::Tangent).ok_or(Stopped))
}
