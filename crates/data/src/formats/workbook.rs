//! Excel's `.xlsx`. A sheet is read as the CSV file that has quotes on its text, since it has the same titles and totals.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use nonvac_core::reading::{Parsed, check_shape, check_size, guarded, quote, quote_list};

use super::csv;
use super::sheet::Sheet;
use super::table::Request;

/// The row and the column, counted from 0, and the cell as a CSV file has it.
type Cell = (usize, usize, String);

/// Reads the first visible sheet that has cells.
pub(super) fn open(bytes: &[u8], request: Request) -> Parsed<Sheet<'static>> {
    let damaged = |cause| format!("the workbook is truncated or damaged ({cause})");
    let mut book = guarded(|| Xlsx::new(Cursor::new(bytes))).map_err(damaged)?;
    let sheets = book.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let names: Vec<String> = shown.map(|sheet| sheet.name.clone()).collect();
    for (position, name) in names.iter().enumerate() {
        let cells = guarded(|| filled_cells(&mut book, name)).map_err(damaged)?;
        if cells.is_empty() {
            continue;
        }
        let opened = as_csv(cells, bytes.len()).and_then(|text| csv::open(text.into(), Some(b','), request));
        let mut sheet = opened.map_err(|cause| format!("sheet {}: {cause}", quote(name)))?;
        sheet.head.unit = "row";
        if let later @ [_, ..] = &names[position + 1..] {
            sheet.head.notes.push(format!("sheet {} read, and not {}", quote(name), quote_list(later)));
        }
        return Ok(sheet);
    }
    Err("the workbook has no visible sheet with cells".into())
}

fn filled_cells(book: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Cell>, XlsxError> {
    let mut reader = book.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    while let Some(cell) = reader.next_cell()? {
        let (row, column) = cell.get_position();
        cells.extend(written(cell.get_value()).map(|text| (row as usize, column as usize, text)));
    }
    Ok(cells)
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
fn as_csv(mut cells: Vec<Cell>, file_size: usize) -> Parsed<String> {
    cells.sort_by_key(|&(row, column, _)| (row, column));
    cells.dedup_by_key(|&mut (row, column, _)| (row, column));
    let columns = || cells.iter().map(|&(_, column, _)| column);
    let used = columns().min().unwrap_or(0)..columns().max().unwrap_or(0) + 1;
    let (first_row, last_row) = (cells[0].0, cells[cells.len() - 1].0);
    check_shape(last_row, used.len() - 1)?;
    let letters: usize = cells.iter().map(|(_, _, text)| text.len()).sum();
    check_size(file_size as u64, (last_row * used.len() + letters) as u64)?;
    let mut cells = cells.into_iter().peekable();
    let mut text = "\n".repeat(first_row);
    for row in first_row..=last_row {
        for column in used.clone() {
            text.extend(cells.next_if(|cell| (cell.0, cell.1) == (row, column)).map(|cell| cell.2));
            text.push(if column + 1 == used.end { '\n' } else { ',' });
        }
    }
    Ok(text)
}
