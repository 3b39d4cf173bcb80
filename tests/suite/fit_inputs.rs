//! What `fit`, `certify` and `predict` do with awkward rows, little memory and a folder that cannot be written.

use rand::RngExt;

use crate::fixtures::seeded;
use crate::support::{Ran, Sandbox, blobs, fresh_blobs};

/// Leaves the pilot nothing to choose but the scaling.
const BRIEF: &str = "--set train.max_epochs=2 --set train.learning_rate=0.01 --set train.weight_decay=0";

/// `columns` of 256 categories each, and a column of numbers up to `largest`.
fn categories(rows: usize, columns: usize, largest: f64) -> String {
    let mut random = seeded(1);
    let mut text: String = (0..columns).map(|column| format!("c{column},")).collect();
    text += "size,label\n";
    for row in 0..rows {
        text.extend((0..columns).map(|_| format!("w{},", random.random_range(0..256))));
        text += &format!("{:.3},{}\n", random.random_range(0.0..largest), ["a", "b"][row % 2]);
    }
    text
}

fn fit_within(megabytes: usize, table: String, options: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", table);
    let limited = format!("ulimit -d {} && exec \"$@\"", megabytes * 1000);
    let arguments = format!("fit table.csv --threads 2 {options}");
    Ran::of(&mut sandbox.command_under(&["sh", "-c", &limited, "sh"], &arguments))
}

#[cfg(all(target_os = "linux", not(feature = "bare-wgpu")))]
#[test]
fn memory_is_judged_after_encoding() {
    for (rows, columns) in [(2000, 100), (20_000, 40)] {
        fit_within(600, categories(rows, columns, 1.0), BRIEF).exits(0).prints("data.standardise=false");
    }
    fit_within(600, categories(2000, 100, 1e5), BRIEF).exits(1).notes("GB of memory").notes("data.standardise=false");
}

#[cfg(all(target_os = "linux", not(feature = "bare-wgpu")))]
#[test]
fn the_pilots_trials_wait_for_each_other_where_memory_is_short() {
    let options = "--set train.max_epochs=1 --set train.learning_rate=0.01 --set data.standardise=true";
    let table = categories(1500, 40, 1.0);
    let tight = fit_within(650, table.clone(), options).exits(0);
    let ample = fit_within(8000, table, options).exits(0);
    // The first line names the sandbox.
    assert_eq!(tight.stdout.split_once('\n').unwrap().1, ample.stdout.split_once('\n').unwrap().1);
}

#[cfg(not(feature = "bare-wgpu"))]
#[test]
fn the_pilot_does_not_standardise_more_features_than_dense_rows_can_have() {
    let options = format!("{BRIEF} --set model.width=4");
    fit_within(8000, categories(2000, 300, 1e5), &options).exits(0).prints("data.standardise=false");
}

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
