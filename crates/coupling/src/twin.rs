//! The scout and the twin: the same training with each row's loss weighted, and weight 0 on the rows that certify.

use nonvac_bounds::{Strata, THRESHOLDS, epoch_choices};
use nonvac_core::{Parameters, Rows, Split};
use nonvac_net::{Curve, Diverged, Init, Learner, Loaded, Net, PackedTask, Predictions, Recipe, Weighted};
use serde::{Deserialize, Serialize};

use crate::resume::Resumable;

/// The number of epochs T, and how it came about.
#[derive(Clone, Copy, Debug)]
pub enum Epochs {
    /// It was stated in advance, or fixed by the seen rows.
    Stated(u32),
    /// A stopping rule gave it, and looked at held-out rows.
    Stopped(u32),
}

impl Epochs {
    /// T.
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

/// The lead γ above which a row is sure, and how it came about.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    value: f64,
    choices: u64,
}

impl Threshold {
    /// One that was stated in advance.
    pub fn stated(value: f64) -> Self {
        Self { value, choices: 1 }
    }

    /// The value of the grid that is nearest to `wanted`, however that was found. It pays for the whole grid.
    pub fn picked(wanted: f64) -> Self {
        let nearer = |a: f64, b: f64| if (b - wanted).abs() < (a - wanted).abs() { b } else { a };
        Self { value: THRESHOLDS.into_iter().fold(THRESHOLDS[0], nearer), choices: THRESHOLDS.len() as u64 }
    }
}

/// A net that has seen no held-out row.
#[derive(Clone, Debug)]
pub struct Scout {
    net: Net,
    split: Split,
    choices: u64,
}

impl Scout {
    /// A net made elsewhere. That it never saw the held-out rows, and the count, are the caller's claim.
    pub fn claimed(net: Net, split: Split, candidates: u64) -> Self {
        Self { net, split, choices: candidates }
    }

    /// The net, as it is stored.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// The rows that it has and has not seen.
    pub fn split(&self) -> &Split {
        &self.split
    }

    /// What its epochs cost.
    pub fn choices(&self) -> u64 {
        self.choices
    }

    /// The scout as its own twin: it has seen no sure held-out row either.
    pub fn as_twin(&self, packed: &PackedTask, threshold: Threshold) -> Twin {
        let all = self.split.all();
        assert!(all.inputs().is_same(packed.task().train().inputs()), "the split is of other rows");
        let sure = Predictions::new(&self.net, packed.batches()).leads_by(threshold.value, all.labels());
        let held_out = sure.iter().zip(self.split.mask()).filter(|(_, is_held_out)| **is_held_out);
        let strata = Strata {
            held_out: held_out.clone().count() as u64,
            unsure: held_out.filter(|(is_sure, _)| !**is_sure).count() as u64,
            threshold: threshold.value,
            choices: self.choices.saturating_mul(threshold.choices),
        };
        Twin { net: self.net.clone(), split: self.split.clone(), sure, strata }
    }
}

/// A net that has seen no held-out row that the scout was sure of.
#[derive(Clone, Debug)]
pub struct Twin {
    net: Net,
    split: Split,
    sure: Vec<bool>,
    strata: Strata,
}

impl Twin {
    /// The net, as it is stored.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// The rows that are not held out.
    pub fn seen(&self) -> Rows {
        self.split.seen()
    }

    /// For each training row, whether the scout was sure of it.
    pub fn sure(&self) -> &[bool] {
        &self.sure
    }

    /// The rows that it has not seen.
    pub fn sure_held_out(&self) -> Rows {
        let rows = (0..).zip(self.sure.iter().zip(self.split.mask()));
        let rows: Vec<u32> = rows.filter(|(_, (sure, held_out))| **sure && **held_out).map(|(row, _)| row).collect();
        self.split.all().select(&rows)
    }

    /// The counts, and what the epochs and γ cost.
    pub fn strata(&self) -> Strata {
        self.strata
    }
}

/// The part of a [`Repeat`] that is not tensors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RepeatLog {
    /// Epochs done.
    pub epochs: u32,
    /// The last batch's weighted loss, by epoch.
    pub losses: Curve,
}

/// Marks the training of a scout.
#[derive(Clone, Debug)]
pub struct ForScout(Scout);

/// Marks the training of a twin.
#[derive(Clone, Debug)]
pub struct ForTwin(Twin);

/// The training of a scout or a twin between two epochs. It makes its own row weights, and takes no other rows:
///
/// ```compile_fail,E0616
/// use nonvac_coupling::{ForScout, Repeat};
/// fn leak(repeat: &mut Repeat<ForScout>, packed: &nonvac_net::PackedTask) {
///     repeat.rows = packed.weighted(&[1.0; 100]).into();
/// }
/// ```
#[derive(Clone)]
pub struct Repeat<Role> {
    /// The result, but for its net.
    role: Role,
    rows: std::sync::Arc<Loaded<Weighted>>,
    row_weights: Vec<f32>,
    learner: Learner,
    init: Init,
    epochs: u32,
    log: RepeatLog,
}

/// The twin's weight on each row. Sure held-out rows get 0, and sure seen rows stand in for them. Unsure rows get 1.
pub fn row_weights(held_out: &[bool], sure: &[bool]) -> Vec<f32> {
    let rows = || sure.iter().zip(held_out);
    let sure_seen = rows().filter(|(sure, held_out)| **sure && !**held_out).count();
    let stand_in = (sure.iter().filter(|sure| **sure).count() as f64 / sure_seen.max(1) as f64) as f32;
    let weight = |row| match row {
        (false, _) => 1.0,
        (true, false) => stand_in,
        (true, true) => 0.0,
    };
    rows().map(|(sure, held_out)| weight((*sure, *held_out))).collect()
}

impl<Role> Repeat<Role> {
    fn new(role: Role, init: &Init, packed: &PackedTask, row_weights: Vec<f32>, epochs: u32) -> Self {
        let (rows, learner) = (packed.weighted(&row_weights).into(), Learner::new(init));
        Self { role, rows, row_weights, learner, init: init.clone(), epochs, log: RepeatLog::default() }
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
        let loss = self.learner.epoch(&self.rows, recipe);
        self.log.epochs += 1;
        self.log.losses.push(self.log.epochs, loss);
        let is_sound = loss.is_finite() && self.learner.distance(&self.rows, &self.init).is_finite();
        if is_sound { Ok(()) } else { Err(Diverged { epoch: self.log.epochs }) }
    }

    fn finished_net(&self) -> Net {
        assert!(self.is_finished(), "only T was paid for, and no earlier epoch");
        self.learner.net().as_stored()
    }
}

impl Repeat<ForScout> {
    /// Starts a scout, for which every row counts as sure.
    pub fn of_scout(init: &Init, packed: &PackedTask, split: Split, epochs: Epochs) -> Self {
        assert!(split.all().inputs().is_same(packed.task().train().inputs()), "the split is of other rows");
        let row_weights = row_weights(split.mask(), &vec![true; split.mask().len()]);
        let scout = Scout { net: Net::clone(init), split, choices: epochs.choices() };
        Self::new(ForScout(scout), init, packed, row_weights, epochs.count())
    }

    /// The scout, after the last epoch.
    pub fn scout(&self) -> Scout {
        Scout { net: self.finished_net(), ..self.role.0.clone() }
    }

    /// Starts the twin of the finished scout.
    pub fn of_its_twin(&self, packed: &PackedTask, threshold: Threshold) -> Repeat<ForTwin> {
        let twin = self.scout().as_twin(packed, threshold);
        let row_weights = row_weights(twin.split.mask(), &twin.sure);
        Repeat::new(ForTwin(twin), &self.init, packed, row_weights, self.epochs)
    }
}

/// A scout that trains before its T is known. It gives no net, and only a [`Repeat`] that pays for T can.
pub struct EarlyScout {
    repeat: Repeat<ForScout>,
    diverged: Option<Diverged>,
}

impl EarlyScout {
    /// Before the first epoch.
    pub fn new(init: &Init, packed: &PackedTask, split: Split) -> Self {
        Self { repeat: Repeat::of_scout(init, packed, split, Epochs::Stopped(u32::MAX)), diverged: None }
    }

    /// Runs the next epoch, unless it has diverged.
    pub fn advance(&mut self, recipe: &Recipe) {
        self.diverged = self.diverged.or_else(|| self.repeat.advance(recipe).err());
    }

    /// The scout so far, with T fixed. It must not have gone past T.
    pub fn until(self, epochs: Epochs) -> Result<Repeat<ForScout>, Diverged> {
        assert!(self.repeat.log.epochs <= epochs.count(), "only T was paid for, and no later epoch");
        let role = ForScout(Scout { choices: epochs.choices(), ..self.repeat.role.0 });
        self.diverged.map_or(Ok(Repeat { role, epochs: epochs.count(), ..self.repeat }), Err)
    }
}

impl Repeat<ForTwin> {
    /// The twin, after the last epoch.
    pub fn twin(&self) -> Twin {
        Twin { net: self.finished_net(), ..self.role.0.clone() }
    }
}

impl<Role: Clone> Resumable for Repeat<Role> {
    type Log = RepeatLog;

    fn log(&self) -> &RepeatLog {
        &self.log
    }

    fn saved(&self) -> Vec<Parameters> {
        self.learner.versions()
    }

    fn resumed(&self, log: RepeatLog, saved: Vec<Parameters>) -> Option<Self> {
        let learner = Learner::resume(&self.init, saved, log.epochs).filter(|_| log.epochs <= self.epochs)?;
        Some(Self { learner, log, ..self.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sure_seen_rows_stand_in_for_sure_held_out_ones() {
        let held_out = [true, true, false, false, false];
        assert_eq!(row_weights(&held_out, &[true, false, true, true, false]), [0.0, 1.0, 1.5, 1.5, 1.0]);
        assert_eq!(row_weights(&held_out, &[true, false, false, false, false]), [0.0, 1.0, 1.0, 1.0, 1.0]);
    }
}
