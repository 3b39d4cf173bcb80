//! For the Python package: certifying a net, a scout and a twin that its user trains.

use nonvac_data::Parameters;
use nonvac_pipeline::AwaitingTwin;

use super::finished::FinishedRun;
use super::runner::Runner;
use super::single::{Single, control};
use crate::error::Result;
use crate::monitor::Monitor;
use crate::settings::Settings;

/// A net and its scout, with their settings and rows.
#[doc(hidden)]
pub struct TwinPlan {
    single: Single,
    nets: AwaitingTwin,
}

#[doc(hidden)]
impl Runner {
    /// `nets` are the net and its scout, which was kept from the rows that are `held_out`.
    pub fn plan_twin(&self, nets: [&Parameters; 2], held_out: &[bool], settings: &Settings) -> Result<TwinPlan> {
        let single = Single::new(self, settings, &Monitor::new())?;
        let nets = self.compute(&Monitor::new(), |engine| {
            Ok(engine.await_twin(&single.experiment, &single.data, nets, held_out)?)
        })?;
        Ok(TwinPlan { single, nets })
    }

    /// `twin` was trained with [`TwinPlan::weights`].
    pub fn certify_with_twin(&self, plan: &TwinPlan, twin: &Parameters, monitor: &Monitor) -> Result<FinishedRun> {
        self.compute(monitor, |engine| {
            let outcome = engine.certify_with_twin(&plan.nets, twin, &control(monitor, &monitor.follow(None)))?;
            Ok(plan.single.finish(outcome, Vec::new()))
        })
    }
}

impl TwinPlan {
    /// The twin's weight on each training row.
    pub fn weights(&self) -> Vec<f32> {
        self.nets.rows().weights()
    }
}
