//! Tables, and their four forms.

use nonvac_bounds::Kind;
use nonvac_experiment::{Cell, Record, Table};
use serde_json::{Value, json};

use crate::support::{Project, assert_mentions, record_of};

fn finish(project: &Project, index: usize, change: impl FnOnce(&mut Record)) {
    let mut record = record_of(&project.plan(&[]).runs()[index], 2000);
    change(&mut record);
    project.store().finish(&record, &[]).unwrap();
}

fn column(table: &Table, heading: &str) -> Vec<String> {
    let column = table.columns.iter().position(|name| name == heading).unwrap();
    table.rows.iter().map(|row| row[column].to_string()).collect()
}

fn first_row(table: &Table) -> Value {
    serde_json::from_str::<Value>(&table.to_json()).unwrap()["rows"][0].take()
}

#[test]
fn means_are_over_finished_seeds_and_rounded_up() {
    let project = Project::new("model.width = [1, 2, 3]\ntrain.seed = [0, 1, 2]\ncertify.kinds = ['full']");
    for (index, bound) in [(0, 0.200_000_1), (1, 0.300_000_1), (2, 0.400_000_1), (4, 1.0)] {
        finish(&project, index, |record| {
            let mut edited = serde_json::json!(record.certificates[&Kind::Full]);
            edited["bound"] = bound.into();
            record.certificates.insert(Kind::Full, serde_json::from_value(edited).unwrap());
            record.converged = index != 4;
        });
    }
    project.store().fail(&project.plan(&[]).runs()[8], "diverged").unwrap();
    let table = Table::means(&project.results(&[]));
    assert_eq!(column(&table, "full"), ["0.301 ± 0.100", "1.000 (vacuous)", "–"]);
    assert_eq!(column(&table, "seeds"), ["3 of 3", "1 of 3", "0 of 3"]);
    assert_eq!(column(&table, "not converged"), ["0", "1", "0"]);
    assert_mentions(&table.notes.join(" "), &["5 runs without a result, of which 1 failed", "full 96.5%"]);
    assert_eq!((&first_row(&table)["full"], &first_row(&table)["full_vacuous"]), (&json!(0.300_001), &json!(false)));
}

#[test]
fn the_best_run_pays_for_every_declared_certificate() {
    let project = Project::new(
        "model = { activation = ['gelu', 'shel'], width = [1, 2] }\ntrain.seed = [0, 1]\ncertify.kinds = ['holdout', 'margin']",
    );
    let runs = project.plan(&[]).runs().to_vec();
    for (index, errors) in [(0, 1200), (2, 1000), (3, 1100)] {
        project.store().finish(&record_of(&runs[index], errors), &[]).unwrap();
    }
    // Narrowing the file after the fact makes the choice no cheaper.
    for overrides in [&[][..], &["model.activation=gelu"]] {
        let row = first_row(&Table::best(&project.results(overrides), Some(Kind::Holdout)));
        assert_eq!([&row["model.width"], &row["train.seed"], &row["id"]], [&json!(2), &json!(0), &json!(runs[2].id)]);
        // SciPy's beta.isf(0.035 / 4001 / compared, 1001, 23000), for 1 and for 8 runs × 2 kinds, rounded up.
        assert_eq!([&row["holdout"], &row["holdout_paid"]], [&json!(0.047_472), &json!(0.048_287)]);
    }
    assert_eq!(column(&Table::best(&project.results(&[]), Some(Kind::Holdout)), "holdout paid"), ["0.049", "–"]);
}

#[test]
fn best_has_the_rows_of_the_papers_table() {
    let file = "data.source = ['mnist', 'fashion']\nmodel.width = [1, 2]\ntrain.learning_rate = [0.1, 0.01]\n\
                [[case]]\n[[case]]\ntrain.momentum = 0\ntrain.batch_size = 1000";
    let table = Table::best(&Project::new(file).results(&[]), None);
    assert_eq!(column(&table, "data.source"), ["mnist", "fashion"].repeat(2));
    assert_eq!(column(&table, "train.momentum"), ["0.9", "0.9", "0.0", "0.0"]);
    assert_eq!(column(&table, "coupled paid"), ["–"; 4]);
}

#[test]
fn every_form_states_the_assumption_and_its_check() {
    let project = Project::new("train.seed = [0, 1]");
    finish(&project, 0, |_| ());
    finish(&project, 1, |record| record.test_error = Some(0.9));
    for table in [Table::means(&project.results(&[])), Table::best(&project.results(&[]), None)] {
        for text in [table.to_markdown(), table.to_latex(), table.to_csv(), table.to_json()] {
            assert_mentions(
                &text,
                &["at most twice as often", "CONTRADICTS it in 1 of 2 runs", "identically distributed"],
            );
        }
    }
}

#[test]
fn a_users_text_stays_text() {
    let text = "=a|<b>_&%\\input{x}\n\u{1b}\",";
    let table = Table { columns: vec!["a_b".into()], rows: vec![vec![Cell::Plain(text.into())]], notes: Vec::new() };
    assert_mentions(&table.to_markdown(), &["| a_b ", r#"| =a\|\<b\>\_\&%\\input{x}\\n\\u{1b}", |"#]);
    assert_mentions(&table.to_latex(), &[r"a\_b \\", r"=a$|$$<$b$>$\_\&\%\textbackslash{}input\{x\}"]);
    assert_eq!(table.to_csv(), "a_b,notes\n\"'=a|<b>_&%\\input{x}\\n\\u{1b}\"\",\",\n");
    assert_eq!(first_row(&table)["a_b"], text);
}

#[test]
fn labels_leave_out_the_folder_that_all_data_shares() {
    let results =
        Project::new("[[case]]\ndata.source = 'd/x/a.csv'\n[[case]]\ndata.source = 'd/b.csv'\ntrain.seed = 1")
            .results(&[]);
    assert_eq!(results.label(&results.entries()[0].run), "data.source=x/a.csv train.seed=0");
}
