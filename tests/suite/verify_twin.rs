//! `nonvac verify` on the scout, the twin and nets of any shape.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use nonvac_bounds::{Evidence, Kind};
use nonvac_data::{Parameters, Task};
use nonvac_experiment::{Record, Retrain, SplitFile};
use nonvac_verify::{Request, VerifyError};

use crate::support::Sandbox;
use crate::verify_support::{Stored, overlapping, within};

const KINDS: &str = "--set certify.kinds=['tangent','twin','scout','test']";
const PLAIN: &str = "--set model.bias=true --set model.init=torch --set data.unit_length=false --set data.scale=0.5";

fn bound(stored: &Stored, kind: Kind) -> f64 {
    stored.record.certificates[&kind].bound
}

#[test]
fn honest_runs_of_every_shape_pass_and_are_replayed_in_f64() {
    let all = "--set certify.kinds=['tangent','twin','scout','test','holdout','disagreement']";
    for options in [
        "",
        "--set model.activation=shel --set data.binary=true --set train.stop_loss=0.35 --set certify.confidence=0.9",
        "--set data.standardise=true --set twin.threshold=0.6 --set twin.held_out=0.3 --set model.bias=true",
        &format!("{PLAIN} --set model.activation=relu --set train.schedule=linear --set train.reshuffle=true"),
        &format!("{PLAIN} --set model.activation=tanh --set model.depth=2 --set train.weight_decay=0.01"),
        &format!("{PLAIN} --set model.depth=3 --set train.optimiser=adam --set train.learning_rate=0.003"),
        "--set model.depth=2 --set model.activation=relu --set data.binary=true --kernels plain",
    ] {
        let stored = Stored::new(&format!("{all} {options}"));
        let ran = stored.verify("--replay").exits(0).prints("scout.replay").prints("twin.replay").prints("passes all");
        assert_eq!(ran.stdout.matches(".bound ").count(), 6, "{}", ran.stdout);
        assert!(ran.stdout.contains("tangent.loss") && !ran.stdout.contains("own replay"), "{options}\n{}", ran.stdout);
    }
}

#[test]
fn long_sparse_rows_pass_on_a_large_net() {
    let row = |row: usize| format!("{} {}:2 {}:0.5 70000:1\n", row % 2, 1 + row % 6, 10 + row * 97);
    let sandbox = Sandbox::new();
    sandbox.write("rows.svm", (0..400).map(row).collect::<String>());
    let settings = "--set model.width=8 --set model.bias=true --set train.max_epochs=3 --set train.learning_rate=0.1";
    let ran =
        sandbox.nonvac(&format!("run --json --data rows.svm --set certify.kinds=['tangent'] {settings}")).exits(0);
    let id = ran.json_lines()[0]["id"].take();
    let ran = sandbox.nonvac(&format!("verify runs/{} --replay", id.as_str().unwrap())).exits(0).prints("tangent.loss");
    assert!(!ran.stdout.contains("own replay"), "{}", ran.stdout);
}

#[test]
fn a_run_with_only_a_scout_or_only_a_test_set_passes() {
    Stored::new("--set certify.kinds=['scout']").verify("--replay").exits(0).prints("scout.replay");
    Stored::new("--set certify.kinds=['test']").verify("--replay").exits(0).prints("test.errors");
}

#[test]
fn changed_evidence_fails_though_the_bound_follows_from_it() {
    use Kind::{Scout, Tangent, Test, Twin};
    let stored = Stored::new(KINDS);
    assert!(bound(&stored, Tangent) < 0.9);
    stored.change_evidence(Tangent, within!(Tangent, e => e.kl *= 0.9999)).fails_on("tangent.kl");
    stored.change_evidence(Tangent, within!(Tangent, e => e.loss -= 1e-5)).fails_on("tangent.loss");
    stored.change_evidence(Tangent, within!(Tangent, e => e.log_cells -= 1.0)).fails_on("tangent.log_cells");
    stored.change_evidence(Tangent, within!(Tangent, e => e.strata.choices = 1)).fails_on("tangent.choices");
    let hide = within!(Tangent, e => (e.strata.unsure, e.rows) = (e.strata.unsure - 1, e.rows + 1));
    stored.change_evidence(Tangent, hide).fails_on("tangent.unsure, tangent.rows");
    let off_grid = within!(Tangent, e => e.cell.as_mut().unwrap().sigma[0] *= 1.1);
    stored.change_evidence(Tangent, off_grid).fails_on("tangent.cell");
    let shrink_m = within!(Tangent, e => e.cell.as_mut().unwrap().m[0] /= 2.0);
    stored.change_evidence(Tangent, shrink_m).fails_on("tangent.m, tangent.loss");

    stored.change_evidence(Twin, within!(Twin, e => e.errors += 5)).fails_on("twin.errors");
    stored.change_evidence(Twin, within!(Twin, e => e.strata.threshold += 0.01)).fails_on("twin.threshold");
    stored.change_evidence(Scout, within!(Scout, e => e.errors -= 1)).fails_on("scout.errors");
    stored.change_evidence(Scout, within!(Scout, e => e.rows += 1)).fails_on("scout.rows");
    stored.change_evidence(Test, within!(Test, e => e.errors -= 1)).fails_on("test.errors");
    stored.change_record(|record| record.twin_test_error = Some(0.0)).fails_on("record.twin_test_error");
    stored.change_record(|record| record.epochs -= 1).fails_on("split.epochs");
}

#[test]
fn epochs_that_a_stopping_rule_chose_must_be_paid_for() {
    let stored = Stored::new(&format!("{KINDS} --set train.stop_loss=0.5"));
    stored.change_evidence(Kind::Scout, within!(Scout, e => e.choices = 1)).fails_on("scout.choices");
    stored.change_evidence(Kind::Twin, within!(Twin, e => e.strata.choices = 8)).fails_on("twin.choices");
}

#[test]
fn a_changed_split_fails() {
    let stored = Stored::new(KINDS);
    let honest = SplitFile::from_bytes(&fs::read(stored.sandbox.path("run/split.safetensors")).unwrap()).unwrap();
    let seen = honest.held_out.iter().position(|held| !held).unwrap();
    let change = |change: &dyn Fn(&mut SplitFile)| {
        let mut split = honest.clone();
        change(&mut split);
        stored.sandbox.write("run/split.safetensors", split.to_safetensors());
        &stored
    };
    change(&|split| split.held_out[seen] = true).fails_on("split.held_out");
    change(&|split| split.sure.as_mut().unwrap()[seen] ^= true).fails_on("split.sure");
    change(&|split| split.sure = None).fails_on("split.sure");
}

#[test]
fn only_the_replay_finds_a_twin_that_saw_every_row() {
    let stored = Stored::new("--set certify.kinds=['twin'] --set twin.threshold=2.0");
    fs::copy(stored.sandbox.path("run/net.safetensors"), stored.sandbox.path("run/twin.safetensors")).unwrap();
    stored.change_record(|record| record.twin_test_error = record.test_error);
    assert_eq!(stored.failures(""), "");
    assert_eq!(stored.failures("--replay"), "twin.replay");
}

#[test]
fn a_chaotic_twin_rests_on_the_products_own_replay() {
    let chaos = "--set model.activation=shel --set train.learning_rate=0.1 --set train.batch_size=2";
    let stored = Stored::new(&format!("--set certify.kinds=['twin'] --set train.max_epochs=4 {chaos}"));
    assert_eq!(stored.verify("--replay").exits(0).stdout.matches("rests on nonvac's own replay").count(), 2);
}

#[test]
fn a_delivered_net_must_be_its_twin() {
    let stored = Stored::new("--set certify.kinds=['twin','scout'] --set twin.delivered=true --set twin.threshold=0.0");
    stored.verify("--replay").exits(0).prints("weights.delivered").prints("record.class_errors");
    stored.change_record(|record| record.class_errors[0].scout_errors += 3).fails_on("record.class_errors");
    stored
        .change_record(|_| {})
        .change_weights("net", |net| net.layers[0].weight[0] = net.layers[0].weight[0].next_up());
    stored.fails_on("weights.delivered");
}

#[test]
fn imported_weights_pass_as_a_claim() {
    let stored = Stored::new("--set certify.kinds=['holdout'] --set data.order=file --set model.bias=true");
    let settings = "--set data.source=train.csv --set data.test=test.csv --set data.order=file --set model.beta=1.0 \
                    --set data.unit_length=true --set coupling.prefix=0.6 --set coupling.max_epochs=4000 \
                    --set certify.kinds=['tangent','twin','holdout']";
    let command = format!(
        "certify --set model.activation=gelu --net run/net.safetensors --prior run/prior.safetensors --out claimed {settings}"
    );
    stored.sandbox.nonvac(&command).exits(0);
    let stored = stored.replaced_by_run_in("claimed");
    stored.verify("--replay").exits(0).prints("prior-independent").prints("tangent.loss").prints("on trust");
    stored
        .change_evidence(Kind::Twin, within!(Twin, e => e.strata.choices = 8))
        .verify("")
        .exits(1)
        .notes("twin.choices");
}

#[test]
fn the_papers_theorems_are_refused_for_other_nets() {
    let margin = Stored::new("--set certify.kinds=['margin']").record.certificates[&Kind::Margin].clone();
    for options in ["--set model.bias=true", "--set data.unit_length=false", "--set model.activation=relu"] {
        let stored = Stored::new(&format!("--set certify.kinds=['holdout'] {options}"));
        stored.change_record(|record| _ = record.certificates.insert(Kind::Margin, margin.clone()));
        stored.fails_on("record.kinds, margin.theorem");
    }
}

#[test]
fn a_stop_gives_no_verdict_whenever_it_comes() {
    let stored = Stored::new("--set certify.kinds=['tangent','coupled']");
    let (run_dir, record): (_, &Record) = (stored.sandbox.path("run"), &stored.record);
    let init = Parameters::read(run_dir.join("init.safetensors")).unwrap();
    let (trainer, asked) = (|_: &Task, _: Retrain| Ok(init.clone()), AtomicUsize::new(0));
    let stopping_at = |limit: usize| {
        asked.store(0, Ordering::Relaxed);
        nonvac_verify::verify(&Request {
            run_dir: &run_dir,
            record,
            data: nonvac_data::load(&record.config.source(), &|_| {}).unwrap().into(),
            replay: true,
            seed: 0,
            trainers: [&trainer; 2],
            draw_normals: &|_| Vec::new(),
            same_arithmetic: false,
            progress: &|check| assert_eq!(check.verdict, nonvac_verify::Verdict::Passed, "{check:?}"),
            // Once only, which must be enough.
            stop: &|| asked.fetch_add(1, Ordering::Relaxed) == limit,
        })
    };
    stopping_at(usize::MAX).unwrap();
    let questions = asked.load(Ordering::Relaxed);
    for limit in (0..questions).step_by(questions / 8) {
        assert!(matches!(stopping_at(limit), Err(VerifyError::Stopped)), "{limit} of {questions}");
    }
}

#[test]
fn a_sorted_file_does_not_simply_pass() {
    let text = overlapping(1500, 1);
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].sort_by_key(|line| line.chars().last());
    let options = "--set certify.kinds=['holdout'] --set data.order=file --independent";
    let stored = Stored::on(&(lines.join("\n") + "\n"), options);
    stored.verify("").prints("passes all");
    // It is found again in the data, not read from the record.
    stored.change_record(|record| record.config.data.independent = false);
    stored.verify("").exits(1).prints("sorted or grouped").notes("data.independence");
}
