//! The trainings of a run: the net itself, the prefix replay, the scout and the twin.
//!
//! `nonvac-net` and `nonvac-coupling` do each epoch. This file adds checkpoints, progress and timing.

use std::collections::BTreeMap;
use std::time::Instant;

use nonvac_bounds::Subject;
use nonvac_core::Concern;
use nonvac_coupling::{EarlyScout, Epochs, Limits, Repeat, Replay, Resumable, ScoutRows, TwinRows};
use nonvac_experiment::{CouplingConfig, Run, StopOn, Store};
use nonvac_net::{AnyNet, Diverged, Init, PackedTask, Recipe, Stopping, Trainable, Training};

use crate::beside::with_scout;
use crate::bound::tangent::threshold;
use crate::checkpoint::Stage;
use crate::control::{Control, Progress, RunError};

/// What all the stages of a run have in common.
pub struct Stages<'a, N> {
    pub run: &'a Run,
    pub packed: &'a PackedTask,
    pub init: &'a Init<N>,
    pub recipe: Recipe,
    pub backend: &'a str,
    pub store: Option<&'a Store>,
    pub control: &'a Control<'a>,
    /// The time taken so far, by phase.
    pub seconds: BTreeMap<String, f64>,
}

impl<'a, N: Trainable> Stages<'a, N> {
    /// Trains the net on all rows. On a GPU the scout trains beside it, so that the two share their launches.
    pub fn train(&mut self, scout: Option<&mut EarlyScout<N>>) -> Result<Training<N>, RunError> {
        let (training, seconds) = match scout {
            Some(scout) if self.packed.batches().placement().trains_together() => {
                let (done, scout_seconds) =
                    with_scout(scout, &self.recipe, |before_epoch| self.train_net(before_epoch));
                self.add_time("train_scout", scout_seconds);
                done?
            }
            _ => self.train_net(&|| ())?,
        };
        self.add_time("train", seconds);
        Ok(training)
    }

    fn train_net(&self, before_epoch: &dyn Fn()) -> Result<(Training<N>, f64), RunError> {
        let train = &self.run.config.train;
        let rows = self.packed.whole();
        let on_train_set = train.stop_on == StopOn::TrainSet;
        let stopping = Stopping { loss: train.stop_loss, on_train_set, max_epochs: train.max_epochs };

        let is_finished = |training: &Training<N>| training.is_finished(stopping);
        let epoch = |training: &mut Training<N>| {
            before_epoch();
            let loss = training.advance(&rows, &self.recipe, stopping);
            let loss = loss.map_err(|diverged| self.explain(Subject::Net, diverged))?;
            (self.control.progress)(Progress::Training { epoch: training.log.epochs, loss: loss.into() });
            Ok(())
        };
        self.stage(self.run.train_key()).complete(Training::new(self.init), is_finished, epoch)
    }

    /// Replays the training on the prefix, to find the prior that is nearest to the `trained` net.
    pub fn replay(&mut self, trained: &Training<N>) -> Result<Replay<N>, RunError> {
        let config = &self.run.config;
        let prefix = self.packed.prefix();
        let CouplingConfig { max_epochs, patience, lag, .. } = config.coupling;

        // The replay comes nearest after about as many steps as the net took, and its epochs are shorter.
        let as_many_steps = (f64::from(trained.log.epochs) / config.prefix_share()) as u32;
        let expected = if patience == 0 { max_epochs } else { as_many_steps.saturating_add(patience).min(max_epochs) };
        let epoch = |replay: &mut Replay<N>| {
            replay.advance(&prefix, trained.net(), &self.recipe);
            let epoch = replay.log().epochs;
            (self.control.progress)(Progress::Replaying { epoch, expected: expected.max(epoch) });
            Ok(())
        };
        let start = Replay::new(self.init, &prefix, trained.net(), Limits { max_epochs, patience, lag });
        let (replay, seconds) = self.stage(self.run.prior_key()).complete(start, Replay::is_finished, epoch)?;
        self.add_time("replay", seconds);
        Ok(replay)
    }

    /// Trains the scout for the net's number of `epochs`. Its bounds pay for that number unless the settings fix it.
    pub fn scout(&mut self, early: EarlyScout<N>, epochs: u32) -> Result<Repeat<N, ScoutRows>, RunError> {
        let train = &self.run.config.train;
        let is_stated = train.has_fixed_epochs() && epochs == train.max_epochs;
        let paid = if is_stated { Epochs::Stated(epochs) } else { Epochs::Stopped(epochs) };
        let start = early.until(paid).map_err(|diverged| self.explain(Subject::Scout, diverged))?;

        let trained_beside_the_net = start.log().epochs > 0;
        if trained_beside_the_net {
            self.stage(self.run.weighted_key(epochs, start.row_weights())).offer(&start, start.is_finished())?;
        }
        self.repeat(Subject::Scout, start, epochs)
    }

    /// Picks γ, and trains the twin of a finished scout.
    pub fn twin(
        &mut self,
        scouting: &Repeat<N, ScoutRows>,
        net: Option<&AnyNet>,
    ) -> Result<Repeat<N, TwinRows>, RunError> {
        let began = Instant::now();
        let threshold = threshold(&self.run.config, net, &scouting.finished());
        self.add_time("threshold", began.elapsed().as_secs_f64());

        let began = Instant::now();
        let start = scouting.of_its_twin(self.packed, threshold);
        self.add_time("sure_rows", began.elapsed().as_secs_f64());
        self.repeat(Subject::Twin, start, scouting.log().epochs)
    }

    fn repeat<Rows: Clone>(
        &mut self,
        net: Subject,
        start: Repeat<N, Rows>,
        epochs: u32,
    ) -> Result<Repeat<N, Rows>, RunError> {
        let epoch = |repeat: &mut Repeat<N, Rows>| {
            repeat.advance(&self.recipe).map_err(|diverged| self.explain(net, diverged))?;
            (self.control.progress)(Progress::Coupling { net, epoch: repeat.log().epochs, epochs });
            Ok(())
        };
        let stage = self.stage(self.run.weighted_key(epochs, start.row_weights()));
        let (repeat, seconds) = stage.complete(start, Repeat::is_finished, epoch)?;
        self.add_time(&format!("train_{}", net.name()), seconds);
        Ok(repeat)
    }

    fn stage(&self, key: String) -> Stage<'a> {
        Stage { key, backend: self.backend, store: self.store, control: self.control }
    }

    fn add_time(&mut self, phase: &str, seconds: f64) {
        *self.seconds.entry(phase.to_owned()).or_default() += seconds;
    }

    /// Blames a cell that is far from the rest of its column if the data has one, and otherwise the learning rate.
    fn explain(&self, net: Subject, Diverged { epoch }: Diverged) -> RunError {
        let warnings = self.packed.task().warnings();
        match warnings.iter().find(|warning| warning.concern() == Concern::FarCell) {
            Some(cell) => RunError::Failed(format!("the {} diverged in epoch {epoch}: {cell}", net.title())),
            None => RunError::Diverged { net, epoch, learning_rate: self.recipe.learning_rate },
        }
    }
}
