//! Small nets and data, and a plain `f64` net to compare them with.

use std::f64::consts::{SQRT_2, TAU};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use burn::tensor::{Device, Tensor, TensorData};
use nonvac::device::Backend;
use nonvac::error::Error;
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use nonvac_data::{Dataset, Parameters, Preparation, Task};
use nonvac_net::{Activation, Architecture, Net, PackedTask, Placement};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub const BETA: f64 = 5.0;

/// A flag that stops nothing.
pub static NEVER: AtomicBool = AtomicBool::new(false);

/// Each backend of this build, a CPU first.
pub fn devices() -> Vec<Device> {
    vec![
        #[cfg(feature = "flex")]
        Device::flex(),
        #[cfg(feature = "ndarray")]
        #[expect(deprecated, reason = "supported for as long as Burn ships it")]
        Device::ndarray(),
        #[cfg(feature = "wgpu")]
        nonvac::device::Backend::Wgpu.device().expect("the wgpu tests need an adapter"),
    ]
}

pub fn cpu() -> Device {
    devices().remove(0)
}

pub fn architectures() -> [Architecture; 2] {
    let units: [Arc<dyn Activation>; 2] = [Arc::new(nonvac_gelu::Gelu), Arc::new(nonvac_shel::Shel)];
    units.map(|unit| Architecture { unit, beta: BETA })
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

/// One run on rows in memory.
pub fn run_on(settings: &Settings, data: impl Into<Arc<Dataset>>) -> Result<FinishedRun, Error> {
    Runner::new(Some(Backend::Flex))?.run(&settings.clone().data(data), &Monitor::new())
}

pub fn on_cpu(architecture: &Architecture, weights: &Parameters) -> Net {
    architecture.net(weights.clone(), &cpu())
}

pub fn packed(task: &Task, architecture: &Architecture) -> PackedTask {
    PackedTask::new(task, 50, &Placement::tuned(&cpu(), architecture.unit.as_ref()))
}

pub fn tensor(values: Vec<f32>, shape: [usize; 2], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().try_into_vec().unwrap()
}

pub fn cdf(x: f64) -> f64 {
    libm::erfc(-x / SQRT_2) / 2.0
}

pub fn density(x: f64) -> f64 {
    (-x * x / 2.0).exp() / TAU.sqrt()
}

pub fn activate(name: &str, a: f64) -> f64 {
    match name {
        "gelu" => a * cdf(a),
        "relu" => a.max(0.0),
        "tanh" => a.tanh(),
        _ => libm::erf(a),
    }
}

pub fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|value| f64::from(*value)).collect()
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// V φ(β U x).
pub fn scores(name: &str, u: &[f64], v: &[f64], x: &[f64]) -> Vec<f64> {
    let hidden: Vec<f64> = u.chunks(x.len()).map(|u| activate(name, BETA * dot(u, x))).collect();
    v.chunks(hidden.len()).map(|v| dot(v, &hidden)).collect()
}

/// A tie or a NaN is an error.
pub fn errs(scores: &[f64], label: usize) -> bool {
    let pair = [0.0, scores[0]];
    let scores = if scores.len() == 1 { &pair } else { scores };
    !(0..scores.len()).all(|rival| rival == label || scores[label] > scores[rival])
}

#[track_caller]
pub fn assert_close(ours: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(ours.len(), expected.len(), "{what}");
    for (index, (ours, expected)) in ours.iter().zip(expected).enumerate() {
        assert!(
            (ours - expected).abs() <= tolerance * (1.0 + expected.abs()),
            "{what}, at {index}: {ours} is not {expected}"
        );
    }
}
