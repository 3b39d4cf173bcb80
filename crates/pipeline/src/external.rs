//! Nets that come as weights: certifying one that was trained elsewhere, and applying one.

use std::collections::BTreeMap;
use std::sync::Arc;

use nonvac_bounds::Kind;
use nonvac_coupling::Prior;
use nonvac_data::{Dataset, Inputs, Parameters, Preparation, Task, Weights};
use nonvac_experiment::{Config, Experiment, ModelConfig, Order, Record};
use nonvac_kernels::Tile;
use nonvac_net::Batches;
use nonvac_stochastic::Predictions;

use crate::certifier::{Certifier, check_rows};
use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::outcome::Outcome;
use crate::prepared::Prepared;
use crate::run::only_run;

/// Weights that were trained elsewhere, and what their owner states about them.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub net: &'a Parameters,
    /// A net made from the first `coupling.prefix` of the rows alone, as one of `coupling.max_epochs` + 1 candidates.
    pub prior: Option<&'a Parameters>,
    /// A net made without any of the rows.
    pub init: Option<&'a Parameters>,
}

fn sizes(weights: &Weights) -> [usize; 3] {
    [weights.width, weights.features, weights.outputs]
}

fn check_shape(role: &str, weights: &Weights, [width, features, outputs]: [usize; 3]) -> Result<(), RunError> {
    let filled = weights.u.len() == width * features && weights.v.len() == outputs * width;
    if sizes(weights) == [width, features, outputs] && filled && width > 0 {
        return Ok(());
    }
    Err(RunError::Refused(format!(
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
        let refuse = |problem: &str| Err(RunError::Refused(problem.to_owned()));
        let mut config = only_run(experiment, data)?.config;
        if experiment.states("data.order") && config.data.order != Order::File {
            return refuse(
                "data.order must be \"file\": the prefix of a net trained elsewhere is the file's first rows",
            );
        }
        if config.data.standardise {
            return refuse("data.standardise is for nets that nonvac trains: give the rows as your net takes them");
        }
        if experiment.states("model.width") && config.model.width != self.net.layers[0].outputs {
            return refuse(&format!(
                "model.width is {}, but the net has width {}",
                config.model.width, self.net.layers[0].outputs
            ));
        }
        if self.prior.is_some() && !(experiment.states("coupling.prefix") && experiment.states("coupling.max_epochs")) {
            return refuse(
                "a prior needs two statements, because a wrong guess would make the bound too small: \
                 coupling.prefix, the share of the first rows that it was trained on, and coupling.max_epochs, the \
                 number of checkpoints after the initialisation that you declared as candidates (0 for a single \
                 prior). For example: --set coupling.prefix=0.6 --set coupling.max_epochs=4000",
            );
        }
        (config.data.order, config.model.width) = (Order::File, self.net.layers[0].outputs);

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
    pub fn certify(
        &self,
        claim: Claim,
        experiment: &Experiment,
        data: &Arc<Dataset>,
        control: &Control,
    ) -> Result<Outcome, RunError> {
        let config = claim.config(experiment, data)?;
        let task = &task_of(&config, data)?;
        check_rows(&config.certify, task)?;
        let paper = |net: &Parameters| {
            net.clone().into_weights().ok_or_else(|| RunError::Refused("the net must have the paper's shape".into()))
        };
        let (net_weights, prior_weights, init_weights) =
            (paper(claim.net)?, claim.prior.map(paper).transpose()?, claim.init.map(paper).transpose()?);
        let expected = [net_weights.width, task.train().inputs().features(), task.outputs()];
        for (role, weights) in
            [("net", Some(&net_weights)), ("prior", prior_weights.as_ref()), ("initialisation", init_weights.as_ref())]
        {
            weights.map_or(Ok(()), |weights| check_shape(role, weights, expected))?;
        }
        let (architecture, placement) = self.place(&config.model, expected)?;
        let load = |weights| architecture.net(weights, placement.device());
        let (net, init) = (load(&net_weights), init_weights.as_ref().map(load));
        let candidates = u64::from(config.coupling.max_epochs) + 1;
        let prior = prior_weights.as_ref().map(|weights| Prior::claimed(load(weights), candidates));
        let prepared = &Prepared::new(task, Tile::MAX_ROWS, &placement);
        let (init, prior) = (init.as_ref(), prior.as_ref());
        let certifier = Certifier { task, prepared, net: &net, init, prior, seed: config.train.seed };
        let mut seconds = BTreeMap::new();
        let certificates = certifier.certify(&config.certify, control, &mut seconds)?;
        let certificates = certificates.into_iter().map(|(kind, it)| (kind, it.resting_on_claim())).collect();
        let record = Record {
            format: Record::FORMAT,
            id: String::new(),
            config: Config {
                coupling: nonvac_experiment::CouplingConfig {
                    prefix_rows: Some(task.bound_set().start()),
                    ..config.coupling.clone()
                },
                ..config
            },
            epochs: 0,
            converged: true,
            prior_epoch: None,
            replay_epochs: 0,
            train_error: certifier.train_error(),
            test_error: certifier.test_error(&net),
            prior_test_error: prior.and_then(|prior| certifier.test_error(prior.net())),
            scout_test_error: None,
            twin_test_error: None,
            commonest_class_error: Some(task.commonest_class_error()),
            class_errors: Vec::new(),
            certificates,
            seconds,
            curves: Default::default(),
            classes: task.class_names().to_vec(),
            preprocessing: task.preprocessing().clone(),
            layout: data.layout().clone(),
            warnings: task.warnings(),
            provenance: self.provenance(&data.facts().hash),
        };
        Ok(Outcome { record, nets: BTreeMap::new(), init: None, split: None })
    }

    /// Each row's class, or `None` where the top scores tie.
    pub fn predict(
        &self,
        model: &ModelConfig,
        net: &Parameters,
        inputs: &Inputs,
    ) -> Result<Vec<Option<u32>>, RunError> {
        let net = &net
            .clone()
            .into_weights()
            .ok_or_else(|| RunError::Refused("the net must have the paper's shape".into()))?;
        check_shape("net", net, [net.width, inputs.features(), net.outputs])?;
        let (architecture, placement) = self.place(model, sizes(net))?;
        let net = architecture.net(net, placement.device());
        Ok(Predictions::new(&net, &Batches::for_evaluation(inputs, &placement)).classes().collect())
    }
}
