//! The `margin` certificate. `docs/proofs.md` has its theorem, whose symbols are used here: F is the trained net, G is the
//! prefix net with the weights (Uⁿ, Vⁿ), ℓ is the ramp loss, and B is the set of rows on which G's margin is under g.

pub mod covariance;
pub mod gaps;
pub mod ramp;
mod ramp_block;
pub mod search;
