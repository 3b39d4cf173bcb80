//! What several parts of a summary read off a result.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
pub(super) use nonvac_experiment::caveats::stopped_short;
use nonvac_experiment::{Record, Yardstick};

/// Certificates, with as much of their run as it takes to word them.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub certificates: &'a BTreeMap<Kind, Certificate>,
    pub yardstick: Yardstick,
    /// The net that the run delivers.
    pub own_net: Subject,
}

impl<'a> Bounds<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self { certificates: &record.certificates, yardstick: Yardstick::of(record), own_net: record.config.own_net() }
    }

    pub fn has_groups(self) -> bool {
        self.certificates.values().any(|certificate| certificate.groups().is_some())
    }

    /// What the bounds are counted on.
    pub fn draws(self) -> &'static str {
        if self.has_groups() { "groups" } else { "rows" }
    }

    pub fn in_order(self) -> impl Iterator<Item = (Kind, &'a Certificate)> {
        let kinds = Kind::in_shown_order(self.certificates.keys().copied());
        kinds.into_iter().map(move |kind| (kind, &self.certificates[&kind]))
    }

    /// The net that a certificate is about.
    pub fn subject(self, certificate: &Certificate) -> Subject {
        match certificate.certifies {
            Subject::Net => self.own_net,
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
        let is_useless = self.yardstick.finds_useless(certificate, certificate.bound);
        if certificate.bound >= 1.0 { Some("vacuous") } else { is_useless.then_some("useless") }
    }
}
