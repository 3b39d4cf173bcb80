//! Rough estimates of a run's time and memory, from its settings and the size of its data.
//!
//! Shards are balanced by these, so they must come out alike on every machine: plain arithmetic, and no measurement.

use nonvac_bounds::{Kind, Reference};
use nonvac_core::{Named, Shape};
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
/// No more of a convolution's pooled values are decomposed.
const MOST_SHAPED_POOLED: usize = 1024;
/// A convolution's `tangent` keeps a gradient and the pooled values of so many seen rows.
const SHAPING_ROWS: f64 = 2048.0;
/// The threads of one run that memory is allowed for.
const THREADS: f64 = 8.0;
/// Packing leaves out blocks of zeros, which are over half of MNIST. Other data is taken to have none.
const MNIST_SHARE_KEPT: f64 = 0.45;
/// Reshuffled rows are packed again, so many at a time.
const RESHUFFLED_ROWS: f64 = 8192.0;
/// The kernels compute whole vectors of so many units.
const VECTOR: usize = 16;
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
        let data = &run.config.data;
        let shape = padded_shape(run);
        let stays_sparse = !data.standardise && data.shift == 0.0;
        let sparse_row = stored_values.filter(|_| stays_sparse).map(|all| all as f64 / run.facts.rows.max(1) as f64);
        let row_bytes = packed_row_bytes(run, sparse_row);
        // Training rows are packed for both directions, and the others for one.
        let packed_rows = 2 * data.train_rows + run.facts.test_rows + run.facts.unlabelled_rows;
        Self {
            seconds: seconds(run, &shape, sparse_row),
            working_bytes: working_bytes(run, &shape, row_bytes),
            packed_bytes: packed_rows as f64 * row_bytes,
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

/// The run's net, with its hidden layers rounded up to whole vectors.
fn padded_shape(run: &Run) -> Shape {
    let mut config = run.config.clone();
    config.model.width = config.model.width.next_multiple_of(VECTOR);
    config.shape(run.facts.features, if config.data.binary { 1 } else { run.facts.classes })
}

/// The weights of the layers from `first` on.
fn weights_from(first: usize, shape: &Shape) -> f64 {
    shape.layers[first..].iter().map(|layer| layer.inputs as f64 * layer.outputs as f64).sum()
}

fn hidden_widths(shape: &Shape) -> impl Iterator<Item = f64> {
    shape.layers[..shape.hidden_layers()].iter().map(|layer| layer.outputs as f64)
}

/// For one direction. `sparse_row` is the mean number of values in a sparse row, which seldom share a block of four.
fn packed_row_bytes(run: &Run, sparse_row: Option<f64>) -> f64 {
    if run.config.convolution().is_some() {
        return 0.0;
    }
    if let Some(values) = sparse_row {
        return 19.0 * values;
    }
    let data = &run.config.data;
    let is_plain_mnist = run.facts.hash == Named::Mnist.facts().hash && !data.standardise && data.shift == 0.0;
    let share_kept = if is_plain_mnist { MNIST_SHARE_KEPT } else { 1.0 };
    4.5 * share_kept * run.facts.features as f64
}

/// The size of each eigendecomposition that shapes a certificate's noise.
fn decompositions(run: &Run, shape: &Shape) -> Vec<f64> {
    let widest_input = match shape.convolution {
        Some(_) => shape.layers[0].inputs.max(shape.layers[1].inputs.min(MOST_SHAPED_POOLED)),
        None => shape.layers[0].inputs,
    };
    let of_inputs = Some(widest_input as f64).filter(|&size| size <= MOST_SHAPED_FEATURES);

    let kinds = &run.config.certify.kinds;
    let mut sizes = Vec::new();
    if kinds.contains(&Kind::Tangent) {
        sizes.extend(of_inputs);
        for width in hidden_widths(shape).filter(|&width| width <= MOST_SHAPED_UNITS) {
            sizes.extend([width, width]);
        }
        // Picking the threshold takes a first look at `tangent`.
        if run.config.twin.threshold.is_none() {
            sizes = sizes.repeat(2);
        }
    }
    if kinds.contains(&Kind::Margin) {
        sizes.extend(of_inputs);
    }
    sizes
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

/// What one row takes in one epoch.
fn row_seconds(shape: &Shape, sparse_row: Option<f64>) -> f64 {
    let inputs = shape.layers[0].inputs as f64;
    let units = shape.layers[0].outputs.next_multiple_of(VECTOR) as f64;
    // How often a hidden unit is applied to a row.
    let positions = shape.convolution.map_or(1.0, |convolution| convolution.positions() as f64);
    let first_layer = match sparse_row {
        _ if shape.convolution.is_some() => positions * inputs * units * SECONDS_PER_FILTER_PRODUCT,
        Some(values) => values * units * 4.0 * SECONDS_PER_DENSE_PRODUCT,
        None => inputs * units * SECONDS_PER_PRODUCT,
    };
    first_layer
        + weights_from(1, shape) * SECONDS_PER_DENSE_PRODUCT
        + hidden_widths(shape).sum::<f64>() * positions * SECONDS_PER_UNIT
        + shape.outputs() as f64 * SECONDS_PER_CLASS
}

fn seconds(run: &Run, shape: &Shape, sparse_row: Option<f64>) -> f64 {
    let config = &run.config;
    let (rows, weights) = (config.data.train_rows as f64, weights_from(0, shape));
    let row = row_seconds(shape, sparse_row);
    let update = weights * SECONDS_PER_UPDATE * if config.train.optimiser == OptimiserName::Adam { 4.0 } else { 1.0 };
    let epoch = rows * row + (rows / config.train.batch_size as f64).ceil() * update;

    let trained = if config.certify.claim.is_some() { 0.0 } else { epochs(run) };
    let all_epochs = trained * trainings(run) + replay_epochs(run, trained) * config.prefix_share();
    let decomposition = |size: f64| size * size * (size * SECONDS_PER_CUBE + rows * SECONDS_PER_PRODUCT);
    let certificates =
        CERTIFICATE_EPOCHS * rows * row + decompositions(run, shape).into_iter().map(decomposition).sum::<f64>();
    LEAST_SECONDS + nets(run) * weights * SECONDS_PER_WEIGHT + all_epochs * epoch + certificates
}

/// The nets that a run stores, with its initialisation.
fn nets(run: &Run) -> f64 {
    1.0 + trainings(run) + f64::from(run.config.certify.needs(Reference::Prefix))
}

fn working_bytes(run: &Run, shape: &Shape, packed_row_bytes: f64) -> f64 {
    let config = &run.config;
    let (rows, outputs) = (config.data.train_rows as f64, shape.outputs() as f64);
    let moments = if config.train.optimiser == OptimiserName::Adam { 2.0 } else { 1.0 };
    // Each net is held for computing, for returning and as a file. The one in training also has the optimiser's
    // state, and a checkpoint on its way out. `tangent` takes three nets in double precision.
    let doubled = 6.0 * f64::from(config.certify.kinds.contains(&Kind::Tangent));
    let weights = 4.0 * weights_from(0, shape) * (3.0 * nets(run) + 2.0 * (1.0 + moments) + doubled);
    let batch = config.train.batch_size.min(config.data.train_rows).max(1024) as f64;
    let hidden = 8.0 * 4.0 * batch * (hidden_widths(shape).sum::<f64>() + outputs);
    let by_row = 200.0 * (rows + run.facts.test_rows as f64);
    let largest = decompositions(run, shape).into_iter().fold(0.0, f64::max);
    let reshuffled_rows = if config.train.reshuffle { rows.min(RESHUFFLED_ROWS) } else { 0.0 };
    let reshuffled = 2.0 * reshuffled_rows * packed_row_bytes;
    weights + convolution_bytes(run, shape) + hidden + by_row + reshuffled + 5.0 * 8.0 * largest * largest
}

/// What `tangent` holds of a convolution's images, in `f64`.
fn convolution_bytes(run: &Run, shape: &Shape) -> f64 {
    let Some(convolution) = shape.convolution else { return 0.0 };
    let (patch, regions) = (convolution.patch_len() as f64 + 1.0, convolution.regions() as f64);
    let filters = shape.layers[0].outputs as f64;
    let patches = convolution.positions() as f64 * (3.0 * patch + 6.0 * filters + 256.0);
    if !run.config.certify.kinds.contains(&Kind::Tangent) {
        return 8.0 * THREADS * patches;
    }
    // Each thread holds one image: its patches, half a square of a patch for each region and each filter, a product for
    // each two regions, and two copies of the filters' gradient for each class.
    let squares = (regions + filters + 2.0) * patch * patch / 2.0;
    let of_image = patches + squares + regions * regions + 2.0 * shape.outputs() as f64 * patch * filters;
    let shaping = SHAPING_ROWS.min(run.config.data.train_rows as f64) * filters * (patch + 2.0 * regions);
    8.0 * (THREADS * of_image + shaping)
}

#[cfg(test)]
mod tests {
    use nonvac_core::Facts;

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
    fn a_probe_costs_less_than_any_net_whatever_its_stated_width() {
        let cost =
            |overrides: &[&str]| RunCost::of(&run_on(|_| {}, &[&["certify.kinds=tangent"], overrides].concat()), None);
        let (probe, narrow) = (cost(&["model.depth=0"]), cost(&["model.width=16"]));
        assert!(probe.seconds < narrow.seconds && probe.bytes() < narrow.bytes());
        assert_eq!(cost(&["model.depth=0", "model.width=100000"]), probe);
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
