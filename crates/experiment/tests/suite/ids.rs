//! What changes a run's id, and what does not.

use std::collections::BTreeSet;

use nonvac_bounds::{ActivationFacts, Declaration, Reference, Subject};
use nonvac_core::{Facts, Named};
use nonvac_experiment::{Config, Experiment, ExperimentError, Registry};
use serde_json::Value;

use crate::support::{Project, assert_mentions, only_run, plan_of, refusal};

/// The values are SHA-256 sums of the hashed text, taken with Python's hashlib. Stored runs depend on them.
#[test]
fn ids_never_change() {
    let run = only_run("");
    assert_eq!(
        [run.train_key(), run.prior_key(), run.id],
        ["d1fdc1fa5e041aa8", "411e7c981ee07664", "125aff497e60504a"]
    );
    let own = "model.activation = 'shel'\ntrain.learning_rate = 1e-5\ncoupling.prefix = 0.5\ncertify.sampling = 'kl'\n\
               [data]\nsource = 'a.csv'\nrelabel = 0.25\nstandardise = true\nconstant_feature = true";
    assert_eq!(only_run(own).id, "aeb055c479c5170c");
}

#[test]
fn comments_order_defaults_and_paths_change_no_id() {
    let spelled_out = "# The defaults.\n\
        [certify]\nkinds = ['margin', 'full', 'coupled', 'holdout', 'disagreement']\npasses = 20\nsampling = 'hoeffding'\n\
        [coupling]\npatience = 3\nprefix = 0.60\nmax_epochs = 4_000\n\
        [train]\nseed = [0]\nlearning_rate = 1e-2\nmomentum = 0.9\nbatch_size = 200\nstop_loss = 0.1\n\
        stop_on = 'last-batch'\nmax_epochs = 4000\n\
        [model]\nactivation = 'gelu'\nwidth = 100\nbeta = 5\n\
        [data]\nsource = 'mnist'\nbinary = false\ntrain_rows = 60000\nrelabel = -0.0\norder = 'file'";
    assert_eq!(only_run(spelled_out).id, only_run("").id);
    let elsewhere = "[data]\nsource = 'far/b.tsv'\nlabel = 'y'\nheader = true\nbinary = true";
    assert_eq!(only_run(elsewhere).id, only_run("data.source = 'a.csv'").id);
}

#[test]
fn each_setting_changes_its_own_stage_and_the_later_ones() {
    let changes = [
        "data.source = 'cifar10'",
        "data.binary = true",
        "data.train_rows = 100",
        "data.relabel = 0.1",
        "data.order = 'shuffled'",
        "data.standardise = true",
        "data.constant_feature = true",
        "model.activation = 'shel'",
        "model.width = 101",
        "model.beta = 4",
        "train.learning_rate = 0.010000001",
        "train.momentum = 0",
        "train.batch_size = 1",
        "train.stop_loss = 0.2",
        "train.stop_on = 'train-set'",
        "train.max_epochs = 1",
        "train.seed = 1",
        "data.unit_length = false",
        "data.scale = 2",
        "data.shift = -0.5",
        "train.warmup = 0.3",
        "model.depth = 0",
        "model.depth = 2",
        "model.bias = true",
        "model.init = 'torch'",
        "train.optimiser = 'adam'",
        "train.weight_decay = 0.1",
        "train.schedule = 'linear'",
        "train.reshuffle = true",
        "coupling.prefix = 0.5",
        "coupling.prefix_rows = 100",
        "coupling.max_epochs = 1",
        "coupling.patience = 0",
        "coupling.lag = 2",
        "train.class_weights = 'balanced'",
        "certify.sigmas = [0.1]",
        "certify.kinds = ['full']",
        "certify.passes = 1",
        "certify.measures = ['distance']",
        "data.independent = true",
        "data.encoder = 'a/b'",
        "certify.sampling = 'kl'",
        "certify.confidence = 0.9",
        "certify.claim = 'ab'",
        "twin.held_out = 0.2",
        "twin.threshold = 0",
        "twin.after_prefix = true",
    ];
    let untried: BTreeSet<_> = Config::keys().filter(|key| !changes.iter().any(|line| line.starts_with(key))).collect();
    let by_the_hash = ["data.label", "data.header", "data.test", "data.unlabelled", "data.drop", "data.group"];
    // `twin.delivered` changes train.stop_loss too, and the others need a registry.
    let tried_apart = ["model.name", "model.version", "twin.delivered", "certify.versions", "certify.measure_versions"];
    let of_images = ["data.image", "data.channels", "model.kernel", "model.stride", "model.padding", "model.pool"];
    let expected = [&by_the_hash[..], &tried_apart, &of_images, &["model.whiten"]].concat();
    assert_eq!(untried, BTreeSet::from_iter(expected));

    let default = only_run("");
    for change in changes {
        let run = only_run(change);
        let keeps_prior =
            ["certify", "twin", "data.independent", "data.encoder"].iter().any(|start| change.starts_with(start));
        assert_eq!(run.train_key() == default.train_key(), keeps_prior || change.starts_with("coupling"), "{change}");
        assert_eq!(run.prior_key() == default.prior_key(), keeps_prior, "{change}");
        assert_ne!(run.id, default.id, "{change}");
    }
}

#[test]
fn each_setting_of_a_convolution_changes_the_trained_nets_key() {
    let changes = [
        "model.kernel=3",
        "model.kernel=4",
        "model.stride=3",
        "model.padding=1",
        "model.pool=3",
        "model.whiten=0.1",
        "data.image=[4,14,14]",
        "data.image=[4,14,14] data.channels=last",
    ];
    let key = |change: &str| {
        let settings: Vec<String> = ["model.kernel=3", "data.unit_length=false", "data.image=[1,28,28]"]
            .into_iter()
            .chain(change.split(' '))
            .map(str::to_owned)
            .collect();
        let registry = Registry::new(&ActivationFacts::PAPER);
        let experiment = Experiment::read_knowing(None, &settings, &registry).unwrap();
        let flat_rows = Facts { axes: Vec::new(), ..Named::Mnist.facts() };
        let plan: Result<_, ExperimentError> = experiment.plan(|_| Ok(flat_rows.clone()));
        plan.unwrap().runs()[0].train_key()
    };
    assert_eq!(BTreeSet::from(changes.map(key)).len(), changes.len());
}

#[test]
fn under_standardising_the_trained_net_depends_on_the_prefix() {
    let key = |prefix| only_run(format!("data.standardise = true\ncoupling.prefix = {prefix}")).train_key();
    assert_ne!(key(0.5), key(0.6));
}

#[test]
fn the_version_of_an_outside_model_or_bound_joins_the_id_of_the_runs_that_use_it() {
    let run = |model, bound, settings: &[&str]| {
        let mut registry = Registry::new(&ActivationFacts::PAPER);
        registry.add_model("cnn", model).unwrap();
        registry.add_model("rnn", model).unwrap();
        registry.add_bound(Declaration::new("mine", bound, Subject::Net, Reference::Twin)).unwrap();
        let settings: Vec<String> = settings.iter().map(|&setting| setting.to_owned()).collect();
        plan_of(&Experiment::read_knowing(None, &settings, &registry).unwrap()).unwrap().runs()[0].clone()
    };
    let both = ["model.name=cnn", "certify.kinds=mine"];
    let first = run(1, 1, &both);
    assert_ne!(run(2, 1, &both).train_key(), first.train_key());
    assert_ne!(run(1, 1, &["model.name=rnn", both[1]]).train_key(), first.train_key());
    assert_eq!(run(1, 2, &both).train_key(), first.train_key());
    assert_ne!(run(1, 2, &both).id, first.id);
    assert!(first.config.certify.needs(Reference::Scout));
    assert_eq!(run(1, 1, &[]).id, "125aff497e60504a");
}

#[test]
fn a_probe_is_one_run_whatever_its_width_and_activation() {
    let plan = Project::new("model = { depth = [0, 1], width = [8, 16], activation = 'shel' }").plan(&[]);
    assert_eq!(plan.runs().len(), 3);
    assert_eq!(plan.axes(), ["model.width", "model.depth"]);
    let probe = &plan.runs()[0];
    assert_eq!(probe.id, only_run("model.depth = 0").id);
    assert_eq!(
        [probe.config.get("model.width"), probe.config.get("model.activation")],
        [(); 2].map(|()| Some(Value::Null))
    );
    assert_eq!(probe.config.shape(784, 10).to_string(), "10 × 784");
    assert_mentions(&refusal("model = { depth = 0, kernel = 3 }", &[]), &["line 1", "model.depth must be 1"]);
}
