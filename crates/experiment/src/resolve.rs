//! From the stated settings to those of a run: the defaults, and the rules that tie one key to another or to the data.

use std::collections::BTreeMap;

use nonvac_bounds::Reference;
use nonvac_bounds::paper::SIGMA_GRID;
use nonvac_core::{Facts, Image, SplitError, check_split, held_out_rows, prefix_rows, prefix_share};

use crate::choices::{Channels, Order};
use crate::config::{CertifyConfig, Config, DataConfig, ModelConfig, keys};
use crate::error::ExperimentError;
use crate::keys::Setting;
use crate::kinds::Trained;
use crate::measure::NEED_A_CHAIN_OF_LAYERS;
use crate::names::is_same_word;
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
    /// The stated values, over the plain defaults. That is enough to find the data.
    pub fn stated(&self) -> Config {
        let mut config = Config::default();
        for key in keys() {
            if let Some(setting) = self.settings.get(key.name) {
                (key.set)(&mut config, &setting.value);
            }
        }
        config
    }

    /// Completes the [stated](Self::stated) settings for data with these `facts`, and checks them together.
    pub fn resolve(&self, mut config: Config, facts: &Facts) -> Result<Config, ExperimentError> {
        config.data.binary |= facts.classes == 2;
        config.model.version = self.registry.model_version(&config.model.name);
        for key in keys().filter(|key| !self.states(key.name)) {
            (key.adapt_default)(&mut config, facts);
        }
        self.sort_lists(&mut config.certify)?;
        let declarations = config.certify.kinds.iter().filter_map(|&kind| self.registry.declaration(kind));
        config.certify.outside = declarations.cloned().collect();
        self.settle_measures(&mut config)?;

        match facts.groups {
            Some(groups) => self.split_groups(&mut config, groups, facts)?,
            None => self.check_split(&config, facts)?,
        }
        self.check_model(&config.model)?;
        if config.model.kernel == 0 {
            self.drop_convolution(&mut config)?;
        } else {
            self.settle_convolution(&mut config, facts)?;
        }
        let situation = config.situation(facts, self.registry.capabilities(&config.model.activation));
        let settled = config.settle_kinds(self.states("certify.kinds"), &situation, Trained::Here);
        settled.map_err(|problem| self.refuse(&["certify.kinds"], problem))?;
        self.check_twin(&config)?;
        Ok(config)
    }

    /// Sorts the lists and drops their repeats, so that one set of values has one id.
    fn sort_lists(&self, certify: &mut CertifyConfig) -> Result<(), ExperimentError> {
        certify.kinds.sort();
        certify.kinds.dedup();

        let Some(sigmas) = &mut certify.sigmas else { return Ok(()) };
        sigmas.sort_by(f64::total_cmp);
        sigmas.dedup();
        if sigmas.len() > MOST_SIGMAS {
            let problem = format!("certify.sigmas has {} values, and may have at most {MOST_SIGMAS}", sigmas.len());
            return Err(self.refuse(&["certify.sigmas"], problem));
        }
        if *sigmas == SIGMA_GRID {
            certify.sigmas = None;
        }
        Ok(())
    }

    fn settle_measures(&self, Config { model, certify, .. }: &mut Config) -> Result<(), ExperimentError> {
        certify.measures.sort();
        certify.measures.dedup();
        for name in &certify.measures {
            let refuse = |problem: String| Err(self.refuse(&["certify.measures"], problem));
            if model.is_outside() && NEED_A_CHAIN_OF_LAYERS.contains(&name.as_str()) {
                return refuse(format!(
                    "{name} needs to know how the layers are joined, and the model {} does not say",
                    model.name
                ));
            } else if certify.kinds.iter().any(|kind| is_same_word(kind.name(), name)) {
                return refuse(format!("{name} is the name of both a measure and a bound; rename the bound"));
            }
            if let Some(&version) = self.registry.measures.get(name) {
                certify.measure_versions.insert(name.clone(), version);
            }
        }
        Ok(())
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
        let states = |key| self.states(key);
        let refuse = |key, problem: &str| Err(self.refuse(&[key], format!("with groups, {problem}")));
        if config.data.train_rows != facts.rows {
            return refuse("data.train_rows", "data.train_rows would favour small groups; remove whole groups instead");
        } else if states("twin.after_prefix") && !config.twin.after_prefix {
            return refuse("twin.after_prefix", "the held-out groups are those after the prefix");
        } else if states("twin.held_out") && (states("coupling.prefix") || states("coupling.prefix_rows")) {
            return refuse("twin.held_out", "the held-out groups are those after the prefix: set twin.held_out alone");
        } else if states("data.order") && (config.data.order == Order::File) != states("coupling.prefix_rows") {
            return refuse("data.order", "file order goes with a coupling.prefix_rows that ends between two groups");
        }
        config.twin.after_prefix = true;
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
        let Some(key) = keys.find(|key| model.is_outside() && self.states(key)) else { return Ok(()) };
        let problem =
            format!("{key} is for the built-in model, and not for {}; give each model a [[case]]", model.name);
        Err(self.refuse(&[key], problem))
    }

    /// A dense net in a sweep over `model.kernel` ignores the other keys of a convolution.
    fn drop_convolution(&self, config: &mut Config) -> Result<(), ExperimentError> {
        for key in ["model.pool", "model.stride", "model.padding", "model.whiten"] {
            if self.states(key) && !self.states("model.kernel") {
                return Err(self.refuse(&[key], format!("{key} is for a convolution: set model.kernel")));
            }
        }
        let ModelConfig { stride, padding, pool, whiten, .. } = ModelConfig::default();
        config.model = ModelConfig { stride, padding, pool, whiten, ..config.model.clone() };
        let DataConfig { image, channels, .. } = DataConfig::default();
        config.data = DataConfig { image, channels, ..config.data.clone() };
        Ok(())
    }

    /// Takes the images' shape from the data where it is not stated, and checks that the filters fit it.
    fn settle_convolution(&self, config: &mut Config, facts: &Facts) -> Result<(), ExperimentError> {
        let Config { data, model, .. } = config;
        if model.depth != 1 || data.constant_feature {
            let problem = "a convolution is the one hidden layer and takes only pixels, so model.depth must be 1 and \
                           data.constant_feature false. Other layers need a model of your own";
            return Err(self.refuse(&["model.depth", "data.constant_feature"], problem.to_owned()));
        }
        let channels_last = self.states("data.channels").then_some(data.channels == Channels::Last);
        let image = Image::of(&facts.axes, data.image, channels_last);
        let image = image.map_err(|problem| self.refuse(&["data.image", "data.channels", "model.kernel"], problem))?;
        data.image = Some(image.shape);
        data.channels = if image.channels_last { Channels::Last } else { Channels::First };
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

    fn states(&self, key: &str) -> bool {
        self.settings.contains_key(key)
    }

    /// Blames the first of `keys` that was set.
    fn refuse(&self, keys: &[&str], problem: String) -> ExperimentError {
        let setting = keys.iter().find_map(|key| self.settings.get(key));
        ExperimentError::at(setting.map_or_else(|| self.place.to_owned(), |setting| setting.place.clone()), problem)
    }
}
