//! A bound is true or it is withheld: what the command does with evidence against its assumptions.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::{Sandbox, blobs, fresh_blobs};

const QUICK: &str = "--set train.max_epochs=2 --set model.width=8";

/// Six visits of each of 60 patients, whose labels are coin flips. The visits of a patient lie far apart.
fn visits() -> String {
    let mut random = StdRng::seed_from_u64(1);
    let patients: Vec<([f32; 8], bool)> = (0..60).map(|_| (random.random(), random.random())).collect();
    let mut text = "a,b,c,d,e,f,g,h,mrn,label\n".to_owned();
    for (number, (usual, is_ill)) in patients.iter().enumerate().cycle().take(360) {
        usual.iter().for_each(|value| text += &format!("{:.4},", value + random.random_range(0.0..0.05)));
        text += &format!("{},{is_ill}\n", 7919 * number % 1009);
    }
    text
}

#[test]
fn dependent_rows_are_refused_before_training_and_dropping_their_id_does_not_help() {
    let sandbox = Sandbox::new();
    sandbox.write("visits.csv", visits());
    for command in ["fit visits.csv", "fit visits.csv --drop mrn", "run --data visits.csv --set train.seed=[0,1]"] {
        let ran = sandbox.nonvac(command).exits(2).notes("column \"mrn\"").notes("--group");
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("epoch"), "{}", ran.stderr);
    }
    sandbox.nonvac(&format!("fit visits.csv --group mrn {QUICK}")).exits(0);
}

#[test]
fn a_shuffled_time_series_is_found_by_its_dates_and_the_id_of_a_region_is_a_category() {
    let mut random = StdRng::seed_from_u64(2);
    let (mut state, mut rows) = ([0.0_f64; 7], Vec::new());
    for (year, day) in (2000..2030).flat_map(|year| (1..=28).map(move |day| (year, day))) {
        state.iter_mut().for_each(|value| *value = 0.97 * *value + random.random_range(-1.0..1.0));
        let measured: String = state[1..].iter().map(|value| format!("{value:.4},")).collect();
        rows.push(format!("{year}-01-{day:02},{measured}{}\n", state[0] > 0.0));
    }
    rows.shuffle(&mut random);
    let sandbox = Sandbox::with_experiment("certify.kinds = ['scout']");
    sandbox.write("series.csv", format!("when,a,b,c,d,e,f,label\n{}", rows.concat()));
    sandbox.nonvac("fit series.csv").exits(2).notes("in the order of column \"when\", neighbouring rows");

    let with_region = |(row, line): (usize, &str)| match row {
        0 => format!("region_id,{line}\n"),
        _ => format!("r{},{line}\n", row % 7),
    };
    sandbox.write("blobs.csv", blobs(300).lines().enumerate().map(with_region).collect::<String>());
    sandbox.nonvac("run e.toml").exits(0);
}

#[test]
fn the_owners_word_is_recorded_and_shown_wherever_the_bound_is() {
    let sandbox =
        Sandbox::with_experiment("certify.kinds = ['scout', 'twin']\n[[figure]]\nname = 'f'\nx = 'train.seed'");
    sandbox.write("visits.csv", visits());
    let options = format!("e.toml --data visits.csv --independent {QUICK}");
    let record = sandbox.nonvac(&format!("run {options} --json")).exits(0).json_lines().remove(0);
    assert_eq!(record["config"]["data"]["independent"], json!(true));
    assert_eq!(record["certificates"]["twin"]["assumes"], json!(["rows-independent"]));

    let (run, word) = (format!("runs/{}", record["id"].as_str().unwrap()), "independent is their owner");
    sandbox.nonvac(&format!("run {options}")).exits(0).prints("rows-independent").prints(word);
    for format in ["md", "csv", "json", "latex"] {
        sandbox.nonvac(&format!("table {options} --format {format}")).exits(0).prints(word);
    }
    sandbox.nonvac(&format!("report {run} --to pages")).exits(0);
    assert!(
        std::fs::read_to_string(sandbox.path(&format!("{}.html", run.replace("runs", "pages"))))
            .unwrap()
            .contains(word)
    );
    sandbox.nonvac(&format!("verify {run}")).exits(0).prints("passes all");
}

#[test]
fn a_sorted_file_is_refused_only_in_file_order() {
    let sandbox = Sandbox::with_experiment("");
    let text = blobs(300);
    let mut rows: Vec<&str> = text.lines().collect();
    rows[1..].sort_by_key(|row| row.rsplit(',').next());
    sandbox.write("blobs.csv", rows.join("\n"));
    sandbox.nonvac("run e.toml --set data.order=file").exits(2).notes("sorted or grouped").notes("\"shuffled\"");
    sandbox.nonvac("run e.toml").exits(0);
}

#[test]
fn a_test_set_that_contradicts_a_bound_leaves_the_net_and_its_own_certificate() {
    let sandbox = Sandbox::with_experiment("data.test = 'test.csv'\ncertify.kinds = ['holdout', 'margin', 'test']");
    sandbox.write("test.csv", fresh_blobs(90));
    assert_eq!(sandbox.nonvac("run e.toml --out sound --json").exits(0).json_lines()[0].get("withheld"), None);

    sandbox.write("test.csv", fresh_blobs(90).replace("red", "blue"));
    let record = sandbox.nonvac("run e.toml --json").exits(1).notes("withheld in 1 run").json_lines().remove(0);
    let kinds = |field: &str| record[field].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(
        (kinds("certificates"), kinds("withheld")),
        (vec!["test".into()], vec!["holdout".into(), "margin".into()])
    );

    let run = format!("runs/{}", record["id"].as_str().unwrap());
    sandbox.nonvac("run e.toml").exits(1).prints("WITHHELD (margin, holdout): the test set contradicts");
    sandbox.nonvac("table e.toml").exits(0).prints("| withheld");
    sandbox.nonvac(&format!("verify {run}")).exits(1).notes("holdout.withheld");
    sandbox.nonvac(&format!("predict {run} test.csv")).exits(0).prints("green");
    sandbox.nonvac("fit blobs.csv --test test.csv --out fitted").exits(1).prints("WITHHELD").prints("Saved in");
}

#[test]
fn a_finished_run_is_not_reused_after_two_headings_have_changed_places() {
    let sandbox = Sandbox::with_experiment("certify.kinds = ['holdout']");
    sandbox.write("blobs.csv", blobs(300).replacen("a,b", "b,a", 1));
    sandbox.nonvac("run e.toml").exits(0);
    sandbox.write("blobs.csv", blobs(300));
    sandbox.nonvac("run e.toml").exits(2).notes("named another column").notes("--force");
    sandbox.nonvac("run e.toml --force").exits(0);
    sandbox.nonvac("run e.toml").exits(0);
}

#[test]
fn the_page_of_the_best_run_has_the_bound_that_pays_for_the_choice() {
    let sandbox = Sandbox::with_experiment("certify.kinds = ['scout']\ntrain.seed = [0, 1, 2, 3]");
    let records = sandbox.nonvac("run e.toml --json").exits(0).json_lines();
    let bound = |record: &&serde_json::Value| record["certificates"]["scout"]["bound"].as_f64().unwrap();
    let best = &records.iter().min_by(|a, b| bound(a).total_cmp(&bound(b))).unwrap()["certificates"]["scout"];
    let count = |name: &str| best[name].as_u64().unwrap();
    let delta = 0.035 / (4 * count("choices")) as f64;
    let paid = nonvac::certificate::clopper_pearson_upper(count("errors"), count("rows"), delta);

    sandbox.nonvac("report e.toml --best --to .").exits(0).prints("e-best.html");
    let page = std::fs::read_to_string(sandbox.path("e-best.html")).unwrap();
    assert!(page.contains(&format!("at most {}", nonvac::certificate::round_up(paid, 3))), "{paid}: {page}");
    assert!(page.contains("among the 4 certificates") && !page.contains("not picked"));
}
