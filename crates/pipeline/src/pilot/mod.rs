//! The pilot of `fit`: it settles the settings on the prefix alone, which no certificate has to pay for.
//!
//! It is handed a data set of the prefix's rows and nothing else, and its budget counts work and not time, so its
//! choice depends on those rows, their number and the seed alone.

mod ladder;
mod trial;

use std::sync::Arc;

use nonvac_bounds::Kind;
use nonvac_core::{Dataset, Facts, Task, held_out_rows, prefix_share};
use nonvac_experiment::{Config, Experiment, Init, OptimiserName, Order, Run, Schedule, Trained};
use nonvac_resources::{Memory, RunCost};
use serde_json::Value;

use self::ladder::{EPOCHS_KEY, Ladder, ladders};
use self::trial::Trials;
use crate::control::{Control, Progress, RunError};
use crate::engine::Engine;
use crate::setup::only_run;

const WIDTH: usize = 128;
const FILTERS: usize = 32;
/// The search starts from about this many steps of training.
const STEPS: usize = 800;
/// Those must make so many epochs, at least and at most.
const EPOCHS: [usize; 2] = [6, 30];
/// Up to half of a small table is held out to reach this many rows. Their number is most of its bound, and the twin
/// gets back those that matter.
const AMPLE_HELD_OUT: usize = 400;

/// What a pilot settled on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pilot {
    /// The run that `fit` then does.
    pub run: Run,
    /// The dotted keys that the pilot chose, with their values. Pinned keys are not among them.
    pub chosen: Vec<(String, Value)>,
}

/// Sets `$config.$table.$key`, unless the experiment states it.
macro_rules! unless_stated {
    ($experiment:ident, $config:ident, $($table:ident . $key:ident = $value:expr;)*) => {
        $(if !$experiment.states(concat!(stringify!($table), ".", stringify!($key))) {
            $config.$table.$key = $value;
        })*
    };
}

/// Makes the seen rows the prefix, so that the pilot and the preprocessing may look at all of them and at no other.
fn hold_out_the_bound_set(experiment: &Experiment, config: &mut Config, facts: &Facts) -> Result<(), RunError> {
    let states_prefix = experiment.states("coupling.prefix") || experiment.states("coupling.prefix_rows");
    if (states_prefix && experiment.states("twin.held_out"))
        || (experiment.states("twin.after_prefix") && !config.twin.after_prefix)
    {
        let cause = "in a fit the held-out rows are those after the prefix: set twin.held_out alone";
        return Err(RunError::Refused(cause.to_owned()));
    }
    config.twin.after_prefix = true;
    if !states_prefix {
        let draws = facts.groups.unwrap_or(config.data.train_rows);
        let least = if config.twin.held_out.is_none() { (draws / 2).min(AMPLE_HELD_OUT) } else { 0 };
        let seen = draws - held_out_rows(draws, config.twin.held_out).max(least);
        match facts.groups {
            Some(groups) => config.coupling.prefix = prefix_share(seen, groups),
            None => config.coupling.prefix_rows = Some(seen),
        }
    }
    Ok(())
}

impl Engine {
    /// The settings from which the search starts, for a net that is to learn from so many `rows`.
    fn starting_point(
        &self,
        experiment: &Experiment,
        mut config: Config,
        facts: &Facts,
        rows: usize,
    ) -> Result<Config, RunError> {
        // The weight decay is that of a standard normal prior on each weight.
        unless_stated! { experiment, config,
            data.unit_length = false;
            model.width = if config.model.kernel > 0 { FILTERS } else { WIDTH };
            model.beta = 1.0;
            model.bias = true;
            model.init = Init::Torch;
            train.optimiser = OptimiserName::Adam;
            train.learning_rate = 0.01;
            train.weight_decay = (1.0 / rows as f64).min(0.01);
            train.batch_size = (rows / 16).clamp(16, 200);
            train.schedule = Schedule::Linear;
            train.reshuffle = true;
            train.stop_loss = 0.0;
            train.max_epochs = (STEPS / rows.div_ceil(config.train.batch_size)).clamp(EPOCHS[0], EPOCHS[1]) as u32;
        }
        let capabilities = self.capabilities(&config.model)?;
        // The preprocessing may come to be fitted on the prefix, whatever it is now.
        let situation = nonvac_bounds::Situation { fitted_rows: true, ..config.situation(facts, capabilities) };
        let twin_alone = nonvac_bounds::Situation { has_trained_net: false, ..situation };
        if !experiment.states("certify.kinds") {
            config.settle_kinds(false, &twin_alone, Trained::Here).map_err(RunError::Refused)?;
        }
        let kinds = &config.certify.kinds;
        // The pilot has seen the prefix, so nothing may treat the initialisation as a prior that saw no row.
        if let Some((kind, why)) = kinds.iter().find_map(|kind| Some((kind, config.obstacle(*kind, &situation)?))) {
            return Err(RunError::Refused(format!("`{kind}` does not apply to a fit: {why}")));
        }
        let delivered = if facts.groups.is_some() { Kind::Scout } else { Kind::Twin };
        let needs_no_other =
            kinds.iter().all(|kind| kind.obstacle(&twin_alone).is_none()) && kinds.contains(&delivered);
        unless_stated! { experiment, config,
            twin.delivered = needs_no_other && config.train.has_fixed_epochs();
            twin.threshold = (!config.certify.kinds.contains(&Kind::Tangent)).then_some(0.0);
        }
        Ok(config)
    }

    /// Chooses every setting that `experiment` leaves open, for the run of `fit` on `data`.
    pub fn pilot(&self, experiment: &Experiment, data: &Arc<Dataset>, control: &Control) -> Result<Pilot, RunError> {
        let Run { mut config, facts, .. } = only_run(experiment, data)?;
        if config.model.is_outside() {
            let cause = "a fit chooses the settings of the built-in model; use run for another";
            return Err(RunError::Refused(cause.into()));
        } else if facts.groups.is_none() {
            unless_stated! { experiment, config, data.order = Order::Shuffled; }
        }
        hold_out_the_bound_set(experiment, &mut config, &facts)?;
        let prefix = Arc::new(Task::new(data.clone(), &config.preparation())?.prefix_dataset()?);
        // The size of a held-out group can go with its errors, so it may not reach the settings.
        let rows = if facts.groups.is_some() { prefix.facts().rows } else { config.data.train_rows };
        let mut config = self.starting_point(experiment, config, &facts, rows)?;
        let open: Vec<Ladder> = ladders(experiment, &config, rows, &prefix);
        open.iter().for_each(|ladder| ladder.apply(ladder.start, &mut config));

        // No trial is larger than the run that the search starts from.
        let memory = Memory::here(control.threads);
        memory.admit(&RunCost::of(&Run::new(config.clone(), facts.clone()), data.stored_values()))?;

        if let Some(mut trials) = Trials::new(self, prefix, memory, control) {
            // On easy rows the briefest training makes no error, and a search could gain nothing.
            let mut briefest = config.clone();
            open.iter().filter(|ladder| ladder.keys == [EPOCHS_KEY]).for_each(|ladder| ladder.apply(0, &mut briefest));
            if trials.is_flawless(&briefest)? {
                config = briefest;
            } else {
                for (round, ladder) in (1..).zip(&open) {
                    (control.progress)(Progress::Tuning { round, rounds: open.len() as u32 });
                    config = ladder.climb(&config, |candidates| trials.score(candidates))?;
                }
            }
        }
        let mut keys: Vec<&str> = open.iter().flat_map(|ladder| ladder.keys.iter().copied()).collect();
        keys.retain(|key| !experiment.states(key));
        let chosen = keys.into_iter().map(|key| (key.to_owned(), config.get(key).unwrap_or_default())).collect();
        Ok(Pilot { run: Run::new(config, facts), chosen })
    }
}
