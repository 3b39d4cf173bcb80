//! The `[[figure]]` tables of an experiment file.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::{Map, Value};

const LONGEST_NAME: usize = 100;

/// One figure: which runs to take, what to draw of them, and against which setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FigureSpec {
    /// The stem of the figure's files. Reading checks that it is safe as a file name.
    #[serde(deserialize_with = "file_stem")]
    pub name: String,
    /// The heading above the panels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The dotted setting on the x axis, such as `model.width`.
    pub x: String,
    /// The x axis's scale. By default it is logarithmic for positive values that span a factor of 8 or more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub x_scale: Option<Scale>,
    /// Dotted settings with one panel for each combination of their values.
    #[serde(default)]
    pub panels: Vec<String>,
    /// For each dotted setting named here, the values that a run must have one of.
    #[serde(default, deserialize_with = "dotted_filter")]
    pub filter: BTreeMap<String, Vec<Value>>,
    /// What to draw. By default, as in the paper, the coupled bound, the test error and the stochastic error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Vec<Series>>,
    /// Whether errors share the bounds' axis, instead of having their own on the right.
    #[serde(default)]
    pub one_scale: bool,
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

/// A quantity that a figure can draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Series {
    /// The `full` bound.
    Full,
    /// The `coupled` bound.
    Coupled,
    /// The `margin` bound.
    Margin,
    /// The `holdout` bound, which is about the prefix net.
    Holdout,
    /// The `disagreement` bound.
    Disagreement,
    /// The stochastic net's error on the bound set, from the `coupled` certificate.
    StochasticError,
    /// The trained net's error on the test set.
    TestError,
    /// The trained net's error on the training set.
    TrainError,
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

/// TOML reads `model.width = 50` as nested tables and `"model.width" = 50` as one key. Both mean the same here.
fn dotted_filter<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, Vec<Value>>, D::Error> {
    let mut filter = BTreeMap::new();
    flatten("", Map::deserialize(deserializer)?, &mut filter).map_err(D::Error::custom)?;
    Ok(filter)
}

fn flatten(path: &str, table: Map<String, Value>, filter: &mut BTreeMap<String, Vec<Value>>) -> Result<(), String> {
    for (key, value) in table {
        let key = format!("{path}{key}");
        let values = match value {
            Value::Object(inner) => {
                flatten(&format!("{key}."), inner, filter)?;
                continue;
            }
            Value::Array(values) => values,
            single => vec![single],
        };
        let is_plain = |value: &Value| value.is_boolean() || value.is_number() || value.is_string();
        if values.is_empty() || !values.iter().all(is_plain) {
            return Err(format!("the filter on {key:?} needs a finite number, a string, a boolean or a list of them"));
        }
        if filter.insert(key.clone(), values).is_some() {
            return Err(format!("the filter names {key:?} twice"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(rest: &str) -> Result<FigureSpec, String> {
        toml::from_str(&format!("x = 'model.width'\n{rest}")).map_err(|error| error.to_string())
    }

    #[test]
    fn a_filter_takes_quoted_and_nested_keys_and_lists() {
        let spec = read("name = 'a'\nfilter = { 'model.width' = [50, 100], data.source = 'mnist' }").unwrap();
        assert_eq!(json!(spec.filter), json!({ "data.source": ["mnist"], "model.width": [50, 100] }));
    }

    #[test]
    fn a_written_figure_reads_back_the_same() {
        let spec = read("name = 'a'\nseries = ['test-error']\nx_scale = 'log'\nfilter.train.seed = 1").unwrap();
        assert_eq!(toml::from_str::<FigureSpec>(&toml::to_string(&spec).unwrap()).unwrap(), spec);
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
            ("colour = 'red'", "unknown field `colour`"),
            ("series = ['copled']", "unknown variant `copled`"),
            ("filter = { model.width = [] }", "\"model.width\" needs"),
            ("filter = { model.beta = nan }", "\"model.beta\" needs"),
            ("filter = { model.width = 1, 'model.width' = 2 }", "twice"),
        ] {
            let error = read(&format!("name = 'a'\n{text}")).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
