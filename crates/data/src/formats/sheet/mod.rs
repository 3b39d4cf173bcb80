//! Tables with columns, whatever their format: which column is the label, which hold text, and which are left out.

mod cell_reader;
mod columns;
mod guess;
mod head;
mod kinds;
mod label;
mod later;
mod naming;
pub(super) mod number;
mod one_hot;
mod record;

use nonvac_core::reading::Parsed;

use self::cell_reader::read_rows;
use self::columns::{Columns, Label};
pub(super) use self::head::{Head, SAMPLE_RECORDS, Sheet, Visitor};
pub(super) use self::naming::is_label_name;
pub(super) use self::record::Record;
use super::table::{Request, Table};

pub(super) fn read(sheet: Sheet, request: Request) -> Parsed<Table> {
    let head = &sheet.head;
    let mut columns = Columns::of(head);
    let (mut rows, texts) = if let Some(like) = request.like {
        later::assign(&mut columns, &sheet, request, like)?;
        let texts: Vec<usize> = like.texts.iter().filter_map(|&at| columns.features.get(at).copied()).collect();
        (read_rows(&sheet, &columns, &texts, request)?, texts)
    } else {
        columns.drop_named(head, request.drop)?;
        if !request.ignore_labels {
            let label = label::find(&columns, &sheet, request.label)?;
            columns.set_label(label, head);
        }
        // Most tables hold only numbers, and are read in one pass.
        let read = |texts: Vec<usize>| Parsed::Ok((read_rows(&sheet, &columns, &texts, request)?, texts));
        read(head.categories.clone()).or_else(|_| read(kinds::text_columns(&sheet, &columns.features)?))?
    };
    if columns.label == Label::Unknown {
        let label = guess::label(rows.0, &columns.features, head)?;
        columns.set_label(label, head);
        columns.notes.push("label column told by its values".into());
        rows = read_rows(&sheet, &columns, &texts, request)?;
    }
    let (cells, labels) = rows;
    let layout = columns.layout(head);
    let doubts = label::doubt(&columns, head, request).into_iter().collect();
    Ok(Table { cells, labels, layout, notes: [sheet.head.notes, columns.notes].concat(), doubts })
}
