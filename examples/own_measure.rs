//! Adds a complexity measure, and asks whether it ranks some nets as their errors do:
//! `cargo run --release --example own_measure -- RUNS_DIR`.

use nonvac::error::RunError;
use nonvac::measure::{Measure, TrainedNet};
use nonvac::monitor::Monitor;
use nonvac::run::Runner;
use nonvac::settings::Settings;
use nonvac::sweep::{Options, Sweep, Table, TableSpec};

/// The furthest that any one weight has moved in training.
#[derive(Debug)]
pub struct LargestMove;

impl Measure for LargestMove {
    fn name(&self) -> &'static str {
        "largest-move"
    }

    fn version(&self) -> u32 {
        1
    }

    fn measure(&self, trained: &TrainedNet) -> Result<f64, RunError> {
        let (weights, start) = (trained.net().flat_weights(), trained.init()?.flat_weights());
        let moves = weights.iter().zip(start).map(|(weight, start)| f64::from(weight - start).abs());
        Ok(moves.fold(0.0, f64::max))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::env::args().nth(1).ok_or("give the folder to store the runs in")?;
    let settings = Settings::new()
        .set("model.width", [16, 32])
        .set("train.stop_loss", 0.0)
        .set("train.max_epochs", [1, 3, 9])
        .set("certify.kinds", ["scout"])
        .set("certify.measures", ["largest-move", "distance"]);
    let (runner, quiet) = (Runner::new(None)?.measure(LargestMove), Monitor::new());
    let mut sweep = Sweep::open_for(&runner, &settings, out, &quiet)?;
    sweep.run(&runner, &Options::default(), &quiet)?;
    println!("{}", Table::correlations(&sweep.results, &TableSpec::default(), &[], &[])?.to_markdown());
    Ok(())
}
