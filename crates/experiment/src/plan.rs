//! The runs that an experiment declares.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nonvac_data::{DataError, Facts, Source};

use crate::config::Config;
use crate::error::ExperimentError;
use crate::experiment::{Experiment, Grid};
use crate::keys::{KEYS, Setting};
use crate::resolve::Choice;
use crate::run::Run;

pub(crate) const SEED: &str = "train.seed";

/// Every distinct run of an experiment: case by case, with the seed changing fastest.
#[derive(Clone, Debug)]
pub struct Plan {
    runs: Vec<Run>,
    axes: Vec<String>,
    compared: u64,
}

impl Plan {
    pub(crate) fn new(
        experiment: &Experiment,
        mut facts_of: impl FnMut(&Source) -> Result<Facts, DataError>,
    ) -> Result<Self, ExperimentError> {
        let mut known: HashMap<Source, Facts> = HashMap::new();
        let mut ids = HashSet::new();
        let mut set_keys = BTreeSet::new();
        let (mut runs, place) = (Vec::new(), experiment.place());
        for grid in experiment.grids() {
            set_keys.extend(grid.keys().copied());
            for settings in combinations(&grid) {
                let choice = Choice { settings, activations: &experiment.activations, place: &place };
                let source = choice.source();
                if !known.contains_key(&source) {
                    known.insert(source.clone(), facts_of(&source)?);
                }
                let facts = known[&source].clone();
                let run = Run::new(choice.resolve(source, &facts)?, facts);
                if ids.insert(run.id.clone()) {
                    runs.push(run);
                }
            }
        }
        let varies = |get: fn(&Config) -> _| runs.windows(2).any(|pair| get(&pair[0].config) != get(&pair[1].config));
        let axes = KEYS.iter().filter(|key| set_keys.contains(key.name) && varies(key.get));
        let axes = axes.map(|key| key.name.to_owned()).collect();

        let kinds = || runs.iter().map(|run| run.config.certify.kinds.len() as u64);
        let whole_file = experiment.narrowed_from.unwrap_or(0).saturating_mul(kinds().max().unwrap_or(0));
        let compared = whole_file.max(kinds().sum());
        Ok(Self { runs, axes, compared })
    }

    /// The runs. There is at least one, and no two have the same id.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The dotted keys that the experiment sets and that differ between its runs.
    pub fn axes(&self) -> &[String] {
        &self.axes
    }

    /// How many certificates a choice of the best must pay for: declared runs × kinds. Overrides that narrow the
    /// file do not lower it, since they may have been picked after a look at the results.
    pub fn compared(&self) -> u64 {
        self.compared
    }
}

fn combinations<'a>(grid: &Grid<'a>) -> impl Iterator<Item = BTreeMap<&'static str, &'a Setting>> + use<'a> {
    let mut loops: Vec<_> = Config::keys().filter_map(|key| Some((key, *grid.get(key)?))).collect();
    loops.sort_by_key(|&(key, _)| key == SEED);
    (0..loops.iter().map(|(_, values)| values.len()).product()).map(move |mut index: usize| {
        let pick = |&(key, values): &(&'static str, &'a [Setting])| {
            let setting = &values[index % values.len()];
            index /= values.len();
            (key, setting)
        };
        loops.iter().rev().map(pick).collect()
    })
}
