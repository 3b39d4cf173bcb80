//! The two rival bounds of `examples/`, and the parts of the open interface that they rest on.

use nonvac::bound::{Bound, Declaration, Given, Ledger, Reference, Sigmas, Stages, Subject, Term, Theorem};
use nonvac::burn::tensor::{Tensor, TensorData};
use nonvac::certificate::{Evidence, Kind, Outside, kl_inverse_upper};
use nonvac::error::RunError;
use nonvac::monitor::Monitor;
use nonvac::run::{FinishedRun, Runner};
use nonvac::settings::Settings;

use self::tandem::Tandem;
use self::training_on_the_bound::TrainingOnTheBound;
use crate::fixtures::{cpu, dataset, devices};
use crate::outside_model::example::SmallCnn;

#[path = "../../examples/tandem.rs"]
#[expect(dead_code, reason = "its `main`")]
mod tandem;
#[path = "../../examples/training_on_the_bound.rs"]
#[expect(dead_code, reason = "its `main`")]
mod training_on_the_bound;

const TRAINING: &str =
    "model.width=12 train.stop_loss=0 train.max_epochs=10 train.learning_rate=0.1 coupling.max_epochs=20";

fn settings(rows: usize, features: usize, more: &str) -> Settings {
    let assignments = TRAINING.split_whitespace().chain(more.split_whitespace());
    assignments.fold(Settings::new().data(dataset(rows, features, 3)), Settings::assign)
}

fn both(runner: Runner, more: &str) -> FinishedRun {
    let runner = runner.bound(Tandem).bound(TrainingOnTheBound { epochs: 2, draws: 150 });
    let settings = settings(1500, 6, &format!("certify.kinds=[tandem,trained-on-bound,coupled] {more}"));
    runner.run(&settings, &Monitor::new()).unwrap()
}

fn outside<'a>(run: &'a FinishedRun, name: &str) -> (f64, &'a Outside) {
    let certificate = &run.record().certificates[&Kind::outside(name).unwrap()];
    let Evidence::Outside(evidence) = &certificate.evidence else { panic!("{name} is built in") };
    (certificate.bound, evidence)
}

/// kl⁻¹(loss, (κ + ln(2√N · choices/δ)) / N), for the 600 rows of the bound set.
fn pac_bayes(loss: f64, kl: f64, choices: f64) -> f64 {
    kl_inverse_upper(loss, (kl + (2.0 * 600_f64.sqrt() * choices / 0.025).ln()) / 600.0)
}

#[test]
fn on_every_backend_each_is_its_published_formula() {
    let mut bounds = Vec::new();
    for device in devices() {
        let run = both(Runner::on(device), "");
        let (trained, evidence) = outside(&run, "trained-on-bound");
        let (error, kl) = (evidence.measurements["error"], evidence.measurements["kl"]);
        assert!((trained - pac_bayes(kl_inverse_upper(error, 100_f64.ln() / 150.0), kl, 21.0)).abs() < 1e-6);
        assert!(trained < 0.5 && kl > 0.0, "{trained}, {kl}");

        let (tandem, evidence) = outside(&run, "tandem");
        let (both_err, kappa) = (evidence.measurements["both_err"], evidence.measurements["kl"]);
        let pair_risk = pac_bayes(kl_inverse_upper(both_err, 100_f64.ln() / 6000.0), 2.0 * kappa, 21.0 * 36.0);
        assert!((0.0..2e-3).contains(&(tandem - 4.0 * pair_risk)), "{tandem} is not {}", 4.0 * pair_risk);
        bounds.push([trained, tandem]);
    }
    let agrees = |other: &[f64; 2]| (0..2).all(|rival| (other[rival] - bounds[0][rival]).abs() < 0.01);
    assert!(bounds.iter().all(agrees), "{bounds:?}");
}

#[test]
fn with_random_labels_neither_beats_chance() {
    for activation in ["gelu", "shel"] {
        let run = both(Runner::on(cpu()), &format!("data.relabel=1 model.activation={activation}"));
        for name in ["tandem", "trained-on-bound"] {
            assert!(outside(&run, name).0 > 2.0 / 3.0, "{name} for {activation}");
        }
    }
}

/// Shows what a bound is handed to a test.
#[derive(Debug)]
struct Inspection(fn(&Given) -> Result<(), RunError>);

struct Vacuous;

impl Theorem for Vacuous {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        vec![(Term::Confidence, 1.0 + ledger.spend("nothing", 0.01).into_inner())]
    }
}

impl Bound for Inspection {
    type Evidence = Vacuous;

    fn declaration(&self) -> Declaration {
        Declaration::new("inspection", 1, Subject::Net, Reference::Prefix)
    }

    fn measure(&self, given: &Given) -> Result<Vacuous, RunError> {
        self.0(given).map(|()| Vacuous)
    }
}

fn inspect(settings: Settings, look: fn(&Given) -> Result<(), RunError>) -> Result<FinishedRun, String> {
    let runner = Runner::on(cpu()).model(SmallCnn).bound(Inspection(look));
    runner.run(&settings.set("certify.kinds", ["inspection"]), &Monitor::new()).map_err(|error| error.to_string())
}

fn on_host<const AXES: usize>(tensor: Tensor<AXES>) -> Vec<f64> {
    tensor.into_data().iter::<f64>().collect()
}

/// The scores at given weights are those of the net with those weights, and their gradient is their finite difference.
fn check_gradient(given: &Given) -> Result<(), RunError> {
    let (net, rows) = (given.net(), given.unseen().slice(0..4));
    let values: Vec<f64> = (0..4).flat_map(|row| rows.inputs().row_f64(row)).collect();
    let inputs = Tensor::<2>::from_data(TensorData::new(values, [4, rows.inputs().features()]), given.device());
    let weights = net.flat_weights();
    let direction = given.normals(0, weights.len());
    let total_at = |step: f32| {
        let moved: Vec<f32> = weights.iter().zip(&direction).map(|(weight, way)| weight + step * way).collect();
        let scores = given.scores(&net.with_flat_weights(&moved).unwrap(), rows.inputs());
        scores.concat().into_iter().map(f64::from).sum::<f64>()
    };

    let tracked = Tensor::<1>::from_data(TensorData::new(weights.clone(), [weights.len()]), given.device());
    let tracked = tracked.autodiff().require_grad();
    let total = net.scores_at(tracked.clone(), inputs.clone()).unwrap().sum();
    assert!((on_host(total.clone())[0] - total_at(0.0)).abs() < 1e-3);
    let gradient = on_host(tracked.grad(&total.backward()).unwrap());
    let slope: f64 = gradient.iter().zip(&direction).map(|(slope, &way)| slope * f64::from(way)).sum();
    let difference = (total_at(3e-4) - total_at(-3e-4)) / 6e-4;
    assert!(slope.abs() > 0.05 && (slope - difference).abs() < 0.03 * slope.abs(), "{slope} is not {difference}");
    assert!(net.with_flat_weights(&weights[1..]).is_none() && net.scores_at(tracked.slice(1..), inputs).is_none());
    Ok(())
}

#[test]
fn gradients_go_through_any_model() {
    let convolution = "data.image=[1,2,3] model.kernel=2 model.padding=1 model.pool=2 model.bias=true model.whiten=0.3";
    for model in ["", "data.binary=true", "model.depth=0", "model.depth=2 model.bias=true model.beta=1", convolution] {
        inspect(settings(100, 6, model), check_gradient).unwrap();
    }
    let own = "model.name='small-cnn' model.width=2 train.max_epochs=2 train.learning_rate=0.01 coupling.max_epochs=2";
    inspect(settings(100, 28 * 28, own), check_gradient).unwrap();
}

#[test]
fn an_epochs_batches_hold_every_training_row_once_with_its_label() {
    let look = |given: &Given| {
        let key = |row: &[f64]| (1..).zip(row).map(|(place, value)| f64::from(place).sqrt() * value).sum::<f64>();
        let rows_of = |epoch| {
            let mut rows = Vec::new();
            for batch in given.training_batches(32, epoch) {
                let (inputs, targets) = (on_host(batch.inputs), on_host(batch.targets));
                let label = |targets: &[f64]| targets.iter().position(|&target| target == 1.0).unwrap() as u32;
                rows.extend(inputs.chunks(6).map(key).zip(targets.chunks(3).map(label)));
            }
            rows
        };
        let mut expected = Vec::new();
        for rows in [given.seen(), given.unseen()] {
            expected.extend((0..rows.len()).map(|row| (key(&rows.inputs().row_f64(row)), rows.labels()[row])));
        }
        let mut found = rows_of(0);
        assert_ne!(found, rows_of(1));
        for rows in [&mut found, &mut expected] {
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        assert!(found.len() == 100 && found.iter().zip(expected).all(|(a, b)| (a.0 - b.0).abs() < 1e-5 && a.1 == b.1));
        Ok(())
    };
    inspect(settings(100, 6, ""), look).unwrap();
}

#[test]
fn draws_of_the_stochastic_net_are_independent_and_have_the_papers_error_and_divergence() {
    let look = |given: &Given| {
        let Evidence::Sampled(coupled) = given.coupled()? else { panic!("there are three classes") };
        let (net, sigmas) = (given.stochastic_net()?, Sigmas { u: coupled.sigma_u, v: coupled.sigma_v });
        assert_eq!(net.kappa(sigmas)?, coupled.kl);
        assert!(net.kappa(Sigmas { v: 0.0, ..sigmas }).is_err());

        const DRAWS: u16 = 400;
        let draws: Vec<Vec<bool>> = (0..DRAWS).map(|draw| net.wrong(sigmas, draw)).collect::<Result<_, _>>()?;
        let rows = given.unseen().len();
        let chance = |row: usize| draws.iter().filter(|wrong| wrong[row]).count() as f64 / f64::from(DRAWS);
        let error = (0..rows).map(chance).sum::<f64>() / rows as f64;
        assert!((error - coupled.stochastic_error).abs() < 0.006, "{error} is not {}", coupled.stochastic_error);

        // Two independent draws both err on a row with the square of its chance.
        let both = |pair: &[Vec<bool>]| (0..rows).filter(|&row| pair[0][row] && pair[1][row]).count();
        let both_err = draws.chunks(2).map(both).sum::<usize>() as f64 / (rows * draws.len() / 2) as f64;
        let expected = (0..rows).map(|row| chance(row).powi(2)).sum::<f64>() / rows as f64;
        assert!((both_err - expected).abs() < 0.003 && error > expected + 0.02, "{both_err}, {expected}, {error}");
        Ok(())
    };
    for activation in ["gelu", "shel"] {
        let more = format!("model.activation={activation} certify.passes=400 certify.sigmas=[1.0]");
        inspect(settings(500, 6, &more), look).unwrap();
    }
    let refusal = inspect(settings(100, 6, "model.bias=true"), |given| given.stochastic_net().map(drop)).unwrap_err();
    assert!(refusal.contains("one hidden layer and no bias"), "{refusal}");
}
