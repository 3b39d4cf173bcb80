//! Turns a net and its priors into certificates.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::{Certificate, Evidence, Kind, Unlabelled};
use nonvac_coupling::Prior;
use nonvac_data::Task;
use nonvac_experiment::CertifyConfig;
use nonvac_net::{Batches, Net, Purpose};
use nonvac_stochastic::{self as stochastic, Predictions, Sampler, Shape};

use crate::control::{Control, Progress, RunError};
use crate::prepared::Prepared;

/// Refuses rows on which a kind that `config` names would be void.
pub fn check_rows(config: &CertifyConfig, task: &Task) -> Result<(), RunError> {
    if config.kinds.contains(&Kind::Disagreement) {
        task.check_fresh_inputs()?;
    }
    Ok(())
}

pub struct Certifier<'a> {
    pub task: &'a Task,
    pub prepared: &'a Prepared,
    pub net: &'a Net,
    pub init: Option<&'a Net>,
    pub prior: Option<&'a Prior>,
    pub seed: u64,
}

impl Certifier<'_> {
    pub fn train_error(&self) -> f64 {
        Predictions::new(self.net, &self.prepared.train).error(self.task.train().labels())
    }

    pub fn test_error(&self, net: &Net) -> Option<f64> {
        Some(Predictions::new(net, self.prepared.test.as_ref()?).error(self.task.test()?.labels()))
    }

    /// Computes each kind that `config` names, and adds its time to `seconds`.
    pub fn certify(
        &self,
        config: &CertifyConfig,
        control: &Control,
        seconds: &mut BTreeMap<String, f64>,
    ) -> Result<BTreeMap<Kind, Certificate>, RunError> {
        let sampler = Sampler { seed: self.seed, passes: config.passes as usize, sampling: config.sampling };
        let certify = |&kind: &Kind| {
            control.check_stop()?;
            (control.progress)(Progress::Certifying(kind));
            let start = Instant::now();
            let inapplicable =
                || RunError::Refused(format!("the {kind} certificate does not apply to this net and data"));
            let mut evidence = self.measure(kind, sampler).ok_or_else(inapplicable)?;
            if let (Evidence::Sampled(sampled), Some(test), Some(rows)) =
                (&mut evidence, &self.prepared.test, self.task.test())
            {
                let (cell, noise) = ((sampled.sigma_u, sampled.sigma_v), Purpose::TestAssumption.noise(self.seed));
                sampled.stochastic_test_error =
                    Some(stochastic::stochastic_error(self.net, &test.whole(&rows), cell, 1, noise));
            }
            seconds.insert(kind.name().to_owned(), start.elapsed().as_secs_f64());
            Ok((kind, evidence.certify_at(config.confidence)))
        };
        config.kinds.iter().map(certify).collect()
    }

    fn measure(&self, kind: Kind, sampler: Sampler) -> Option<Evidence> {
        let Self { task, prepared, net, .. } = *self;
        let bound_set = || prepared.train.bound_set(&task.bound_set());
        match kind {
            // Standardising is fitted on rows that this certificate's prior may not have seen.
            Kind::Full if task.preprocessing().standardisation.is_some() => None,
            Kind::Full => stochastic::full(net, self.init?, &prepared.train.whole(&task.train()), sampler),
            Kind::Coupled => stochastic::coupled(net, self.prior?, &bound_set(), sampler),
            Kind::Margin => {
                let (bound_set, slot) = (bound_set(), prepared.shapes.slot(task.bound_set().start()));
                let shape = slot
                    .get_or_init(|| Shape::new(net.architecture(), &prepared.train.prefix(&task.prefix()), &bound_set));
                stochastic::margin(net, self.prior?, &bound_set, shape, sampler).map(Evidence::Margin)
            }
            Kind::Holdout => Some(Evidence::Holdout(stochastic::holdout(self.prior?, &bound_set()))),
            Kind::Disagreement => {
                let (fresh, source) = match task.unlabelled() {
                    Some(inputs) => {
                        (Batches::for_evaluation(&inputs, prepared.train.placement()), Unlabelled::Supplied)
                    }
                    None => (prepared.test.clone()?, Unlabelled::TestInputs),
                };
                Some(Evidence::Disagreement(stochastic::disagreement(net, self.prior?, &bound_set(), &fresh, source)))
            }
            _ => None,
        }
    }
}
