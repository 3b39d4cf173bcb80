//! Rough estimates of a run's time and memory, from its settings alone.
//!
//! Shards are balanced by these, so they must come out alike on every machine: plain arithmetic, and no measurement.

use nonvac_bounds::Kind;
use nonvac_experiment::Run;

/// On one core, for each row, feature and hidden unit of an epoch.
const SECONDS_PER_PRODUCT: f64 = 1.2e-11;
/// MNIST takes about 16 epochs of 300 steps at a learning rate of 0.01 with momentum 0.9. That product varies little.
const STEPS_TIMES_RATE: f64 = 16.0 * 300.0 * 0.1;
/// Reading, writing and syncing, however small the run.
const LEAST_SECONDS: f64 = 0.05;
/// All of a run's certificates cost about as much as this many epochs.
pub(crate) const CERTIFICATE_EPOCHS: f64 = 12.0;

/// Epochs of training.
pub(crate) fn epochs(run: &Run) -> f64 {
    let (data, train) = (&run.config.data, &run.config.train);
    let cap = f64::from(train.max_epochs);
    if train.stop_loss == 0.0 || data.relabel > 0.0 {
        return cap;
    }
    let steps = STEPS_TIMES_RATE * (1.0 - train.momentum) / train.learning_rate;
    (steps / data.train_rows.div_ceil(train.batch_size) as f64).clamp(1.0, cap)
}

/// Epochs of replay, after so many of training.
pub(crate) fn replay_epochs(run: &Run, epochs: f64) -> f64 {
    let coupling = &run.config.coupling;
    match coupling.patience {
        _ if run.config.certify.kinds == [Kind::Full] => 0.0,
        0 => coupling.max_epochs.into(),
        _ => (epochs / coupling.prefix).min(coupling.max_epochs.into()),
    }
}

/// Seconds on one core.
pub(crate) fn seconds(run: &Run) -> f64 {
    let epochs = epochs(run);
    let all_epochs = epochs + replay_epochs(run, epochs) * run.config.coupling.prefix + CERTIFICATE_EPOCHS;
    LEAST_SECONDS + all_epochs * cells(run) * run.config.model.width.next_multiple_of(16) as f64 * SECONDS_PER_PRODUCT
}

/// Bytes that the run holds alone.
pub(crate) fn working_bytes(run: &Run) -> f64 {
    let (width, features) = (run.config.model.width as f64, run.facts.features as f64);
    // The start, the net, the replay and its best, their velocities, and checkpoints and files on their way out.
    let weights = 12.0 * 4.0 * width * (features + run.facts.classes as f64);
    let batch = run.config.train.batch_size.min(run.config.data.train_rows).max(1024) as f64;
    let hidden = 8.0 * 4.0 * width * batch;
    let shapes_noise = run.config.certify.kinds.contains(&Kind::Margin) && features <= 4096.0;
    weights + hidden + if shapes_noise { 5.0 * 8.0 * features * features } else { 0.0 }
}

/// Bytes of the packed batches, which runs with the same inputs and batch size share.
pub(crate) fn packed_bytes(run: &Run) -> f64 {
    9.0 * cells(run)
}

fn cells(run: &Run) -> f64 {
    run.config.data.train_rows as f64 * run.facts.features as f64
}
