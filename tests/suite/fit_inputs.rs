//! What `fit`, `certify` and `predict` do with awkward rows and a folder that cannot be written.

use crate::support::{Sandbox, blobs, fresh_blobs};

/// Leaves the pilot nothing to choose but the scaling.
pub const BRIEF: &str = "--set train.max_epochs=2 --set train.learning_rate=0.01 --set train.weight_decay=0";

#[test]
fn a_folder_that_cannot_be_written_is_found_before_any_work() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.write("blocked/.partial", "a file");
    for out in ["blobs.csv/runs", "blocked", &format!("new/{}", "x".repeat(300))] {
        for command in ["fit blobs.csv", "certify --net absent.safetensors --data blobs.csv"] {
            let ran = sandbox.nonvac(&format!("{command} --out {out}")).exits(2).notes("cannot write to the folder");
            assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1));
        }
    }
    sandbox.nonvac("fit absent.csv --out new/runs").exits(2).notes("absent.csv");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn a_far_cell_is_named_and_blamed() {
    let sandbox = Sandbox::new();
    sandbox.write("far.csv", blobs(300) + "1e20,0,0,0,1,0,green\n");
    let cell = "in far.csv, row 301 has 1e20 in \"a\"";
    for seed in 0..4 {
        let ran = sandbox.nonvac(&format!("fit far.csv {BRIEF} --set train.seed={seed}")).notes(cell);
        assert!(!ran.stderr.contains("momentum"), "{}", ran.stderr);
    }
    let diverging = "run --data far.csv --set data.unit_length=false --set certify.kinds=scout";
    let ran = sandbox.nonvac(diverging).exits(1).notes(&format!("diverged in epoch 1: {cell}"));
    assert!(!ran.stderr.contains("momentum"), "{}", ran.stderr);
}

#[test]
fn predict_says_which_columns_are_unlike_the_training_rows() {
    let with_plan = |table: String, plan: &str| {
        let lines =
            table.lines().enumerate().map(|(row, line)| format!("{},{line}\n", if row == 0 { "plan" } else { plan }));
        lines.collect::<String>()
    };
    let sandbox = Sandbox::new();
    sandbox.write("old.csv", with_plan(blobs(200), "basic"));
    sandbox.nonvac(&format!("fit old.csv {BRIEF}")).exits(0);
    let predict = format!("predict runs/{} new.csv", sandbox.finished("runs").pop_first().unwrap().0);

    sandbox.write("new.csv", with_plan(fresh_blobs(50), "basic"));
    assert_eq!(sandbox.nonvac(&predict).exits(0).stderr, "");
    sandbox.write("new.csv", with_plan(fresh_blobs(50) + "0,700,0,0,1,0,green\n", "Basic"));
    let ran = sandbox.nonvac(&predict).exits(0).notes("in \"plan\", 51 of 51 rows").notes("\"Basic\" in row 1");
    assert_eq!(ran.notes("in \"b\", 1 of 51 rows").notes("700.0 in row 51").stdout.lines().count(), 51);
}
