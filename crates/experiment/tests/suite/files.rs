//! Reading and planning experiment files.

use nonvac_bounds::Kind::{Coupled, Disagreement, Full, Holdout, Margin};
use nonvac_experiment::{Config, Order, StopOn};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::support::{Project, assert_mentions, only_run, plan_of, refusal, runs};

#[test]
fn defaults_follow_the_data() {
    for (data, stop_loss, stop_on, order, binary) in [
        ("", 0.1, StopOn::LastBatch, Order::File, false),
        ("binary = true", 0.1, StopOn::TrainSet, Order::File, true),
        ("source = 'fashion'", 0.3, StopOn::LastBatch, Order::File, false),
        ("source = 'fashion'\nbinary = true", 0.2, StopOn::TrainSet, Order::File, true),
        ("source = 'cifar10'", 0.1, StopOn::LastBatch, Order::File, false),
        ("source = 'two-classes.csv'", 0.1, StopOn::TrainSet, Order::Shuffled, true),
    ] {
        let Config { data: got, train, .. } = only_run(format!("[data]\n{data}")).config;
        assert_eq!(
            (train.stop_loss, train.stop_on, got.order, got.binary),
            (stop_loss, stop_on, order, binary),
            "{data}"
        );
    }
}

#[test]
fn every_setting_can_be_read_by_its_key() {
    let config = only_run("").config;
    let tables = json!(config);
    let fields: usize = tables.as_object().unwrap().values().map(|table| table.as_object().unwrap().len()).sum();
    let stored = |key: &&str| tables.pointer(&format!("/{}", key.replace('.', "/"))).is_some();
    assert_eq!(Config::keys().filter(stored).count(), fields);
    assert_eq!((config.get("model.width"), config.get("width")), (Some(json!(100)), None));
}

#[test]
fn a_run_gets_the_kinds_that_apply() {
    let kinds = |file: &str| only_run(file).config.certify.kinds;
    assert_eq!(kinds(""), [Full, Coupled, Margin, Holdout, Disagreement]);
    assert_eq!(kinds("data.binary = true"), [Margin, Holdout, Disagreement]);
    assert_eq!(kinds("data.standardise = true"), [Coupled, Margin, Holdout, Disagreement]);
    assert_eq!(kinds("data.source = 'a.csv'\nmodel.activation = 'shel'"), [Full, Coupled, Margin, Holdout]);
    assert_eq!(kinds("certify.kinds = ['holdout', 'full', 'holdout']"), [Full, Holdout]);

    let relu = |file: &str| plan_of(&Project::new(file).read(&["model.activation=relu"]).unwrap());
    assert_eq!(relu("").unwrap().runs()[0].config.certify.kinds, [Holdout, Disagreement]);
    assert_mentions(&relu("certify.kinds = 'margin'").unwrap_err().to_string(), &["no sharpened unit"]);

    for ordinary in ["model.bias = true", "model.depth = 2", "data.unit_length = false"] {
        assert_eq!(kinds(ordinary), [Holdout, Disagreement]);
        let asked = refusal(format!("{ordinary}\ncertify.kinds = 'coupled'"), &[]);
        assert_mentions(&asked, &["`coupled` does not apply: its theorem needs", "may have tangent, twin, scout"]);
    }
    assert_eq!(
        kinds("twin.delivered = true"),
        [nonvac_bounds::Kind::Twin, nonvac_bounds::Kind::Scout, nonvac_bounds::Kind::Test]
    );
    assert_mentions(&refusal("twin.delivered = true\ntrain.stop_loss = 0.1", &[]), &["stop_loss must be 0"]);
}

#[test]
fn axes_multiply_and_cases_add() {
    let file = "model.width = [50, 100]\ntrain.seed = [0, 1]\n\
                [[case]]\ntrain.momentum = 0\ntrain.learning_rate = [0.1, 0.03]\n\
                [[case]]\n'model.width' = [50, 50]\n\
                [[case]]\n[case.model]\nwidth = 50\nbeta = 5";
    let plan = Project::new(file).plan(&[]);
    let settings = plan.runs().iter().map(|run| (run.config.model.width, run.config.train.learning_rate));
    let expected = [(50, 0.1), (50, 0.03), (100, 0.1), (100, 0.03), (50, 0.01)];
    assert_eq!(settings.step_by(2).collect::<Vec<_>>(), expected);
    assert_eq!(plan.runs().iter().map(|run| run.config.train.seed).collect::<Vec<_>>(), [0, 1].repeat(5));
    assert_eq!(plan.axes(), ["model.width", "train.learning_rate", "train.momentum", "train.seed"]);
}

#[test]
fn a_default_that_follows_an_axis_is_no_axis() {
    assert_eq!(Project::new("data.source = ['mnist', 'fashion']").plan(&[]).axes(), ["data.source"]);
}

#[test]
fn overrides_win_over_the_file_its_cases_and_earlier_overrides() {
    let overrides = ["model.width=7", "model.width = 9", "model.activation=[gelu,shel]", "data.label=2024-01-01"];
    let plan = Project::new("model.width = 1\n[[case]]\nmodel.width = [2, 3]").plan(&overrides);
    let models = plan.runs().iter().map(|run| (run.config.model.activation.as_str(), run.config.model.width));
    assert_eq!(models.collect::<Vec<_>>(), [("gelu", 9), ("shel", 9)]);
    assert_eq!(plan.runs()[0].config.data.label.as_deref(), Some("2024-01-01"));
}

#[test]
fn paths_start_at_the_file_or_for_an_override_at_the_working_folder() {
    let project = Project::new("results = 'r.jsonl'\n[data]\nsource = 'a.csv'");
    let data = project.plan(&["data.test=b.csv"]).runs()[0].config.data.clone();
    assert_eq!(data.source, project.path("a.csv").to_str().unwrap());
    assert_eq!(data.test.unwrap(), std::env::current_dir().unwrap().join("b.csv"));
    assert_eq!(project.read(&[]).unwrap().results().unwrap(), project.path("r.jsonl"));
}

#[test]
fn a_frozen_file_plans_the_same_runs_from_another_folder() {
    let project = Project::new(
        "results = 'r.jsonl'\ndata.source = \"it's.csv\"\ncertify.kinds = ['margin']\ntrain.learning_rate = [1e-7, 1]\n\
         [[case]]\n[[case]]\nmodel.width = [3, 4]\n[[figure]]\nname = 'a'\nx = 'model.width'\nfilter.train.seed = 5",
    );
    let original = project.read(&["train.seed=[5, 6]"]).unwrap();
    let frozen = Project::new(original.to_toml(1).unwrap()).read(&[]).unwrap();
    assert_eq!(plan_of(&frozen).unwrap().runs(), plan_of(&original).unwrap().runs());
    assert_eq!((frozen.figures(), frozen.results()), (original.figures(), original.results()));
    assert_eq!(runs(Project::new("").read(&[]).unwrap().to_toml(1).unwrap()), runs(""));
}

#[test]
fn files_saved_by_windows_editors_read_alike() {
    let text = "# größe\n[model]\nwidth = 7\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    for file in [
        windows.clone().into_bytes(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        text.replace('\n', "\r").into_bytes(),
        text.chars().map(|latin1| latin1 as u8).collect(),
    ] {
        assert_eq!(only_run(file).config.model.width, 7);
    }
    assert_mentions(&refusal(b"[data]\r\nlabel = 'gr\xF6\xDFe'", &[]), &["line 2", "UTF-8"]);
    assert_mentions(&refusal(b"\xFF\xFE#\0#", &[]), &["UTF-16"]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (lines, expected) in [
        ("[model]\nwidht = 3", "did you mean `model.width`?"),
        ("[train]\nwidth = 3", "did you mean `model.width`?"),
        ("[train]\nlr = 0.1", "did you mean `train.learning_rate`?"),
        ("[coupling]\nmax_epoch = 3", "did you mean `coupling.max_epochs`?"),
        ("[data]\nstandardize = true", "did you mean `data.standardise`?"),
        ("[model]\ndropout = 3", "activation, width, beta"),
        ("\n[trian]", "did you mean `train`?"),
        ("\n[[cases]]", "did you mean `case`?"),
        ("\nseed = 1", "did you mean `train.seed`?"),
        ("\n[case]", "double brackets"),
        ("\nmodel = 'gelu'", "must be a table"),
        ("[train]\nresults = 'r.jsonl'", "before the first table"),
        ("[[case]]\ntrain.sed = 1", "did you mean `train.seed`?"),
        ("[[figure]]\nnmae = 'a'", "did you mean `name`?"),
        ("[model]\nactivation = 'GELU'", "did you mean \"gelu\"?"),
        ("[data]\nsource = 'fashion-mnist'", "did you mean \"fashion\"?"),
        ("[data]\nsource = \"data\\train.csv\"", "single quotes"),
        ("[data]\nsource = “mnist”", "straight quotes"),
        ("[model]\nwidth = []", "empty list"),
        ("[model]\nwidth = [[1]]", "list inside a list"),
        ("[model]\nwidth = 1.5", "whole number from 1 to 1000000, not 1.5"),
        ("[model]\nwidth = '100'", "not the text \"100\""),
        ("[model]\nwidth = [5, 0]", "not 0"),
        ("[train]\nseed = -1", "not -1"),
        ("[train]\nmomentum = 1", "below 1"),
        ("[train]\nlearning_rate = 1e-60", "above 0"),
        ("model.width = 1\n'model.width' = 2", "set twice"),
        ("[data]\ntrain_rows = 60001", "only 60000 rows"),
        ("[data]\ntrain_rows = 17", "leaves 7 of 17 rows"),
        ("[coupling]\nprefix = 1e-9", "is empty"),
        ("data.binary = true\ncertify.kinds = ['coupled']", "needs model.activation = \"shel\""),
        ("data.standardise = true\ncertify.kinds = ['full']", "`full` does not apply"),
        ("data.source = 'a.csv'\ncertify.kinds = ['disagreement']", "needs data.unlabelled"),
    ] {
        assert_mentions(&refusal(format!("# comment\r\n{lines}"), &[]), &["e.toml, line 3: ", expected]);
    }
    assert_eq!(only_run("data.train_rows = 18").config.data.train_rows, 18, "eight rows are enough");
    assert_mentions(&refusal("", &["model.width"]), &["--set model.width: write KEY=VALUE"]);
}

#[test]
fn no_key_takes_nan_or_infinity() {
    for key in Config::keys() {
        for value in ["nan", "inf", "-inf", "[nan]"] {
            assert_mentions(&refusal(format!("{key} = {value}"), &[]), &["line 1", key, " be "]);
        }
    }
}

#[test]
fn more_than_a_million_runs_are_refused_before_any_is_planned() {
    let list = format!("{:?}", (1..=1000).collect::<Vec<_>>());
    let million = format!("model.width = {list}\ntrain.seed = {list}\n");
    assert!(Project::new(&million).read(&[]).is_ok());
    let error = Project::new(million + "[[case]]\n[[case]]\nmodel.width = 1\ntrain.seed = 1").read(&[]).unwrap_err();
    assert_mentions(&error.to_string(), &["1000001 runs"]);

    let keys = ["data.train_rows", "model.width", "model.beta", "train.batch_size", "train.seed", "certify.passes"];
    let past_64_bits = keys.map(|key| format!("{key} = {:?}\n", (1..=2048).collect::<Vec<_>>())).concat();
    assert_mentions(&refusal(past_64_bits, &[]), &["limit is a million"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_planned_or_refused_by_name(edits in prop::collection::vec((0..90_usize, any::<u8>()), 1..4)) {
        let mut file = b"[data]\nsource = 'a.csv'\n[model]\nwidth = [5, 10]\n[[case]]\ncoupling.prefix = 0.5 # one half\n\n".to_vec();
        edits.into_iter().for_each(|(at, byte)| file[at] = byte);
        match Project::new(file).read(&[]).and_then(|experiment| plan_of(&experiment)) {
            Ok(plan) => prop_assert!(plan.runs().iter().all(|run| run.config.coupling.prefix < 1.0)),
            Err(error) => prop_assert!(error.to_string().contains("e.toml"), "{error}"),
        }
    }
}
