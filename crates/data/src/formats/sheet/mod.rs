//! Tables with columns, whatever their format: which column is the label, which hold text, and which are left out.

mod carried;
mod cell_reader;
mod columns;
mod doubts;
mod guess;
mod head;
mod image_column;
mod kinds;
mod label;
mod label_doubt;
mod later;
mod left_out;
mod naming;
pub(super) mod number;
mod one_hot;
mod quoted;
mod record;
mod restated;
mod text_column;
mod visiting;

use nonvac_core::reading::{FileLayout, Parsed};

use self::cell_reader::read_rows;
use self::columns::{Columns, Label};
pub(super) use self::head::{Head, PART_LINES, SAMPLE_RECORDS, Stated};
pub(super) use self::naming::{caseless, is_label_name, is_same_name, words};
#[cfg(feature = "parquet")]
pub(super) use self::record::HeldFile;
pub(super) use self::record::Record;
pub(super) use self::visiting::{Sheet, Stretch, Visitor};
use super::table::{Request, Table};

pub(super) fn read(mut sheet: Sheet, request: Request) -> Parsed<Table> {
    if image_column::is_wanted(&sheet.head, request)? {
        return image_column::read(&sheet, request);
    }
    match request.like {
        Some(like) => later::adopt_names(&mut sheet.head, like),
        None => quoted::mark_codes(&mut sheet)?,
    }
    let head = &sheet.head;
    let mut columns = Columns::of(head);
    let mut doubts = Vec::new();
    let carried = carried::take(&mut columns, &sheet, request.carry, request.like)?;
    let (mut rows, texts) = if let Some(like) = request.like {
        later::assign(&mut columns, &sheet, request, like)?;
        let texts: Vec<usize> = like.texts.iter().filter_map(|&at| columns.features.get(at).copied()).collect();
        (read_rows(&sheet, &columns, &texts, request)?, texts)
    } else {
        kinds::refuse_second_header(head)?;
        columns.drop_named(head, request.drop)?;
        doubts.extend(left_out::dates_and_index(&mut columns, &sheet, request.label)?);
        if !request.ignore_labels {
            let label = label::find(&columns, &sheet, request.label)?;
            columns.set_label(label, head);
        }
        // Most tables hold only numbers, and are read in one pass.
        let read = |texts: Vec<usize>| Parsed::Ok((read_rows(&sheet, &columns, &texts, request)?, texts));
        let stated = columns.select(|column| head.is_stated_text(column));
        read(stated).or_else(|_| read(kinds::text_columns(&sheet, &columns.features)?))?
    };
    if columns.label == Label::Unknown {
        let label = guess::label(rows.cells, &columns.features, head)?;
        columns.set_label(label, head);
        columns.notes.push("label column told by its values".into());
        rows = read_rows(&sheet, &columns, &texts, request)?;
    }
    if let (None, Some(labels)) = (request.like, &rows.labels) {
        label_doubt::check(&columns, &sheet, request.label.is_some())?;
        restated::check(&columns, head, &rows.cells.matrix, labels)?;
    }
    doubts.extend(doubts::about_features(head, &columns.features));
    let may_hide_groups = request.like.is_none() && carried.is_empty();
    let repeating_id = if may_hide_groups { carried::repeating_id(&columns, &sheet)? } else { None };
    let set_aside = if may_hide_groups { carried::set_aside(&columns, &sheet)? } else { Vec::new() };
    let layout = FileLayout { verbatim: rows.verbatim, ..columns.layout(head) };
    Ok(Table {
        cells: rows.cells,
        labels: rows.labels,
        layout,
        notes: [sheet.head.notes, columns.notes].concat(),
        doubts,
        repeating_id,
        set_aside,
        carried,
    })
}
