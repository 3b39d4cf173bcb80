//! One planned run: check the rows, train the net and its references, and certify.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use nonvac_bounds::{Reference, Subject};
use nonvac_core::{Dataset, Split, Task, Warning, refuse_dependence};
use nonvac_coupling::{EarlyScout, Resumable};
use nonvac_experiment::{Config, Experiment, Record, Run, Store};
use nonvac_net::{AnyNet, Init, Placement, Trainable};

use crate::certify::check_rows;
use crate::control::{Control, Progress, RunError};
use crate::engine::Engine;
use crate::nets::RunNets;
use crate::outcome::{History, Outcome};
use crate::prepared::Prepared;
use crate::setup::{only_run, recipe};
use crate::stages::Stages;

impl Engine {
    /// Does a run, going on from any stage in `store`, and stores its record and weights.
    pub fn run(&self, run: &Run, data: &Arc<Dataset>, store: &Store, control: &Control) -> Result<Record, RunError> {
        let outcome = self.execute(run, data, Some(store), control)?;
        Ok(outcome.save(store)?)
    }

    /// Does an experiment's one run on `data`, and writes no file.
    pub fn run_in_memory(
        &self,
        experiment: &Experiment,
        data: &Arc<Dataset>,
        control: &Control,
    ) -> Result<Outcome, RunError> {
        self.execute(&only_run(experiment, data)?, data, None, control)
    }

    /// Does a run, going on from any stage in `store`. It stores only stages.
    pub fn execute(
        &self,
        run: &Run,
        data: &Arc<Dataset>,
        store: Option<&Store>,
        control: &Control,
    ) -> Result<Outcome, RunError> {
        let began = Instant::now();
        let config = &run.config;
        if data.facts() != run.facts {
            return Err(RunError::Refused(format!("{} changed after the run was planned", config.data.source)));
        }
        if config.certify.claim.is_some() {
            let cause = "certify.claim stands for weights that were trained elsewhere; give them to `nonvac certify`";
            return Err(RunError::Refused(cause.to_owned()));
        }
        let (task, split, warnings) = self.checked_rows(config, data)?;
        for warning in warnings.iter().filter(|warning| !warning.voids_bounds()) {
            (control.progress)(Progress::Warning(warning.to_string()));
        }

        let checked = CheckedRun { engine: self, run, data, task: &task, store, control, split, warnings, began };
        if config.model.is_outside() {
            let (init, placement) = self.initialise_outside(config, task.train().inputs(), task.class_names().len())?;
            checked.carry_out(&init, &placement)
        } else {
            let (init, placement) = self.initialise(config, &task)?;
            checked.carry_out(&init, &placement)
        }
    }

    /// A run's task, the rows that its scout may see, and the doubts about them. It refuses rows that void its bounds.
    pub fn checked_rows(
        &self,
        config: &Config,
        data: &Arc<Dataset>,
    ) -> Result<(Task, Option<Split>, Vec<Warning>), RunError> {
        let task = Task::new(data.clone(), &config.preparation())?;
        check_rows(&config.certify, &task)?;
        let split = if config.certify.needs(Reference::Scout) { Some(config.split(&task)?) } else { None };

        let mut warnings = task.warnings();
        if let Some(split) = &split {
            warnings.extend(split.warnings());
        }
        if !self.trains_on_dependent_rows {
            refuse_dependence(&warnings)?;
        }
        Ok((task, split, warnings))
    }
}

/// A run whose rows have been checked.
struct CheckedRun<'a> {
    engine: &'a Engine,
    run: &'a Run,
    data: &'a Dataset,
    task: &'a Task,
    store: Option<&'a Store>,
    control: &'a Control<'a>,
    split: Option<Split>,
    warnings: Vec<Warning>,
    began: Instant,
}

impl CheckedRun<'_> {
    fn carry_out<N: Trainable>(self, init: &Init<N>, placement: &Placement) -> Result<Outcome, RunError> {
        let Self { engine, run, data, task, store, control, split, warnings, began } = self;
        let train = &run.config.train;

        // Packing the rows takes as long as several epochs, so runs on the same inputs share the result.
        let shared = engine.cache.slot((task.inputs_key(), train.batch_size, placement.code()));
        let prepared = shared.get_or_init(|| Prepared::new(task, train.batch_size, placement)).shared_with(task);

        let stages = Stages {
            run,
            packed: &prepared.train,
            init,
            recipe: recipe(train, control.threads),
            backend: &engine.backend,
            store,
            control,
            seconds: BTreeMap::from([("prepare".to_owned(), began.elapsed().as_secs_f64())]),
        };
        let (nets, history) = train_all(stages, &prepared, split)?;
        engine.conclude(&nets, run, data, History { warnings, ..history })
    }
}

/// Trains every net that the run's kinds need.
fn train_all<'a, N: Trainable>(
    mut stages: Stages<'a, N>,
    prepared: &'a Prepared,
    split: Option<Split>,
) -> Result<(RunNets<'a>, History), RunError> {
    let config = &stages.run.config;
    let mut history = History { epochs: config.train.max_epochs, converged: true, ..History::default() };
    let mut early_scout = split.map(|split| EarlyScout::new(stages.init, stages.packed, split));

    // The net on all rows. A run that delivers its twin in that net's place does without it.
    let mut training = None;
    if !config.twin.delivered {
        let done = stages.train(early_scout.as_mut())?;
        history.epochs = done.log.epochs;
        history.converged = done.log.converged;
        history.curves.loss = done.log.losses.points().to_vec();
        training = Some(done);
    }
    let trained = training.as_ref().map(|training| AnyNet::new(training.net()));

    // The prior, from the prefix replay.
    let mut prior = None;
    if let Some(training) = &training
        && config.certify.needs(Reference::Prefix)
    {
        let replay = stages.replay(training)?;
        history.prior_epoch = Some(replay.prior_epoch());
        history.replay_epochs = replay.log().epochs;
        history.curves.distance = replay.log().distances.points().to_vec();
        prior = Some(replay.prior());
    }

    // The scout and then the twin, each for as many epochs as the net had.
    let (mut scout, mut twin) = (None, None);
    if let Some(early_scout) = early_scout {
        let scouting = stages.scout(early_scout, history.epochs)?;
        let mut latest_losses = scouting.log().losses.points().to_vec();
        scout = Some(scouting.finished());

        if config.certify.needs(Reference::Twin) {
            let twinning = stages.twin(&scouting, trained.as_ref())?;
            latest_losses = twinning.log().losses.points().to_vec();
            if let Some(training) = &training {
                history.curves.twin_distance =
                    training.log.sketches.distances(&twinning.log().sketches, history.epochs);
            }
            twin = Some(twinning.finished());
        }
        if training.is_none() {
            history.curves.loss = latest_losses;
        }
    }

    let delivered = match config.own_net() {
        Subject::Twin => twin.as_ref().map(|twin| twin.net().clone()),
        Subject::Scout => scout.as_ref().map(|scout| scout.net().clone()),
        _ => trained,
    };
    let Some(net) = delivered else {
        return Err(RunError::Refused("twin.delivered needs `twin` in certify.kinds".to_owned()));
    };
    let init = Some(AnyNet::new(stages.init.net()));
    history.seconds = stages.seconds;
    Ok((RunNets { config, prepared, control: stages.control, net, init, prior, scout, twin }, history))
}
