//! Mistakes that would make a certificate too small. The bounds crate tests those in the formulae.

use nonvac::certificate::{Kind, Subject};
use nonvac::data::{Dataset, Parameters};
use nonvac::run::FinishedRun;
use nonvac::settings::Settings;
use nonvac_bounds::Evidence;
use nonvac_kernels::noise::Noise;
use nonvac_net::Purpose;
use nonvac_stochastic::{Covariance, Ramp, Sigmas, stochastic_error};

use crate::fixtures::*;

fn settings() -> Settings {
    Settings::new()
        .set("model.width", 20)
        .set("train.batch_size", 50)
        .set("data.order", "file")
        .set("train.stop_loss", 0.2)
}

fn evidence(run: &FinishedRun, kind: Kind) -> &Evidence {
    &run.record().certificates[&kind].evidence
}

#[test]
fn a_certificate_counts_its_own_rows_and_every_declared_choice() {
    for (activation, cells) in [("gelu", 256), ("shel", 16)] {
        let run = run_on(&settings().set("model.activation", activation), dataset(1000, 6, 3)).unwrap();
        assert!(run.record().replay_epochs < 100, "patience ends the replay long before the declared cap");
        let kinds = [Kind::Full, Kind::Coupled, Kind::Margin, Kind::Holdout].map(|kind| evidence(&run, kind));
        let [Evidence::Sampled(full), Evidence::Sampled(coupled), Evidence::Margin(margin), Evidence::Holdout(holdout)] =
            kinds
        else {
            panic!("{kinds:?}")
        };
        assert_eq!([full.rows, coupled.rows, margin.rows, holdout.rows], [1000, 400, 400, 400]);
        assert_eq!(
            [full.choices, coupled.choices, margin.candidates, holdout.candidates],
            [cells, cells * 4001, 4001, 4001]
        );
    }
}

#[test]
fn kappa_is_measured_from_the_right_prior() {
    let run = run_on(&settings(), dataset(1000, 6, 3)).unwrap();
    let (net, init) = (run.net(Subject::Net).unwrap(), Parameters::try_from(run.init().unwrap()).unwrap());
    for (kind, prior) in [(Kind::Full, init), (Kind::Coupled, run.net(Subject::Prior).unwrap())] {
        let Evidence::Sampled(sampled) = evidence(&run, kind) else { panic!() };
        let moved = |a: &[f32], b: &[f32]| widened(a).iter().zip(widened(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let expected = (25.0 + sampled.sigma_u.unwrap().powi(-2)) * moved(net.u(), prior.u()) / 2.0
            + moved(net.v(), prior.v()) / (2.0 * sampled.sigma_v.powi(2));
        assert!((sampled.kl / expected - 1.0).abs() < 1e-12);
    }
}

#[test]
fn the_chosen_cell_is_measured_on_noise_that_did_not_choose_it() {
    let data = dataset(5000, 6, 3);
    let run = run_on(&settings().set("certify.passes", 1), data.clone()).unwrap();
    let ([architecture, _], task) = (architectures(), task_of(data, 0.6));
    let [net, prior] = [Subject::Net, Subject::Prior].map(|net| on_cpu(&architecture, &run.net(net).unwrap()));
    let packed = packed(&task, &architecture);
    let (all, bound_set) = (packed.whole(), packed.bound_set());
    let covariance = Covariance::new(&architecture, &packed.prefix(), &bound_set, &NEVER).unwrap();
    let (net, all, bound_set) = (net.paper().unwrap(), all.unit_rows().unwrap(), bound_set.unit_rows().unwrap());
    let ramp = Ramp::new(prior.paper().unwrap(), &bound_set, &covariance);
    let loss = |kind: Kind, noise: Noise| match evidence(&run, kind) {
        Evidence::Sampled(cell) if kind == Kind::Full => {
            stochastic_error(net, &all, Sigmas { u: cell.sigma_u, v: cell.sigma_v }, 1, noise, &NEVER)
        }
        Evidence::Sampled(cell) => {
            stochastic_error(net, &bound_set, Sigmas { u: cell.sigma_u, v: cell.sigma_v }, 1, noise, &NEVER)
        }
        Evidence::Margin(margin) => ramp.mean_loss(net, &margin.cell, 1, noise, &NEVER),
        other => panic!("{other:?}"),
    };
    for (kind, choosing, estimating) in [
        (Kind::Full, Purpose::ChooseFull, Purpose::EstimateFull),
        (Kind::Coupled, Purpose::ChooseCoupled, Purpose::EstimateCoupled),
        (Kind::Margin, Purpose::ChooseMargin, Purpose::EstimateMargin),
    ] {
        let recorded = run.record().certificates[&kind].stochastic_error().unwrap();
        assert_eq!(Ok(recorded), loss(kind, estimating.noise(0)), "{kind}");
        assert_ne!(Ok(recorded), loss(kind, choosing.noise(0)), "{kind}");
    }
}

#[test]
fn training_rows_cannot_pass_for_fresh_ones() {
    let (values, labels) = arrays(1000, 6, 3);
    let with_unlabelled = |values: Vec<f32>, unlabelled: &[f32]| {
        run_on(
            &settings().set("train.max_epochs", 2),
            Dataset::from_arrays(values, 6, &labels).unwrap().with_unlabelled(unlabelled.to_vec()).unwrap(),
        )
    };
    let refusal = with_unlabelled(values.clone(), &values[..3000]).unwrap_err().to_string();
    assert!(refusal.contains("500 of the 500 rows of data.unlabelled are training rows"), "{refusal}");
    // Independent rows of a few possible values repeat by nature.
    let coarse = |values: Vec<f32>| values.into_iter().map(|value| f32::from(value > 1.0)).collect::<Vec<_>>();
    assert!(with_unlabelled(coarse(values), &coarse(arrays(500, 6, 3).0)).is_ok());
}

#[test]
fn patience_finds_the_prior_that_a_replay_to_the_cap_finds() {
    let run = |patience| {
        run_on(&settings().set("coupling.max_epochs", 60).set("coupling.patience", patience), dataset(1000, 6, 3))
    };
    let (early, whole) = (run(3).unwrap(), run(0).unwrap());
    assert_eq!(
        (early.record().replay_epochs, whole.record().replay_epochs),
        (early.record().prior_epoch.unwrap() + 3, 60)
    );
    assert_eq!(early.net(Subject::Prior).unwrap(), whole.net(Subject::Prior).unwrap());
    assert_eq!(early.record().certificates, whole.record().certificates);
}

#[test]
fn the_thread_count_changes_no_bit() {
    let data = dataset(1500, 150, 4);
    let run = |threads: usize| {
        let settings = settings().set("model.width", 200).set("train.batch_size", 200).set("train.max_epochs", 3);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let run = pool.install(|| run_on(&settings, data.clone())).unwrap();
        (run.files().clone(), run.record().certificates.clone(), run.record().curves.clone())
    };
    let expected = run(1);
    assert!(run(2) == expected && run(3) == expected);
}

#[test]
fn a_net_that_one_step_threw_far_away_is_a_failure_and_not_a_number() {
    let (values, _) = arrays(1000, 6, 3);
    let unrelated: Vec<usize> = (0..1000).map(|row| row % 3).collect();
    let run = |rate: f64| {
        let settings = settings().set("train.learning_rate", rate).set("train.max_epochs", 3);
        run_on(&settings, Dataset::from_arrays(values.clone(), 6, &unrelated).unwrap())
    };
    assert!(run(10.0).unwrap_err().to_string().contains("diverged"));
    assert!(!run(0.01).unwrap().record().converged);
}
