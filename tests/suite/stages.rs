//! Runs share the stages that they have in common, and no others.

use std::fs;

use crate::support::Sandbox;

#[test]
fn the_scout_and_the_twin_are_stages_that_later_runs_share() {
    let sandbox = Sandbox::with_experiment("certify.kinds = ['tangent', 'twin', 'scout']\ntwin.threshold = 0.5");
    let run = |change: &str| sandbox.nonvac(&format!("run e.toml --json {change}")).exits(0).json_lines().remove(0);
    let times = |record: &serde_json::Value| {
        ["train", "train_scout", "train_twin"].map(|phase| record["seconds"][phase].as_f64().unwrap())
    };
    let first = run("");
    // A stage keeps the time that it took, so an equal time shows that it was not done again.
    let is_reused =
        |change: &str| std::array::from_fn::<_, 3, _>(|phase| times(&run(change))[phase] == times(&first)[phase]);
    assert_eq!(is_reused("--set certify.confidence=0.9"), [true, true, true]);
    assert_eq!(is_reused("--set twin.threshold=2.5"), [true, true, false]);
    assert_eq!(is_reused("--set twin.held_out=0.1"), [true, false, false]);
}

#[test]
fn a_checkpoint_under_another_key_is_not_taken_for_that_runs() {
    let sandbox = Sandbox::with_experiment("certify.kinds = 'full'");
    let only_stage =
        |out: &str| fs::read_dir(sandbox.path(out).join(".stages")).unwrap().next().unwrap().unwrap().path();
    sandbox.nonvac("run e.toml --out other --set train.seed=1").exits(0);
    sandbox.nonvac("run e.toml").exits(0);
    let (id, expected) = sandbox.finished("runs").pop_first().unwrap();
    fs::remove_dir_all(sandbox.path("runs").join(&id)).unwrap();
    fs::copy(only_stage("other"), only_stage("runs")).unwrap();
    sandbox.nonvac("run e.toml").exits(0).notes("is a copy of checkpoint");
    assert_eq!(sandbox.finished("runs")[&id].weights, expected.weights);
}
