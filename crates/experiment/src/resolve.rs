//! The defaults, and the rules that tie one key to another or to the data.

use std::collections::{BTreeMap, BTreeSet};

use nonvac_bounds::paper::SIGMA_GRID;
use nonvac_bounds::{Kind, Reference, Sampling};
use nonvac_data::{
    Facts, Image, Named, Origin, Source, SplitError, check_split, held_out_rows, prefix_rows, prefix_share,
};
use serde::de::DeserializeOwned;

use crate::config::{
    self, CertifyConfig, Channels, Config, CouplingConfig, DataConfig, ModelConfig, Order, StopOn, TrainConfig,
    TwinConfig,
};
use crate::error::ExperimentError;
use crate::keys::Setting;
use crate::registry::Registry;

/// The cells, and the time to choose one, grow with the square of this.
const MOST_SIGMAS: usize = 64;

/// One point of a grid: a single value for each key that is set.
pub(crate) struct Choice<'a> {
    pub settings: BTreeMap<&'static str, &'a Setting>,
    pub registry: &'a Registry,
    /// The place to blame when no single line is at fault.
    pub place: &'a str,
}

impl Choice<'_> {
    pub fn source(&self) -> Source {
        Source {
            origin: config::origin(&self.source_text()),
            label: self.get("data.label"),
            header: self.get("data.header"),
            test: self.get("data.test"),
            unlabelled: self.get("data.unlabelled"),
            drop: self.get("data.drop").unwrap_or_default(),
            group: self.get("data.group"),
        }
    }

    pub fn resolve(&self, source: Source, facts: &Facts) -> Result<Config, ExperimentError> {
        let own_data = matches!(source.origin, Origin::Path(_));
        let binary = facts.classes == 2 || self.get("data.binary").unwrap_or(false);
        let delivered = self.get("twin.delivered").unwrap_or(false);
        let usual_loss = match (&source.origin, binary) {
            _ if delivered => 0.0,
            (Origin::Named(Named::Fashion), false) => 0.3,
            (Origin::Named(Named::Fashion), true) => 0.2,
            _ => 0.1,
        };
        let usual_stop = if binary || own_data { StopOn::TrainSet } else { StopOn::LastBatch };
        let model = self.get("model.name").unwrap_or_else(config::dense);
        let version = self.registry.model_version(&model);
        let asked = self.get::<Vec<Kind>>("certify.kinds").map(BTreeSet::from_iter);
        let (usual_activation, usual_beta) =
            if version.is_some() || self.get("model.depth") == Some(0) { ("none", 1.0) } else { ("gelu", 5.0) };
        let mut config = Config {
            data: DataConfig {
                source: self.source_text(),
                binary,
                train_rows: self.get("data.train_rows").unwrap_or(facts.rows),
                relabel: self.get("data.relabel").unwrap_or(0.0),
                label: source.label,
                header: source.header,
                test: source.test,
                unlabelled: source.unlabelled,
                order: self.get("data.order").unwrap_or(if own_data { Order::Shuffled } else { Order::File }),
                standardise: self.get("data.standardise").unwrap_or(false),
                constant_feature: self.get("data.constant_feature").unwrap_or(false),
                unit_length: self.get("data.unit_length").unwrap_or(true),
                scale: self.get("data.scale").unwrap_or(1.0),
                drop: source.drop,
                group: source.group.or(facts.groups.map(|_| "groups".to_owned())),
                shift: self.get("data.shift").unwrap_or(0.0),
                image: None,
                channels: Channels::First,
                independent: self.get("data.independent").unwrap_or(false),
                encoder: self.get("data.encoder"),
            },
            model: ModelConfig {
                name: model,
                version,
                activation: self.get("model.activation").unwrap_or_else(|| usual_activation.to_owned()),
                width: self.get("model.width").unwrap_or(100),
                beta: self.get("model.beta").unwrap_or(usual_beta),
                depth: self.get("model.depth").unwrap_or(1),
                bias: self.get("model.bias").unwrap_or(false),
                init: self.get("model.init").unwrap_or_default(),
                kernel: self.get("model.kernel").unwrap_or(0),
                stride: 1,
                padding: 0,
                pool: 1,
                whiten: 0.0,
            },
            train: TrainConfig {
                learning_rate: self.get("train.learning_rate").unwrap_or(0.01),
                momentum: self.get("train.momentum").unwrap_or(0.9),
                batch_size: self.get("train.batch_size").unwrap_or(200),
                stop_loss: self.get("train.stop_loss").unwrap_or(usual_loss),
                stop_on: self.get("train.stop_on").unwrap_or(usual_stop),
                max_epochs: self.get("train.max_epochs").unwrap_or(4000),
                seed: self.get("train.seed").unwrap_or(0),
                optimiser: self.get("train.optimiser").unwrap_or_default(),
                weight_decay: self.get("train.weight_decay").unwrap_or(0.0),
                schedule: self.get("train.schedule").unwrap_or_default(),
                reshuffle: self.get("train.reshuffle").unwrap_or(false),
                warmup: self.get("train.warmup").unwrap_or(0.0),
                class_weights: self.get("train.class_weights").unwrap_or_default(),
            },
            coupling: CouplingConfig {
                prefix: self.get("coupling.prefix").unwrap_or(0.6),
                max_epochs: self.get("coupling.max_epochs").unwrap_or(4000),
                patience: self.get("coupling.patience").unwrap_or(3),
                prefix_rows: self.get("coupling.prefix_rows"),
                lag: self.get("coupling.lag").unwrap_or(0),
            },
            twin: TwinConfig {
                held_out: self.get("twin.held_out"),
                threshold: self.get("twin.threshold").or(delivered.then_some(0.0)),
                delivered,
                after_prefix: self.get("twin.after_prefix").unwrap_or(false),
            },
            certify: CertifyConfig {
                kinds: Vec::new(),
                passes: self.get("certify.passes").unwrap_or(20),
                sampling: self.get("certify.sampling").unwrap_or(Sampling::Hoeffding),
                confidence: self.get("certify.confidence"),
                sigmas: self.sigmas()?,
                claim: self.get("certify.claim"),
                outside: asked.iter().flatten().filter_map(|kind| self.registry.declaration(*kind).cloned()).collect(),
            },
        };
        match facts.groups {
            Some(groups) => self.split_groups(&mut config, groups, facts)?,
            None => self.check_split(&config, facts)?,
        }
        self.check_model(&config.model)?;
        self.add_convolution(&mut config, facts)?;
        config.certify.kinds = self.kinds(asked, &config, facts)?;
        self.check_twin(&config)?;
        Ok(config)
    }

    /// Sorted and without repeats, so that one grid has one id. The paper's grid is no departure.
    fn sigmas(&self) -> Result<Option<Vec<f64>>, ExperimentError> {
        let Some(mut sigmas) = self.get::<Vec<f64>>("certify.sigmas") else { return Ok(None) };
        sigmas.sort_by(f64::total_cmp);
        sigmas.dedup();
        if sigmas.len() > MOST_SIGMAS {
            let problem = format!("certify.sigmas has {} values, and may have at most {MOST_SIGMAS}", sigmas.len());
            return Err(self.refuse(&["certify.sigmas"], problem));
        }
        Ok((sigmas != SIGMA_GRID).then_some(sigmas))
    }

    fn check_split(&self, config: &Config, facts: &Facts) -> Result<(), ExperimentError> {
        check_split(config.data.train_rows, facts.rows, config.prefix_share()).map_err(|problem| match problem {
            SplitError::TooManyRows { .. } => {
                self.refuse(&["data.train_rows"], format!("{}: {problem}", config.data.source))
            }
            _ => self.refuse(
                &["coupling.prefix_rows", "coupling.prefix", "data.train_rows", "data.source"],
                problem.to_string(),
            ),
        })
    }

    /// The held-out groups are those after the prefix, so that the scout can train on the others alone.
    fn split_groups(&self, config: &mut Config, groups: usize, facts: &Facts) -> Result<(), ExperimentError> {
        let states = |key| self.settings.contains_key(key);
        let refuse = |key, problem: &str| Err(self.refuse(&[key], format!("with groups, {problem}")));
        config.twin.after_prefix = true;
        if config.data.train_rows != facts.rows {
            return refuse("data.train_rows", "data.train_rows would favour small groups; remove whole groups instead");
        } else if self.get("twin.after_prefix") == Some(false) {
            return refuse("twin.after_prefix", "the held-out groups are those after the prefix");
        } else if states("twin.held_out") && (states("coupling.prefix") || states("coupling.prefix_rows")) {
            return refuse("twin.held_out", "the held-out groups are those after the prefix: set twin.held_out alone");
        } else if states("data.order") && (config.data.order == Order::File) != states("coupling.prefix_rows") {
            return refuse("data.order", "file order goes with a coupling.prefix_rows that ends between two groups");
        }
        if states("coupling.prefix_rows") {
            config.data.order = Order::File;
            return self.check_split(config, facts);
        } else if states("twin.held_out") {
            config.coupling.prefix = prefix_share(groups - held_out_rows(groups, config.twin.held_out), groups);
        }
        Ok(())
    }

    fn check_model(&self, model: &ModelConfig) -> Result<(), ExperimentError> {
        let mut keys = ["model.activation", "model.beta", "model.init", "model.kernel"].into_iter();
        let Some(key) = keys.find(|key| model.is_outside() && self.settings.contains_key(key)) else { return Ok(()) };
        let problem =
            format!("{key} is for the built-in model, and not for {}; give each model a [[case]]", model.name);
        Err(self.refuse(&[key], problem))
    }

    /// A dense net in a sweep over `model.kernel` ignores the other keys of a convolution.
    fn add_convolution(&self, config: &mut Config, facts: &Facts) -> Result<(), ExperimentError> {
        let keys = ["model.pool", "model.stride", "model.padding", "model.whiten"];
        let Config { data, model, .. } = config;
        if model.kernel == 0 {
            let stray = keys
                .into_iter()
                .find(|key| self.settings.contains_key(key) && !self.settings.contains_key("model.kernel"));
            return stray.map_or(Ok(()), |key| {
                Err(self.refuse(&[key], format!("{key} is for a convolution: set model.kernel")))
            });
        } else if model.depth != 1 || data.constant_feature {
            let problem = "a convolution is the one hidden layer and takes only pixels, so model.depth must be 1 and \
                           data.constant_feature false. Other layers need a model of your own";
            return Err(self.refuse(&["model.depth", "data.constant_feature"], problem.to_owned()));
        }
        let channels_last = self.get("data.channels").map(|channels: Channels| channels == Channels::Last);
        let image = Image::of(&facts.axes, self.get("data.image"), channels_last);
        let image = image.map_err(|problem| self.refuse(&["data.image", "data.channels", "model.kernel"], problem))?;
        data.image = Some(image.shape);
        data.channels = if image.channels_last { Channels::Last } else { Channels::First };
        model.stride = self.get("model.stride").unwrap_or(1);
        model.padding = self.get("model.padding").unwrap_or(0);
        model.pool = self.get("model.pool").unwrap_or(1);
        model.whiten = self.get("model.whiten").unwrap_or(0.0);
        let checked = config.convolution().map_or(Ok(()), |convolution| convolution.check(facts.features));
        checked.map_err(|problem| self.refuse(&["data.image", "model.kernel"], problem))
    }

    fn check_twin(&self, config: &Config) -> Result<(), ExperimentError> {
        let has_groups = config.data.group.is_some();
        let has_own_net = config.certify.needs(if has_groups { Reference::Scout } else { Reference::Twin });
        if config.twin.delivered && !(config.train.has_fixed_epochs() && has_own_net) {
            let problem = format!(
                "where the {net} is the net, train.stop_loss must be 0, since train.max_epochs sets the epochs, and \
                 certify.kinds must include `{net}`",
                net = config.own_net().name()
            );
            return Err(self.refuse(&["train.stop_loss", "certify.kinds"], problem));
        }
        let rows = config.data.train_rows;
        let (held_out, bound_set) =
            (held_out_rows(rows, config.twin.held_out), rows - prefix_rows(rows, config.prefix_share()));
        if !has_groups && config.twin.after_prefix && config.twin.held_out.is_some() && held_out != bound_set {
            let problem = format!("twin.held_out asks for {held_out} rows, but twin.after_prefix for {bound_set}");
            return Err(self.refuse(&["twin.held_out"], problem));
        }
        Ok(())
    }

    fn kinds(
        &self,
        asked: Option<BTreeSet<Kind>>,
        config: &Config,
        facts: &Facts,
    ) -> Result<Vec<Kind>, ExperimentError> {
        let situation = config.situation(facts, self.registry.capabilities(&config.model.activation));
        let applies = |kind: &Kind| config.obstacle(*kind, &situation).is_none();
        let Some(asked) = asked else {
            let wants_all = config.twin.delivered
                || config.model.is_outside()
                || config.model.is_probe()
                || config.data.group.is_some();
            let is_usual = |kind: &Kind| kind.facts().by_default || (wants_all && !kind.is_baseline());
            return Ok(Kind::ALL.iter().copied().filter(is_usual).filter(applies).collect());
        };
        match asked.iter().find_map(|&kind| Some((kind, config.obstacle(kind, &situation)?))) {
            Some((kind, why)) => {
                let others = Kind::shown()
                    .filter(|kind| applies(kind) && !kind.is_baseline())
                    .map(Kind::name)
                    .collect::<Vec<_>>()
                    .join(", ");
                let problem = format!("`{kind}` does not apply: {why}. Here certify.kinds may have {others}");
                Err(self.refuse(&["certify.kinds"], problem))
            }
            None => Ok(Vec::from_iter(asked)),
        }
    }

    fn source_text(&self) -> String {
        self.get("data.source").unwrap_or_else(|| Named::Mnist.name().to_owned())
    }

    fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.settings.get(key).map(|setting| T::deserialize(&setting.value).expect("a key's rule fits its field"))
    }

    /// Blames the first of `keys` that was set.
    fn refuse(&self, keys: &[&str], problem: String) -> ExperimentError {
        let setting = keys.iter().find_map(|key| self.settings.get(key));
        ExperimentError::at(setting.map_or_else(|| self.place.to_owned(), |setting| setting.place.clone()), problem)
    }
}
