//! The `[[figure]]` tables of an experiment file.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value};

use crate::names::{Names, dotted};

const LONGEST_NAME: usize = 100;

/// One figure: which runs to take, what to draw of them, and against what.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Figure {
    /// The stem of the figure's files. Reading checks that it is safe as a file name.
    #[serde(deserialize_with = "file_stem")]
    pub name: String,
    /// The heading above the panels.
    pub title: Option<String>,
    /// The dotted setting on the x axis, such as `model.width`, or the name of a [`Quantity`](crate::Quantity).
    pub x: String,
    /// The x axis's scale. By default it is logarithmic for positive values that span a factor of 8 or more.
    /// A logarithmic axis has a place for 0, before a break.
    pub x_scale: Option<Scale>,
    /// Dotted settings with one panel for each combination of their values.
    #[serde(default)]
    pub panels: Vec<String>,
    /// A dotted setting whose values colour the markers, and so share a panel.
    #[serde(alias = "color")]
    pub colour: Option<String>,
    /// For each dotted setting named here, the values that a run must have one of.
    #[serde(default, deserialize_with = "dotted_filter")]
    pub filter: BTreeMap<String, Vec<Value>>,
    /// The names of the quantities to draw. Only the runs can tell whether one is a user's own bound or a slip.
    pub series: Option<Vec<String>>,
    /// Whether all series share the left axis.
    #[serde(default)]
    pub one_scale: bool,
    /// The words beside the left axis.
    pub y_name: Option<String>,
    /// The scale of the y axes. By default it is linear.
    pub y_scale: Option<Scale>,
    /// The two ends of the left axis, the lower first.
    #[serde(default, deserialize_with = "rising_pair")]
    pub y_range: Option<(f64, f64)>,
    /// The user's words for the x axis, the panels and the series.
    #[serde(default)]
    pub names: Names,
}

impl Figure {
    /// These series against `x`, on one scale.
    pub fn new(name: String, x: String, series: Vec<String>) -> Self {
        Self {
            name,
            title: None,
            x,
            x_scale: None,
            panels: Vec::new(),
            colour: None,
            filter: BTreeMap::new(),
            series: Some(series),
            one_scale: true,
            y_name: None,
            y_scale: None,
            y_range: None,
            names: Names::default(),
        }
    }
}

/// How numbers are spaced along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    /// Equal ratios take equal room.
    Log,
    /// Equal differences take equal room.
    Linear,
}

fn file_stem<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if starts_well && is_plain && name.len() <= LONGEST_NAME {
        Ok(name)
    } else {
        Err(D::Error::custom(format!(
            "the figure name {name:?} becomes a file name, so it must start with a letter or a digit, and have at \
             most {LONGEST_NAME} ASCII letters, digits, '-' and '_'"
        )))
    }
}

fn rising_pair<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<(f64, f64)>, D::Error> {
    match Vec::<f64>::deserialize(deserializer)?[..] {
        // No axis can label a narrower range, or reach further.
        [low, high] if high - low >= 1e-12 * high.abs().max(1.0) && low.abs().max(high.abs()) < 1e100 => {
            Ok(Some((low, high)))
        }
        _ => Err(D::Error::custom("`y_range` takes two finite numbers, the lower first, such as [0, 0.2]")),
    }
}

fn dotted_filter<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Vec<Value>>, D::Error> {
    let wanted = |(key, value): (String, Value)| {
        let values = if let Value::Array(values) = value { values } else { vec![value] };
        let is_plain = |value: &Value| value.is_boolean() || value.is_number() || value.is_string();
        if values.is_empty() || !values.iter().all(is_plain) {
            return Err(format!("the filter on {key:?} needs a finite number, a string, a boolean or a list of them"));
        }
        Ok((key, values))
    };
    let filter = dotted(Map::deserialize(deserializer)?).map_err(|problem| format!("in the filter, {problem}"));
    filter.and_then(|filter| filter.into_iter().map(wanted).collect()).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(rest: &str) -> Result<Figure, String> {
        toml::from_str(&format!("x = 'model.width'\n{rest}")).map_err(|error| error.to_string())
    }

    #[test]
    fn a_filter_takes_quoted_and_nested_keys_and_lists() {
        let spec = read("name = 'a'\nfilter = { 'model.width' = [50, 100], data.source = 'mnist' }").unwrap();
        assert_eq!(json!(spec.filter), json!({ "data.source": ["mnist"], "model.width": [50, 100] }));
    }

    #[test]
    fn names_that_are_unsafe_as_files_are_refused() {
        for name in ["", "../up", "a/b", "a\\b", ".hidden", "-flag", "a b", "a.svg", &"a".repeat(101)] {
            assert!(read(&format!("name = '{name}'")).unwrap_err().contains("becomes a file name"), "{name}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (text, message) in [
            ("shape = 'round'", "unknown field `shape`"),
            ("y_range = [1, 0]", "the lower first"),
            ("y_range = [0, inf]", "two finite numbers"),
            ("y_range = [0, 1, 2]", "two finite numbers"),
            ("names.twin = 1", "must be text"),
            ("filter = { model.width = [] }", "\"model.width\" needs"),
            ("filter = { model.beta = nan }", "\"model.beta\" needs"),
            ("filter = { model.width = 1, 'model.width' = 2 }", "twice"),
        ] {
            let error = read(&format!("name = 'a'\n{text}")).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
