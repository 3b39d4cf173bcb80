//! Decides how each of a file's fields becomes cells.

use std::collections::HashSet;

use nonvac_core::reading::{Parsed, composed, quote};
use parquet::basic::{ConvertedType, LogicalType, Repetition, Type as Physical};
use parquet::file::reader::FileReader;
use parquet::schema::types::Type;
use serde_json::Value;

use super::footer::Reader;
use super::leaf::Leaf;
use crate::formats::sheet::is_same_name;
use crate::formats::table::Request;

pub(super) enum Form {
    Plain,
    /// The decoder gives times in nanoseconds as plain numbers.
    Time,
    /// Hugging Face's `ClassLabel`: a position among these names, or −1 for none.
    Class(Vec<String>),
    /// So many numbers in each row, which get a column each.
    List(usize),
    /// Hugging Face's `Image`: a file's bytes, and its path.
    Image,
    /// Anything else with several values. It is one empty cell.
    Nested,
}

/// `leaves` are those of `field`, and `feature` is what Hugging Face's `datasets` says of it, or null.
pub(super) fn of(reader: &Reader, field: &Type, leaves: &[usize], feature: &Value, request: Request) -> Parsed<Form> {
    if field.is_primitive() && !has_repetition(field, Repetition::REPEATED) {
        return plain_form(field, feature);
    }
    let dropped_before = request.like.iter().flat_map(|like| &like.dropped).flat_map(|dropped| &dropped.name);
    if request.drop.iter().chain(dropped_before).any(|name| is_same_name(name.trim(), field.name().trim())) {
        return Ok(Form::Nested);
    }
    if holds_files(field) && (feature.is_null() || feature["_type"] == "Image") {
        return Ok(Form::Image);
    }
    if holds_only_numbers(field)
        && let Some(length) = common_length(reader, field, leaves[0])?
    {
        return Ok(Form::List(length));
    }
    Ok(Form::Nested)
}

fn has_repetition(field: &Type, repetition: Repetition) -> bool {
    let info = field.get_basic_info();
    info.has_repetition() && info.repetition() == repetition
}

fn plain_form(field: &Type, feature: &Value) -> Parsed<Form> {
    let logical_type = field.get_basic_info().logical_type_ref();
    if matches!(logical_type, Some(LogicalType::Timestamp { .. } | LogicalType::Time { .. })) {
        return Ok(Form::Time);
    }
    let holds_text = field.get_physical_type() == Physical::BYTE_ARRAY;
    let Some(listed) = feature["names"].as_array().filter(|_| feature["_type"] == "ClassLabel" && !holds_text) else {
        return Ok(Form::Plain);
    };
    let spelled = |name: &Value| name.as_str().map_or_else(|| name.to_string(), |name| name.trim().to_owned());
    let names: Vec<String> = listed.iter().map(spelled).collect();
    // Two classes would become one, and no bound would count their confusion.
    let mut seen = HashSet::new();
    if let Some(name) = names.iter().find(|name| !seen.insert(composed(name))) {
        return Err(format!("the column {} has two classes named {}. Rename one", quote(field.name()), quote(name)));
    }
    Ok(Form::Class(names))
}

fn holds_files(field: &Type) -> bool {
    let is_part = |part: &Type, name: &str| part.is_primitive() && part.name() == name;
    field.is_group() && matches!(field.get_fields(), [bytes, path] if is_part(bytes, "bytes") && is_part(path, "path"))
}

/// Whether it is a number, or lists of numbers to any depth.
fn holds_only_numbers(field: &Type) -> bool {
    let info = field.get_basic_info();
    if field.is_primitive() {
        let is_bytes = matches!(field.get_physical_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        let is_half = matches!(info.logical_type_ref(), Some(LogicalType::Float16));
        return !is_bytes || is_half || info.converted_type() == ConvertedType::DECIMAL;
    }
    // A list is a group with one repeated field, which is the element or wraps it.
    let [repeated] = field.get_fields() else { return false };
    if info.converted_type() != ConvertedType::LIST {
        return false;
    }
    if repeated.is_primitive() {
        return holds_only_numbers(repeated);
    }
    matches!(repeated.get_fields(), [element] if holds_only_numbers(element))
}

/// The number of values in a row, if all rows that are not null have lists of the same lengths, and none is empty.
fn common_length(reader: &Reader, field: &Type, leaf: usize) -> Parsed<Option<usize>> {
    let may_be_null = has_repetition(field, Repetition::OPTIONAL);
    let level_of_an_element =
        reader.metadata().file_metadata().schema_descr().column(leaf).repeated_ancestor_def_level();
    let mut first: Option<Vec<i16>> = None;
    for (group, description) in reader.metadata().row_groups().iter().enumerate() {
        let mut rows = Leaf::open(reader, group, leaf)?;
        for _ in 0..description.num_rows() {
            let row = rows.next_row()?;
            if may_be_null && row.definitions == [0] {
                continue;
            }
            let has_empty_list = row.definitions.iter().any(|&level| level < level_of_an_element);
            if has_empty_list || first.get_or_insert_with(|| row.repetitions.to_vec()) != row.repetitions {
                return Ok(None);
            }
        }
    }
    Ok(first.map(|levels| levels.len()))
}
