//! Tables with an image in each row, as Hugging Face's `datasets` writes them. The pixels are the only features.

use nonvac_core::reading::{FileLayout, Parsed, TextCells, quote};

use super::carried;
use super::cell_reader::{no_labels_yet, push_label};
use super::columns::{Columns, Label};
use super::head::{Head, Stated};
use super::label;
use super::visiting::Sheet;
use crate::formats::images::groups;
use crate::formats::images::names::IdRule;
use crate::formats::images::pixels::{Pictures, Trained};
use crate::formats::images::tree::ImageFile;
use crate::formats::table::{Request, Table};

fn images_among(columns: &Columns, head: &Head) -> Vec<usize> {
    columns.select(|column| head.stated.get(&column) == Some(&Stated::Images))
}

/// Whether the table has images that are not dropped, and the training rows were no named columns.
pub(super) fn is_wanted(head: &Head, request: Request) -> Parsed<bool> {
    if !head.stated.values().any(|stated| *stated == Stated::Images) {
        return Ok(false);
    }
    if let Some(like) = request.like {
        return Ok(like.columns.is_none());
    }
    let mut columns = Columns::of(head);
    columns.drop_named(head, request.drop)?;
    Ok(!images_among(&columns, head).is_empty())
}

pub(super) fn read(sheet: &Sheet, request: Request) -> Parsed<Table> {
    let head = &sheet.head;
    let is_training = request.like.is_none();
    let mut columns = Columns::of(head);
    // As in a folder of images, the files' names can give the groups.
    let groups_by_name =
        !request.ignore_labels && matches!(request.carry, [(key, "name")] if columns.named(head, key, "name").is_err());
    let mut carried =
        if groups_by_name { Vec::new() } else { carried::take(&mut columns, sheet, request.carry, None)? };
    if is_training {
        columns.drop_named(head, request.drop)?;
    }
    if !request.ignore_labels {
        let label = find_label(&columns, sheet, request)?;
        columns.set_label(Label::At(label), head);
    }
    let image = the_image_column(&columns, head)?;
    if is_training {
        leave_out_others(&mut columns, head, image)?;
    }

    let mut pictures = Pictures::default();
    let mut labels = no_labels_yet(head, &columns.label);
    let mut files = Vec::new();
    sheet.visit(&mut |record| {
        let place = |column, cause| format!("{}: {cause}", head.place(record.line, column));
        let Some(file) = record.files.iter().find(|file| file.column == image) else {
            return Err(place(image, "the table does not hold this image. Give the folder of the images".to_owned()));
        };
        pictures.add(&file.bytes, || head.row(record.line)).map_err(|cause| place(image, cause))?;
        let mut class = Vec::new();
        if let Label::At(label) = columns.label {
            push_label(&mut labels, head, record, label, false).map_err(|cause| place(label, cause))?;
            class.push(record.cell(label).to_owned());
        }
        files.push(ImageFile { path: file.path.as_str().into(), folders: class });
        Ok(())
    })?;
    let mut table = pictures.into_table(Trained::of(request), (!request.ignore_labels).then_some(labels))?;

    let have_names = files.iter().all(|file| file.path.file_name().is_some());
    if groups_by_name {
        if !have_names {
            return Err(format!(
                "data.group is {}, but no column is so named, and the images have no names",
                quote("name")
            ));
        }
        carried.push(TextCells { name: None, cells: groups::by_name(&files, is_training)? });
    } else if is_training && carried.is_empty() {
        table.repeating_id = carried::repeating_id(&columns, sheet)?;
        if table.repeating_id.is_none() && have_names {
            table.repeating_id = groups::repeating_id(&files, IdRule::of(&files));
        }
        table.set_aside = carried::set_aside(&columns, sheet)?;
    }
    table.carried = carried;
    table.layout = FileLayout { columns: None, ..columns.layout(head) };
    table.notes.extend(head.notes.iter().cloned().chain(columns.notes));
    Ok(table)
}

fn find_label(columns: &Columns, sheet: &Sheet, request: Request) -> Parsed<usize> {
    let trained_name = request.like.and_then(|like| like.label_name.as_deref());
    if let Some(name) = trained_name
        && let Ok(column) = columns.named(&sheet.head, "data.label", name)
    {
        return Ok(column);
    }
    if columns.features.len() < 2 {
        return Err("the images have no labels beside them".into());
    }
    match label::find(columns, sheet, request.label)? {
        Label::At(column) => Ok(column),
        _ => Err("no column is plainly the images' label. Set data.label to its name".into()),
    }
}

fn the_image_column(columns: &Columns, head: &Head) -> Parsed<usize> {
    match images_among(columns, head)[..] {
        [image] => Ok(image),
        [] => Err("the images can only be the features".into()),
        ref several => {
            Err(format!("{} all hold images. Drop all but one with data.drop (--drop)", head.describe_all(several)))
        }
    }
}

/// Text beside an image only describes it. Numbers may be the features that are meant, as an embedding is.
fn leave_out_others(columns: &mut Columns, head: &Head, image: usize) -> Parsed<()> {
    let others = columns.select(|column| column != image);
    let holds_numbers = |column: &usize| !head.stated.contains_key(column) && !head.index.contains(column);
    let numeric: Vec<usize> = others.iter().copied().filter(holds_numbers).collect();
    if !numeric.is_empty() {
        return Err(format!(
            "the features are ambiguous: they may be the images in {}, or the numbers in {}. Drop the images or the \
             numbers with data.drop (--drop)",
            head.describe(image),
            head.describe_all(&numeric)
        ));
    }
    if !others.is_empty() {
        columns.notes.push(format!("{} not read", head.describe_all(&others)));
    }
    for column in others {
        columns.leave_out(column);
    }
    Ok(())
}
