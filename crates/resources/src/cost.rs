//! Rough estimates of a run's time and memory, from its settings and the size of its data.
//!
//! Shards are balanced by these, so they must come out alike on every machine: plain arithmetic, and no measurement.

use nonvac_bounds::{Kind, Reference};
use nonvac_data::{Convolution, Named};
use nonvac_experiment::{OptimiserName, Run};

/// On one core, for each row, input and hidden unit of an epoch.
const SECONDS_PER_PRODUCT: f64 = 1.2e-11;
/// The same for the later layers, whose inputs have no zeros to skip.
const SECONDS_PER_DENSE_PRODUCT: f64 = 1.5e-10;
/// The same for a convolution, at each position.
const SECONDS_PER_FILTER_PRODUCT: f64 = 3e-11;
/// For each row and hidden unit.
const SECONDS_PER_UNIT: f64 = 3e-9;
/// For each row and class.
const SECONDS_PER_CLASS: f64 = 1e-8;
/// For each weight and step.
const SECONDS_PER_UPDATE: f64 = 5e-10;
/// For each weight of each net: drawing, copying, hashing and writing it.
const SECONDS_PER_WEIGHT: f64 = 2e-7;
/// An eigendecomposition takes this times the cube of its size.
const SECONDS_PER_CUBE: f64 = 3.5e-10;
/// MNIST takes about 16 epochs of 300 steps at a learning rate of 0.01 with momentum 0.9. That product varies little.
const STEPS_TIMES_RATE: f64 = 16.0 * 300.0 * 0.1;
/// Reading, writing and syncing, however small the run.
const LEAST_SECONDS: f64 = 0.05;
/// Above this many features the noise is not shaped, and there is no eigendecomposition.
const MOST_SHAPED_FEATURES: f64 = 4096.0;
/// The same for the units of a hidden layer.
const MOST_SHAPED_UNITS: f64 = 2048.0;
/// Packing leaves out blocks of zeros, which are over half of MNIST. Other data is taken to have none.
const MNIST_SHARE_KEPT: f64 = 0.45;
/// Reshuffled rows are packed again, so many at a time.
const RESHUFFLED_ROWS: f64 = 8192.0;
/// All of a run's certificates cost about as much as this many epochs.
pub(crate) const CERTIFICATE_EPOCHS: f64 = 12.0;

/// What a run takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RunCost {
    /// On one core.
    pub seconds: f64,
    /// The memory that the run holds alone.
    pub working_bytes: f64,
    /// The memory of its packed rows.
    pub packed_bytes: f64,
    /// Equal for runs that share those.
    pub(crate) packing: String,
    /// Whether standardising fills in the zeros of sparse rows.
    pub(crate) fills_zeros: bool,
}

impl RunCost {
    /// `stored_values` counts the training values that are not zero, if the data is kept sparse.
    pub fn of(run: &Run, stored_values: Option<usize>) -> Self {
        let sizes = Sizes::of(run, stored_values);
        Self {
            seconds: seconds(run, &sizes),
            working_bytes: working_bytes(run, &sizes),
            packed_bytes: sizes.packed_bytes(run),
            packing: format!("{} {}", run.config.preparation().inputs_key(&run.facts), run.config.train.batch_size),
            fills_zeros: stored_values.is_some() && run.config.data.standardise,
        }
    }

    /// The same in a GPU's memory, where rows are dense, and are uploaded again whenever they are reshuffled.
    pub(crate) fn on_gpu(&self, run: &Run) -> Self {
        let bytes = |rows: usize| 4.0 * rows as f64 * run.facts.features as f64;
        let rows = run.config.data.train_rows;
        let reshuffled = if run.config.train.reshuffle { bytes(rows) } else { 0.0 };
        Self {
            working_bytes: self.working_bytes + reshuffled,
            packed_bytes: bytes(rows + run.facts.test_rows + run.facts.unlabelled_rows),
            ..self.clone()
        }
    }

    /// The memory that it needs when nothing runs beside it.
    pub fn bytes(&self) -> f64 {
        self.working_bytes + self.packed_bytes
    }
}

struct Sizes {
    rows: f64,
    features: f64,
    convolution: Option<Convolution>,
    /// For sparse rows, the mean number of values that are not zero.
    sparse_row: Option<f64>,
    /// Rounded up to whole vectors.
    width: f64,
    depth: f64,
    outputs: f64,
}

impl Sizes {
    fn of(run: &Run, stored_values: Option<usize>) -> Self {
        let (data, model, facts) = (&run.config.data, &run.config.model, &run.facts);
        Self {
            rows: data.train_rows as f64,
            features: facts.features as f64,
            convolution: run.config.convolution(),
            sparse_row: stored_values
                .filter(|_| !data.standardise && data.shift == 0.0)
                .map(|values| values as f64 / facts.rows.max(1) as f64),
            width: model.width.next_multiple_of(16) as f64,
            depth: model.depth as f64,
            outputs: if data.binary { 1.0 } else { facts.classes as f64 },
        }
    }

    /// The inputs of a hidden unit, and how many values each unit passes on.
    fn unit_ends(&self) -> (f64, f64) {
        self.convolution.map_or((self.features, 1.0), |it| (it.patch_len() as f64, it.regions() as f64))
    }

    fn later_weights(&self) -> f64 {
        self.width * ((self.depth - 1.0) * self.width + self.unit_ends().1 * self.outputs)
    }

    /// How often a hidden unit is applied to a row.
    fn positions(&self) -> f64 {
        self.convolution.map_or(1.0, |it| it.positions() as f64)
    }

    fn weights(&self) -> f64 {
        self.width * self.unit_ends().0 + self.later_weights()
    }

    /// Training rows are packed for both directions, and the others for one.
    fn packed_bytes(&self, run: &Run) -> f64 {
        let others = (run.facts.test_rows + run.facts.unlabelled_rows) as f64;
        (2.0 * self.rows + others) * self.packed_row_bytes(run)
    }

    /// For one direction. A value of a sparse row seldom shares its block of four.
    fn packed_row_bytes(&self, run: &Run) -> f64 {
        if self.convolution.is_some() {
            return 0.0;
        }
        let data = &run.config.data;
        let is_plain_mnist = run.facts.hash == Named::Mnist.facts().hash && !data.standardise && data.shift == 0.0;
        let dense = 4.5 * if is_plain_mnist { MNIST_SHARE_KEPT } else { 1.0 };
        self.sparse_row.map_or(dense * self.features, |values| 19.0 * values)
    }

    /// The size of each eigendecomposition that shapes a certificate's noise.
    fn decompositions(&self, run: &Run) -> Vec<f64> {
        let has = |kind| run.config.certify.kinds.contains(&kind);
        let (unit_inputs, passed_on) = self.unit_ends();
        let widest = if self.convolution.is_some() { unit_inputs.max(self.width * passed_on) } else { unit_inputs };
        let inputs = Some(widest).filter(|&size| size <= MOST_SHAPED_FEATURES);
        let units = Some(self.width).filter(|&size| size <= MOST_SHAPED_UNITS);
        // Picking the threshold takes a first look at `tangent`.
        let looks = if run.config.twin.threshold.is_none() { 2 } else { 1 };
        let of_tangent: Vec<f64> =
            inputs.into_iter().chain(units.into_iter().cycle().take(2 * self.depth as usize)).collect();
        let mut sizes = if has(Kind::Tangent) { of_tangent.repeat(looks) } else { Vec::new() };
        sizes.extend(inputs.filter(|_| has(Kind::Margin)));
        sizes
    }
}

/// Epochs of training.
pub(crate) fn epochs(run: &Run) -> f64 {
    let (data, train) = (&run.config.data, &run.config.train);
    let cap = f64::from(train.max_epochs);
    if train.has_fixed_epochs() || data.relabel > 0.0 {
        return cap;
    }
    // Adam at 0.001 moves about as fast as SGD at 0.01 with momentum 0.9.
    let slowness = if train.optimiser == OptimiserName::Adam { 0.01 } else { 1.0 - train.momentum };
    let steps = STEPS_TIMES_RATE * slowness / train.learning_rate;
    (steps / data.train_rows.div_ceil(train.batch_size) as f64).clamp(1.0, cap)
}

/// Epochs of replay, after so many of training.
pub(crate) fn replay_epochs(run: &Run, epochs: f64) -> f64 {
    let coupling = &run.config.coupling;
    match coupling.patience {
        _ if !run.config.certify.needs(Reference::Prefix) => 0.0,
        0 => coupling.max_epochs.into(),
        _ => (epochs / run.config.prefix_share()).min(coupling.max_epochs.into()),
    }
}

/// How many nets are trained for the full number of epochs: the net, the scout and the twin.
pub(crate) fn trainings(run: &Run) -> f64 {
    let config = &run.config;
    let nets = [!config.twin.delivered, config.certify.needs(Reference::Scout), config.certify.needs(Reference::Twin)];
    nets.into_iter().map(f64::from).sum()
}

fn seconds(run: &Run, sizes: &Sizes) -> f64 {
    let (config, Sizes { rows, features, width, .. }) = (&run.config, sizes);
    let first_layer = match sizes.sparse_row {
        _ if sizes.convolution.is_some() => {
            sizes.positions() * sizes.unit_ends().0 * width * SECONDS_PER_FILTER_PRODUCT
        }
        Some(values) => values * width * 4.0 * SECONDS_PER_DENSE_PRODUCT,
        None => features * width * SECONDS_PER_PRODUCT,
    };
    let row = first_layer
        + sizes.later_weights() * SECONDS_PER_DENSE_PRODUCT
        + sizes.depth * width * sizes.positions() * SECONDS_PER_UNIT
        + sizes.outputs * SECONDS_PER_CLASS;
    let update =
        sizes.weights() * SECONDS_PER_UPDATE * if config.train.optimiser == OptimiserName::Adam { 4.0 } else { 1.0 };
    let epoch = rows * row + (rows / config.train.batch_size as f64).ceil() * update;

    let trained = if config.certify.claim.is_some() { 0.0 } else { epochs(run) };
    let all_epochs = trained * trainings(run) + replay_epochs(run, trained) * config.prefix_share();
    let decomposition = |size: f64| size * size * (size * SECONDS_PER_CUBE + rows * SECONDS_PER_PRODUCT);
    let certificates =
        CERTIFICATE_EPOCHS * rows * row + sizes.decompositions(run).into_iter().map(decomposition).sum::<f64>();
    LEAST_SECONDS + nets(run) * sizes.weights() * SECONDS_PER_WEIGHT + all_epochs * epoch + certificates
}

/// The nets that a run stores, with its initialisation.
fn nets(run: &Run) -> f64 {
    1.0 + trainings(run) + f64::from(run.config.certify.needs(Reference::Prefix))
}

fn working_bytes(run: &Run, sizes: &Sizes) -> f64 {
    let config = &run.config;
    let moments = if config.train.optimiser == OptimiserName::Adam { 2.0 } else { 1.0 };
    // Each net is held for computing, for returning and as a file. The one in training also has the optimiser's
    // state, and a checkpoint on its way out. `tangent` takes three nets in double precision.
    let doubled = 6.0 * f64::from(config.certify.kinds.contains(&Kind::Tangent));
    let weights = 4.0 * sizes.weights() * (3.0 * nets(run) + 2.0 * (1.0 + moments) + doubled);
    let batch = config.train.batch_size.min(config.data.train_rows).max(1024) as f64;
    let hidden = 8.0 * 4.0 * batch * (sizes.depth * sizes.width + sizes.outputs);
    let by_row = 200.0 * (sizes.rows + run.facts.test_rows as f64);
    let largest = sizes.decompositions(run).into_iter().fold(0.0, f64::max);
    let reshuffled_rows = if config.train.reshuffle { sizes.rows.min(RESHUFFLED_ROWS) } else { 0.0 };
    let reshuffled = 2.0 * reshuffled_rows * sizes.packed_row_bytes(run);
    // For `tangent`, each of several threads holds an image's patches, a product for each two regions, and two copies
    // of the filters' gradient for each class.
    let image = sizes.convolution.map_or(0.0, |it| {
        let (patch, regions) = sizes.unit_ends();
        let patches = it.positions() as f64 * (3.0 * patch + 6.0 * sizes.width + 256.0);
        let gradients = 2.0 * sizes.outputs * patch * sizes.width;
        64.0 * (patches + regions * (regions + patch * patch) + gradients)
    });
    weights + image + hidden + by_row + reshuffled + 5.0 * 8.0 * largest * largest
}

#[cfg(test)]
mod tests {
    use nonvac_data::Facts;

    use super::*;
    use crate::mnist_plan;

    fn run_on(change: impl Fn(&mut Facts), overrides: &[&str]) -> Run {
        let mut run = mnist_plan(overrides).runs()[0].clone();
        change(&mut run.facts);
        run
    }

    #[test]
    fn every_part_of_a_run_is_paid_for() {
        let cost = |overrides: &[&str]| {
            let fixed = ["train.stop_loss=0", "train.max_epochs=10", "certify.kinds=test"];
            RunCost::of(&run_on(|_| {}, &[&fixed, overrides].concat()), None)
        };
        let plain = cost(&[]);
        for more in ["model.depth=3", "train.optimiser=adam", "certify.kinds=scout", "certify.kinds=margin"] {
            assert!(cost(&[more]).seconds > plain.seconds && cost(&[more]).bytes() > plain.bytes(), "{more}");
        }
        assert!(cost(&["certify.kinds=twin"]).seconds > cost(&["certify.kinds=scout"]).seconds);
    }

    #[test]
    fn many_classes_need_at_least_a_batch_of_their_scores() {
        let run = run_on(|facts| (facts.features, facts.classes) = (4, 10_000), &[]);
        assert!(RunCost::of(&run, None).working_bytes > 4.0 * 1024.0 * 10_000.0);
    }

    #[test]
    fn the_eigendecomposition_of_four_thousand_features_takes_many_seconds() {
        let run = run_on(|facts| facts.features = 4000, &["data.train_rows=100", "train.max_epochs=1"]);
        assert!(RunCost::of(&run, None).seconds > 10.0);
    }

    #[test]
    fn sparse_rows_cost_their_stored_values() {
        let run = run_on(|facts| (facts.features, facts.hash) = (50_000, String::new()), &[]);
        let (dense, sparse) = (RunCost::of(&run, None), RunCost::of(&run, Some(60_000 * 75)));
        assert!(dense.packed_bytes > 4.0 * 60_000.0 * 50_000.0 && sparse.packed_bytes < 2e8);
        assert!(sparse.seconds < dense.seconds);
    }

    #[test]
    fn standardised_sparse_rows_cost_all_their_values() {
        let run = run_on(|facts| facts.features = 50_000, &["data.standardise=true", "certify.kinds=test"]);
        assert!(RunCost::of(&run, Some(60_000 * 75)).packed_bytes > 4.0 * 60_000.0 * 50_000.0);
    }
}
