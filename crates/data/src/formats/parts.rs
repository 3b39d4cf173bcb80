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
    let file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_lowercase();
    paths.retain(|path| {
        let name = file_name(path);
        let is_aside = ["_", ".", "~$", "readme", "licen"].iter().any(|start| name.starts_with(start));
        !is_aside && (name.starts_with("part-") || name.split('.').skip(1).any(|end| TABLE_ENDINGS.contains(&end)))
    });
    let pattern = |path: &String| match path.rfind("part-") {
        // Spark follows the number with a random code.
        Some(start) => path[..start].to_owned() + "part-",
        None => path[..path.rfind('/').unwrap_or(0)].to_owned() + &file_name(path).replace(char::is_numeric, ""),
    };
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

/// The parts' rows, one part after the other. The first part says whether they have headers.
pub(super) fn join<'a>(parts: &'a mut [Part], mut request: Request) -> Parsed<Sheet<'a>> {
    let mut names: Vec<String> = Vec::new();
    let mut sheets: Vec<Sheet> = Vec::new();
    for Part { name, bytes } in parts.iter_mut().filter(|part| !part.bytes.is_empty()) {
        let sheet = super::open_sheet(bytes, request).map_err(|cause| format!("{}: {cause}", quote(name)))?;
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
