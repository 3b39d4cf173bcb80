//! What several parts of a summary read off a result.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_experiment::Record;

/// Certificates, with as much of their run as it takes to word them.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub certificates: &'a BTreeMap<Kind, Certificate>,
    pub commonest_class_error: Option<f64>,
    pub twin_is_the_net: bool,
}

impl<'a> Bounds<'a> {
    pub fn of(record: &'a Record) -> Self {
        let Record { certificates, commonest_class_error, config, .. } = record;
        Self { certificates, commonest_class_error: *commonest_class_error, twin_is_the_net: config.twin.delivered }
    }

    pub fn in_order(self) -> impl Iterator<Item = (Kind, &'a Certificate)> {
        let kinds = Kind::in_shown_order(self.certificates.keys().copied());
        kinds.into_iter().map(move |kind| (kind, &self.certificates[&kind]))
    }

    /// The net that a certificate is about.
    pub fn subject(self, certificate: &Certificate) -> Subject {
        match certificate.certifies {
            Subject::Net if self.twin_is_the_net => Subject::Twin,
            net => net,
        }
    }

    /// The nets that have a certificate, with the headline's first.
    pub fn subjects(self) -> Vec<Subject> {
        let mut nets = Vec::new();
        for net in self.in_order().map(|(_, certificate)| self.subject(certificate)) {
            if !nets.contains(&net) {
                nets.push(net);
            }
        }
        nets
    }

    pub fn by_net(self) -> impl Iterator<Item = (Kind, &'a Certificate)> {
        let about = move |net| self.in_order().filter(move |(_, certificate)| self.subject(certificate) == net);
        self.subjects().into_iter().flat_map(about)
    }

    /// What is wrong with a bound that tells nobody anything.
    pub fn flaw(self, certificate: &Certificate) -> Option<&'static str> {
        let is_useless = self.commonest_class_error.is_some_and(|guessing| certificate.bound >= guessing);
        if certificate.bound >= 1.0 { Some("vacuous") } else { is_useless.then_some("useless") }
    }
}

/// Whether training ended before the loss that it was meant to reach.
pub(super) fn stopped_short(record: &Record) -> bool {
    !record.converged && !record.config.train.has_fixed_epochs()
}
