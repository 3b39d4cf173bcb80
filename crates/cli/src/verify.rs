//! `nonvac verify`

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use burn::tensor::Device;
use clap::{ValueEnum, ValueHint};
use nonvac_data::{Dataset, Origin, Task};
use nonvac_experiment::Record;
use nonvac_experiment::wording::count;
use nonvac_pipeline::{Engine, Kernels, Retrain};
use nonvac_verify::{Check, Request, Verdict, fresh_seed, verify};

use crate::backend::Backend;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print_lines};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of one run, which holds its record.json
    #[arg(value_hint = ValueHint::DirPath)]
    run_dir: PathBuf,
    /// Also retrain the prior from the prefix, which shows that it never saw the bound set
    #[arg(long)]
    replay: bool,
    /// Where the run's data is now, if it has moved
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    data: Option<PathBuf>,
    /// Likewise for data.test
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    test: Option<PathBuf>,
    /// Likewise for data.unlabelled
    #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    unlabelled: Option<PathBuf>,
    /// Repeat the noise of an earlier check. Without it, the noise is new each time
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let record = Record::read(&self.run_dir).map_err(Failure::bad_input)?;
        let (backend, device) = backend_like(&record.provenance.backend)?;
        let [tuned, plain] =
            [Kernels::Tuned, Kernels::Plain].map(|kernels| Engine::new(device.clone(), backend.name(), kernels));
        let train = |engine: &Engine, task: &Task, epochs| {
            let net =
                engine.retrain(&record.config, task, Retrain::Prefix { epochs }).map_err(|error| error.to_string())?;
            net.into_weights().ok_or_else(|| "the net is not of the paper's shape".to_owned())
        };
        let seed = self.seed.unwrap_or_else(fresh_seed);
        let printed = RefCell::new(Ok(()));
        let request = Request {
            run_dir: &self.run_dir,
            record: &record,
            data: Arc::new(self.load(&record)?),
            replay: self.replay,
            seed,
            trainers: [&|task, epochs| train(&tuned, task, epochs), &|task, epochs| train(&plain, task, epochs)],
            same_arithmetic: tuned.made(&record.provenance),
            progress: &|check| {
                if let Err(failure) = print_lines([line(check)]) {
                    *printed.borrow_mut() = Err(failure);
                }
            },
        };
        let checks = verify(&request).map_err(Failure::bad_input)?;
        printed.replace(Ok(()))?;
        self.conclude(&record, &checks, seed)
    }

    fn load(&self, record: &Record) -> Outcome<Dataset> {
        let mut source = record.config.source();
        source.origin = self.data.clone().map_or(source.origin, Origin::Path);
        source.test = self.test.clone().or(source.test);
        source.unlabelled = self.unlabelled.clone().or(source.unlabelled);
        nonvac_data::load(&source, &note).map_err(|error| {
            Failure::BadInput(format!("{error}. If the data has moved, give --data, --test or --unlabelled"))
        })
    }

    fn conclude(&self, record: &Record, checks: &[Check], seed: u64) -> Outcome {
        let terms = |verdict| {
            let having = checks.iter().filter(|check| check.verdict == verdict);
            having.map(|check| check.term.as_str()).collect::<Vec<_>>().join(", ")
        };
        let (failed, undecided) = (terms(Verdict::Failed), terms(Verdict::Undecided));
        if !failed.is_empty() {
            return Err(Failure::Failed(format!("run {} fails on {failed} (--seed {seed})", record.id)));
        } else if !undecided.is_empty() {
            return Err(Failure::BadInput(format!("cannot judge {undecided} here; the rest passed")));
        }
        let verified = format!("Run {} passes all {} (--seed {seed}).", record.id, count(checks.len(), "check"));
        let on_trust = (!self.replay && record.prior_epoch.is_some())
            .then(|| "That the prior saw only the prefix was taken on trust; --replay checks it.".to_owned());
        print_lines([verified].into_iter().chain(on_trust))
    }
}

/// The backend that made a record if it works here, and otherwise the first that does.
fn backend_like(recorded: &str) -> Outcome<(Backend, Device)> {
    let open = |backend: Backend| backend.device().map(|device| (backend, device));
    let mut wanted = Backend::from_str(recorded, false).into_iter().chain([Backend::Flex, Backend::Ndarray]);
    wanted.find_map(|backend| open(backend).ok()).map_or_else(|| open(Backend::choose(None)?), Ok)
}

fn line(check: &Check) -> String {
    let verdict = match check.verdict {
        Verdict::Passed => "ok",
        Verdict::Failed => "FAIL",
        Verdict::Undecided => "?",
    };
    format!("{verdict:4}  {:29}  {}", check.term, check.detail)
}
