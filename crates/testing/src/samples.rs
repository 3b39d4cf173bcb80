//! Small seeded data and nets.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use nonvac_core::{Dataset, Parameters, Preparation, Task};
use nonvac_gelu::Gelu;
use nonvac_net::{Activation, Architecture, Net, PackedTask, Placement, Relu, Tanh};
use nonvac_shel::Shel;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::devices::cpu;
use crate::exact::BETA;

/// A flag that stops nothing.
pub static NEVER: AtomicBool = AtomicBool::new(false);

/// Rows, features, classes, width and batch size, around the edges of vectors, groups, panels and tiles.
pub const AWKWARD: [[usize; 5]; 5] =
    [[23, 1, 2, 1, 1], [41, 7, 3, 17, 13], [90, 65, 17, 49, 90], [530, 33, 10, 131, 300], [70, 130, 2, 64, 1000]];

/// The paper's two.
pub fn architectures() -> [Architecture; 2] {
    let units: [Arc<dyn Activation>; 2] = [Arc::new(Gelu), Arc::new(Shel)];
    units.map(|unit| Architecture { unit, beta: BETA })
}

/// One for each built-in activation.
pub fn every_architecture(beta: f64) -> impl Iterator<Item = Architecture> {
    let units: [Arc<dyn Activation>; 4] = [Arc::new(Gelu), Arc::new(Shel), Arc::new(Relu), Arc::new(Tanh)];
    units.into_iter().map(move |unit| Architecture { unit, beta })
}

pub fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

pub fn normal(random: &mut StdRng) -> f64 {
    random.sample(StandardNormal)
}

pub fn random_weights(seed: u64, [width, features, outputs]: [usize; 3], deviation: f64) -> Parameters {
    let random = &mut seeded(seed);
    let mut draw = |count: usize| (0..count).map(|_| (deviation * normal(random)) as f32).collect();
    Parameters::paper(draw(width * features), draw(outputs * width), width)
}

/// Rows that are about half zeros, with a bump that depends on the label.
pub fn arrays(rows: usize, features: usize, classes: usize) -> (Vec<f32>, Vec<usize>) {
    let random = &mut seeded(rows as u64);
    let labels: Vec<usize> =
        (0..rows).map(|row| if row < classes { row } else { random.random_range(0..classes) }).collect();
    let mut value =
        |label: usize, feature: usize| (normal(random).max(0.0) + 3.0 * f64::from(feature % classes == label)) as f32;
    (
        labels
            .iter()
            .flat_map(|label| (0..features).map(move |feature| (*label, feature)))
            .map(|(label, feature)| value(label, feature))
            .collect(),
        labels,
    )
}

pub fn dataset(rows: usize, features: usize, classes: usize) -> Arc<Dataset> {
    let (values, labels) = arrays(rows, features, classes);
    Arc::new(Dataset::from_arrays(values, features, &labels).unwrap())
}

/// The rows in their given order.
pub fn task_of(data: impl Into<Arc<Dataset>>, prefix: f64) -> Task {
    Task::new(data.into(), &Preparation { shuffle: false, prefix, ..Preparation::default() }).unwrap()
}

pub fn on_cpu(architecture: &Architecture, weights: &Parameters) -> Net {
    architecture.net(weights.clone(), &cpu())
}

pub fn packed(task: &Task, architecture: &Architecture) -> PackedTask {
    PackedTask::new(task, 50, &Placement::tuned(&cpu(), architecture.unit.as_ref()))
}

/// Calls `check` with each of the paper's nets at each of the [`AWKWARD`] sizes, and its batch size.
pub fn for_each_problem(mut check: impl FnMut(&Architecture, &Task, &Parameters, usize)) {
    for architecture in architectures() {
        for [rows, features, classes, width, batch_size] in AWKWARD {
            let task = task_of(dataset(rows, features, classes), 0.6);
            check(&architecture, &task, &random_weights(1, [width, features, task.outputs()], 0.2), batch_size);
        }
    }
}

/// Settings that make a convolutional net of rows of 70 values.
pub const IMAGES: &str = "data.image=[2,5,7] data.unit_length=false data.shift=-0.5 model.kernel=3 model.padding=1 \
                          model.pool=2 model.width=5 model.bias=true model.init=torch model.beta=1 train.warmup=0.3";
