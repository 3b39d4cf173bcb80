//! What a finished run leaves behind: `record.json`.

use std::collections::BTreeMap;
use std::path::Path;

use nonvac_bounds::{Certificate, Kind};
use nonvac_data::{Layout, Preprocessing};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::StoreError;

/// The settings, results and provenance of a finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// [`Record::FORMAT`].
    pub format: u32,
    /// The run's id, which is also its folder's name.
    pub id: String,
    /// The resolved settings.
    pub config: Config,
    /// Epochs trained.
    pub epochs: u32,
    /// False if training stopped at `max_epochs` before it reached `stop_loss`.
    pub converged: bool,
    /// The replay's epoch that serves as the prior, if there was a replay.
    pub prior_epoch: Option<u32>,
    /// Epochs replayed.
    pub replay_epochs: u32,
    /// The net's error on the training rows.
    pub train_error: f64,
    /// The net's error on the test set, if there is one.
    pub test_error: Option<f64>,
    /// The prior net's error on the test set.
    pub prior_test_error: Option<f64>,
    /// The certificates.
    pub certificates: BTreeMap<Kind, Certificate>,
    /// Time taken, by phase.
    pub seconds: BTreeMap<String, f64>,
    /// The course of training and of the replay.
    pub curves: Curves,
    /// The name of each class, in the order of the net's labels.
    pub classes: Vec<String>,
    /// What is done to a row before the net sees it.
    pub preprocessing: Preprocessing,
    /// How the data file was read, so that later inputs are read alike.
    pub layout: Layout,
    /// Reasons to doubt that the rows are independent, and the like.
    pub warnings: Vec<String>,
    /// What made this record.
    pub provenance: Provenance,
}

/// Values by epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The training loss.
    pub loss: Vec<(u32, f32)>,
    /// The replay's squared distance from the trained net.
    pub distance: Vec<(u32, f32)>,
}

/// What made a record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The version of nonvac.
    pub version: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The backend's name.
    pub backend: String,
    /// The processor or adapter.
    pub device: String,
    /// The hash of the data's content.
    pub data_hash: String,
}

impl Record {
    /// The format that this version writes, and the newest that it reads.
    pub const FORMAT: u32 = 1;
    /// The record's name in its run's folder.
    pub const FILE: &str = "record.json";

    /// Reads the record of a run's folder.
    pub fn read(run_dir: &Path) -> Result<Self, StoreError> {
        let path = run_dir.join(Self::FILE);
        let bytes = std::fs::read(&path).map_err(StoreError::io("read", &path))?;
        Self::parse(&bytes).map_err(|problem| StoreError::Unusable { place: path.display().to_string(), problem })
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damage = match serde_json::from_slice::<Self>(bytes) {
            Ok(record) if record.format == Self::FORMAT => return Ok(record),
            Ok(record) => format!("there is no format {}", record.format),
            Err(error) => error.to_string(),
        };
        Err(match serde_json::from_slice(bytes) {
            Ok(Versioned { format }) if format > Self::FORMAT => {
                format!("the record has format {format}, which needs a newer nonvac")
            }
            _ => format!("the record is damaged ({damage})"),
        })
    }
}

impl Curves {
    /// At most `points` evenly spaced points of each curve, with both ends. The lowest point is kept as well.
    #[must_use]
    pub fn thinned(&self, points: usize) -> Self {
        Self { loss: thin(&self.loss, points.max(2)), distance: thin(&self.distance, points.max(2)) }
    }
}

fn thin(curve: &[(u32, f32)], points: usize) -> Vec<(u32, f32)> {
    if curve.len() <= points + 1 {
        return curve.to_vec();
    }
    let lowest = (0..curve.len()).min_by(|&a, &b| curve[a].1.total_cmp(&curve[b].1));
    let mut kept: Vec<usize> = (0..points).map(|step| step * (curve.len() - 1) / (points - 1)).chain(lowest).collect();
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|index| curve[index]).collect()
}
