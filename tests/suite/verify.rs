//! `nonvac verify` passes honest runs, and names the term that was changed in others.

use std::fs;

use nonvac_bounds::{Evidence, Kind};
use nonvac_data::Parameters;
use nonvac_experiment::{Record, Run};
use serde_json::{Value, json};

use crate::verify_support::{Stored, edit, overlapping, within};

#[test]
fn honest_runs_pass_and_are_replayed_in_f64() {
    for (options, kinds) in [
        ("", 5),
        ("--set model.activation=shel --set certify.sampling=kl --set data.unlabelled=more.csv", 5),
        ("--set data.binary=true --set data.constant_feature=true", 3),
        ("--set data.binary=true --set model.activation=shel --set train.momentum=0.0", 5),
        ("--set data.standardise=true --set data.relabel=0.1 --set data.train_rows=1000 --set model.beta=3.0", 4),
        ("--kernels plain --set certify.passes=1 --set train.batch_size=250", 5),
    ] {
        let stored = Stored::new(options);
        assert_eq!(stored.record.certificates.len(), kinds, "{options}");
        assert!(stored.record.prior_epoch > Some(0), "{options}");
        let ran = stored.verify("--replay").exits(0).prints("prior.replay").prints("passes all");
        assert_eq!(ran.stdout.matches(".bound ").count(), kinds, "{}", ran.stdout);
        assert!(!ran.stdout.contains("own replay") && !ran.stdout.contains("worst"), "{}", ran.stdout);
    }
}

#[test]
fn a_run_without_a_prior_passes() {
    Stored::new("--set certify.kinds=['full']").verify("--replay").exits(0).prints("full.bound");
}

#[test]
fn a_changed_conclusion_fails() {
    let stored = Stored::new("");
    for &kind in stored.record.certificates.keys() {
        let lower =
            |certificate: &mut Value| certificate["bound"] = json!(certificate["bound"].as_f64().unwrap() - 1e-6);
        stored.change_record(|record| edit(record, kind, lower)).fails_on(&format!("{kind}.bound"));
    }
    let overstate = |record: &mut Record| {
        edit(record, Kind::Coupled, |coupled| {
            (coupled["confidence"], coupled["assumes"]) = (json!(0.99), json!([]));
            coupled["ledger"].as_array_mut().unwrap().pop();
            coupled["breakdown"][0]["cost"] = json!(0.0);
        });
        edit(record, Kind::Holdout, |holdout| holdout["certifies"] = json!("net"));
    };
    stored
        .change_record(overstate)
        .fails_on("coupled.confidence, coupled.assumes, coupled.ledger, coupled.breakdown, holdout.certifies");
}

#[test]
fn a_changed_record_fails() {
    let stored = Stored::new("");
    stored.change_record(|record| _ = record.certificates.remove(&Kind::Full)).fails_on("record.kinds");
    stored.change_record(|record| record.config.coupling.patience = 9).fails_on("record.id");
    stored.change_record(|record| record.train_error -= 3.0 / 1500.0).fails_on("record.train_error");
    stored.change_record(|record| record.test_error = Some(0.0)).fails_on("record.test_error");
    stored.change_record(|record| record.prior_epoch = Some(4001)).fails_on("prior.epoch");
    stored.change_record(|record| record.classes.reverse()).fails_on("data.classes");
    let reverse_columns = |record: &mut Record| {
        let mut layout = json!(record.layout);
        layout["columns"].as_array_mut().unwrap().reverse();
        record.layout = serde_json::from_value(layout).unwrap();
    };
    stored.change_record(reverse_columns).fails_on("data.layout");
    stored.verify("").exits(1).notes("fails on data.layout");
    let borrow = |record: &mut Record| {
        record.certificates.insert(Kind::Margin, record.certificates[&Kind::Holdout].clone());
    };
    stored.change_record(borrow).fails_on("margin.theorem");
}

#[test]
fn changed_evidence_fails_though_the_bound_follows_from_it() {
    use Kind::{Coupled, Disagreement, Full, Holdout, Margin};
    let stored = Stored::new("");
    stored.change_evidence(Full, within!(Sampled, e => e.kl *= 0.9999)).fails_on("full.kl");
    stored.change_evidence(Coupled, within!(Sampled, e => e.rows = 1500)).fails_on("coupled.rows");
    stored.change_evidence(Coupled, within!(Sampled, e => e.choices = 256)).fails_on("coupled.choices");
    stored.change_evidence(Coupled, within!(Sampled, e => e.passes = 200)).fails_on("coupled.passes");
    stored.change_evidence(Coupled, within!(Sampled, e => e.sigma_v = 0.105)).fails_on("coupled.cell");
    let lower = within!(Sampled, e => e.stochastic_error -= 0.04);
    stored.change_evidence(Coupled, lower).fails_on("coupled.stochastic_error");

    stored.change_evidence(Margin, within!(Margin, e => e.kl *= 0.99)).fails_on("margin.kl");
    stored.change_evidence(Margin, within!(Margin, e => e.r *= 0.9999)).fails_on("margin.r");
    stored.change_evidence(Margin, within!(Margin, e => e.candidates = 13)).fails_on("margin.candidates");
    stored
        .change_evidence(Margin, within!(Margin, e => e.sampler_allowance = 0.0))
        .fails_on("margin.sampler_allowance");
    stored.change_evidence(Margin, within!(Margin, e => e.unsure_rows += 4)).fails_on("margin.unsure_rows");
    let reshape = within!(Margin, e => e.noise = nonvac_bounds::margin::NoiseShape::Identity);
    stored.change_evidence(Margin, reshape).fails_on("margin.noise");
    stored
        .change_evidence(Margin, within!(Margin, e => e.stochastic_error -= 0.02))
        .fails_on("margin.stochastic_error");

    stored.change_evidence(Holdout, within!(Holdout, e => e.errors -= 2)).fails_on("holdout.errors");
    stored.change_evidence(Holdout, within!(Holdout, e => e.candidates = 1)).fails_on("holdout.candidates");
    let hide = within!(Disagreement, e => e.disagreements -= 1);
    stored.change_evidence(Disagreement, hide).fails_on("disagreement.disagreements");
    let pad = within!(Disagreement, e => e.unlabelled_rows *= 2);
    stored.change_evidence(Disagreement, pad).fails_on("disagreement.unlabelled_rows");
}

#[test]
fn changed_evidence_of_the_vote_fails() {
    let stored = Stored::new("--set data.binary=true --set model.activation=shel");
    stored.change_evidence(Kind::Full, within!(Vote, e => e.kl *= 0.9999)).fails_on("full.kl");
    stored.change_evidence(Kind::Coupled, within!(Vote, e => e.choices = 1)).fails_on("coupled.choices");
    let lower = within!(Vote, e => e.stochastic_error -= 1e-4);
    stored.change_evidence(Kind::Coupled, lower).fails_on("coupled.stochastic_error");
}

#[test]
fn changed_weights_fail() {
    let stored = Stored::new("");
    stored.change_weights("init", |init| init.layers[0].weight[0] += 1e-3).fails_on("weights.seed");
    stored
        .change_weights("net", |net| net.layers[0].weight[5] += 0.1)
        .verify("")
        .exits(1)
        .notes("coupled.kl")
        .notes("margin.kl");
    stored.change_weights("net", |net| net.layers[1].weight[0] = f32::NAN).verify("").exits(1);
    stored.sandbox.write("run/net.safetensors", "not weights");
    stored.fails_on("weights.net");
}

#[test]
fn only_the_replay_finds_a_prior_that_saw_the_bound_set() {
    let stored = Stored::new("--set certify.kinds=['holdout'] --set data.order=file");
    stored.verify("").exits(0).prints("taken on trust");
    let net = Parameters::read(stored.sandbox.path("run/net.safetensors")).unwrap();
    stored.change_weights("prior", |prior| *prior = net);
    // The record is made to agree with the swapped weights.
    let task = nonvac_data::load(&stored.record.config.source(), &|_| {}).unwrap();
    let task = nonvac_data::Task::new(task.into(), &stored.record.config.preparation()).unwrap();
    let errors = errors_of(&stored, &task);
    stored.change_record(|record| {
        let evidence = nonvac_bounds::Holdout { rows: 600, candidates: 4001, errors };
        record.certificates.insert(Kind::Holdout, Evidence::Holdout(evidence).certify());
        record.prior_test_error = record.test_error;
        record.confusion = None;
    });
    assert_eq!(stored.failures(""), "");
    assert_eq!(stored.failures("--replay"), "prior.replay");
}

/// The stored net's errors on the bound set.
fn errors_of(stored: &Stored, task: &nonvac_data::Task) -> u64 {
    let net = Parameters::read(stored.sandbox.path("run/net.safetensors")).unwrap();
    let dot = |a: &[f32], b: &[f64]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * b).sum::<f64>();
    let rows = task.bound_set().rows().clone();
    let errs = |&row: &usize| {
        let x = rows.inputs().row_f64(row);
        let gelu = |a: f64| a * (1.0 + libm::erf(a / 2_f64.sqrt())) / 2.0;
        let hidden: Vec<f64> = net.u().chunks(net.features()).map(|u| gelu(5.0 * dot(u, &x))).collect();
        let scores: Vec<f64> = net.v().chunks(net.width()).map(|v| dot(v, &hidden)).collect();
        scores.iter().any(|&score| score > scores[rows.labels()[row] as usize])
    };
    (0..rows.len()).filter(errs).count() as u64
}

#[test]
fn a_chaotic_run_rests_on_the_products_own_replay() {
    // Within one epoch, these noisy steps leave f32 and f64 with nothing in common. Much larger ones would diverge.
    let chaos = "--set certify.kinds=['holdout'] --set model.activation=shel --set train.learning_rate=0.1 \
                 --set train.batch_size=2 --set train.max_epochs=6 --set coupling.max_epochs=6 \
                 --set coupling.patience=0";
    for kernels in ["tuned", "plain"] {
        let stored = Stored::new(&format!("{chaos} --kernels {kernels}"));
        stored.verify("--replay").exits(0).prints("rests on nonvac's own replay");
        stored.change_weights("prior", |prior| prior.layers[0].weight[0] = prior.layers[0].weight[0].next_up());
        assert_eq!(stored.failures("--replay"), "prior.replay");
        stored.change_record(|record| record.provenance.device = "another".to_owned());
        stored.verify("--replay").prints("?     prior.replay");
    }
}

#[test]
fn moved_data_is_found_and_changed_data_fails() {
    let stored = Stored::new("");
    for name in ["train.csv", "test.csv"] {
        fs::rename(stored.sandbox.path(name), stored.sandbox.path(&format!("moved-{name}"))).unwrap();
    }
    stored.verify("").exits(2).notes("train.csv").notes("--data");
    stored.verify("--data moved-train.csv --test moved-test.csv").exits(0);

    stored.sandbox.write("test.csv", overlapping(400, 2));
    stored.sandbox.write("train.csv", overlapping(1500, 1).replacen(",0\n", ",1\n", 1));
    stored.fails_on("data.hash");
}

#[test]
fn a_label_changed_with_its_hash_fails_on_the_counts() {
    let stored = Stored::new("--set certify.kinds=['holdout'] --set data.order=file");
    let honest = overlapping(1500, 1);
    let (prefix, rest) = honest.split_at(honest.match_indices('\n').nth(900).unwrap().0 + 1);
    stored.sandbox.write("train.csv", prefix.to_owned() + &rest.replacen(",0\n", ",1\n", 10));
    let facts = nonvac_data::load(&stored.record.config.source(), &|_| {}).unwrap().facts();
    stored.change_record(|record| {
        record.provenance.data_hash = facts.hash.clone();
        record.id = Run::new(record.config.clone(), facts).id;
    });
    stored.fails_on("record.train_error, holdout.errors");
}

#[test]
fn a_term_at_its_worst_passes_only_with_a_vacuous_bound() {
    let stored = Stored::new("");
    let give_up = within!(Margin, e => (e.kl, e.r, e.stochastic_error) = (f64::NAN, f64::INFINITY, 1.0));
    stored.change_evidence(Kind::Margin, give_up).verify("").prints("worst");
    assert_eq!(stored.failures(""), "");
    let hide = |record: &mut Record| edit(record, Kind::Margin, |margin| margin["kl"] = json!(f64::MAX));
    stored.change_record(hide).fails_on("margin.bound, margin.breakdown");
}

#[test]
fn the_noise_is_new_unless_a_seed_is_given() {
    let stored = Stored::new("--set certify.kinds=['coupled']");
    // The last line names the seed, so only the sampled losses show whether it was used.
    let sampled = |options: &str| {
        let printed = stored.sandbox.nonvac(&format!("verify run {options}")).exits(0).stdout;
        printed.lines().filter(|line| line.contains("coupled.stochastic_")).collect::<String>()
    };
    assert_eq!(sampled("--seed 7"), sampled("--seed 7"));
    assert_ne!(sampled("--seed 7"), sampled("--seed 8"));
    assert_ne!(sampled(""), sampled(""));
}

#[test]
fn what_cannot_be_checked_is_bad_input() {
    let stored = Stored::new("");
    stored.sandbox.nonvac("verify nowhere").exits(2).notes("nowhere");
    stored.change_record(|record| record.config.model.activation = "swish\u{1b}".to_owned());
    stored.verify("").exits(2).notes("cannot verify the activation \"swish").notes("relu and tanh");
    fs::remove_file(stored.sandbox.path("run/prior.safetensors")).unwrap();
    stored.change_record(|_| {}).verify("").exits(2).notes("prior.safetensors");
}
