//! Nets that come as weights: certifying one that was trained elsewhere, and applying one.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind};
use nonvac_coupling::Prior;
use nonvac_data::{Inputs, Task, Weights};
use nonvac_experiment::{Config, ModelConfig, Provenance};
use nonvac_kernels::Tile;
use nonvac_net::Batches;
use nonvac_stochastic::Predictions;
use serde::Serialize;

use crate::certifier::Certifier;
use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::prepared::Prepared;

/// In [`Certificate::assumes`]: the user, not nonvac, vouches that the prior never saw the certificate's rows.
pub const PRIOR_IS_INDEPENDENT: &str = "prior-independent";

/// Weights that were trained elsewhere, and what their owner states about them.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub net: &'a Weights,
    /// A net made from the prefix alone, and the number of candidates declared for it before the bound set was seen.
    pub prior: Option<(&'a Weights, u64)>,
    /// A net made without any of the rows.
    pub init: Option<&'a Weights>,
}

/// The certificates of a [`Claim`].
#[derive(Clone, Debug, Serialize)]
pub struct Certified {
    pub train_error: f64,
    pub test_error: Option<f64>,
    pub prior_test_error: Option<f64>,
    pub certificates: BTreeMap<Kind, Certificate>,
    pub seconds: BTreeMap<String, f64>,
    pub warnings: Vec<String>,
    pub provenance: Provenance,
}

fn sizes(weights: &Weights) -> [usize; 3] {
    [weights.width, weights.features, weights.outputs]
}

fn check_shape(role: &str, weights: &Weights, [width, features, outputs]: [usize; 3]) -> Result<(), RunError> {
    let filled = weights.u.len() == width * features && weights.v.len() == outputs * width;
    if sizes(weights) == [width, features, outputs] && filled && width > 0 {
        return Ok(());
    }
    Err(RunError::BadInput(format!(
        "the {role} has u of {} × {} and v of {} × {}, but this data and net need u of {width} × {features} and v of \
         {outputs} × {width}{}",
        weights.width,
        weights.features,
        weights.outputs,
        weights.width,
        if outputs == 1 { " (two classes take one output)" } else { "" }
    )))
}

impl Engine {
    /// Computes the kinds that `config` names, for weights that nonvac did not train.
    pub fn certify(&self, claim: Claim, task: &Task, config: &Config, data_hash: &str) -> Result<Certified, RunError> {
        let expected = [claim.net.width, task.train().inputs().features(), task.outputs()];
        let roles =
            [("net", Some(claim.net)), ("prior", claim.prior.map(|prior| prior.0)), ("initialisation", claim.init)];
        for (role, weights) in roles {
            weights.map_or(Ok(()), |weights| check_shape(role, weights, expected))?;
        }
        if claim.prior.is_some_and(|(_, candidates)| candidates == 0) {
            return Err(RunError::BadInput("the number of candidate priors must be at least 1".to_owned()));
        }
        let (architecture, placement) = self.place(&config.model, expected)?;
        let load = |weights| architecture.net(weights, placement.device());
        let (net, init) = (load(claim.net), claim.init.map(load));
        let prior = claim.prior.map(|(weights, candidates)| Prior::claimed(load(weights), candidates));
        let prepared = &Prepared::new(task, Tile::MAX_ROWS, &placement);
        let certifier = Certifier {
            task,
            prepared,
            net: &net,
            init: init.as_ref(),
            prior: prior.as_ref(),
            seed: config.train.seed,
        };
        let mut seconds = BTreeMap::new();
        let mut certificates = certifier.certify(&config.certify, &Control::default(), &mut seconds)?;
        certificates.values_mut().for_each(|certificate| certificate.assumes.push(PRIOR_IS_INDEPENDENT.to_owned()));
        Ok(Certified {
            train_error: certifier.train_error(),
            test_error: certifier.test_error(&net),
            prior_test_error: prior.as_ref().and_then(|prior| certifier.test_error(prior.net())),
            certificates,
            seconds,
            warnings: task.warnings(),
            provenance: self.provenance(data_hash),
        })
    }

    /// Each row's class, or `None` where the top scores tie.
    pub fn predict(&self, model: &ModelConfig, net: &Weights, inputs: &Inputs) -> Result<Vec<Option<u32>>, RunError> {
        check_shape("net", net, [net.width, inputs.features(), net.outputs])?;
        let (architecture, placement) = self.place(model, sizes(net))?;
        let net = architecture.net(net, placement.device());
        Ok(Predictions::new(&net, &Batches::for_evaluation(inputs, &placement)).classes().collect())
    }
}
