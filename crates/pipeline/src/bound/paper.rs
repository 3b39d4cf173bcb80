//! Hands a run's nets and rows to `nonvac-stochastic`, for `full`, `coupled` and `margin`.

use std::sync::atomic::AtomicBool;

use nonvac_bounds::{Evidence, Kind};
use nonvac_experiment::Config;
use nonvac_net::{AnyNet, PaperNet, Purpose};
use nonvac_stochastic::{self as stochastic, Covariance, MonteCarlo, NoEvidence, Sigmas, Stopped};

use crate::control::RunError;
use crate::nets::RunNets;

pub fn monte_carlo<'a>(config: &'a Config, stop: &'a AtomicBool) -> MonteCarlo<'a> {
    MonteCarlo {
        seed: config.train.seed,
        passes: config.certify.passes as usize,
        sampling: config.certify.sampling,
        sigmas: config.certify.sigmas.as_deref(),
        stop,
    }
}

pub fn full(run: &RunNets) -> Result<Evidence, RunError> {
    let rows = run.prepared.train.whole();
    let init = run.init.as_ref().and_then(AnyNet::paper);
    let (Some(net), Some(init), Some(rows)) = (run.net.paper(), init, rows.unit_rows()) else {
        return Err(RunError::inapplicable(Kind::Full));
    };
    let evidence = stochastic::full(net, init, &rows, monte_carlo(run.config, run.control.stop));
    Ok(with_stochastic_test_error(run, net, of_kind(Kind::Full, evidence)?)?)
}

pub fn coupled(run: &RunNets) -> Result<Evidence, RunError> {
    let bound_set = run.prepared.train.bound_set();
    let (Some(net), Some(prior), Some(rows)) = (run.net.paper(), &run.prior, bound_set.unit_rows()) else {
        return Err(RunError::inapplicable(Kind::Coupled));
    };
    let evidence = stochastic::coupled(net, prior, &rows, monte_carlo(run.config, run.control.stop));
    Ok(with_stochastic_test_error(run, net, of_kind(Kind::Coupled, evidence)?)?)
}

pub fn margin(run: &RunNets) -> Result<Evidence, RunError> {
    let (prefix, bound_set) = (run.prepared.train.prefix(), run.prepared.train.bound_set());
    let (Some(net), Some(prior), Some(rows)) = (run.net.paper(), &run.prior, bound_set.unit_rows()) else {
        return Err(RunError::inapplicable(Kind::Margin));
    };
    // The covariance depends on the rows alone, so runs on the same prefix share it.
    let shared = run.prepared.covariances.slot(prefix.rows().len());
    let covariance = match shared.get() {
        Some(covariance) => covariance,
        None => {
            let covariance = Covariance::new(net.architecture(), &prefix, &bound_set, run.control.stop)?;
            shared.get_or_init(|| covariance)
        }
    };
    let evidence = stochastic::margin(net, prior, &rows, covariance, monte_carlo(run.config, run.control.stop));
    Ok(Evidence::Margin(of_kind(Kind::Margin, evidence)?))
}

fn of_kind<T>(kind: Kind, measured: Result<T, NoEvidence>) -> Result<T, RunError> {
    measured.map_err(|cause| match cause {
        NoEvidence::Inapplicable => RunError::inapplicable(kind),
        NoEvidence::Stopped => RunError::Interrupted,
    })
}

/// Assumption ⋆ says that the net errs at most twice as often as its stochastic form. A test set can speak against
/// that, so evidence that rests on it gets the stochastic net's test error.
fn with_stochastic_test_error(run: &RunNets, net: PaperNet, mut evidence: Evidence) -> Result<Evidence, Stopped> {
    if let Evidence::Sampled(sampled) = &mut evidence
        && let Some(test) = run.prepared.train.test()
        && let Some(rows) = test.unit_rows()
    {
        let sigmas = Sigmas { u: sampled.sigma_u, v: sampled.sigma_v };
        let noise = Purpose::TestAssumption.noise(run.config.train.seed);
        let error = stochastic::stochastic_error(net, &rows, sigmas, 1, noise, run.control.stop)?;
        sampled.stochastic_test_error = Some(error);
    }
    Ok(evidence)
}
