//! Excel's `.xlsx`. A sheet is read as the CSV file that has quotes on its text, since it has the same titles and totals.

mod formulas;
mod grid;
mod merged;

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use nonvac_core::reading::{Parsed, check_shape, quote, quote_list};

use self::formulas::Formulas;
use self::grid::{Allowance, Grid, Place};
use super::csv;
use super::sheet::{Sheet, Stated};
use super::table::Request;
use crate::guards::{check_size, guarded};

type Book<'a> = Xlsx<Cursor<&'a [u8]>>;

fn damaged(cause: String) -> String {
    format!("the workbook is truncated or damaged ({cause})")
}

/// Reads the first visible sheet that has cells.
pub(super) fn open(bytes: &[u8], request: Request) -> Parsed<Sheet<'static>> {
    let mut book = guarded(|| Xlsx::new(Cursor::new(bytes))).map_err(damaged)?;
    let sheets = book.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    for (position, name) in names.iter().enumerate() {
        let opened = open_one(&mut book, name, bytes, request);
        let Some(mut sheet) = opened.map_err(|cause| format!("sheet {}: {cause}", quote(name)))? else { continue };
        if let later @ [_, ..] = &names[position + 1..] {
            sheet.head.notes.push(format!("sheet {} read, and not {}", quote(name), quote_list(later)));
        }
        return Ok(sheet);
    }
    Err("the workbook has no visible sheet with cells".into())
}

/// Gives `None` for a sheet without cells.
fn open_one(book: &mut Book, name: &str, bytes: &[u8], request: Request) -> Parsed<Option<Sheet<'static>>> {
    let mut allowance = Allowance { file_size: bytes.len() as u64, spent: 0 };
    let (mut cells, formulas) = filled_cells(book, name, &mut allowance)?;
    let uncomputed = formulas.uncomputed(bytes);
    cells.extend(uncomputed.iter().map(|&place| (place, "NA".to_owned())));
    let Some(first_column) = cells.keys().map(|&(_, column)| column).min() else { return Ok(None) };
    let merged_ranges = guarded(|| book.merge_cells_by_sheet_name(name)).map_err(damaged)?;
    merged::fill(&mut cells, &merged_ranges, &mut allowance)?;

    let of_formula = |&place: &Place| format!("it {}", formulas::cause(place));
    let opened = as_csv(cells, bytes.len()).and_then(|text| csv::open(text.into(), Some(b','), request));
    let mut sheet = opened.map_err(|cause| uncomputed.first().map_or(cause, of_formula))?;
    let head = &mut sheet.head;
    head.unit = "row";
    // A column with such formulas can be dropped. In reverse, its first formula is the one that is named.
    for place @ &(row, column) in uncomputed.iter().rev() {
        let is_in_data = head.sample.first().is_some_and(|first| row + 1 >= first.line);
        if !is_in_data || column - first_column >= head.width {
            return Err(of_formula(place));
        }
        head.stated.insert(column - first_column, Stated::Unreadable(formulas::cause(*place)));
    }
    Ok(Some(sheet))
}

fn filled_cells(book: &mut Book, sheet: &str, allowance: &mut Allowance) -> Parsed<(Grid, Formulas)> {
    let mut reader = guarded(move || book.worksheet_cells_reader(sheet)).map_err(damaged)?;
    let (mut cells, mut formulas) = (Grid::new(), Formulas::default());
    while let Some(cell) = guarded(|| reader.next_cell_with_formula_metadata()).map_err(damaged)? {
        let place = (cell.pos.0 as usize, cell.pos.1 as usize);
        if cell.formula.is_some() {
            formulas.add(place, &cell.value);
        }
        if let Some(text) = written(&cell.value) {
            allowance.spend(&text)?;
            cells.entry(place).or_insert(text);
        }
    }
    Ok((cells, formulas))
}

fn written(value: &DataRef) -> Option<String> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " "));
    Some(match value {
        DataRef::Empty => return None,
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        // A duration or a time of day is a number of days.
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => time.as_f64().to_string(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    })
}

/// A line for each row from the sheet's first, and a cell for each column from the first that is used.
fn as_csv(cells: Grid, file_size: usize) -> Parsed<String> {
    let columns = || cells.keys().map(|&(_, column)| column);
    let used = columns().min().unwrap_or(0)..columns().max().unwrap_or(0) + 1;
    let mut rows = cells.keys().map(|&(row, _)| row);
    let first_row = rows.next().unwrap_or(0);
    let last_row = rows.next_back().unwrap_or(first_row);
    check_shape(last_row, used.len() - 1)?;
    let letters: usize = cells.values().map(String::len).sum();
    check_size(file_size as u64, (last_row * used.len() + letters) as u64)?;
    let mut cells = cells.into_iter().peekable();
    let mut text = "\n".repeat(first_row);
    for row in first_row..=last_row {
        for column in used.clone() {
            text.extend(cells.next_if(|(place, _)| *place == (row, column)).map(|(_, cell)| cell));
            text.push(if column + 1 == used.end { '\n' } else { ',' });
        }
    }
    Ok(text)
}
