//! A finished run that tests can tamper with.

use std::fs;

use nonvac_bounds::{Evidence, Kind};
use nonvac_data::Parameters;
use nonvac_experiment::Record;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

const SETTINGS: &str = "data.source = 'train.csv'\ndata.test = 'test.csv'\nmodel.width = 12\n\
                        train.batch_size = 70\ntrain.stop_loss = 0.0\ntrain.max_epochs = 12\n";

/// Three classes that overlap, so that no count is zero.
pub fn overlapping(rows: usize, seed: u64) -> String {
    let mut random = StdRng::seed_from_u64(seed);
    let row = |_| {
        let class = random.random_range(0..3);
        let value = |feature| f64::from(feature % 3 == class) + 0.45 * random.sample::<f64, _>(StandardNormal);
        (0..6).map(value).map(|value| format!("{value:.4},")).collect::<String>() + &format!("{class}\n")
    };
    "a,b,c,d,e,f,label\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

/// A finished run, in the folder `run`.
pub struct Stored {
    pub sandbox: Sandbox,
    pub record: Record,
}

impl Stored {
    pub fn new(options: &str) -> Self {
        Self::on(&overlapping(1500, 1), options)
    }

    pub fn on(training_rows: &str, options: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("train.csv", training_rows);
        sandbox.write("test.csv", overlapping(400, 2));
        sandbox.write("more.csv", overlapping(300, 3));
        sandbox.write("e.toml", SETTINGS);
        sandbox.nonvac(&format!("run e.toml {options}")).exits(0);
        Self::moved_from(sandbox, "runs")
    }

    pub fn replaced_by_run_in(self, out: &str) -> Self {
        fs::remove_dir_all(self.sandbox.path("run")).unwrap();
        Self::moved_from(self.sandbox, out)
    }

    pub fn moved_from(sandbox: Sandbox, out: &str) -> Self {
        let within = fs::read_dir(sandbox.path(out)).unwrap().map(|entry| entry.unwrap().path());
        let folder = within.chain([sandbox.path(out)]).find(|folder| folder.join(Record::FILE).exists()).unwrap();
        // Read first, since the record's paths are relative to its folder.
        let record = Record::read(&folder).unwrap();
        fs::rename(folder, sandbox.path("run")).unwrap();
        Self { record, sandbox }
    }

    pub fn verify(&self, options: &str) -> Ran {
        self.sandbox.nonvac(&format!("verify run --seed 7 {options}"))
    }

    /// Stores the honest record with one change.
    pub fn change_record(&self, change: impl FnOnce(&mut Record)) -> &Self {
        let mut record = self.record.clone();
        change(&mut record);
        let mut changed = json!(record);
        let before: Value = serde_json::from_slice(&fs::read(self.sandbox.path("run/record.json")).unwrap()).unwrap();
        changed["hashes"] = before["hashes"].clone();
        self.sandbox.write("run/record.json", changed.to_string());
        self
    }

    /// The same, with the bound and its breakdown made to follow from the changed evidence.
    pub fn change_evidence(&self, kind: Kind, change: impl FnOnce(&mut Evidence)) -> &Self {
        self.change_record(|record| {
            let mut evidence = record.certificates[&kind].evidence.clone();
            change(&mut evidence);
            assert_ne!(evidence, record.certificates[&kind].evidence);
            record.certificates.insert(kind, evidence.certify());
        })
    }

    pub fn change_weights(&self, role: &str, change: impl FnOnce(&mut Parameters)) -> &Self {
        let name = format!("run/{role}.safetensors");
        let mut weights = Parameters::read(self.sandbox.path(&name)).unwrap();
        change(&mut weights);
        self.sandbox.write(&name, weights.to_safetensors());
        self
    }

    /// The terms that fail, apart from the record's own hashes, which a forger would mend.
    pub fn failures(&self, options: &str) -> String {
        let ran = self.verify(options);
        assert!(matches!(ran.status, Some(0 | 1)), "{}", ran.stderr);
        let failed = ran.stdout.lines().filter_map(|line| line.strip_prefix("FAIL")?.split_whitespace().next());
        failed.filter(|term| !term.starts_with("hash.")).collect::<Vec<_>>().join(", ")
    }

    #[track_caller]
    pub fn fails_on(&self, terms: &str) {
        assert_eq!(self.failures(""), terms);
    }
}

/// Changes a certificate as a text editor would, since its type is read-only.
pub fn edit(record: &mut Record, kind: Kind, change: impl FnOnce(&mut Value)) {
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
pub(crate) use within;
