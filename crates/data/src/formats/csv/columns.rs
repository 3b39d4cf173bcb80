//! Gives each column its part: feature, label, row index or padding.

use std::collections::HashMap;

use super::header::Head;
use super::number::{is_grouped_number, value};
use crate::dataset::Layout;
use crate::error::{Parsed, quote, quote_list};
use crate::formats::Request;

const LABEL_NAMES: [&str; 7] = ["label", "labels", "class", "target", "outcome", "digit", "y"];

pub(super) fn is_label_name(name: &str) -> bool {
    LABEL_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Label {
    At(usize),
    Absent,
    /// It is still among the features, and only the values of all rows can tell which it is.
    Unknown,
}

impl Label {
    pub fn column(self) -> Option<usize> {
        if let Self::At(column) = self { Some(column) } else { None }
    }
}

pub(super) struct Columns {
    /// In the order of the training file's features.
    pub features: Vec<usize>,
    pub label: Label,
    /// Padding, which must stay empty.
    pub empty: Vec<usize>,
    pub notes: Vec<String>,
}

impl Columns {
    pub fn assign(head: &Head, request: Request) -> Parsed<Self> {
        let is_padding = |column: usize| {
            head.name(column).is_none() && head.sample.iter().all(|record| record.cell(column).is_empty())
        };
        let (empty, features) = (0..head.width).partition(|&column| is_padding(column));
        let mut columns = Self { features, label: Label::Absent, empty, notes: Vec::new() };
        while let Some(&column) = columns.features.first().filter(|&&column| is_index(head, column)) {
            columns.features.remove(0);
            columns.notes.push(format!("index column {} skipped", column + 1));
        }
        columns.label = match request.like {
            None => columns.find_label(head, request.label)?,
            Some(like) => columns.find_label_like(head, request.label, like)?,
        };
        columns.features.retain(|&column| Some(column) != columns.label.column());
        if let (Some(wanted), Some(names)) = (request.like.and_then(|like| like.columns.as_ref()), &head.names) {
            columns.features = match_names(&columns.features, names, wanted)?;
        }
        Ok(columns)
    }

    fn find_label(&self, head: &Head, given: Option<&str>) -> Parsed<Label> {
        if self.features.len() < 2 {
            return Err(
                "there is only one column. Cells must be split by commas, semicolons, tabs, bars or spaces".into()
            );
        } else if let Some(given) = given {
            return self.given_label(head, given).map(Label::At);
        }
        let named = |test: &dyn Fn(&str) -> bool| self.select(|column| head.name(column).is_some_and(test));
        // Beside a column x, y is a coordinate.
        let has_x = !named(&|name| name.eq_ignore_ascii_case("x")).is_empty();
        let clues = [
            (named(&|name| is_label_name(name) && name.len() > 1), "are all named like a label"),
            (self.select(|column| holds_names(head, column)), "all hold text, but every feature must be a number"),
            (named(&|name| is_label_name(name) && !has_x), "are all named like a label"),
        ];
        match clues.iter().find(|(columns, _)| !columns.is_empty()).map(|(columns, why)| (&columns[..], why)) {
            None => Ok(Label::Unknown),
            Some((&[column], _)) => Ok(Label::At(column)),
            Some((several, why)) => {
                let listed: Vec<_> = several.iter().take(5).map(|&column| head.describe(column)).collect();
                let (line, listed) = (head.first_line, listed.join(", "));
                Err(format!(
                    "line {line}: the label column is ambiguous: {listed} {why}. Set data.label, and remove columns that are no features"
                ))
            }
        }
    }

    /// In a file that is not the training file, the label is the one column too many.
    fn find_label_like(&self, head: &Head, given: Option<&str>, like: &Layout) -> Parsed<Label> {
        let named =
            self.select(|column| head.name(column).is_some() && head.name(column) == like.label_name.as_deref());
        if let [column] = named[..] {
            return Ok(Label::At(column));
        } else if self.features.len() != like.features + 1 {
            return Ok(Label::Absent);
        }
        let is_feature = |column| like.columns.iter().flatten().any(|name| Some(name.as_str()) == head.name(column));
        let others = self.select(|column| !is_feature(column));
        let texts = self.select(|column| holds_names(head, column));
        let by_name = self.select(|column| head.name(column).is_some_and(is_label_name));
        let clue = [others, texts, by_name].into_iter().find(|columns| columns.len() == 1).map(|columns| columns[0]);
        let by_position = like.label_position.and_then(|position| self.features.get(position).copied());
        clue.or(by_position).map_or_else(|| self.find_label(head, given), |column| Ok(Label::At(column)))
    }

    fn given_label(&self, head: &Head, given: &str) -> Parsed<usize> {
        let given = given.trim();
        let exact = self.select(|column| head.name(column) == Some(given));
        let any_case =
            self.select(|column| head.name(column).is_some_and(|name| name.to_lowercase() == given.to_lowercase()));
        let numbered = given.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        match (&exact[..], &any_case[..], given) {
            (&[column], _, _) | (_, &[column], _) => Ok(column),
            (_, [_, _, ..], _) => {
                Err(format!("several columns are named {}. Set data.label to a number", quote(given)))
            }
            (_, _, "first") => Ok(self.features[0]),
            (_, _, "last") => Ok(self.features[self.features.len() - 1]),
            _ => numbered.filter(|column| self.features.contains(column)).ok_or_else(|| no_such_column(head, given)),
        }
    }

    fn select(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.features.iter().copied().filter(|&column| test(column)).collect()
    }

    pub fn layout(&self, head: &Head) -> Layout {
        let label = self.label.column();
        Layout {
            columns: head
                .names
                .as_ref()
                .map(|names| self.features.iter().map(|&column| names[column].clone()).collect()),
            label_name: label.and_then(|column| head.name(column)).map(String::from),
            label_position: label.map(|label| self.features.iter().filter(|&&column| column < label).count()),
            ..Layout::default()
        }
    }
}

fn holds_names(head: &Head, column: usize) -> bool {
    head.is_text_column(column) && !head.sample.iter().all(|record| is_grouped_number(record.cell(column)))
}

/// pandas writes its index under an empty name, and calls it "Unnamed: 0" once it has read it back.
fn is_index(head: &Head, column: usize) -> bool {
    let unnamed = head.names.is_some() && head.name(column).is_none_or(|name| name.starts_with("Unnamed: 0"));
    unnamed && head.sample.iter().all(|record| value(record.cell(column)).is_none_or(|value| value.fract() == 0.0))
}

fn no_such_column(head: &Head, given: &str) -> String {
    let closest = head.names.iter().flatten().map(|name| (strsim::jaro_winkler(name, given), name));
    let advice = match (closest.max_by(|a, b| a.0.total_cmp(&b.0)), &head.names) {
        (Some((0.8.., name)), _) => format!("Did you mean {}?", quote(name)),
        (_, Some(names)) => format!("The columns are {}", quote_list(names)),
        (_, None) => format!("There is no header: use \"first\", \"last\", or a number from 1 to {}", head.width),
    };
    format!("data.label is {}, but there is no such column. {advice}", quote(given))
}

/// Puts `columns` in the order of the training file's names.
fn match_names(columns: &[usize], names: &[String], wanted: &[String]) -> Parsed<Vec<usize>> {
    if columns.iter().map(|&column| &names[column]).eq(wanted) {
        return Ok(columns.to_vec());
    }
    let mut unused = HashMap::new();
    for &column in columns {
        if unused.insert(&names[column], column).is_some() {
            return Err(format!("several columns are named {}, so they cannot be matched", quote(&names[column])));
        }
    }
    let find = |name: &String| {
        unused.remove(name).ok_or_else(|| format!("the training file's column {} is missing", quote(name)))
    };
    let ordered = wanted.iter().map(find).collect::<Parsed<_>>()?;
    match unused.into_keys().min() {
        Some(extra) => Err(format!("the column {} is not in the training file. Remove it", quote(extra))),
        None => Ok(ordered),
    }
}
