//! Measured numbers as columns, and their rank correlations.

use nonvac_bounds::Kind;
use nonvac_experiment::{Quantity, Record, Results};
use nonvac_report::{Table, TableSpec};
use serde_json::{Value, json};

use crate::support::{FORMAT_1, Project, assert_mentions, record_of};

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn rows(table: &Table) -> Value {
    serde_json::from_str::<Value>(&table.to_json()).unwrap()["rows"].take()
}

#[test]
fn each_name_reads_its_own_field_of_the_record() {
    let mut stored: Value = serde_json::from_str(FORMAT_1).unwrap();
    stored["scout_test_error"] = json!(0.25);
    stored["twin_test_error"] = json!(0.125);
    let record: Record = serde_json::from_value(stored.clone()).unwrap();
    let field = |pointer: &str| stored.pointer(pointer).and_then(Value::as_f64).expect(pointer);
    let cost = |term: &str| {
        let terms = stored["certificates"]["margin"]["breakdown"].as_array().unwrap();
        terms.iter().find(|cost| cost["term"] == term).unwrap()["cost"].as_f64().unwrap()
    };
    for (name, value) in [
        ("margin", field("/certificates/margin/bound")),
        ("full.kappa", field("/certificates/full/kl")),
        ("margin.kl-term", cost("kl")),
        ("margin.unsure-term", cost("unsure")),
        ("stochastic-error", field("/certificates/coupled/stochastic_error")),
        ("stochastic-test-error", field("/certificates/coupled/stochastic_test_error")),
        ("test-error", field("/test_error")),
        ("prior-test-error", field("/prior_test_error")),
        ("scout-test-error", 0.25),
        ("twin-test-error", 0.125),
        ("train-error", field("/train_error")),
        ("gap", field("/test_error") - field("/train_error")),
        ("epochs", field("/epochs")),
        ("prior-epoch", field("/prior_epoch")),
    ] {
        let quantity = Quantity::named(&name.replace('-', "_"), &[]).unwrap();
        assert_eq!((quantity.to_string().as_str(), quantity.of(&record)), (name, Some(value)));
    }
    for absent in ["tangent", "holdout.kappa", "holdout.kl-term"] {
        assert_eq!(Quantity::named(absent, &[]).unwrap().of(&record), None, "{absent}");
    }
    for (slip, near) in [("copled", "coupled"), ("margin.kl", "margin.kl-term"), ("epoch", "epochs")] {
        assert_mentions(&Quantity::named(slip, &[Kind::Margin]).unwrap_err(), &[&format!("did you mean `{near}`?")]);
    }
}

/// Eight GELU runs with ties in every number, and eight SHEL runs that are all alike.
fn tied_results() -> Results {
    let project = Project::new("model.activation = ['gelu', 'shel']\ntrain.seed = [0, 1, 2, 3, 4, 5, 6, 7, 8]");
    let prior_errors = [900, 1200, 1200, 700, 1500, 900, 2000, 1100];
    let test_errors = [3, 5, 4, 4, 4, 2, 7, 3];
    let train_errors = [1, 3, 1, 2, 3, 0, 2, 3];
    for run in project.plan(&[]).runs().iter().filter(|run| run.config.train.seed < 8) {
        let at = if run.config.model.activation == "gelu" { run.config.train.seed as usize } else { 0 };
        let mut record = record_of(run, prior_errors[at]);
        record.test_error = Some(f64::from(test_errors[at]) / 10.0);
        record.train_error = f64::from(train_errors[at]) / 10.0;
        record.epochs = 20 - at as u32;
        project.store().finish(&record, &[]).unwrap();
    }
    project.results(&[])
}

#[test]
fn any_measured_number_can_be_a_column() {
    let results = tied_results();
    let spec =
        TableSpec { columns: words("gap epochs train_error margin.kappa margin.kl_term"), ..TableSpec::default() };
    let table = Table::of(&results, &spec).unwrap();
    assert!((rows(&table)[0]["gap"].as_f64().unwrap() - 0.2125).abs() < 1e-12);
    assert_eq!(table.rows[0][1].to_string(), "16.5 ± 2.4");
    let kappa = results.finished().next().unwrap().1.certificates[&Kind::Margin].kl().unwrap();
    assert!((rows(&table)[0]["margin.kappa"].as_f64().unwrap() - kappa).abs() < 1e-9);

    let best = Table::of(&results, &TableSpec { best: true, by: Some(Kind::Holdout), ..spec }).unwrap();
    assert_eq!(rows(&best)[0]["epochs"], 17.0);
    let absent = TableSpec { columns: words("tangent.kappa"), ..TableSpec::default() };
    assert_mentions(&Table::of(&results, &absent).unwrap_err(), &["no column `tangent.kappa`"]);
}

#[test]
fn correlations_are_scipys_tau_b_within_each_activation() {
    let table = Table::correlations(&tied_results(), &TableSpec::default(), &words("holdout epochs"), &[]).unwrap();
    let rows = rows(&table);
    // scipy.stats.kendalltau on the whole numbers, where the gap's ties are exact.
    for (row, field, tau) in [
        (0, "tau_with_test_error", 0.560_448_538_317_805),
        (0, "tau_with_gap", 0.209_060_502_501_773),
        (1, "tau_with_test_error", 0.077_151_674_981_046),
    ] {
        assert!((rows[row][field].as_f64().unwrap() - tau).abs() < 1e-12, "{}", rows[row]);
    }
    assert_eq!(
        [&rows[0]["number"], &rows[0]["runs"], &rows[0]["runs_declared"]],
        [&json!("holdout"), &json!(8), &json!(9)]
    );
    assert_eq!([&rows[2]["model.activation"], &rows[2]["tau_with_gap"]], [&json!("shel"), &Value::Null]);
    assert_mentions(&table.notes[0], &["Kendall", "no bound"]);
}

#[test]
fn a_correlation_that_the_runs_cannot_give_says_why() {
    let refusal = |file: &str, of: &str| {
        Table::correlations(&Project::new(file).results(&[]), &TableSpec::default(), &words(of), &[]).unwrap_err()
    };
    assert_mentions(&refusal("", "tangent"), &["no run of this experiment has `tangent`"]);
    assert_mentions(&refusal("", "margn"), &["did you mean `margin`?"]);
    assert_mentions(&refusal("data.source = 'a.csv'", ""), &["has `test-error`"]);
}
