//! A bound of one's own on runs that are finished already.

use nonvac_bounds::{Declaration, Evidence, Kind, Theorem};
use nonvac_core::DataError;
use nonvac_experiment::is_same_word;
use nonvac_pipeline::Exposure;

use super::Sweep;
use crate::error::Error;
use crate::run::FinishedRun;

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
        } else if self.results.measures().iter().any(|measure| is_same_word(measure.as_str(), kind.name())) {
            return Err(refusal(format!("the runs have a measure {kind} already")).into());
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
            let has_blind_init = run.init().is_some() && !config.fits_on_prefix(&planned.facts);
            let exposure = Exposure::of_record(run.record(), &run.nets(), has_blind_init, run.split());
            let Some(division) = exposure.divide(declaration.reference) else {
                return Err(of_run("the run lacks its reference; add a kind that needs that net").into());
            };
            let confidence = config.certify.confidence;
            let evidence = Evidence::outside(declaration.clone(), &measure(run)?, division.price, confidence);
            let certificate = evidence.map_err(|problem| of_run(&problem))?.certify_at(confidence);
            certificates.push(certificate.resting_on(&record.config.owners_words()));
        }
        self.results.add_certificates(kind, declaration, certificates);
        Ok(())
    }
}
