//! One copy of each data set, shared by all runs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use nonvac_data::{DataError, Dataset, Facts, Preparation, Source, Task, quote_list, refuse_dependence};
use nonvac_experiment::{Experiment, Plan, Record, Run, known_facts};
use nonvac_resources::RunCost;

use crate::error::Result;
use crate::monitor::{Event, Monitor};
use crate::settings::Settings;

#[derive(Debug)]
pub(crate) struct Datasets {
    in_memory: Option<Arc<Dataset>>,
    loaded: HashMap<Source, Arc<Dataset>>,
    announced: HashSet<Source>,
}

impl Datasets {
    pub fn new(settings: &Settings) -> Self {
        Self { in_memory: settings.data_in_memory().cloned(), loaded: HashMap::new(), announced: HashSet::new() }
    }

    /// Reads only what it must: a named set is planned from its known hash.
    pub fn plan(&mut self, experiment: &Experiment, monitor: &Monitor) -> Result<Plan> {
        self.plan_with(experiment, |_| None, monitor)
    }

    /// The same, but a source is not read if `stand_in` gives facts in place of its own.
    pub fn plan_with(
        &mut self,
        experiment: &Experiment,
        mut stand_in: impl FnMut(&Source) -> Option<Facts>,
        monitor: &Monitor,
    ) -> Result<Plan> {
        let plan = experiment.plan(|source| match known_facts(source).or_else(|| stand_in(source)) {
            Some(facts) => Ok(facts),
            None => self.load(source, monitor).map(|data| data.facts()),
        })?;
        let planned: HashSet<Source> = plan.runs().iter().map(|run| run.config.source()).collect();
        self.loaded.retain(|source, _| planned.contains(source));
        Ok(plan)
    }

    fn load(&mut self, source: &Source, monitor: &Monitor) -> Result<Arc<Dataset>, DataError> {
        if let Some(data) = self.at_hand(source) {
            return Ok(data.clone());
        }
        let data = Arc::new(nonvac_data::load(source, &|note| monitor.tell(Event::Note(note)))?);
        self.loaded.insert(source.clone(), data.clone());
        Ok(data)
    }

    fn at_hand(&self, source: &Source) -> Option<&Arc<Dataset>> {
        self.in_memory.as_ref().or_else(|| self.loaded.get(source))
    }

    /// Says what was read from the run's files, unless that has been said.
    pub fn announce(&mut self, run: &Run, monitor: &Monitor) {
        let source = run.config.source();
        if let Some(data) = self.loaded.get(&source).filter(|_| self.announced.insert(source.clone())) {
            monitor.tell(Event::Note(&format!("{}: {}", run.config.data.source, data.summary())));
        }
    }

    pub fn of_run(&mut self, run: &Run, monitor: &Monitor) -> Result<Arc<Dataset>> {
        let data = self.load(&run.config.source(), monitor)?;
        self.announce(run, monitor);
        Ok(data)
    }

    /// The data of each run. Whatever is wrong with any of it is found here, before the first run starts.
    pub fn of_runs<'a>(&mut self, runs: impl Iterator<Item = &'a Run>, monitor: &Monitor) -> Result<Vec<Arc<Dataset>>> {
        let mut checked = HashSet::new();
        let data_of = |run: &Run| {
            let data = self.of_run(run, monitor)?;
            let preparation = Preparation { seed: 0, ..run.config.preparation() };
            if checked.insert(format!("{} {preparation:?}", run.facts.hash)) {
                refuse_dependence(&Task::new(data.clone(), &run.config.preparation())?.warnings())?;
            }
            Ok(data)
        };
        runs.map(data_of).collect()
    }

    pub fn cost(&self, run: &Run) -> RunCost {
        RunCost::of(run, self.at_hand(&run.config.source()).and_then(|data| data.stored_values()))
    }

    /// Refuses to reuse a finished run that the data at hand speaks against.
    ///
    /// Names are no part of an id, so the run may have come from a file that names things otherwise. Its record may
    /// also be too old to have been tested for dependent rows.
    pub fn check_reuse(&self, run: &Run, record: &Record, monitor: &Monitor) -> Result<()> {
        let Some(data) = self.at_hand(&run.config.source()) else { return Ok(()) };
        if !run.config.data.independent {
            refuse_dependence(data.dependence().as_slice())?;
        }
        let (id, old, new) = (&run.id, &record.config.data.source, &run.config.data.source);
        let moved_column = moved_name(record.layout.column_names(), data.layout().column_names());
        if let Some(name) = moved_column.or_else(|| moved_name(&record.classes, data.class_names())) {
            return Err(DataError::Unusable(format!(
                "run {id} has the same rows, but {} named another column or class in {old} than it does in {new}, so \
                 its net would be given the wrong values. --force takes the new names",
                quote_list([name])
            ))
            .into());
        }
        if record.layout != *data.layout() || record.classes.join("/") != data.class_names().join("/") {
            monitor.tell(Event::Warning(&format!(
                "run {id} has the same rows, but keeps the class and column names of {old}, which `predict` uses; \
                 --force takes those of {new}"
            )));
        }
        Ok(())
    }
}

/// A name that both lists have, at different places.
fn moved_name<'a>(old: &'a [String], new: &[String]) -> Option<&'a String> {
    let known: HashSet<&String> = new.iter().collect();
    old.iter().zip(new).find(|(old, new)| old != new && known.contains(old)).map(|(old, _)| old)
}
