//! Turns label text into class numbers, in an order that does not depend on the order of the rows.

use std::collections::HashMap;

use crate::error::{Parsed, quote, quote_list};
use crate::limits::MAX_CLASSES;

/// A column of labels as a file gave them.
#[derive(Default)]
pub(crate) struct Labels {
    names: Vec<String>,
    number_of: HashMap<String, u32>,
    rows: Vec<u32>,
}

/// Whether `text` is one of the ways in which spreadsheets, R, pandas and SQL write a missing value.
pub(crate) fn is_missing(text: &str) -> bool {
    ["", "?", "NA", "<NA>", "\\N"].contains(&text)
        || ["nan", "n/a", "#n/a", "null"].iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Longer integers would lose digits, so they stay text.
fn as_number(name: &str) -> Option<f64> {
    name.parse::<f64>().ok().filter(|number| number.abs() < 1e15)
}

impl Labels {
    pub fn collect(labels: impl IntoIterator<Item = impl ToString>) -> Parsed<Self> {
        let mut column = Self::default();
        for (row, label) in labels.into_iter().enumerate() {
            column.push(&label.to_string()).map_err(|cause| format!("row {}: {cause}", row + 1))?;
        }
        Ok(column)
    }

    /// Adds a row. Spellings of one number, such as `1`, `+1` and `1.0`, are one class.
    pub fn push(&mut self, text: &str) -> Parsed<()> {
        let text = text.trim();
        if let Some(&number) = self.number_of.get(text) {
            self.rows.push(number);
            return Ok(());
        }
        if is_missing(text) {
            return Err(format!("the label is missing ({})", quote(text)));
        }
        let name = as_number(text).map_or_else(|| text.to_owned(), |number| (number + 0.0).to_string());
        let number = *self.number_of.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() as u32 - 1
        });
        if self.names.len() > MAX_CLASSES {
            return Err(format!("the labels look continuous: they pass the limit of {MAX_CLASSES} classes"));
        }
        self.number_of.insert(text.to_owned(), number);
        self.rows.push(number);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The last row's label if no other row has it, with all the other labels.
    pub fn lone_last(&self) -> Option<(&str, &[String])> {
        let ((last, earlier), (name, others)) = (self.rows.split_last()?, self.names.split_last()?);
        (!earlier.contains(last)).then_some((name, others))
    }

    /// The class names, sorted as numbers if all are numbers, else as text.
    pub fn classes(&self) -> Parsed<Vec<String>> {
        let mut names = self.names.clone();
        let numbers: Option<Vec<f64>> = names.iter().map(|name| as_number(name)).collect();
        match numbers {
            Some(_) => names.sort_by(|a, b| as_number(a).partial_cmp(&as_number(b)).expect("finite numbers")),
            None => names.sort(),
        }
        let (classes, rows) = (names.len(), self.len());
        if classes < 2 {
            return Err(format!("every row has the label {}, and at least two classes are needed", quote_list(&names)));
        }
        let fractional = numbers.is_some_and(|numbers| numbers.iter().any(|number| number.fract() != 0.0));
        if looks_continuous(classes, rows, fractional) {
            return Err(format!(
                "the labels look continuous or like ids, not like classes: {classes} different values in {rows} rows \
                 ({}). Choose another label column, or group the values into classes",
                quote_list(&names)
            ));
        }
        Ok(names)
    }

    /// Each row's position in `classes`.
    pub fn numbered(&self, classes: &[String]) -> Parsed<Vec<u32>> {
        let position_of: HashMap<_, _> = classes.iter().zip(0..).collect();
        let positions: Vec<Option<u32>> = self.names.iter().map(|name| position_of.get(name).copied()).collect();
        let numbered = self.rows.iter().enumerate().map(|(row, &number)| {
            positions[number as usize].ok_or_else(|| {
                let (name, known) = (quote(&self.names[number as usize]), quote_list(classes));
                format!("row {}: the label {name} is not among the training set's classes ({known})", row + 1)
            })
        });
        numbered.collect()
    }
}

pub(crate) fn looks_continuous(distinct: usize, rows: usize, fractional: bool) -> bool {
    let thinly_spread = rows < 5 * distinct;
    if fractional { distinct > 20 || thinly_spread } else { distinct > 20 && thinly_spread }
}
