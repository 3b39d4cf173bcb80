//! A table as LaTeX that fits the page of `article` and needs no package. One that is too wide or too long is split.

mod symbols;
#[cfg(test)]
mod tests;
mod text;

use std::collections::HashSet;
use std::ops::Range;

use nonvac_experiment::{Config, Quantity, one_line};
use serde_json::Value;

use self::text::{escape, paragraph, width, wrap};
use super::cell::Cell;
use super::columns::{NUMBER, SETTING, TAU_WITH};
use super::content::Table;
use crate::labels::{setting_name, value_name};
use crate::short_numbers::short_numbers;

/// Widths are in digits. A line of `article` holds this many at 10, 11 and 12 points.
const ROOM: f64 = 65.0;
/// The same, in `\footnotesize`.
const SMALL_ROOM: f64 = 77.0;
/// Twice `\tabcolsep`, as it is set here.
const GAP: f64 = 1.8;
/// Longer text is wrapped.
const WIDEST_CELL: f64 = 30.0;
/// The lines that a page holds at 12 points, with some to spare.
const PAGE_LINES: usize = 34;
const SMALL_PAGE_LINES: usize = 42;
/// A warning names this many of the characters that pdflatex cannot set.
const MOST_EXAMPLES: usize = 5;

/// A column's lines of text: those of its heading, and those of each cell.
#[derive(Clone)]
struct Column {
    heading: Vec<String>,
    cells: Vec<Vec<String>>,
    width: f64,
}

impl Column {
    /// The heading is wrapped to the width of the cells, where its words allow that.
    fn new(heading: &str, cells: impl Iterator<Item = String>) -> Self {
        let cells: Vec<Vec<String>> = cells.map(|cell| wrap(&cell, WIDEST_CELL)).collect();
        let pieces = cells.iter().flatten().map(String::as_str).chain(heading.split(' '));
        let width = pieces.map(width).fold(width(heading) / 3.0, f64::max).min(WIDEST_CELL);
        Self { heading: wrap(heading, width), cells, width: width + GAP }
    }
}

impl Table {
    /// One `tabular` or more, and the notes, for `\input`. With a caption, one that fits a page is a floating `table`.
    /// Only booktabs needs a package.
    pub fn to_latex(&self) -> String {
        let columns: Vec<Column> = (0..self.columns.len()).map(|at| self.latex_column(at)).collect();
        let is_small = total_width(&columns) > ROOM;
        let page_lines = if is_small { SMALL_PAGE_LINES } else { PAGE_LINES };
        let parts = self.side_by_side(columns);
        let pieces: Vec<(&[Column], Range<usize>)> = parts
            .iter()
            .flat_map(|part| pages(part, page_lines).into_iter().map(move |rows| (&part[..], rows)))
            .collect();

        let void: String = self.void.iter().map(|warning| format!("\\textbf{{{}}}\n\n", paragraph(warning))).collect();
        let tabulars: Vec<String> = pieces.iter().map(|(part, rows)| self.tabular(part, rows.clone())).collect();
        let notes: Vec<String> = self.notes.iter().map(|note| paragraph(&one_line(note))).collect();
        let body = format!(
            "{{\\raggedright\n{void}{{\\centering{}\\setlength{{\\tabcolsep}}{{0.4em}}\n{}\\par}}\n\\medskip\n\
             \\footnotesize\n{}\n\\par}}\n",
            if is_small { "\\footnotesize" } else { "" },
            tabulars.join("\\par\\medskip\n"),
            notes.join("\n"),
        );
        let Some(caption) = &self.spec.caption else { return format!("\\par\n{body}") };

        let label: String = self.spec.label.iter().map(|label| format!("\\label{{{label}}}\n")).collect();
        let head = format!("\\caption{{{}}}\n{label}", paragraph(&one_line(caption)));
        let prose: f64 = self.void.iter().chain(&self.notes).chain([caption]).map(|text| width(text)).sum();
        let table_lines: usize = pieces.iter().map(|(part, rows)| lines(part, rows.clone()) + 2).sum();
        if table_lines + (prose / ROOM) as usize <= page_lines {
            return format!("\\begin{{table}}\n{head}\\smallskip\n{body}\\end{{table}}\n");
        }
        // A float cannot break across pages, so this stays where it is, and is numbered as a table all the same.
        format!(
            "\\par\\bigskip\n{{\\expandafter\\def\\csname @captype\\endcsname{{table}}\n{head}}}\
             \\nobreak\\smallskip\n{body}\\bigskip\n"
        )
    }

    /// A warning if [`Self::to_latex`] has characters that stop pdflatex. They stay in it, as other engines set them.
    pub fn latex_warning(&self) -> Option<String> {
        let mut seen = HashSet::new();
        let latex = self.to_latex();
        let unknown = latex.chars().filter(|&character| !symbols::is_known(character) && seen.insert(character));
        let mut named: Vec<String> = unknown.map(|it| format!("{it} (U+{:04X})", u32::from(it))).collect();
        if named.is_empty() {
            return None;
        }
        if named.len() > MOST_EXAMPLES {
            let more = named.split_off(MOST_EXAMPLES).len();
            named.push(format!("and {more} more"));
        }
        Some(format!(
            "pdflatex cannot set these characters of the table without a package: {}. Give other words with --name \
             or --caption, or use xelatex or lualatex with a font that has them",
            named.join(", ")
        ))
    }

    fn latex_column(&self, at: usize) -> Column {
        let heading = self.columns[at].as_str();
        let key = Config::keys().find(|key| self.spec.names.of(key) == Some(heading)).unwrap_or(heading);
        let text = |cell: Cell| match cell {
            Cell::Plain(Value::Bool(is_so)) => if is_so { "yes" } else { "no" }.to_owned(),
            Cell::Plain(Value::String(number)) if key == NUMBER || key == SETTING => one_line(&readable(&number)),
            other => value_name(key, &other.to_string()).to_owned(),
        };
        let cells = with_short_numbers(self.rows.iter().map(|row| row[at].clone()).collect());
        Column::new(&one_line(&readable(heading)), cells.into_iter().map(text))
    }

    /// Parts that each fit the line. Each starts with the settings that name a row, or else with the row's number.
    fn side_by_side(&self, mut columns: Vec<Column>) -> Vec<Vec<Column>> {
        if total_width(&columns) <= SMALL_ROOM {
            return vec![columns];
        }
        let first_row = self.rows.first().into_iter().flatten();
        let mut repeated = first_row.take_while(|cell| matches!(cell, Cell::Plain(_))).count();
        let name = |row: usize| columns[..repeated].iter().map(|column| &column.cells[row]).collect::<Vec<_>>();
        let names_rows = (0..self.rows.len()).map(name).collect::<HashSet<_>>().len() == self.rows.len();
        if !names_rows || total_width(&columns[..repeated]) > SMALL_ROOM / 3.0 {
            columns.insert(0, Column::new("row", (1..=self.rows.len()).map(|row| row.to_string())));
            repeated = 1;
        }
        let rest = columns.split_off(repeated);
        let mut parts: Vec<Vec<Column>> = Vec::new();
        for column in rest {
            match parts.last_mut() {
                Some(part) if total_width(part) + column.width <= SMALL_ROOM => part.push(column),
                _ => parts.push(columns.iter().cloned().chain([column]).collect()),
            }
        }
        parts
    }

    fn tabular(&self, part: &[Column], rows: Range<usize>) -> String {
        let [top, middle, bottom] =
            if self.spec.booktabs { ["toprule", "midrule", "bottomrule"] } else { ["hline"; 3] };
        let line = |cells: Vec<String>| cells.join(" & ") + " \\\\\n";
        let headings = line(part.iter().map(|column| stacked(&column.heading, 'b')).collect());
        let row = |row: usize| line(part.iter().map(|column| stacked(&column.cells[row], 't')).collect());
        format!(
            "\\begin{{tabular}}{{{}}}\n\\{top}\n{headings}\\{middle}\n{}\\{bottom}\n\\end{{tabular}}\n",
            "l".repeat(part.len()),
            rows.map(row).collect::<String>(),
        )
    }
}

/// A column's cells, with its settings rounded as in a figure.
fn with_short_numbers(mut cells: Vec<Cell>) -> Vec<Cell> {
    let settings: Vec<&mut Value> =
        cells.iter_mut().filter_map(|cell| if let Cell::Plain(value) = cell { Some(value) } else { None }).collect();
    let values: Vec<Value> = settings.iter().map(|value| Value::clone(value)).collect();
    for (setting, short) in settings.into_iter().zip(short_numbers(&values)) {
        *setting = short;
    }
    cells
}

/// A heading in words. One that its user chose stays as it is.
fn readable(heading: &str) -> String {
    if Config::keys().any(|key| key == heading) {
        return setting_name(heading);
    }
    match (heading.strip_prefix(TAU_WITH), Quantity::named(heading, &[])) {
        (Some(other), _) => format!("τ with {}", readable(other)),
        (_, Ok(part @ (Quantity::Kappa(_) | Quantity::Cost(..)))) => part.title(),
        _ => heading.to_owned(),
    }
}

fn total_width(columns: &[Column]) -> f64 {
    columns.iter().map(|column| column.width).sum()
}

/// The lines that these rows take, with their heading.
fn lines(part: &[Column], rows: Range<usize>) -> usize {
    let heading = part.iter().map(|column| column.heading.len()).max().unwrap_or(0);
    heading + rows.filter_map(|row| part.iter().map(|column| column.cells[row].len()).max()).sum::<usize>()
}

/// The rows of each page.
fn pages(part: &[Column], page_lines: usize) -> Vec<Range<usize>> {
    let mut pages: Vec<Range<usize>> = Vec::new();
    for row in 0..part.first().map_or(0, |column| column.cells.len()) {
        match pages.last_mut() {
            Some(page) if lines(part, page.start..row + 1) <= page_lines => page.end = row + 1,
            _ => pages.push(row..row + 1),
        }
    }
    pages
}

/// One cell, whose first or last line is level with its row.
fn stacked(lines: &[String], position: char) -> String {
    let text = lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\\\\");
    if lines.len() < 2 { text } else { format!("\\begin{{tabular}}[{position}]{{@{{}}l@{{}}}}{text}\\end{{tabular}}") }
}
