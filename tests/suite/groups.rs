//! Rows in groups: what is held out, what may reach the scout, and what is refused.

use nonvac::certificate::{Evidence, Kind, Subject};
use nonvac::run::FinishedRun;
use nonvac::verify::Options;
use rand::RngExt;

use crate::fixtures::{normal, seeded};
use crate::support::Sandbox;
use crate::verify_support::{Stored, within};

/// The visits of the patients with these numbers, who differ in their number of visits.
fn visits(patients: std::ops::Range<usize>) -> String {
    let random = &mut seeded(patients.start as u64);
    let mut text = "patient,a,b,ward,label\n".to_owned();
    for patient in patients {
        let (is_ill, offset) = (random.random_bool(0.4), normal(random));
        for _ in 0..random.random_range(1..8) {
            let (a, b) = (2.0 * f64::from(is_ill) + offset + 0.2 * normal(random), normal(random));
            text += &format!(
                "P{patient},{a:.3},{b:.3},{},{}\n",
                ["east", "west"][patient % 2],
                if is_ill { "ill" } else { "well" }
            );
        }
    }
    text
}

const FIT: &str = "fit train.csv --group patient --set model.width=8";

fn opened(sandbox: &Sandbox, command: &str) -> FinishedRun {
    let id = sandbox.nonvac(&format!("{command} --json")).exits(0).json_lines()[0]["id"].as_str().unwrap().to_owned();
    FinishedRun::open(sandbox.path(&format!("runs/{id}"))).unwrap()
}

fn with_visits() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("train.csv", visits(0..60));
    sandbox.write("test.csv", visits(60..90));
    sandbox
}

#[test]
fn a_fit_holds_out_whole_groups_delivers_the_scout_and_says_that_groups_count_alike() {
    let sandbox = with_visits();
    let run = opened(&sandbox, &format!("{FIT} --test test.csv"));
    let record = run.record();
    assert!(record.certificates.keys().eq(&[Kind::Scout, Kind::Test]));
    assert_eq!(record.certificates.values().map(|it| it.groups()).collect::<Vec<_>>(), [Some(30); 2]);
    assert_eq!(run.weights(Subject::Net).unwrap(), run.weights(Subject::Scout).unwrap());

    let (rows, text) = (run.training_rows(&Options::default()).unwrap(), visits(0..60));
    let patients: Vec<&str> = text.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    let sides = rows.index.iter().map(|&row| patients[row]).zip(rows.held_out.unwrap());
    assert_eq!(sides.collect::<std::collections::BTreeSet<_>>().len(), 60);

    let summary = run.to_string();
    assert!(
        summary.contains("each counts alike") && summary.contains("i.i.d. groups") && !summary.contains("sensitivity")
    );
    sandbox.nonvac("table").exits(0).prints("each group counts alike");
    sandbox
        .nonvac(&format!("verify runs/{} --replay", record.id))
        .exits(0)
        .prints("scout.groups")
        .prints("scout.replay");
    sandbox.write("new.csv", "a,b,ward\n3,0,east\n");
    sandbox.nonvac(&format!("predict runs/{} new.csv", record.id)).exits(0).prints("ill");
}

#[test]
fn nothing_of_a_held_out_group_reaches_the_scout_or_the_pilot() {
    let run_on_file = "run --data train.csv --group patient --set model.width=8 --set train.stop_loss=0 \
                       --set train.max_epochs=3 --set train.batch_size=16";
    for command in [FIT.to_owned(), format!("{FIT} --set train.class_weights=balanced"), run_on_file.to_owned()] {
        let sandbox = with_visits();
        let before = opened(&sandbox, &command);
        let rows = before.training_rows(&Options::default()).unwrap();
        let lines: Vec<String> = visits(0..60).lines().map(|line| format!("{line}\n")).collect();
        let with_rows_of = |row: usize, added: usize| {
            let (mut lines, at) = (lines.clone(), rows.index[row] + 1);
            let odd = format!("{},40,,north,ill\n", lines[at].split(',').next().unwrap());
            lines[at].clone_from(&odd);
            lines.splice(1..1, vec![odd; added]);
            sandbox.write("train.csv", lines.concat());
            let run = opened(&sandbox, &command);
            (run.files()["scout.safetensors"].clone(), run.chosen(), run.record().config.train.clone())
        };
        let untouched =
            (before.files()["scout.safetensors"].clone(), before.chosen(), before.record().config.train.clone());
        for added in [0, 1, 300] {
            assert!(with_rows_of(rows.index.len() - 1, added) == untouched, "{command}: {added} more rows");
        }
        assert!(with_rows_of(0, 1).0 != untouched.0);
    }
}

#[test]
fn what_would_void_a_bound_on_groups_is_refused() {
    let sandbox = with_visits();
    sandbox.write("shared.csv", visits(59..70));
    let refused = |options: &str, cause: &str| drop(sandbox.nonvac(&format!("{FIT} {options}")).exits(2).notes(cause));
    refused("--test shared.csv", "shared.csv: test set: 1 of its 11 groups, such as \"p59\", are in the training rows");
    refused("--set certify.kinds=twin", "has learnt about the rest");
    refused("--set data.train_rows=100", "would favour small groups");
    refused("--set data.order=file", "ends between two groups");
    for (cell, cause) in [("", "has no group"), ("p7", "may be one group or two")] {
        sandbox.write("train.csv", visits(0..60) + &format!("{cell},1,1,east,ill\n"));
        refused("", cause);
    }
    sandbox.nonvac("run --group patient").exits(2).notes("data.group applies to tables");
}

#[test]
fn an_imported_prior_must_end_between_two_groups() {
    let sandbox = Sandbox::new();
    let text: String = visits(0..60)
        .lines()
        .map(|line| line.replace(",east", "").replace(",west", "").replace(",ward", "") + "\n")
        .collect();
    sandbox.write("train.csv", &text);
    let run = opened(&sandbox, "run --data train.csv --group patient --set model.width=8 --set train.max_epochs=3");
    let folder = format!("runs/{}", run.record().id);
    let patients: Vec<&str> = text.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect();
    let certify = |is_boundary: bool| {
        let rows = (100..).find(|&row| (patients[row - 1] != patients[row]) == is_boundary).unwrap();
        sandbox.nonvac(&format!(
            "certify --set model.activation=gelu --net {folder}/net.safetensors --prior {folder}/init.safetensors --data train.csv --group patient \
             --set coupling.prefix_rows={rows} --set coupling.max_epochs=0"
        ))
    };
    certify(true).exits(0).prints("i.i.d. groups");
    certify(false).exits(2).notes("A prefix must hold whole groups");
}

#[test]
fn an_id_that_repeats_points_to_group_even_when_it_is_dropped() {
    let sandbox = with_visits();
    let quick = "--set model.width=4 --set train.max_epochs=2";
    for (name, options) in [("id", ""), ("idcode", ""), ("patient", "--drop patient"), ("whose", "")] {
        sandbox.write("train.csv", visits(0..60).replace("patient", name).replace('P', ""));
        let ran = sandbox.nonvac(&format!("fit train.csv {quick} {options}"));
        ran.exits(2).notes(&format!("column \"{name}\"")).notes("--group");
    }
    sandbox.nonvac(&format!("fit train.csv {quick} --group whose")).exits(0);
}

#[test]
fn the_verifier_recounts_the_groups() {
    let sandbox = with_visits();
    sandbox
        .nonvac("run --data train.csv --group patient --set model.width=8 --set train.max_epochs=3 --out made")
        .exits(0);
    let stored = Stored::moved_from(sandbox, "made");
    stored.fails_on("");
    let forgive = |it: &mut nonvac::certificate::Grouped| {
        it.tallies.iter_mut().find(|tally| tally.errors > 0).unwrap().errors -= 1
    };
    stored.change_evidence(Kind::Holdout, within!(Grouped, it => forgive(it))).fails_on("holdout.groups");
    stored.change_evidence(Kind::Scout, within!(Grouped, it => it.choices = 1)).fails_on("scout.groups");
    let as_rows = nonvac::certificate::Scout { rows: 100, choices: 20, errors: 10 };
    stored.change_evidence(Kind::Scout, |evidence| *evidence = Evidence::Scout(as_rows)).fails_on("scout.groups");
}
