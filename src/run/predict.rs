//! Labelling rows with a finished run's nets.

use std::path::Path;

use nonvac_bounds::Subject;
use nonvac_data::{DataError, Inputs, Named, check_axes};
use nonvac_experiment::Standalone;

use super::finished::FinishedRun;
use super::runner::Runner;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::summary;

const TABLES_AND_ARRAYS: [&str; 7] = ["arff", "csv", "npy", "npz", "parquet", "tsv", "xlsx"];

impl Runner {
    /// Each row's class, as a position in the record's `classes`. It is `None` where the top scores tie, which every
    /// certificate counts as an error.
    pub fn predict(&self, run: &FinishedRun, net: Subject, inputs: &Inputs) -> Result<Vec<Option<u32>>> {
        run.check_axes(inputs.axes())?;
        let net = run.weights(net)?;
        self.compute(&Monitor::new(), |engine| Ok(engine.predict(run.record(), net, inputs)?))
    }

    /// The softmax of each row's scores, as rows × classes. No certificate says that these are calibrated.
    pub fn probabilities(&self, run: &FinishedRun, net: Subject, inputs: &Inputs) -> Result<Vec<f64>> {
        run.check_axes(inputs.axes())?;
        let net = run.weights(net)?;
        self.compute(&Monitor::new(), |engine| Ok(engine.probabilities(run.record(), net, inputs)?))
    }
}

impl FinishedRun {
    /// The net that predicts unless another is named: the one that the headline certificate is about. If that is not
    /// stored, or every bound is withheld, it is the run's own net.
    pub fn default_net(&self) -> Subject {
        let certified = summary::headline(self.record()).map(|(_, certificate)| certificate.certifies);
        certified.filter(|net| Subject::STORED.contains(net)).unwrap_or(Subject::Net)
    }

    /// The shape of a training row, which is empty for flat rows. It is `None` where the run does not tell.
    pub(crate) fn trained_axes(&self) -> Option<Vec<usize>> {
        let config = &self.record().config;
        if let Some(axes) = config.image_axes() {
            return Some(axes);
        }
        if !self.record().axes.is_empty() {
            return Some(self.record().axes.clone());
        }
        if let Some(named) = Named::from_name(&config.data.source) {
            return Some(named.facts().axes);
        }
        if let Some(json) = self.files().get(Standalone::FILE) {
            return serde_json::from_slice::<Standalone>(json).ok().map(|standalone| standalone.facts.axes);
        }
        // An older record may have no shape. Tables and arrays may have their channels anywhere, as
        // flat rows may.
        let name = Path::new(&config.data.source).file_name()?.to_string_lossy().to_lowercase();
        name.split('.').skip(1).any(|ending| TABLES_AND_ARRAYS.contains(&ending)).then(Vec::new)
    }

    /// Refuses rows with these `axes` if they have the training rows' length, but their values in another order.
    pub fn check_axes(&self, axes: &[usize]) -> Result<()> {
        // A convolution has a stricter check of its own.
        let trained = self.trained_axes().filter(|_| self.record().config.convolution().is_none());
        Ok(check_axes(axes, &trained.unwrap_or_default()).map_err(DataError::Unusable)?)
    }
}
