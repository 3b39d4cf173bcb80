//! Turns label text into class numbers, in an order that does not depend on the order of the rows.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::error::{Parsed, quote, quote_list};
use crate::limits::MAX_CLASSES;
use crate::spelling::{category, composed, exact_number, is_missing, spell_number, without_single_quotes};

/// A column of labels as a file gave them.
#[derive(Default)]
pub struct Labels {
    names: Vec<String>,
    number_of: HashMap<String, u32>,
    rows: Vec<u32>,
}

/// A label without what may differ between a training file and a test file.
fn loosely(name: &str) -> String {
    category(without_single_quotes(name.strip_suffix('.').unwrap_or(name))).into()
}

fn sort_classes(names: &mut [String]) {
    if names.iter().all(|name| exact_number(name).is_some()) {
        names.sort_by(|a, b| exact_number(a).partial_cmp(&exact_number(b)).expect("finite numbers"));
    } else {
        names.sort();
    }
}

/// Numbers in single quotes lose them, unless that would change the order of the classes, on which run ids rest.
fn unquoted(names: &[String]) -> Option<Vec<String>> {
    let numbers: Vec<f64> =
        names.iter().map(|name| exact_number(without_single_quotes(name))).collect::<Option<_>>()?;
    numbers.is_sorted_by(|a, b| a < b).then(|| numbers.into_iter().map(spell_number).collect())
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
        let name = exact_number(text).map_or_else(|| text.to_owned(), spell_number);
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
        // Of spellings that differ only in Unicode normalisation, the last is the composed one.
        names.sort_by_cached_key(|name| (composed(name).into_owned(), Reverse(name.clone())));
        names.dedup_by(|a, b| composed(a) == composed(b));
        sort_classes(&mut names);
        let names = unquoted(&names).unwrap_or(names);
        let numbers: Option<Vec<f64>> = names.iter().map(|name| exact_number(name)).collect();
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
        let exact: HashMap<_, _> = classes.iter().map(|name| composed(name)).zip(0..).collect();
        let mut loose = HashMap::new();
        for (name, position) in classes.iter().zip(0..) {
            loose.entry(loosely(name)).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        let position = |name: &String| exact.get(&composed(name)).copied().or_else(|| *loose.get(&loosely(name))?);
        let positions: Vec<Option<u32>> = self.names.iter().map(position).collect();
        let numbered = self.rows.iter().enumerate().map(|(row, &number)| {
            positions[number as usize].ok_or_else(|| {
                let (name, known) = (quote(&self.names[number as usize]), quote_list(classes));
                format!("row {}: the label {name} is not among the training set's classes ({known})", row + 1)
            })
        });
        numbered.collect()
    }
}

pub fn looks_continuous(distinct: usize, rows: usize, fractional: bool) -> bool {
    let thinly_spread = rows < 5 * distinct;
    if fractional { distinct > 20 || thinly_spread } else { distinct > 20 && thinly_spread }
}
