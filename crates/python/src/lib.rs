//! `nonvac._native`: the library's calls, with Python's values, exceptions and Ctrl-C.
//!
//! The package in `python/nonvac` is the public API. Records and other structured results cross as JSON text.

#![cfg(feature = "extension")]
#![deny(missing_docs)]

mod bounds;
mod call;
mod coupling;
mod dependence;
mod inspect;
mod rows;
mod run;
mod sweep;
mod values;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bounds::{among, clopper_pearson_upper, kl_inverse_upper, pac_bayes_upper, round_up};
    #[pymodule_export]
    use crate::coupling::{Coupling, TwinPlan};
    #[pymodule_export]
    use crate::dependence::{dependence, is_named_like_groups};
    #[pymodule_export]
    use crate::inspect::TrainingRows;
    #[pymodule_export]
    use crate::rows::{Place, Rows};
    #[pymodule_export]
    use crate::run::{Prepared, Run, certify_net, fit, verify};
    #[pymodule_export]
    use crate::sweep::{Swept, sweep};

    #[pymodule_init]
    fn add_version(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Runs the `nonvac` command, and gives its exit code.
    #[pyfunction]
    fn main(py: Python, program: OsString, arguments: Vec<OsString>) -> u8 {
        py.detach(|| nonvac::cli::main([program].into_iter().chain(arguments)))
    }
}
