//! Measures three bounds from the literature, with no more than [`Given`] offers to anybody's bound.
//!
//! Their theorems are in `nonvac-bounds`, so that every reader of a record can apply them.

#![deny(missing_docs)]

mod draw;
mod spectral;

use std::sync::Arc;

use nonvac_bounds::baselines::Gibbs;
use nonvac_bounds::{Declaration, Evidence, Kind};
use nonvac_pipeline::{Bound, Given, RunError};

#[derive(Debug)]
struct Baseline {
    kind: Kind,
    measure: fn(&Given) -> Result<Evidence, RunError>,
}

impl Bound for Baseline {
    type Evidence = Evidence;

    fn declaration(&self) -> Declaration {
        let facts = self.kind.facts();
        Declaration::new(facts.name, 0, facts.subject, facts.reference)
    }

    fn measure(&self, given: &Given) -> Result<Evidence, RunError> {
        (self.measure)(given)
    }
}

/// `gibbs`, `draw` and `spectral`.
pub fn all() -> Vec<Arc<dyn Bound<Evidence = Evidence>>> {
    vec![
        Arc::new(Baseline { kind: Kind::Gibbs, measure: gibbs }),
        Arc::new(Baseline { kind: Kind::Draw, measure: draw::measure }),
        Arc::new(Baseline { kind: Kind::Spectral, measure: spectral::measure }),
    ]
}

fn gibbs(given: &Given) -> Result<Evidence, RunError> {
    match given.coupled()? {
        Evidence::Vote(vote) => Ok(Evidence::Gibbs(Gibbs::Vote(vote))),
        Evidence::Sampled(sampled) => Ok(Evidence::Gibbs(Gibbs::Sampled(sampled))),
        _ => Err(RunError::Refused("`gibbs` needs the evidence of `coupled`".to_owned())),
    }
}
