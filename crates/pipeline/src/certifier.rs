//! Turns a net and its priors into certificates.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::{Certificate, Evidence, Kind, Subject};
use nonvac_core::Task;
use nonvac_coupling::{Prior, Scout, Threshold, Twin};
use nonvac_experiment::{CertifyConfig, Config};
use nonvac_net::AnyNet;

use crate::bound::{Bound, BuiltIn, Given, threshold_for_tangent};
use crate::control::{Control, Progress, RunError};
use crate::extensions::Extensions;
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

/// γ as it is stated, or else the one that promises the smallest `tangent`. Without that kind, the least is best.
pub fn threshold(config: &Config, net: Option<&AnyNet>, scout: &Scout) -> Threshold {
    let for_tangent = || threshold_for_tangent(net.filter(|_| config.certify.kinds.contains(&Kind::Tangent))?, scout);
    config.twin.threshold.map_or_else(|| Threshold::picked(for_tangent().unwrap_or(0.0)), Threshold::stated)
}

/// A run's nets as they are stored, and its rows.
pub struct Certifier<'a> {
    pub config: &'a Config,
    pub prepared: &'a Prepared,
    pub control: &'a Control<'a>,
    pub net: AnyNet,
    pub init: Option<AnyNet>,
    pub prior: Option<Prior>,
    pub scout: Option<Scout>,
    pub twin: Option<Twin>,
}

impl Certifier<'_> {
    pub fn nets(&self) -> BTreeMap<Subject, &AnyNet> {
        let nets = [
            (Subject::Net, Some(&self.net)),
            (Subject::Prior, self.prior.as_ref().map(Prior::net)),
            (Subject::Scout, self.scout.as_ref().map(Scout::net)),
            (Subject::Twin, self.twin.as_ref().map(Twin::net)),
        ];
        nets.into_iter().filter_map(|(subject, net)| Some((subject, net?))).collect()
    }

    /// Computes each kind that the settings name, and adds its time to `seconds`. Also returns the drawn net, if a
    /// bound kept one.
    pub fn certify(
        &self,
        extensions: &Extensions,
        seconds: &mut BTreeMap<String, f64>,
    ) -> Result<(BTreeMap<Kind, Certificate>, Option<AnyNet>), RunError> {
        for net in self.nets().values() {
            let checked = net.classifier().check(self.prepared.train.batches().inputs());
            checked.map_err(|problem| RunError::of_model(&self.config.model, &problem))?;
        }
        let config = &self.config.certify;
        if config.kinds.iter().filter(|&&kind| config.facts(kind).subject == Subject::Drawn).count() > 1 {
            return Err(RunError::Refused("a run has one drawn net, so only one kind can be about it".to_owned()));
        }
        let (mut certificates, mut drawn) = (BTreeMap::new(), None);
        for &kind in &config.kinds {
            self.control.check_stop()?;
            (self.control.progress)(Progress::Certifying(kind));
            let start = Instant::now();
            let declaration = config.declaration(kind).cloned().unwrap_or_else(|| BuiltIn(kind).declaration());
            let given = Given::new(self, declaration, &certificates).ok_or_else(|| RunError::inapplicable(kind))?;
            let certificate = self.measure(kind, extensions, &given)?.certify_at(config.confidence);
            let certificate = certificate.with_classes(self.class_evidence(kind));
            if certificate.certifies == Subject::Drawn {
                drawn = given.kept.into_inner();
            }
            *seconds.entry(kind.name().to_owned()).or_default() += start.elapsed().as_secs_f64();
            certificates.insert(kind, certificate.resting_on(&self.config.owners_words()));
        }
        Ok((certificates, drawn))
    }

    fn measure(&self, kind: Kind, extensions: &Extensions, given: &Given) -> Result<Evidence, RunError> {
        if let Some(declared) = self.config.certify.declaration(kind) {
            let bound = extensions.bounds.iter().find(|bound| bound.declaration == *declared);
            let unknown = || RunError::unregistered("bound", &declared.name, declared.version);
            return (bound.ok_or_else(unknown)?.measure)(given);
        }
        match extensions.baselines.iter().find(|baseline| baseline.declaration().name == kind.name()) {
            Some(baseline) => baseline.measure(given),
            None => BuiltIn(kind).measure(given),
        }
    }
}
