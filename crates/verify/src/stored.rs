//! A stored run, once its files have passed their checks.

use nonvac_core::Task;

use crate::files::Nets;
use crate::request::Request;
use crate::strata::Division;

/// All that was read and checked before the certificates.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub request: &'a Request<'a>,
    pub task: &'a Task,
    pub nets: &'a Nets,
    pub division: Option<&'a Division>,
}
