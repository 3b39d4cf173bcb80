//! Compares a device's kernels with the CPU's, on one small problem of awkward sizes.

use std::sync::Arc;

use burn::tensor::{Device, Tensor, TensorData};
use nonvac_core::{Dataset, LayerShape, Preparation, Shape, Task};
use nonvac_gelu::Gelu;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::offload::{Pages, Trainee};
use nonvac_kernels::{Formula, Hidden, Move, Passes, ops};
use nonvac_net::{Activation, Adam, Architecture, Law, Learner, Net, PackedTask, Placement, Recipe};

use crate::extensions::built_in_activations;

const ROWS: usize = 450;
const FEATURES: usize = 203;
const WIDTH: usize = 70;
const OUTPUTS: usize = 10;
const BATCH_SIZE: usize = 200;
const BETA: f64 = 5.0;

/// A stochastic unit jumps at 0, so rounding may change a few of its rows altogether.
const SHARE_THAT_MAY_JUMP: f64 = 0.01;

/// How far a device is from the CPU in one computation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agreement {
    /// What was computed.
    pub name: String,
    /// The largest difference, relative to the CPU's value where that is above 1.
    pub difference: f64,
}

impl Agreement {
    /// The largest difference that other orders of summation explain.
    pub const TOLERANCE: f64 = 5e-5;

    /// Whether the difference is within the tolerance.
    pub fn holds(&self) -> bool {
        self.difference <= Self::TOLERANCE
    }

    fn between(name: String, ours: Vec<f32>, expected: Vec<f32>, ignored_share: f64) -> Self {
        let relative = |(ours, expected): (f32, f32)| f64::from((ours - expected).abs() / expected.abs().max(1.0));
        let mut differences: Vec<f64> = ours.into_iter().zip(expected).map(relative).collect();
        differences.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
        Self { name, difference: differences[(ignored_share * differences.len() as f64) as usize] }
    }
}

/// Compares the noise, launches that nets share, and all that each activation computes.
pub fn compare_devices(device: &Device, cpu: &Device) -> Vec<Agreement> {
    let pair = Pair { device, cpu, task: task() };
    let mut agreements = vec![pair.compare("noise".to_owned(), 0.0, &noise)];
    agreements.extend(shared_launches(device));
    agreements.extend(built_in_activations().into_iter().flat_map(|unit| pair.compare_unit(unit)));
    agreements
}

/// Compares only an epoch and the scores of a GELU net, which take every kernel that a usual run does.
pub fn compare_devices_quickly(device: &Device, cpu: &Device) -> Vec<Agreement> {
    let (pair, architecture) = (Pair { device, cpu, task: task() }, Architecture { unit: Arc::new(Gelu), beta: BETA });
    let training = |device: &Device| epoch(&architecture, &pair.task, paper_shape(), &sgd(), device);
    let scores = |device: &Device| passes(&architecture, &pair.task, Hidden::Exact, device);
    vec![pair.compare("training".to_owned(), 0.0, &training), pair.compare("scores".to_owned(), 0.0, &scores)]
}

struct Pair<'a> {
    device: &'a Device,
    cpu: &'a Device,
    task: Task,
}

impl Pair<'_> {
    fn compare(&self, name: String, ignored_share: f64, compute: &dyn Fn(&Device) -> Vec<f32>) -> Agreement {
        Agreement::between(name, compute(self.device), compute(self.cpu), ignored_share)
    }

    fn compare_unit(&self, unit: Arc<dyn Activation>) -> Vec<Agreement> {
        let (architecture, task) = (&Architecture { unit: unit.clone(), beta: BETA }, &self.task);
        let compare = |what: &str, share: f64, compute: &dyn Fn(&Device) -> Vec<f32>| {
            self.compare(format!("{}: {what}", unit.name()), share, compute)
        };
        let mut agreements = vec![
            compare("training", 0.0, &|device| train(architecture, task, device)),
            compare("scores of a deeper net", 0.0, &|device| deep_scores(architecture, task, device)),
            compare("NaN stays NaN", 0.0, &|device| scores_that_are_nan(architecture, task, device)),
        ];
        let rho: Vec<f32> = (0..ROWS).map(|row| (row % 7) as f32 / 3.0).collect();
        let mut layers = vec![("scores", 0.0, Hidden::Exact)];
        if let Some(stochastic) = unit.stochastic() {
            let sigma_u = stochastic.scales().first().map(|scale| *scale as f32);
            layers.push(("stochastic passes", SHARE_THAT_MAY_JUMP, Hidden::Stochastic { sigma_u }));
            layers.extend(sigma_u.map(|_| ("passes for every σ", SHARE_THAT_MAY_JUMP, Hidden::Split)));
            layers.push(("sharpened passes", 0.0, Hidden::Sharpened { s0: &[0.1, 0.4], rho: &rho, cap: 0.6 }));
        }
        for (what, share, hidden) in layers {
            agreements.push(compare(what, share, &|device| passes(architecture, task, hidden, device)));
        }
        agreements
    }
}

fn paper_shape() -> Shape {
    Shape::paper(FEATURES, WIDTH, OUTPUTS)
}

fn deep_shape() -> Shape {
    Shape::dense(FEATURES, &[WIDTH, WIDTH], OUTPUTS).with_bias(true)
}

fn task() -> Task {
    let values = Noise::new(1, 0).table(0, ROWS, FEATURES);
    let labels: Vec<usize> = (0..ROWS).map(|row| row % OUTPUTS).collect();
    let data = Dataset::from_arrays(values, FEATURES, &labels).expect("the rows are finite");
    Task::new(Arc::new(data), &Preparation::default()).expect("there are enough rows")
}

fn noise(device: &Device) -> Vec<f32> {
    let noise = Noise { seed: 0xfeed_0000_0001, purpose: 3, pass: 2, draw: 1 };
    values_of(ops::normal_like(&Tensor::zeros([5000, 203], device), noise, 17))
}

fn start(architecture: &Architecture, task: &Task, shape: Shape, placement: &Placement) -> (Net, PackedTask) {
    let net = architecture.initialise_by(Law::Uniform, &shape, None, 1, placement.device()).net().clone();
    (net, PackedTask::new(task, BATCH_SIZE, placement))
}

fn tuned(architecture: &Architecture, device: &Device) -> Placement {
    Placement::tuned(device, architecture.unit.as_ref())
}

fn sgd() -> Recipe {
    Recipe { threads: 1, ..Recipe::sgd(0.1, 0.9) }
}

/// An epoch of SGD on the paper's shape, and one of Adam on a deeper net with biases.
fn train(architecture: &Architecture, task: &Task, device: &Device) -> Vec<f32> {
    let adam = Recipe { optimiser: Arc::new(Adam), learning_rate: 1e-5, weight_decay: 0.01, ..sgd() };
    [(paper_shape(), sgd()), (deep_shape(), adam)]
        .map(|(shape, recipe)| epoch(architecture, task, shape, &recipe, device))
        .concat()
}

/// The weights, the optimiser's state, the loss and the distance moved, after an epoch on weighted rows.
fn epoch(architecture: &Architecture, task: &Task, shape: Shape, recipe: &Recipe, device: &Device) -> Vec<f32> {
    let weights: Vec<f32> = (0..ROWS).map(|row| (row % 3) as f32).collect();
    let (net, packed) = start(architecture, task, shape, &tuned(architecture, device));
    let (mut learner, rows) = (Learner::new(&net), packed.weighted(&weights));
    let summary: [f32; 2] = learner.epoch_and_distance(&rows, recipe, &net).into();
    learner.weights_and_state().iter().flat_map(|set| set.values()).chain(summary).collect()
}

/// The rows lie in three pages.
fn passes(architecture: &Architecture, task: &Task, hidden: Hidden, device: &Device) -> Vec<f32> {
    let placement = tuned(architecture, device).limited_to(BATCH_SIZE * FEATURES);
    let (net, packed) = start(architecture, task, paper_shape(), &placement);
    let passes = Passes::new(hidden, 2, Noise::new(7, 1));
    let lines = nonvac_stochastic::lines(net.paper().expect("it has the paper's shape"), packed.batches(), passes);
    (0..passes.count * passes.channels(OUTPUTS)).flat_map(|line| lines.line(line).to_vec()).collect()
}

fn deep_scores(architecture: &Architecture, task: &Task, device: &Device) -> Vec<f32> {
    let (net, packed) = start(architecture, task, deep_shape(), &tuned(architecture, device));
    net.map_scores(packed.batches(), |row| [row.scores, row.energies].concat()).concat()
}

/// 1 for each score that is NaN, when one output weight is. Fast arithmetic may assume that there is no NaN, and a
/// diverged net could then pass for a good one.
fn scores_that_are_nan(architecture: &Architecture, task: &Task, device: &Device) -> Vec<f32> {
    let (net, packed) = start(architecture, task, paper_shape(), &tuned(architecture, device));
    let mut parameters = net.parameters();
    parameters.layers[1].weight[0] = f32::NAN;
    let scores = architecture.net(parameters, device).map_scores(packed.batches(), |row| row.scores.to_vec());
    scores.concat().into_iter().map(|score| f32::from(score.is_nan())).collect()
}

/// Two nets in the same launches on three pages of rows, against each alone on one page.
fn shared_launches(device: &Device) -> Option<Agreement> {
    let kernels = ops::gpu_kernels(device)?;
    let tensor = |first_row: usize, shape: [usize; 2], scale: f32| {
        let values = Noise::new(2, 0).table(first_row, shape[0], shape[1]).iter().map(|draw| scale * draw).collect();
        Tensor::<2>::from_data(TensorData::new::<f32, _>(values, shape), device)
    };
    let trainee = |(width, unit)| {
        let shapes = [[width, FEATURES], [OUTPUTS, width]];
        Trainee {
            layers: shapes.map(|[outputs, inputs]| LayerShape { inputs, outputs, bias: false }).into(),
            weights_and_state: [0.1, 0.0].map(|scale| shapes.map(|shape| tensor(ROWS, shape, scale)).into()).into(),
            unit,
            beta: 1.0,
            labels: (0..ROWS).map(|row| (row % OUTPUTS) as u32).collect(),
            row_weights: None,
            moves: vec![Move::Momentum { rate: 0.1, momentum: 0.9 }; ROWS.div_ceil(BATCH_SIZE)],
            weight_decay: 0.0,
            landmark: None,
        }
    };
    let trained = |trainees: &[Trainee], page_rows: usize| {
        let page = |first: usize| tensor(first, [page_rows.min(ROWS - first), FEATURES], 1.0);
        let pages = Pages { tensors: (0..ROWS).step_by(page_rows).map(page).collect(), batch_size: BATCH_SIZE };
        let tensors = kernels.train(&pages, trainees).into_iter().flat_map(|net| net.weights_and_state.concat());
        tensors.flat_map(values_of).collect::<Vec<f32>>()
    };
    let trainees = [(WIDTH, Formula::Gelu), (9, Formula::Erf)].map(trainee);
    let alone = trainees.chunks(1).flat_map(|trainee| trained(trainee, ROWS)).collect();
    Some(Agreement::between(
        "shared launches, against each net alone".to_owned(),
        trained(&trainees, BATCH_SIZE),
        alone,
        0.0,
    ))
}

fn values_of(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}
