//! The kinds that a run gets unasked.

use nonvac_bounds::{ActivationFacts, Kind};
use nonvac_experiment::{Run, Trained};

use crate::support::only_run;

fn default_kinds(file: &str, trained: Trained) -> Result<String, String> {
    let Run { mut config, facts, .. } = only_run(file);
    let situation = config.situation(&facts, ActivationFacts::PAPER[0].capabilities);
    config.settle_kinds(false, &situation, trained)?;
    Ok(config.certify.kinds.into_iter().map(Kind::name).collect::<Vec<_>>().join(" "))
}

#[test]
fn they_follow_the_net_and_what_came_with_it() {
    let imported = |has_prior, has_init| Trained::Elsewhere { has_prior, has_init };
    let beyond_the_paper = "holdout disagreement tangent twin scout test";
    for (file, trained, expected) in [
        ("", Trained::Here, "full coupled margin holdout disagreement"),
        ("model.depth = 2", Trained::Here, "holdout disagreement"),
        ("model.depth = 0", Trained::Here, beyond_the_paper),
        ("twin.delivered = true", Trained::Here, "twin scout test"),
        ("", imported(true, false), "coupled margin holdout disagreement"),
        ("", imported(false, true), "full"),
        ("model.depth = 2", imported(true, false), beyond_the_paper),
    ] {
        assert_eq!(default_kinds(file, trained).unwrap(), expected, "{file} {trained:?}");
    }
    let refusal = default_kinds("", imported(false, false)).unwrap_err();
    assert!(refusal.starts_with("no certificate applies. `full` needs the initialisation"), "{refusal}");
}
