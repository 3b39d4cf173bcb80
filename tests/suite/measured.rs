//! Measured numbers on the command line: as columns, in correlations and in figures.

use std::fs;

use serde_json::Value;

use crate::support::Sandbox;

#[test]
fn a_sweep_can_be_asked_how_its_numbers_go_together() {
    let settings = "model.width = 8\ntrain.stop_loss = 0\ntrain.max_epochs = [1, 2, 4]\ncertify.kinds = ['full']\n";
    let figure = "[[figure]]\nname = 'f'\nx = 'epochs'\nseries = ['full.kappa']\ny_scale = 'log'";
    let sandbox = Sandbox::with_experiment(&format!("{settings}{figure}"));
    sandbox.nonvac("run e.toml").exits(0);
    let rows = |options: &str| {
        let ran = sandbox.nonvac(&format!("table e.toml --format json {options}")).exits(0);
        serde_json::from_str::<Value>(&ran.stdout).unwrap()["rows"].take()
    };
    let means = rows("--columns epochs,full.kappa");
    assert_eq!([&means[0]["epochs"], &means[1]["epochs"], &means[2]["epochs"]], [1.0, 2.0, 4.0]);
    let kappa = |row: usize| means[row]["full.kappa"].as_f64().unwrap();
    let agreement: f64 = [(0, 1), (0, 2), (1, 2)].into_iter().map(|(a, b)| (kappa(b) - kappa(a)).signum()).sum();
    assert_eq!(rows("--correlate --of full.kappa --with epochs")[0]["tau_with_epochs"], agreement / 3.0);

    sandbox.nonvac("table e.toml --correlate").exits(2).notes("no run of this experiment has `test-error`");
    sandbox.nonvac("table e.toml --best --by ful").exits(2).notes("they have full");
    sandbox.nonvac("plot e.toml --format svg --to drawn").exits(0);
    assert!(fs::read_to_string(sandbox.path("drawn/f.svg")).unwrap().contains("Each marker is one run"));
}
