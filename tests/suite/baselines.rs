//! `gibbs`, `draw` and `spectral`, with the mistakes that would make `draw` too small.

use nonvac::certificate::baselines::Gibbs;
use nonvac::certificate::{Evidence, Kind, Subject};
use nonvac::data::NamedWeights;
use nonvac::run::FinishedRun;

use crate::verify_support::{Stored, within};

const ALL: &str = "--set certify.kinds=[coupled,gibbs,draw,spectral]";

/// The noise that a run drew, from its stored weights.
pub fn drawn_noise(run: &FinishedRun) -> Vec<f64> {
    let Evidence::Draw(draw) = &run.record().certificates[&Kind::Draw].evidence else { panic!() };
    let [net, drawn] = [Subject::Net, Subject::Drawn].map(|net| run.weights(net).unwrap());
    drawn.values().zip(net.values()).map(|(drawn, net)| (f64::from(drawn) - f64::from(net)) / draw.sigma).collect()
}

#[test]
fn gibbs_is_half_of_coupled_with_or_without_it_and_needs_no_star() {
    for options in ["", "--set data.binary=true --set model.activation=shel"] {
        let stored = Stored::new(&format!("{ALL} {options}"));
        let [coupled, gibbs] = [Kind::Coupled, Kind::Gibbs].map(|kind| &stored.record.certificates[&kind]);
        assert!((2.0 * gibbs.bound - coupled.bound).abs() < 1e-12);
        assert_eq!((gibbs.certifies, gibbs.assumes.len()), (Subject::Stochastic, 0));
        stored.verify("--replay").exits(0).prints("net.replay");
        let alone = Stored::new(&format!("--set certify.kinds=gibbs {options}"));
        assert_eq!(&alone.record.certificates[&Kind::Gibbs], gibbs);
    }
}

#[test]
fn the_verifier_catches_each_understated_measurement() {
    let stored = Stored::new(ALL);
    let halve_kl = |gibbs: &mut Gibbs| {
        if let Gibbs::Sampled(it) = gibbs {
            it.kl /= 2.0
        }
    };
    stored.change_evidence(Kind::Gibbs, within!(Gibbs, it => halve_kl(it))).fails_on("gibbs.kl");
    stored.change_evidence(Kind::Draw, within!(Draw, it => it.log_ratio -= 1e-3)).fails_on("draw.log_ratio");
    stored.change_evidence(Kind::Draw, within!(Draw, it => it.errors -= 1)).fails_on("draw.errors");
    stored.change_evidence(Kind::Draw, within!(Draw, it => it.weights = 1)).fails_on("draw.weights");
    stored.change_evidence(Kind::Draw, within!(Draw, it => it.strata.choices = 1)).fails_on("draw.choices");
    stored.change_evidence(Kind::Spectral, within!(Spectral, it => it.moves[0] /= 5.0)).fails_on("spectral.moves");
    stored
        .change_evidence(Kind::Spectral, within!(Spectral, it => it.spectral_norms[1] *= 0.99))
        .fails_on("spectral.spectral_norms");
    stored
        .change_evidence(Kind::Spectral, within!(Spectral, it => it.threshold *= 2.0))
        .fails_on("spectral.close_rows");
    stored
        .change_record(|_| ())
        .change_weights("drawn", |weights| weights.layers[0].weight[0] += 1e-4)
        .fails_on("draw.drawn");
}

#[test]
fn each_weight_has_a_normal_of_its_own_which_the_start_does_not_share() {
    let stored = Stored::new("--set certify.kinds=draw --set model.width=400 --set train.max_epochs=2");
    let run = FinishedRun::open(stored.sandbox.path("run")).unwrap();
    let noise = drawn_noise(&run);
    let start: Vec<f64> = run.init().unwrap().values().map(|value| f64::from(value) / 0.1).collect();
    let mean_product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() / b.len() as f64;
    assert!((mean_product(&noise, &noise) - 1.0).abs() < 0.1);
    assert!(mean_product(&noise, &start).abs() < 0.1);
    // A stream that began again with each row or tensor would show at one of these shifts.
    assert!((1..=2400).all(|shift| mean_product(&noise, &noise[shift..]).abs() < 0.15));
}

#[test]
fn a_net_that_was_moved_to_suit_the_noise_is_refused_or_caught() {
    let stored = Stored::new("--set certify.kinds=[draw,holdout] --set data.order=file");
    let claim = "certify --net run/net.safetensors --prior run/prior.safetensors --data train.csv --set coupling.prefix=0.6 \
                 --set coupling.max_epochs=4000 --set model.activation=gelu";
    stored.sandbox.nonvac(&format!("{claim} --set certify.kinds=twin")).exits(0);
    stored.sandbox.nonvac(&format!("{claim} --set certify.kinds=draw")).exits(2).notes("the seed reveals its noise");

    let run = FinishedRun::open(stored.sandbox.path("run")).unwrap();
    let mut suited: NamedWeights = run.weights(Subject::Net).unwrap();
    suited.values_mut().zip(drawn_noise(&run)).for_each(|(weight, normal)| *weight -= 1e-3 * normal as f32);
    stored.sandbox.write("run/net.safetensors", suited.to_safetensors());
    assert!(stored.failures("--replay").contains("net.replay"));
}

#[test]
fn baselines_come_only_by_name_and_spectral_is_never_a_guarantee() {
    let stored = Stored::new(ALL);
    let warning = "spectral is for comparison, and is no guarantee";
    stored.sandbox.nonvac(&format!("run e.toml {ALL}")).exits(0).prints(warning).prints("The drawn net is");
    stored.sandbox.nonvac(&format!("table e.toml {ALL}")).exits(0).prints(warning);
    assert_eq!(stored.sandbox.nonvac("predict run test.csv --net drawn").exits(0).stdout.lines().count(), 400);
    stored.sandbox.nonvac("run e.toml --set certify.kinds=spectral --set model.bias=true").exits(2).notes("no bias");
    let usual = Stored::new("");
    assert!(!usual.record.certificates.keys().any(|kind| kind.is_baseline()));
}
