//! A whole run: its data, its weights, its error rates and then each certificate.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use nonvac_bounds::Reference;
use nonvac_core::Task;
use nonvac_experiment::Run;

use crate::activation::Activation;
use crate::certificate::{check_certificate, check_without_nets};
use crate::checks::{Checks, Log, Verdict};
use crate::classes::check_confusion;
use crate::counts::{check_class_errors, check_error_rate};
use crate::files::{Nets, read_nets};
use crate::replay::Replay;
use crate::request::{Findings, Request, VerifyError};
use crate::stored::Stored;
use crate::strata::Division;

/// Makes every check, or stops at a failure that leaves the rest without meaning.
pub fn verify(request: &Request) -> Result<Findings, VerifyError> {
    // A stop that was heard once holds, so that work cut short is never taken for finished.
    let (stopped, asked) = (AtomicBool::new(false), request.stop);
    let stop = || stopped.fetch_or(asked(), Ordering::Relaxed) || stopped.load(Ordering::Relaxed);
    let request = &Request { stop: &stop, data: request.data.clone(), ..*request };
    let model = &request.record.config.model;
    let activation = match Activation::from_name(&model.activation) {
        _ if model.is_outside() => None,
        _ if model.is_probe() => Some(Activation::Identity),
        None => return Err(VerifyError::UnknownActivation(model.activation.clone())),
        known => known,
    };
    let log = Log::new(request.progress, request.stop);
    let mut warnings = Vec::new();
    if let Some(task) = check_data(log.under("data"), request)? {
        let checked = check_run(&log, request, &task, activation, &mut warnings);
        request.go_on().and(checked)?;
    }
    request.go_on()?;
    let mut known = BTreeSet::new();
    warnings.retain(|warning| known.insert(warning.clone()));
    if let Some(evidence) = warnings.iter().find(|warning| warning.voids_bounds()) {
        log.under("data").fail("independence", evidence.to_string());
    }
    warnings.retain(|warning| !warning.voids_bounds());
    for (kind, reason) in &request.record.withheld {
        log.under(kind.name()).fail("withheld", reason.as_str());
    }
    Ok(Findings { checks: log.into_checks(), warnings })
}

fn check_data(checks: Checks, request: &Request) -> Result<Option<Task>, VerifyError> {
    let (record, hash) = (request.record, request.data.facts().hash);
    if hash != record.provenance.data_hash {
        let stored = &record.provenance.data_hash;
        checks.fail("hash", format!("{}: stored {stored}, but found {hash}", change_in_data(request)));
        return Ok(None);
    }
    checks.require("hash", true, hash);
    let task = Task::new(request.data.clone(), &record.config.preparation());
    let task = task.map_err(|error| VerifyError::BadInput(format!("the record's settings are unusable: {error}")))?;
    let convolution = record.config.convolution();
    let fits = convolution.map_or(Ok(()), |convolution| convolution.check(task.train().inputs().features()));
    fits.map_err(|error| VerifyError::BadInput(format!("the record's settings are unusable: {error}")))?;
    // `predict` reads these from the record, so they are part of what is certified.
    for (term, holds) in [
        ("classes", names_the_classes(&record.classes, task.class_names(), request.data.has_listed_classes())),
        ("preprocessing", record.preprocessing == *task.preprocessing()),
        ("layout", record.layout.fits(request.data.layout())),
    ] {
        checks.require(term, holds, if holds { "as the data gives" } else { "not as the data gives" });
    }
    Ok(Some(task))
}

/// What may differ from the run's data. The hash also covers the test and unlabelled rows.
fn change_in_data(request: &Request) -> &'static str {
    match (request.record.test_error.is_some(), request.data.facts().test_rows > 0) {
        (false, true) => "the run had no test set, and these rows come with one. Give the training rows alone",
        (true, false) => "the run had a test set, and these rows come without one",
        _ => "a value or a label has changed",
    }
}

/// Whether a record's names stand for the data's `classes`, in the same order.
///
/// A record may hold a number in its shortest spelling. Where the file stores each class as a number and `is_listed`
/// with a name for it, a record may hold that number. `data.binary` joins names by `/`.
fn names_the_classes(stored: &[String], classes: &[String], is_listed: bool) -> bool {
    if stored == classes || stored == respelled(classes) {
        return true;
    }
    let numbers: Result<Vec<u64>, _> = stored.iter().flat_map(|name| name.split('/')).map(str::parse).collect();
    let are_rising_numbers = numbers.is_ok_and(|numbers| numbers.is_sorted_by(|a, b| a < b));
    is_listed && stored.len() == classes.len() && are_rising_numbers
}

/// Each name that is a number in its shortest spelling, as `1` for `01`.
fn respelled(classes: &[String]) -> Vec<String> {
    let shortest = |name: &str| match name.trim_matches('\'').parse::<f64>() {
        Ok(number) if number.abs() < 1e15 => (number + 0.0).to_string(),
        _ => name.to_owned(),
    };
    classes.iter().map(|class| class.split('/').map(shortest).collect::<Vec<_>>().join("/")).collect()
}

fn check_run(
    log: &Log,
    request: &Request,
    task: &Task,
    activation: Option<Activation>,
    warnings: &mut Vec<nonvac_core::Warning>,
) -> Result<(), VerifyError> {
    let (record, config, of_record) = (request.record, &request.record.config, log.under("record"));
    warnings.extend(task.warnings());
    of_record.equal("id", &record.id, &Run::new(config.clone(), request.data.facts()).id);
    of_record.equal("kinds", &record.kinds(), &config.certify.kinds);

    let Some(activation) = activation else { return check_outside_model(log, request, task, warnings) };
    let Some(nets) = &read_nets(log.under("weights"), request, task, activation)? else { return Ok(()) };
    let (cap, mut prior_epoch) = (config.coupling.max_epochs, None);
    if nets.prior.is_some() && !record.is_claimed() {
        prior_epoch = record.prior_epoch.filter(|&epoch| epoch <= cap);
        let epoch = record.prior_epoch.map_or("none".to_owned(), |epoch| epoch.to_string());
        log.under("prior").require("epoch", prior_epoch.is_some(), format!("{epoch}, of the declared 0 to {cap}"));
    }
    let mut division = None;
    if let Some(scout) = &nets.scout {
        let Some(read) = Division::read(log.under("split"), request, task, Some(scout))? else { return Ok(()) };
        warnings.extend(read.split.warnings());
        division = Some(read);
    }

    let stored = Stored { request, task, nets, division: division.as_ref() };
    request.go_on()?;
    check_error_rates(of_record, stored);
    record.confusion.iter().for_each(|confusion| check_confusion(of_record, confusion, stored));
    for (&kind, certificate) in &record.certificates {
        request.go_on()?;
        check_certificate(log.under(kind.name()), kind, certificate, stored);
    }
    if request.replay && !record.is_claimed() { check_replays(log, stored, prior_epoch) } else { Ok(()) }
}

fn check_outside_model(
    log: &Log,
    request: &Request,
    task: &Task,
    warnings: &mut Vec<nonvac_core::Warning>,
) -> Result<(), VerifyError> {
    let record = request.record;
    let why = "its weights, its error rates and the rows that each net saw were not checked";
    log.under("model").add(&record.config.model.name, Verdict::Undecided, why);
    let mut division = None;
    if record.config.certify.needs(Reference::Scout) {
        let Some(read) = Division::read(log.under("split"), request, task, None)? else { return Ok(()) };
        warnings.extend(read.split.warnings());
        division = Some(read);
    }
    for &kind in record.certificates.keys() {
        check_without_nets(log.under(kind.name()), kind, request, task, division.as_ref());
    }
    Ok(())
}

fn check_error_rates(checks: Checks, Stored { request, task, nets, division }: Stored) {
    let record = request.record;
    check_error_rate(checks, "train_error", Some(record.train_error), Some(&nets.net), Some(task.train()));
    check_error_rate(checks, "test_error", record.test_error, Some(&nets.net), task.test());
    for (term, stored, net) in [
        ("prior_test_error", record.prior_test_error, &nets.prior),
        ("scout_test_error", record.scout_test_error, &nets.scout),
        ("twin_test_error", record.twin_test_error, &nets.twin),
        ("drawn_test_error", record.drawn_test_error, &nets.drawn),
    ] {
        check_error_rate(checks, term, stored, net.as_ref(), task.test());
    }
    if let Some(stored) = record.commonest_class_error {
        checks.close("commonest_class_error", stored, task.commonest_class_error(), 1e-12);
    }
    match (&record.class_errors[..], nets.scout.as_ref().zip(division)) {
        ([], _) => {}
        (stored, Some((scout, division))) => {
            check_class_errors(checks, stored, task, (scout, &division.split.held_out()), &nets.net);
        }
        (_, None) => checks.fail("class_errors", "they are stored, but there is no scout to measure them on"),
    }
}

fn check_replays(log: &Log, stored: Stored, prior_epoch: Option<u32>) -> Result<(), VerifyError> {
    let Stored { request, task, nets: Nets { net, init, prior, scout, twin, drawn }, division } = stored;
    let Some(init) = init else { return Ok(()) };
    let replay = Replay { request, task, init, net };
    if let Some((prior, epochs)) = prior.as_ref().zip(prior_epoch) {
        replay.check(log.under("prior"), prior, None, epochs)?;
    }
    let weights = [division.map(Division::scout_weights), division.and_then(Division::twin_weights)];
    for ((role, net), weights) in [("scout", scout), ("twin", twin)].into_iter().zip(weights) {
        if let Some((net, weights)) = net.as_ref().zip(weights) {
            // With groups, the scout trains on the prefix alone.
            let weights = Some(&weights[..]).filter(|_| task.train().groups().is_none());
            replay.check(log.under(role), net, weights, request.record.epochs)?;
        }
    }
    // A net that was made to suit the draw's noise would get any bound that it liked.
    if drawn.is_some() {
        replay.check(log.under("net"), net, Some(&vec![1.0; task.train().len()]), request.record.epochs)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::names_the_classes;

    #[test]
    fn numbers_stand_for_listed_classes_only_in_their_order() {
        let accepts = |stored: &[&str], classes: &[&str], is_listed| {
            let owned = |names: &[&str]| Vec::from_iter(names.iter().map(|&name| name.to_owned()));
            names_the_classes(&owned(stored), &owned(classes), is_listed)
        };
        assert!(accepts(&["0", "2"], &["dog", "cat"], true));
        assert!(accepts(&["0/1", "2/3"], &["dog/cat", "hen/fox"], true));
        assert!(accepts(&["1", "2"], &["01", "02"], false));

        assert!(!accepts(&["0", "1"], &["dog", "cat"], false));
        assert!(!accepts(&["1", "0"], &["dog", "cat"], true));
        assert!(!accepts(&["0", "1", "2"], &["dog", "cat"], true));
        assert!(!accepts(&["cat", "dog"], &["dog", "cat"], true));
    }
}
