//! Trains, replays and certifies one planned run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use nonvac_bounds::{Kind, Subject};
use nonvac_coupling::{Limits, Prior, Replay, ReplayLog};
use nonvac_data::{Dataset, Task};
use nonvac_experiment::{Config, Curves, Experiment, Record, Run, StopOn, Store};
use nonvac_net::{Diverged, Net, Rule, Stopping, Training};

use crate::certifier::{Certifier, check_rows};
use crate::control::{Control, Progress, RunError};
use crate::engine::Engine;
use crate::outcome::Outcome;
use crate::prepared::Prepared;
use crate::stage::Stage;

/// The one run that `experiment` plans on `data`.
pub(crate) fn only_run(experiment: &Experiment, data: &Dataset) -> Result<Run, RunError> {
    let plan = experiment.plan(|_| Ok(data.facts()))?;
    match plan.runs() {
        [run] => Ok(run.clone()),
        _ => Err(RunError::Refused(format!("{} must have one value here, not a list", plan.axes().join(", ")))),
    }
}

/// What training and the replay have in common.
struct Course<'a> {
    config: &'a Config,
    task: &'a Task,
    prepared: &'a Prepared,
    init: &'a Net,
    store: Option<&'a Store>,
    control: &'a Control<'a>,
}

impl Course<'_> {
    fn stage(&self, key: String) -> Stage<'_> {
        let (architecture, device) = (self.init.architecture(), self.prepared.train.placement().device());
        Stage { key, store: self.store, control: self.control, architecture, device }
    }

    fn rule(&self) -> Rule {
        let train = &self.config.train;
        Rule { learning_rate: train.learning_rate, momentum: train.momentum, threads: self.control.threads }
    }

    fn train(&self, key: String) -> Result<(Training, f64), RunError> {
        let train = &self.config.train;
        let on_train_set = train.stop_on == StopOn::TrainSet;
        let stopping = Stopping { loss: train.stop_loss, on_train_set, max_epochs: train.max_epochs };
        let rows = self.prepared.train.whole(&self.task.train());
        let advance = |training: &mut Training| {
            let loss = training.advance(&rows, self.init, self.rule(), stopping).map_err(|Diverged { epoch }| {
                RunError::Diverged { net: Subject::Net, epoch, learning_rate: train.learning_rate }
            })?;
            (self.control.progress)(Progress::Training { epoch: training.log.epochs, loss: loss.into() });
            Ok(())
        };
        self.stage(key).complete(|| Training::new(self.init), |training| training.is_finished(stopping), advance)
    }

    fn replay(&self, key: String, trained: &Training) -> Result<(Prior, ReplayLog, f64), RunError> {
        let (coupling, net) = (&self.config.coupling, trained.sgd.net());
        let limits = Limits { max_epochs: coupling.max_epochs, patience: coupling.patience };
        let expected = match limits.patience {
            0 => limits.max_epochs,
            patience => ((f64::from(trained.log.epochs) / coupling.prefix) as u32).saturating_add(patience),
        };
        let prefix = self.prepared.train.prefix(&self.task.prefix());
        let advance = |replay: &mut Replay| {
            replay.advance(&prefix, net, self.rule());
            let epoch = replay.log.epochs;
            (self.control.progress)(Progress::Replaying {
                epoch,
                expected: expected.min(limits.max_epochs).max(epoch),
            });
            Ok(())
        };
        let start = || Replay::new(self.init, &prefix, net);
        let (replay, seconds) = self.stage(key).complete(start, |replay| replay.is_finished(limits), advance)?;
        Ok((replay.prior(limits), replay.log, seconds))
    }
}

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
        let (config, began) = (&run.config, Instant::now());
        if data.facts() != run.facts {
            return Err(RunError::Refused(format!("{} changed after the run was planned", config.data.source)));
        }
        let task = Task::new(data.clone(), &config.preparation())?;
        check_rows(&config.certify, &task)?;
        let warnings = task.warnings();
        warnings.iter().for_each(|warning| (control.progress)(Progress::Warning(warning.clone())));
        let sizes = [config.model.width, task.train().inputs().features(), task.outputs()];
        let (architecture, placement) = self.place(&config.model, sizes)?;
        let slot = self.cache.slot((task.inputs_key(), config.train.batch_size, placement.is_tuned()));
        let prepared = slot.get_or_init(|| Prepared::new(&task, config.train.batch_size, &placement));
        let init = architecture.initialise(sizes, config.train.seed, placement.device());
        let mut seconds = BTreeMap::from([("prepare".to_owned(), began.elapsed().as_secs_f64())]);

        let course = Course { config, task: &task, prepared, init: &init, store, control };
        let (training, train_seconds) = course.train(run.train_key())?;
        seconds.insert("train".to_owned(), train_seconds);
        let (mut prior, mut replay) = (None, None);
        if config.certify.kinds.iter().any(|kind| *kind != Kind::Full) {
            let (nearest, log, replay_seconds) = course.replay(run.prior_key(), &training)?;
            seconds.insert("replay".to_owned(), replay_seconds);
            (prior, replay) = (Some(nearest), Some(log));
        }

        let (net, prior) = (training.sgd.net(), prior.as_ref());
        let certifier = Certifier { task: &task, prepared, net, init: Some(&init), prior, seed: config.train.seed };
        let certificates = certifier.certify(&config.certify, control, &mut seconds)?;
        let began = Instant::now();
        let (train_error, test_error) = (certifier.train_error(), certifier.test_error(net));
        let prior_test_error = prior.and_then(|prior| certifier.test_error(prior.net()));
        seconds.insert("evaluate".to_owned(), began.elapsed().as_secs_f64());

        let record = Record {
            format: if run.fits_format_1() { 1 } else { Record::FORMAT },
            id: run.id.clone(),
            config: config.clone(),
            epochs: training.log.epochs,
            converged: training.log.converged,
            prior_epoch: replay.as_ref().map(|log| log.best_epoch),
            replay_epochs: replay.as_ref().map_or(0, |log| log.epochs),
            train_error,
            test_error,
            prior_test_error,
            scout_test_error: None,
            twin_test_error: None,
            commonest_class_error: Some(task.commonest_class_error()),
            class_errors: Vec::new(),
            certificates,
            seconds,
            curves: Curves {
                loss: training.log.losses.points().to_vec(),
                distance: replay.map(|log| log.distances.points().to_vec()).unwrap_or_default(),
            },
            classes: task.class_names().to_vec(),
            preprocessing: task.preprocessing().clone(),
            layout: data.layout().clone(),
            warnings,
            provenance: self.provenance(&run.facts.hash),
        };
        let nets = [(Subject::Net, net)].into_iter().chain(prior.map(|prior| (Subject::Prior, prior.net())));
        let nets = nets.map(|(subject, net)| (subject, net.weights().into())).collect();
        Ok(Outcome { record, nets, init: Some(init.weights().into()), split: None })
    }
}
