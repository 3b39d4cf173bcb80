//! Every key of an experiment file, and how each joins a run's id.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toml::Value as Toml;

use crate::config::Config;
use crate::domain::{Context, Domain};
use crate::text::suggestion;

/// One checked value, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub value: Value,
    pub place: String,
}

/// The values of each key that is set. More than one value makes an axis.
pub(crate) type Settings = BTreeMap<&'static str, Vec<Setting>>;

pub(crate) struct Key {
    pub name: &'static str,
    pub domain: Domain,
    pub get: fn(&Config) -> Value,
    pub in_id: InId,
    /// For a key that the first release lacked.
    pub added: Option<Added>,
}

pub(crate) struct Added {
    /// The first format of record that has the key.
    pub format: u32,
    /// The value at which a run is one that earlier releases could do.
    pub default: fn() -> Value,
}

/// How a key joins the text whose hash is a run's id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum InId {
    /// It only says where the rows are, and their hash stands for it.
    ByContent,
    /// In the text of the first release, which is fixed.
    FirstRelease,
    /// After the trained net's part of that text, unless it has its default.
    Training,
    /// After the prior's part of that text, unless it has its default.
    Coupling,
    /// After the whole of that text, unless it has its default.
    Certifying,
}

/// A key that the first release lacked also gives the format that brought it, and its default.
macro_rules! key {
    ($table:ident . $field:ident, $domain:expr, ByContent) => { key!(@key $table.$field, $domain, ByContent, None) };
    ($table:ident . $field:ident, $domain:expr, FirstRelease) => { key!(@key $table.$field, $domain, FirstRelease, None) };
    ($table:ident . $field:ident, $domain:expr, $in_id:ident, $format:literal, $default:tt) => {
        key!(@key $table.$field, $domain, $in_id, Some(Added { format: $format, default: || json!($default) }))
    };
    (@key $table:ident . $field:ident, $domain:expr, $in_id:ident, $added:expr) => {
        Key {
            name: concat!(stringify!($table), ".", stringify!($field)),
            domain: $domain,
            get: |config| json!(config.$table.$field),
            in_id: InId::$in_id,
            added: $added,
        }
    };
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
const SIDE: Domain = Domain::Whole { least: 1, most: 65_536 };
const SIDE_OR_0: Domain = Domain::Whole { least: 0, most: 65_536 };
const MOST_EPOCHS: i64 = 1_000_000_000;
const MOST_ROWS: i64 = u32::MAX as i64;

/// In the order of the file, which is also the order of a sweep's loops and of the keys in a run's id.
pub(crate) const KEYS: &[Key] = &[
    key!(data.source, Domain::Source, ByContent),
    key!(data.binary, Domain::Flag, FirstRelease),
    key!(data.train_rows, Domain::Whole { least: 1, most: MOST_ROWS }, FirstRelease),
    key!(data.relabel, FROM_0_TO_1, FirstRelease),
    key!(data.label, Domain::Column, ByContent),
    key!(data.header, Domain::Flag, ByContent),
    key!(data.test, Domain::Path, ByContent),
    key!(data.unlabelled, Domain::Path, ByContent),
    key!(data.order, Domain::OneOf(&["file", "shuffled"]), FirstRelease),
    key!(data.standardise, Domain::Flag, FirstRelease),
    key!(data.constant_feature, Domain::Flag, FirstRelease),
    key!(data.unit_length, Domain::Flag, Training, 2, true),
    key!(data.scale, POSITIVE, Training, 2, 1.0),
    key!(data.drop, Domain::Columns, ByContent, 2, []),
    key!(data.group, Domain::Column, ByContent, 3, null),
    key!(data.shift, SIGNED, Training, 3, 0.0),
    key!(data.image, Domain::List { items: &SIDE, length: Some(3) }, Training, 3, null),
    key!(data.channels, Domain::OneOf(&["first", "last"]), Training, 3, "first"),
    key!(data.independent, Domain::Flag, Certifying, 4, false),
    key!(data.encoder, Domain::Name, Certifying, 4, null),
    key!(model.name, Domain::Model, Training, 3, "dense"),
    key!(model.version, Domain::Registered, Training, 3, null),
    key!(model.activation, Domain::Activation, FirstRelease),
    key!(model.width, Domain::Whole { least: 1, most: 1_000_000 }, FirstRelease),
    key!(model.beta, POSITIVE, FirstRelease),
    key!(model.depth, Domain::Whole { least: 0, most: 64 }, Training, 2, 1),
    key!(model.bias, Domain::Flag, Training, 2, false),
    key!(model.init, Domain::OneOf(&["paper", "torch"]), Training, 2, "paper"),
    key!(model.kernel, SIDE_OR_0, Training, 3, 0),
    key!(model.stride, SIDE, Training, 3, 1),
    key!(model.padding, SIDE_OR_0, Training, 3, 0),
    key!(model.pool, SIDE, Training, 3, 1),
    key!(model.whiten, RIDGE, Training, 3, 0.0),
    key!(train.learning_rate, POSITIVE, FirstRelease),
    key!(train.momentum, BELOW_1, FirstRelease),
    key!(train.batch_size, Domain::Whole { least: 1, most: MOST_ROWS }, FirstRelease),
    key!(train.stop_loss, NOT_NEGATIVE, FirstRelease),
    key!(train.stop_on, Domain::OneOf(&["last-batch", "train-set"]), FirstRelease),
    key!(train.max_epochs, Domain::Whole { least: 1, most: MOST_EPOCHS }, FirstRelease),
    key!(train.seed, Domain::Whole { least: 0, most: i64::MAX }, FirstRelease),
    key!(train.optimiser, Domain::OneOf(&["sgd", "adam"]), Training, 2, "sgd"),
    key!(train.weight_decay, NOT_NEGATIVE, Training, 2, 0.0),
    key!(train.schedule, Domain::OneOf(&["constant", "linear"]), Training, 2, "constant"),
    key!(train.reshuffle, Domain::Flag, Training, 2, false),
    key!(train.warmup, FROM_0_TO_1, Training, 3, 0.0),
    key!(train.class_weights, Domain::OneOf(&["none", "balanced"]), Training, 3, "none"),
    key!(coupling.prefix, SHARE, FirstRelease),
    key!(coupling.prefix_rows, Domain::Whole { least: 1, most: MOST_ROWS }, FirstRelease, 2, null),
    key!(coupling.max_epochs, Domain::Whole { least: 0, most: MOST_EPOCHS }, FirstRelease),
    key!(coupling.patience, Domain::Whole { least: 0, most: MOST_EPOCHS }, FirstRelease),
    key!(coupling.lag, Domain::Whole { least: 0, most: MOST_EPOCHS }, Coupling, 3, 0),
    key!(twin.held_out, SHARE, Certifying, 2, null),
    key!(twin.threshold, NOT_NEGATIVE, Certifying, 2, null),
    key!(twin.delivered, Domain::Flag, Certifying, 2, false),
    key!(twin.after_prefix, Domain::Flag, Certifying, 2, false),
    key!(certify.kinds, Domain::Kinds, FirstRelease),
    key!(certify.passes, Domain::Whole { least: 1, most: 100_000 }, FirstRelease),
    key!(certify.sampling, Domain::OneOf(&["hoeffding", "kl"]), FirstRelease),
    key!(certify.confidence, SHARE, Certifying, 2, null),
    key!(certify.sigmas, Domain::List { items: &DEVIATION, length: None }, Certifying, 3, null),
    key!(certify.claim, Domain::Hash, Certifying, 2, null),
    Key {
        name: "certify.versions",
        domain: Domain::Registered,
        get: |config| config.certify.outside.iter().map(|bound| format!("{} {}", bound.name, bound.version)).collect(),
        in_id: InId::Certifying,
        added: Some(Added { format: 3, default: || json!([]) }),
    },
];

pub(crate) const TABLES: [&str; 6] = ["data", "model", "train", "coupling", "twin", "certify"];

impl Config {
    /// The value of a dotted key such as `model.width`, or `None` if there is no such key.
    pub fn get(&self, key: &str) -> Option<Value> {
        KEYS.iter().find(|known| known.name == key).map(|known| (known.get)(self))
    }

    /// Every dotted key, in the order of the experiment file.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        KEYS.iter().map(|key| key.name)
    }
}

/// The key of this name, or a message with the nearest one.
pub(crate) fn find(name: &str) -> Result<&'static Key, String> {
    KEYS.iter().find(|key| key.name == name).ok_or_else(|| {
        let field = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_lowercase().replace('-', "_");
        let typed = field(name);
        let near_field = match typed.as_str() {
            "lr" => Some("learning_rate".to_owned()),
            // It only looks like `data.drop`.
            "dropout" => None,
            _ => {
                let fields: Vec<String> = Config::keys().map(field).collect();
                suggestion(&typed, fields.iter().map(String::as_str)).map(str::to_owned)
            }
        };
        // The field decides, so that a key under the wrong table is found. The table breaks ties.
        let nearest = Config::keys()
            .filter(|key| Some(field(key)) == near_field)
            .min_by_key(|key| strsim::damerau_levenshtein(name, key));
        let table = name.split('.').next().unwrap_or_default();
        let siblings: Vec<&str> = Config::keys().filter_map(|key| key.strip_prefix(table)?.strip_prefix('.')).collect();
        match nearest {
            Some(key) => format!("unknown key `{name}`; did you mean `{key}`?"),
            None if siblings.is_empty() => format!("unknown key `{name}`; the tables are {}", TABLES.join(", ")),
            None => format!("unknown key `{name}`; [{table}] has {}", siblings.join(", ")),
        }
    })
}

impl Key {
    /// The key's value and format, if the first release lacked it and it is not at its default.
    pub fn departure(&self, config: &Config) -> Option<(Value, u32)> {
        let added = self.added.as_ref()?;
        Some(((self.get)(config), added.format)).filter(|(value, _)| *value != (added.default)())
    }

    /// The checked values of this key: one, or those of an axis.
    pub fn check(&self, written: &Toml, context: Context) -> Result<Vec<Value>, String> {
        let items = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        if items.is_empty() && !matches!(self.domain, Domain::Columns) {
            return Err(format!("{} is an empty list; give it at least one value", self.name));
        }
        let values: Vec<Value> = items
            .iter()
            .map(|item| self.domain.check(item, context).map_err(|problem| format!("{} {problem}", self.name)))
            .collect::<Result<_, _>>()?;
        match self.domain {
            Domain::List { length: Some(length), .. } if values.len() != length => {
                Err(format!("{} must be a list of {length} numbers, not of {}", self.name, values.len()))
            }
            Domain::Kinds | Domain::Columns | Domain::List { .. } => Ok(vec![Value::Array(values)]),
            _ => Ok(values),
        }
    }
}
