//! The contract of the command line: what it prints where, and how it exits.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Ran, Sandbox, blobs};

#[test]
fn a_run_says_what_it_read_and_then_what_it_proved() {
    let sandbox = Sandbox::with_experiment("data.test = 'test.csv'");
    sandbox.write(
        "test.csv",
        blobs(360).lines().skip(301).fold("a,b,c,d,e,f,label".to_owned(), |text, row| text + "\n" + row),
    );
    let ran = sandbox.nonvac("run e.toml --all-certificates").exits(0);
    assert!(ran.stderr.lines().next().unwrap().contains("blobs.csv: 300 rows"), "{}", ran.stderr);

    let (id, run) = sandbox.finished("runs").pop_first().unwrap();
    let rows = ran.stdout.lines().skip_while(|line| !line.starts_with("certificate")).skip(1);
    let rows: [&str; 5] =
        rows.take_while(|row| !row.starts_with("(test error)")).collect::<Vec<_>>().try_into().unwrap();
    for (row, kind) in rows.into_iter().zip(["margin", "disagreement", "coupled", "full", "holdout"]) {
        let cells: Vec<&str> = row.split_whitespace().collect();
        let (shown, bound) =
            (cells[1].parse::<f64>().unwrap(), run.record["certificates"][kind]["bound"].as_f64().unwrap());
        assert!(cells[0] == kind && shown >= bound && shown < bound + 0.001_001, "{row} for {bound}");
        assert_eq!(row.contains("vacuous"), bound >= 1.0, "{row}");
        assert_eq!(row.contains('⋆'), ["coupled", "full"].contains(&kind), "{row}");
        assert_eq!(row.contains("  prefix net  "), kind == "holdout", "{row}");
    }
    let saved = format!("Saved in {}", Path::new("runs").join(id).display());
    ran.prints("took the test inputs")
        .prints("96.5%")
        .prints("KL term")
        .prints("coupled: the test set")
        .prints("Test error 0.")
        .prints(&saved);
}

#[test]
fn a_record_has_the_fields_of_the_contract() {
    let sandbox = Sandbox::with_experiment("");
    let [record] = sandbox.nonvac("run e.toml --json").exits(0).json_lines().try_into().unwrap();
    let pointers = "/id /epochs /converged /prior_epoch /train_error /test_error /seconds /config/train/seed \
        /provenance/version /provenance/commit /provenance/backend /provenance/device /provenance/data_hash \
        /certificates/coupled/sigma_u /certificates/coupled/sigma_v /certificates/margin/kl \
        /certificates/full/stochastic_error /certificates/holdout/confidence /certificates/holdout/assumes";
    for pointer in pointers.split_whitespace() {
        assert!(record.pointer(pointer).is_some(), "{pointer}");
    }
    let rows = ["full", "coupled", "margin", "holdout"].map(|kind| record["certificates"][kind]["rows"].as_u64());
    assert_eq!((&record["format"], rows), (&json!(5), [300, 120, 120, 120].map(Some)));
    assert!(Path::new(record["config"]["data"]["source"].as_str().unwrap()).is_absolute());
    assert_eq!(sandbox.nonvac("run e.toml --json").exits(0).json_lines(), [record], "a finished run is printed too");
}

#[test]
fn own_data_needs_no_experiment_file_and_its_id_ignores_the_path() {
    let sandbox = Sandbox::with_experiment("");
    // Named like a known set, to show that the user's file wins.
    sandbox.write("mnist", blobs(300));
    sandbox.nonvac("run --data mnist --set train.batch_size=20 --set certify.passes=2").exits(0).prints("no test set");
    sandbox.nonvac("status e.toml").exits(0).prints("1 run: 1 finished");
}

#[test]
fn a_run_at_the_cap_is_marked_and_a_vacuous_bound_gets_advice() {
    let sandbox = Sandbox::with_experiment("train.max_epochs = 1\ndata.train_rows = 20");
    sandbox.nonvac("run e.toml").exits(0).prints("NOT CONVERGED").prints("full is vacuous: the largest part is");
}

#[test]
fn bad_input_exits_2_before_anything_is_trained() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.write("typo.toml", "[model]\nwidht = 3");
    sandbox.write("ragged.csv", blobs(30) + "1,2\n");
    for (arguments, message) in [
        ("run typo.toml", "typo.toml, line 2: unknown key `model.widht`; did you mean `model.width`?"),
        ("run missing.toml", "missing.toml: cannot read"),
        ("run blobs.csv", "--data"),
        ("run e.toml --set train.learning_rate=nan", "not NaN"),
        ("run e.toml --set data.train_rows=[300,12]", "bound set"),
        ("run e.toml --set data.source=[blobs.csv,ragged.csv]", "ragged.csv"),
        ("run e.toml --set \u{1b}[2J=1", "\\u{1b}[2J"),
        ("run e.toml --shard 2/2", "I from 0"),
        ("run e.toml --jobs 0", "from 1"),
        ("run e.toml --checkpoint-seconds nan", "0 or more"),
        ("run e.toml --out blobs.csv", "not a folder"),
        ("run e.toml --backend tpu", "flex"),
        ("table e.toml --best --by disagreement", "no run of this experiment"),
        ("export e.toml", "names no results file"),
        ("data fetch minst", "mnist"),
    ] {
        assert_eq!(sandbox.nonvac(arguments).exits(2).notes(message).stdout, "");
    }
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_closed_pipe_is_no_error_and_loses_no_run() {
    let sandbox = Sandbox::with_experiment("train.seed = [0, 1]");
    for arguments in ["run e.toml --json", "run e.toml", "table e.toml", "status e.toml", "completions bash"] {
        let writer = std::io::pipe().unwrap().1;
        Ran::of(sandbox.command(arguments).stdout(writer.try_clone().unwrap()).stderr(writer)).exits(0);
    }
    assert_eq!(sandbox.finished("runs").len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    let full = fs::File::create("/dev/full").unwrap();
    Ran::of(Sandbox::new().command("table").stdout(full)).exits(1).notes("cannot write to standard output");
}

#[test]
fn known_sets_are_listed_and_planned_without_their_files() {
    let sandbox = Sandbox::new();
    sandbox.nonvac("data list").exits(0).prints("cifar10  50000");
    sandbox
        .nonvac("run --dry-run --set data.source=[cifar10,fashion]")
        .exits(0)
        .prints("2 runs: 0 finished, 2 to do, roughly");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 0);
}

#[test]
fn an_empty_experiment_file_gets_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("e.toml", "");
    sandbox.nonvac("status e.toml").exits(0).notes("e.toml is empty").prints("1 to do");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Sandbox::new().nonvac(&format!("completions {shell}")).exits(0).prints("checkpoint-seconds");
    }
}
