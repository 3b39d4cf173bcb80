//! Certifying a net that was trained elsewhere, on its owner's word about what its prior saw.

use std::sync::Arc;

use nonvac_bounds::Reference;
use nonvac_core::{Convolution, Dataset, Family, Parameters, Shape, Task, check_split, refuse_dependence};
use nonvac_coupling::{Prior, Scout, ScoutRows, candidates_within};
use nonvac_experiment::{Config, Experiment, Order, Run, Trained};
use nonvac_kernels::Tile;
use sha2::{Digest, Sha256};

use crate::bound::tangent::threshold;
use crate::certify::check_rows;
use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::nets::RunNets;
use crate::outcome::{History, Outcome};
use crate::prepared::Prepared;
use crate::setup::{check_all_images, only_run};

/// Weights that were trained elsewhere, and what their owner states about them.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    /// The net to certify.
    pub net: &'a Parameters,
    /// A net made from the first `coupling.prefix` of the rows alone, as one of `coupling.max_epochs` + 1 candidates.
    pub prior: Option<&'a Parameters>,
    /// A net made without any of the rows.
    pub init: Option<&'a Parameters>,
}

fn refuse<T>(problem: impl Into<String>) -> Result<T, RunError> {
    Err(RunError::Refused(problem.into()))
}

/// Such as `u of 5 × 6 and v of 3 × 5`, or `layers of 5 × 6 with bias, 3 × 5`.
fn describe(shape: &Shape) -> String {
    match (shape.family(), &shape.layers[..]) {
        (Family::Paper, [u, v]) => format!("u of {} × {} and v of {} × {}", u.outputs, u.inputs, v.outputs, v.inputs),
        _ => format!("layers of {shape}"),
    }
}

/// Whether two nets are one, but for a save at the 8 bits of bf16 or with the small numbers of f16.
fn are_copies(a: &Parameters, b: &Parameters) -> bool {
    a.values().zip(b.values()).all(|(a, b)| (a - b).abs() <= a.abs().max(b.abs()) / 256.0 + 1e-7)
}

impl Claim<'_> {
    fn others(&self) -> impl Iterator<Item = (&'static str, &Parameters)> {
        [("prior", self.prior), ("initialisation", self.init)].into_iter().filter_map(|(role, net)| Some((role, net?)))
    }

    fn hash(&self) -> String {
        hash_of([("net", self.net)].into_iter().chain(self.others()).map(|(role, net)| (role, net.to_safetensors())))
    }

    fn check_shapes(&self, convolution: Option<Convolution>, task: &Task) -> Result<(), RunError> {
        check_all_images(convolution, task)?;
        let mut expected = self.net.shape(convolution);
        expected.layers[0].inputs = convolution.map_or(task.train().inputs().features(), Convolution::patch_len);
        // Two classes may have one score or two.
        if self.net.outputs() != task.class_names().len() {
            let last = expected.hidden_layers();
            expected.layers[last].outputs = task.outputs();
        }
        for (role, net) in [("net", self.net)].into_iter().chain(self.others()) {
            if net.shape(convolution) != expected {
                let (has, needed) = (describe(&net.shape(convolution)), describe(&expected));
                return refuse(format!("the {role} has {has}, but this data and net need {needed}"));
            }
        }
        match self.others().find(|(_, other)| are_copies(self.net, other)) {
            Some((role, _)) => refuse(format!(
                "the {role} is the net itself, which has seen every row, so the bounds would be false. Give a net that \
                 was trained without the rows that certify. If the net itself never saw some rows, a plain test on \
                 them is all that it needs"
            )),
            None => Ok(()),
        }
    }

    /// Refuses whatever would have to be guessed, or that contradicts the weights.
    fn check_statements(&self, experiment: &Experiment, config: &Config, data: &Dataset) -> Result<(), RunError> {
        let states = |key| experiment.states(key);
        if config.model.is_outside() {
            refuse("weights that were trained elsewhere must be those of a dense net, so leave model.name unset")
        } else if states("data.order") && config.data.order != Order::File {
            refuse("data.order must be \"file\": the prefix of a net trained elsewhere is the file's first rows")
        } else if config.fits_on_prefix(&data.facts()) {
            refuse(
                "nonvac standardises, encodes, fills in and whitens only for nets that it trains: give the rows as your net takes them",
            )
        } else if states("twin.held_out") || config.twin.delivered {
            refuse(
                "twin.held_out and twin.delivered are for nets that nonvac trains: here the rows after the prefix are held out",
            )
        } else if config.model.kernel > 0 && !["model.stride", "model.padding", "model.pool"].into_iter().all(states) {
            refuse(
                "the weights do not say how the filters move. State model.stride, model.padding and model.pool. The \
                 bounds are about a net with no dilation, zero padding and average pooling, and about no other",
            )
        } else if self.net.shape(config.convolution()).family() != Family::Paper && !states("data.unit_length") {
            refuse(
                "the weights do not say what the net does to a row. Set data.unit_length = false if it takes rows as they \
                 are, as most nets do, or true if it scales each to length 1. Set model.activation too",
            )
        } else if self.net.layers.len() > 1 && !states("model.activation") {
            refuse(
                "the weights do not say which activation the net has, and the bounds of another would say nothing about \
                 it. Set model.activation, such as gelu, shel, tanh, or relu as scikit-learn has it",
            )
        } else if self.prior.is_some()
            && !((states("coupling.prefix") || states("coupling.prefix_rows")) && states("coupling.max_epochs"))
        {
            refuse(
                "a prior needs two statements, because a wrong guess would make the bound too small: \
                 coupling.prefix, the share of the first rows that it was trained on, and coupling.max_epochs, the \
                 number of checkpoints after the initialisation that you declared as candidates (0 for a single \
                 prior). For example: --set coupling.prefix=0.6 --set coupling.max_epochs=4000",
            )
        } else {
            Ok(())
        }
    }
}

/// Takes the net's shape from its weights.
pub fn fill_in_model(net: &Parameters, experiment: &Experiment, config: &mut Config) -> Result<(), RunError> {
    let stated = config.clone();
    let shape = net.shape(None);
    config.model.width = net.width();
    config.model.depth = shape.hidden_layers();
    config.model.bias = shape.layers.iter().any(|layer| layer.bias);
    if !config.model.has_paper_shape() && !experiment.states("model.beta") {
        config.model.beta = 1.0;
    }
    for key in ["model.depth", "model.width", "model.bias"] {
        if experiment.states(key) && config.uses(key) && stated.get(key) != config.get(key) {
            let (claimed, found) = (stated.get(key).unwrap_or_default(), config.get(key).unwrap_or_default());
            return refuse(format!("{key} is {claimed}, but the net has {} {found}", key.trim_start_matches("model.")));
        }
    }
    Ok(())
}

/// Of each net's role and file.
pub fn hash_of<'a>(nets: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> String {
    let mut hasher = Sha256::new();
    for (role, file) in nets {
        hasher.update(role);
        hasher.update(file);
    }
    format!("{:x}", hasher.finalize())
}

/// The rows that the prior may have seen: a share of the whole file, whatever `data.train_rows` keeps of it. It is
/// rounded up, since the owner's own split may have been rounded either way.
fn prefix_rows(config: &Config, file_rows: usize) -> usize {
    config.coupling.prefix_rows.unwrap_or((file_rows as f64 * config.coupling.prefix - 1e-6).ceil() as usize)
}

impl Engine {
    /// The experiment's one run, with what the weights and their owner decide filled in.
    fn claimed_run(&self, claim: Claim, experiment: &Experiment, data: &Dataset) -> Result<Run, RunError> {
        let Run { mut config, facts, .. } = only_run(experiment, data)?;
        claim.check_statements(experiment, &config, data)?;
        fill_in_model(claim.net, experiment, &mut config)?;
        let seen = prefix_rows(&config, if claim.prior.is_some() { facts.rows } else { config.data.train_rows });
        config.data.order = Order::File;
        config.coupling.prefix_rows = Some(seen);
        config.certify.claim = Some(claim.hash());
        config.twin.after_prefix = true;
        if let Err(problem) = check_split(config.data.train_rows, facts.rows, config.prefix_share()) {
            let kept = config.data.train_rows;
            return refuse(format!(
                "the prior saw the first {seen} of the file's {} rows, and {kept} are used: {problem}",
                facts.rows
            ));
        }
        let situation = config.situation(&facts, self.capabilities(&config.model)?);
        let trained = Trained::Elsewhere { has_prior: claim.prior.is_some(), has_init: claim.init.is_some() };
        config.settle_kinds(experiment.states("certify.kinds"), &situation, trained).map_err(RunError::Refused)?;
        Ok(Run::new(config, facts))
    }

    /// Certifies weights that nonvac did not train, on rows in file order. The prior serves as scout and twin too.
    pub fn certify(
        &self,
        claim: Claim,
        experiment: &Experiment,
        data: &Arc<Dataset>,
        control: &Control,
    ) -> Result<Outcome, RunError> {
        let convolution = only_run(experiment, data)?.config.convolution();
        for net in [claim.net].into_iter().chain(claim.prior).chain(claim.init) {
            net.check_as(convolution)?;
        }
        let run = self.claimed_run(claim, experiment, data)?;
        let config = &run.config;
        let task = Task::new(data.clone(), &config.preparation())?;
        claim.check_shapes(convolution, &task)?;
        check_rows(&config.certify, &task)?;
        let warnings = task.warnings();
        refuse_dependence(&warnings)?;

        let (net, placement) = self.load(config, config.model.beta, claim.net)?;
        let prepared = &Prepared::new(&task, Tile::MAX_ROWS, &placement);
        let mut nets = RunNets { config, prepared, control, net, init: None, prior: None, scout: None, twin: None };
        if let Some(init) = claim.init {
            nets.init = Some(self.load(config, config.model.beta, init)?.0);
        }
        if let Some(prior) = claim.prior {
            let (prior, _) = self.load(config, config.model.beta, prior)?;
            let candidates = candidates_within(config.coupling.max_epochs);
            if config.certify.needs(Reference::Prefix) {
                nets.prior = Some(Prior::claimed(prior.clone(), candidates));
            }
            if config.certify.needs(Reference::Scout) {
                let scout = Scout::claimed(prior, ScoutRows::claimed(task.split_at_prefix(), candidates));
                if config.certify.needs(Reference::Twin) {
                    let threshold = threshold(config, Some(&nets.net), &scout);
                    nets.twin = Some(scout.as_twin(prepared.train.batches(), threshold));
                }
                nets.scout = Some(scout);
            }
        }
        self.conclude(&nets, &run, data, History { converged: true, warnings, ..History::default() })
    }
}
