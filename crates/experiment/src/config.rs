//! Every key of an experiment file, each declared once: its meaning, type, default, accepted values and part in the id.
//!
//! The order is that of the manual, of a sweep's loops and of the keys in a run's id, so no two keys may change places.

use std::collections::BTreeMap;
use std::path::PathBuf;

use nonvac_bounds::{Declaration, Kind, Sampling};
use nonvac_core::{Facts, Family, Named};
use serde_json::json;

use crate::choices::{Channels, ClassWeights, Init, OptimiserName, Order, Schedule, StopOn};
use crate::domain::Domain::{self, Flag, List, OneOf, Whole};
use crate::key::{InId, Key, tables};
use crate::registry::BUILT_IN_MODEL;

/// Stands for the activation of a probe or of an outside model.
pub(crate) const NO_ACTIVATION: &str = "none";

tables! {
    /// Which rows a run sees, and how they are prepared.
    data: DataConfig {
        /// The name of a known set, or an absolute path.
        source: String = Named::Mnist.name().to_owned(), Domain::Source, ByContent;
        /// Whether the net has one output: asked for, or because the data has two classes.
        binary: bool = false, Flag, Always;
        /// How many rows are used, prefix and bound set together.
        train_rows: usize = 0, ROWS, Always, but |_, facts| Some(facts.rows);
        /// The share of labels redrawn at random.
        relabel: f64 = 0.0, FROM_0_TO_1, Always;
        /// The label column of a table.
        label: Option<String> = None, Domain::Column, ByContent;
        /// Whether a table has a header, where the user said so.
        header: Option<bool> = None, Flag, ByContent;
        /// The absolute path of a test set.
        test: Option<PathBuf> = None, Domain::Path, ByContent;
        /// The absolute path of unlabelled rows.
        unlabelled: Option<PathBuf> = None, Domain::Path, ByContent;
        /// The order of the rows before the split.
        order: Order = Order::File, OneOf(&["file", "shuffled"]), Always,
            but |config, _| config.data.is_own().then_some(Order::Shuffled);
        /// Whether columns are centred and scaled by the prefix's statistics.
        standardise: bool = false, Flag, Always;
        /// Whether a constant column is appended, to act as a bias.
        constant_feature: bool = false, Flag, Always;
        /// Whether each row is scaled to length 1.
        unit_length: bool = true, Flag, Training;
        /// Multiplies every value.
        scale: f64 = 1.0, POSITIVE, Training;
        /// Columns to ignore.
        drop: Vec<String> = Vec::new(), Domain::Columns, ByContent;
        /// The column that names each row's group, or `groups` for rows in memory that have them.
        group: Option<String> = None, Domain::Column, ByContent,
            but |_, facts| facts.groups.is_some().then(|| Some("groups".to_owned()));
        /// Is added to every value, after `scale`.
        shift: f64 = 0.0, SIGNED, Training;
        /// For a convolution, the channels, height and width of a row.
        image: Option<[usize; 3]> = None, List { items: &SIDE, length: Some(3) }, Training;
        /// Where the channels are among a row's axes.
        channels: Channels = Channels::First, OneOf(&["first", "last"]), Training;
        /// The owner's word that the rows are independent draws, even if they look otherwise.
        independent: bool = false, Flag, Certifying;
        /// What made the rows, such as a pretrained model. It is the owner's word that this never learnt from them.
        encoder: Option<String> = None, Domain::Name, Certifying;
    }

    /// The net.
    model: ModelConfig {
        /// `dense` for the built-in model, or an outside model's registered name.
        name: String = BUILT_IN_MODEL.to_owned(), Domain::Model, Training;
        /// An outside model's.
        version: Option<u32> = None, Domain::Registered, Training;
        /// The activation's registered name, or `none` for a probe or an outside model.
        activation: String = "gelu".to_owned(), Domain::Activation, Always,
            but |config, _| config.model.lacks_activation().then(|| NO_ACTIVATION.to_owned());
        /// The number of units in each hidden layer.
        width: usize = 100, Whole { least: 1, most: 1_000_000 }, Always;
        /// Multiplies the first layer's output.
        beta: f64 = 5.0, POSITIVE, Always, but |config, _| config.model.lacks_activation().then_some(1.0);
        /// The number of hidden layers. With none, the net is a linear probe.
        depth: usize = 1, Whole { least: 0, most: 64 }, Training;
        /// Whether every layer has a bias.
        bias: bool = false, Flag, Training;
        /// How the first weights are drawn.
        init: Init = Init::Paper, OneOf(&["paper", "torch"]), Training;
        /// Above 0, the hidden layer is a convolution with `width` filters of this side.
        kernel: usize = 0, SIDE_OR_0, Training;
        /// The step between the filters' positions.
        stride: usize = 1, SIDE, Training;
        /// The zeros on each side of the image.
        padding: usize = 0, SIDE_OR_0, Training;
        /// The side of the squares of positions that are averaged.
        pool: usize = 1, SIDE, Training;
        /// Above 0, patches are whitened on the prefix, with this share of their mean variance as a ridge.
        whiten: f64 = 0.0, RIDGE, Training;
    }

    /// The optimiser and when it stops.
    train: TrainConfig {
        /// The step size.
        learning_rate: f64 = 0.01, POSITIVE, Always;
        /// The share of the velocity kept at each step.
        momentum: f64 = 0.9, BELOW_1, Always;
        /// Rows per step.
        batch_size: usize = 200, ROWS, Always;
        /// Training stops under this loss.
        stop_loss: f64 = 0.1, NOT_NEGATIVE, Always, but other_stop_loss;
        /// Which loss is compared with `stop_loss`.
        stop_on: StopOn = StopOn::LastBatch, OneOf(&["last-batch", "train-set"]), Always,
            but |config, _| (config.data.binary || config.data.is_own()).then_some(StopOn::TrainSet);
        /// Training stops here in any case.
        max_epochs: u32 = 4000, Whole { least: 1, most: MOST_EPOCHS }, Always;
        /// The seed of every random choice.
        seed: u64 = 0, Whole { least: 0, most: i64::MAX }, Always;
        /// How a gradient moves the weights.
        optimiser: OptimiserName = OptimiserName::Sgd, OneOf(&["sgd", "adam"]), Training;
        /// The multiple of each weight and bias that is added to its gradient.
        weight_decay: f64 = 0.0, NOT_NEGATIVE, Training;
        /// How the learning rate changes.
        schedule: Schedule = Schedule::Constant, OneOf(&["constant", "linear"]), Training;
        /// Whether each epoch takes the rows in a new order.
        reshuffle: bool = false, Flag, Training;
        /// The share of `max_epochs` over which the rate rises from 0.
        warmup: f64 = 0.0, FROM_0_TO_1, Training;
        /// How much each class's rows count in the loss.
        class_weights: ClassWeights = ClassWeights::None, OneOf(&["none", "balanced"]), Training;
    }

    /// The replay on the prefix, which gives the prior.
    coupling: CouplingConfig {
        /// The share of the rows that the prior may see.
        prefix: f64 = 0.6, SHARE, Always;
        /// The prefix as a number of rows, in place of the share.
        prefix_rows: Option<usize> = None, ROWS, Always;
        /// The declared number of epochs. The bounds pay for one more candidate than this.
        max_epochs: u32 = 4000, EPOCHS_OR_0, Always;
        /// The replay stops after this many epochs that came no nearer. 0 replays to the cap.
        patience: u32 = 3, EPOCHS_OR_0, Always;
        /// The prior is the candidate this many epochs after the nearest.
        lag: u32 = 0, EPOCHS_OR_0, Coupling;
    }

    /// The scout and the twin.
    twin: TwinConfig {
        /// The share of the rows that is held out, where it is not the default for their number.
        held_out: Option<f64> = None, SHARE, Certifying;
        /// γ, where it is stated and not picked.
        threshold: Option<f64> = None, NOT_NEGATIVE, Certifying,
            but |config, _| config.twin.delivered.then_some(Some(0.0));
        /// Whether the twin, or with groups the scout, is the run's net, so that none is trained on all rows.
        delivered: bool = false, Flag, Certifying;
        /// Whether the held-out rows are the bound set, so that the settings may depend on the prefix.
        after_prefix: bool = false, Flag, Certifying;
    }

    /// The certificates.
    certify: CertifyConfig {
        /// Sorted, and all applicable. [`Config::settle_kinds`] gives the default.
        kinds: Vec<Kind> = Vec::new(), Domain::Kinds, Always;
        /// Monte Carlo passes over the rows.
        passes: u32 = 20, Whole { least: 1, most: 100_000 }, Always;
        /// How `full` and `coupled` pay for sampling.
        sampling: Sampling = Sampling::Hoeffding, OneOf(&["hoeffding", "kl"]), Always;
        /// The confidence of every certificate, where it is not each kind's usual one.
        confidence: Option<f64> = None, SHARE, Certifying;
        /// The grid of σ_U and σ_V for `full` and `coupled`, rising, where it is not the paper's.
        sigmas: Option<Vec<f64>> = None, List { items: &DEVIATION, length: None }, Certifying;
        /// For weights that were trained elsewhere, their hash.
        claim: Option<String> = None, Domain::Hash, Certifying;
        /// The names of the complexity measures to take of the net, sorted.
        measures: Vec<String> = Vec::new(), Domain::Measures, Certifying;
        /// The version of each outside measure among them.
        measure_versions: BTreeMap<String, u32> = BTreeMap::new(), Domain::Registered, Certifying;
    } + {
        /// What each outside bound among `kinds` declares. Their versions are the key `certify.versions`.
        outside: Vec<Declaration>;
    }
}

const VERSIONS: &Key<Config> = &Key {
    name: "certify.versions",
    domain: Domain::Registered,
    in_id: InId::Certifying,
    default: || json!([]),
    get: |config| config.certify.outside.iter().map(|bound| format!("{} {}", bound.name, bound.version)).collect(),
    set: |_, _| {},
    adapt_default: |_, _| {},
};

/// Every key, in the order of their declarations.
pub(crate) fn keys() -> impl Iterator<Item = &'static Key<Config>> {
    FIELD_KEYS.iter().chain([VERSIONS])
}

/// The paper stops earlier on Fashion-MNIST. A net that is delivered trains for a stated number of epochs.
fn other_stop_loss(config: &Config, _: &Facts) -> Option<f64> {
    if config.twin.delivered {
        Some(0.0)
    } else if config.data.source == Named::Fashion.name() {
        Some(if config.data.binary { 0.2 } else { 0.3 })
    } else {
        None
    }
}

/// The net computes in f32, so a scale must survive the conversion.
const POSITIVE: Domain =
    Domain::Real { accepts: |x| x > 0.0 && (x as f32).is_normal(), wanted: "a finite number above 0" };
const NOT_NEGATIVE: Domain =
    Domain::Real { accepts: |x| x >= 0.0 && x.is_finite(), wanted: "a finite number, 0 or more" };
const SHARE: Domain = Domain::Real { accepts: |x| x > 0.0 && x < 1.0, wanted: "a number above 0 and below 1" };
const FROM_0_TO_1: Domain = Domain::Real { accepts: |x| (0.0..=1.0).contains(&x), wanted: "a number from 0 to 1" };
const BELOW_1: Domain = Domain::Real { accepts: |x| (0.0..1.0).contains(&x), wanted: "at least 0 and below 1" };
const SIGNED: Domain = Domain::Real { accepts: |x| x.abs() <= 1e30, wanted: "a number from -1e30 to 1e30" };
const RIDGE: Domain =
    Domain::Real { accepts: |x| x == 0.0 || (1e-6..=1e6).contains(&x), wanted: "0, or a number from 1e-6 to 1e6" };
const DEVIATION: Domain = Domain::Real { accepts: |x| (1e-4..=10.0).contains(&x), wanted: "numbers from 0.0001 to 10" };
const SIDE: Domain = Whole { least: 1, most: 65_536 };
const SIDE_OR_0: Domain = Whole { least: 0, most: 65_536 };
const MOST_EPOCHS: i64 = 1_000_000_000;
const ROWS: Domain = Whole { least: 1, most: u32::MAX as i64 };
const EPOCHS_OR_0: Domain = Whole { least: 0, most: MOST_EPOCHS };

impl DataConfig {
    /// Whether the rows are the user's own, and no named set.
    pub fn is_own(&self) -> bool {
        Named::from_name(&self.source).is_none()
    }
}

impl ModelConfig {
    /// Whether the model is from outside nonvac.
    pub fn is_outside(&self) -> bool {
        self.name != BUILT_IN_MODEL
    }

    /// Which theorems can cover the net. `None` for a model from outside.
    pub fn family(&self) -> Option<Family> {
        if self.is_outside() { None } else { Some(Family::of(self.depth, self.bias, self.kernel > 0)) }
    }

    /// Whether the net is a linear probe, which has no hidden layer, and so no width and no activation.
    pub fn is_probe(&self) -> bool {
        self.family() == Some(Family::Linear)
    }

    fn lacks_activation(&self) -> bool {
        self.is_probe() || self.is_outside()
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
