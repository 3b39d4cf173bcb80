//! Granulated τ and the intervals, on a table that can be checked by eye. The expected values are SciPy's `kendalltau`.

use nonvac_experiment::Results;
use nonvac_report::{Table, TableSpec};
use serde_json::{Value, json};

use crate::support::{Project, assert_mentions, record_of};

const GRID: &str = "model.width = [1, 2, 3]\ntrain.max_epochs = [1, 2]\ncertify.measures = ['distance']\n";

/// By epochs, then by width, then by seed. The comments give the means over seeds.
const DISTANCES: [[[u32; 2]; 3]; 2] = [
    [[1, 3], [4, 4], [5, 7]], // 2, 4, 6
    [[2, 2], [4, 4], [9, 7]], // 2, 4, 8
];
const ERRORS_IN_100: [[[u32; 2]; 3]; 2] = [
    [[30, 32], [20, 20], [25, 19]], // 31, 20, 22
    [[10, 30], [21, 19], [15, 17]], // 20, 20, 16
];

fn results(seeds: &str) -> Results {
    let project = Project::new(format!("{GRID}train.seed = {seeds}"));
    for run in project.plan(&[]).runs() {
        let (model, train) = (&run.config.model, &run.config.train);
        let value =
            |table: [[[u32; 2]; 3]; 2]| table[train.max_epochs as usize - 1][model.width - 1][train.seed as usize];
        let mut record = record_of(run, 900);
        record.test_error = Some(f64::from(value(ERRORS_IN_100)) / 100.0);
        record.measures.insert("distance".to_owned(), Some(value(DISTANCES).into()));
        project.store().finish(&record, &[]).unwrap();
    }
    project.results(&[])
}

type Make = fn(&Results, &TableSpec, &[String], &[String]) -> Result<Table, String>;

fn table(make: Make, seeds: &str) -> Table {
    make(&results(seeds), &TableSpec::default(), &["distance".to_owned()], &["test-error".to_owned()]).unwrap()
}

fn rows(table: &Table) -> Value {
    serde_json::from_str::<Value>(&table.to_json()).unwrap()["rows"].take()
}

fn assert_tau(row: &Value, expected: [f64; 3]) {
    for (suffix, expected) in ["", "_low", "_high"].into_iter().zip(expected) {
        let found = row[format!("tau_with_test_error{suffix}")].as_f64().unwrap();
        assert!((found - expected).abs() < 1e-12, "{suffix} is not {expected} in {row}");
    }
}

/// Two seeds can be drawn in three ways, each with a chance of a quarter or more. So an interval runs from the least of
/// those three figures to the greatest.
#[test]
fn each_setting_gets_the_mean_tau_of_its_groups_after_the_seeds_are_averaged() {
    let table = table(Table::granulated, "[0, 1]");
    let rows = rows(&table);
    let counts = |row: usize| json!([rows[row]["setting"], rows[row]["groups"], rows[row]["left_out_for_test_error"]]);

    // Along the width the two groups have −1/3 and, with its tie, −√(2/3).
    assert_eq!(counts(0), json!(["model.width", 2, 0]));
    assert_tau(&rows[0], [-0.574_914_957_130_529_6, -1.0, 0.0]);
    // Along the epochs the distance varies only at width 3.
    assert_eq!(counts(1), json!(["train.max_epochs", 3, 2]));
    assert_tau(&rows[1], [-1.0, -1.0, 1.0]);
    assert_eq!(counts(2), json!(["mean", null, null]));
    assert_tau(&rows[2], [-0.787_457_478_565_264_8, -0.787_457_478_565_264_8, 0.0]);
    assert_eq!(counts(3), json!(["worst", null, null]));
    assert_tau(&rows[3], [-1.0; 3]);
    assert_mentions(&table.to_latex(), &["epochs", "0.57"]);
}

#[test]
fn plain_tau_has_an_interval_only_with_several_seeds() {
    let both = table(Table::correlations, "[0, 1]");
    assert_tau(&rows(&both)[0], [-0.430_119_444_720_736_4, -0.741_249_316_661_101_3, -0.138_013_111_868_470_84]);
    assert_mentions(&both.to_markdown(), &["-0.43 (-0.74 to -0.14)"]);

    let one = rows(&table(Table::correlations, "[1]"));
    assert!((one[0]["tau_with_test_error"].as_f64().unwrap() + 0.741_249_316_661_101_3).abs() < 1e-12);
    assert_eq!(one[0]["tau_with_test_error_low"], Value::Null);
}

#[test]
fn runs_that_differ_only_in_their_seeds_have_no_granulated_tau() {
    let results = Project::new("train.seed = [0, 1]").results(&[]);
    assert_mentions(&Table::granulated(&results, &TableSpec::default(), &[], &[]).unwrap_err(), &["swept setting"]);
}

#[test]
fn a_measure_keeps_four_digits_at_any_size() {
    for (value, shown) in [(0.0, "0"), (1.234_56e-7, "1.235e-7"), (-0.012_345_6, "-0.01235"), (9.999_99, "10.00")] {
        assert_eq!(nonvac_report::wording::measure(value, 4), shown);
    }
    assert_eq!([54_321.9, 3.2e15].map(|value| nonvac_report::wording::measure(value, 4)), ["54320", "3.200e15"]);
}
