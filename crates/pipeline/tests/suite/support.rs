//! Runs on rows in memory.

use std::sync::Arc;

use nonvac_core::Dataset;
use nonvac_experiment::Experiment;
use nonvac_pipeline::{Control, Engine, Kernels, Outcome};
use nonvac_testing::cpu;

const COUPLED: &str = "certify.kinds=[tangent,twin,scout] model.width=70 train.batch_size=50 data.order=file";

pub fn experiment(settings: &str) -> Experiment {
    let settings: Vec<String> = settings.split_whitespace().chain(["data.source=arrays"]).map(str::to_owned).collect();
    Experiment::read(None, &settings, &nonvac_pipeline::Extensions::default().activations()).unwrap()
}

pub fn run(engine: &Engine, settings: &str, (values, labels): &(Vec<f32>, Vec<usize>)) -> Outcome {
    let data = Arc::new(Dataset::from_arrays(values.clone(), values.len() / labels.len(), labels).unwrap());
    // Tests overwrite some rows with copies, to see whether that reaches a net.
    engine
        .run_in_memory(&experiment(&format!("{COUPLED} data.independent=true {settings}")), &data, &Control::default())
        .unwrap()
}

pub fn engine(kernels: Kernels) -> Engine {
    Engine::new(cpu(), "flex", kernels)
}
