//! The number of certificates that a choice of the best run pays for.

use crate::support::{Project, plan_of};

/// On two classes SHEL has five kinds and GELU three, so three seeds make 24 certificates.
const FILE: &str = "data.binary = true\nmodel.activation = ['gelu', 'shel']\ntrain.seed = [0, 1, 2]";

const NARROWINGS: [&[&str]; 8] = [
    &[],
    &["model.activation=gelu"],
    &["model.activation=shel"],
    &["certify.kinds=margin"],
    &["train.seed=1"],
    &["train.seed=7"],
    &["train.seed=[0, 2]", "model.activation=gelu", "certify.kinds=[margin, holdout]"],
    &["data.standardise=true"],
];

#[test]
fn narrowing_never_changes_the_count() {
    let project = Project::new(FILE);
    for overrides in NARROWINGS {
        assert_eq!(project.plan(overrides).compared(), 24, "{overrides:?}");
    }
}

#[test]
fn a_frozen_plan_keeps_the_count_however_often_it_is_narrowed() {
    for overrides in NARROWINGS {
        let experiment = Project::new(FILE).read(overrides).unwrap();
        let frozen = Project::new(experiment.to_toml(plan_of(&experiment).unwrap().compared()).unwrap());
        assert_eq!([frozen.plan(&[]).compared(), frozen.plan(&["train.seed=1"]).compared()], [24, 24], "{overrides:?}");
    }
}

#[test]
fn what_one_override_adds_another_cannot_narrow_away() {
    let project = Project::new(FILE);
    for narrowing in NARROWINGS {
        assert_eq!(project.plan(&[&["model.width=[10, 20]"], narrowing].concat()).compared(), 48, "{narrowing:?}");
    }
}

#[test]
fn cases_and_data_sets_that_are_narrowed_away_still_count() {
    // Five kinds on MNIST, and two on the two classes of a file without a test set.
    let sources = Project::new("data.source = ['mnist', 'a.csv']");
    assert_eq!([&[][..], &["data.source=a.csv"], &["data.source=mnist"]].map(|it| sources.plan(it).compared()), [7; 3]);
    let cases =
        Project::new("[[case]]\n[[case]]\nmodel.width = 5\ncertify.kinds = 'margin'\n[[case]]\nmodel.width = 100");
    assert_eq!([&[][..], &["model.width=5"], &["certify.kinds=margin"]].map(|it| cases.plan(it).compared()), [6; 3]);
}

#[test]
fn a_file_may_declare_runs_that_it_does_not_hold() {
    let counts = ["compared = 100", "compared = 2"].map(|file| Project::new(file).plan(&[]).compared());
    assert_eq!(counts, [100, 5]);
}
