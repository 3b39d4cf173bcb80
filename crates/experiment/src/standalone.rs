//! What a run that no experiment file describes, such as one of `fit`, stores in place of that file.

use nonvac_core::Facts;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a record names as the source of data that was given in memory.
pub const IN_MEMORY: &str = "arrays";

/// Enough to tabulate a run without its data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standalone {
    /// The size and hash of the data.
    pub facts: Facts,
    /// The settings that a pilot chose, by dotted key.
    pub chosen: Vec<(String, Value)>,
}

impl Standalone {
    /// Its name in a run's folder.
    pub const FILE: &str = "standalone.json";
}
