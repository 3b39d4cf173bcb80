//! Dense nets that another library trains, on the rows that the protocol gives it.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use nonvac_bounds::{Evidence, Kind};
use nonvac_core::Parameters;
use nonvac_coupling::{Scout, ScoutRows, Threshold, Twin, TwinRows};
use nonvac_net::{AnyNet, Batches, Placement};

use crate::bound::{errors, tangent, threshold_for_tangent};
use crate::control::RunError;
use crate::engine::Engine;

/// A net and its scout, which wait for their twin.
pub struct AwaitingTwin {
    net: AnyNet,
    scout: Scout,
    rows: TwinRows,
    placement: Placement,
}

impl Engine {
    /// Picks γ, unless it is stated, and finds the rows that the scout is sure of.
    pub fn await_twin(
        &self,
        activation: &str,
        [net, scout]: [&Parameters; 2],
        rows: ScoutRows,
        threshold: Option<f64>,
    ) -> Result<AwaitingTwin, RunError> {
        let (net, placement) = self.load(activation, 1.0, net)?;
        let batches = Batches::for_evaluation(rows.split().all().inputs(), &placement);
        let scout = Scout::claimed(self.load(activation, 1.0, scout)?.0, rows);
        let picked = || Threshold::picked(threshold_for_tangent(&net, &scout).unwrap_or(0.0));
        let rows = scout.as_twin(&batches, threshold.map_or_else(picked, Threshold::stated)).rows().clone();
        Ok(AwaitingTwin { net, scout, rows, placement })
    }
}

impl AwaitingTwin {
    /// The rows that the twin must keep to.
    pub fn rows(&self) -> &TwinRows {
        &self.rows
    }

    /// The evidence of `scout`, `twin` and `tangent`.
    pub fn measure(&self, twin: Parameters, stop: &AtomicBool) -> Result<BTreeMap<Kind, Evidence>, RunError> {
        let Self { net, scout, rows, placement } = self;
        let misfit = || RunError::Refused("the twin must have the layers of the net".to_owned());
        let twin = Twin::claimed(net.with_weights(twin.into()).ok_or_else(misfit)?, rows.clone());
        let scout_errors = errors(scout.net(), &scout.rows().split().held_out(), placement);
        Ok(BTreeMap::from([
            (Kind::Scout, Evidence::Scout(scout.rows().evidence(scout_errors))),
            (Kind::Twin, Evidence::Twin(rows.evidence(errors(twin.net(), &rows.sure_held_out(), placement)))),
            (Kind::Tangent, tangent(net, &twin, stop).ok_or_else(|| RunError::inapplicable(Kind::Tangent))??),
        ]))
    }
}
