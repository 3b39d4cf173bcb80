//! What `fit` does with little memory.

use rand::RngExt;

use crate::fit_inputs::BRIEF;
use crate::fixtures::seeded;
use crate::support::{Ran, Sandbox};

/// `columns` of 256 categories each, and a column of numbers up to `largest`.
fn categories(rows: usize, columns: usize, largest: f64) -> String {
    let mut random = seeded(1);
    let mut text: String = (0..columns).map(|column| format!("c{column},")).collect();
    text += "size,label\n";
    for row in 0..rows {
        text.extend((0..columns).map(|_| format!("w{},", random.random_range(0..256))));
        text += &format!("{:.3},{}\n", random.random_range(0.0..largest), ["a", "b"][row % 2]);
    }
    text
}

fn fit_within(megabytes: usize, table: String, options: &str) -> Ran {
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", table);
    let limited = format!("ulimit -d {} && exec \"$@\"", megabytes * 1000);
    let arguments = format!("fit table.csv --threads 2 {options}");
    Ran::of(&mut sandbox.command_under(&["sh", "-c", &limited, "sh"], &arguments))
}

#[test]
fn memory_is_judged_after_encoding() {
    for (rows, columns) in [(2000, 100), (20_000, 40)] {
        fit_within(600, categories(rows, columns, 1.0), BRIEF).exits(0).prints("data.standardise=false");
    }
    fit_within(600, categories(2000, 100, 1e5), BRIEF).exits(1).notes("GB of memory").notes("data.standardise=false");
}

#[test]
fn the_pilots_trials_wait_for_each_other_where_memory_is_short() {
    let options = "--set train.max_epochs=1 --set train.learning_rate=0.01 --set data.standardise=true";
    let table = categories(1500, 40, 1.0);
    let tight = fit_within(450, table.clone(), options).exits(0);
    let ample = fit_within(8000, table, options).exits(0);
    // The first line names the sandbox.
    assert_eq!(tight.stdout.split_once('\n').unwrap().1, ample.stdout.split_once('\n').unwrap().1);
}

#[test]
fn the_pilot_does_not_standardise_more_features_than_dense_rows_can_have() {
    let options = format!("{BRIEF} --set model.width=4");
    fit_within(8000, categories(2000, 300, 1e5), &options).exits(0).prints("data.standardise=false");
}
