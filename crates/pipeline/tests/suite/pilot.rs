//! The pilot of `fit` looks at the seen rows alone.

use std::sync::Arc;

use nonvac_bounds::{Kind, Subject};
use nonvac_core::{Dataset, Task};
use nonvac_pipeline::{Control, Kernels, Outcome, Pilot};

use crate::support::{engine, experiment};
use nonvac_testing::*;

fn fit(settings: &str, (values, labels): &(Vec<f32>, Vec<usize>)) -> (Pilot, Outcome, Task) {
    let (engine, control) = (engine(Kernels::Tuned), Control::default());
    let data = Arc::new(Dataset::from_arrays(values.clone(), 4, labels).unwrap());
    let pilot =
        engine.pilot(&experiment(&format!("model.width=8 data.independent=true {settings}")), &data, &control).unwrap();
    let outcome = engine.execute(&pilot.run, &data, None, &control).unwrap();
    let task = Task::new(data, &pilot.run.config.preparation()).unwrap();
    (pilot, outcome, task)
}

#[test]
fn held_out_rows_change_nothing_that_is_chosen() {
    // Without standardising nothing is fitted on the prefix, and the held-out rows must still avoid it.
    for settings in ["train.seed=3", "data.standardise=false"] {
        let mut rows = arrays(150, 4, 3);
        let (pilot, outcome, task) = fit(settings, &rows);
        let held_out = pilot.run.config.split(&task).unwrap().held_out();
        assert_eq!((held_out.len(), outcome.record.certificates[&Kind::Scout].rows()), (75, 75));
        for row in (0..75).map(|row| held_out.inputs().file_row(row)) {
            rows.0[4 * row..][..4].copy_from_slice(&[900.0, -3.0, 0.0, row as f32]);
            rows.1[row] = row % 3;
        }
        let (other_pilot, other, _) = fit(settings, &rows);
        assert_eq!(other_pilot.run.config, pilot.run.config);
        assert_eq!(other.record.preprocessing, outcome.record.preprocessing);
        assert_eq!(other.nets[&Subject::Scout], outcome.nets[&Subject::Scout]);
        assert_ne!(other.nets[&Subject::Twin], outcome.nets[&Subject::Twin]);
    }
}

#[test]
fn a_fit_delivers_its_twin_and_keeps_what_is_pinned() {
    let (pilot, outcome, _) = fit("train.learning_rate=0.02 twin.held_out=0.25", &arrays(200, 4, 3));
    let (config, record) = (&pilot.run.config, &outcome.record);
    assert_eq!((config.train.learning_rate, config.twin.threshold), (0.02, Some(0.0)));
    let chosen: Vec<&str> = pilot.chosen.iter().map(|(key, _)| key.as_str()).collect();
    assert_eq!(chosen, ["train.weight_decay", "data.standardise", "data.scale", "train.max_epochs"]);
    assert_eq!(outcome.nets[&Subject::Net], outcome.nets[&Subject::Twin]);
    assert_eq!(config.certify.kinds, [Kind::Twin, Kind::Scout]);
    assert_eq!(record.class_errors.iter().map(|class| class.held_out).sum::<u64>(), 50);
    assert!(record.certificates[&Kind::Twin].bound < 0.3);
}

#[test]
fn the_pilot_standardises_columns_of_very_different_scales() {
    let (mut values, labels) = arrays(300, 4, 3);
    // The last column repeats what the first says, and would drown the other two.
    values.chunks_mut(4).for_each(|row| row[3] *= 1e5);
    let (pilot, outcome, _) = fit("train.seed=0", &(values, labels));
    assert!(pilot.run.config.data.standardise && outcome.record.certificates[&Kind::Scout].bound < 0.15);
}

#[test]
fn a_fit_refuses_the_certificate_whose_prior_may_see_no_row() {
    let settings = experiment("certify.kinds=full model.bias=false data.unit_length=true data.standardise=false");
    let refusal = engine(Kernels::Tuned).pilot(&settings, &dataset(100, 4, 3), &Control::default()).unwrap_err();
    assert!(refusal.to_string().contains("`full` does not apply to a fit"), "{refusal}");
}
