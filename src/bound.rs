//! A bound of your own, for [`Runner::bound`](crate::run::Runner::bound).

pub use nonvac_bounds::{Declaration, Delta, Ledger, Reference, Stages, Subject, Term, Theorem};
pub use nonvac_net::AnyNet;
pub use nonvac_pipeline::{Batch, Bound, Given, Sigmas, StochasticNet};
