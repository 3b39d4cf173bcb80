//! What to train and certify: an experiment file, single settings, and the data.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nonvac_bounds::Kind;
use nonvac_data::Dataset;
pub use nonvac_experiment::{
    CertifyConfig, Channels, ClassWeights, Config, CouplingConfig, DataConfig, Init, ModelConfig, OptimiserName, Order,
    Schedule, StopOn, TrainConfig, TwinConfig,
};
use nonvac_experiment::{Experiment, IN_MEMORY, Registry, SOURCE_KEYS};

use crate::error::{Error, Result};

/// The keys of an experiment file, and the rows that they apply to. They are checked when they are used.
///
/// ```
/// use nonvac::certificate::Kind;
/// use nonvac::settings::Settings;
///
/// let settings = Settings::new().set("model.width", [50, 100]).set("certify.kinds", [Kind::Tangent, Kind::Twin]);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Settings {
    file: Option<PathBuf>,
    assignments: Vec<String>,
    data: Option<Arc<Dataset>>,
}

/// The value of a setting. A list makes an axis of a sweep, except for a key whose one value is a list.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Flag(bool),
    /// A whole number.
    Whole(i128),
    /// Any other number.
    Real(f64),
    /// A name or a path.
    Text(String),
    /// Several values.
    List(Vec<Self>),
}

impl Settings {
    /// Every setting at its default, which is the paper's net on MNIST.
    pub fn new() -> Self {
        Self::default()
    }

    /// Those of an experiment file.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    /// Sets a dotted key such as `model.width`, over the file and over any earlier value.
    pub fn set(self, key: &str, value: impl Into<Value>) -> Self {
        self.assign(format!("{key}={}", value.into().to_toml()))
    }

    /// The same from the text `KEY=VALUE`, as `--set` takes it.
    pub fn assign(mut self, assignment: impl Into<String>) -> Self {
        self.assignments.push(assignment.into());
        self
    }

    /// Reads the rows from a file or a folder. If there is none at `path`, it may be the name of a known set.
    pub fn data_path(self, path: impl AsRef<Path>) -> Self {
        // A folder that is called `mnist` is still the user's own.
        let path = path.as_ref();
        self.set("data.source", if path.exists() { Path::new(".").join(path) } else { path.to_owned() })
    }

    /// Takes rows that are in memory. They get the defaults for a user's own data.
    pub fn data(self, data: impl Into<Arc<Dataset>>) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub(crate) fn data_in_memory(&self) -> Option<&Arc<Dataset>> {
        self.data.as_ref()
    }

    pub(crate) fn is_default(&self) -> bool {
        self.file.is_none() && self.assignments.is_empty() && self.data.is_none()
    }

    pub(crate) fn experiment(&self, registry: &Registry) -> Result<Experiment> {
        let read = |assignments: &[String]| Experiment::read_knowing(self.file(), assignments, registry);
        let experiment = read(&self.assignments)?;
        if self.data.is_none() {
            return Ok(experiment);
        }
        // A file's `data.source` gives way, as it does to `--data`.
        let is_refused = |key: &&str| experiment.states(key) && (*key != "data.source" || self.file.is_none());
        match SOURCE_KEYS.into_iter().find(is_refused) {
            Some(key) => Err(Error::KeyForFiles(key)),
            None => Ok(read(&[&self.assignments[..], &[format!("data.source={IN_MEMORY}")]].concat())?),
        }
    }
}

impl Value {
    fn to_toml(&self) -> String {
        match self {
            Self::Flag(flag) => flag.to_string(),
            Self::Whole(whole) => whole.to_string(),
            Self::Real(real) => format!("{real:?}").to_lowercase(),
            Self::Text(text) => nonvac_experiment::safe_json(&serde_json::json!(text).to_string()),
            Self::List(items) => format!("[{}]", items.iter().map(Self::to_toml).collect::<Vec<_>>().join(", ")),
        }
    }
}

macro_rules! values_from {
    ($($from:ty),* => |$value:ident| $into:expr) => {
        $(impl From<$from> for Value {
            fn from($value: $from) -> Self {
                $into
            }
        })*
    };
}

values_from!(bool => |flag| Self::Flag(flag));
values_from!(i32, i64, u32, u64, usize => |whole| Self::Whole(whole as i128));
values_from!(f64 => |real| Self::Real(real));
values_from!(&str, String, Kind => |text| Self::Text(text.to_string()));
values_from!(&Path, PathBuf => |path| Self::Text(path.to_string_lossy().into_owned()));

impl<T: Into<Self>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>, const LENGTH: usize> From<[T; LENGTH]> for Value {
    fn from(items: [T; LENGTH]) -> Self {
        Vec::from(items).into()
    }
}
