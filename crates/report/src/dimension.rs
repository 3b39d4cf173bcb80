//! The values that runs give a setting, by which figures and pages sort them.

use std::collections::{HashMap, HashSet};

use nonvac_experiment::{Entry, Names};
use serde_json::Value;

use crate::labels;

/// A setting and the distinct values that some runs give it.
pub struct Dimension {
    /// Dotted.
    pub key: String,
    /// Null stands for runs that have no use for the key.
    pub values: Vec<Value>,
    index: HashMap<Value, usize>,
}

impl Dimension {
    /// The values in the order of the plan.
    pub fn new(key: &str, entries: &[&Entry]) -> Self {
        let mut seen = HashSet::new();
        let values = entries.iter().map(|entry| value_of(entry, key)).filter(|value| seen.insert(value.clone()));
        Self::with_values(key.to_owned(), values.collect())
    }

    fn with_values(key: String, values: Vec<Value>) -> Self {
        Self { key, index: values.iter().cloned().zip(0..).collect(), values }
    }

    /// Numbers in rising order. Other values stay as they are.
    pub fn sorted(mut self) -> Self {
        self.values.sort_by(|a, b| a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0)));
        Self::with_values(self.key, self.values)
    }

    /// The values, if all are numbers.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        self.values.iter().map(Value::as_f64).collect()
    }

    /// A short label for each value, or the user's name for it.
    pub fn labels(&self, names: &Names) -> Vec<String> {
        let label = |(value, usual)| names.of_value(&self.key, value).map_or(usual, labels::printable);
        self.values.iter().zip(labels::value_labels(&self.key, &self.values)).map(label).collect()
    }

    /// Each value with as much of its key as a reader needs. The user's name for a value stands alone.
    fn phrases(&self, names: &Names) -> Vec<String> {
        let phrase = |(value, label): (&Value, String)| match (names.of_value(&self.key, value), names.of(&self.key)) {
            (Some(_), _) => label,
            (None, Some(name)) => format!("{name} {label}"),
            (None, None) => labels::phrase(&self.key, &label),
        };
        self.values.iter().zip(self.labels(names)).map(phrase).collect()
    }

    /// The position of a run's value among `values`.
    pub fn index_of(&self, entry: &Entry) -> usize {
        self.index[&value_of(entry, &self.key)]
    }
}

/// A run's value of a dotted key.
pub fn value_of(entry: &Entry, key: &str) -> Value {
    entry.run.config.get(key).unwrap_or_default()
}

/// Words for a combination of settings, given the index of each one's value.
pub fn titles(settings: &[Dimension], names: &Names) -> impl Fn(&[usize]) -> String + use<> {
    let phrases: Vec<Vec<String>> = settings.iter().map(|setting| setting.phrases(names)).collect();
    move |indices| {
        let mut chosen: Vec<&str> = phrases.iter().zip(indices).map(|(phrases, &at)| phrases[at].as_str()).collect();
        // A probe has one label for its width and its activation.
        chosen.dedup();
        chosen.join(", ")
    }
}
