//! The user's own words for settings, their values, series and columns.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value};

use crate::config::Config;
use crate::text::suggestion;

/// What to show in place of a setting (`train.stop_loss`), one of its values (`data.source=spam.csv`), a series or a
/// column (`test-error`).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Names(BTreeMap<String, String>);

impl Names {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The name of a setting, a series or a column.
    pub fn of(&self, thing: &str) -> Option<&str> {
        self.0.iter().find(|(named, _)| is_same_word(named, thing)).map(|(_, name)| name.as_str())
    }

    /// The name of one value of a setting.
    pub fn of_value(&self, key: &str, value: &Value) -> Option<&str> {
        let describes = |named: &str| named.split_once('=').is_some_and(|it| it.0 == key && spells(it.1, value));
        // Of two paths that both fit, the longer says more.
        let fitting = self.0.iter().filter(|(named, _)| describes(named));
        fitting.max_by_key(|(named, _)| named.len()).map(|(_, name)| name.as_str())
    }

    /// Refuses a name for anything but a setting, a value that some run has, or one of `others`.
    pub fn check(&self, runs: &[&Config], others: &[&str]) -> Result<(), String> {
        for named in self.0.keys() {
            let (thing, value) = named.split_once('=').map_or((named.as_str(), None), |it| (it.0, Some(it.1)));
            let mut known: Vec<&str> = Config::keys().collect();
            known.extend(others.iter().filter(|_| value.is_none()));
            if !known.iter().any(|known| is_same_word(known, thing)) {
                let hint = suggestion(thing, known).map(|near| format!("; did you mean `{near}`?"));
                return Err(format!("there is no `{thing}` to name{}", hint.unwrap_or_default()));
            }
            let mut values = runs.iter().filter_map(|config| config.get(thing));
            if value.is_some_and(|text| !values.any(|value| spells(text, &value))) {
                return Err(format!("`{named}` has a name, but no run has that value"));
            }
        }
        Ok(())
    }
}

impl FromIterator<(String, String)> for Names {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = |(named, name)| match name {
            Value::String(name) => Ok((named, name)),
            _ => Err(D::Error::custom(format!("the name of {named:?} must be text"))),
        };
        dotted(Map::deserialize(deserializer)?).map_err(D::Error::custom)?.into_iter().map(text).collect()
    }
}

/// TOML reads `model.width = 50` as nested tables and `"model.width" = 50` as one key. Both mean the same here.
pub(crate) fn dotted(table: Map<String, Value>) -> Result<BTreeMap<String, Value>, String> {
    let mut flat = BTreeMap::new();
    let mut pending: Vec<(String, Value)> = table.into_iter().collect();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(inner) => pending.extend(inner.into_iter().map(|it| (format!("{key}.{}", it.0), it.1))),
            _ if flat.contains_key(&key) => return Err(format!("{key:?} is there twice")),
            _ => drop(flat.insert(key, value)),
        }
    }
    Ok(flat)
}

/// Whether two names differ only in their separators. `test error` is `test_error` in a CSV file, and `test-error` in
/// a figure.
pub fn is_same_word(a: &str, b: &str) -> bool {
    a.split([' ', '_', '-']).eq(b.split([' ', '_', '-']))
}

/// `0` spells 0.0, and a path as it was typed spells the absolute path that a run holds.
fn spells(text: &str, value: &Value) -> bool {
    match value {
        Value::Number(number) if number.is_f64() => text.parse().ok() == number.as_f64(),
        Value::String(path) => !text.is_empty() && Path::new(path).ends_with(text.trim_start_matches("./")),
        other => text.parse::<Value>().is_ok_and(|typed| typed == *other),
    }
}
