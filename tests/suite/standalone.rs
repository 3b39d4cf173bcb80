//! `nonvac fit` and `nonvac certify --out`, and the commands that read what they store.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, blobs, fresh_blobs};

const QUICK: &str = "--set model.width=16 --set train.max_epochs=5";

/// The same rows with the label first, and a column of noise last.
fn rearranged(table: &str) -> String {
    let row = |(number, row): (usize, &str)| {
        let (features, label) = row.rsplit_once(',').unwrap();
        format!("{label},{features},{}\n", if number == 0 { "noise".to_owned() } else { (number % 7).to_string() })
    };
    table.lines().enumerate().map(row).collect()
}

fn folder_of(record: &Value) -> String {
    format!("runs/{}", record["id"].as_str().unwrap())
}

#[test]
fn fit_says_what_it_chose_and_stores_a_run_that_every_command_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", rearranged(&blobs(600)));
    sandbox.write("test.csv", rearranged(&fresh_blobs(90)));
    let fit = format!("fit train.csv --label label --drop noise --test test.csv {QUICK}");
    let record = sandbox.nonvac(&format!("{fit} --json")).exits(0).notes("choosing settings").json_lines().remove(0);
    assert_eq!(record["certificates"].as_object().unwrap().keys().collect::<Vec<_>>(), ["scout", "test", "twin"]);
    assert_eq!(
        (&record["config"]["model"]["width"], &record["config"]["data"]["drop"]),
        (&json!(16), &json!(["noise"]))
    );
    let chosen = &record["chosen"];
    assert!(chosen["train.max_epochs"].is_null(), "a pinned key is not chosen");
    assert_eq!(chosen["train.learning_rate"], record["config"]["train"]["learning_rate"]);

    let ran = sandbox.nonvac(&fit).exits(0).prints("the twin's true error is at most").prints("(twin).");
    let ran = ran.prints(&format!("train.learning_rate={}\n", chosen["train.learning_rate"]));
    let ran = ran.prints("commonest class errs on 0.6667").prints(&format!("Saved in {}", folder_of(&record)));
    let red = &record["class_errors"][2];
    let row = ran.stdout.lines().rfind(|line| line.starts_with("  red")).unwrap();
    assert!(
        row.contains(&format!("({} of {})", red["scout_errors"], red["held_out"])) && row.ends_with(" of 30)"),
        "{row}"
    );

    sandbox.nonvac(&format!("verify {} --replay", folder_of(&record))).exits(0).prints("hash.split");
    let predict = |net| sandbox.nonvac(&format!("predict {} test.csv --net {net}", folder_of(&record)));
    assert_eq!(predict("net").exits(0).stdout, predict("twin").exits(0).stdout);
    predict("prior").exits(2).notes("no prior; it has net, twin, scout");

    fs::remove_file(sandbox.path("train.csv")).unwrap();
    let table: Value = serde_json::from_str(&sandbox.nonvac("table --format json").exits(0).stdout).unwrap();
    let (shown, bound) =
        (table["rows"][0]["twin"].as_f64().unwrap(), record["certificates"]["twin"]["bound"].as_f64().unwrap());
    assert!(shown >= bound && shown < bound + 2e-6, "{table}");
    sandbox.nonvac("status --check").exits(0).prints("1 run: 1 finished");
    sandbox.nonvac("report").exits(0);
    let page = fs::read_to_string(sandbox.path("figures/experiment.html")).unwrap();
    assert!(page.contains(record["id"].as_str().unwrap()));
}

#[test]
fn the_best_of_several_fits_is_not_said_to_hold() {
    let sandbox = Sandbox::with_experiment("");
    for seed in 0..3 {
        sandbox.nonvac(&format!("fit blobs.csv {QUICK} --set train.seed={seed}")).exits(0);
    }
    sandbox.nonvac("table --best").exits(0).prints("No experiment file declared").prints("none holds");
}

#[test]
fn fit_refuses_bad_input_before_it_trains() {
    let sandbox = Sandbox::with_experiment("");
    for (arguments, message) in [
        ("missing.csv", "missing.csv"),
        ("blobs.csv --label colour", "colour"),
        ("blobs.csv --set train.seed=[1,2]", "train.seed must have one value"),
        ("blobs.csv --out e.toml", "not a folder"),
    ] {
        let ran = sandbox.nonvac(&format!("fit {arguments}")).exits(2).notes(message);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("choosing"), "{arguments}");
    }
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn certified_weights_are_stored_as_resting_on_the_claim() {
    let sandbox = Sandbox::with_experiment("data.order = 'file'\nmodel.width = 8");
    let trained = sandbox.nonvac("run e.toml --json --out trained").exits(0).json_lines().remove(0);
    let weights = format!("trained/{}", trained["id"].as_str().unwrap());
    let certify = format!(
        "certify --set model.activation=gelu --data blobs.csv --net {weights}/net.safetensors --prior {weights}/prior.safetensors --threads 1 \
         --set coupling.prefix=0.6 --set coupling.max_epochs=4000"
    );
    let printed = sandbox.nonvac(&format!("{certify} --json")).exits(0).json_lines().remove(0);
    assert_eq!(printed["prefix_rows"], json!(180));
    assert!(!sandbox.path("runs").exists());

    let stored = format!("{certify} --set certify.kinds=[tangent,twin,holdout] --out runs");
    let record = sandbox.nonvac(&format!("{stored} --json")).exits(0).json_lines().remove(0);
    sandbox.nonvac(&stored).exits(0).prints("(tangent, if your claim holds)").prints("first 180 rows");
    sandbox.nonvac(&format!("verify {}", folder_of(&record))).exits(0).prints("claim");
    sandbox.nonvac("table").exits(0).prints("tangent").prints("claim");
    let predict = |run: &str| sandbox.nonvac(&format!("predict {run} blobs.csv")).exits(0).stdout;
    assert_eq!(predict(&folder_of(&record)), predict(&weights));
}
