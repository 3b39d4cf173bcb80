//! A label that is spread over several columns, of which each row has a 1 in one.

use std::collections::HashSet;

use nonvac_core::reading::Parsed;

use super::head::Head;
use super::naming::{is_label_name, numbered};
use super::number::value;
use super::record::Record;

/// Between a stem and a class, as in pandas's `kind_ash`, R's `kind.ash` and Weka's `kind=ash`.
const JOINTS: [char; 5] = ['_', '.', '=', ' ', ':'];

#[derive(Clone, PartialEq)]
pub(super) struct OneHot {
    pub columns: Vec<usize>,
    /// One for each column.
    pub classes: Vec<String>,
}

impl OneHot {
    pub fn new(columns: Vec<usize>, head: &Head) -> Self {
        let names: Vec<String> = columns.iter().map(|&column| head.name(column).unwrap_or_default().into()).collect();
        Self { columns, classes: class_names(&names) }
    }

    /// Two or more of `columns`, given by the stem of their names or as a range of numbers.
    pub fn given(given: &str, columns: &[usize], head: &Head) -> Option<Self> {
        let range = given.split_once('-').and_then(|(first, last)| Some(numbered(first)?..=numbered(last)?));
        let stem = given.trim().trim_end_matches('*').trim_end_matches(JOINTS);
        let is_member = |column: usize| match &range {
            Some(range) => range.contains(&column),
            None => head.name(column).and_then(|name| name.strip_prefix(stem)).is_some_and(|c| c.starts_with(JOINTS)),
        };
        let members: Vec<usize> = columns.iter().copied().filter(|&column| is_member(column)).collect();
        (members.len() > 1).then(|| Self::new(members, head))
    }

    /// Columns such as `class_ash` and `class_elm`, whose first rows are one-hot.
    pub fn named_like_a_label(columns: &[usize], head: &Head) -> Option<Self> {
        let stem = |&column: &usize| Some(head.name(column)?.split_once(JOINTS)?.0).filter(|stem| is_label_name(stem));
        let group = Self::given(columns.iter().find_map(stem)?, columns, head)?;
        head.sample.iter().all(|record| group.class_of(record).is_ok()).then_some(group)
    }

    pub fn class_of(&self, record: &Record) -> Parsed<&str> {
        let cells = self.columns.iter().map(|&column| value(record.cell(column)));
        let mut set = cells.zip(&self.classes).filter(|(value, _)| *value != Some(0.0));
        match (set.next(), set.next()) {
            (Some((Some(1.0), class)), None) => Ok(class),
            _ => Err(format!("the {} label columns are not one-hot: one must be 1, the others 0", self.columns.len())),
        }
    }
}

/// The names without the stem that they share, or numbers from 0 if the names do not tell the columns apart.
pub(super) fn class_names(names: &[String]) -> Vec<String> {
    if names.iter().any(String::is_empty) || names.iter().collect::<HashSet<_>>().len() < names.len() {
        return (0..names.len()).map(|class| class.to_string()).collect();
    }
    let is_stem = |stem: &&str| names.iter().all(|name| name.len() > stem.len() && name.starts_with(stem));
    let stems = names.iter().take(1).flat_map(|name| name.rmatch_indices(JOINTS).map(|(at, _)| &name[..=at]));
    // The point in `kind_1.5` is no joint.
    let stem = stems.filter(is_stem).min_by_key(|stem| !stem.ends_with('_')).unwrap_or_default();
    names.iter().map(|name| name[stem.len()..].to_owned()).collect()
}

/// The fewest columns, if two or more, from one end of a table that are one-hot. Each row is given from that end.
pub(super) fn run_from_end<Row: Iterator<Item = f64>>(rows: impl Iterator<Item = Row>) -> Option<usize> {
    let (mut at_least, mut at_most) = (0, usize::MAX);
    for row in rows {
        let mut set = row.enumerate().filter(|&(_, value)| value != 0.0);
        let (position, _) = set.next().filter(|&(_, value)| value == 1.0)?;
        at_least = at_least.max(position + 1);
        at_most = set.next().map_or(at_most, |(next, _)| at_most.min(next));
    }
    (2..=at_most).contains(&at_least).then_some(at_least)
}

/// How `data.label` names these columns, which must be in order.
pub(super) fn as_range(columns: &[usize]) -> String {
    format!("\"{}-{}\"", columns[0] + 1, columns[columns.len() - 1] + 1)
}
