//! The processor time of `status` and `table` on 10,000 runs, on Linux.
//!
//! ```sh
//! cargo build --release
//! cargo run --release -p nonvac-experiment --example status_speed -- target/release/nonvac
//! ```

use std::error::Error;
use std::process::Command;
use std::{env, fs};

use nonvac_core::Named;
use nonvac_experiment::{Experiment, Record, Store};
use rayon::prelude::*;

const REPEATS: usize = 5;
/// Those of an MNIST net of width 8.
const WEIGHT_BYTES: usize = 25_544;

/// The user and system time of the processes that this one has waited for. Linux counts it in hundredths.
fn children_seconds() -> Result<f64, Box<dyn Error>> {
    let status = fs::read_to_string("/proc/self/stat")?;
    let after_the_name = status.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(after_the_name.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

fn main() -> Result<(), Box<dyn Error>> {
    let program = env::args_os().nth(1).ok_or("give the path of the nonvac binary")?;
    let folder = tempfile::tempdir()?;
    let (file, store) = (folder.path().join("grid.toml"), Store::open(folder.path().join("runs")));
    let (widths, seeds): (Vec<u32>, Vec<u32>) = ((1..=1000).collect(), (0..10).collect());
    fs::write(&file, format!("model.width = {widths:?}\ntrain.seed = {seeds:?}"))?;

    let sample: Record = serde_json::from_str(include_str!("../tests/suite/record-format-1.json"))?;
    let plan = Experiment::read(Some(&file), &[], &nonvac_bounds::ActivationFacts::PAPER)?
        .plan(|_| Ok(Named::Mnist.facts()))?;
    let weights =
        ["net.safetensors", "prior.safetensors", "init.safetensors"].map(|name| (name, vec![0; WEIGHT_BYTES]));
    plan.runs().par_iter().try_for_each(|run| {
        store.finish(&Record { id: run.id.clone(), config: run.config.clone(), ..sample.clone() }, &weights)
    })?;

    for arguments in [&["status"][..], &["status", "--check"], &["table"], &["table", "--best"]] {
        let mut seconds = Vec::new();
        for _ in 0..REPEATS {
            let start = children_seconds()?;
            let output = Command::new(&program).args(arguments).arg(&file).arg("--out").arg(store.dir()).output()?;
            seconds.push(children_seconds()? - start);
            if !output.status.success() {
                return Err(String::from_utf8_lossy(&output.stderr).into());
            }
        }
        seconds.sort_by(f64::total_cmp);
        let (command, records) = (arguments.join(" "), plan.runs().len());
        println!(
            "{command:14} {records} records: median {:.2} s, slowest {:.2} s",
            seconds[REPEATS / 2],
            seconds[REPEATS - 1]
        );
    }
    Ok(())
}
