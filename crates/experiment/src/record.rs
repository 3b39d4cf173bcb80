//! What a finished run leaves behind: `record.json`.

use std::collections::{BTreeMap, BTreeSet};

use nonvac_bounds::{Certificate, Evidence, Kind, Subject};
use nonvac_core::{Concern, Layout, Preprocessing, Ranges, Warning};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::confusion::Confusion;

/// The settings, results and provenance of a finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The format that it was written in, from 1 to [`Record::FORMAT`].
    pub format: u32,
    /// The run's id, which is also its folder's name.
    pub id: String,
    /// The resolved settings.
    #[serde(with = "crate::stored_config")]
    pub config: Config,
    /// Epochs trained.
    pub epochs: u32,
    /// False if training stopped at `max_epochs` before it reached `stop_loss`.
    pub converged: bool,
    /// The replay's epoch that serves as the prior, if there was a replay.
    pub prior_epoch: Option<u32>,
    /// Epochs replayed.
    pub replay_epochs: u32,
    /// The net's error on the training rows. With groups, this and every other error is the mean over groups.
    pub train_error: f64,
    /// The net's error on the test set, if there is one.
    pub test_error: Option<f64>,
    /// The prior net's error on the test set.
    pub prior_test_error: Option<f64>,
    /// The scout's error on the test set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scout_test_error: Option<f64>,
    /// The twin's error on the test set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin_test_error: Option<f64>,
    /// The drawn net's error on the test set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drawn_test_error: Option<f64>,
    /// The net's distance from its twin, as a share of its distance from the initialisation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub twin_distance: Option<f64>,
    /// The error on the training rows of always guessing their commonest class.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commonest_class_error: Option<f64>,
    /// Where each class has bounds, the errors on each, in the order of `classes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub class_errors: Vec<ClassErrors>,
    /// What one of its nets predicted for rows that it has not seen. An older record may lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confusion: Option<Confusion>,
    /// The certificates.
    pub certificates: BTreeMap<Kind, Certificate>,
    /// The kinds that were asked for but are not among them, each with the evidence that its assumptions fail.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub withheld: BTreeMap<Kind, String>,
    /// Each of `certify.measures`. It is `None` where the measure came out infinite or NaN.
    #[serde(default)]
    pub measures: BTreeMap<String, Option<f64>>,
    /// Time taken, by phase.
    pub seconds: BTreeMap<String, f64>,
    /// The course of training and of the replay.
    pub curves: Curves,
    /// The name of each class, in the order of the net's labels.
    pub classes: Vec<String>,
    /// What is done to a row before the net sees it.
    pub preprocessing: Preprocessing,
    /// How the data file was read, so that later inputs are read alike.
    pub layout: Layout,
    /// The shape of a training row, if it has several axes. An older record may lack it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub axes: Vec<usize>,
    /// The range of each column in the training rows. An older record may lack it.
    #[serde(default, skip_serializing_if = "Ranges::is_empty")]
    pub ranges: Ranges,
    /// Likely mistakes in the data, which leave the certificates true.
    pub warnings: Vec<String>,
    /// What each of them is about. An older record may lack it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub concerns: Vec<Concern>,
    /// What made this record.
    pub provenance: Provenance,
}

/// Rows of one class that a net did not train on, and its errors on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassErrors {
    /// The held-out rows of this class.
    pub held_out: u64,
    /// The scout's errors on them. The twin has learnt from those, so its own count would flatter it.
    pub scout_errors: u64,
    /// The test rows of this class.
    pub test_rows: u64,
    /// The twin's errors on them.
    pub test_errors: u64,
}

/// Values by epoch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The training loss.
    pub loss: Vec<(u32, f32)>,
    /// The replay's squared distance from the trained net.
    pub distance: Vec<(u32, f32)>,
    /// An estimate of the squared distance between the net and its twin, where the epochs are stated and few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twin_distance: Vec<(u32, f32)>,
}

/// What made a record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    /// The version of nonvac.
    pub version: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The backend's name.
    pub backend: String,
    /// The processor or adapter.
    pub device: String,
    /// The hash of the data's content.
    pub data_hash: String,
}

impl Record {
    /// The format of every new record. All lower ones can be read.
    pub const FORMAT: u32 = 5;
    /// The record's name in its run's folder.
    pub const FILE: &str = "record.json";

    /// Whether the weights were trained elsewhere, so that the certificates rest on their owner's word.
    pub fn is_claimed(&self) -> bool {
        self.config.certify.claim.is_some()
    }

    /// The warnings, each with its concern.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        (0..).zip(&self.warnings).map(|(at, text)| Warning::stored(self.concerns.get(at).copied(), text)).collect()
    }

    /// Takes away the certificates of these kinds, each for its reason.
    pub fn withhold(&mut self, reasons: impl IntoIterator<Item = (Kind, String)>) {
        for (kind, reason) in reasons {
            if self.certificates.remove(&kind).is_some() {
                self.withheld.insert(kind, reason);
                self.format = Self::FORMAT;
            }
        }
    }

    /// Takes away every certificate.
    pub fn withhold_all(&mut self, reason: &str) {
        self.withhold(self.config.certify.kinds.clone().into_iter().map(|kind| (kind, reason.to_owned())));
    }

    /// Up to format 3, a record may hold certificates beside a warning that voids them. The stored file stays as it is.
    fn without_void_certificates(mut self) -> Self {
        let (stored_format, warnings) = (self.format, self.typed_warnings());
        let (void, harmless): (Vec<_>, Vec<_>) = warnings.into_iter().partition(Warning::voids_bounds);
        if void.is_empty() {
            return self;
        }
        for warning in void {
            // The test set's own certificate holds, whatever it says of the others.
            let falls = |kind: &Kind| *kind != Kind::Test || warning.concern() != Concern::Contradiction;
            let kinds = self.config.certify.kinds.clone().into_iter().filter(falls);
            self.withhold(kinds.map(|kind| (kind, warning.to_string())));
        }
        let concerns = harmless.iter().map(Warning::concern).collect();
        Self { format: stored_format, warnings: harmless.iter().map(Warning::to_string).collect(), concerns, ..self }
    }

    /// Each reason for withholding, with its kinds.
    pub fn reasons_to_withhold(&self) -> Vec<(Vec<Kind>, &str)> {
        let mut kinds_of: BTreeMap<&str, Vec<Kind>> = BTreeMap::new();
        for kind in Kind::in_shown_order(self.withheld.keys().copied()) {
            kinds_of.entry(&self.withheld[&kind]).or_default().push(kind);
        }
        kinds_of.into_iter().map(|(reason, kinds)| (kinds, reason)).collect()
    }

    /// The kinds of its certificates, and those that are withheld, in the order of `certify.kinds`.
    pub fn kinds(&self) -> Vec<Kind> {
        let mut kinds: Vec<Kind> = self.certificates.keys().chain(self.withheld.keys()).copied().collect();
        kinds.sort();
        kinds
    }

    /// The rare classes that are never or hardly ever predicted rightly.
    pub fn neglected_classes(&self) -> Vec<&str> {
        let classes = self.confusion.iter().flat_map(Confusion::neglected_classes);
        classes.filter_map(|class| Some(self.classes.get(class as usize)?.as_str())).collect()
    }

    /// The test error of one of the run's nets.
    pub fn test_error_of(&self, net: Subject) -> Option<f64> {
        match net {
            Subject::Net => self.test_error,
            Subject::Prior => self.prior_test_error,
            Subject::Scout => self.scout_test_error,
            Subject::Twin => self.twin_test_error,
            Subject::Drawn => self.drawn_test_error,
            _ => None,
        }
    }

    /// Recomputes each bound from its evidence, and says what does not agree.
    pub fn check(&self) -> Result<(), String> {
        let certify = &self.config.certify;
        if self.kinds() != certify.kinds {
            return Err("its certificates are not those of certify.kinds".to_owned());
        } else if !self.measures.keys().eq(&certify.measures) {
            return Err("its measures are not those of certify.measures".to_owned());
        }
        for (&kind, certificate) in &self.certificates {
            let declared = match &certificate.evidence {
                Evidence::Outside(evidence) => Some(&evidence.declaration),
                _ => None,
            };
            if declared != certify.declaration(kind) {
                return Err(format!("{kind} is not the bound that its settings declare"));
            }
            if !certificate.by_class.is_empty() && !certificate.by_class.keys().eq(BTreeSet::from_iter(&self.classes)) {
                return Err(format!("{kind}.by_class does not have the run's classes"));
            } else if certificate.groups().is_some() != self.config.data.group.is_some() {
                return Err(format!("{kind} does not count as data.group asks"));
            }
            // `test` holds however the net was made, so it may do without its owner's word.
            let mismatch = |words: &[&str]| certificate.mismatch(kind, certify.confidence, words);
            let needs_no_claim = kind == Kind::Test && mismatch(&[]).is_none();
            if let Some(field) = mismatch(&self.config.owners_words()).filter(|_| !needs_no_claim) {
                return Err(format!("{kind}.{field} is not what its evidence gives"));
            }
        }
        Ok(())
    }

    /// Whether two records of one run say the same of it, whatever their times and machines.
    pub(crate) fn has_the_results_of(&self, other: &Self) -> bool {
        let figures =
            |it: &Self| (it.epochs, it.converged, it.train_error, Subject::ALL.map(|net| it.test_error_of(net)));
        (&self.certificates, &self.withheld) == (&other.certificates, &other.withheld)
            && figures(self) == figures(other)
            && self.measures == other.measures
            && self.warnings == other.warnings
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let damage = match serde_json::from_slice::<Self>(bytes) {
            Ok(record) if (1..=Self::FORMAT).contains(&record.format) => return Ok(record.without_void_certificates()),
            Ok(record) => format!("there is no format {}", record.format),
            Err(error) => error.to_string(),
        };
        Err(match serde_json::from_slice(bytes) {
            Ok(Versioned { format }) if format > Self::FORMAT => {
                format!("the record has format {format}, which needs a newer nonvac")
            }
            _ => format!("the record is damaged ({damage})"),
        })
    }
}

impl Curves {
    /// At most `points` evenly spaced points of each curve, with both ends. The lowest point is kept as well.
    #[must_use]
    pub fn thinned(&self, points: usize) -> Self {
        let [loss, distance, twin_distance] =
            [&self.loss, &self.distance, &self.twin_distance].map(|it| thin(it, points.max(2)));
        Self { loss, distance, twin_distance }
    }
}

fn thin(curve: &[(u32, f32)], points: usize) -> Vec<(u32, f32)> {
    if curve.len() <= points + 1 {
        return curve.to_vec();
    }
    let lowest = (0..curve.len()).min_by(|&a, &b| curve[a].1.total_cmp(&curve[b].1));
    let mut kept: Vec<usize> = (0..points).map(|step| step * (curve.len() - 1) / (points - 1)).chain(lowest).collect();
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|index| curve[index]).collect()
}
