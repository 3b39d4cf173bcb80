//! A table as Markdown, CSV or JSON. Whatever a setting or a warning holds stays text in each.

use std::collections::HashSet;

use nonvac_bounds::round_up;
use nonvac_experiment::{one_line, plain, safe_json};
use serde_json::{Map, Value, json};

use super::cell::{Cell, Spread};
use super::content::Table;
use crate::caveats::AUTHORS_MARK;
use crate::wording::spreadsheet_text;

impl Table {
    /// A Markdown table, aligned so that it also reads well as it is.
    pub fn to_markdown(&self) -> String {
        let headings = self.columns.iter().map(|heading| markdown(&one_line(heading))).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(|cell| markdown(&cell.to_string())).collect());
        let lines: Vec<Vec<String>> = [headings].into_iter().chain(rows).collect();
        let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        let mut text = String::new();
        text.extend(self.spec.caption.iter().map(|caption| format!("Table: {}\n\n", markdown(&one_line(caption)))));
        text.extend(self.void.iter().map(|warning| format!("> **{}**\n\n", markdown(warning))));
        for line in lines[..1].iter().chain([&rule]).chain(&lines[1..]) {
            text.extend(line.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} ")));
            text.push_str("|\n");
        }
        text.push('\n');
        text.extend(self.notes.iter().map(|note| format!("- {}\n", markdown(&one_line(note)))));
        text
    }

    /// One header line and one line for each row. A CSV file has no room under it, so the notes are a last column.
    pub fn to_csv(&self) -> String {
        let rows: Vec<_> = self.rows.iter().map(|row| self.fields(row)).collect();
        let names = rows.first().into_iter().flatten().map(|(name, _)| spreadsheet_text(name));
        let mut lines = vec![names.chain(["notes".to_owned()]).collect::<Vec<_>>()];
        let notes = one_line(&self.void_and_notes().join(" "));
        lines
            .extend(rows.iter().map(|row| row.iter().map(|field| csv_text(&field.1)).chain([notes.clone()]).collect()));
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        lines.iter().try_for_each(|line| writer.write_record(line)).expect("writing to memory succeeds");
        String::from_utf8_lossy(&writer.into_inner().expect("writing to memory succeeds")).into_owned()
    }

    /// An object with `rows`, named as in the CSV form, and `notes`. The warnings in `void` lead the notes too.
    pub fn to_json(&self) -> String {
        let rows: Vec<Map<_, _>> = self.rows.iter().map(|row| self.fields(row).into_iter().collect()).collect();
        safe_json(&format!("{:#}\n", json!({ "rows": rows, "void": self.void, "notes": self.void_and_notes() })))
    }

    /// A name that two fields of the CSV and JSON forms would share, so that one would be lost.
    pub(super) fn repeated_field(&self) -> Option<String> {
        let mut seen = HashSet::new();
        self.fields(self.rows.first()?).into_iter().map(|(name, _)| name).find(|name| !seen.insert(name.clone()))
    }

    fn void_and_notes(&self) -> Vec<&str> {
        self.void.iter().chain(&self.notes).map(String::as_str).collect()
    }

    /// A row as one named value for each number in it.
    fn fields(&self, row: &[Cell]) -> Vec<(String, Value)> {
        let mut fields = Vec::new();
        for (column, (heading, cell)) in self.columns.iter().zip(row).enumerate() {
            // The notes say which fields rest on an author's theorem.
            let name = heading.trim_end_matches(AUTHORS_MARK).replace(' ', "_");
            let mut add = |suffix: &str, value| fields.push((format!("{name}{suffix}"), value));
            let deviation = |spread: &Option<Spread>| json!(spread.and_then(|spread| spread.deviation));
            match cell {
                Cell::Plain(value) => add("", value.clone()),
                Cell::Runs { finished, declared } => {
                    add("", json!(finished));
                    add("_declared", json!(declared));
                }
                Cell::Tau(tau) => {
                    let interval = tau.and_then(|tau| tau.interval);
                    add("", json!(tau.map(|tau| tau.value)));
                    add("_low", json!(interval.map(|(low, _)| low)));
                    add("_high", json!(interval.map(|(_, high)| high)));
                }
                Cell::Error(spread) | Cell::Measure(spread) => {
                    add("", json!(spread.map(|spread| spread.mean)));
                    add("_sd", deviation(spread));
                }
                Cell::Bound(_) | Cell::Withheld => {
                    let spread = if let Cell::Bound(spread) = cell { spread } else { &None };
                    add("", json!(spread.and_then(|spread| round_up(spread.mean, 6).parse::<f64>().ok())));
                    add("_sd", deviation(spread));
                    add("_vacuous", json!(spread.map(|spread| spread.mean >= 1.0)));
                    // Only then, so that a script which counts columns finds them where they were.
                    if self.rows.iter().any(|row| is_useless(&row[column])) {
                        add("_useless", json!(spread.map(|spread| spread.is_useless)));
                    }
                    if self.rows.iter().any(|row| row[column] == Cell::Withheld) {
                        add("_withheld", json!(*cell == Cell::Withheld));
                    }
                }
            }
        }
        fields
    }
}

fn is_useless(cell: &Cell) -> bool {
    matches!(cell, Cell::Bound(Some(spread)) if spread.is_useless && spread.mean < 1.0)
}

fn csv_text(value: &Value) -> String {
    spreadsheet_text(&plain(value))
}

fn markdown(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_letter = |index: usize| characters.get(index).is_some_and(|character| character.is_alphanumeric());
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        // Inside a word, as in learning_rate, an underscore has no meaning.
        let is_inert = character == '_' && is_letter(index.wrapping_sub(1)) && is_letter(index + 1);
        if "\\`*_[]<>|&~$".contains(character) && !is_inert {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
