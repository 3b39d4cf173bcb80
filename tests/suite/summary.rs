//! What a person reads at the end of a run.

use rand::RngExt;

use crate::fixtures::seeded;
use crate::support::{Sandbox, blobs, fresh_blobs};

/// The line of `text` that holds `part`, and its number.
#[track_caller]
fn line_with<'a>(text: &'a str, part: &str) -> (usize, &'a str) {
    text.lines().enumerate().find(|(_, line)| line.contains(part)).unwrap_or_else(|| panic!("no {part:?} in:\n{text}"))
}

/// Labels that the features say nothing about, of which `share` are "rare".
fn noise(rows: usize, share: f64) -> String {
    let mut random = seeded(3);
    let row = |_| {
        let features: String = (0..6).map(|_| format!("{:.4},", random.random_range(-1.0..1.0))).collect();
        features + if random.random_bool(share) { "rare\n" } else { "common\n" }
    };
    (0..rows).map(row).collect()
}

#[test]
fn certificates_are_grouped_by_their_net_under_a_fixed_headline() {
    let sandbox = Sandbox::with_experiment(
        "data.test = 'test.csv'\ncertify.kinds = ['holdout', 'scout', 'twin', 'test', 'margin', 'tangent']",
    );
    sandbox.write("test.csv", fresh_blobs(3000));
    let ran =
        sandbox.nonvac("run e.toml --all-certificates").exits(0).notes("training the scout").notes("training the twin");
    let table = ran.stdout.lines().skip(line_with(&ran.stdout, "what it is").0 + 1);
    let kinds: Vec<&str> =
        table.filter_map(|row| row.split_whitespace().next()).take_while(|&kind| kind != "(test").collect();
    assert_eq!(kinds, ["tangent", "margin", "test", "twin", "scout", "holdout"]);

    let (id, run) = sandbox.finished("runs").pop_first().unwrap();
    let bound = |kind: &str| run.record["certificates"][kind]["bound"].as_f64().unwrap();
    assert!(bound("test") < bound("tangent"), "the headline must not be the lowest bound");
    assert!(line_with(&ran.stdout, "true error is at most").1.ends_with("(tangent)."));
    ran.prints("The scout is the same training, without the held-out rows.")
        .prints("The twin is")
        .prints("The prefix net is");

    for (net, field) in [
        ("net", "test_error"),
        ("prior", "prior_test_error"),
        ("scout", "scout_test_error"),
        ("twin", "twin_test_error"),
    ] {
        let names = sandbox.nonvac(&format!("predict runs/{id} test.csv --net {net}")).exits(0).stdout;
        let wrong = names.lines().enumerate().filter(|&(row, name)| name != ["red", "green", "blue"][row % 3]);
        assert_eq!(wrong.count() as f64 / 3000.0, run.record[field].as_f64().unwrap(), "{net}");
    }
}

#[test]
fn a_bound_that_guessing_beats_is_useless_and_advice_skips_what_is_on() {
    let sandbox = Sandbox::with_experiment("certify.kinds = 'holdout'\ntrain.max_epochs = 5");
    sandbox.write("blobs.csv", noise(600, 0.2));
    let advice = |settings: &str| {
        let ran = sandbox.nonvac(&format!("run e.toml {settings}")).exits(0).prints("That is useless: always guessing");
        line_with(&ran.stdout, "holdout is useless").1.to_owned()
    };
    let (off, on) = (advice(""), advice("--set data.standardise=true --set data.constant_feature=true"));
    for key in ["data.standardise", "data.constant_feature"] {
        assert!(off.contains(key) && !on.contains(key), "{off}\n{on}");
    }
    sandbox.write("blobs.csv", blobs(300));
    assert!(!sandbox.nonvac("run e.toml").exits(0).prints("commonest class errs on 0.6667").stdout.contains("useless"));
}

#[test]
fn a_net_that_trained_too_long_is_told_to_stop_earlier() {
    let sandbox = Sandbox::with_experiment("data.train_rows = 30\ntrain.stop_loss = 0.001\ntrain.learning_rate = 0.1");
    let summary = sandbox.nonvac("run e.toml").exits(0).stdout;
    let advice = line_with(&summary, "full is vacuous").1;
    assert!(advice.contains("higher train.stop_loss") && !advice.contains("standardise"), "{advice}");
}

#[test]
fn a_users_text_cannot_drive_the_terminal_from_json_or_from_an_argument() {
    let sandbox = Sandbox::with_experiment("results = 'r.jsonl'");
    let name = "r\u{9b}2J\u{202e}d";
    sandbox.write("blobs.csv", blobs(300).replace("red", name));
    let ran = sandbox.nonvac("run e.toml --json").exits(0);
    let record = ran.json_lines().remove(0);
    assert_eq!(record["classes"][2], name);
    let run = format!("runs/{}", record["id"].as_str().unwrap());
    let predicted = sandbox.nonvac(&format!("predict {run} blobs.csv --json")).exits(0).prints("r\\u009b2J\\u202ed");
    sandbox.nonvac("export e.toml").exits(0);
    let files =
        [&format!("{run}/record.json"), "r.jsonl"].map(|file| std::fs::read_to_string(sandbox.path(file)).unwrap());

    let refusals =
        ["run --jobs \u{1b}[2J\u{202e}", "\u{1b}]0;title\u{7}", "run --\u{9b}2J", "table --format=\u{1b}[31m"].map(
            |arguments| {
                let mut command = sandbox.command(arguments);
                crate::support::Ran::of(command.env("CLICOLOR_FORCE", "1")).exits(2).notes("\\u{").stderr
            },
        );
    for text in [ran.stdout, ran.stderr, predicted.stdout].into_iter().chain(files).chain(refusals) {
        assert!(!text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{text:?}");
    }
}
