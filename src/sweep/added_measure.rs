//! A measure of one's own on runs that are finished already.

use nonvac_core::DataError;
use nonvac_experiment::MeasureName;

use super::Sweep;
use crate::error::Error;
use crate::run::FinishedRun;

impl Sweep {
    /// Adds a complexity measure to `results`, in memory. A run whose value is infinite or NaN counts as having none.
    /// If any run fails, nothing is added.
    pub fn add_measure<E: From<Error>>(
        &mut self,
        name: &str,
        mut measure: impl FnMut(FinishedRun) -> Result<f64, E>,
    ) -> Result<(), E> {
        let refusal = |problem: String| Error::from(DataError::Unusable(problem));
        let own_name = MeasureName::outside(name).map_err(refusal)?;
        if self.results.quantity(name).is_ok() {
            return Err(refusal(format!("the runs have a bound or a measure {name} already")).into());
        }
        let mut values = Vec::new();
        for (planned, _) in self.results.finished() {
            values.push(measure(FinishedRun::open(self.store.run_dir(&planned.id))?)?);
        }
        self.results.add_measure(own_name, values);
        Ok(())
    }
}
