//! A whole run: its data, its weights, its error rates and then each certificate.

use nonvac_bounds::Kind;
use nonvac_data::{Task, Weights};
use nonvac_experiment::Run;

use crate::activation::Activation;
use crate::certificate::{Given, check_certificate};
use crate::checks::{Check, Checks, Log};
use crate::counts::check_error_rate;
use crate::net::Net;
use crate::replay::check_replay;
use crate::{Request, VerifyError};

/// Makes every check, or stops at a failure that leaves the rest without meaning. The run is sound if all pass.
pub fn verify(request: &Request) -> Result<Vec<Check>, VerifyError> {
    let name = &request.record.config.model.activation;
    let activation = Activation::from_name(name).ok_or_else(|| VerifyError::UnknownActivation(name.clone()))?;
    let log = Log { checks: Default::default(), progress: request.progress };
    if let Some(task) = check_data(Checks { log: &log, heading: "data" }, request)? {
        check_run(&log, request, &task, activation)?;
    }
    Ok(log.checks.into_inner())
}

fn check_data(checks: Checks, request: &Request) -> Result<Option<Task>, VerifyError> {
    let (record, hash) = (request.record, request.data.facts().hash);
    if hash != record.provenance.data_hash {
        let stored = &record.provenance.data_hash;
        checks.fail("hash", format!("a value or a label has changed: stored {stored}, but found {hash}"));
        return Ok(None);
    }
    checks.require("hash", true, hash);
    let task = Task::new(request.data.clone(), &record.config.preparation());
    let task = task.map_err(|error| VerifyError::BadInput(format!("the record's settings are unusable: {error}")))?;
    // `predict` reads both from the record, so they are part of what is certified.
    for (term, holds) in [
        ("classes", record.classes == task.class_names()),
        ("preprocessing", record.preprocessing == *task.preprocessing()),
    ] {
        checks.require(term, holds, if holds { "as the data gives" } else { "not as the data gives" });
    }
    Ok(Some(task))
}

/// The weights of one role, unless their file fails its check.
fn read_weights(checks: Checks, request: &Request, task: &Task, role: &str) -> Result<Option<Weights>, VerifyError> {
    let path = request.run_dir.join(format!("{role}.safetensors"));
    let bytes = std::fs::read(&path);
    let bytes = bytes.map_err(|error| VerifyError::BadInput(format!("cannot read {}: {error}", path.display())))?;
    let expected = [request.record.config.model.width, task.train().inputs().features(), task.outputs()];
    let describe = |[width, features, outputs]: [usize; 3]| format!("u {width} × {features}, v {outputs} × {width}");
    let read = Weights::from_bytes(&bytes).map_err(|error| error.to_string()).and_then(|weights| {
        match [weights.width, weights.features, weights.outputs] {
            sizes if sizes == expected && weights.width > 0 => Ok(weights),
            sizes => Err(format!("{}, but it must be {}", describe(sizes), describe(expected))),
        }
    });
    checks.require(role, read.is_ok(), read.as_ref().map_or_else(String::clone, |_| describe(expected)));
    Ok(read.ok())
}

fn check_run(log: &Log, request: &Request, task: &Task, activation: Activation) -> Result<(), VerifyError> {
    let (record, config) = (request.record, &request.record.config);
    let [of_record, of_weights, of_prior] = ["record", "weights", "prior"].map(|heading| Checks { log, heading });
    of_record.equal("id", &record.id, &Run::new(config.clone(), request.data.facts()).id);
    of_record.equal("kinds", &record.certificates.keys().copied().collect::<Vec<_>>(), &config.certify.kinds);

    let load = |weights: &Weights| Net::new(weights, config.model.beta, activation);
    let read = |role| read_weights(of_weights, request, task, role);
    let (Some(net), Some(init)) = (read("net")?, read("init")?) else { return Ok(()) };
    let seeded = request.trainers[0](task, 0).map_err(VerifyError::BadInput)?;
    let is_or_not = if init == seeded { "is" } else { "is not" };
    let detail = format!("init.safetensors {is_or_not} the initialisation of seed {}", config.train.seed);
    of_weights.require("seed", init == seeded, detail);
    let (net, init, mut prior) = (load(&net), load(&seeded), None);

    let (cap, mut epochs) = (config.coupling.max_epochs, None);
    if record.certificates.keys().any(|&kind| kind != Kind::Full) {
        let Some(weights) = read("prior")? else { return Ok(()) };
        prior = Some(load(&weights));
        epochs = record.prior_epoch.filter(|&epoch| epoch <= cap);
        let epoch = record.prior_epoch.map_or("none".to_owned(), |epoch| epoch.to_string());
        of_prior.require("epoch", epochs.is_some(), format!("{epoch}, of the declared 0 to {cap}"));
    }

    check_error_rate(of_record, "train_error", Some(record.train_error), Some(&net), Some(task.train()));
    check_error_rate(of_record, "test_error", record.test_error, Some(&net), task.test());
    check_error_rate(of_record, "prior_test_error", record.prior_test_error, prior.as_ref(), task.test());

    for (&kind, stored) in &record.certificates {
        let (prior, rows, candidates) = match &prior {
            Some(prior) if kind != Kind::Full => (prior, task.bound_set().rows().clone(), u64::from(cap) + 1),
            _ => (&init, task.train(), 1),
        };
        let (certify, made_on_gpu, seed) = (&config.certify, record.provenance.backend == "wgpu", request.seed);
        let given = Given { task, certify, net: &net, prior, rows: &rows, candidates, made_on_gpu, seed };
        check_certificate(Checks { log, heading: kind.name() }, kind, stored, &given);
    }
    match (&prior, epochs) {
        (Some(prior), Some(epochs)) if request.replay => {
            check_replay(of_prior, request, task, [&init, prior, &net], epochs)
        }
        _ => Ok(()),
    }
}
