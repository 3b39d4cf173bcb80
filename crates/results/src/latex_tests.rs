//! Tables of the committed results, set by LaTeX itself.

use std::fs;
use std::process::Command;

use nonvac_bounds::Kind;
use nonvac_report::{Cell, Table, TableSpec};
use tempfile::TempDir;

use crate::repository::{Repository, root};

/// The lines of pdflatex's log that speak of something too large, or of a character that a font lacks.
fn complaints(table: &Table, points: u32) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let package = if table.spec.booktabs { r"\usepackage{booktabs}" } else { "" };
    let body = table.to_latex();
    let document = format!(
        "\\documentclass[{points}pt]{{article}}{package}\\tracingonline=1\\begin{{document}}\n{body}\\end{{document}}\n"
    );
    fs::write(folder.path().join("page.tex"), document).unwrap();
    let mut pdflatex = Command::new("pdflatex");
    let output = pdflatex.args(["-halt-on-error", "page.tex"]).current_dir(&folder).output().unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{log}");
    let is_complaint = |line: &&str| ["Overfull", "too large", "Missing character"].iter().any(|it| line.contains(it));
    log.lines().filter(is_complaint).map(str::to_owned).collect()
}

/// The example in `docs/figures.md`.
fn of_the_manual() -> TableSpec {
    let columns = ["data.source", "data.binary", "model.activation", "train.momentum", "margin_paid", "test_error"];
    let names = [("data.source", "Data"), ("data.source=mnist", "MNIST"), ("margin_paid", "Bound")];
    TableSpec {
        best: true,
        by: Some(Kind::Margin),
        columns: columns.map(str::to_owned).into(),
        names: names.into_iter().map(|(thing, name)| (thing.to_owned(), name.to_owned())).collect(),
        caption: Some("The best certificates".to_owned()),
        label: Some("tab:best".to_owned()),
        booktabs: true,
    }
}

#[test]
#[ignore = "needs pdflatex and booktabs"]
fn every_table_fits_the_page_of_an_article() {
    let repository = Repository::read(&root()).unwrap();
    let width = repository.results("width").unwrap();
    let table_one = repository.results("table-1").unwrap();
    let captioned = |best| TableSpec { best, caption: Some("Bounds".to_owned()), ..TableSpec::default() };
    let long = "WM%&_m/".repeat(20);
    let long_words = Table {
        columns: vec![long.clone(); 3],
        rows: vec![vec![Cell::Plain(long.as_str().into()); 3]; 12],
        void: vec![long.clone()],
        notes: vec![long.clone()],
        spec: captioned(false),
    };
    let tables = [
        Table::means(width),
        Table::best(table_one, None),
        Table::of(table_one, &of_the_manual()).unwrap(),
        Table::of(table_one, &captioned(true)).unwrap(),
        Table::of(table_one, &captioned(false)).unwrap(),
        Table::correlations(table_one, &captioned(false), &["margin.kappa".to_owned()], &[]).unwrap(),
        long_words,
    ];
    for (number, table) in tables.iter().enumerate() {
        for points in [10, 11, 12] {
            assert_eq!(complaints(table, points), [""; 0], "table {number} at {points} points");
        }
    }
}

/// A table with this text in every place that takes any.
fn saying(text: &str) -> Table {
    Table {
        columns: vec![text.to_owned()],
        rows: vec![vec![Cell::Plain(text.into())]],
        void: vec![text.to_owned()],
        notes: vec![text.to_owned()],
        spec: TableSpec { caption: Some(text.to_owned()), ..TableSpec::default() },
    }
}

#[test]
#[ignore = "needs pdflatex"]
fn every_character_that_draws_no_warning_is_set() {
    let characters = ('!'..='\u{2bff}').chain('\u{fb00}'..='\u{feff}').chain('\u{1d400}'..='\u{1d7ff}');
    let visible = characters.map(String::from).filter(|text| nonvac_experiment::one_line(text) == *text);
    let accepted: Vec<String> = visible.filter(|text| saying(text).latex_warning().is_none()).collect();
    assert!(accepted.len() > 600, "{}", accepted.len());
    for some in accepted.chunks(80) {
        let text = some.chunks(4).map(<[String]>::concat).collect::<Vec<_>>().join(" ");
        assert_eq!(complaints(&saying(&text), 10), [""; 0], "{text}");
    }
}
