//! Certifying weights that were trained elsewhere.

use std::path::PathBuf;

use nonvac_data::{Orientation, Parameters, Preparation, Task};
use nonvac_experiment::Run;
use nonvac_pipeline::Claim;

use super::finished::FinishedRun;
use super::runner::Runner;
use super::single::{Single, control};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::settings::Settings;

/// A [`Claim`] whose weights are in files: safetensors or `.npz`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClaimFiles {
    /// See [`Claim::net`].
    pub net: PathBuf,
    /// See [`Claim::prior`].
    pub prior: Option<PathBuf>,
    /// See [`Claim::init`].
    pub init: Option<PathBuf>,
    /// How the matrices are laid out, where their shapes leave that open.
    pub orientation: Option<Orientation>,
}

impl ClaimFiles {
    /// The net alone.
    pub fn new(net: impl Into<PathBuf>) -> Self {
        Self { net: net.into(), prior: None, init: None, orientation: None }
    }
}

impl Runner {
    /// Certifies weights that were trained elsewhere, on rows in their given order. The certificates rest on what
    /// `claim` and `settings` state about them.
    pub fn certify(&self, claim: Claim, settings: &Settings, monitor: &Monitor) -> Result<FinishedRun> {
        self.certify_on(claim, &Single::new(self, settings, monitor)?, monitor)
    }

    /// The same for weights in files.
    pub fn certify_files(&self, files: &ClaimFiles, settings: &Settings, monitor: &Monitor) -> Result<FinishedRun> {
        let single = Single::new(self, settings, monitor)?;
        let task = Task::new(single.data.clone(), &Preparation { shuffle: false, ..single.run.config.preparation() })?;
        let (features, classes) = (task.train().inputs().features(), task.class_names().len());
        let import = |path: &PathBuf| match single.run.config.convolution() {
            Some(convolution) => nonvac_data::import_convolutional(path, convolution),
            None => nonvac_data::import_weights(path, features, classes, files.orientation),
        };
        let [prior, init] = [&files.prior, &files.init].map(|path| path.as_ref().map(import).transpose());
        let (net, prior, init) = (import(&files.net)?, prior?, init?);
        self.certify_on(Claim { net: &net, prior: prior.as_ref(), init: init.as_ref() }, &single, monitor)
    }

    fn certify_on(&self, claim: Claim, single: &Single, monitor: &Monitor) -> Result<FinishedRun> {
        self.compute(monitor, |engine| {
            single.admit(&shaped_like(claim.net, &single.run))?;
            let outcome =
                engine.certify(claim, &single.experiment, &single.data, &control(monitor, &monitor.follow(None)))?;
            Ok(single.finish(outcome, Vec::new()))
        })
    }
}

/// `run` with the sizes of `net`, for an estimate of its memory.
fn shaped_like(net: &Parameters, run: &Run) -> Run {
    let mut run = run.clone();
    run.config.model.width = net.layers.first().map_or(1, |layer| layer.outputs);
    run.config.model.depth = net.layers.len().saturating_sub(1);
    run
}
