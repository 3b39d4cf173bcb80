//! Turns a run's nets into certificates, one kind after another.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_core::Task;
use nonvac_experiment::CertifyConfig;
use nonvac_net::AnyNet;

use crate::bound::given::Given;
use crate::control::{Progress, RunError};
use crate::extensions::Extensions;
use crate::nets::RunNets;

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

/// The certificates of a run.
#[derive(Default)]
pub struct Certified {
    pub certificates: BTreeMap<Kind, Certificate>,
    /// The net with one draw of noise on its weights, if a certificate is about that.
    pub drawn: Option<AnyNet>,
    /// The time taken, by the name of each kind.
    pub seconds: BTreeMap<String, f64>,
}

/// Measures each kind that the settings name, and applies its theorem.
pub fn certify(run: &RunNets, extensions: &Extensions) -> Result<Certified, RunError> {
    check_nets(run)?;
    let settings = &run.config.certify;
    let mut certified = Certified::default();
    for &kind in &settings.kinds {
        run.control.check_stop()?;
        (run.control.progress)(Progress::Certifying(kind));
        let began = Instant::now();

        let bound = extensions.bound(kind, settings)?;
        let Some(given) = Given::new(run, bound.declaration.clone(), &certified.certificates) else {
            return Err(RunError::inapplicable(kind));
        };
        let evidence = (bound.measure)(&given)?;
        let certificate = evidence
            .certify_at(settings.confidence)
            .with_classes(run.class_evidence(kind))
            .resting_on(&run.config.owners_words());

        if certificate.certifies == Subject::Drawn {
            certified.drawn = given.kept.into_inner();
        }
        certified.certificates.insert(kind, certificate);
        certified.seconds.insert(kind.name().to_owned(), began.elapsed().as_secs_f64());
    }
    Ok(certified)
}

fn check_nets(run: &RunNets) -> Result<(), RunError> {
    for net in run.by_subject().values() {
        if let Err(problem) = net.classifier().check(run.prepared.train.batches().inputs()) {
            return Err(RunError::of_model(&run.config.model, &problem));
        }
    }
    let settings = &run.config.certify;
    let about_a_drawn_net = settings.kinds.iter().filter(|&&kind| settings.facts(kind).subject == Subject::Drawn);
    if about_a_drawn_net.count() > 1 {
        return Err(RunError::Refused("a run has one drawn net, so only one kind can be about it".to_owned()));
    }
    Ok(())
}
