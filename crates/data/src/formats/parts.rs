//! One table in several files, as Spark, Dask and Arrow write it.

use nonvac_core::reading::{Parsed, quote, quote_list};

use super::sheet::{PART_LINES, Record, SAMPLE_RECORDS, Sheet, Visitor};
use super::table::Request;

const TABLE_ENDINGS: [&str; 9] = ["csv", "tsv", "tab", "txt", "data", "parquet", "pq", "arff", "xlsx"];

pub(super) struct Part {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Those of `paths` that are tables, in the order of their numbers. They must be named as parts of one, so that
/// training and test files are never joined.
pub(super) fn choose(mut paths: Vec<String>) -> Parsed<Vec<String>> {
    paths.retain(|path| {
        let name = file_name(path);
        let is_aside = ["_", ".", "~$", "readme", "licen"].iter().any(|start| name.starts_with(start));
        !is_aside && (name.starts_with("part-") || name.split('.').skip(1).any(|end| TABLE_ENDINGS.contains(&end)))
    });
    if paths.iter().any(|path| pattern(path) != pattern(&paths[0])) {
        return Err(format!(
            "it holds several tables ({}) whose names differ in more than a number, so they are no parts of one. Give \
             the file",
            quote_list(&paths)
        ));
    }
    let numbers = |path: &str| path.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u128>>();
    paths.sort_by_cached_key(|path| (numbers(path), path.clone()));
    Ok(paths)
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// What the paths of one table's parts have in common.
fn pattern(path: &str) -> String {
    const SPLITS: [&str; 6] = ["train", "test", "val", "dev", "hold", "held"];
    if let Some((before, after)) = path.rsplit_once("part-") {
        let starts_name = before.is_empty() || before.ends_with('/');
        if starts_name || after.starts_with(|letter: char| letter.is_ascii_digit()) {
            // Spark follows the number with a random code, which spells none of these words.
            let splits: String = SPLITS.into_iter().filter(|split| after.to_lowercase().contains(split)).collect();
            return format!("{before}part-{splits}");
        }
    }
    path[..path.rfind('/').unwrap_or(0)].to_owned() + &file_name(path).replace(char::is_numeric, "")
}

/// The header of the parts, if one of them has that line and no rows. In parts without a header it would be a row.
fn bare_header(parts: &[Part], request: Request) -> Option<Vec<u8>> {
    let longer = parts.iter().find(|part| part.bytes.trim_ascii().contains(&b'\n'))?;
    let line = longer.bytes.split(|&byte| byte == b'\n').next()?.trim_ascii();
    if parts.iter().all(|part| part.bytes.trim_ascii() != line) {
        return None;
    }
    let has_header = super::open_sheet(&mut longer.bytes.clone(), request).ok()?.head.names.is_some();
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
        let sheet = super::open_sheet(bytes, request).map_err(|cause| format!("{}: {cause}", quote(name)))?;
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
    let in_table = |part: usize, record: &Record| Record { line: part * PART_LINES + record.line, ..record.clone() };
    let samples =
        (0..).zip(&sheets).flat_map(|(part, sheet)| sheet.head.sample.iter().map(move |row| in_table(part, row)));
    let sample = samples.take(SAMPLE_RECORDS).collect();
    let (heads, visits): (Vec<_>, Vec<_>) = sheets.into_iter().map(|sheet| (sheet.head, sheet.visit)).unzip();
    let mut head = heads.into_iter().next().ok_or("every part is empty")?;
    head.notes.push(format!("{} parts joined", names.len()));
    head.sample = sample;
    head.parts = names.clone();
    Ok(Sheet::new(head, move |visitor: &mut Visitor| {
        for (part, visit) in visits.iter().enumerate() {
            // The visitor's errors name the part already.
            let mut is_named = false;
            let visited = visit(&mut |record| visitor(&in_table(part, record)).inspect_err(|_| is_named = true));
            visited.map_err(|cause| if is_named { cause } else { format!("{}, {cause}", quote(&names[part])) })?;
        }
        Ok(())
    }))
}
