//! What the first release stored still opens, and means the same.

use std::fs;
use std::path::Path;

use crate::support::Sandbox;

const RUNS: [&str; 2] = ["3482ea2de0e7a76b", "a096cb977306d7bc"];

fn copy_of_the_samples() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1"), "");
    sandbox
}

#[test]
fn the_default_run_keeps_its_id() {
    assert_eq!(Sandbox::new().nonvac("run --dry-run --json").exits(0).json_lines()[0]["id"], "125aff497e60504a");
}

#[test]
fn its_runs_are_finished_and_tabulate_from_the_folder_and_from_the_results_file() {
    let sandbox = copy_of_the_samples();
    let tables = ["runs", "none"].map(|out| {
        let status = sandbox.nonvac(&format!("status sweep.toml --check --out {out}")).exits(0);
        assert_eq!(status.prints("2 runs: 2 finished").stderr, "");
        sandbox.nonvac(&format!("table sweep.toml --out {out}")).exits(0).prints("gelu").prints("shel").stdout
    });
    assert_eq!(tables[0], tables[1]);

    let exported = fs::read(sandbox.path("results.jsonl")).unwrap();
    sandbox.nonvac("export sweep.toml").exits(0).prints("Added 0 runs to");
    assert_eq!(fs::read(sandbox.path("results.jsonl")).unwrap(), exported);
}

#[test]
fn its_runs_pass_verify() {
    let sandbox = copy_of_the_samples();
    for id in RUNS {
        sandbox.nonvac(&format!("verify runs/{id} --replay")).exits(0).prints("passes all");
    }
}

#[test]
fn its_interrupted_run_goes_on_from_the_replay() {
    let ran = copy_of_the_samples().nonvac("run interrupted.toml --json").exits(0).notes("replaying");
    assert!(!ran.stderr.contains("training: epoch"), "{}", ran.stderr);
    let holdout = ran.json_lines()[0]["certificates"]["holdout"]["bound"].as_f64().unwrap();
    assert_eq!(format!("{holdout:.12}"), "0.183124348803");
}

#[test]
fn a_run_without_hashes_is_still_damaged_without_its_weights_or_with_an_edited_bound() {
    let sandbox = copy_of_the_samples();
    fs::remove_file(sandbox.path(&format!("runs/{}/net.safetensors", RUNS[0]))).unwrap();
    sandbox.edit_json(&format!("runs/{}/record.json", RUNS[1]), |record| {
        record["certificates"]["margin"]["bound"] = 0.01.into();
    });
    sandbox
        .nonvac("status sweep.toml --check")
        .exits(1)
        .prints("2 damaged")
        .prints("net.safetensors")
        .prints("margin.bound");
}
