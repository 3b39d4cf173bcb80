//! The values of the keys that take one of a few words.

use serde::{Deserialize, Serialize};

/// Where an image's channels are among its axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Channels {
    /// As in PyTorch.
    First,
    /// As in Keras and most image libraries.
    Last,
}

/// The order of the rows before the split.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// As in the file.
    File,
    /// Permuted once, by the seed alone.
    Shuffled,
}

/// How the first weights are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Init {
    /// Weights from N(0, 0.1²), and biases at 0.
    Paper,
    /// Both uniform within ±1/√(inputs).
    Torch,
}

/// How much each class's rows count in the loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ClassWeights {
    /// Every row counts alike.
    None,
    /// Every class counts alike, by its share of the prefix.
    Balanced,
}

/// How a gradient moves the weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimiserName {
    /// With `momentum`.
    Sgd,
    /// With PyTorch's constants.
    Adam,
}

/// How the learning rate changes from step to step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It falls to 0 at `max_epochs`.
    Linear,
}

/// Which loss ends training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopOn {
    /// That of an epoch's last batch, before its update.
    LastBatch,
    /// That of the whole training set.
    TrainSet,
}
