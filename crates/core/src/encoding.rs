//! Turns a table's words and gaps into numbers.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::cells::{Cells, Words};
use crate::error::Parsed;
use crate::layout::FileLayout;
use crate::limits::MAX_CATEGORIES;
use crate::matrix::{Matrix, SparseRows};
use crate::spelling::{plain_number, spell_number};

/// What becomes of each column of a table. It is fitted on the prefix alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    /// One for each column, in order. A row's features are theirs, one after the other.
    pub columns: Vec<Coding>,
}

/// What becomes of one column. With `flag`, one more feature follows, which is 1 where the value is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Coding {
    /// One feature.
    Number {
        /// Stands in for a missing value: the mean of the others.
        fill: f64,
        /// Whether the column has gaps in the prefix.
        flag: bool,
    },
    /// One feature for each name, which is 1 where the cell has that name. Any other cell gives zeros.
    Categories {
        /// Sorted as text.
        names: Vec<String>,
        /// Whether the column has gaps in the prefix.
        flag: bool,
    },
    /// No feature: the column holds ids, names, remarks or nothing.
    Dropped,
}

impl Coding {
    fn of_numbers(filled: &[f64], flag: bool) -> Self {
        Self::Number { fill: filled.iter().sum::<f64>() / filled.len() as f64, flag }
    }

    fn of_words(codes: &[f64], words: &Words, flag: bool) -> Self {
        let mut counts = vec![0; words.list.len()];
        codes.iter().for_each(|&code| counts[code as usize] += 1);
        if 2 * counts.iter().filter(|&&count| count == 1).count() > codes.len() {
            return Self::Dropped;
        }
        let mut ranked: Vec<(usize, &String)> = counts.into_iter().zip(&words.list).collect();
        ranked.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.cmp(b.1)));
        let mut names: Vec<String> = ranked.into_iter().take(MAX_CATEGORIES).map(|(_, name)| name.clone()).collect();
        names.sort();
        Self::Categories { names, flag }
    }

    pub(crate) fn categories(&self) -> &[String] {
        if let Self::Categories { names, .. } = self { names } else { &[] }
    }

    pub(crate) fn has_flag(&self) -> bool {
        matches!(self, Self::Number { flag: true, .. } | Self::Categories { flag: true, .. })
    }

    fn width(&self) -> usize {
        usize::from(self.has_flag())
            + match self {
                Self::Number { .. } => 1,
                Self::Categories { names, .. } => names.len(),
                Self::Dropped => 0,
            }
    }
}

impl Encoding {
    /// Looks at every row of `cells`, and at the columns' names.
    pub(crate) fn fit(cells: &Cells, layout: &FileLayout) -> Self {
        let matrix = &cells.matrix;
        // A table of plain numbers is taken as it is, ids included.
        let named_ids = if cells.is_plain() { Vec::new() } else { layout.named_ids() };
        let coding = |column: usize| {
            let values = (0..matrix.rows()).map(|row| matrix.row(row).get(column));
            let filled: Vec<f64> = values.filter(|value| !value.is_nan()).collect();
            let flag = filled.len() < matrix.rows();
            match cells.texts.get(&column) {
                _ if filled.is_empty() => Coding::Dropped,
                Some(words) => Coding::of_words(&filled, words, flag),
                None if named_ids.binary_search(&column).is_ok() && never_repeats(&filled) => Coding::Dropped,
                None => Coding::of_numbers(&filled, flag),
            }
        };
        Self { columns: (0..matrix.columns()).map(coding).collect() }
    }

    /// Fills gaps with the given values, and changes nothing else.
    pub(crate) fn filling(fills: impl Iterator<Item = f64>) -> Self {
        Self { columns: fills.map(|fill| Coding::Number { fill, flag: false }).collect() }
    }

    /// Whether it leaves a row without gaps as it is.
    pub(crate) fn only_fills(&self) -> bool {
        self.columns.iter().all(|coding| matches!(coding, Coding::Number { flag: false, .. }))
    }

    /// For each feature, whether it marks a category or a gap.
    pub(crate) fn indicators(&self) -> impl Iterator<Item = bool> {
        let of_column = |coding: &Coding| {
            let numbers = usize::from(matches!(coding, Coding::Number { .. }));
            (0..coding.width()).map(move |feature| feature >= numbers)
        };
        self.columns.iter().flat_map(of_column)
    }

    /// The number of features that it gives.
    pub fn features(&self) -> usize {
        self.columns.iter().map(Coding::width).sum()
    }

    pub(crate) fn dropped(&self) -> Vec<usize> {
        (0..self.columns.len()).filter(|&column| self.columns[column] == Coding::Dropped).collect()
    }

    pub(crate) fn apply(&self, cells: &Cells) -> Parsed<Matrix> {
        let features = self.features();
        if self.columns.len() != cells.matrix.columns() {
            return Err(format!("the stored encoding does not suit {} columns", cells.matrix.columns()));
        } else if features == 0 {
            return Err("no feature is left, as every column holds ids, names, remarks or nothing".into());
        }
        let encoders: Vec<_> = (0..).zip(&self.columns).map(|(at, c)| Encoder::new(c, cells.texts.get(&at))).collect();
        let (mut encoded, mut entries) = (SparseRows::new(), Vec::new());
        for row in 0..cells.matrix.rows() {
            let mut start = 0;
            for (encoder, value) in encoders.iter().zip(cells.matrix.row(row).to_vec()) {
                entries.extend(encoder.entry(value).map(|(offset, value)| ((start + offset) as u32, value)));
                start += encoder.coding.width();
                entries.extend((value.is_nan() && encoder.coding.has_flag()).then(|| (start as u32 - 1, 1.0)));
            }
            encoded.push(entries.drain(..));
        }
        Matrix::from_sparse(encoded, features)
    }

    /// What is done to which columns, for the line that says what was read.
    pub(crate) fn notes(&self, layout: &FileLayout) -> Vec<String> {
        const SHOWN: usize = 20;
        let (mut encoded, mut filled, mut dropped) = (Vec::new(), Vec::new(), Vec::new());
        for (column, coding) in self.columns.iter().enumerate() {
            let name = || layout.describe(column);
            filled.extend(coding.has_flag().then(name));
            match coding {
                Coding::Categories { names, .. } => encoded.push(format!("{} as {} categories", name(), names.len())),
                Coding::Dropped => dropped.push(name()),
                Coding::Number { .. } => {}
            }
        }
        let lists = [
            ("one-hot encoded", encoded),
            ("missing values filled in and flagged", filled),
            ("dropped as ids, names, remarks or empty", dropped),
        ];
        let note = |(what, list): (&str, Vec<String>)| match list.len() {
            0 => None,
            1..=SHOWN => Some(format!("{what} ({})", list.join(", "))),
            count => Some(format!("{what} ({} and {} more)", list[..SHOWN].join(", "), count - SHOWN)),
        };
        lists.into_iter().filter_map(note).collect()
    }
}

/// Numbers too large for an `f32` to tell apart cannot show a repeat.
fn never_repeats(values: &[f64]) -> bool {
    let mut seen = HashSet::new();
    values.iter().all(|&value| value.fract() == 0.0 && (value.abs() > 16_777_216.0 || seen.insert(value.to_bits())))
}

/// A column's coding, ready for the cells of one file.
struct Encoder<'a> {
    coding: &'a Coding,
    words: Option<&'a Words>,
    position_of: HashMap<&'a str, usize>,
}

impl<'a> Encoder<'a> {
    fn new(coding: &'a Coding, words: Option<&'a Words>) -> Self {
        Self { coding, words, position_of: coding.categories().iter().map(String::as_str).zip(0..).collect() }
    }

    /// Which of the column's features a cell sets, apart from the flag, and to what.
    fn entry(&self, value: f64) -> Option<(usize, f32)> {
        let known = (!value.is_nan()).then_some(value);
        let word = known.zip(self.words).map(|(code, words)| words.list[code as usize].as_str());
        match self.coding {
            Coding::Number { fill, .. } => {
                let number = word.map_or(known, plain_number).unwrap_or(*fill);
                Some((0, (number as f32).clamp(f32::MIN, f32::MAX)))
            }
            Coding::Categories { .. } => {
                let position = match word {
                    Some(word) => self.position_of.get(word),
                    None => self.position_of.get(spell_number(known?).as_str()),
                };
                Some((*position?, 1.0))
            }
            Coding::Dropped => None,
        }
    }
}
