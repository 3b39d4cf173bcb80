//! Numbers with a decimal point or a decimal comma, and the cases where the mark could separate thousands.

use super::records::Dialect;
use crate::error::{Parsed, quote};
use crate::labels::is_missing;

pub(super) fn normalise(cell: &str) -> String {
    cell.replace(',', ".").replace('\u{2212}', "-")
}

pub(super) fn value(cell: &str) -> Option<f64> {
    let truth = || ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|truth| truth as f64);
    let spelled = || cell.contains([',', '\u{2212}']).then(|| normalise(cell).parse().ok())?;
    cell.parse().ok().or_else(spelled).or_else(truth).filter(|value: &f64| !value.is_nan())
}

pub(super) fn is_number(cell: &str) -> bool {
    value(cell).is_some()
}

pub(super) fn is_text(cell: &str) -> bool {
    !is_number(cell) && !is_missing(cell)
}

#[derive(Clone)]
struct Sighting {
    cell: String,
    line: usize,
    column: usize,
}

/// How one of the two marks has been used so far.
#[derive(Clone)]
struct Mark {
    first: Option<Sighting>,
    /// Some use cannot separate thousands.
    surely_decimal: bool,
    /// For each column, its first use that can.
    doubtful: Vec<Option<Sighting>>,
}

/// Reads cells with either mark as the decimal one, and keeps the evidence to check that at the end.
pub(super) struct Numbers {
    dialect: Dialect,
    point_and_comma: [Mark; 2],
    has_integers: Vec<bool>,
}

impl Numbers {
    pub fn new(dialect: Dialect, width: usize) -> Self {
        let mark = Mark { first: None, surely_decimal: false, doubtful: vec![None; width] };
        Self { dialect, point_and_comma: [mark.clone(), mark], has_integers: vec![false; width] }
    }

    pub fn read(&mut self, cell: &str, line: usize, column: usize) -> Parsed<f64> {
        if let Ok(integer) = cell.parse::<i32>() {
            self.has_integers[column] = true;
            return Ok(integer.into());
        }
        let value = value(cell).ok_or_else(|| why_not(cell))?;
        if let Some(at) = cell.bytes().position(|byte| byte == b'.' || byte == b',') {
            let mark = &mut self.point_and_comma[usize::from(cell.as_bytes()[at] == b',')];
            if !mark.surely_decimal {
                let sighting = || Sighting { cell: cell.into(), line, column };
                mark.first.get_or_insert_with(sighting);
                mark.doubtful[column].get_or_insert_with(sighting);
                mark.surely_decimal = !could_be_thousands(&cell[..at], &cell[at + 1..]);
            }
        }
        Ok(value)
    }

    pub fn check_marks(&self, describe: impl Fn(usize) -> String) -> Parsed<()> {
        let show = |seen: &Sighting| format!("line {}, {}: {}", seen.line, describe(seen.column), quote(&seen.cell));
        let [point, comma] = &self.point_and_comma;
        if let (Some(point), Some(comma)) = (&point.first, &comma.first) {
            let (point, comma) = (show(point), show(comma));
            return Err(format!(
                "{comma} has a comma, but {point} has a point. Use one decimal mark, and none for thousands"
            ));
        }
        // Semicolons come from places that write decimal commas, and that may write a thousand as 1.000.
        let semicolons = self.dialect.delimiter == b';';
        let beside_integers = |seen: &&Sighting| self.has_integers[seen.column];
        let doubt = |mark: &'_ Mark, always: bool| {
            let mut doubtful = mark.doubtful.iter().flatten().filter(|_| !mark.surely_decimal);
            doubtful.find(|seen| always || beside_integers(seen)).map(show)
        };
        match doubt(comma, !semicolons).or_else(|| doubt(point, false).filter(|_| semicolons)) {
            Some(seen) => Err(format!(
                "{seen} is ambiguous, as its mark may be decimal or separate thousands. Save the file with commas \
                 between cells, decimal points, and no thousands separators"
            )),
            None => Ok(()),
        }
    }
}

fn could_be_thousands(whole: &str, fraction: &str) -> bool {
    let whole = whole.trim_start_matches(['+', '-', '\u{2212}']);
    (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && fraction.len() == 3
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn is_grouped_number(cell: &str) -> bool {
    cell.replace([',', '.', ' ', '\'', '’', '_', '\u{a0}', '\u{202f}'], "").parse::<i64>().is_ok()
}

fn why_not(cell: &str) -> String {
    let shown = quote(cell);
    if is_missing(cell) {
        format!("the value is missing ({shown}). Fill it in, or remove the row")
    } else if is_grouped_number(cell) {
        format!("{shown} is not a number. Write numbers without thousands separators")
    } else {
        format!("{shown} is not a number, and every feature must be one")
    }
}
