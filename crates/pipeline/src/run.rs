//! Trains, couples and certifies one planned run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use nonvac_bounds::{Reference, Subject};
use nonvac_core::{Dataset, Split, Task, Warning, refuse_dependence};
use nonvac_coupling::{EarlyScout, Repeat, Replay, Resumable};
use nonvac_experiment::{Config, Curves, Experiment, Record, Run, Store};
use nonvac_net::{AnyNet, Init, Placement, Trainable};

use crate::certifier::{Certifier, check_rows};
use crate::control::{Control, Progress, RunError};
use crate::couple::Stages;
use crate::engine::Engine;
use crate::outcome::{History, Outcome};
use crate::prepared::Prepared;
use crate::setup::{only_run, recipe};

impl Engine {
    /// Does a run, going on from any stage in `store`, and stores its record and weights.
    pub fn run(&self, run: &Run, data: &Arc<Dataset>, store: &Store, control: &Control) -> Result<Record, RunError> {
        Ok(self.execute(run, data, Some(store), control)?.save(store)?)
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
        } else if config.certify.claim.is_some() {
            let cause = "certify.claim stands for weights that were trained elsewhere; give them to `nonvac certify`";
            return Err(RunError::Refused(cause.to_owned()));
        }
        let (task, split, warnings) = self.checked_rows(&run.config, data)?;
        for warning in warnings.iter().filter(|warning| !warning.voids_bounds()) {
            (control.progress)(Progress::Warning(warning.to_string()));
        }

        let start = Start { engine: self, run, data, task: &task, store, control, split, warnings, began };
        if config.model.is_outside() {
            start.carry_out(self.initialise_outside(config, task.train().inputs(), task.class_names().len())?)
        } else {
            start.carry_out(self.initialise(config, &task)?)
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
        let split = config.certify.needs(Reference::Scout).then(|| config.split(&task)).transpose()?;
        let warnings = [task.typed_warnings(), split.as_ref().map(Split::typed_warnings).unwrap_or_default()].concat();
        if !self.trains_on_dependent_rows {
            refuse_dependence(&warnings)?;
        }
        Ok((task, split, warnings))
    }
}

/// A run whose rows have been checked.
struct Start<'a> {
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

impl Start<'_> {
    fn carry_out<N: Trainable>(self, (init, placement): (Init<N>, Placement)) -> Result<Outcome, RunError> {
        let Self { engine, run, data, task, store, control, split, warnings, began } = self;
        let train = &run.config.train;
        let slot = engine.cache.slot((task.inputs_key(), train.batch_size, placement.code()));
        let prepared = &slot.get_or_init(|| Prepared::new(task, train.batch_size, &placement)).shared_with(task);
        let stages = Stages {
            run,
            packed: &prepared.train,
            init: &init,
            recipe: recipe(train, control.threads),
            backend: &engine.backend,
            store,
            control,
            seconds: BTreeMap::from([("prepare".to_owned(), began.elapsed().as_secs_f64())]),
        };
        let (certifier, history) = train_all(stages, prepared, split)?;
        certifier.conclude(engine, run, data, History { warnings, ..history })
    }
}

/// Trains every net that the run's kinds need.
fn train_all<'a, N: Trainable>(
    mut stages: Stages<'a, N>,
    prepared: &'a Prepared,
    split: Option<Split>,
) -> Result<(Certifier<'a>, History), RunError> {
    let config = &stages.run.config;
    let mut early = split.map(|split| EarlyScout::new(stages.init, stages.packed, split));
    let training = (!config.twin.delivered).then(|| stages.train(early.as_mut())).transpose()?;
    let epochs = training.as_ref().map_or(config.train.max_epochs, |training| training.log.epochs);
    let trained = training.as_ref().map(|training| AnyNet::new(training.learner.net()));

    let scouting = early.map(|early| stages.fix_epochs(early, epochs)).transpose()?;
    let for_replay = training.as_ref().filter(|_| config.certify.needs(Reference::Prefix));
    let replay = for_replay.map(|training| stages.replay(training)).transpose()?;
    let scouting = scouting.map(|start| stages.repeat(Subject::Scout, start, epochs)).transpose()?;
    let for_twin = scouting.as_ref().filter(|_| config.certify.needs(Reference::Twin));
    let twinning = for_twin.map(|scouting| stages.twin(scouting, trained.as_ref())).transpose()?;

    let twin = twinning.as_ref().map(Repeat::finished);
    let scout = scouting.as_ref().map(Repeat::finished);
    let net = match config.own_net() {
        Subject::Twin => twin.as_ref().map(|twin| twin.net().clone()),
        Subject::Scout => scout.as_ref().map(|scout| scout.net().clone()),
        _ => trained,
    };
    let net = net.ok_or_else(|| RunError::Refused("twin.delivered needs `twin` in certify.kinds".to_owned()))?;
    let losses = training.as_ref().map(|it| &it.log.losses).or(twinning.as_ref().map(|it| &it.log().losses));
    let losses = losses.or(scouting.as_ref().map(|it| &it.log().losses));
    let replay_log = replay.as_ref().map(Replay::log);
    let both = training.as_ref().zip(twinning.as_ref());
    let history = History {
        epochs,
        // A delivered twin has no target to miss.
        converged: training.as_ref().is_none_or(|training| training.log.converged),
        prior_epoch: replay.as_ref().map(Replay::prior_epoch),
        replay_epochs: replay_log.map_or(0, |log| log.epochs),
        curves: Curves {
            loss: losses.map(|curve| curve.points().to_vec()).unwrap_or_default(),
            distance: replay_log.map(|log| log.distances.points().to_vec()).unwrap_or_default(),
            twin_distance: both
                .map(|(net, twin)| net.log.sketches.distances(&twin.log().sketches, epochs))
                .unwrap_or_default(),
        },
        seconds: stages.seconds,
        warnings: Vec::new(),
    };
    let init = Some(AnyNet::new(&**stages.init));
    let prior = replay.as_ref().map(Replay::prior);
    Ok((Certifier { config, prepared, control: stages.control, net, init, prior, scout, twin }, history))
}
