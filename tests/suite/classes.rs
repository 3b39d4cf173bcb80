//! Bounds for each class, class weights, the page of one run, and predictions that can be joined back.

use std::fs;

use nonvac::certificate::{Kind, clopper_pearson_upper};
use rand::RngExt;
use serde_json::Value;

use crate::fixtures::{normal, seeded};
use crate::support::Sandbox;
use crate::verify_support::{Stored, edit};

const RARE: &str = "=<b>bad";
const FIT: &str = "fit train.csv --test test.csv --set model.width=8 --set train.max_epochs=5";

/// One loan in 16 is bad, and no feature makes that likely.
fn with_loans() -> Sandbox {
    let sandbox = Sandbox::new();
    for (seed, name) in [(0, "train.csv"), (1, "test.csv")] {
        let random = &mut seeded(seed);
        let row = |_| {
            let is_bad = random.random_bool(0.06);
            format!(
                "{:.4},{:.4},{}\n",
                f64::from(is_bad) + normal(random),
                normal(random),
                if is_bad { RARE } else { "good" }
            )
        };
        sandbox.write(name, "debt,age,label\n".to_owned() + &(0..6000).map(row).collect::<String>());
    }
    sandbox
}

#[test]
fn a_class_that_is_never_right_gets_its_own_bound_and_the_advice_to_weigh_it() {
    let sandbox = with_loans();
    let plain = sandbox.nonvac(FIT).exits(0).prints("That is useless").prints("Set train.class_weights=balanced");
    assert!(!plain.stdout.contains("more train.max_epochs"));
    sandbox.nonvac("table").exits(0).prints("(useless)").prints("a rare class is never or hardly ever right");
    sandbox.nonvac("table --format csv").exits(0).prints("twin_useless");

    let balanced = format!("{FIT} --set train.class_weights=balanced --out weighed");
    let summary = sandbox.nonvac(&balanced).exits(0).prints("sensitivity is at least").prints("would halve that");
    assert!(!summary.stdout.contains("useless"));
    let record = &sandbox.nonvac(&format!("{balanced} --json")).exits(0).json_lines()[0];
    let count = |value: &Value| value.as_u64().unwrap();
    for (class, errors) in [RARE, "good"].into_iter().zip(record["class_errors"].as_array().unwrap()) {
        let bound = |kind: &str| record["certificates"][kind]["by_class"][class].as_f64().unwrap();
        let limit =
            |errors: &Value, rows: &Value, delta: f64| clopper_pearson_upper(count(errors), count(rows), delta / 2.0);
        assert!((bound("scout") - limit(&errors["scout_errors"], &errors["held_out"], 0.035)).abs() < 1e-9);
        assert!((bound("test") - limit(&errors["test_errors"], &errors["test_rows"], 0.035)).abs() < 1e-9);
        // An unsure row is an error of its class, even where the twin now gets it right.
        assert!(bound("twin") > limit(&errors["scout_errors"], &errors["held_out"], 0.02) && bound("twin") < 0.6);
    }
    sandbox
        .nonvac(&format!("verify weighed/{} --replay", record["id"].as_str().unwrap()))
        .exits(0)
        .prints("twin.by_class");
}

#[test]
fn class_weights_keep_the_prefix_from_being_held_out_and_rule_out_full() {
    let balanced = "--set train.class_weights=balanced";
    let stored = Stored::new(&format!("{balanced} --set certify.kinds=[scout,twin,holdout]"));
    let split = nonvac::run::FinishedRun::open(stored.sandbox.path("run")).unwrap().split().unwrap();
    assert!(!split.held_out[..900].contains(&true));
    stored.verify("--replay").exits(0);
    stored.sandbox.nonvac(&format!("run e.toml {balanced} --set certify.kinds=full")).exits(2).notes("class weights");

    let forged = |change: fn(&mut Value)| stored.change_record(|record| edit(record, Kind::Twin, change));
    forged(|it| it["by_class"]["0"] = 0.01.into()).fails_on("twin.by_class");
    forged(|it| it["class_evidence"]["0"]["unsure"] = 0.into()).fails_on("twin.class_evidence, twin.by_class");
    stored.change_record(|record| record.confusion.as_mut().unwrap().cells[0].2 += 1).fails_on("record.confusion");
}

#[test]
fn one_runs_page_has_the_guarantee_and_a_command_that_verifies_it() {
    let sandbox = with_loans();
    let record = &sandbox.nonvac(&format!("{FIT} --json")).exits(0).json_lines()[0];
    let id = record["id"].as_str().unwrap();
    sandbox.nonvac(&format!("report runs/{id} --to pages")).exits(0).prints(&format!("{id}.html"));
    let page = fs::read_to_string(sandbox.path(&format!("pages/{id}.html"))).unwrap();
    let hash = record["provenance"]["data_hash"].as_str().unwrap();
    for part in ["true error is at most", "always guessing", "sensitivity", "6000 test rows", "=&lt;b&gt;bad", hash] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<b>") && !page.contains(sandbox.path("").to_str().unwrap()));
    let command = page.rsplit("<code>nonvac ").next().unwrap();
    sandbox.nonvac(&command.split("</code>").next().unwrap().replace("&#39;", "")).exits(0).prints("passes all");
}

#[test]
fn predictions_keep_columns_as_text_and_give_probabilities() {
    let sandbox = with_loans();
    let id = sandbox.nonvac(&format!("{FIT} --json")).exits(0).json_lines()[0]["id"].as_str().unwrap().to_owned();
    sandbox.write("new.csv", "age,key,debt,prediction\n0.50,007,-3,x\n1,\"=1+1, b\",-2,y\n");
    let predict = |options: &str| sandbox.nonvac(&format!("predict runs/{id} new.csv {options}"));
    predict("--keep key --keep prediction").exits(2).notes("two columns would be called");
    predict("--keep kye").exits(2).notes("no such column");

    sandbox.write("new.csv", "age,key,debt\n0.50,007,-3\n1,\"=1+1, b\",-2\n");
    assert_eq!(
        predict("--keep key --keep age").exits(0).stdout,
        "key,age,prediction\n007,0.50,good\n\"'=1+1, b\",1,good\n"
    );
    let printed = predict("--keep key --probabilities").exits(0).stdout;
    let lines: Vec<&str> = printed.lines().collect();
    assert_eq!(lines[0], "key,prediction,probability_=<b>bad,probability_good");
    let shares: Vec<f64> = lines[1].split(',').skip(2).map(|cell| cell.parse().unwrap()).collect();
    assert!(shares[1] > 0.9 && (shares[0] + shares[1] - 1.0).abs() < 2e-6);
}
