//! Certifying a net that was trained elsewhere, on its owner's word about what its prior saw.

use std::sync::Arc;

use nonvac_bounds::{Kind, KindFacts, Reference, Situation};
use nonvac_core::{Convolution, Dataset, Family, Layer, Parameters, Task, check_split, refuse_dependence};
use nonvac_coupling::{Prior, Scout, ScoutRows};
use nonvac_experiment::{CertifyConfig, Config, Experiment, Order, Run};
use nonvac_kernels::Tile;
use sha2::{Digest, Sha256};

use crate::certifier::{Certifier, check_rows, threshold};
use crate::control::{Control, RunError};
use crate::engine::Engine;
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

/// Such as `u of 5 × 6 and v of 3 × 5`, or `layers of 5 × 6 with a bias, 3 × 5`.
fn describe(shapes: &[(usize, usize, bool)]) -> String {
    if let [(width, features, false), (outputs, inputs, false)] = shapes {
        return format!("u of {width} × {features} and v of {outputs} × {inputs}");
    }
    let layer =
        |&(outputs, inputs, bias): &_| format!("{outputs} × {inputs}{}", if bias { " with a bias" } else { "" });
    format!("layers of {}", shapes.iter().map(layer).collect::<Vec<_>>().join(", "))
}

fn shapes(net: &Parameters) -> Vec<(usize, usize, bool)> {
    net.layers.iter().map(|Layer { outputs, inputs, bias, .. }| (*outputs, *inputs, bias.is_some())).collect()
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
        let mut expected = shapes(self.net);
        let (classes, last) = (task.class_names().len(), expected.len() - 1);
        expected[0].1 = convolution.map_or(task.train().inputs().features(), Convolution::patch_len);
        expected[last].0 = if self.net.outputs() == classes { classes } else { task.outputs() };
        for (role, net) in [("net", self.net)].into_iter().chain(self.others()) {
            if shapes(net) != expected {
                let (has, needed) = (describe(&shapes(net)), describe(&expected));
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

    /// Why a kind cannot be had, if it cannot.
    fn obstacle(&self, facts: KindFacts, situation: &Situation) -> Option<String> {
        let kind = facts.name;
        let lacks = match facts.reference {
            Reference::Nothing => None,
            Reference::Init => self.init.is_none().then_some("the initialisation"),
            Reference::Prefix | Reference::Scout | Reference::Twin => self.prior.is_none().then_some("a prior"),
        };
        let inapplicable = facts.obstacle(situation).map(|why| format!("`{kind}` does not apply: {why}"));
        inapplicable.or_else(|| Some(format!("`{kind}` needs {}", lacks?)))
    }

    /// Those that were asked for. By default they are the usual ones, and all that apply where `margin` cannot.
    fn kinds(
        &self,
        asked: Option<&CertifyConfig>,
        situation: &Situation,
        has_groups: bool,
    ) -> Result<Vec<Kind>, RunError> {
        if let Some(asked) = asked {
            let obstacle = asked.kinds.iter().find_map(|&kind| self.obstacle(asked.facts(kind), situation));
            return obstacle.map_or(Ok(asked.kinds.clone()), refuse);
        }
        let wants_all =
            self.prior.is_some() && Kind::Margin.obstacle(situation).is_some() && situation.capabilities.minorant;
        let is_usual = |kind: &Kind| match has_groups {
            true => kind.covers_groups(),
            false => kind.facts().by_default || (wants_all && !kind.is_baseline()),
        };
        let is_given = |kind: &Kind| is_usual(kind) && self.obstacle(kind.facts(), situation).is_none();
        match Kind::ALL.iter().copied().filter(is_given).collect::<Vec<_>>() {
            kinds if kinds.is_empty() => refuse(format!(
                "no certificate applies. {}. Give a prior that was trained on a prefix of the rows",
                self.obstacle(Kind::Full.facts(), situation).unwrap_or_default()
            )),
            kinds => Ok(kinds),
        }
    }
}

/// Takes the net's shape from its weights.
pub fn fill_in_model(net: &Parameters, experiment: &Experiment, config: &mut Config) -> Result<(), RunError> {
    let (stated, model, layers) = (config.clone(), &mut config.model, &net.layers);
    (model.width, model.depth) = (layers[0].outputs, layers.len() - 1);
    model.bias = layers.iter().any(|layer| layer.bias.is_some());
    if !model.has_paper_shape() && !experiment.states("model.beta") {
        model.beta = 1.0;
    }
    let differs = |key: &&str| experiment.states(key) && stated.get(key) != config.get(key);
    match ["model.width", "model.depth", "model.bias"].into_iter().find(differs) {
        Some(key) => {
            let [stated, found] = [&stated, &*config].map(|config| config.get(key).unwrap_or_default());
            refuse(format!("{key} is {stated}, but the net has {} {found}", key.trim_start_matches("model.")))
        }
        None => Ok(()),
    }
}

/// Of each net's role and file.
pub fn hash_of<'a>(nets: impl IntoIterator<Item = (&'a str, Vec<u8>)>) -> String {
    let hasher =
        nets.into_iter().fold(Sha256::new(), |hasher, (role, file)| hasher.chain_update(role).chain_update(file));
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
        let situation = config.situation(&facts, self.capabilities(&config.model.activation)?);
        let asked = experiment.states("certify.kinds").then_some(&config.certify);
        config.certify.kinds = claim.kinds(asked, &situation, config.data.group.is_some())?;
        // Only now is the net's shape known.
        if let Some((kind, why)) =
            config.certify.kinds.iter().find_map(|&kind| Some((kind, config.obstacle(kind, &situation)?)))
        {
            return refuse(format!("`{kind}` does not apply: {why}"));
        }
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
        [claim.net].into_iter().chain(claim.prior).chain(claim.init).try_for_each(|net| net.check_as(convolution))?;
        let run = self.claimed_run(claim, experiment, data)?;
        let config = &run.config;
        let task = Task::new(data.clone(), &config.preparation())?;
        claim.check_shapes(convolution, &task)?;
        check_rows(&config.certify, &task)?;
        let warnings = task.typed_warnings();
        refuse_dependence(&warnings)?;

        let load = |net| self.load(config, config.model.beta, net);
        let stored = |net| load(net).map(|(net, _)| net);
        let (net, placement) = load(claim.net)?;
        let prepared = &Prepared::new(&task, Tile::MAX_ROWS, &placement);
        let given = claim.prior.map(stored).transpose()?;
        let candidates = u64::from(config.coupling.max_epochs) + 1;
        let given_for = |reference| given.clone().filter(|_| config.certify.needs(reference));
        let prior = given_for(Reference::Prefix).map(|net| Prior::claimed(net, candidates));
        let scout = given_for(Reference::Scout)
            .map(|net| Scout::claimed(net, ScoutRows::claimed(task.split_at_prefix(), candidates)));
        let twin = (scout.as_ref().filter(|_| config.certify.needs(Reference::Twin)))
            .map(|scout| scout.as_twin(prepared.train.batches(), threshold(config, Some(&net), scout)));

        let init = claim.init.map(stored).transpose()?;
        let certifier = Certifier { config, prepared, control, net, init, prior, scout, twin };
        let history = History { converged: true, warnings, ..History::default() };
        certifier.conclude(self, &run, data, history)
    }
}
