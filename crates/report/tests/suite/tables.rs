//! Tables, and their four forms.

use nonvac_bounds::{ActivationFacts, Kind};
use nonvac_core::Concern;
use nonvac_experiment::{Experiment, Record, Results, Standalone, State};
use nonvac_report::{Cell, Table, TableSpec};
use serde_json::{Value, json};

use crate::support::{Project, assert_mentions, plan_of, record_of};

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
    project.store().fail(&project.plan(&[]).runs()[8], "diverged").unwrap();
    // These bounds do not follow from their evidence, so they would not pass through a store.
    let mut results = project.results(&[]);
    for (index, bound) in [(0, 0.200_000_1), (1, 0.300_000_1), (2, 0.400_000_1), (4, 1.0)] {
        let mut record = record_of(&results.entries()[index].run, 2000);
        let mut edited = json!(record.certificates[&Kind::Full]);
        edited["bound"] = bound.into();
        record.certificates.insert(Kind::Full, serde_json::from_value(edited).unwrap());
        record.converged = index != 4;
        results.settle(index, State::Finished(Box::new(record)));
    }
    let table = Table::means(&results);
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
fn no_bound_pays_for_a_choice_among_runs_that_nobody_declared() {
    let project = Project::new("train.seed = [0, 1]");
    for run in project.plan(&[]).runs() {
        let standalone = serde_json::to_vec(&Standalone { facts: run.facts.clone(), chosen: Vec::new() }).unwrap();
        project.store().finish(&record_of(run, 2000), &[(Standalone::FILE, standalone)]).unwrap();
    }
    let (_, results) = Results::of_standalone_runs(&project.store(), &[]).unwrap();
    let table = Table::best(&results, None);
    assert!(first_row(&table)["coupled"].is_f64() && first_row(&table)["coupled_paid"].is_null());
    assert_mentions(&table.notes[0], &["No experiment file declared", "none holds"]);
}

#[test]
fn without_a_file_the_paid_bound_comes_with_its_condition() {
    let experiment = Experiment::read(None, &["train.seed=[3, 4]".to_owned()], &ActivationFacts::PAPER).unwrap();
    let results = Results::gather(&experiment, &plan_of(&experiment).unwrap(), &Project::new("").store()).unwrap();
    let note = Table::best(&results, None).notes.remove(0);
    assert_mentions(&note, &["No experiment file declared", "10 certificates", "only if you fixed them all"]);
    assert!(!note.contains("holds after"), "{note}");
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
                &["at most twice as often", "does not agree with it in 1 of 2 runs", "identically distributed"],
            );
        }
    }
}

#[test]
fn a_users_text_stays_text() {
    let text = "=a|<b>_&%\\input{x}\n\u{1b}\",";
    let table = Table { columns: vec!["a_b".into()], rows: vec![vec![Cell::Plain(text.into())]], ..Table::default() };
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

fn spec(columns: &[&str], names: &[(&str, &str)]) -> TableSpec {
    TableSpec {
        columns: columns.iter().map(|&column| column.to_owned()).collect(),
        names: names.iter().map(|&(thing, name)| (thing.to_owned(), name.to_owned())).collect(),
        ..TableSpec::default()
    }
}

#[test]
fn a_table_for_a_paper_has_chosen_columns_names_a_caption_and_booktabs() {
    let project = Project::new("data.source = ['mnist', 'fashion']\ntrain.momentum = [0.9, 0]");
    finish(&project, 0, |record| record.test_error = Some(0.04));
    let names =
        [("data.source", "Data"), ("data.source=mnist", "Digits"), ("train.momentum=0", "none"), ("margin", "Ours")];
    let spec = TableSpec {
        caption: Some("100% of A&B".into()),
        label: Some("tab:a".into()),
        booktabs: true,
        ..spec(&["test-error", "data.source", "train.momentum", "margin"], &names)
    };
    let table = Table::of(&project.results(&[]), &spec).unwrap();
    assert_eq!(table.columns, ["test error", "Data", "train.momentum", "Ours"]);
    assert_eq!(column(&table, "Data"), ["Digits", "Digits", "fashion", "fashion"]);
    assert_eq!(column(&table, "train.momentum"), ["0.9", "none"].repeat(2));
    let latex = table.to_latex();
    assert_mentions(&latex, &["\\caption{100\\% of A\\&B}\n\\label{tab:a}", "\\midrule\n0.040 & Digits", "Ours 96.5"]);
    assert_mentions(&latex, &["& Fashion-MNIST &"]);
    assert!(!latex.contains("hline") && !latex.contains("coupled"));
}

#[test]
fn a_latex_table_that_is_split_keeps_every_cell_once_beside_its_row() {
    let cell = |row: usize, column: usize| Cell::Plain(format!("cell{row}x{column}y").into());
    let rows = (0..100).map(|row| (0..20).map(|column| cell(row, column)).collect()).collect();
    let columns = (0..19).map(|column| format!("c{column}")).chain(["train.stop_loss".to_owned()]).collect();
    let latex = Table { columns, rows, ..Table::default() }.to_latex();
    for (row, column) in (0..100).flat_map(|row| (0..20).map(move |column| (row, column))) {
        let cell = cell(row, column).to_string();
        let lines: Vec<&str> = latex.lines().filter(|line| line.contains(&cell)).collect();
        assert!(matches!(lines[..], [line] if line.starts_with(&format!("{} & ", row + 1)) && line.len() < 110));
    }
    assert!(latex.split("\\hline").all(|piece| piece.lines().count() < 45));
    assert_mentions(&latex, &["& stop loss \\\\"]);
}

#[test]
fn a_table_that_hides_the_paid_bound_says_that_none_holds() {
    let results = Project::new("train.seed = [0, 1]").results(&[]);
    let first_note =
        |columns| Table::of(&results, &TableSpec { best: true, ..spec(columns, &[]) }).unwrap().notes.remove(0);
    assert_mentions(&first_note(&["coupled"]), &["none holds"]);
    assert_mentions(&first_note(&["coupled_paid"]), &["Only \"coupled paid\" holds"]);
}

#[test]
fn best_ranks_by_tangent_where_it_was_asked_for() {
    let results = Project::new("certify.kinds = ['coupled', 'twin', 'tangent']").results(&[]);
    assert_eq!(Table::best(&results, None).columns[1..5], ["tangent", "tangent paid", "twin", "coupled"]);
}

#[test]
fn a_choice_that_does_not_fit_the_runs_says_why() {
    let results = Project::new("model.width = [1, 2]").results(&[]);
    let labelled = |label: &str| TableSpec { label: Some(label.into()), ..TableSpec::default() };
    for (spec, message) in [
        (spec(&["tangent"], &[]), "no column `tangent`; this table has model.width, seeds, margin,"),
        (spec(&[], &[("margn", "a")]), "did you mean `margin`?"),
        (spec(&[], &[("model.width=3", "a")]), "no run has that value"),
        (spec(&[], &[("margin", "a"), ("full", "a")]), "two columns would be called `a`"),
        (labelled("a}\\input{b"), "must consist of"),
        (labelled("a"), "needs a caption"),
    ] {
        assert_mentions(&Table::of(&results, &spec).unwrap_err(), &[message]);
    }
}

#[test]
fn a_stored_concern_decides_whatever_the_words() {
    let project = Project::new("model.width = [1, 2]");
    for (run, concern, text) in
        [(0, Concern::Mistake, "certificates that rest on them are void"), (1, Concern::Copies, "No")]
    {
        finish(&project, run, |record| (record.warnings, record.concerns) = (vec![text.to_owned()], vec![concern]));
    }
    let table = Table::of(&project.results(&[]), &spec(&["margin"], &[])).unwrap();
    assert_eq!(column(&table, "margin").iter().map(|cell| cell == "withheld").collect::<Vec<_>>(), [false, true]);
}

#[test]
fn reasons_that_differ_only_in_their_figures_are_given_once() {
    let project = Project::new("model.width = [1, 2, 3]");
    let causes = ["12 rows repeat", "300 rows repeat", "The rows are sorted"];
    for (run, cause) in causes.into_iter().enumerate() {
        finish(&project, run, |record| {
            record.warnings = vec![format!("{cause}, so certificates that rest on them are void")]
        });
    }
    let table = Table::of(&project.results(&[]), &spec(&["margin"], &[])).unwrap().to_markdown();
    assert_eq!(causes.map(|cause| table.contains(cause)), [true, false, true], "{table}");
    assert_eq!(table.matches("Other runs have this reason too").count(), 1);
}

#[test]
fn no_choice_of_columns_hides_a_void_or_claimed_run() {
    let project = Project::new("data.source = ['mnist', 'fashion']\nmodel.width = [1, 2]");
    finish(&project, 0, |_| ());
    finish(&project, 2, |record| {
        record.warnings = (0..9).map(|column| format!("Column {column} looks like an id")).collect();
        record.warnings.push("Rows repeat, so certificates that rest on them are void".to_owned());
    });
    let table = Table::of(&project.results(&[]), &spec(&["margin"], &[])).unwrap();
    assert_eq!(column(&table, "margin")[1..], ["–", "withheld", "–"]);
    let warning = "On fashion: WITHHELD (margin";
    assert!(table.to_markdown().starts_with(&format!("> **{warning}")));
    assert!(table.to_latex().split("tabular").next().unwrap().contains(&format!("\\textbf{{{warning}")));
    assert!(table.to_csv().contains(warning) && table.to_json().contains(warning));

    let project = Project::new(format!("certify = {{ kinds = ['holdout'], claim = '{}' }}", "a".repeat(64)));
    finish(&project, 0, |record| {
        record.certificates.values_mut().for_each(|certificate| {
            *certificate = certificate.clone().resting_on(&[nonvac_bounds::PRIOR_IS_INDEPENDENT])
        });
    });
    let table = Table::best(&project.results(&[]), Some(Kind::Holdout));
    assert_eq!(column(&table, "caveat"), ["claimed"]);
    assert_mentions(&table.notes.join(" "), &["trained elsewhere", "holdout is about the prefix net"]);
}
