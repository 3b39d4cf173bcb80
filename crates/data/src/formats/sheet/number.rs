//! Numbers with a decimal point or a decimal comma, and the cases where the mark could separate thousands.

use nonvac_core::reading::{Parsed, is_missing, quote, truth, without_single_quotes};

use super::record::Record;

pub(super) fn normalise(cell: &str) -> String {
    cell.replace(',', ".").replace('\u{2212}', "-")
}

pub(crate) fn value(cell: &str) -> Option<f64> {
    let bare = without_single_quotes(cell);
    let spelled = || bare.contains([',', '\u{2212}']).then(|| normalise(bare).parse().ok())?;
    bare.parse().ok().or_else(spelled).or_else(|| truth(cell)).filter(|value: &f64| !value.is_nan())
}

pub(crate) fn is_number(cell: &str) -> bool {
    value(cell).is_some()
}

pub(crate) fn is_text(cell: &str) -> bool {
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
    semicolons: bool,
    point_and_comma: [Mark; 2],
    has_integers: Vec<bool>,
}

impl Numbers {
    pub fn new(semicolons: bool, width: usize) -> Self {
        let mark = Mark { first: None, surely_decimal: false, doubtful: vec![None; width] };
        Self { semicolons, point_and_comma: [mark.clone(), mark], has_integers: vec![false; width] }
    }

    /// A cell's number, if it has been parsed already and can add no evidence.
    #[inline]
    pub fn settled(&self, record: &Record, column: usize) -> Option<f64> {
        let number = record.known_number(column)?;
        let is_another_integer = || self.has_integers[column] && !record.cell(column).bytes().any(|byte| byte == b'.');
        let is_settled = self.has_decimal_point() || record.stored_number(column).is_some() || is_another_integer();
        is_settled.then_some(number)
    }

    /// Once that is known, a plain number can add no evidence.
    fn has_decimal_point(&self) -> bool {
        self.point_and_comma[0].surely_decimal
    }

    /// A missing value is NaN.
    pub fn read(&mut self, cell: &str, line: usize, column: usize) -> Parsed<f64> {
        if self.has_decimal_point()
            && let Ok(number) = fast_float2::parse::<f64, _>(cell)
            && !number.is_nan()
        {
            return Ok(number);
        }
        self.read_and_note(cell, line, column)
    }

    fn read_and_note(&mut self, cell: &str, line: usize, column: usize) -> Parsed<f64> {
        let cell = without_single_quotes(cell);
        if let Ok(integer) = cell.parse::<i32>() {
            self.has_integers[column] = true;
            return Ok(integer.into());
        }
        let value = value(cell).or_else(|| is_missing(cell).then_some(f64::NAN)).ok_or_else(|| why_not(cell))?;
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

    /// Adds the evidence of the rows that follow these.
    pub fn append(&mut self, later: Self) {
        for (mark, later) in self.point_and_comma.iter_mut().zip(later.point_and_comma) {
            mark.first = mark.first.take().or(later.first);
            mark.surely_decimal |= later.surely_decimal;
            for (seen, later) in mark.doubtful.iter_mut().zip(later.doubtful) {
                *seen = seen.take().or(later);
            }
        }
        for (has_integers, later) in self.has_integers.iter_mut().zip(later.has_integers) {
            *has_integers |= later;
        }
    }

    pub fn check_marks(&self, place: impl Fn(usize, usize) -> String) -> Parsed<()> {
        let show = |seen: &Sighting| format!("{}: {}", place(seen.line, seen.column), quote(&seen.cell));
        let [point, comma] = &self.point_and_comma;
        if let (Some(point), Some(comma)) = (&point.first, &comma.first) {
            let (point, comma) = (show(point), show(comma));
            return Err(format!(
                "{comma} has a comma, but {point} has a point. Use one decimal mark, and none for thousands"
            ));
        }
        // Semicolons come from places that write decimal commas, and that may write a thousand as 1.000.
        let semicolons = self.semicolons;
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

/// Digits in groups of three, as in `1,250.5` or `12 500`.
pub(super) fn is_grouped_number(cell: &str) -> bool {
    let mut groups: Vec<&str> = cell
        .trim_start_matches(['+', '-', '\u{2212}'])
        .split([',', '.', ' ', '\'', '’', '_', '\u{a0}', '\u{202f}'])
        .collect();
    let all_digits = groups.iter().all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()));
    let marks: Vec<char> = cell.chars().filter(|letter| !letter.is_ascii_digit()).collect();
    if let [.., before, last @ ('.' | ',')] = marks[..]
        && before != last
    {
        groups.pop();
    }
    all_digits && groups.len() > 1 && groups[0].len() <= 3 && groups[1..].iter().all(|group| group.len() == 3)
}

/// Text that is a number with thousands separators, a currency, a per cent sign, or a unit after a space.
pub(super) fn is_written_amount(cell: &str) -> bool {
    let is_unit = |word: &str| word.chars().count() <= 6 && word.chars().all(|c| c.is_alphabetic() || "°/".contains(c));
    let number = cell.rsplit_once(' ').filter(|(_, unit)| is_unit(unit)).map_or(cell, |(number, _)| number);
    let bare = number.replace(['$', '€', '£', '¥', '₹', '%', '(', ')'], "");
    let bare = bare.trim();
    bare.contains(|letter: char| letter.is_ascii_digit()) && (is_number(bare) || is_grouped_number(bare))
}

pub(super) fn why_not(cell: &str) -> String {
    let shown = quote(cell);
    if is_grouped_number(cell) {
        format!("{shown} is not a number. Write numbers without thousands separators")
    } else if is_written_amount(cell) {
        format!(
            "{shown} is not a number. Write numbers without currencies, units or per cent signs, or drop the column"
        )
    } else {
        format!(
            "{shown} is not a number, but the column holds numbers. Correct it, leave the cell empty if the value is \
             missing, or drop the column"
        )
    }
}
