//! A run's finished nets, with the rows and settings that certify them.

use std::collections::BTreeMap;

use nonvac_bounds::{Reference, Subject};
use nonvac_core::{Inputs, Rows};
use nonvac_coupling::{Prior, Scout, Twin};
use nonvac_experiment::Config;
use nonvac_net::{AnyNet, Batches, lead_of};

use crate::control::Control;
use crate::exposure::Exposure;
use crate::prepared::Prepared;

/// The nets are in the form in which they are stored. Only those that the run's kinds need are present.
pub struct RunNets<'a> {
    pub config: &'a Config,
    pub prepared: &'a Prepared,
    pub control: &'a Control<'a>,
    pub net: AnyNet,
    pub init: Option<AnyNet>,
    pub prior: Option<Prior>,
    pub scout: Option<Scout>,
    pub twin: Option<Twin>,
}

impl RunNets<'_> {
    /// The nets that a certificate can be about.
    pub fn by_subject(&self) -> BTreeMap<Subject, &AnyNet> {
        let mut nets = BTreeMap::from([(Subject::Net, &self.net)]);
        if let Some(prior) = &self.prior {
            nets.insert(Subject::Prior, prior.net());
        }
        if let Some(scout) = &self.scout {
            nets.insert(Subject::Scout, scout.net());
        }
        if let Some(twin) = &self.twin {
            nets.insert(Subject::Twin, twin.net());
        }
        nets
    }

    pub fn reference(&self, reference: Reference) -> Option<&AnyNet> {
        match reference {
            Reference::Nothing => None,
            Reference::Init => self.init.as_ref(),
            Reference::Prefix => self.prior.as_ref().map(Prior::net),
            Reference::Scout => self.scout.as_ref().map(Scout::net),
            Reference::Twin => self.twin.as_ref().map(Twin::net),
        }
    }

    pub fn batches_of(&self, rows: &Rows) -> Batches {
        Batches::for_evaluation(rows.inputs(), self.prepared.placement())
    }

    pub fn scores(&self, net: &AnyNet, inputs: &Inputs) -> Vec<Vec<f32>> {
        if inputs.is_empty() {
            return Vec::new();
        }
        net.classifier().scores(&Batches::for_evaluation(inputs, self.prepared.placement()))
    }

    pub fn leads(&self, net: &AnyNet, rows: &Rows) -> Vec<f64> {
        let scores = self.scores(net, rows.inputs());
        scores.iter().zip(rows.labels()).map(|(scores, &label)| lead_of(scores, label)).collect()
    }

    pub fn exposure(&self) -> Exposure {
        let task = self.prepared.train.task();
        Exposure {
            rows: self.prepared.train.batches().rows(),
            prefix_rows: task.prefix().rows().len(),
            has_blind_init: self.init.is_some() && !task.fits_on_prefix(),
            prior_candidates: self.prior.as_ref().map(Prior::candidates),
            held_out: self.scout.as_ref().map(|scout| scout.rows().split().mask().to_vec()),
            scout_choices: self.scout.as_ref().map(|scout| scout.rows().choices()),
            sure: self.twin.as_ref().map(|twin| twin.rows().sure().to_vec()),
            strata: self.twin.as_ref().map(|twin| twin.rows().strata()),
        }
    }
}
