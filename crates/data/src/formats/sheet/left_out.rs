//! Leaves out the columns that say where or when a row stood, since no later row will match them.

use std::collections::HashMap;

use nonvac_core::reading::{Parsed, is_missing};

use super::columns::Columns;
use super::head::Stated;
use super::naming::{given_column, is_label_name, is_same_name};
use super::number::is_text;
use super::visiting::Sheet;

/// Spares the label. Gives a warning if there are dates.
pub(super) fn dates_and_index(columns: &mut Columns, sheet: &Sheet, label: Option<&str>) -> Parsed<Option<String>> {
    let head = &sheet.head;
    let is_label = |name: &str| label.map_or_else(|| is_label_name(name), |label| is_same_name(name, label));
    let may_go = |column: usize| !head.name(column).is_some_and(is_label);
    let given = label.and_then(|label| given_column(head, &columns.features, "", label).ok());
    let holds_dates = |column: usize| match head.stated.get(&column) {
        Some(Stated::Dates) => true,
        Some(Stated::Categories) => false,
        _ => Some(column) != given && head.is_mostly(column, is_date),
    };
    let mut dates = columns.select(|column| may_go(column) && holds_dates(column));
    for column in columns.select(|column| may_go(column) && (head.index.contains(&column) || dates.contains(&column))) {
        // The encoding drops these, and run ids rest on their being in the table.
        if !(head.is_text_column(column) && is_mostly_unique(sheet, column)?) {
            columns.leave_out(column);
        }
        let note = if dates.contains(&column) { "left out as dates" } else { "skipped as the index" };
        columns.notes.push(format!("{} {note}", head.describe(column)));
    }
    if !dates.is_empty() && columns.features.len() <= usize::from(label.is_some()) {
        return Err(format!("no feature is left without the dates in {}", head.describe_all(&dates)));
    }
    dates.extend(columns.indices.iter().filter(|&&column| holds_dates(column)));
    Ok((!dates.is_empty()).then(|| {
        format!(
            "the dates in {} are left out. No certificate covers drift in time: a bound holds for rows that are drawn \
             like these, and later rows may differ",
            head.describe_all(&dates)
        )
    }))
}

fn is_mostly_unique(sheet: &Sheet, column: usize) -> Parsed<bool> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    sheet.visit(&mut |record| {
        *counts.entry(record.cell(column).into()).or_default() += 1;
        Ok(())
    })?;
    counts.retain(|cell, _| !is_missing(cell));
    Ok(2 * counts.values().filter(|&&count| count == 1).count() > counts.values().sum())
}

/// A day or a month with its year, in any order that is in use, and perhaps a time after it.
fn is_date(cell: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    if !is_text(cell) {
        return false;
    }
    let before_time =
        |(start, _): (&'_ str, _)| start.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('T').len();
    let date = &cell[..cell.split_once(':').map_or(cell.len(), before_time)];
    let parts: Vec<&str> = date.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty()).take(4).collect();
    let up_to = |part: &str, most: u8| part.len() <= 2 && part.parse().is_ok_and(|number| (1..=most).contains(&number));
    let month_name = |part: &str| part.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(&part.to_lowercase()));
    let month = |part: &str| up_to(part, 12) || month_name(part);
    let day_and_month = |a: &str, b: &str| (up_to(a, 31) && month(b)) || (month(a) && up_to(b, 31));
    let year = |part: &str| part.len() == 4 && part.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
    // `1.2.10` is a version or a section.
    let short_year =
        |part: &str| part.len() == 2 && part.parse::<u8>().is_ok() && (date.contains('/') || date.trim().len() >= 8);
    match parts[..] {
        [a, b, c] => (year(a) && day_and_month(b, c)) || (day_and_month(a, b) && (year(c) || short_year(c))),
        [a, b] => (year(a) && b.len() > 1 && month(b)) || (month_name(a) && year(b)),
        _ => false,
    }
}
