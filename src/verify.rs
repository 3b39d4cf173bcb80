//! Recomputing a stored run's certificates from its weights and data, by independent code.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nonvac_bounds::Kind;
use nonvac_data::{Dataset, Origin, Task, Warning};
use nonvac_experiment::{Record, Retrain, RunFolder};
use nonvac_pipeline::{Engine, Kernels, normals_of};
use nonvac_report::wording::count;
pub use nonvac_verify::{Check, Verdict};
use nonvac_verify::{Findings, Request, fresh_seed};

use crate::device::Backend;
use crate::error::{Error, Result};
use crate::monitor::{Event, Monitor};
use crate::run::{Runner, without_panic};
use crate::summary;

/// How to verify a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Also retrains the prior, the scout and the twin, which shows that they never saw the rows that certify them.
    pub replay: bool,
    /// Repeats the noise of an earlier check. Without it, the noise is new each time.
    pub seed: Option<u64>,
    /// The run's data, if it is in memory.
    pub dataset: Option<Arc<Dataset>>,
    /// Where the run's data is now, if it has moved.
    pub data: Option<PathBuf>,
    /// Likewise for `data.test`.
    pub test: Option<PathBuf>,
    /// Likewise for `data.unlabelled`.
    pub unlabelled: Option<PathBuf>,
    /// The label's column in that file, as `data.label` gives it. A run on data in memory has none on record.
    pub label: Option<String>,
    /// Likewise for `data.drop`: the file's columns that the run was not given.
    pub drop: Vec<String>,
    /// Likewise for `data.group`.
    pub group: Option<String>,
}

/// What the verifier found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The run's id.
    pub id: String,
    /// Every check that was made.
    pub checks: Vec<Check>,
    /// The seed of the noise.
    pub seed: u64,
    /// The record's doubts about the data, and those that the data raises now.
    pub warnings: Vec<Warning>,
    /// What could not be checked.
    pub on_trust: Option<&'static str>,
}

impl Verification {
    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|check| check.verdict == Verdict::Passed)
    }

    /// The names of the checks with this verdict.
    pub fn terms(&self, verdict: Verdict) -> Vec<&str> {
        self.checks.iter().filter(|check| check.verdict == verdict).map(|check| check.term.as_str()).collect()
    }

    /// The verdict in a sentence.
    pub fn conclusion(&self) -> String {
        let Self { id, seed, .. } = self;
        let [failed, undecided] = [Verdict::Failed, Verdict::Undecided].map(|verdict| self.terms(verdict).join(", "));
        let checks = count(self.checks.len(), "check");
        if !failed.is_empty() {
            format!("run {id} fails on {failed} (--seed {seed})")
        } else if !undecided.is_empty() {
            format!("cannot judge {undecided} here; the rest passed")
        } else {
            format!("Run {id} passes all {checks} (--seed {seed}).")
        }
    }

    /// The warnings and, if every check passed, the conclusion and what was taken on trust.
    pub fn summary(&self) -> Vec<String> {
        let conclusion = [self.conclusion()].into_iter().chain(self.on_trust.map(str::to_owned));
        self.warnings.iter().map(summary::warning).chain(conclusion.filter(|_| self.passed())).collect()
    }
}

/// Checks the run in `run_dir`. A check that fails is no error: see [`Verification::passed`].
pub fn verify(run_dir: impl AsRef<Path>, options: &Options, monitor: &Monitor) -> Result<Verification> {
    let run_dir = run_dir.as_ref();
    let folder = RunFolder::read(run_dir).map_err(Error::Unusable)?;
    let record = folder.unchecked();
    let data = data_of(record, options, monitor)?;
    let seed = options.seed.unwrap_or_else(fresh_seed);
    let recomputed = without_panic(|| recompute(run_dir, record, &data, options.replay, seed, monitor));
    let Findings { mut checks, warnings: found } =
        if monitor.is_stopped() { Err(Error::Interrupted) } else { recomputed }?;

    for (file, outcome) in folder.hashes() {
        let (verdict, detail) = match outcome {
            Ok(()) => (Verdict::Passed, "as it was written".to_owned()),
            Err(error) => (Verdict::Failed, error.to_string()),
        };
        let check = Check { term: format!("hash.{}", file.split('.').next().unwrap_or_default()), verdict, detail };
        monitor.tell(Event::Checked(&check));
        checks.push(check);
    }
    let mut warnings = record.typed_warnings();
    warnings.extend(found.into_iter().filter(|warning| !record.warnings.contains(&warning.to_string())));
    let on_trust = on_trust(record, options.replay);
    Ok(Verification { id: record.id.clone(), checks, seed, warnings, on_trust })
}

fn recompute(
    run_dir: &Path,
    record: &Record,
    data: &Arc<Dataset>,
    replay: bool,
    seed: u64,
    monitor: &Monitor,
) -> Result<Findings> {
    let runner = runner_like(&record.provenance.backend)?;
    let (tuned, plain) = (runner.engine()?, runner.kernels(Kernels::Plain).engine()?);
    let train = |engine: &Engine, task: &Task, what: Retrain| {
        engine.retrain(&record.config, task, what).map_err(|error| error.to_string())
    };
    Ok(nonvac_verify::verify(&Request {
        run_dir,
        record,
        data: data.clone(),
        replay,
        seed,
        trainers: [&|task, what| train(&tuned, task, what), &|task, what| train(&plain, task, what)],
        draw_normals: &|count| normals_of(Kind::Draw.name(), record.config.train.seed, 0, count),
        same_arithmetic: tuned.made(&record.provenance),
        progress: &|check| monitor.tell(Event::Checked(check)),
        stop: &|| monitor.is_stopped(),
    })?)
}

/// The run's data, from where `options` or else its record say.
pub(crate) fn data_of(record: &Record, options: &Options, monitor: &Monitor) -> Result<Arc<Dataset>> {
    if let Some(data) = &options.dataset {
        return Ok(data.clone());
    }
    let mut source = record.config.source();
    source.origin = match (options.data.clone(), source.origin) {
        (Some(moved), _) => Origin::Path(moved),
        (None, Origin::Path(recorded)) => Origin::Path(found(recorded)),
        (None, named) => named,
    };
    source.test = options.test.clone().or(source.test.map(found));
    source.unlabelled = options.unlabelled.clone().or(source.unlabelled.map(found));
    source.label = options.label.clone().or(source.label);
    source.group = options.group.clone().or(source.group);
    if !options.drop.is_empty() {
        source.drop.clone_from(&options.drop);
    }
    nonvac_data::load(&source, &|note| monitor.tell(Event::Note(note))).map(Arc::new).map_err(Error::DataMoved)
}

/// The recorded path, or else the longest end of it that exists in the current folder. A wrong guess fails the hash.
fn found(recorded: PathBuf) -> PathBuf {
    let parts: Vec<_> = recorded.iter().collect();
    let mut ends = (0..parts.len()).map(|first| parts[first..].iter().collect::<PathBuf>());
    ends.find(|end| end.exists()).unwrap_or_else(|| recorded.clone())
}

/// On the backend that made a record if it works here, and otherwise on the first that does.
fn runner_like(recorded: &str) -> Result<Runner> {
    let mut wanted = Backend::from_name(recorded).into_iter().chain([Backend::Flex, Backend::Ndarray]);
    wanted.find_map(|backend| backend.device().ok()).map_or_else(|| Runner::new(None), |device| Ok(Runner::on(device)))
}

fn on_trust(record: &Record, replayed: bool) -> Option<&'static str> {
    let has_scout = record.config.certify.needs(nonvac_bounds::Reference::Scout);
    match (record.is_claimed(), replayed, has_scout, record.prior_epoch) {
        (true, ..) => Some("Which rows the imported weights saw is their owner's claim, and was taken on trust."),
        (_, true, ..) | (_, _, false, None) => None,
        (_, _, false, Some(_)) => Some("That the prior saw only the prefix was taken on trust; --replay checks it."),
        _ if record.certificates.contains_key(&Kind::Draw) => Some(
            "Which rows each net saw, and that none was made to suit the noise of draw, was taken on trust; --replay \
             checks it.",
        ),
        (_, _, true, _) => Some("Which rows each net saw was taken on trust; --replay checks it."),
    }
}
