//! A run's errors row by row and class by class.

use std::collections::BTreeMap;

use nonvac_bounds::{Evidence, Kind, Subject};
use nonvac_core::Rows;
use nonvac_coupling::Marked;
use nonvac_experiment::{ClassErrors, Confusion};
use nonvac_net::{AnyNet, Batches, Loaded};

use crate::certifier::Certifier;

fn marked<Part>(net: &AnyNet, data: &Loaded<Part>) -> Marked {
    Marked::new(data.rows().clone(), net.classifier().may_err(data.batches(), data.labels()))
}

impl Certifier<'_> {
    fn batches_of(&self, rows: &Rows) -> Batches {
        Batches::for_evaluation(rows.inputs(), self.prepared.placement())
    }

    /// The rows that a counting `kind` counts. A row that rounding could make wrong is marked wrong.
    pub fn marked(&self, kind: Kind) -> Option<Marked> {
        let packed = &self.prepared.train;
        let (net, rows) = match kind {
            Kind::Holdout => return Some(marked(self.prior.as_ref()?.net(), &packed.bound_set())),
            Kind::Test => return Some(marked(&self.net, &packed.test()?)),
            Kind::Scout => self.scout.as_ref().map(|scout| (scout.net(), scout.rows().split().held_out()))?,
            Kind::Twin => self.twin.as_ref().map(|twin| (twin.net(), twin.rows().sure_held_out()))?,
            _ => return None,
        };
        Some(if rows.is_empty() {
            Marked::new(rows, Vec::new())
        } else {
            marked(net, &self.batches_of(&rows).whole(&rows))
        })
    }

    /// Empty unless `kind` bounds each class in this run.
    pub fn class_evidence(&self, kind: Kind) -> BTreeMap<String, Evidence> {
        let names = self.prepared.train.task().class_names();
        let of_each_class = || {
            let marked = self.marked(kind)?;
            let counted =
                |net, choices| marked.by_class(names.len()).iter().map(|it| it.evidence(net, choices)).collect();
            Some(match kind {
                Kind::Twin => self.twin.as_ref()?.rows().class_evidence(&marked, names.len()),
                Kind::Scout => counted(Subject::Scout, self.scout.as_ref()?.rows().choices()),
                _ => counted(Subject::Net, 1),
            })
        };
        let is_wanted = self.config.bounds_each_class() && matches!(kind, Kind::Scout | Kind::Twin | Kind::Test);
        names.iter().cloned().zip(is_wanted.then(of_each_class).flatten().unwrap_or_default()).collect()
    }

    fn confusion_of(&self, subject: Subject, net: &AnyNet, rows: &Rows, on_test_set: bool) -> Confusion {
        let predictions = net.classifier().predictions(&self.batches_of(rows));
        Confusion::new(subject, on_test_set, rows.labels(), predictions.classes())
    }

    /// Of the headline's net on the test set. Without one it is of the scout or the prior, on the rows kept from it:
    /// the twin has learnt from the hardest of those.
    pub fn confusion(&self, nets: &BTreeMap<Subject, &AnyNet>) -> Option<Confusion> {
        let task = self.prepared.train.task();
        let certify = &self.config.certify;
        let headline =
            Kind::in_shown_order(certify.kinds.iter().copied()).first().map(|&kind| certify.facts(kind).subject);
        let (net, rows) = match (task.test(), &self.scout) {
            (Some(test), _) => (headline.filter(|net| nets.contains_key(net)).unwrap_or(Subject::Net), test),
            (None, Some(scout)) => (Subject::Scout, scout.rows().split().held_out()),
            (None, None) => (Subject::Prior, task.bound_set().rows().clone()),
        };
        Some(self.confusion_of(net, nets.get(&net)?, &rows, task.test().is_some()))
    }

    /// Empty unless the run has a scout, and bounds each class.
    pub fn class_errors(&self) -> Vec<ClassErrors> {
        let task = self.prepared.train.task();
        let Some(scout) = self.scout.as_ref().filter(|_| self.config.bounds_each_class()) else { return Vec::new() };
        let mut classes = vec![ClassErrors::default(); task.class_names().len()];
        let held_out = self.confusion_of(Subject::Scout, scout.net(), &scout.rows().split().held_out(), false);
        let test = task.test().map(|rows| self.confusion_of(Subject::Net, &self.net, &rows, true));
        for confusion in [held_out].into_iter().chain(test) {
            for (label, class, count) in confusion.cells {
                let ClassErrors { held_out, scout_errors, test_rows, test_errors } = &mut classes[label as usize];
                let (rows, errors) =
                    if confusion.on_test_set { (test_rows, test_errors) } else { (held_out, scout_errors) };
                *rows += count;
                *errors += if class == Some(label) { 0 } else { count };
            }
        }
        classes
    }
}
