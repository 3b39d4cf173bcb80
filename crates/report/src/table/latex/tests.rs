//! What text becomes in a LaTeX table. The tests of `nonvac-results` hand it to pdflatex.

use crate::table::{Cell, Table, TableSpec};

/// Five tables, each with the text in another place.
fn with_text(text: &str) -> [Table; 5] {
    let table = Table { columns: vec!["a".to_owned()], rows: vec![vec![Cell::Plain("b".into())]], ..Table::default() };
    [
        Table { columns: vec![text.to_owned()], ..table.clone() },
        Table { rows: vec![vec![Cell::Plain(text.into())]], ..table.clone() },
        Table { void: vec![text.to_owned()], ..table.clone() },
        Table { notes: vec![text.to_owned()], ..table.clone() },
        Table { spec: TableSpec { caption: Some(text.to_owned()), ..TableSpec::default() }, ..table },
    ]
}

#[test]
fn greek_letters_and_signs_become_commands_everywhere() {
    for table in with_text("σ≤10⁻³") {
        assert!(table.to_latex().contains(r"$\sigma$$\leq$10$^{-}$$^{3}$"), "{}", table.to_latex());
    }
    let greek = ('α'..='ω').chain('Α'..='Ρ').chain('Σ'..='Ω');
    for table in with_text(&greek.chain("≥≠≈×−→∞√∑∈‖ℓ₂ą«".chars()).collect::<String>()) {
        assert!(table.to_latex().is_ascii() && table.latex_warning().is_none(), "{}", table.to_latex());
    }
}

#[test]
fn a_character_that_stops_pdflatex_is_named_and_kept() {
    for (text, named) in [("数据", "数 (U+6570)"), ("да", "U+0434"), ("כן", "U+05DB"), ("e\u{301}", "U+0301")] {
        for table in with_text(text) {
            assert!(table.latex_warning().unwrap().contains(named) && table.to_latex().contains(text), "{text}");
        }
    }
    assert!(with_text("абвгдежаб")[0].latex_warning().unwrap().contains("(U+0434), and 2 more."));
    assert!(with_text("Größe, café – 5 €").iter().all(|table| table.latex_warning().is_none()));
}

#[test]
fn a_setting_has_the_fewest_digits_that_tell_its_values_apart() {
    let rows = [0.25, 0.1 + 0.2].map(|value| vec![Cell::Plain(value.into())]).into();
    let latex = Table { columns: vec!["data.relabel".to_owned()], rows, ..Table::default() }.to_latex();
    assert!(latex.contains("0.25 \\\\\n0.3 \\\\\n"), "{latex}");
}

#[test]
fn only_a_hyphen_that_starts_a_number_is_a_minus_sign() {
    assert_eq!(super::text::escape("-0.5 (-0.7 to -0.4)"), "$-$0.5 ($-$0.7 to $-$0.4)");
    assert_eq!(super::text::escape("CIFAR-10 1e-5 -x"), "CIFAR-10 1e-5 -x");
}
