//! The scout and the twin learn nothing from the rows that certify them, and pay for every choice.

use std::collections::BTreeMap;
use std::sync::Arc;

use nonvac_bounds::{Evidence, Kind, Subject, THRESHOLDS};
use nonvac_core::{Dataset, NamedWeights};
use nonvac_pipeline::{Control, Engine, Kernels, Outcome};
use rand::RngExt;

use crate::support::{engine, experiment, run};
use nonvac_testing::*;

const FEATURES: usize = 70;

/// The stored bytes, in which 0 and −0 differ.
fn bits(outcome: &Outcome, net: Subject) -> Vec<u8> {
    outcome.nets[&net].to_safetensors()
}

#[test]
fn on_every_backend_no_held_out_row_reaches_the_scout_and_no_sure_one_the_twin() {
    let fixed = "train.stop_loss=0 train.max_epochs=3 twin.threshold=0.5 certify.kinds=twin";
    let deep = "model.activation=relu model.depth=2 model.bias=true model.init=torch model.beta=1 data.standardise=true \
                train.optimiser=adam train.reshuffle=true data.unit_length=false train.batch_size=300";
    let probe = "model.depth=0 model.bias=true train.learning_rate=1 train.weight_decay=0.001";
    let engines = devices().into_iter().map(|device| Engine::new(device, "any", Kernels::Tuned));
    for engine in engines.chain([engine(Kernels::Plain)]) {
        let whitened = format!("{IMAGES} model.whiten=0.3 train.learning_rate=0.1 train.reshuffle=true");
        for settings in ["train.learning_rate=0.05", deep, &whitened, probe].map(|own| format!("{fixed} {own}")) {
            let rows = arrays(400, FEATURES, 3);
            let before = run(&engine, &settings, &rows);
            let (held_out, sure) = before.split.clone().map(|split| (split.held_out, split.sure.unwrap())).unwrap();
            let changed = |which: &dyn Fn(usize) -> bool, change: &dyn Fn(&mut [f32], &mut usize)| {
                let mut rows = rows.clone();
                let each = rows.0.chunks_mut(FEATURES).zip(&mut rows.1).enumerate();
                each.filter(|(row, _)| which(*row)).for_each(|(_, (values, label))| change(values, label));
                run(&engine, &settings, &rows)
            };

            // Other zeros regroup the rows and columns of each tile.
            let scrambled = changed(&|row| held_out[row], &|values, label| {
                values.iter_mut().for_each(|value| *value = if *value == 0.0 { -1.0 } else { 0.0 });
                *label = (*label + 1) % 3;
            });
            assert!(bits(&scrambled, Subject::Scout) == bits(&before, Subject::Scout), "{settings}");
            assert!(bits(&scrambled, Subject::Twin) != bits(&before, Subject::Twin));

            let donor = sure.iter().position(|sure| *sure).unwrap();
            assert!((0..400).filter(|&row| held_out[row] && sure[row] && rows.1[row] != rows.1[donor]).count() > 20);
            let replaced = changed(&|row| held_out[row] && sure[row], &|values, label| {
                values.copy_from_slice(&rows.0[donor * FEATURES..][..FEATURES]);
                *label = rows.1[donor];
            });
            assert!(bits(&replaced, Subject::Twin) == bits(&before, Subject::Twin), "{settings}");
            assert!(bits(&replaced, Subject::Net) != bits(&before, Subject::Net));
        }
    }
}

#[test]
fn a_held_out_row_that_overflows_is_blanked_and_not_multiplied_by_zero() {
    let settings = "twin.delivered=true certify.kinds=[twin,scout] train.max_epochs=2 data.unit_length=false model.beta=1 \
                    model.bias=true twin.threshold=1e30 train.learning_rate=0.001";
    for kernels in [Kernels::Tuned, Kernels::Plain] {
        let mut rows = arrays(200, FEATURES, 3);
        let before = run(&engine(kernels), settings, &rows);
        let row = before.split.as_ref().unwrap().held_out.iter().position(|held_out| *held_out).unwrap();
        rows.0[row * FEATURES..][..FEATURES].fill(f32::MAX);
        // The twin would have to learn from that row, so the scout is trained alone.
        let data = Arc::new(Dataset::from_arrays(rows.0, FEATURES, &rows.1).unwrap());
        let task = nonvac_core::Task::new(data, &before.record.config.preparation()).unwrap();
        let weights = nonvac_coupling::row_weights(&before.split.as_ref().unwrap().held_out, &[true; 200]);
        let scout = engine(kernels).retrain(
            &before.record.config,
            &task,
            nonvac_experiment::Retrain::Weighted { weights: &weights, epochs: 2 },
        );
        assert!(scout.unwrap().to_safetensors() == bits(&before, Subject::Scout), "{kernels:?}");
    }
}

#[test]
fn the_epochs_and_the_threshold_are_paid_for_unless_they_were_stated() {
    let rows = arrays(1000, 6, 3);
    for (settings, pays_for_epochs, thresholds) in [
        ("train.stop_loss=0.2", true, 8),
        // The cap came first, but the stopping rule could have.
        ("train.stop_loss=1e-9 train.max_epochs=4 twin.threshold=0.3", true, 1),
        ("train.stop_loss=0 train.max_epochs=4", false, 8),
    ] {
        let outcome = run(&engine(Kernels::Tuned), settings, &rows);
        let (record, epochs) = (&outcome.record, u64::from(outcome.record.epochs));
        let epoch_choices = if pays_for_epochs { (epochs + 1) * (epochs + 2) } else { 1 };
        let Evidence::Scout(scout) = &record.certificates[&Kind::Scout].evidence else { panic!() };
        assert_eq!((scout.rows, scout.choices), (400, epoch_choices));
        for kind in [Kind::Twin, Kind::Tangent] {
            let strata = record.certificates[&kind].evidence.strata().unwrap();
            assert_eq!((strata.held_out, strata.choices), (400, epoch_choices * thresholds), "{settings}");
            assert!(if thresholds == 1 { strata.threshold == 0.3 } else { THRESHOLDS.contains(&strata.threshold) });
            assert_eq!(record.certificates[&kind].rows(), 400 - strata.unsure);
        }
    }
}

#[test]
fn the_scout_and_the_twin_leave_the_trained_net_alone_and_threads_change_no_bit() {
    let rows = arrays(900, 150, 4);
    let on = |threads: usize, settings: &str| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            run(
                &engine(Kernels::Tuned),
                &format!("train.max_epochs=2 model.width=200 train.batch_size=200 {settings}"),
                &rows,
            )
        })
    };
    assert_eq!(on(2, "certify.kinds=holdout").nets[&Subject::Net], on(2, "train.seed=0").nets[&Subject::Net]);
    let all = |threads| -> (BTreeMap<Subject, NamedWeights>, _) {
        let outcome =
            on(threads, "model.depth=3 model.bias=true model.init=torch train.optimiser=adam train.reshuffle=true");
        (outcome.nets, outcome.record.certificates)
    };
    assert!(all(1) == all(3));
}

#[test]
fn with_random_labels_no_certificate_beats_chance() {
    let (random, values) = (&mut seeded(1), arrays(600, 40, 2).0);
    let rows = (values, (0..600).map(|_| random.random_range(0..2)).collect());
    let memorising =
        "train.optimiser=adam model.bias=true train.stop_loss=0 train.max_epochs=150 data.standardise=true";
    let record = run(&engine(Kernels::Tuned), memorising, &rows).record;
    assert!(record.train_error < 0.05, "{}", record.train_error);
    assert!(record.certificates.values().all(|certificate| certificate.bound >= 0.5));
}

#[test]
fn a_checkpoint_of_another_backend_is_not_resumed() {
    let (folder, (values, labels)) = (tempfile::tempdir().unwrap(), arrays(200, 6, 3));
    let (store, data) = (
        nonvac_experiment::Store::create(folder.path()).unwrap(),
        Arc::new(Dataset::from_arrays(values, 6, &labels).unwrap()),
    );
    let plan = experiment("certify.kinds=full train.max_epochs=2").plan(|_| Ok(data.facts())).unwrap();
    let heard_on = |backend: &str| {
        let heard = std::sync::Mutex::new(String::new());
        let control =
            Control { progress: &|event| *heard.lock().unwrap() += &format!("{event:?}"), ..Control::default() };
        Engine::new(cpu(), backend, Kernels::Tuned).execute(&plan.runs()[0], &data, Some(&store), &control).unwrap();
        ["Training", "was made on the flex backend"].map(|part| heard.lock().unwrap().contains(part))
    };
    assert_eq!(["flex", "flex", "ndarray"].map(heard_on), [[true, false], [false, false], [true, true]]);
}

#[test]
fn a_stop_is_heeded_inside_each_slow_certificate() {
    use std::sync::atomic::{AtomicBool, Ordering};
    let data = dataset(500, 6, 3);
    for kind in ["full", "coupled", "margin", "tangent"] {
        let stop = AtomicBool::new(false);
        let progress =
            |event| _ = stop.fetch_or(matches!(event, nonvac_pipeline::Progress::Certifying(_)), Ordering::SeqCst);
        let control = Control { stop: &stop, progress: &progress, ..Control::default() };
        let outcome = engine(Kernels::Tuned).run_in_memory(
            &experiment(&format!("certify.kinds={kind} train.max_epochs=5")),
            &data,
            &control,
        );
        assert!(matches!(outcome, Err(nonvac_pipeline::RunError::Interrupted)), "{kind}");
    }
}
