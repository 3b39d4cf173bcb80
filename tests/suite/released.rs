//! What each release stored still opens, and means the same.

use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::support::Sandbox;

const RUNS: [&str; 2] = ["3482ea2de0e7a76b", "a096cb977306d7bc"];

fn copy_of_the_samples(format: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/released/format-{format}")), "");
    sandbox
}

#[test]
fn the_default_run_and_the_quickstart_keep_their_ids() {
    let sandbox = Sandbox::new();
    sandbox.write("quickstart.toml", include_str!("../../experiments/quickstart.toml").replace("results =", "#"));
    for (file, id) in [("", "125aff497e60504a"), ("quickstart.toml", "f1621330de1936a1")] {
        assert_eq!(sandbox.nonvac(&format!("run {file} --dry-run --json")).exits(0).json_lines()[0]["id"], id);
    }
}

#[test]
fn their_runs_are_finished_and_tabulate_from_the_folder_and_from_the_results_file() {
    for (format, activation) in [(1, "shel"), (2, "relu"), (3, "gelu")] {
        let sandbox = copy_of_the_samples(format);
        let tables = ["runs", "none"].map(|out| {
            let status = sandbox.nonvac(&format!("status sweep.toml --check --out {out}")).exits(0);
            assert!(!status.prints("2 runs: 2 finished").stderr.contains("warning"));
            sandbox.nonvac(&format!("table sweep.toml --out {out}")).exits(0).prints("gelu").prints(activation).stdout
        });
        assert_eq!(tables[0], tables[1]);

        let exported = fs::read(sandbox.path("results.jsonl")).unwrap();
        sandbox.nonvac("export sweep.toml").exits(0).prints("Added 0 runs to");
        assert_eq!(fs::read(sandbox.path("results.jsonl")).unwrap(), exported);
    }
}

#[test]
fn their_runs_pass_verify() {
    for (format, ids) in
        [(1, RUNS), (2, ["6893f71f04b5833b", "bca71651ad47688b"]), (3, ["3e6f6c5cba7bfc4d", "c147c141f2089ca0"])]
    {
        let sandbox = copy_of_the_samples(format);
        for id in ids {
            sandbox.nonvac(&format!("verify runs/{id} --replay")).exits(0).prints("passes all");
        }
    }
}

#[test]
fn their_interrupted_runs_go_on_to_the_same_bound() {
    let cases = [(1, "replaying", "holdout", "0.183124348803"), (2, "training the twin", "tangent", "0.136465432666")];
    for (format, phase, kind, expected) in cases {
        let ran = copy_of_the_samples(format).nonvac("run interrupted.toml --json").exits(0).notes(phase);
        assert!(
            !ran.stderr.contains("training: epoch") && !ran.stderr.contains("training the scout"),
            "{}",
            ran.stderr
        );
        let bound = ran.json_lines()[0]["certificates"][kind]["bound"].as_f64().unwrap();
        assert_eq!(format!("{bound:.12}"), expected);
    }
}

#[test]
fn the_fitted_and_the_claimed_run_pass_verify_and_predict_as_they_did() {
    let sandbox = copy_of_the_samples(2);
    for run in ["fitted/6cec3c785775a809", "claimed/95a28c70a0347349"] {
        sandbox.nonvac(&format!("verify {run}")).exits(0).prints("passes all");
    }
    let predicted = sandbox.nonvac("predict fitted/6cec3c785775a809 table.csv").exits(0).stdout;
    assert!(format!("{:x}", Sha256::digest(predicted)).starts_with("f0b0157cc2c8"));
}

#[test]
fn the_third_formats_interrupted_and_fitted_runs_do_the_same() {
    let sandbox = copy_of_the_samples(3);
    let resumed = sandbox.nonvac("run interrupted.toml --json").exits(0);
    assert!(!resumed.stderr.contains("training: epoch"), "{}", resumed.stderr);
    assert!((resumed.json_lines()[0]["certificates"]["tangent"]["bound"].as_f64().unwrap() - 0.107).abs() < 0.01);

    sandbox.nonvac("verify fitted/00bbe201ec16668a").exits(0).prints("passes all");
    let predicted = sandbox.nonvac("predict fitted/00bbe201ec16668a visits.csv").exits(0).stdout;
    let table = fs::read_to_string(sandbox.path("visits.csv")).unwrap();
    let labels = table.lines().skip(1).map(|row| row.rsplit(',').next().unwrap());
    assert_eq!(labels.zip(predicted.lines()).filter(|(label, predicted)| label != predicted).count(), 50);
}

#[test]
fn a_run_that_was_stored_under_the_alarm_predicts_and_shows_its_bounds_as_withheld() {
    let (sandbox, run) = (copy_of_the_samples(3), "voided/dfaf5890ed300b10");
    let stored = fs::read(sandbox.path(&format!("{run}/record.json"))).unwrap();
    sandbox.nonvac(&format!("predict {run} doubled.csv")).exits(0);
    sandbox.nonvac("table --out voided").exits(0).prints("WITHHELD (twin, scout)").prints("| withheld");
    sandbox.nonvac(&format!("report {run} --to .")).exits(0);
    let page = fs::read_to_string(sandbox.path("dfaf5890ed300b10.html")).unwrap();
    assert!(page.contains("WITHHELD") && !page.contains("at most"), "{page}");
    sandbox.nonvac(&format!("verify {run}")).exits(1).notes("data.independence").notes("twin.withheld");
    assert_eq!(fs::read(sandbox.path(&format!("{run}/record.json"))).unwrap(), stored);
}

#[test]
fn a_run_without_hashes_is_still_damaged_without_its_weights_or_with_an_edited_bound() {
    let sandbox = copy_of_the_samples(1);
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
