//! The API of the first release, as a thin layer over today's.
//!
//! Programs match its enums exhaustively and build its structs by literal, so none of them ever gains a variant or a
//! field. They cover the paper's nets and the five certificates of that release.

mod job;
mod record;
mod unit;

pub use job::{Certified, Claim, Job, Outcome, RunError};
pub use nonvac_data::Weights;
pub use nonvac_net::{Sample, Sharpened};
pub use record::{Certificate, CertifyConfig, Config, Kind, Record, Subject};
pub use unit::HiddenUnit;
