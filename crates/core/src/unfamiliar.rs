//! Rows to label that are unlike the training rows. No certificate covers them.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::branchless::is_any_true;
use crate::cells::Cells;
use crate::encoding::{Coding, Encoding};
use crate::error::quote;
use crate::layout::FileLayout;
use crate::matrix::Row;
use crate::spelling::{plain_number, spell_number};

/// Wider rows, such as images and word counts, have one range for all columns.
const MOST_RANGES: usize = 512;
/// A value is far if it lies outside its range by over this many times the range's width.
const VERY_FAR: f64 = 10.0;
/// A heavy tail puts a few values outside by one width, so that counts only in over one row of this many.
const RARE: usize = 100;
const MOST_COLUMNS_NAMED: usize = 10;

/// The least and the greatest number in each column of the training rows. By default none is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ranges(Vec<Option<[f32; 2]>>);

impl Ranges {
    pub(crate) fn of(cells: &Cells) -> Self {
        let matrix = &cells.matrix;
        let is_shared = matrix.columns() > MOST_RANGES;
        let zeros = matrix.stored_values().map(|_| [0.0; 2]);
        let mut ranges = vec![zeros; if is_shared { 1 } else { matrix.columns() }];
        for row in 0..matrix.rows() {
            matrix.row(row).for_each_stored(|column, stored| {
                let Content::Number(value) = Content::of(cells, column, stored) else { return };
                let [least, greatest] = ranges[if is_shared { 0 } else { column }].get_or_insert([value; 2]);
                *least = least.min(value);
                *greatest = greatest.max(value);
            });
        }
        Self(ranges)
    }

    /// Whether none is known.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of_column(&self, column: usize) -> Option<[f32; 2]> {
        *self.0.get(if self.0.len() == 1 { 0 } else { column })?
    }
}

enum Content {
    Number(f32),
    Text,
    Missing,
}

impl Content {
    fn of(cells: &Cells, column: usize, stored: f32) -> Self {
        match cells.texts.get(&column) {
            _ if stored.is_nan() => Self::Missing,
            Some(words) => plain_number(&words.list[stored as usize])
                .map_or(Self::Text, |number| Self::Number((number as f32).clamp(f32::MIN, f32::MAX))),
            None => Self::Number(stored),
        }
    }
}

/// A cell that is not missing, as the encoding reads it.
fn spelling(cells: &Cells, column: usize, stored: f32) -> String {
    cells.texts.get(&column).map_or_else(|| spell_number(stored.into()), |words| words.list[stored as usize].clone())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Oddity {
    UnknownCategory,
    Text,
    Far,
    Missing,
}

/// The cells of one column that are odd in one way.
struct Tally {
    count: usize,
    /// The first one's row and stored value.
    example: (usize, f32),
    /// Whether even a single one is worth a word.
    is_certain: bool,
}

/// What the training rows lead one to expect.
struct Expected<'a> {
    encoding: Option<&'a Encoding>,
    categories: Vec<HashSet<&'a str>>,
    ranges: &'a Ranges,
}

impl Expected<'_> {
    /// The least and the greatest value of a plain column of numbers that need no closer look. For any other column,
    /// no value lies between the two.
    fn usual_values(&self, cells: &Cells, column: usize) -> (f32, f32) {
        let is_plain =
            !cells.texts.contains_key(&column) && !matches!(self.coding(column), Some(Coding::Categories { .. }));
        match self.ranges.of_column(column) {
            Some(range) if is_plain => range.into(),
            _ => (f32::INFINITY, f32::NEG_INFINITY),
        }
    }

    fn coding(&self, column: usize) -> Option<&Coding> {
        self.encoding?.columns.get(column)
    }

    /// What is odd about a cell, and whether that is certain.
    fn judge(&self, cells: &Cells, column: usize, stored: f32) -> Option<(Oddity, bool)> {
        let coding = self.coding(column);
        match (coding, Content::of(cells, column, stored)) {
            (Some(Coding::Dropped), _) => None,
            (_, Content::Missing) => (!coding.is_some_and(Coding::has_flag)).then_some((Oddity::Missing, false)),
            (Some(Coding::Categories { .. }), _) => {
                let is_known = self.categories[column].contains(spelling(cells, column, stored).as_str());
                (!is_known).then_some((Oddity::UnknownCategory, true))
            }
            (_, Content::Text) => Some((Oddity::Text, true)),
            (_, Content::Number(value)) => {
                let [least, greatest] = self.ranges.of_column(column)?.map(f64::from);
                let outside = (least - f64::from(value)).max(f64::from(value) - greatest);
                let width = greatest - least;
                (outside > width).then_some((Oddity::Far, outside > VERY_FAR * width))
            }
        }
    }
}

/// A missing value lies between no limits.
fn are_all_between(values: &[f32], least: &[f32], greatest: &[f32]) -> bool {
    let limits = least.iter().zip(greatest);
    let are_between =
        values.iter().zip(limits).map(|(value, (least, greatest))| (least <= value) & (value <= greatest));
    !is_any_true(are_between.map(|is_between| !is_between))
}

/// One sentence for each column of the given `rows` of `cells`, and each way in which it is unlike the training rows'.
pub(crate) fn unfamiliar(
    cells: &Cells,
    rows: &[usize],
    layout: &FileLayout,
    encoding: Option<&Encoding>,
    ranges: &Ranges,
) -> Vec<String> {
    let codings = encoding.iter().flat_map(|encoding| &encoding.columns);
    let categories = codings.map(|coding| coding.categories().iter().map(String::as_str).collect()).collect();
    let expected = Expected { encoding, categories, ranges };
    let columns = 0..cells.matrix.columns();
    let (least, greatest): (Vec<f32>, Vec<f32>) = columns.map(|column| expected.usual_values(cells, column)).unzip();
    let mut tallies = BTreeMap::new();
    for &row in rows {
        if matches!(cells.matrix.row(row), Row::Floats(floats) if are_all_between(floats, &least, &greatest)) {
            continue;
        }
        cells.matrix.row(row).for_each_stored(|column, stored| {
            if (least[column]..=greatest[column]).contains(&stored) {
                return;
            }
            let Some((oddity, is_certain)) = expected.judge(cells, column, stored) else { return };
            let first = Tally { count: 0, example: (row, stored), is_certain };
            let tally = tallies.entry((column, oddity)).or_insert(first);
            tally.count += 1;
            tally.is_certain |= is_certain;
        });
    }
    tallies.retain(|_, tally| tally.is_certain || tally.count * RARE > rows.len());

    let in_words = |(&(column, oddity), tally): (&(usize, Oddity), &Tally)| {
        let (row, stored) = tally.example;
        let shown = match cells.texts.get(&column) {
            Some(words) if !stored.is_nan() => quote(&words.list[stored as usize]),
            _ => format!("{stored:?}"),
        };
        let text = || format!("{shown} in row {}", row + 1);
        let (what, example) = match oddity {
            Oddity::UnknownCategory => ("a category that the net does not know".to_owned(), text()),
            Oddity::Text => ("text where the net knows only numbers".to_owned(), text()),
            // Held-out rows may have lacked one: the encoding never saw them.
            Oddity::Missing => {
                ("no value, which was rare or unseen in training".to_owned(), format!("row {}", row + 1))
            }
            Oddity::Far => {
                let [least, greatest] = ranges.of_column(column).unwrap_or_default();
                (format!("a value far outside the training rows' range of {least:?} to {greatest:?}"), text())
            }
        };
        format!(
            "in {}, {} of {} rows have {what} (for one, {example}). The bounds hold only for rows like the training rows",
            layout.describe(column),
            tally.count,
            rows.len()
        )
    };
    let mut sentences: Vec<String> = tallies.iter().take(MOST_COLUMNS_NAMED).map(in_words).collect();
    let unnamed: HashSet<usize> = tallies.keys().skip(MOST_COLUMNS_NAMED).map(|&(column, _)| column).collect();
    sentences.extend((!unnamed.is_empty()).then(|| format!("{} more columns have such cells", unnamed.len())));
    sentences
}
