//! Nets that come as weights: certifying one that was trained elsewhere, and applying one.

use std::collections::BTreeMap;
use std::sync::Arc;

use nonvac_bounds::{Certificate, Kind};
use nonvac_coupling::Prior;
use nonvac_data::{Dataset, Inputs, Preparation, Task, Weights};
use nonvac_experiment::{Config, Experiment, ModelConfig, Order, Provenance, Record};
use nonvac_kernels::Tile;
use nonvac_net::Batches;
use nonvac_stochastic::Predictions;
use serde::Serialize;

use crate::certifier::{Certifier, check_rows};
use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::prepared::Prepared;
use crate::run::only_run;

/// In [`Certificate::assumes`]: the user, not nonvac, vouches that the prior never saw the certificate's rows.
pub const PRIOR_IS_INDEPENDENT: &str = "prior-independent";

/// Weights that were trained elsewhere, and what their owner states about them.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub net: &'a Weights,
    /// A net made from the first `coupling.prefix` of the rows alone, as one of `coupling.max_epochs` + 1 candidates.
    pub prior: Option<&'a Weights>,
    /// A net made without any of the rows.
    pub init: Option<&'a Weights>,
}

/// The certificates of a [`Claim`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Certified {
    pub format: u32,
    /// `[train]` plays no part, except that its seed is the noise's.
    pub config: Config,
    /// The first rows, which the prior may have seen.
    pub prefix_rows: usize,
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

impl Claim<'_> {
    /// The experiment's one run, with what the weights and their owner decide filled in.
    fn config(&self, experiment: &Experiment, data: &Dataset) -> Result<Config, RunError> {
        let refuse = |problem: &str| Err(RunError::BadInput(problem.to_owned()));
        let mut config = only_run(experiment, data)?.config;
        if experiment.states("data.order") && config.data.order != Order::File {
            return refuse(
                "data.order must be \"file\": the prefix of a net trained elsewhere is the file's first rows",
            );
        }
        if config.data.standardise {
            return refuse("data.standardise is for nets that nonvac trains: give the rows as your net takes them");
        }
        if experiment.states("model.width") && config.model.width != self.net.width {
            return refuse(&format!("model.width is {}, but the net has width {}", config.model.width, self.net.width));
        }
        if self.prior.is_some() && !(experiment.states("coupling.prefix") && experiment.states("coupling.max_epochs")) {
            return refuse(
                "a prior needs two statements, because a wrong guess would make the bound too small: \
                 coupling.prefix, the share of the first rows that it was trained on, and coupling.max_epochs, the \
                 number of checkpoints after the initialisation that you declared as candidates (0 for a single \
                 prior). For example: --set coupling.prefix=0.6 --set coupling.max_epochs=4000",
            );
        }
        (config.data.order, config.model.width) = (Order::File, self.net.width);

        let supplied = |kind: &Kind| if *kind == Kind::Full { self.init.is_some() } else { self.prior.is_some() };
        let kinds = &mut config.certify.kinds;
        match kinds.iter().find(|kind| !supplied(kind)) {
            Some(Kind::Full) if experiment.states("certify.kinds") => return refuse("`full` needs the initialisation"),
            Some(kind) if experiment.states("certify.kinds") => return refuse(&format!("`{kind}` needs a prior")),
            _ => kinds.retain(supplied),
        }
        if kinds.is_empty() {
            return refuse(
                "no certificate applies: give a prior that was trained on a prefix of the rows, or, for `full`, the initialisation",
            );
        }
        Ok(config)
    }
}

/// The task of `config`, with the prefix rounded up: the owner's own split may have been rounded either way.
fn task_of(config: &Config, data: &Arc<Dataset>) -> Result<Task, RunError> {
    let rows = config.data.train_rows as f64;
    let seen = (rows * config.coupling.prefix - 1e-6).ceil();
    Ok(Task::new(data.clone(), &Preparation { prefix: ((seen + 0.5) / rows).min(1.0), ..config.preparation() })?)
}

impl Engine {
    /// Certifies weights that nonvac did not train, on rows in file order.
    pub fn certify(&self, claim: Claim, experiment: &Experiment, data: &Arc<Dataset>) -> Result<Certified, RunError> {
        let config = claim.config(experiment, data)?;
        let task = &task_of(&config, data)?;
        check_rows(&config.certify, task)?;
        let expected = [claim.net.width, task.train().inputs().features(), task.outputs()];
        for (role, weights) in [("net", Some(claim.net)), ("prior", claim.prior), ("initialisation", claim.init)] {
            weights.map_or(Ok(()), |weights| check_shape(role, weights, expected))?;
        }
        let (architecture, placement) = self.place(&config.model, expected)?;
        let load = |weights| architecture.net(weights, placement.device());
        let (net, init) = (load(claim.net), claim.init.map(load));
        let candidates = u64::from(config.coupling.max_epochs) + 1;
        let prior = claim.prior.map(|weights| Prior::claimed(load(weights), candidates));
        let prepared = &Prepared::new(task, Tile::MAX_ROWS, &placement);
        let (init, prior) = (init.as_ref(), prior.as_ref());
        let certifier = Certifier { task, prepared, net: &net, init, prior, seed: config.train.seed };
        let mut seconds = BTreeMap::new();
        let mut certificates = certifier.certify(&config.certify, &Control::default(), &mut seconds)?;
        certificates.values_mut().for_each(|certificate| certificate.assumes.push(PRIOR_IS_INDEPENDENT.to_owned()));
        Ok(Certified {
            format: Record::FORMAT,
            config,
            prefix_rows: task.bound_set().start(),
            train_error: certifier.train_error(),
            test_error: certifier.test_error(&net),
            prior_test_error: prior.and_then(|prior| certifier.test_error(prior.net())),
            certificates,
            seconds,
            warnings: task.warnings(),
            provenance: self.provenance(&data.facts().hash),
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
