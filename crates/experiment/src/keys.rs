//! Finding a key by its name, and checking what was written for it.

use std::collections::BTreeMap;

use serde_json::Value;
use toml::Value as Toml;

use crate::config::{Config, TABLES, keys};
use crate::domain::{Context, Domain};
use crate::key::Key;
use crate::text::suggestion;

/// The key whose values are averaged over.
pub const SEED: &str = "train.seed";

/// One checked value, and where it was written.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub value: Value,
    pub place: String,
}

/// The values of each key that is set. More than one value makes an axis.
pub(crate) type Settings = BTreeMap<&'static str, Vec<Setting>>;

impl Config {
    /// The value of a dotted key such as `model.width`, or `None` if there is no such key. It is null for a key that
    /// the run has no [use](Config::uses) for.
    pub fn get(&self, key: &str) -> Option<Value> {
        let known = keys().find(|known| known.name == key)?;
        Some(if self.uses(key) { (known.get)(self) } else { Value::Null })
    }

    /// False for the keys of a hidden layer, if the net is a probe.
    pub fn uses(&self, key: &str) -> bool {
        !(self.model.is_probe() && ["model.width", "model.activation"].contains(&key))
    }

    /// Whether the runs that use `key` give it more than one value.
    pub fn differ_in<'a>(key: &str, configs: impl IntoIterator<Item = &'a Self>) -> bool {
        let mut values = configs.into_iter().filter(|config| config.uses(key)).map(|config| config.get(key));
        let Some(first) = values.next() else { return false };
        values.any(|value| value != first)
    }

    /// Every dotted key, in the order of the experiment file.
    pub fn keys() -> impl Iterator<Item = &'static str> {
        keys().map(|key| key.name)
    }
}

/// The key of this name, or a message with the nearest one.
pub(crate) fn find(name: &str) -> Result<&'static Key<Config>, String> {
    keys().find(|key| key.name == name).ok_or_else(|| {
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

impl Key<Config> {
    /// The checked values of this key: one, or those of an axis.
    pub fn check(&self, written: &Toml, context: Context) -> Result<Vec<Value>, String> {
        let items = written.as_array().map_or(std::slice::from_ref(written), Vec::as_slice);
        if items.is_empty() && !matches!(self.domain, Domain::Columns | Domain::Measures) {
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
            Domain::Kinds | Domain::Measures | Domain::Columns | Domain::List { .. } => Ok(vec![Value::Array(values)]),
            _ => Ok(values),
        }
    }
}
