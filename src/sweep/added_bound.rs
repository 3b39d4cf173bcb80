//! A bound of one's own on runs that are finished already.

use nonvac_bounds::{Declaration, Evidence, Kind, Reference, Subject, Theorem, Unseen};
use nonvac_core::{DataError, prefix_rows};

use super::Sweep;
use crate::error::Error;
use crate::run::FinishedRun;

/// The rows that `reference` has not seen, and its price. `None` if the run has no certificate that needed it.
fn unseen(run: &FinishedRun, reference: Reference) -> Option<Unseen> {
    let (record, config) = (run.record(), &run.record().config);
    let rows = config.data.train_rows;
    let mut evidence = record.certificates.values().map(|certificate| &certificate.evidence);
    match reference {
        Reference::Init => run.init().map(|_| Unseen::new(rows as u64, 1)),
        Reference::Nothing => Some(Unseen::new(rows as u64, 1)),
        Reference::Prefix => run.nets().contains(&Subject::Prior).then(|| {
            let bound_set = rows - prefix_rows(rows, config.prefix_share());
            Unseen::new(bound_set as u64, u64::from(config.coupling.max_epochs) + 1)
        }),
        Reference::Scout => evidence.find_map(|evidence| match evidence {
            Evidence::Scout(scout) => Some(Unseen::new(scout.rows, scout.choices)),
            // These choices include those of the scout.
            other => other.strata().map(|strata| Unseen::new(strata.held_out, strata.choices)),
        }),
        Reference::Twin => evidence.find_map(Evidence::strata).map(Unseen::sure),
    }
}

impl Sweep {
    /// Adds an outside bound to `results`, in memory, as if each finished run had had it: see
    /// [`Bound`](crate::bound::Bound) for what its theorem must be about. If any run fails, nothing is added.
    pub fn add_bound<T: Theorem, E: From<Error>>(
        &mut self,
        declaration: &Declaration,
        mut measure: impl FnMut(FinishedRun) -> Result<T, E>,
    ) -> Result<(), E> {
        let refusal = |problem: String| Error::from(DataError::Unusable(problem));
        let kind: Kind = declaration.kind().map_err(refusal)?;
        if self.results.kinds().contains(&kind) {
            return Err(refusal(format!("the runs have a bound {kind} already")).into());
        }
        let mut certificates = Vec::new();
        for (planned, record) in self.results.finished() {
            let of_run = |problem: &str| refusal(format!("the bound {kind} on run {}: {problem}", planned.id));
            if let Some(reason) = record.withheld.values().next() {
                return Err(of_run(&format!("the run's own bounds are withheld, since {reason}")).into());
            }
            let mut config = planned.config.clone();
            config.certify.outside.push(declaration.clone());
            if let Some(why) = config.obstacle(kind, &config.situation(&planned.facts, Default::default())) {
                return Err(of_run(why).into());
            }
            let run = FinishedRun::open(self.store.run_dir(&planned.id))?;
            let unseen = unseen(&run, declaration.reference);
            let unseen = unseen.ok_or_else(|| of_run("the run lacks its reference; add a kind that needs that net"))?;
            let confidence = config.certify.confidence;
            let evidence = Evidence::outside(declaration.clone(), &measure(run)?, unseen, confidence);
            let certificate = evidence.map_err(|problem| of_run(&problem))?.certify_at(confidence);
            certificates.push(certificate.resting_on(&record.config.owners_words()));
        }
        self.results.add_certificates(kind, declaration, certificates);
        Ok(())
    }
}
