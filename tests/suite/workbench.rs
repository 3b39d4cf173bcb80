//! What a run gives out to a researcher, and the keys that serve the comparison with the paper.

use nonvac::certificate::{Evidence, Kind, Subject};
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;
use nonvac::verify::Options;

use crate::fixtures::{cpu, dataset};
use crate::verify_support::{Stored, within};

fn run_with(settings: &str) -> (FinishedRun, Options) {
    let data = dataset(600, 6, 3);
    let usual = "model.width=12 train.batch_size=50 train.stop_loss=0 train.max_epochs=6".split(' ');
    let settings = usual.chain(settings.split(' ')).fold(Settings::new().data(data.clone()), Settings::assign);
    let mut place = Options::default();
    place.dataset = Some(data);
    (Runner::on(cpu()).run(&settings, &Monitor::new()).unwrap(), place)
}

#[test]
fn the_rows_and_leads_of_a_shuffled_relabelled_run_give_its_counts() {
    let (run, mut place) = run_with("data.relabel=0.3 certify.kinds=[scout,twin,holdout]");
    let rows = run.training_rows(&place).unwrap();
    let errors = |net, is_counted: &dyn Fn(usize) -> bool| {
        let leads = Runner::on(cpu()).leads(&run, net, &rows).unwrap();
        (0..600).filter(|&row| is_counted(row) && leads[row] <= 0.0).count() as u64
    };
    let (held_out, sure) = (rows.held_out.as_ref().unwrap(), rows.sure.as_ref().unwrap());
    let stored = |kind| serde_json::json!(run.record().certificates[&kind])["errors"].as_u64().unwrap();
    assert_eq!(errors(Subject::Scout, &|row| held_out[row]), stored(Kind::Scout));
    assert_eq!(errors(Subject::Twin, &|row| held_out[row] && sure[row]), stored(Kind::Twin));
    assert_eq!(errors(Subject::Prior, &|row| !rows.prefix[row]), stored(Kind::Holdout));
    assert!(!rows.index.is_sorted() && stored(Kind::Scout) > 20);

    place.dataset = Some(dataset(601, 6, 3));
    assert!(run.training_rows(&place).unwrap_err().to_string().contains("not the rows of run"));
}

#[test]
fn the_layers_add_up_to_kappa_and_the_grid_holds_the_chosen_cell() {
    let (run, place) = run_with("certify.kinds=[full,coupled,margin,tangent] certify.sigmas=[0.3,0.02,0.1]");
    let (runner, rows) = (Runner::on(cpu()), run.training_rows(&place).unwrap());
    for (&kind, certificate) in &run.record().certificates {
        let layers = runner.kl_by_layer(&run, kind, &rows).unwrap();
        assert!(layers.len() == 2 && layers.iter().all(|&part| part > 0.0), "{kind}");
        assert!((layers.iter().sum::<f64>() / certificate.kl().unwrap() - 1.0).abs() < 1e-9, "{kind}");
        let Evidence::Sampled(chosen) = &certificate.evidence else { continue };
        let cells = runner.sigma_grid(&run, kind, &rows).unwrap();
        let cell = cells.iter().find(|cell| (cell.sigma_u, cell.sigma_v) == (chosen.sigma_u, chosen.sigma_v)).unwrap();
        assert_eq!((cells.len(), cell.kl), (9, chosen.kl));
        assert!((cell.stochastic_error - chosen.stochastic_error).abs() < 0.03);
    }
}

#[test]
fn a_grid_of_ones_own_is_paid_for_by_its_size_and_verified() {
    let stored = Stored::new("--set certify.kinds=[coupled] --set certify.sigmas=[0.03,0.01,0.03,0.5]");
    let Evidence::Sampled(evidence) = &stored.record.certificates[&Kind::Coupled].evidence else { panic!() };
    assert_eq!(evidence.choices, 9 * 4001);
    stored.fails_on("");
    stored.change_evidence(Kind::Coupled, within!(Sampled, it => it.sigma_v = 0.1)).fails_on("coupled.cell");
    stored.sandbox.nonvac("run e.toml --set certify.sigmas=[0.1,0]").exits(2).notes("certify.sigmas must be");
}

#[test]
fn a_lag_takes_the_candidate_so_many_epochs_past_the_nearest() {
    let prior_epoch = |options: &str| {
        let stored = Stored::new(&format!("--set certify.kinds=holdout {options}"));
        stored.verify("--replay").exits(0);
        stored.record.prior_epoch.unwrap()
    };
    let nearest = prior_epoch("");
    assert_eq!(prior_epoch("--set coupling.lag=2"), nearest + 2);
    assert_eq!(prior_epoch("--set coupling.lag=5"), nearest + 5);
    assert_eq!(prior_epoch(&format!("--set coupling.lag=5 --set coupling.max_epochs={}", nearest + 1)), nearest + 1);
}
