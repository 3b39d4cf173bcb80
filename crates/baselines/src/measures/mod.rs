//! The built-in complexity measures. They follow the families of Jiang et al. (2020), *Fantastic Generalization
//! Measures*, but are not divided by the root of the number of rows.

mod flatness;
mod margin;
mod norms;

use std::sync::Arc;

use nonvac_pipeline::{Measure, RunError, TrainedNet};

type Compute = fn(&TrainedNet) -> Result<f64, RunError>;

#[derive(Debug)]
struct BuiltIn(&'static str, Compute);

impl Measure for BuiltIn {
    fn name(&self) -> &'static str {
        self.0
    }

    /// Only a user's own measure has its version in the run's id.
    fn version(&self) -> u32 {
        0
    }

    fn measure(&self, trained: &TrainedNet) -> Result<f64, RunError> {
        (self.1)(trained)
    }
}

/// The seven, for the registry of measures.
pub fn measures() -> Vec<Arc<dyn Measure>> {
    vec![
        Arc::new(BuiltIn("weight-norm", norms::weight_norm)),
        Arc::new(BuiltIn("distance", norms::distance)),
        Arc::new(BuiltIn("frobenius-product", norms::frobenius_product)),
        Arc::new(BuiltIn("spectral-product", norms::spectral_product)),
        Arc::new(BuiltIn("path-norm", norms::path_norm)),
        Arc::new(BuiltIn("inverse-margin", margin::inverse_margin)),
        Arc::new(BuiltIn("flatness", flatness::flatness)),
    ]
}
