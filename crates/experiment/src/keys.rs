//! Every key of an experiment file, and the values that each accepts.

use std::collections::BTreeMap;
use std::path::Path;

use nonvac_bounds::{ActivationFacts, Kind};
use nonvac_data::Named;
use serde_json::{Value, json};
use toml::Value as Toml;

use crate::config::Config;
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
}

/// The values that a key accepts.
pub(crate) enum Domain {
    Flag,
    Whole {
        least: i64,
        most: i64,
    },
    /// `accepts` is false for NaN, since every comparison with it is.
    Real {
        accepts: fn(f64) -> bool,
        wanted: &'static str,
    },
    OneOf(&'static [&'static str]),
    Activation,
    Column,
    Columns,
    Hash,
    Path,
    Source,
    Kinds,
}

macro_rules! key {
    ($table:ident . $field:ident, $domain:expr) => {
        Key {
            name: concat!(stringify!($table), ".", stringify!($field)),
            domain: $domain,
            get: |config| json!(config.$table.$field),
        }
    };
}

/// The net computes in f32, so a scale must survive the conversion.
const POSITIVE: Domain =
    Domain::Real { accepts: |x| x > 0.0 && (x as f32).is_normal(), wanted: "a finite number above 0" };
const NOT_NEGATIVE: Domain =
    Domain::Real { accepts: |x| x >= 0.0 && x.is_finite(), wanted: "a finite number, 0 or more" };
const SHARE: Domain = Domain::Real { accepts: |x| x > 0.0 && x < 1.0, wanted: "a number above 0 and below 1" };
const MOST_EPOCHS: i64 = 1_000_000_000;
const MOST_ROWS: i64 = u32::MAX as i64;

/// In the order of the file, which is also the order of a sweep's loops.
pub(crate) const KEYS: &[Key] = &[
    key!(data.source, Domain::Source),
    key!(data.binary, Domain::Flag),
    key!(data.train_rows, Domain::Whole { least: 1, most: MOST_ROWS }),
    key!(data.relabel, Domain::Real { accepts: |x| (0.0..=1.0).contains(&x), wanted: "a number from 0 to 1" }),
    key!(data.label, Domain::Column),
    key!(data.header, Domain::Flag),
    key!(data.test, Domain::Path),
    key!(data.unlabelled, Domain::Path),
    key!(data.order, Domain::OneOf(&["file", "shuffled"])),
    key!(data.standardise, Domain::Flag),
    key!(data.constant_feature, Domain::Flag),
    key!(data.unit_length, Domain::Flag),
    key!(data.scale, POSITIVE),
    key!(data.drop, Domain::Columns),
    key!(model.activation, Domain::Activation),
    key!(model.width, Domain::Whole { least: 1, most: 1_000_000 }),
    key!(model.beta, POSITIVE),
    key!(model.depth, Domain::Whole { least: 1, most: 64 }),
    key!(model.bias, Domain::Flag),
    key!(model.init, Domain::OneOf(&["paper", "torch"])),
    key!(train.learning_rate, POSITIVE),
    key!(train.momentum, Domain::Real { accepts: |x| (0.0..1.0).contains(&x), wanted: "at least 0 and below 1" }),
    key!(train.batch_size, Domain::Whole { least: 1, most: MOST_ROWS }),
    key!(train.stop_loss, NOT_NEGATIVE),
    key!(train.stop_on, Domain::OneOf(&["last-batch", "train-set"])),
    key!(train.max_epochs, Domain::Whole { least: 1, most: MOST_EPOCHS }),
    key!(train.seed, Domain::Whole { least: 0, most: i64::MAX }),
    key!(train.optimiser, Domain::OneOf(&["sgd", "adam"])),
    key!(train.weight_decay, NOT_NEGATIVE),
    key!(train.schedule, Domain::OneOf(&["constant", "linear"])),
    key!(train.reshuffle, Domain::Flag),
    key!(coupling.prefix, SHARE),
    key!(coupling.prefix_rows, Domain::Whole { least: 1, most: MOST_ROWS }),
    key!(coupling.max_epochs, Domain::Whole { least: 0, most: MOST_EPOCHS }),
    key!(coupling.patience, Domain::Whole { least: 0, most: MOST_EPOCHS }),
    key!(twin.held_out, SHARE),
    key!(twin.threshold, NOT_NEGATIVE),
    key!(twin.delivered, Domain::Flag),
    key!(twin.after_prefix, Domain::Flag),
    key!(certify.kinds, Domain::Kinds),
    key!(certify.passes, Domain::Whole { least: 1, most: 100_000 }),
    key!(certify.sampling, Domain::OneOf(&["hoeffding", "kl"])),
    key!(certify.confidence, SHARE),
    key!(certify.claim, Domain::Hash),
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

/// What a value's meaning depends on.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// Relative paths start here.
    pub folder: &'a Path,
    pub activations: &'a [ActivationFacts],
}

/// The key of this name, or a message with the nearest one.
pub(crate) fn find(name: &str) -> Result<&'static Key, String> {
    KEYS.iter().find(|key| key.name == name).ok_or_else(|| {
        let field = |name: &'_ str| name.rsplit('.').next().unwrap_or_default().to_lowercase().replace('-', "_");
        let typed = field(name);
        let near_field = match typed.as_str() {
            "lr" => Some("learning_rate".to_owned()),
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
        Ok(if matches!(self.domain, Domain::Kinds | Domain::Columns) { vec![Value::Array(values)] } else { values })
    }
}

impl Domain {
    pub fn check(&self, item: &Toml, context: Context) -> Result<Value, String> {
        let refuse = |wanted: &str| format!("must be {wanted}, not {}", describe(item));
        match self {
            Self::Flag => item.as_bool().map(Value::from).ok_or_else(|| refuse("true or false")),
            Self::Whole { least, most } => (item.as_integer().filter(|whole| (least..=most).contains(&whole)))
                .map(Value::from)
                .ok_or_else(|| refuse(&format!("a whole number from {least} to {most}"))),
            Self::Real { accepts, wanted } => (item.as_float().or(item.as_integer().map(|whole| whole as f64)))
                .filter(|&real| accepts(real))
                // Adding 0 turns -0 into 0, so that both give one id.
                .map(|real| Value::from(real + 0.0))
                .ok_or_else(|| refuse(wanted)),
            Self::OneOf(words) => one_of(item, words),
            Self::Activation => one_of(item, &context.activations.iter().map(|it| it.name).collect::<Vec<_>>()),
            Self::Kinds => one_of(item, &Kind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>()),
            Self::Hash => (item.as_str().filter(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit())))
                .map(Value::from)
                .ok_or_else(|| refuse("the hash that `nonvac certify --out` wrote")),
            Self::Column | Self::Columns => match item {
                Toml::String(name) => Ok(name.as_str().into()),
                Toml::Integer(position) => Ok(position.to_string().into()),
                _ => Err(refuse("a column's name or number")),
            },
            Self::Path => absolute(item.as_str().ok_or_else(|| refuse("a path"))?, context.folder),
            Self::Source => source(item.as_str().ok_or_else(|| refuse("a data set's name or a path"))?, context.folder),
        }
    }
}

fn one_of(item: &Toml, words: &[&str]) -> Result<Value, String> {
    let word = item.as_str().unwrap_or_default();
    if words.contains(&word) {
        return Ok(word.into());
    }
    let hint = suggestion(word, words.iter().copied()).map(|near| format!("; did you mean {near:?}?"));
    Err(format!("must be one of {}, not {}{}", words.join(", "), describe(item), hint.unwrap_or_default()))
}

fn source(text: &str, folder: &Path) -> Result<Value, String> {
    if let Some(named) = Named::from_name(text) {
        return Ok(named.name().into());
    }
    let could_be_a_name = !text.contains(['.', '/', '\\']) && !folder.join(text).exists();
    match suggestion(text, Named::ALL.map(|named| named.name())).filter(|_| could_be_a_name) {
        Some(name) => Err(format!("{text:?} is neither a known data set nor a file; did you mean {name:?}?")),
        None => absolute(text, folder),
    }
}

fn absolute(text: &str, folder: &Path) -> Result<Value, String> {
    if text.contains(char::is_control) {
        return Err(format!("{text:?} holds a control character; in a path write / for \\, or use single quotes"));
    }
    if text.is_empty() {
        return Err("must be a path, not empty".to_owned());
    }
    let path = std::path::absolute(folder.join(text)).map_err(|error| format!("{text:?} has no full path: {error}"))?;
    let refusal = || format!("{} is not valid Unicode, so a record cannot hold it; move it", path.display());
    path.to_str().map(Value::from).ok_or_else(refusal)
}

fn describe(item: &Toml) -> String {
    match item {
        Toml::String(text) => format!("the text {text:?}"),
        Toml::Array(_) => "a list inside a list".to_owned(),
        Toml::Table(_) => "a table".to_owned(),
        Toml::Float(real) => format!("{real:?}"),
        other => other.to_string(),
    }
}
