//! Turns a net and its priors into certificates.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::{Certificate, Evidence, Kind, Minorant, Subject, Unlabelled};
use nonvac_core::{Parameters, Task};
use nonvac_counting as counting;
use nonvac_coupling::{Prior, Scout, Threshold, Twin};
use nonvac_experiment::{CertifyConfig, Config};
use nonvac_net::{Batches, Net, Purpose, Stopped};
use nonvac_stochastic::{self as stochastic, Sampler, Shape};
use nonvac_tangent::Model;

use crate::control::{Control, Progress, RunError};
use crate::prepared::Prepared;

/// Refuses rows on which a kind that `config` names would be void.
pub fn check_rows(config: &CertifyConfig, task: &Task) -> Result<(), RunError> {
    if config.kinds.contains(&Kind::Disagreement) {
        task.check_fresh_inputs()?;
    }
    if config.kinds.contains(&Kind::Test) {
        task.check_fresh_test()?;
    }
    Ok(())
}

fn model<'a>(net: &Net, parameters: &'a Parameters, minorant: Minorant) -> Model<'a> {
    Model { parameters, beta: net.architecture().beta, minorant }
}

/// γ as it is stated, or else the one that promises the smallest `tangent`. Without that kind, the least is best.
pub fn threshold(config: &Config, net: Option<&Net>, scout: &Scout) -> Threshold {
    let for_tangent = || {
        let net = net.filter(|_| config.certify.kinds.contains(&Kind::Tangent))?;
        let (minorant, split) = (net.architecture().unit.minorant()?, scout.split());
        let (ours, theirs) = (net.parameters(), scout.net().parameters());
        let (ours, theirs) = (model(net, &ours, minorant), model(scout.net(), &theirs, minorant));
        Some(nonvac_tangent::choose_threshold(ours, theirs, &split.seen(), &split.held_out()))
    };
    config.twin.threshold.map_or_else(|| Threshold::picked(for_tangent().unwrap_or(0.0)), Threshold::stated)
}

/// A run's nets as they are stored, and its rows.
pub struct Certifier<'a> {
    pub config: &'a Config,
    pub prepared: &'a Prepared,
    pub control: &'a Control<'a>,
    pub net: Net,
    pub init: Option<Net>,
    pub prior: Option<Prior>,
    pub scout: Option<Scout>,
    pub twin: Option<Twin>,
}

/// `None` where a kind's theorem does not take these nets and rows.
type Measured = Option<Result<Evidence, Stopped>>;

impl Certifier<'_> {
    pub fn nets(&self) -> BTreeMap<Subject, &Net> {
        let others = [
            (Subject::Prior, self.prior.as_ref().map(Prior::net)),
            (Subject::Scout, self.scout.as_ref().map(Scout::net)),
            (Subject::Twin, self.twin.as_ref().map(Twin::net)),
        ];
        others
            .into_iter()
            .filter_map(|(subject, net)| Some((subject, net?)))
            .chain([(Subject::Net, &self.net)])
            .collect()
    }

    /// Computes each kind that the settings name, and adds its time to `seconds`.
    pub fn certify(&self, seconds: &mut BTreeMap<String, f64>) -> Result<BTreeMap<Kind, Certificate>, RunError> {
        let config = &self.config.certify;
        let certify = |&kind: &Kind| {
            self.control.check_stop()?;
            (self.control.progress)(Progress::Certifying(kind));
            let start = Instant::now();
            let refusal = || RunError::Refused(format!("the {kind} certificate does not apply to this net and data"));
            let certificate = self.measure(kind).ok_or_else(refusal)??.certify_at(config.confidence);
            seconds.insert(kind.name().to_owned(), start.elapsed().as_secs_f64());
            Ok((kind, if config.claim.is_some() { certificate.resting_on_claim() } else { certificate }))
        };
        config.kinds.iter().map(certify).collect()
    }

    fn measure(&self, kind: Kind) -> Measured {
        let (packed, placement) = (&self.prepared.train, self.prepared.placement());
        Some(Ok(match kind {
            Kind::Full => return self.full(),
            Kind::Coupled => return self.coupled(),
            Kind::Margin => return self.margin(),
            Kind::Tangent => return self.tangent(),
            Kind::Holdout => Evidence::Holdout(counting::holdout(self.prior.as_ref()?, &packed.bound_set())),
            Kind::Disagreement => self.disagreement()?,
            Kind::Twin => Evidence::Twin(counting::twin(self.twin.as_ref()?, placement)),
            Kind::Scout => Evidence::Scout(counting::scout(self.scout.as_ref()?, placement)),
            Kind::Test => Evidence::Test(counting::test(&self.net, &packed.test()?)),
            _ => return None,
        }))
    }

    fn sampler(&self) -> Sampler<'_> {
        let CertifyConfig { passes, sampling, .. } = self.config.certify;
        Sampler { seed: self.config.train.seed, passes: passes as usize, sampling, stop: self.control.stop }
    }

    fn full(&self) -> Measured {
        // What is fitted on the prefix has seen rows that this certificate's prior may not see.
        (!self.prepared.train.task().fits_on_prefix()).then_some(())?;
        let (init, rows) = (self.init.as_ref()?.paper()?, self.prepared.train.whole());
        let evidence = stochastic::full(self.net.paper()?, init, &rows.unit_rows()?, self.sampler())?;
        Some(evidence.and_then(|evidence| self.with_star_check(evidence)))
    }

    fn coupled(&self) -> Measured {
        let rows = self.prepared.train.bound_set();
        let evidence =
            stochastic::coupled(self.net.paper()?, self.prior.as_ref()?, &rows.unit_rows()?, self.sampler())?;
        Some(evidence.and_then(|evidence| self.with_star_check(evidence)))
    }

    /// Adds the stochastic net's test error to evidence that rests on assumption ⋆.
    fn with_star_check(&self, mut evidence: Evidence) -> Result<Evidence, Stopped> {
        if let (Evidence::Sampled(sampled), Some(test)) = (&mut evidence, self.prepared.train.test())
            && let (Some(net), Some(test)) = (self.net.paper(), test.unit_rows())
        {
            let (cell, noise) =
                ((sampled.sigma_u, sampled.sigma_v), Purpose::TestAssumption.noise(self.config.train.seed));
            sampled.stochastic_test_error =
                Some(stochastic::stochastic_error(net, &test, cell, 1, noise, self.control.stop)?);
        }
        Ok(evidence)
    }

    fn margin(&self) -> Measured {
        let (packed, bound_set) = (&self.prepared.train, self.prepared.train.bound_set());
        let (net, rows) = (self.net.paper()?, bound_set.unit_rows()?);
        let slot = self.prepared.shapes.slot(packed.task().bound_set().start());
        let shape = match slot.get() {
            Some(shape) => shape,
            None => match Shape::new(net.architecture(), &packed.prefix(), &bound_set, self.control.stop) {
                Ok(shape) => slot.get_or_init(|| shape),
                Err(stopped) => return Some(Err(stopped)),
            },
        };
        Some(stochastic::margin(net, self.prior.as_ref()?, &rows, shape, self.sampler())?.map(Evidence::Margin))
    }

    fn tangent(&self) -> Measured {
        let (twin, minorant) = (self.twin.as_ref()?, self.net.architecture().unit.minorant()?);
        let (ours, theirs) = (self.net.parameters(), twin.net().parameters());
        let (ours, theirs) = (model(&self.net, &ours, minorant), model(twin.net(), &theirs, minorant));
        let stop = || self.control.check_stop().is_err();
        let evidence =
            nonvac_tangent::measure(ours, theirs, twin.seen().inputs(), &twin.sure_held_out(), twin.strata(), &stop);
        Some(evidence.map(Evidence::Tangent).ok_or(Stopped))
    }

    fn disagreement(&self) -> Option<Evidence> {
        let packed = &self.prepared.train;
        let (fresh, source) = match packed.task().unlabelled() {
            Some(inputs) => (Batches::for_evaluation(&inputs, self.prepared.placement()), Unlabelled::Supplied),
            None => (packed.test()?.batches().clone(), Unlabelled::TestInputs),
        };
        let evidence = counting::disagreement(&self.net, self.prior.as_ref()?, &packed.bound_set(), &fresh, source);
        Some(Evidence::Disagreement(evidence))
    }
}
