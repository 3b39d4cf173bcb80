//! The runs that an experiment declares.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use nonvac_bounds::Kind;
use nonvac_core::{DataError, Facts, Source};

use crate::config::Config;
use crate::error::ExperimentError;
use crate::experiment::{Experiment, MOST_RUNS};
use crate::file::{Declared, Grid};
use crate::keys::{SEED, Setting};
use crate::resolve::Choice;
use crate::run::Run;

/// Every distinct run of an experiment: case by case, with the seed changing fastest.
#[derive(Clone, Debug)]
pub struct Plan {
    runs: Vec<Run>,
    axes: Vec<String>,
    compared: u64,
}

impl Experiment {
    /// Expands the axes and cases into runs. `facts_of` is asked once for each distinct source, and that includes the
    /// sources that overrides have narrowed away, since [`Plan::compared`] counts their certificates.
    pub fn plan(&self, facts_of: impl FnMut(&Source) -> Result<Facts, DataError>) -> Result<Plan, ExperimentError> {
        let mut planner = Planner { experiment: self, place: self.place(), known: HashMap::new(), facts_of };
        let (mut runs, mut ids, mut set_keys) = (Vec::new(), HashSet::new(), BTreeSet::new());
        for grid in self.declared().grids() {
            set_keys.extend(grid.keys().copied());
            for settings in combinations(&grid) {
                let run = planner.run(settings)?;
                if ids.insert(run.id.clone()) {
                    runs.push(run);
                }
            }
        }
        let wider = self.before_narrowing().into_iter().map(|declared| planner.certificates(&declared));
        let compared = wider.fold(self.declared().compared, u64::max);
        Ok(Plan::new(runs, |key| set_keys.contains(key), compared))
    }
}

struct Planner<'a, FactsOf> {
    experiment: &'a Experiment,
    place: String,
    known: HashMap<Source, Result<Facts, DataError>>,
    facts_of: FactsOf,
}

impl<FactsOf: FnMut(&Source) -> Result<Facts, DataError>> Planner<'_, FactsOf> {
    fn run(&mut self, settings: BTreeMap<&'static str, &Setting>) -> Result<Run, ExperimentError> {
        let choice = Choice { settings, registry: &self.experiment.registry, place: &self.place };
        let stated = choice.stated();
        let source = stated.source();
        let facts = self.known.entry(source.clone()).or_insert_with(|| (self.facts_of)(&source)).clone()?;
        Ok(Run::new(choice.resolve(stated, &facts)?, facts))
    }

    /// The certificates that `declared` plans. What cannot be planned here counts as the most that it could have.
    fn certificates(&mut self, declared: &Declared) -> u64 {
        let usual = Kind::ALL.iter().filter(|kind| kind.facts().by_default).count();
        let most_kinds = |grid: &Grid| {
            grid.get("certify.kinds").and_then(|kinds| kinds[0].value.as_array()).map_or(usual, Vec::len) as u64
        };
        if declared.combinations() > MOST_RUNS {
            let kinds = declared.grids().map(|grid| most_kinds(&grid)).max().unwrap_or(0);
            return u64::try_from(declared.combinations()).unwrap_or(u64::MAX).saturating_mul(kinds);
        }
        let (mut ids, mut count) = (HashSet::new(), 0);
        for grid in declared.grids() {
            for settings in combinations(&grid) {
                count += match self.run(settings) {
                    Ok(run) => u64::from(ids.insert(run.id)) * run.config.certify.kinds.len() as u64,
                    Err(_) => most_kinds(&grid),
                };
            }
        }
        count
    }
}

impl Plan {
    fn new(runs: Vec<Run>, is_set: impl Fn(&str) -> bool, least_compared: u64) -> Self {
        let is_axis = |key: &&str| is_set(key) && Config::differ_in(key, runs.iter().map(|run| &run.config));
        let axes = Config::keys().filter(is_axis).map(str::to_owned).collect();
        let own: u64 = runs.iter().map(|run| run.config.certify.kinds.len() as u64).sum();
        Self { runs, axes, compared: own.max(least_compared) }
    }

    /// The plan of runs that were made one by one.
    pub(crate) fn of_runs(runs: Vec<Run>) -> Self {
        Self::new(runs, |_| true, 0)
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
