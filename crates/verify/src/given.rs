//! What a certificate must follow from. None of it is taken from the certificate.

use nonvac_core::{Rows, Task};
use nonvac_experiment::CertifyConfig;

use crate::checks::Stop;
use crate::net::Net;

/// For a certificate whose prior is the initialisation or the prefix net.
pub struct Given<'a> {
    pub task: &'a Task,
    pub certify: &'a CertifyConfig,
    pub net: &'a Net,
    /// The initialisation for `full`, and otherwise the prefix net.
    pub prior: &'a Net,
    /// The rows that `prior` has not seen.
    pub rows: &'a Rows,
    /// The declared candidates for `prior`.
    pub candidates: u64,
    pub made_on_gpu: bool,
    pub seed: u64,
    pub stop: Stop<'a>,
}
