//! The `[[figure]]` tables of an experiment file.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::{Map, Value};

use crate::names::{Names, dotted};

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
    /// What to draw. By default, the paper's three series, and a bound for every run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Vec<Series>>,
    /// Whether errors share the bounds' axis, instead of having their own on the right.
    #[serde(default)]
    pub one_scale: bool,
    /// The words beside the left axis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub y_name: Option<String>,
    /// The user's words for the x axis, the panels and the series.
    #[serde(default, skip_serializing_if = "Names::is_empty")]
    pub names: Names,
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    /// A certificate's bound.
    Bound(Kind),
    /// The stochastic net's error on the bound set, from the `coupled` certificate.
    StochasticError,
    /// The trained net's error on the test set.
    TestError,
    /// The trained net's error on the training set.
    TrainError,
}

impl Series {
    /// Every bound, and then the errors.
    pub fn all() -> impl Iterator<Item = Self> {
        Kind::ALL.iter().copied().map(Self::Bound).chain([Self::StochasticError, Self::TestError, Self::TrainError])
    }

    /// Its name in an experiment file.
    pub fn key(self) -> &'static str {
        match self {
            Self::Bound(kind) => kind.name(),
            Self::StochasticError => "stochastic-error",
            Self::TestError => "test-error",
            Self::TrainError => "train-error",
        }
    }
}

impl Serialize for Series {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}

impl<'de> Deserialize<'de> for Series {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        Self::all().find(|series| series.key() == key).ok_or_else(|| {
            let known: Vec<String> = Self::all().map(|series| format!("`{}`", series.key())).collect();
            // In serde's words, from which the file's reader takes its "did you mean".
            D::Error::custom(format!("unknown variant `{key}`, expected one of {}", known.join(", ")))
        })
    }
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
        let spec = read("name = 'a'\nseries = ['twin', 'test-error']\nfilter.train.seed = 1\nnames.train.seed = 'run'")
            .unwrap();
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
