//! A figure in the types that were released. Programs can build and match on them, so they cannot grow.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

use super::{Figure, Scale, dotted_filter, file_stem};
use crate::names::Names;

/// A [`Figure`] without its `y_scale` and `y_range`, and with only those series that are a [`Series`].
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

impl FigureSpec {
    pub(crate) fn of(figure: &Figure) -> Self {
        let Figure { name, title, x, x_scale, panels, filter, series, one_scale, y_name, names, .. } = figure.clone();
        let series = series.map(|keys| keys.iter().filter_map(|key| Series::named(key)).collect());
        Self { name, title, x, x_scale, panels, filter, series, one_scale, y_name, names }
    }
}

/// Those of a figure's series that format 2 knew. [`Quantity`](crate::Quantity) has them all.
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

    fn named(key: &str) -> Option<Self> {
        Self::all().find(|series| series.key() == key)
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
        Self::named(&key).ok_or_else(|| D::Error::custom(format!("unknown variant `{key}`")))
    }
}
