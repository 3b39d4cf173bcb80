//! One table in several files, as Spark, Dask and Arrow write it.

use std::path::Path;

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote};

use super::open::open_sheet;
use super::part_names::Part;
use super::sheet::{PART_LINES, Record, SAMPLE_RECORDS, Sheet, Visitor};
use super::table::Request;
use crate::unpack;

/// The header of the parts, if one of them has that line and no rows. In parts without a header it would be a row.
fn bare_header(parts: &[Part], request: Request) -> Option<Vec<u8>> {
    let longer = parts.iter().find(|part| part.bytes.trim_ascii().contains(&b'\n'))?;
    let line = longer.bytes.split(|&byte| byte == b'\n').next()?.trim_ascii();
    if parts.iter().all(|part| part.bytes.trim_ascii() != line) {
        return None;
    }
    let has_header = open_sheet(&mut longer.bytes.clone(), request).ok()?.head.names.is_some();
    has_header.then(|| line.to_vec())
}

/// The parts' rows, one part after the other. The first part says whether they have headers.
pub(super) fn join<'a>(parts: &'a mut [Part], mut request: Request) -> Parsed<Sheet<'a>> {
    let mut names: Vec<String> = Vec::new();
    let mut sheets: Vec<Sheet> = Vec::new();
    let bare_header = bare_header(parts, request);
    for Part { name, bytes } in parts {
        if bytes.trim_ascii().is_empty() || Some(bytes.trim_ascii()) == bare_header.as_deref() {
            continue;
        }
        let sheet = open_sheet(bytes, request).map_err(|cause| format!("{}: {cause}", quote(name)))?;
        if sheet.head.sample.is_empty() {
            continue;
        }
        let (own, first) = (&sheet.head, &sheets.first().unwrap_or(&sheet).head);
        if (own.width, &own.names, &own.stated) != (first.width, &first.names, &first.stated) {
            return Err(format!("{} does not have the columns of {}", quote(name), quote(&names[0])));
        }
        request.header = Some(first.names.is_some());
        names.push(name.clone());
        sheets.push(sheet);
    }
    let in_table = |part: usize, record: &Record| {
        let mut record = record.clone();
        record.line += part * PART_LINES;
        record
    };
    let samples =
        (0..).zip(&sheets).flat_map(|(part, sheet)| sheet.head.sample.iter().map(move |row| in_table(part, row)));
    let sample = samples.take(SAMPLE_RECORDS).collect();
    let mut head = sheets.first().ok_or("every part is empty")?.head.clone();
    if names.len() > 1 {
        head.notes.push(format!("{} parts joined", names.len()));
    }
    sheets.iter_mut().for_each(|sheet| sheet.head.sample = Vec::new());
    head.sample = sample;
    head.parts = names.clone();
    Ok(Sheet::new(head, move |visitor: &mut Visitor| {
        for (part, sheet) in sheets.iter().enumerate() {
            // The visitor's errors name the part already.
            let mut is_named = false;
            let visited = sheet.visit(&mut |record| visitor(&in_table(part, record)).inspect_err(|_| is_named = true));
            visited.map_err(|cause| if is_named { cause } else { format!("{}, {cause}", quote(&names[part])) })?;
        }
        Ok(())
    }))
}

/// Reads the files with these `names` in `folder`.
pub(super) fn read_files(folder: &Path, names: &[String]) -> Result<Vec<Part>, DataError> {
    let mut parts = Vec::new();
    for name in names {
        let path = folder.join(name);
        let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
        let bytes = if is_empty { Vec::new() } else { unpack::read(&path).in_file(&path)? };
        parts.push(Part { name: name.clone(), bytes });
    }
    Ok(parts)
}
