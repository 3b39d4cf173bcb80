//! Sweeps when nothing outside them goes wrong.

mod without_data;

use std::collections::BTreeSet;
use std::fs;

use crate::support::{Ran, Sandbox, blobs, wide_table};

const GRID: &str = "model.width = [32, 8]\ntrain.seed = [0, 1, 2]\n";

fn ids(ran: &Ran) -> Vec<String> {
    ran.json_lines().iter().map(|line| line["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_threads_that_read_a_large_table_change_no_id() {
    let sandbox = Sandbox::with_experiment("");
    sandbox.write("blobs.csv", blobs(50_001));
    let id_with = |threads: &str| {
        ids(&Ran::of(sandbox.command("run e.toml --dry-run --json").env("RAYON_NUM_THREADS", threads)).exits(0))
    };
    let by_one_thread = id_with("1");
    assert_eq!(by_one_thread.len(), 1);
    for threads in ["3", "8"] {
        assert_eq!(id_with(threads), by_one_thread);
    }
}

#[test]
fn a_sweep_prints_a_line_for_each_run_and_is_not_done_twice() {
    let sandbox = Sandbox::with_experiment(GRID);
    sandbox.nonvac("run e.toml --set train.seed=0").exits(0);
    sandbox.nonvac("run e.toml --dry-run").exits(0).prints("6 runs: 2 finished, 4 to do");
    sandbox.nonvac("status e.toml --check").exits(1).prints("model.width=8 train.seed=2").notes("4 runs missing");

    let ran = sandbox.nonvac("run e.toml").exits(0).notes("2 runs finished earlier").prints("| 3 of 3 |");
    assert_eq!(ran.stdout.lines().filter(|line| line.starts_with('[')).count(), 4);

    // A record holds its times, so one that was computed again would differ.
    let records = sandbox.nonvac("run e.toml --json").exits(0).stdout;
    assert_eq!(sandbox.nonvac("run e.toml --json").exits(0).stdout, records);
    let before = sandbox.finished("runs");
    assert_ne!(sandbox.nonvac("run e.toml --json --force --jobs 1").exits(0).stdout, records);
    assert_eq!(sandbox.finished("runs"), before);
}

#[test]
fn jobs_and_threads_change_no_bit() {
    let sandbox = Sandbox::with_experiment(GRID);
    sandbox.nonvac("run e.toml --out one --jobs 1 --threads 1").exits(0);
    sandbox.nonvac("run e.toml --out many --jobs 3 --threads 2").exits(0);
    assert_eq!(sandbox.finished("one").len(), 6);
    assert_eq!(sandbox.finished("one"), sandbox.finished("many"));
}

#[test]
fn shards_split_the_plan_whatever_is_finished() {
    let sandbox = Sandbox::with_experiment(GRID);
    let planned = |index| ids(&sandbox.nonvac(&format!("run e.toml --shard {index}/4 --dry-run --json")).exits(0));
    let before = [0, 1, 2, 3].map(planned);
    assert_eq!((before.concat().len(), before.iter().flatten().collect::<BTreeSet<_>>().len()), (6, 6));

    sandbox.nonvac("run e.toml --shard 1/4").exits(0);
    assert_eq!(sandbox.finished("runs").keys().collect::<BTreeSet<_>>(), before[1].iter().collect());
    assert_eq!([0, 1, 2, 3].map(planned), before);
    assert_eq!(sandbox.nonvac("run e.toml --shard 7/8 --json").exits(0).stdout, "", "a shard may be empty");
}

#[test]
fn cheapest_first_starts_with_the_narrow_net() {
    let ran = Sandbox::with_experiment("model.width = [32, 8]")
        .nonvac("run e.toml --cheapest-first --jobs 1 --json")
        .exits(0);
    assert_eq!(ran.json_lines().iter().map(|record| &record["config"]["model"]["width"]).collect::<Vec<_>>(), [8, 32]);
}

#[test]
fn later_stages_reuse_earlier_ones() {
    let sandbox = Sandbox::with_experiment("");
    let phases = |change: &str| {
        let ran = sandbox.nonvac(&format!("run e.toml {change}")).exits(0).notes("certifying");
        ["training: epoch", "replaying"].map(|phase| ran.stderr.contains(phase))
    };
    assert_eq!(phases(""), [true, true]);
    assert_eq!(phases("--set certify.sampling=kl"), [false, false]);
    assert_eq!(phases("--set coupling.prefix=0.5"), [false, true]);

    let reused = sandbox.finished("runs");
    assert_eq!(phases("--set coupling.prefix=0.5 --out fresh"), [true, true]);
    let (id, fresh) = sandbox.finished("fresh").pop_first().unwrap();
    assert_eq!(reused[&id], fresh);
}

#[test]
fn a_failed_run_is_recorded_and_the_rest_go_on_unless_told_to_stop() {
    let sandbox = Sandbox::with_experiment("train.learning_rate = [1e30, 0.01]");
    sandbox.nonvac("run e.toml --jobs 1 --fail-fast").exits(1).notes("FAILED").notes("left 1 unfinished");
    assert_eq!(sandbox.finished("runs").len(), 0);

    sandbox.nonvac("run e.toml --jobs 1").exits(1).notes("1 of 2 runs failed").prints("of which 1 failed");
    sandbox.nonvac("status e.toml").exits(0).prints("1 finished, 1 failed").prints("diverged");
}

#[test]
fn a_run_too_large_for_memory_fails_alone() {
    let sandbox = Sandbox::with_experiment("model.width = [1000000, 8]");
    sandbox.write("wide.csv", wide_table(20, 50_000));
    let arguments = "run e.toml --data wide.csv --set train.max_epochs=1 --set certify.kinds=holdout";
    sandbox.nonvac(arguments).exits(1).notes("GB of memory");
    assert_eq!(sandbox.finished("runs").len(), 1);
}

#[test]
fn a_damaged_or_newer_record_is_named_and_left_alone() {
    for content in ["{\"format\": 1, \"id", "{\"format\": 99}"] {
        let sandbox = Sandbox::with_experiment("train.seed = [0, 1]");
        let record = format!("runs/{}/record.json", ids(&sandbox.nonvac("run e.toml --dry-run --json"))[0]);
        sandbox.write(&record, content);
        sandbox.nonvac("run e.toml").exits(1).notes(&record).prints("1 of 2");
        sandbox.nonvac("table e.toml").exits(0).notes(&record).prints("1 of 2");
        sandbox.nonvac("status e.toml").exits(0).prints("1 damaged");
        assert_eq!(fs::read_to_string(sandbox.path(&record)).unwrap(), content);
        sandbox.nonvac("run e.toml --force").exits(0).prints("2 of 2");
    }
}

#[test]
fn exported_results_serve_tables_and_figures_without_the_runs() {
    let sandbox =
        Sandbox::with_experiment(&format!("results = 'r.jsonl'\n{GRID}[[figure]]\nname = 'f'\nx = 'model.width'"));
    sandbox.nonvac("run e.toml").exits(0);
    let tables = || {
        ["md", "csv", "json", "latex"]
            .map(|form| sandbox.nonvac(&format!("table e.toml --best --format {form}")).exits(0).stdout)
    };
    let from_the_runs = tables();
    sandbox.nonvac("export e.toml").exits(0).prints("Added 6 runs");
    fs::remove_dir_all(sandbox.path("runs")).unwrap();

    assert_eq!(tables(), from_the_runs);
    sandbox.nonvac("plot e.toml").exits(0).prints("f.svg");
    sandbox.nonvac("report e.toml --to pages").exits(0);
    assert!(sandbox.path("figures/f.png").exists() && sandbox.path("pages/e.html").exists());
    sandbox.nonvac("run e.toml --dry-run").exits(0).prints("6 to do");
    assert_eq!(sandbox.nonvac("run e.toml --skip-exported --json").exits(0).json_lines().len(), 6);
    assert!(!sandbox.path("runs").exists());
}
