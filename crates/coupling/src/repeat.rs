//! Trains a scout or a twin: the same training with each row's loss weighted, and weight 0 on the rows that certify.

use std::sync::Arc;

use nonvac_bounds::epoch_choices;
use nonvac_core::{NamedWeights, Split};
use nonvac_net::{AnyNet, Curve, Diverged, Init, Learner, Loaded, PackedTask, Recipe, Sketches, Trainable, Weighted};
use serde::{Deserialize, Serialize};

use crate::coupled::Coupled;
use crate::protocol::{ScoutRows, Threshold, TwinRows};
use crate::resume::Resumable;

/// The number of epochs T, and how it came about.
#[derive(Clone, Copy, Debug)]
pub enum Epochs {
    /// It was stated in advance, or fixed by the seen rows.
    Stated(u32),
    /// A stopping rule gave it. That rule looked at held-out rows, so the bound pays for the choice.
    Stopped(u32),
}

impl Epochs {
    /// The number itself.
    pub fn count(self) -> u32 {
        let (Self::Stated(epochs) | Self::Stopped(epochs)) = self;
        epochs
    }

    fn choices(self) -> u64 {
        match self {
            Self::Stated(_) => 1,
            Self::Stopped(epochs) => epoch_choices(epochs),
        }
    }
}

/// The part of a [`Repeat`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepeatLog {
    /// Epochs done.
    pub epochs: u32,
    /// The last batch's weighted loss, by epoch.
    pub losses: Curve,
    /// The weights by epoch, if the recipe asks.
    #[serde(default, skip_serializing_if = "Sketches::is_empty")]
    pub sketches: Sketches,
}

/// The training of a scout or a twin between two epochs. It makes its own row weights, and takes no other rows:
///
/// ```compile_fail,E0616
/// use nonvac_coupling::{Repeat, ScoutRows};
/// fn leak(repeat: &mut Repeat<nonvac_net::Net, ScoutRows>, packed: &nonvac_net::PackedTask) {
///     repeat.weighted = packed.weighted(&[1.0; 100]).into();
/// }
/// ```
#[derive(Clone)]
pub struct Repeat<N, Rows> {
    rows: Rows,
    weighted: Arc<Loaded<Weighted>>,
    row_weights: Vec<f32>,
    learner: Learner<N>,
    init: Init<N>,
    epochs: u32,
    log: RepeatLog,
}

impl<N: Trainable, Rows: Clone> Repeat<N, Rows> {
    fn new(rows: Rows, row_weights: Vec<f32>, init: &Init<N>, packed: &PackedTask, epochs: u32) -> Self {
        let weighted = packed.weighted(&row_weights).into();
        let learner = Learner::new(init.net());
        Self { rows, weighted, row_weights, learner, init: init.clone(), epochs, log: RepeatLog::default() }
    }

    /// One for each training row.
    pub fn row_weights(&self) -> &[f32] {
        &self.row_weights
    }

    /// Whether no epoch is left.
    pub fn is_finished(&self) -> bool {
        self.log.epochs >= self.epochs
    }

    /// Runs the next epoch, if one is left.
    pub fn advance(&mut self, recipe: &Recipe) -> Result<(), Diverged> {
        if self.is_finished() {
            return Ok(());
        }
        let (loss, moved) = self.learner.epoch_and_distance(&self.weighted, recipe, self.init.net());
        self.log.epochs += 1;
        self.log.losses.push(self.log.epochs, loss);
        if !(loss.is_finite() && moved.is_finite()) {
            return Err(Diverged { epoch: self.log.epochs });
        }
        if recipe.is_sketched {
            self.log.sketches.push(self.learner.net());
        }
        Ok(())
    }

    /// The scout or the twin, after the last epoch.
    pub fn finished(&self) -> Coupled<Rows> {
        assert!(self.is_finished(), "only T was paid for, and no earlier epoch");
        Coupled { net: AnyNet::new(self.learner.net()), rows: self.rows.clone() }
    }
}

impl<N: Trainable> Repeat<N, ScoutRows> {
    /// Starts the twin of the finished scout.
    pub fn of_its_twin(&self, packed: &PackedTask, threshold: Threshold) -> Repeat<N, TwinRows> {
        let rows = self.finished().as_twin(packed.batches(), threshold).rows;
        let row_weights = rows.weights();
        Repeat::new(rows, row_weights, &self.init, packed, self.epochs)
    }
}

/// A scout that trains beside the main run, before their number of epochs is known.
///
/// Under a stopping rule, that number can depend on held-out rows. The bound must allow for that, so an `EarlyScout`
/// gives no net until [`EarlyScout::until`] has been told the count.
pub struct EarlyScout<N> {
    repeat: Repeat<N, ScoutRows>,
    diverged: Option<Diverged>,
}

impl<N: Trainable> EarlyScout<N> {
    /// Before the first epoch.
    pub fn new(init: &Init<N>, packed: &PackedTask, split: Split) -> Self {
        assert!(split.all().inputs().is_same(packed.batches().inputs()), "the split is of other rows");
        // Until the epochs are known, the scout has more choices than any bound could pay for.
        let rows = ScoutRows::claimed(split, u64::MAX);
        let row_weights = rows.weights();
        Self { repeat: Repeat::new(rows, row_weights, init, packed, u32::MAX), diverged: None }
    }

    /// Runs the next epoch, unless it has diverged.
    pub fn advance(&mut self, recipe: &Recipe) {
        if self.diverged.is_none() {
            self.diverged = self.repeat.advance(recipe).err();
        }
    }

    /// The scout so far, which is to train for so many `epochs` in all. It must not have gone past them.
    pub fn until(mut self, epochs: Epochs) -> Result<Repeat<N, ScoutRows>, Diverged> {
        assert!(self.repeat.log.epochs <= epochs.count(), "only T was paid for, and no later epoch");
        if let Some(diverged) = self.diverged {
            return Err(diverged);
        }
        self.repeat.rows.choices = epochs.choices();
        self.repeat.epochs = epochs.count();
        Ok(self.repeat)
    }
}

impl<N: Trainable, Rows: Clone> Resumable for Repeat<N, Rows> {
    type Log = RepeatLog;

    fn log(&self) -> &RepeatLog {
        &self.log
    }

    fn saved(&self) -> Vec<NamedWeights> {
        self.learner.weights_and_state()
    }

    fn resumed(&self, log: RepeatLog, saved: Vec<NamedWeights>) -> Option<Self> {
        if log.epochs > self.epochs {
            return None;
        }
        let learner = Learner::resume(self.init.net(), saved, log.epochs)?;
        Some(Self { learner, log, ..self.clone() })
    }
}
