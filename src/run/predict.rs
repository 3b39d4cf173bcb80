//! Labelling rows with a finished run's nets.

use nonvac_bounds::Subject;
use nonvac_data::Inputs;

use super::finished::FinishedRun;
use super::runner::Runner;
use crate::error::Result;
use crate::monitor::Monitor;

impl Runner {
    /// Each row's class, as a position in the record's `classes`. It is `None` where the top scores tie, which every
    /// certificate counts as an error.
    pub fn predict(&self, run: &FinishedRun, net: Subject, inputs: &Inputs) -> Result<Vec<Option<u32>>> {
        let net = run.weights(net)?;
        self.compute(&Monitor::new(), |engine| Ok(engine.predict(run.record(), net, inputs)?))
    }

    /// The softmax of each row's scores, as rows × classes. No certificate says that these are calibrated.
    pub fn probabilities(&self, run: &FinishedRun, net: Subject, inputs: &Inputs) -> Result<Vec<f64>> {
        let net = run.weights(net)?;
        self.compute(&Monitor::new(), |engine| Ok(engine.probabilities(run.record(), net, inputs)?))
    }
}
