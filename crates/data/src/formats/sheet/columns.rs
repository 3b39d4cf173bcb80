//! Gives each column its part: feature, label, dropped, row index or padding.

use nonvac_core::reading::{Dropped, FileLayout, Parsed};

use super::head::Head;
use super::naming::given_column;
use super::number::value;
use super::one_hot::OneHot;
use super::record::Record;

#[derive(Clone, PartialEq)]
pub(super) enum Label {
    At(usize),
    OneHot(OneHot),
    Absent,
    /// It is still among the features, and only the values of all rows can tell which it is.
    Unknown,
}

impl Label {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::At(column) => std::slice::from_ref(column),
            Self::OneHot(group) => &group.columns,
            Self::Absent | Self::Unknown => &[],
        }
    }
}

pub(super) struct Columns {
    /// In the order of the training file's features.
    pub features: Vec<usize>,
    pub label: Label,
    /// Padding, which must stay empty.
    pub empty: Vec<usize>,
    pub indices: Vec<usize>,
    pub notes: Vec<String>,
    pub dropped: Vec<usize>,
}

impl Columns {
    /// Every column but the padding and the index starts as a feature.
    pub fn of(head: &Head) -> Self {
        let is_padding = |column: usize| {
            !head.keeps_unnamed
                && head.name(column).is_none()
                && head.sample.iter().all(|record| record.cell(column).is_empty())
        };
        let (empty, mut features): (_, Vec<_>) = (0..head.width).partition(|&column| is_padding(column));
        let leading = features.iter().take_while(|&&column| is_index(head, column)).count();
        let mut indices: Vec<_> = features.drain(..leading).collect();
        // pandas puts its index last in a Parquet file.
        let is_stored_index = |column: &mut usize| head.name(*column).is_some_and(|n| n.starts_with("__index_level_"));
        indices.extend(features.extract_if(.., is_stored_index));
        let notes = indices.iter().map(|column| format!("index column {} skipped", column + 1)).collect();
        Self { features, label: Label::Absent, empty, indices, notes, dropped: Vec::new() }
    }

    /// The column that the setting `key` calls `given`. It may be an index, which is skipped anyway.
    pub fn named(&self, head: &Head, key: &str, given: &str) -> Parsed<usize> {
        let all: Vec<usize> = (0..head.width).filter(|column| !self.empty.contains(column)).collect();
        given_column(head, &self.features, key, given).or_else(|_| given_column(head, &all, key, given))
    }

    /// Drops the columns that `data.drop` names.
    pub fn drop_named(&mut self, head: &Head, given: &[String]) -> Parsed<()> {
        for name in given {
            let column = self.named(head, "data.drop", name)?;
            self.dropped.extend(self.features.contains(&column).then_some(column));
        }
        self.dropped.sort();
        self.dropped.dedup();
        self.features.retain(|column| !self.dropped.contains(column));
        self.notes.extend(self.dropped.iter().map(|&column| format!("{} dropped", head.describe(column))));
        Ok(())
    }

    /// Later files may have the column or lack it, as if it were dropped.
    pub fn leave_out(&mut self, column: usize) {
        self.features.retain(|&feature| feature != column);
        self.dropped.push(column);
        self.dropped.sort();
    }

    pub fn set_label(&mut self, label: Label, head: &Head) {
        self.features.retain(|column| !label.columns().contains(column));
        if let Label::OneHot(group) = &label {
            self.notes.push(format!("label one-hot in {}", head.describe_all(&group.columns)));
        }
        self.label = label;
    }

    pub fn select(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.features.iter().copied().filter(|&column| test(column)).collect()
    }

    pub fn layout(&self, head: &Head) -> FileLayout {
        let before = |columns: &[usize], column: usize| columns.iter().filter(|&&other| other < column).count();
        let name = |&column: &usize| head.name(column).map(String::from);
        let names = |columns: &[usize]| columns.iter().map(|column| name(column).unwrap_or_default()).collect();
        let dropped = |column: &usize| Dropped {
            name: name(column),
            position: [&self.features, self.label.columns(), &self.dropped].map(|c| before(c, *column)).iter().sum(),
        };
        FileLayout {
            columns: head.names.as_ref().map(|_| names(&self.features)),
            label_name: if let Label::At(column) = &self.label { name(column) } else { None },
            label_position: self.label.columns().first().map(|&label| before(&self.features, label)),
            one_hot: if let Label::OneHot(group) = &self.label { names(&group.columns) } else { Vec::new() },
            dropped: self.dropped.iter().map(dropped).collect(),
            ..FileLayout::default()
        }
    }
}

/// pandas writes its index under an empty name, and calls it "Unnamed: 0" once it has read it back.
fn is_index(head: &Head, column: usize) -> bool {
    let unnamed =
        head.names.is_some() && head.name(column).map_or(!head.keeps_unnamed, |name| name.starts_with("Unnamed: 0"));
    // R names a row that is drawn twice "3.1", and puts no quotes on numbers.
    let is_name = |record: &Record| record.is_quoted(column) && (0..head.width).any(|at| record.has_bare_number(at));
    let is_whole = |record: &Record| value(record.cell(column)).is_none_or(|value| value.fract() == 0.0);
    unnamed && head.sample.iter().all(|record| is_whole(record) || is_name(record))
}
