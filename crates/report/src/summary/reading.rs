//! What several parts of a summary read off a result.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_experiment::Record;

use crate::yardstick::Yardstick;

/// The plain tests on rows that a net has not seen. A brief summary shows the first that the run has.
pub(super) const HELD_OUT_TESTS: [Kind; 3] = [Kind::Scout, Kind::Holdout, Kind::Test];

/// Which of a run's certificates a summary shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// The headline, the paper's bound `coupled`, one held-out test, and any baselines or outside bounds, which a run
    /// has only if they were named.
    Brief,
    /// Every one.
    AllCertificates,
}

/// Certificates, with as much of their run as it takes to word them.
#[derive(Clone, Copy)]
pub(super) struct Bounds<'a> {
    pub certificates: &'a BTreeMap<Kind, Certificate>,
    pub yardstick: Yardstick,
    /// The net that the run delivers.
    pub own_net: Subject,
    pub detail: Detail,
}

impl<'a> Bounds<'a> {
    pub fn of(record: &'a Record, detail: Detail) -> Self {
        let own_net = record.config.own_net();
        Self { certificates: &record.certificates, yardstick: Yardstick::of(record), own_net, detail }
    }

    /// Certificates that belong to no run, such as those of another library's model.
    pub fn apart_from_a_run(certificates: &'a BTreeMap<Kind, Certificate>, commonest_class_error: Option<f64>) -> Self {
        let yardstick = commonest_class_error.map_or(Yardstick::Overall(None), Yardstick::Either);
        Self { certificates, yardstick, own_net: Subject::Net, detail: Detail::AllCertificates }
    }

    /// The kinds that are left out. No bound's value plays a part in that.
    pub fn hidden(self) -> Vec<Kind> {
        if self.detail == Detail::AllCertificates {
            return Vec::new();
        }
        let held_out_test = HELD_OUT_TESTS.into_iter().find(|kind| self.certificates.contains_key(kind));
        let is_main = |kind: Kind| {
            matches!(kind, Kind::Coupled | Kind::Outside(_)) || kind.is_baseline() || Some(kind) == held_out_test
        };
        let after_the_headline = Kind::in_shown_order(self.certificates.keys().copied()).into_iter().skip(1);
        let hidden: Vec<Kind> = after_the_headline.filter(|&kind| !is_main(kind)).collect();
        // It would take as much room to say that one is left out as to show it.
        if hidden.len() == 1 { Vec::new() } else { hidden }
    }

    /// The certificate of this kind, if it is shown.
    pub fn shown(self, kind: Kind) -> Option<&'a Certificate> {
        self.certificates.get(&kind).filter(|_| !self.hidden().contains(&kind))
    }

    pub fn has_groups(self) -> bool {
        self.certificates.values().any(|certificate| certificate.groups().is_some())
    }

    /// What the bounds are counted on.
    pub fn draws(self) -> &'static str {
        if self.has_groups() { "groups" } else { "rows" }
    }

    /// Those that are shown, with the headline first.
    pub fn in_order(self) -> impl Iterator<Item = (Kind, &'a Certificate)> {
        let kinds = Kind::in_shown_order(self.certificates.keys().copied());
        kinds.into_iter().filter_map(move |kind| Some((kind, self.shown(kind)?)))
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

    /// Those that are shown, with those about one net together.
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
