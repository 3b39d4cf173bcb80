//! Today's library API, on data in memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use nonvac::activation::Activation;
use nonvac::burn::tensor::Tensor;
use nonvac::certificate::{Evidence, Kind, Subject};
use nonvac::data::Inputs;
use nonvac::error::Error;
use nonvac::monitor::{Event, Monitor};
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use nonvac::sweep::{Options, Sweep};
use nonvac::verify::{self, verify};

use crate::fixtures::{arrays, cpu, dataset};
use crate::support::Sandbox;

fn small() -> Settings {
    Settings::new().data(dataset(400, 6, 3)).set("model.width", 8).set("train.max_epochs", 20).set("certify.passes", 2)
}

#[test]
fn the_library_and_the_command_line_give_the_same_run_and_the_same_summary() {
    let sandbox = Sandbox::with_experiment("");
    let printed = sandbox.nonvac("run e.toml").exits(0).stdout;
    let (id, _) = sandbox.finished("runs").pop_first().unwrap();
    let stored = FinishedRun::open(sandbox.path("runs").join(id)).unwrap();

    let run = Runner::on(cpu()).run(&Settings::from_file(sandbox.path("e.toml")), &Monitor::new()).unwrap();
    assert_eq!((&run.record().id, &run.record().certificates), (&stored.record().id, &stored.record().certificates));
    assert_eq!(run.net(Subject::Net).unwrap(), stored.net(Subject::Net).unwrap());
    assert!(run.summary().len() > 10 && printed.starts_with(&run.to_string()), "{run}\n{printed}");
}

#[test]
fn a_run_on_rows_in_memory_is_saved_opened_and_verified() {
    let (sandbox, monitor) = (Sandbox::new(), Monitor::new());
    let run = Runner::on(cpu()).threads(1).run(&small().set("certify.kinds", [Kind::Holdout]), &monitor).unwrap();
    assert!(matches!(run.net(Subject::Twin), Err(Error::NoSuchNet { present, .. }) if present == run.nets()));
    assert_eq!(FinishedRun::from_parts(run.record().clone(), run.files().clone()).unwrap(), run);
    let folder = run.save(sandbox.path("runs")).unwrap();
    assert_eq!(FinishedRun::open(&folder).unwrap(), run);

    let mut options = verify::Options::default();
    assert!(matches!(verify(&folder, &options, &monitor), Err(Error::DataMoved(_))));
    options.dataset = Some(dataset(400, 6, 3));
    assert!(verify(&folder, &options, &monitor).unwrap().passed());
    options.dataset = Some(dataset(401, 6, 3));
    assert!(!verify(&folder, &options, &monitor).unwrap().passed());
}

#[test]
fn a_call_reports_its_steps_and_can_be_cancelled() {
    let (stop, shares) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let listener = |event: Event| {
        if let Event::Step(step) = event {
            let mut shares = shares.lock().unwrap();
            shares.push(step.share);
            stop.store(shares.len() >= 3, Ordering::SeqCst);
        }
    };
    let endless = small().set("train.stop_loss", 0).set("train.max_epochs", 1_000_000);
    let outcome = Runner::on(cpu()).run(&endless, &Monitor::new().on_event(&listener).stopped_by(&stop));
    assert!(matches!(outcome, Err(Error::Interrupted)), "{outcome:?}");
    let shares = shares.into_inner().unwrap();
    assert!(shares.len() == 3 && shares.is_sorted() && shares[2] > 0.0 && shares[2] < 1e-3, "{shares:?}");
}

#[test]
fn mistakes_are_errors_that_can_be_matched() {
    let refusal = |settings: Settings| Runner::on(cpu()).run(&settings, &Monitor::new()).unwrap_err();
    assert!(matches!(refusal(small().set("model.width", [4, 8])), Error::SeveralRuns(keys) if keys == ["model.width"]));
    assert!(matches!(refusal(small().set("data.label", "y")), Error::KeyForFiles("data.label")));
    for settings in
        [small().set("train.learning_rate", f64::NAN), small().set("model.width", "8"), small().set("width", 8)]
    {
        assert!(matches!(refusal(settings), error @ Error::Settings(_) if error.is_bad_input()));
    }
    let huge = refusal(small().set("model.width", 1_000_000).set("model.depth", 64));
    assert!(matches!(huge, Error::Memory(too_large) if too_large.needed > too_large.available));
}

#[test]
fn a_sweep_that_stops_at_a_failure_stops_no_later_call() {
    let (sandbox, runner, monitor) = (Sandbox::new(), Runner::on(cpu()), Monitor::new());
    let mut sweep =
        Sweep::open(&small().set("train.learning_rate", [1e30, 0.01]), sandbox.path("runs"), &monitor).unwrap();
    let mut options = Options::default();
    (options.jobs, options.fail_fast) = (Some(1), true);
    let first = sweep.run(&runner, &options, &monitor).unwrap();
    let second = sweep.run(&runner, &Options::default(), &monitor).unwrap();
    assert_eq!([first, second].map(|tally| (tally.finished, tally.failed, tally.left)), [(0, 1, 1), (1, 1, 0)]);
    assert_eq!(sweep.results.finished().count(), 1);
}

#[test]
fn a_fit_labels_rows_in_memory_with_its_likeliest_class() {
    let (runner, (values, labels)) = (Runner::on(cpu()), arrays(400, 6, 3));
    let run = runner.fit(&small(), &Monitor::new()).unwrap();
    assert!(run.chosen().iter().any(|(key, _)| key == "train.learning_rate"));
    let inputs = Inputs::from_arrays(values, 6, &run.record().layout, &run.record().preprocessing).unwrap();
    let classes: Vec<usize> =
        runner.predict(&run, Subject::Net, &inputs).unwrap().iter().map(|class| class.unwrap() as usize).collect();
    let errors = classes.iter().zip(&labels).filter(|(class, label)| class != label).count();
    assert_eq!(errors as f64 / 400.0, run.record().train_error);

    let probabilities = runner.probabilities(&run, Subject::Net, &inputs).unwrap();
    assert_eq!(probabilities.len(), 400 * 3);
    for (row, class) in probabilities.chunks(3).zip(classes) {
        assert!(
            (row.iter().sum::<f64>() - 1.0).abs() < 1e-6 && row.iter().all(|other| *other <= row[class]),
            "{row:?}"
        );
    }
}

#[test]
fn an_activation_with_nothing_but_its_function_gets_the_counting_certificates() {
    #[derive(Debug)]
    struct Sine;
    impl Activation for Sine {
        fn name(&self) -> &'static str {
            "sine"
        }

        fn activate(&self, a: Tensor<2>) -> Tensor<2> {
            a.sin()
        }
    }
    let (runner, settings) = (Runner::on(cpu()).activation(Sine), small().set("model.activation", "sine"));
    let run = runner.run(&settings, &Monitor::new()).unwrap();
    assert_eq!(run.record().config.certify.kinds, [Kind::Holdout]);
    assert!(matches!(
        runner.run(&settings.set("certify.kinds", Kind::Margin), &Monitor::new()),
        Err(Error::Settings(_))
    ));
}

#[test]
fn the_summary_names_a_runaway_unit() {
    let settings = small().set("model.width", 100).set("certify.kinds", Kind::Tangent);
    let run = Runner::on(cpu()).run(&settings, &Monitor::new()).unwrap();
    let summary_with = |share| {
        let mut record = run.record().clone();
        let Evidence::Tangent(mut evidence) = record.certificates[&Kind::Tangent].evidence.clone() else { panic!() };
        evidence.largest_unit_share = share;
        record.certificates.insert(Kind::Tangent, Evidence::Tangent(evidence).certify());
        nonvac::summary::of(&record).join("\n")
    };
    assert!(summary_with(0.8).contains("one hidden unit of 100 took another path in the twin, and makes up 80%"));
    assert!(!summary_with(0.05).contains("another path"));
}
