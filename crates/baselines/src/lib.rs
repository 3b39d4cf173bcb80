//! Three bounds and seven complexity measures from the literature, to set beside the paper's bounds.
//!
//! - `gibbs` is the PAC-Bayes bound on the paper's stochastic net itself, without the factor 2 and assumption ⋆.
//! - `draw` is about the trained net with one draw of Gaussian noise on its weights.
//! - `spectral` is a margin bound from the layers' norms.
//!
//! This crate stands above the pipeline on purpose: it uses no more than [`Given`] offers to anybody's bound, and so
//! shows that the interface is enough. The theorems are in `nonvac-bounds`, so that every reader of a record can apply
//! them. The measures likewise go through the interface of anybody's measure.

#![deny(missing_docs)]

mod draw;
mod matrices;
mod measures;
mod spectral;

use nonvac_bounds::baselines::Gibbs;
use nonvac_bounds::{Evidence, Kind};
use nonvac_pipeline::{AnyBound, Extensions, Given, RunError};

use self::measures::measures;

/// All that is built in, with this crate's bounds and measures.
pub fn extensions() -> Extensions {
    Extensions::with_baselines(bounds(), measures())
}

fn bounds() -> Vec<AnyBound> {
    vec![
        AnyBound::built_in(Kind::Gibbs, gibbs),
        AnyBound::built_in(Kind::Draw, draw::measure),
        AnyBound::built_in(Kind::Spectral, spectral::measure),
    ]
}

fn gibbs(given: &Given) -> Result<Evidence, RunError> {
    match given.coupled()? {
        Evidence::Vote(vote) => Ok(Evidence::Gibbs(Gibbs::Vote(vote))),
        Evidence::Sampled(sampled) => Ok(Evidence::Gibbs(Gibbs::Sampled(sampled))),
        _ => Err(RunError::Refused("`gibbs` needs the evidence of `coupled`".to_owned())),
    }
}
