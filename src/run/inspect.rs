//! The raw quantities of a finished run, for a bound or a question of one's own.

use nonvac_bounds::paper::Sampled;
use nonvac_bounds::{Evidence, Kind, Reference, Subject};
use nonvac_core::{DataError, NamedWeights, Rows, Task};
use nonvac_pipeline::{Division, Exposure};

use super::finished::FinishedRun;
use super::runner::Runner;
use crate::error::Result;
use crate::monitor::Monitor;
use crate::verify::{Options, data_of};

/// A run's training rows in training order. Each list has one entry for each of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingRows {
    /// As the net sees them, with the labels that it was trained on.
    pub rows: Rows,
    /// Where each stood in its file or array, counted from 0.
    pub index: Vec<usize>,
    /// Whether it is in the prefix.
    pub prefix: Vec<bool>,
    /// Whether it was held out from the scout, if there was one.
    pub held_out: Option<Vec<bool>>,
    /// Whether the scout was sure of it, if there was a twin.
    pub sure: Option<Vec<bool>>,
    run_id: String,
}

impl TrainingRows {
    fn check(&self, run: &FinishedRun) -> Result<()> {
        let own = &run.record().id;
        if self.run_id == *own {
            Ok(())
        } else {
            refuse(format!("these are the rows of run {}, not of {own}", self.run_id))
        }
    }
}

/// `full` or `coupled` at one cell of its grid of σ.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct GridCell {
    /// Absent for a hidden unit with no scale of its own.
    pub sigma_u: Option<f64>,
    /// The deviation of the noise on V.
    pub sigma_v: f64,
    /// κ.
    pub kl: f64,
    /// The stochastic net's error.
    pub stochastic_error: f64,
    /// Under assumption ⋆. The bounds of all cells hold together, so they are a little above a certificate's.
    pub bound: f64,
}

fn refuse<T>(problem: String) -> Result<T> {
    Err(DataError::Unusable(problem).into())
}

impl FinishedRun {
    /// Reads the data again, from where the record says or `place` does, and refuses any but the run's own.
    pub fn training_rows(&self, place: &Options) -> Result<TrainingRows> {
        let record = self.record();
        let data = data_of(record, place, &Monitor::new())?;
        if data.facts().hash != record.provenance.data_hash {
            return refuse(format!(
                "these are not the rows of run {}: a value, a label or their order differs",
                record.id
            ));
        }
        let task = Task::new(data, &record.config.preparation())?;
        let (rows, split) = (task.train(), self.split());
        let prefix_rows = task.prefix().rows().len();
        Ok(TrainingRows {
            index: (0..rows.len()).map(|row| rows.inputs().file_row(row)).collect(),
            prefix: (0..rows.len()).map(|row| row < prefix_rows).collect(),
            held_out: split.as_ref().map(|split| split.held_out.clone()),
            sure: split.and_then(|split| split.sure),
            rows,
            run_id: record.id.clone(),
        })
    }

    /// Which rows `reference` has seen and which it has not, if the run has that net.
    fn divide(&self, reference: Reference) -> Option<Division> {
        Exposure::of_record(self.record(), &self.nets(), self.init().is_some(), self.split()).divide(reference)
    }

    /// The trained net, and the one that `kind` measures its distance from.
    fn net_and_reference(&self, kind: Kind) -> Result<[NamedWeights; 2]> {
        let reference = match kind.facts().reference {
            _ if !self.record().certificates.contains_key(&kind) => None,
            Reference::Init => self.init(),
            Reference::Prefix => Some(self.weights(Subject::Prior)?),
            Reference::Twin => Some(self.weights(Subject::Twin)?),
            Reference::Nothing | Reference::Scout => None,
        };
        let Some(reference) = reference else {
            return refuse(format!("this run has no {kind} certificate with a prior"));
        };
        Ok([self.weights(Subject::Net)?, reference])
    }
}

impl Runner {
    /// How far each row's label is ahead of the best other class. A row is wrong where that is not above 0.
    /// Certificates also count a lead that rounding could have made positive.
    pub fn leads(&self, run: &FinishedRun, net: Subject, rows: &TrainingRows) -> Result<Vec<f64>> {
        rows.check(run)?;
        let net = run.weights(net)?;
        self.compute(&Monitor::new(), |engine| Ok(engine.leads(run.record(), net, &rows.rows)?))
    }

    /// Each layer's part of κ, from the first, for `tangent`, `margin`, and the paper's bounds on over two classes.
    pub fn kl_by_layer(&self, run: &FinishedRun, kind: Kind, rows: &TrainingRows) -> Result<Vec<f64>> {
        rows.check(run)?;
        let nets = run.net_and_reference(kind)?;
        // Only `tangent` looks at any rows here: those that its scout has seen.
        let seen = run.divide(Reference::Scout).map(|division| division.seen).unwrap_or_default();
        let seen = rows.rows.select(&seen);
        self.compute(&Monitor::new(), |engine| Ok(engine.kl_by_layer(run.record(), kind, nets, seen.inputs())?))
    }

    /// Measures `full` or `coupled` again, at every cell of its grid.
    pub fn sigma_grid(&self, run: &FinishedRun, kind: Kind, rows: &TrainingRows) -> Result<Vec<GridCell>> {
        rows.check(run)?;
        let config = &run.record().config;
        if !matches!(kind, Kind::Full | Kind::Coupled) {
            return refuse(format!("only full and coupled have a grid of σ, and not {kind}"));
        }
        let nets = run.net_and_reference(kind)?;
        let Some(division) = run.divide(kind.facts().reference) else {
            return refuse(format!("this run lacks the prior of {kind}"));
        };
        let (candidates, unseen) = (division.price.choices, rows.rows.select(&division.unseen));
        let cells =
            self.compute(&Monitor::new(), |engine| Ok(engine.sigma_grid(run.record(), nets, candidates, &unseen)?))?;
        let cell = |evidence: &Sampled| {
            let Sampled { sigma_u, sigma_v, kl, stochastic_error, .. } = *evidence;
            let certificate = Evidence::Sampled(evidence.clone()).certify_at(config.certify.confidence);
            GridCell { sigma_u, sigma_v, kl, stochastic_error, bound: certificate.among(cells.len() as u64) }
        };
        Ok(cells.iter().map(cell).collect())
    }
}
