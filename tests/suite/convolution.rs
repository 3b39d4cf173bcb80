//! Convolutional nets through the command.

use nonvac_bounds::Kind;

use crate::support::Sandbox;
use crate::verify_support::Stored;

fn set(settings: &str) -> String {
    settings.split_whitespace().map(|setting| format!("--set {setting} ")).collect()
}

/// For the six columns of the verifier's table.
const SMALL_IMAGES: &str = "data.image=[1,2,3] data.unit_length=false data.shift=-0.3 model.kernel=2 model.padding=1 \
                            model.bias=true model.init=torch model.beta=1 train.warmup=0.3 train.learning_rate=0.03";

#[test]
fn verify_recomputes_and_replays_every_kind() {
    let kinds = "certify.kinds=[tangent,twin,scout,test,holdout,disagreement] data.unlabelled=more.csv";
    for more in ["model.whiten=0.3", "model.activation=relu model.pool=2 model.bias=false train.reshuffle=true"] {
        let stored = Stored::new(&set(&format!("{SMALL_IMAGES} {kinds} {more}")));
        assert!(stored.record.certificates[&Kind::Tangent].bound < 0.9, "{more}");
        stored.verify("--replay").exits(0);
        stored.change_evidence(Kind::Tangent, |evidence| {
            let nonvac_bounds::Evidence::Tangent(tangent) = evidence else { panic!() };
            tangent.kl *= 0.98;
        });
        stored.verify("").exits(1);
    }
}

#[test]
fn verify_follows_the_rule_that_shaped_the_noise_on_a_wide_head() {
    let wide = "model.width=90 certify.kinds=[tangent] train.max_epochs=3 train.learning_rate=0.01";
    let stored = Stored::new(&set(&format!("{SMALL_IMAGES} {wide}")));
    assert!(stored.record.certificates[&Kind::Tangent].bound < 0.9);
    stored.verify("").exits(0);
    stored.change_evidence(Kind::Tangent, |evidence| {
        let nonvac_bounds::Evidence::Tangent(tangent) = evidence else { panic!() };
        assert!(std::mem::take(&mut tangent.low_rank_head));
    });
    stored.verify("").exits(1);
}

#[test]
fn stored_filters_are_imported_only_with_all_that_they_leave_open() {
    let stored = Stored::new(&set(&format!("{SMALL_IMAGES} certify.kinds=holdout data.order=file")));
    let certify =
        "certify --set model.activation=gelu --data train.csv --net run/net.safetensors --prior run/prior.safetensors";
    let stated = "coupling.prefix=0.6 coupling.max_epochs=4000 data.image=[1,2,3] data.unit_length=false data.shift=-0.3 \
                  model.kernel=2 model.stride=1 model.padding=1";
    stored.sandbox.nonvac(&format!("{certify} {}", set(stated))).exits(2).notes("model.pool");
    stored.sandbox.nonvac(&format!("{certify} {} --set model.pool=2", set(stated))).exits(2);
    let whole = format!("{certify} {} --set model.pool=1 --json", set(stated));
    let record = stored.sandbox.nonvac(&whole).exits(0).json_lines().remove(0);
    assert_eq!(record["train_error"], stored.record.train_error);
    assert_eq!(record["certificates"]["holdout"]["bound"], stored.record.certificates[&Kind::Holdout].bound);
    assert!(record["certificates"]["tangent"]["bound"].is_number());
}

#[test]
fn settings_that_no_theorem_or_image_fits_are_refused_by_name() {
    let sandbox = Sandbox::with_experiment("certify.kinds = 'tangent'");
    for (settings, message) in [
        ("model.kernel=2", "data.image"),
        ("model.kernel=2 data.image=[1,2,4]", "8 values"),
        ("model.kernel=3 data.image=[1,2,3]", "model.kernel"),
        ("model.kernel=2 data.image=[1,2,3] model.pool=2", "model.pool"),
        ("model.kernel=2 data.image=[1,2,3] model.depth=2", "model.depth"),
        ("model.kernel=2 data.image=[1,2,3] certify.kinds=coupled", "coupled"),
        ("model.pool=2", "model.kernel"),
    ] {
        sandbox.nonvac(&format!("run e.toml {}", set(settings))).exits(2).notes(message);
    }
}
