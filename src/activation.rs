//! An activation of your own, for [`Runner::activation`](crate::run::Runner::activation).

pub use nonvac_bounds::Minorant;
pub use nonvac_net::{Activation, Sample, Sharpened, Stochastic};
