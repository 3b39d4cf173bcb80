//! The settings of one run, with every default filled in.

use std::path::{Path, PathBuf};

use nonvac_bounds::{
    Capabilities, Declaration, Kind, KindFacts, PRIOR_IS_INDEPENDENT, ROWS_ARE_INDEPENDENT, Reference, Sampling,
    Situation, Subject,
};
use nonvac_core::{Family, Shape};
use nonvac_data::{
    Convolution, DataError, Facts, Image, Named, Origin, Preparation, Source, Split, Task, held_out_rows, prefix_share,
};
use serde::{Deserialize, Serialize};

/// The resolved, checked settings of one run. Each field is a table of the experiment file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// `[data]`
    pub data: DataConfig,
    /// `[model]`
    pub model: ModelConfig,
    /// `[train]`
    pub train: TrainConfig,
    /// `[coupling]`
    pub coupling: CouplingConfig,
    /// `[twin]`
    #[serde(default)]
    pub twin: TwinConfig,
    /// `[certify]`
    pub certify: CertifyConfig,
}

/// Which rows a run sees, and how they are prepared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataConfig {
    /// The name of a known set, or an absolute path.
    pub source: String,
    /// Whether the net has one output: asked for, or because the data has two classes.
    pub binary: bool,
    /// How many rows are used, prefix and bound set together.
    pub train_rows: usize,
    /// The share of labels redrawn at random.
    pub relabel: f64,
    /// The label column of a table.
    pub label: Option<String>,
    /// Whether a table has a header, where the user said so.
    pub header: Option<bool>,
    /// The absolute path of a test set.
    pub test: Option<PathBuf>,
    /// The absolute path of unlabelled rows.
    pub unlabelled: Option<PathBuf>,
    /// The order of the rows before the split.
    pub order: Order,
    /// Whether columns are centred and scaled by the prefix's statistics.
    pub standardise: bool,
    /// Whether a constant column is appended, to act as a bias.
    pub constant_feature: bool,
    /// Whether each row is scaled to length 1.
    #[serde(default = "yes")]
    pub unit_length: bool,
    /// Multiplies every value.
    #[serde(default = "one")]
    pub scale: f64,
    /// Columns to ignore.
    #[serde(default)]
    pub drop: Vec<String>,
    /// The column that names each row's group, or `groups` for rows in memory that have them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub group: Option<String>,
    /// Is added to every value, after `scale`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shift: f64,
    /// For a convolution, the channels, height and width of a row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub image: Option<[usize; 3]>,
    /// Where the channels are among a row's axes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub channels: Channels,
    /// The owner's word that the rows are independent draws, even if they look otherwise.
    #[serde(default, skip_serializing_if = "is_default")]
    pub independent: bool,
    /// What made the rows, such as a pretrained model. It is the owner's word that this never learnt from them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub encoder: Option<String>,
}

/// Among a certificate's assumptions: the owner's word that `data.encoder` never learnt from the rows.
pub const ENCODER_IS_INDEPENDENT: &str = "encoder-independent";

/// Where an image's channels are among its axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Channels {
    /// As in PyTorch.
    #[default]
    First,
    /// As in Keras and most image libraries.
    Last,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_one(value: &usize) -> bool {
    *value == 1
}

fn yes() -> bool {
    true
}

fn one<T: From<u8>>() -> T {
    T::from(1)
}

/// The order of the rows before the split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// As in the file.
    File,
    /// Permuted once, by the seed alone.
    Shuffled,
}

/// The net.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    /// `dense` for the built-in model, or an outside model's registered name.
    #[serde(default = "dense", skip_serializing_if = "is_dense")]
    pub name: String,
    /// An outside model's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    /// The activation's registered name, or `none` for an outside model.
    pub activation: String,
    /// The number of units in each hidden layer.
    pub width: usize,
    /// The scale of the first layer's pre-activations.
    pub beta: f64,
    /// The number of hidden layers.
    #[serde(default = "one")]
    pub depth: usize,
    /// Whether every layer has a bias.
    #[serde(default)]
    pub bias: bool,
    /// How the first weights are drawn.
    #[serde(default)]
    pub init: Init,
    /// Above 0, the hidden layer is a convolution with `width` filters of this side.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kernel: usize,
    /// The step between the filters' positions.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub stride: usize,
    /// The zeros on each side of the image.
    #[serde(default, skip_serializing_if = "is_default")]
    pub padding: usize,
    /// The side of the squares of positions that are averaged.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub pool: usize,
    /// Above 0, patches are whitened on the prefix, with this share of their mean variance as a ridge.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whiten: f64,
}

/// The name of the built-in model.
pub(crate) fn dense() -> String {
    "dense".to_owned()
}

fn is_dense(name: &str) -> bool {
    name == "dense"
}

impl ModelConfig {
    /// Whether the model is from outside nonvac.
    pub fn is_outside(&self) -> bool {
        !is_dense(&self.name)
    }

    /// Which theorems can cover the net. `None` for a model from outside.
    pub fn family(&self) -> Option<Family> {
        if self.is_outside() { None } else { Some(Family::of(self.depth, self.bias, self.kernel > 0)) }
    }

    /// Whether the net is a linear probe, which has no hidden layer, and so no width and no activation.
    pub fn is_probe(&self) -> bool {
        self.family() == Some(Family::Linear)
    }

    /// Whether the net has one dense hidden layer and no bias. Any other is stored with β folded into its first layer.
    pub fn has_paper_shape(&self) -> bool {
        self.family() == Some(Family::Paper)
    }

    /// What multiplies the first layer of the stored weights.
    pub fn stored_beta(&self) -> f64 {
        if self.has_paper_shape() { self.beta } else { 1.0 }
    }
}

/// How the first weights are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Init {
    /// Weights from N(0, 0.1²), and biases at 0.
    #[default]
    Paper,
    /// Both uniform within ±1/√(inputs).
    Torch,
}

/// The optimiser and when it stops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainConfig {
    /// The step size.
    pub learning_rate: f64,
    /// The share of the velocity kept at each step.
    pub momentum: f64,
    /// Rows per step.
    pub batch_size: usize,
    /// Training stops under this loss.
    pub stop_loss: f64,
    /// Which loss is compared with `stop_loss`.
    pub stop_on: StopOn,
    /// Training stops here in any case.
    pub max_epochs: u32,
    /// The seed of every random choice.
    pub seed: u64,
    /// How a gradient moves the weights.
    #[serde(default)]
    pub optimiser: OptimiserName,
    /// The multiple of each weight and bias that is added to its gradient.
    #[serde(default)]
    pub weight_decay: f64,
    /// How the learning rate changes.
    #[serde(default)]
    pub schedule: Schedule,
    /// Whether each epoch takes the rows in a new order.
    #[serde(default)]
    pub reshuffle: bool,
    /// The share of `max_epochs` over which the rate rises from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warmup: f64,
    /// How much each class's rows count in the loss.
    #[serde(default, skip_serializing_if = "is_default")]
    pub class_weights: ClassWeights,
}

/// How much each class's rows count in the loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every row counts alike.
    #[default]
    None,
    /// Every class counts alike, by its share of the prefix.
    Balanced,
}

impl TrainConfig {
    /// Whether the number of epochs is stated in advance, so that no row can influence it.
    pub fn has_fixed_epochs(&self) -> bool {
        self.stop_loss == 0.0
    }
}

/// How a gradient moves the weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimiserName {
    /// With `momentum`.
    #[default]
    Sgd,
    /// With PyTorch's constants.
    Adam,
}

/// How the learning rate changes from step to step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It does not.
    #[default]
    Constant,
    /// It falls to 0 at `max_epochs`.
    Linear,
}

/// Which loss ends training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopOn {
    /// That of an epoch's last batch, before its update.
    LastBatch,
    /// That of the whole training set.
    TrainSet,
}

/// The replay on the prefix, which gives the prior.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CouplingConfig {
    /// The share of the rows that the prior may see.
    pub prefix: f64,
    /// The declared number of epochs. The bounds pay for one more candidate than this.
    pub max_epochs: u32,
    /// The replay stops after this many epochs that came no nearer. 0 replays to the cap.
    pub patience: u32,
    /// The prefix as a number of rows, in place of the share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix_rows: Option<usize>,
    /// The prior is the candidate this many epochs after the nearest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lag: u32,
}

/// The scout and the twin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TwinConfig {
    /// The share of the rows that is held out, where it is not the default for their number.
    pub held_out: Option<f64>,
    /// γ, where it is stated and not picked.
    pub threshold: Option<f64>,
    /// Whether the twin, or with groups the scout, is the run's net, so that none is trained on all rows.
    pub delivered: bool,
    /// Whether the held-out rows are the bound set, so that the settings may depend on the prefix.
    pub after_prefix: bool,
}

/// The certificates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CertifyConfig {
    /// Sorted, and all applicable.
    pub kinds: Vec<Kind>,
    /// Monte Carlo passes over the rows.
    pub passes: u32,
    /// How `full` and `coupled` pay for sampling.
    pub sampling: Sampling,
    /// The confidence of every certificate, where it is not each kind's usual one.
    #[serde(default)]
    pub confidence: Option<f64>,
    /// The grid of σ_U and σ_V for `full` and `coupled`, rising, where it is not the paper's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sigmas: Option<Vec<f64>>,
    /// For weights that were trained elsewhere, their hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<String>,
    /// What each outside bound among `kinds` declares.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<Declaration>,
}

impl CertifyConfig {
    /// What `kind` declares, if it is one of this run's outside bounds.
    pub fn declaration(&self, kind: Kind) -> Option<&Declaration> {
        self.outside.iter().find(|bound| bound.facts(kind).is_some())
    }

    /// The row of the table of kinds, for an outside bound too.
    pub fn facts(&self, kind: Kind) -> KindFacts {
        self.outside.iter().find_map(|bound| bound.facts(kind)).unwrap_or(kind.facts())
    }

    /// Whether some kind needs this net. The twin needs the scout.
    pub fn needs(&self, reference: Reference) -> bool {
        let asks_for = |reference| self.kinds.iter().any(|&kind| self.facts(kind).reference == reference);
        asks_for(reference) || (reference == Reference::Scout && asks_for(Reference::Twin))
    }
}

impl Config {
    /// The shape of the built-in net, for rows of `features` values and so many `outputs`.
    pub fn shape(&self, features: usize, outputs: usize) -> Shape {
        let model = &self.model;
        let shape = match self.convolution() {
            Some(convolution) => Shape::convolutional(convolution, model.width, outputs),
            None => Shape::dense(features, &vec![model.width; model.depth], outputs),
        };
        shape.with_bias(model.bias)
    }

    /// Where the data comes from.
    pub fn source(&self) -> Source {
        let data = &self.data;
        Source {
            origin: origin(&data.source),
            label: data.label.clone(),
            header: data.header,
            test: data.test.clone(),
            unlabelled: data.unlabelled.clone(),
            drop: data.drop.clone(),
            group: data.group.clone(),
        }
    }

    /// How the data becomes this run's task.
    pub fn preparation(&self) -> Preparation {
        Preparation {
            binary: self.data.binary,
            train_rows: Some(self.data.train_rows),
            relabel: self.data.relabel,
            shuffle: self.data.order == Order::Shuffled,
            standardise: self.data.standardise,
            constant_feature: self.data.constant_feature,
            unit_length: self.data.unit_length,
            scale: self.data.scale,
            shift: self.data.shift,
            whiten: self.model.whiten,
            balance_classes: self.train.class_weights == ClassWeights::Balanced,
            prefix: self.prefix_share(),
            seed: self.train.seed,
            independent: self.data.independent,
        }
    }

    /// What every certificate of the run assumes on its owner's word.
    pub fn owners_words(&self) -> Vec<&'static str> {
        let mut words = Vec::new();
        if self.certify.claim.is_some() {
            words.push(PRIOR_IS_INDEPENDENT);
        }
        if self.data.independent {
            words.push(ROWS_ARE_INDEPENDENT);
        }
        if self.data.encoder.is_some() {
            words.push(ENCODER_IS_INDEPENDENT);
        }
        words
    }

    /// The hidden layer, if it is a convolution.
    #[doc(hidden)]
    pub fn convolution(&self) -> Option<Convolution> {
        let ModelConfig { kernel, stride, padding, pool, .. } = self.model;
        // Without a shape, the convolution fails its check.
        let image =
            Image { shape: self.data.image.unwrap_or_default(), channels_last: self.data.channels == Channels::Last };
        (kernel > 0).then_some(Convolution { image, kernel, stride, padding, pool })
    }

    /// The seen and the held-out rows of this run's task.
    pub fn split(&self, task: &Task) -> Result<Split, DataError> {
        match self.twin.after_prefix {
            true => Ok(task.split_at_prefix()),
            false => task.held_out(held_out_rows(self.data.train_rows, self.twin.held_out)),
        }
    }

    /// What decides which kinds apply, for an activation with these capabilities.
    pub fn situation(&self, facts: &Facts, mut capabilities: Capabilities) -> Situation {
        // A minorant bounds how far a net is from linear in its weights, and a probe is exactly linear.
        capabilities.minorant |= self.model.is_probe();
        Situation {
            has_trained_net: !self.twin.delivered,
            paper_shape: self.model.has_paper_shape(),
            binary: self.data.binary,
            unit_rows: self.data.unit_length,
            fitted_rows: self.fits_on_prefix(facts),
            capabilities,
            has_test: facts.test_rows > 0,
            has_unlabelled: facts.unlabelled_rows > 0,
        }
    }

    /// Why a kind's theorem does not cover this run in `situation`, if it does not.
    pub fn obstacle(&self, kind: Kind, situation: &Situation) -> Option<&'static str> {
        let facts = self.certify.facts(kind);
        if self.data.group.is_some() && !kind.covers_groups() {
            Some(
                "its theorem needs independent rows, and a net that has learnt one row of a group has learnt about the rest",
            )
        } else if self.model.is_outside() && facts.needs_dense_net() {
            Some("its theorem covers only the built-in dense nets")
        } else if facts.needs_plain_layers() && (self.model.bias || self.model.kernel > 0) {
            Some("its theorem needs dense layers with no bias")
        } else {
            facts.obstacle(situation)
        }
    }

    /// Whether the model or some bound is from outside nonvac.
    pub fn has_outside_parts(&self) -> bool {
        self.model.is_outside() || !self.certify.outside.is_empty()
    }

    /// Whether the preprocessing looks at the prefix.
    pub fn fits_on_prefix(&self, facts: &Facts) -> bool {
        self.data.standardise
            || facts.encoded
            || self.model.whiten > 0.0
            || self.train.class_weights != ClassWeights::None
    }

    /// The net that `net.safetensors` holds. Where none is trained on all rows it is the twin, or with groups the scout.
    pub fn own_net(&self) -> Subject {
        match self.data.group {
            _ if !self.twin.delivered => Subject::Net,
            Some(_) => Subject::Scout,
            None => Subject::Twin,
        }
    }

    /// Whether `scout`, `twin` and `test` also bound each class: in a fit, with groups, and with class weights.
    pub fn bounds_each_class(&self) -> bool {
        self.twin.delivered
            || (self.twin.after_prefix && self.certify.claim.is_none())
            || self.train.class_weights != ClassWeights::None
    }

    /// The share of the training rows that gives the prefix, once it is rounded down.
    pub fn prefix_share(&self) -> f64 {
        let of_rows = |rows: usize| prefix_share(rows, self.data.train_rows);
        self.coupling.prefix_rows.map_or(self.coupling.prefix, of_rows)
    }
}

pub(crate) fn origin(source: &str) -> Origin {
    Named::from_name(source).map_or_else(|| Origin::Path(Path::new(source).to_owned()), Origin::Named)
}
