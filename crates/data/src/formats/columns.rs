//! Columns that are already in memory.

use nonvac_core::reading::{FileLayout, Parsed, TableColumn, quote};

use super::sheet::{self, Head, Record, SAMPLE_RECORDS, Sheet, Stated, Stretch, Visitor};
use super::table::{Request, Table};

/// The values of one column of a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// NaN is a missing value.
    Numbers(Vec<f64>),
    /// Read as the cells of a CSV file are, so `"1.5"` is a number and `"NA"` is missing, as `None` is.
    Text(Vec<Option<String>>),
    /// Categories, as they are written: `"1.1"` and `"1.10"` are two. Only `None` and `""` are missing.
    Categories(Vec<Option<String>>),
    /// Text as a Parquet file's strings are: categories as they are written, unless they are dates.
    Strings(Vec<Option<String>>),
    /// Dates or moments in any spelling. They are left out, with a warning.
    Dates(Vec<Option<String>>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(texts) | Self::Categories(texts) | Self::Strings(texts) | Self::Dates(texts) => texts.len(),
        }
    }

    fn stated(&self) -> Option<Stated> {
        match self {
            Self::Numbers(_) | Self::Text(_) => None,
            Self::Categories(_) => Some(Stated::Categories),
            Self::Strings(_) => Some(Stated::Text),
            Self::Dates(_) => Some(Stated::Dates),
        }
    }
}

impl TableColumn for Column {
    fn read(columns: &[(String, Self)], like: Option<&FileLayout>) -> Parsed<Table> {
        read_columns(columns, Request { like, ..Request::default() })
    }
}

/// The columns are features only. They take the way of a file's cells, so that the two cannot differ.
fn read_columns(columns: &[(String, Column)], request: Request) -> Parsed<Table> {
    let rows = columns.first().ok_or("there are no columns")?.1.len();
    if let Some((name, column)) = columns.iter().find(|(_, column)| column.len() != rows) {
        return Err(format!("column {} has {} rows, but the first has {rows}", quote(name), column.len()));
    }
    let fill = |record: &mut Record, row: usize| {
        record.start_next();
        for (_, column) in columns {
            match column {
                Column::Numbers(numbers) => record.push_number(numbers[row]),
                Column::Text(texts) | Column::Categories(texts) | Column::Strings(texts) | Column::Dates(texts) => {
                    record.push_text(texts[row].as_deref().unwrap_or_default());
                }
            }
        }
    };
    let sampled = |row: usize| {
        let mut record = Record::at(row);
        fill(&mut record, row);
        record
    };
    let head = Head {
        sample: (0..rows.min(SAMPLE_RECORDS)).map(sampled).collect(),
        stated: (0..).zip(columns).filter_map(|(at, (_, column))| Some((at, column.stated()?))).collect(),
        keeps_unnamed: true,
        ..Head::named(columns.iter().map(|(name, _)| name.trim().into()).collect(), "row")
    };
    let visit = |stretch: Stretch, visitor: &mut Visitor| {
        let mut record = Record::at(stretch.of(rows).start);
        for row in stretch.of(rows) {
            fill(&mut record, row);
            visitor(&record)?;
        }
        Ok(())
    };
    sheet::read(Sheet::in_stretches(head, rows * columns.len(), visit), Request { ignore_labels: true, ..request })
}
