//! Compares a device's kernels with the CPU's, on one small problem of awkward sizes.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use nonvac_core::{Dataset, Preparation, Task};
use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, Passes, ops};
use nonvac_net::{Adam, Architecture, Learner, Net, PackedTask, Placement, Recipe, Rule, Sizes};

use crate::extensions::built_in_activations;

const ROWS: usize = 450;
const SIZES: Sizes = Sizes { features: 203, width: 70, depth: 1, outputs: 10, bias: false };
const BATCH_SIZE: usize = 200;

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
}

/// Computes the noise, each activation's training and each kind of pass on both devices.
pub fn compare_devices(device: &Device, cpu: &Device) -> Vec<Agreement> {
    let task = task();
    let compare = |name: String, ignored_share: f64, compute: &dyn Fn(&Device) -> Vec<f32>| {
        let relative = |(ours, theirs): (f32, f32)| f64::from((ours - theirs).abs() / theirs.abs().max(1.0));
        let mut differences: Vec<f64> = compute(device).into_iter().zip(compute(cpu)).map(relative).collect();
        differences.sort_by(|a, b| b.abs().total_cmp(&a.abs()));
        Agreement { name, difference: differences[(ignored_share * differences.len() as f64) as usize] }
    };
    let mut agreements = vec![compare("noise".to_owned(), 0.0, &noise)];
    let rho: Vec<f32> = (0..ROWS).map(|row| (row % 7) as f32 / 3.0).collect();
    for unit in built_in_activations() {
        let (name, architecture) = (unit.name(), Architecture { unit: unit.clone(), beta: 5.0 });
        agreements.push(compare(format!("{name}: training"), 0.0, &|device| train(&architecture, &task, device)));
        let mut layers = vec![("scores", 0.0, Hidden::Exact)];
        if let Some(stochastic) = unit.stochastic() {
            let sigma_u = stochastic.scales().first().map(|scale| *scale as f32);
            layers.push(("stochastic passes", SHARE_THAT_MAY_JUMP, Hidden::Stochastic { sigma_u }));
            layers.extend(sigma_u.map(|_| ("passes for every σ", SHARE_THAT_MAY_JUMP, Hidden::Split)));
            layers.push(("sharpened passes", 0.0, Hidden::Sharpened { s0: &[0.1, 0.4], rho: &rho, cap: 0.6 }));
        }
        for (what, share, hidden) in layers {
            let compute = |device: &Device| passes(&architecture, &task, hidden, device);
            agreements.push(compare(format!("{name}: {what}"), share, &compute));
        }
    }
    agreements
}

fn task() -> Task {
    let values = Noise::new(1, 0).table(0, ROWS, SIZES.features);
    let labels: Vec<usize> = (0..ROWS).map(|row| row % SIZES.outputs).collect();
    let data = Dataset::from_arrays(values, SIZES.features, &labels).expect("the rows are finite");
    Task::new(Arc::new(data), &Preparation::default()).expect("there are enough rows")
}

fn noise(device: &Device) -> Vec<f32> {
    let noise = Noise { seed: 0xfeed_0000_0001, purpose: 3, pass: 2, draw: 1 };
    let draws = ops::normal_like(&Tensor::zeros([5000, 203], device), noise, 17);
    draws.into_data().try_into_vec().expect("tensors hold f32")
}

fn start(architecture: &Architecture, task: &Task, sizes: Sizes, device: &Device) -> (Net, PackedTask) {
    let packed = PackedTask::new(task, BATCH_SIZE, &Placement::tuned(device, architecture.unit.as_ref()));
    (Net::clone(&architecture.initialise_uniformly(sizes, 1, device)), packed)
}

/// An epoch of SGD on the paper's shape, and one of Adam on a deeper net with biases and weighted rows.
fn train(architecture: &Architecture, task: &Task, device: &Device) -> Vec<f32> {
    let sgd: Recipe = Rule { learning_rate: 0.1, momentum: 0.9, threads: 1 }.into();
    let adam = Recipe { optimiser: Arc::new(Adam), learning_rate: 1e-5, weight_decay: 0.01, ..sgd.clone() };
    let weights: Vec<f32> = (0..ROWS).map(|row| (row % 3) as f32).collect();
    let epoch = |(sizes, recipe): (Sizes, Recipe)| {
        let (net, packed) = start(architecture, task, sizes, device);
        let (mut learner, rows) = (Learner::new(&net), packed.weighted(&weights));
        let summary = [learner.epoch(&rows, &recipe), learner.distance(&rows, &net)];
        learner.weights_and_state().iter().flat_map(|set| set.values()).chain(summary).collect::<Vec<_>>()
    };
    [(SIZES, sgd), (Sizes { depth: 2, bias: true, ..SIZES }, adam)].map(epoch).concat()
}

fn passes(architecture: &Architecture, task: &Task, hidden: Hidden, device: &Device) -> Vec<f32> {
    let ((net, packed), passes) = (start(architecture, task, SIZES, device), Passes::new(hidden, 2, Noise::new(7, 1)));
    let lines = net.paper().expect("it has the paper's shape").lines(packed.batches(), passes);
    (0..passes.count * passes.channels(SIZES.outputs)).flat_map(|line| lines.line(line).to_vec()).collect()
}
