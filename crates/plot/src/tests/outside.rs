//! Models and bounds from outside nonvac, in tables, figures and the report.

use nonvac_bounds::{
    ActivationFacts, Declaration, Evidence, Kind, Ledger, Reference, Stages, Subject, Term, Theorem, Unseen,
};
use nonvac_experiment::{Registry, Run, State};
use nonvac_report::{Table, TableSpec};
use serde_json::Value;

use super::figures::words;
use super::{Fixture, made_up};

const NOTE: &str = "‡ my-bound rests on its author's theorem, which nonvac has not checked. It also assumes: smooth.";
const GRID: &str = "model.name = ['dense', 'conv']\ntrain.seed = [0, 1]\ncertify.kinds = ['holdout', 'my-bound']\n";

/// Hoeffding's bound on 5,000 rows with this error.
struct Hoeffding(f64);

impl Theorem for Hoeffding {
    fn stages(&self, ledger: &mut Ledger) -> Stages {
        let delta = ledger.spend("rows", 0.05).into_inner();
        vec![(Term::Errors, self.0), (Term::Confidence, self.0 + (-delta.ln() / 10_000.0).sqrt())]
    }

    fn measurements(&self) -> Vec<(&'static str, f64)> {
        vec![("kl", 1000.0 * self.0)]
    }
}

/// The outside bound is lowest at seed 1, and every other at seed 0.
fn fixture(toml: &str) -> Fixture {
    let declaration = Declaration::new("my-bound", 1, Subject::Prior, Reference::Prefix).assuming("smooth");
    let mut registry = Registry::new(&ActivationFacts::PAPER);
    registry.add_model("conv", 3).unwrap();
    registry.add_bound(declaration.clone()).unwrap();
    Fixture::knowing(&registry, toml, |run: &Run| {
        let seed = run.config.train.seed as usize;
        let mut record = made_up::record(run, [0.04, 0.05][seed]);
        let evidence = Evidence::outside(declaration.clone(), &Hoeffding([0.2, 0.1][seed]), Unseen::new(5000, 1), None);
        record.certificates.insert(declaration.kind().unwrap(), evidence.unwrap().certify());
        State::Finished(Box::new(record))
    })
}

#[test]
fn the_best_run_by_an_outside_bound_pays_and_is_marked() {
    let results = fixture(GRID).results;
    let table = Table::best(&results, Some(Kind::outside("my-bound").unwrap()));
    assert_eq!(
        table.columns.iter().filter(|name| name.ends_with('‡')).collect::<Vec<_>>(),
        ["my-bound‡", "my-bound paid‡"]
    );
    let rows = serde_json::from_str::<Value>(&table.to_json()).unwrap()["rows"].take();
    assert_eq!([&rows[0]["model.name"], &rows[1]["model.name"]], ["dense", "conv"]);
    // Four runs of two kinds: δ is 0.05 / 8.
    let paid = 0.1 + (160_f64.ln() / 10_000.0).sqrt();
    assert!((0.0..2e-6).contains(&(rows[1]["my-bound_paid"].as_f64().unwrap() - paid)), "{rows}");
    assert_eq!(rows[1]["train.seed"], 1);
    assert!(table.notes.iter().any(|note| note.starts_with("my-bound is about the prefix net")));
    assert!(Table::best(&results, None).columns.contains(&"holdout paid".to_owned()));
}

#[test]
fn no_table_shows_a_number_of_an_outside_bound_without_its_note() {
    let results = fixture(GRID).results;
    let only = |column: &str| TableSpec { columns: vec![column.to_owned()], ..TableSpec::default() };
    let usual = TableSpec::default();
    let number = ["my-bound.kappa".to_owned()];
    for table in [
        Table::of(&results, &usual),
        Table::of(&results, &only("my_bound")),
        Table::of(&results, &only("my-bound.errors_term")),
        Table::of(&results, &TableSpec { best: true, by: Kind::outside("my-bound").ok(), ..only("test_error") }),
        Table::correlations(&results, &usual, &[], &[]),
        Table::correlations(&results, &usual, &["epochs".to_owned()], &number),
    ] {
        let table = table.unwrap();
        for text in [table.to_markdown(), table.to_csv(), table.to_json()] {
            assert!(text.contains(NOTE) && text.contains("conv (version 3)"), "{text}");
            assert!(!table.to_latex().contains('‡') && table.to_latex().matches("ddagger").count() >= 2);
        }
    }
    assert!(!Table::of(&results, &only("holdout")).unwrap().to_markdown().contains('‡'));
}

#[test]
fn a_figure_marks_an_outside_bound_on_either_axis() {
    let figure = "[[figure]]\nname = 'a'\n";
    for (toml, label) in [
        (GRID.to_owned(), "my-bound bound‡"),
        (format!("certify.kinds = ['coupled', 'my-bound']\n{figure}x = 'train.seed'"), "my-bound bound‡ (left)"),
        (format!("{GRID}{figure}x = 'my-bound'\nseries = ['test-error']"), "my-bound bound‡"),
        (format!("{GRID}{figure}x = 'test-error'\nseries = ['my-bound.kappa']"), "my-bound κ‡"),
    ] {
        let fixture = fixture(&toml);
        let chart = fixture.chart();
        assert!(words(&chart).contains(&label.to_owned()), "{:?}", words(&chart));
        assert!(chart.notes().contains(&NOTE.to_owned()), "{toml}");
    }
    let notes = fixture(GRID).chart().notes().join(" ");
    assert!(notes.contains("my-bound bound is about the prefix net") && notes.contains("conv (version 3)"), "{notes}");
}

#[test]
fn the_report_marks_an_outside_bound_in_every_part() {
    let fixture = fixture(GRID);
    let page = crate::page::page(&fixture.experiment, &fixture.results).unwrap();
    let parts: Vec<&str> = page.split("<h2").collect();
    for (part, label) in
        [(1, "my-bound bound‡"), (2, "<th>my-bound‡"), (3, "<h3>my-bound‡ 0.168"), (3, "<th>my-bound‡")]
    {
        assert!(parts[part].contains(label) && parts[part].contains(&NOTE.replace('\'', "&#39;")), "{label}");
    }
    assert!(!page.contains("<th>my-bound<"));
}
