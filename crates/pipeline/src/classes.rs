//! A run's errors row by row and class by class.

use std::collections::BTreeMap;

use nonvac_bounds::{Evidence, Kind, Subject};
use nonvac_core::Rows;
use nonvac_coupling::Marked;
use nonvac_experiment::{ClassErrors, Confusion};
use nonvac_net::{AnyNet, Loaded};

use crate::nets::RunNets;

fn mark_loaded<Part>(net: &AnyNet, data: &Loaded<Part>) -> Marked {
    Marked::new(data.rows().clone(), net.classifier().may_err(data.batches(), data.labels()))
}

impl RunNets<'_> {
    /// `rows`, each marked right or wrong by `net`. A row that rounding could make wrong is marked wrong.
    pub fn mark(&self, net: &AnyNet, rows: Rows) -> Marked {
        if rows.is_empty() {
            return Marked::new(rows, Vec::new());
        }
        mark_loaded(net, &self.batches_of(&rows).whole(&rows))
    }

    /// The rows that a counting `kind` counts, marked by the net that it is about.
    pub fn marked(&self, kind: Kind) -> Option<Marked> {
        let packed = &self.prepared.train;
        match kind {
            Kind::Holdout => Some(mark_loaded(self.prior.as_ref()?.net(), &packed.bound_set())),
            Kind::Test => Some(mark_loaded(&self.net, &packed.test()?)),
            Kind::Scout => {
                let scout = self.scout.as_ref()?;
                Some(self.mark(scout.net(), scout.rows().split().held_out()))
            }
            Kind::Twin => {
                let twin = self.twin.as_ref()?;
                Some(self.mark(twin.net(), twin.rows().sure_held_out()))
            }
            _ => None,
        }
    }

    /// The evidence of `kind` within each class, by the class's name. Empty unless it bounds each class in this run.
    pub fn class_evidence(&self, kind: Kind) -> BTreeMap<String, Evidence> {
        if !self.config.bounds_each_class() {
            return BTreeMap::new();
        }
        let names = self.prepared.train.task().class_names();
        let evidence = self.evidence_by_class(kind, names.len()).unwrap_or_default();
        names.iter().cloned().zip(evidence).collect()
    }

    fn evidence_by_class(&self, kind: Kind, classes: usize) -> Option<Vec<Evidence>> {
        let (net, choices) = match kind {
            Kind::Twin => return Some(self.twin.as_ref()?.rows().class_evidence(&self.marked(kind)?, classes)),
            Kind::Scout => (Subject::Scout, self.scout.as_ref()?.rows().choices()),
            Kind::Test => (Subject::Net, 1),
            _ => return None,
        };
        Some(self.marked(kind)?.by_class(classes).iter().map(|class| class.evidence(net, choices)).collect())
    }

    fn confusion_of(&self, subject: Subject, net: &AnyNet, rows: &Rows, on_test_set: bool) -> Confusion {
        let predictions = net.classifier().predictions(&self.batches_of(rows));
        Confusion::new(subject, on_test_set, rows.labels(), predictions.classes())
    }

    /// Of the headline's net on the test set. Without one it is of the scout or the prior, on the rows kept from it:
    /// the twin has learnt from the hardest of those.
    pub fn confusion(&self, nets: &BTreeMap<Subject, &AnyNet>) -> Option<Confusion> {
        let task = self.prepared.train.task();
        if let Some(test) = task.test() {
            let subject = self.headline_subject().filter(|net| nets.contains_key(net)).unwrap_or(Subject::Net);
            return Some(self.confusion_of(subject, nets[&subject], &test, true));
        }
        if let Some(scout) = &self.scout {
            return Some(self.confusion_of(Subject::Scout, scout.net(), &scout.rows().split().held_out(), false));
        }
        let prior = self.prior.as_ref()?;
        Some(self.confusion_of(Subject::Prior, prior.net(), task.bound_set().rows(), false))
    }

    fn headline_subject(&self) -> Option<Subject> {
        let settings = &self.config.certify;
        let shown = Kind::in_shown_order(settings.kinds.iter().copied());
        Some(settings.facts(*shown.first()?).subject)
    }

    /// Empty unless the run has a scout, and bounds each class.
    pub fn class_errors(&self) -> Vec<ClassErrors> {
        let Some(scout) = self.scout.as_ref().filter(|_| self.config.bounds_each_class()) else {
            return Vec::new();
        };
        let task = self.prepared.train.task();
        let mut classes = vec![ClassErrors::default(); task.class_names().len()];

        let held_out = self.confusion_of(Subject::Scout, scout.net(), &scout.rows().split().held_out(), false);
        for (label, predicted, count) in held_out.cells {
            classes[label as usize].held_out += count;
            if predicted != Some(label) {
                classes[label as usize].scout_errors += count;
            }
        }
        if let Some(test) = task.test() {
            for (label, predicted, count) in self.confusion_of(Subject::Net, &self.net, &test, true).cells {
                classes[label as usize].test_rows += count;
                if predicted != Some(label) {
                    classes[label as usize].test_errors += count;
                }
            }
        }
        classes
    }
}
