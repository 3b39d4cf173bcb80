//! The instruction set of the CPU changes no result.

use crate::support::{Ran, Sandbox};

#[test]
fn the_instruction_set_changes_no_bit() {
    let sandbox = Sandbox::with_experiment(
        "model.width = 67\ntrain.max_epochs = 2\n\
         [[case]]\nmodel.activation = ['gelu', 'shel']\n\
         [[case]]\nmodel = { activation = ['relu', 'tanh'], depth = 2, bias = true }\ntrain.optimiser = 'adam'",
    );
    let run = |set: &str| {
        let ran = Ran::of(sandbox.command(&format!("run e.toml --json --out {set}")).env("NONVAC_SIMD", set)).exits(0);
        let device = ran.json_lines()[0]["provenance"]["device"].as_str().unwrap().to_owned();
        let runs = sandbox.finished(set).into_values().map(|run| (run.record["certificates"].clone(), run.weights));
        (device, runs.collect::<Vec<_>>())
    };
    let (device, expected) = run("scalar");
    assert!(device.ends_with("32-bit vectors") && expected.len() == 4 && expected[0].0.is_object(), "{device}");
    assert!(expected.iter().any(|(certificates, _)| certificates["margin"].is_object()));
    assert!(run("avx2").1 == expected && run("best").1 == expected);
}
