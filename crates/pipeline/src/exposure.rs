//! Which training rows each reference net has not seen, and what a bound on those rows pays for.
//!
//! A bound that gets a row which its reference has seen, or that pays for too few choices, can come out too small. So
//! [`Exposure::divide`] alone decides both, for a run in progress and for a stored one.

use nonvac_bounds::{Evidence, Reference, Strata, Subject, Unseen};
use nonvac_core::prefix_rows;
use nonvac_coupling::candidates_within;
use nonvac_experiment::{Record, SplitFile};

/// What a run has shown to each of its reference nets. A net that the run lacks is `None`.
#[derive(Clone, Debug)]
pub struct Exposure {
    pub(crate) rows: usize,
    pub(crate) prefix_rows: usize,
    /// Whether there is an initialisation, and no preprocessing that was fitted on some rows comes before it.
    pub(crate) has_blind_init: bool,
    /// How many declared candidates the prior was picked from.
    pub(crate) prior_candidates: Option<u64>,
    /// For each row, whether it is held out from the scout.
    pub(crate) held_out: Option<Vec<bool>>,
    /// What the scout's number of epochs costs.
    pub(crate) scout_choices: Option<u64>,
    /// For each row, whether the scout is sure of it.
    pub(crate) sure: Option<Vec<bool>>,
    /// The twin's counts, and what the epochs and γ cost.
    pub(crate) strata: Option<Strata>,
}

/// The training rows as a bound around one reference may use them, by their places in training order.
#[derive(Clone, Debug)]
pub struct Division {
    /// The rows that a prior may depend on.
    pub seen: Vec<u32>,
    /// The rows that the reference has not seen.
    pub unseen: Vec<u32>,
    /// Their number, and the choices that the bound pays for.
    pub price: Unseen,
}

impl Exposure {
    /// `None` if the run lacks that reference.
    pub fn divide(&self, reference: Reference) -> Option<Division> {
        let among = |seen, unseen: Vec<u32>, choices| {
            let price = Unseen::new(unseen.len() as u64, choices);
            Some(Division { seen, unseen, price })
        };
        match reference {
            Reference::Init if !self.has_blind_init => None,
            Reference::Nothing | Reference::Init => among(Vec::new(), self.rows_where(|_| true), 1),
            Reference::Prefix => {
                let prefix = self.rows_where(|row| row < self.prefix_rows);
                let bound_set = self.rows_where(|row| row >= self.prefix_rows);
                among(prefix, bound_set, self.prior_candidates?)
            }
            Reference::Scout => {
                let held_out = self.held_out.as_ref()?;
                among(self.rows_where(|row| !held_out[row]), self.rows_where(|row| held_out[row]), self.scout_choices?)
            }
            // The twin has learnt from the unsure held-out rows, so they are in neither list.
            Reference::Twin => {
                let (held_out, sure) = (self.held_out.as_ref()?, self.sure.as_ref()?);
                Some(Division {
                    seen: self.rows_where(|row| !held_out[row]),
                    unseen: self.rows_where(|row| held_out[row] && sure[row]),
                    price: Unseen::sure(self.strata?),
                })
            }
        }
    }

    fn rows_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<u32> {
        (0..self.rows as u32).filter(|&row| is_wanted(row as usize)).collect()
    }

    /// Of a stored run, which has these `nets` and this `split`. The choices of a scout or a twin are read from the
    /// certificates that paid for them.
    pub fn of_record(record: &Record, nets: &[Subject], has_blind_init: bool, split: Option<SplitFile>) -> Self {
        let config = &record.config;
        let evidence = || record.certificates.values().map(|certificate| &certificate.evidence);
        let scout_choices = evidence().find_map(|evidence| match evidence {
            Evidence::Scout(scout) => Some(scout.choices),
            // A twin's choices include the scout's.
            other => other.strata().map(|strata| strata.choices),
        });
        let rows = config.data.train_rows;
        let fits = |flags: &Vec<bool>| flags.len() == rows;
        Self {
            rows,
            prefix_rows: prefix_rows(rows, config.prefix_share()),
            has_blind_init,
            prior_candidates: nets.contains(&Subject::Prior).then(|| candidates_within(config.coupling.max_epochs)),
            scout_choices,
            strata: evidence().find_map(Evidence::strata),
            held_out: split.as_ref().map(|split| split.held_out.clone()).filter(fits),
            sure: split.and_then(|split| split.sure).filter(fits),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reference_gets_only_rows_that_it_has_not_seen() {
        let strata = Strata { held_out: 3, unsure: 1, threshold: 0.5, choices: 96 };
        let exposure = Exposure {
            rows: 6,
            prefix_rows: 4,
            has_blind_init: false,
            prior_candidates: Some(11),
            held_out: Some(vec![false, true, false, true, true, false]),
            scout_choices: Some(12),
            sure: Some(vec![true, true, false, false, true, true]),
            strata: Some(strata),
        };
        let divided = |reference| exposure.divide(reference).map(|it| (it.seen, it.unseen, it.price.choices));
        assert_eq!(divided(Reference::Init), None);
        assert_eq!(divided(Reference::Nothing), Some((vec![], vec![0, 1, 2, 3, 4, 5], 1)));
        assert_eq!(divided(Reference::Prefix), Some((vec![0, 1, 2, 3], vec![4, 5], 11)));
        assert_eq!(divided(Reference::Scout), Some((vec![0, 2, 5], vec![1, 3, 4], 12)));
        assert_eq!(divided(Reference::Twin), Some((vec![0, 2, 5], vec![1, 4], 96)));
    }
}
