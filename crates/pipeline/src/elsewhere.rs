//! A net, its scout and its twin that another library trains, on the rows that the protocol gives it.

use std::sync::Arc;

use nonvac_core::{Dataset, Parameters, Task, refuse_dependence};
use nonvac_coupling::{Scout, ScoutRows, Twin, TwinRows, candidates_within};
use nonvac_experiment::{Experiment, Run};
use nonvac_kernels::Tile;
use nonvac_net::AnyNet;

use crate::bound::tangent::threshold;
use crate::claim::{fill_in_model, hash_of};
use crate::control::{Control, RunError};
use crate::engine::Engine;
use crate::nets::RunNets;
use crate::outcome::{History, Outcome};
use crate::prepared::Prepared;
use crate::setup::{check_all_images, only_run};

/// A net and its scout, which wait for their twin.
pub struct AwaitingTwin {
    run: Run,
    data: Arc<Dataset>,
    prepared: Prepared,
    net: AnyNet,
    scout: Scout,
    rows: TwinRows,
}

impl Engine {
    /// Picks γ, unless `experiment` states it, and finds the rows that the scout is sure of. `held_out` are the rows
    /// that the scout was kept from, and it is one of `coupling.max_epochs` + 1 candidates.
    pub fn await_twin(
        &self,
        experiment: &Experiment,
        data: &Arc<Dataset>,
        [net, scout]: [&Parameters; 2],
        held_out: &[bool],
    ) -> Result<AwaitingTwin, RunError> {
        let mut run = only_run(experiment, data)?;
        fill_in_model(net, experiment, &mut run.config)?;
        let config = &run.config;
        let task = Task::new(data.clone(), &config.preparation())?;
        check_all_images(config.convolution(), &task)?;
        let split = config.split(&task)?;
        if split.mask() != held_out {
            return Err(RunError::Refused(
                "the scout was kept from other rows than these settings hold out".to_owned(),
            ));
        }
        refuse_dependence(&[task.warnings(), split.warnings()].concat())?;
        let (net, placement) = self.load(config, 1.0, net)?;
        let prepared = Prepared::new(&task, Tile::MAX_ROWS, &placement);
        let candidates = candidates_within(config.coupling.max_epochs);
        let scout = Scout::claimed(self.load(config, 1.0, scout)?.0, ScoutRows::claimed(split, candidates));
        let rows = scout.as_twin(prepared.train.batches(), threshold(config, Some(&net), &scout)).rows().clone();
        Ok(AwaitingTwin { run, data: data.clone(), prepared, net, scout, rows })
    }

    /// The run of all three nets. Its certificates rest on the claim that each kept to its rows.
    pub fn certify_with_twin(
        &self,
        others: &AwaitingTwin,
        twin: &Parameters,
        control: &Control,
    ) -> Result<Outcome, RunError> {
        let AwaitingTwin { run, data, prepared, net, scout, rows } = others;
        let mut config = run.config.clone();
        let twin = Twin::claimed(self.load(&config, 1.0, twin)?.0, rows.clone());
        let nets = [("net", net), ("scout", scout.net()), ("twin", twin.net())];
        config.certify.claim = Some(hash_of(nets.map(|(role, net)| (role, net.weights().to_safetensors()))));
        let run = Run::new(config, run.facts.clone());
        let (net, scout) = (net.clone(), Some(scout.clone()));
        let nets =
            RunNets { config: &run.config, prepared, control, net, init: None, prior: None, scout, twin: Some(twin) };
        let warnings = [data.warnings(), others.scout.rows().split().warnings()].concat();
        self.conclude(&nets, &run, data, History { converged: true, warnings, ..History::default() })
    }
}

impl AwaitingTwin {
    /// The rows that the twin must keep to.
    pub fn rows(&self) -> &TwinRows {
        &self.rows
    }
}
