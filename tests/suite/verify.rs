//! `nonvac verify` passes honest runs, and names the term that was changed in others.

use std::fs;

use nonvac_bounds::{Evidence, Kind};
use nonvac_data::Weights;
use nonvac_experiment::{Record, Run};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

const SETTINGS: &str = "data.source = 'train.csv'\ndata.test = 'test.csv'\nmodel.width = 12\n\
                        train.batch_size = 70\ntrain.stop_loss = 0.0\ntrain.max_epochs = 12\n";

/// Three classes that overlap, so that no count is zero.
fn overlapping(rows: usize, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let row = |_| {
        let class = random.random_range(0..3);
        let value = |feature| f64::from(feature % 3 == class) + 0.45 * random.sample::<f64, _>(StandardNormal);
        (0..6).map(value).map(|value| format!("{value:.4},")).collect::<String>() + &format!("{class}\n")
    };
    "a,b,c,d,e,f,label\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

/// A finished run, in the folder `run`.
struct Stored {
    sandbox: Sandbox,
    record: Record,
}

impl Stored {
    fn new(options: &str) -> Self {
        let sandbox = Sandbox::new();
        for (name, rows, seed) in [("train.csv", 1500, 1), ("test.csv", 400, 2), ("more.csv", 300, 3)] {
            sandbox.write(name, overlapping(rows, seed));
        }
        sandbox.write("e.toml", SETTINGS);
        let id = sandbox.nonvac(&format!("run e.toml --json {options}")).exits(0).json_lines()[0]["id"].take();
        fs::rename(sandbox.path("runs").join(id.as_str().unwrap()), sandbox.path("run")).unwrap();
        Self { record: Record::read(&sandbox.path("run")).unwrap(), sandbox }
    }

    fn verify(&self, options: &str) -> Ran {
        self.sandbox.nonvac(&format!("verify run --seed 7 {options}"))
    }

    /// Stores the honest record with one change.
    fn change_record(&self, change: impl FnOnce(&mut Record)) -> &Self {
        let mut record = self.record.clone();
        change(&mut record);
        self.sandbox.write("run/record.json", serde_json::to_vec(&record).unwrap());
        self
    }

    /// The same, with the bound and its breakdown made to follow from the changed evidence.
    fn change_evidence(&self, kind: Kind, change: impl FnOnce(&mut Evidence)) -> &Self {
        self.change_record(|record| {
            let mut evidence = record.certificates[&kind].evidence.clone();
            change(&mut evidence);
            assert_ne!(evidence, record.certificates[&kind].evidence);
            record.certificates.insert(kind, evidence.certify());
        })
    }

    fn change_weights(&self, role: &str, change: impl FnOnce(&mut Weights)) -> &Self {
        let name = format!("run/{role}.safetensors");
        let mut weights = Weights::read(self.sandbox.path(&name)).unwrap();
        change(&mut weights);
        self.sandbox.write(&name, weights.to_safetensors());
        self
    }

    /// Exactly these terms fail.
    #[track_caller]
    fn fails_on(&self, terms: &str) {
        self.verify("").exits(1).notes(&format!("fails on {terms} (--seed 7)"));
    }
}

/// Changes a certificate as a text editor would, since its type is read-only.
fn edit(record: &mut Record, kind: Kind, change: impl FnOnce(&mut Value)) {
    let mut certificate = json!(record.certificates[&kind]);
    change(&mut certificate);
    record.certificates.insert(kind, serde_json::from_value(certificate).unwrap());
}

/// Applies `$change` to the fields of one variant of the evidence.
macro_rules! within {
    ($variant:ident, $fields:ident => $change:expr) => {
        |evidence: &mut Evidence| match evidence {
            Evidence::$variant($fields) => $change,
            other => panic!("{other:?}"),
        }
    };
}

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
    stored.change_weights("init", |init| init.u[0] += 1e-3).fails_on("weights.seed");
    stored.change_weights("net", |net| net.u[5] += 0.1).verify("").exits(1).notes("coupled.kl").notes("margin.kl");
    stored.change_weights("net", |net| net.v[0] = f32::NAN).verify("").exits(1);
    stored.sandbox.write("run/net.safetensors", "not weights");
    stored.fails_on("weights.net");
}

#[test]
fn only_the_replay_finds_a_prior_that_saw_the_bound_set() {
    let stored = Stored::new("--set certify.kinds=['holdout'] --set data.order=file");
    let net = Weights::read(stored.sandbox.path("run/net.safetensors")).unwrap();
    stored.change_weights("prior", |prior| *prior = net);
    // The record is made to agree with the swapped weights.
    let task = nonvac_data::load(&stored.record.config.source(), &|_| {}).unwrap();
    let task = nonvac_data::Task::new(task.into(), &stored.record.config.preparation()).unwrap();
    let errors = errors_of(&stored, &task);
    stored.change_record(|record| {
        let evidence = nonvac_bounds::Holdout { rows: 600, candidates: 4001, errors };
        record.certificates.insert(Kind::Holdout, Evidence::Holdout(evidence).certify());
        record.prior_test_error = record.test_error;
    });
    stored.verify("").exits(0).prints("taken on trust");
    stored.verify("--replay").exits(1).notes("fails on prior.replay (");
}

/// The stored net's errors on the bound set.
fn errors_of(stored: &Stored, task: &nonvac_data::Task) -> u64 {
    let net = Weights::read(stored.sandbox.path("run/net.safetensors")).unwrap();
    let dot = |a: &[f32], b: &[f64]| a.iter().zip(b).map(|(a, b)| f64::from(*a) * b).sum::<f64>();
    let rows = task.bound_set().rows().clone();
    let errs = |&row: &usize| {
        let x = rows.inputs().unit_row_f64(row);
        let gelu = |a: f64| a * (1.0 + libm::erf(a / 2_f64.sqrt())) / 2.0;
        let hidden: Vec<f64> = net.u.chunks(net.features).map(|u| gelu(5.0 * dot(u, &x))).collect();
        let scores: Vec<f64> = net.v.chunks(net.width).map(|v| dot(v, &hidden)).collect();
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
        stored.change_weights("prior", |prior| prior.u[0] = prior.u[0].next_up());
        stored.verify("--replay").exits(1).notes("fails on prior.replay (");
        stored.change_record(|record| record.provenance.device = "another".to_owned());
        stored.verify("--replay").exits(2).notes("cannot judge prior.replay");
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
    stored.change_evidence(Kind::Margin, give_up).verify("").exits(0).prints("worst");
    let hide = |record: &mut Record| edit(record, Kind::Margin, |margin| margin["kl"] = json!(f64::MAX));
    stored.change_record(hide).fails_on("margin.bound, margin.breakdown");
}

#[test]
fn the_noise_is_new_unless_a_seed_is_given() {
    let stored = Stored::new("--set certify.kinds=['coupled']");
    assert_eq!(stored.verify("").exits(0).stdout, stored.verify("").exits(0).stdout);
    let [first, second] = [(); 2].map(|()| stored.sandbox.nonvac("verify run").stdout);
    assert_ne!(first, second);
}

#[test]
fn what_cannot_be_checked_is_bad_input() {
    let stored = Stored::new("");
    stored.sandbox.nonvac("verify nowhere").exits(2).notes("nowhere");
    stored.change_record(|record| record.config.model.activation = "tanh\u{1b}".to_owned());
    stored.verify("").exits(2).notes("cannot verify the activation \"tanh").notes("gelu and shel");
    fs::remove_file(stored.sandbox.path("run/prior.safetensors")).unwrap();
    stored.change_record(|_| {}).verify("").exits(2).notes("prior.safetensors");
}
