//! Showing results from the results file, when their data is missing or has changed.

use std::fs;

use nonvac::monitor::Monitor;
use nonvac::run::Runner;
use nonvac::settings::Settings;
use nonvac::sweep::{Options, Sweep};

use crate::support::{Sandbox, blobs, fresh_blobs};

const SETTINGS: &str = "results = 'r.jsonl'\ntrain.batch_size = 20\ncertify.kinds = 'scout'\ntrain.max_epochs = 2\n";

/// The results file of `e.toml`, whose runs are on two files of one name, and no folder of runs.
fn exported() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a/rows.csv", blobs(300));
    sandbox.write("b/rows.csv", fresh_blobs(240));
    sandbox.write("e.toml", format!("{SETTINGS}data.source = ['a/rows.csv', 'b/rows.csv']\ndata.encoder = 'lab/big'"));
    sandbox.nonvac("run e.toml").exits(0);
    sandbox.nonvac("export e.toml").exits(0);
    fs::remove_dir_all(sandbox.path("runs")).unwrap();
    sandbox
}

/// What each command shows, with the text of each file that it writes.
fn shown(sandbox: &Sandbox) -> Vec<String> {
    let commands =
        ["table e.toml", "table e.toml --best --format latex", "table e.toml --format json", "status e.toml"];
    let mut shown: Vec<String> = commands.map(|command| sandbox.nonvac(command).exits(0).stdout).into();
    for (command, file) in [("plot e.toml --format svg", "figures/e.svg"), ("report e.toml", "figures/e.html")] {
        sandbox.nonvac(command).exits(0);
        shown.push(fs::read_to_string(sandbox.path(file)).unwrap());
    }
    shown
}

#[test]
fn another_clone_without_the_data_shows_the_same_and_cannot_run() {
    let (original, clone) = (exported(), Sandbox::new());
    for file in ["e.toml", "r.jsonl"] {
        clone.write(file, fs::read(original.path(file)).unwrap());
    }
    let without_data = shown(&clone);
    assert_eq!(without_data, shown(&original));
    assert!(without_data[3].starts_with("2 runs: 2 finished"));
    assert!([0, 1, 2, 4, 5].iter().all(|&output| without_data[output].contains("lab/big")));

    // The run that was narrowed away still counts, and a file of the same name elsewhere has no runs.
    clone
        .nonvac("table e.toml --best --set data.source=b/rows.csv")
        .exits(0)
        .prints("the 2 certificates")
        .notes("not here");
    clone.nonvac("table e.toml --set data.source=c/rows.csv").exits(2).notes("c/rows.csv");
    clone.nonvac("run e.toml --skip-exported").exits(2).notes("rows.csv");
}

#[test]
fn runs_on_other_content_are_marked_and_spare_no_work() {
    let sandbox = exported();
    sandbox.write("a/rows.csv", blobs(303));
    for output in shown(&sandbox) {
        assert!(output.contains("differs"), "{output}");
    }
    sandbox.nonvac("report e.toml --best --set data.source=a/rows.csv").exits(0);
    assert!(fs::read_to_string(sandbox.path("figures/e-best.html")).unwrap().contains("differs"));
    sandbox.nonvac("status e.toml --check").exits(1);
    sandbox.nonvac("run e.toml --skip-exported --dry-run").exits(0).prints("1 finished, 1 to do");

    let settings = Settings::from_file(sandbox.path("e.toml"));
    let mut sweep = Sweep::open_to_show(&settings, sandbox.path("runs"), &Monitor::new()).unwrap();
    assert_eq!(sweep.results.finished().count(), 2);
    let mut options = Options::default();
    options.skip_exported = true;
    let tally = sweep.run(&Runner::new(None).unwrap(), &options, &Monitor::new()).unwrap();
    assert_eq!((tally.finished, tally.skipped), (1, 1));
    assert_eq!(sweep.results.finished().next().unwrap().1.config.data.train_rows, 303);
    assert!(!sandbox.nonvac("table e.toml").exits(0).stdout.contains("differs"));
}

#[test]
fn a_file_that_cannot_be_compared_is_not_taken_for_the_runs_own() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", blobs(300));
    sandbox.write("test.csv", fresh_blobs(60));
    sandbox.write("e.toml", format!("{SETTINGS}data.source = 'rows.csv'\ndata.test = 'test.csv'"));
    sandbox.nonvac("run e.toml").exits(0);
    sandbox.nonvac("export e.toml").exits(0);
    fs::remove_file(sandbox.path("test.csv")).unwrap();
    sandbox.nonvac("table e.toml").exits(0).prints("1 of 1").prints("could not be compared");
}

#[test]
fn the_results_files_of_older_formats_need_no_data_either() {
    for format in ["format-2", "format-3"] {
        let released = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(format);
        let (whole, bare) = (Sandbox::new(), Sandbox::new());
        whole.copy_folder(&released, "");
        for file in ["sweep.toml", "results.jsonl"] {
            bare.write(file, fs::read(released.join(file)).unwrap());
        }
        let table = |sandbox: &Sandbox| sandbox.nonvac("table sweep.toml --best").exits(0).stdout;
        assert_eq!(table(&bare), table(&whole), "{format}");
    }
}
