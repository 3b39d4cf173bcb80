//! A Burn module of your own as the model, for [`Runner::model`](crate::run::Runner::model).

pub use nonvac_net::{Model, Sizes};
