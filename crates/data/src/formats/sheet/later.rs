//! Lines up the columns of a test file, or of inputs to predict, with the training file's.

use std::collections::{HashMap, HashSet};

use nonvac_core::reading::{FileLayout, Parsed, quote};

use super::columns::{Columns, Label};
use super::head::Head;
use super::label::{self, holds_names};
use super::naming::{caseless, is_label_name, near_miss};
use super::one_hot::{OneHot, class_names};
use super::visiting::Sheet;
use crate::formats::table::Request;

/// Gives a column the training file's name for it, where the two differ only in case.
pub(super) fn adopt_names(head: &mut Head, like: &FileLayout) {
    let Some(names) = &mut head.names else { return };
    let dropped = like.dropped.iter().flat_map(|dropped| &dropped.name);
    let known: HashSet<&String> =
        like.columns.iter().flatten().chain(&like.label_name).chain(&like.one_hot).chain(dropped).collect();
    let own: HashSet<String> = names.iter().cloned().collect();
    let mut absent: HashMap<String, Vec<&String>> = HashMap::new();
    for name in known.iter().filter(|name| !own.contains(**name)) {
        absent.entry(caseless(name)).or_default().push(name);
    }
    for name in names.iter_mut().filter(|name| !known.contains(&**name)) {
        if let Some([only]) = absent.get(&caseless(name)).map(Vec::as_slice) {
            name.clone_from(only);
        }
    }
    head.keeps_unnamed &= like.columns.iter().flatten().any(String::is_empty);
    head.index.retain(|&column| !known.contains(&names[column]));
}

pub(super) fn assign(columns: &mut Columns, sheet: &Sheet, request: Request, like: &FileLayout) -> Parsed<()> {
    let head = &sheet.head;
    columns.features.retain(|column| !head.index.contains(column));
    drop_alike(columns, head, request, like);
    let label = match one_hot_alike(columns, head, like) {
        Some(group) => Label::OneHot(group),
        None => label_alike(columns, sheet, request, like)?,
    };
    columns.set_label(label, head);
    if let (Some(wanted), Some(names)) = (&like.columns, &head.names) {
        columns.features = match_names(&columns.features, names, wanted)?;
    }
    Ok(())
}

/// By name where both files have names that tell them from the features. Else by position, if the count fits.
fn drop_alike(columns: &mut Columns, head: &Head, request: Request, like: &FileLayout) {
    let is_feature = |name: &String| like.columns.iter().flatten().any(|feature| feature == name);
    let names: Option<Vec<&String>> =
        like.dropped.iter().map(|dropped| dropped.name.as_ref().filter(|name| !is_feature(name))).collect();
    if let (Some(names), Some(own)) = (names, &head.names) {
        return columns.features.retain(|&column| !names.contains(&&own[column]));
    }
    let label_width = like.label_position.map_or(0, |_| like.one_hot.len().max(1));
    let left_out = match columns.features.len().checked_sub(like.features.saturating_add(like.dropped.len())) {
        Some(extra) if extra == label_width => 0,
        Some(0) if request.ignore_labels => label_width,
        _ => return,
    };
    let label_slot = like.slot_of(like.label_position.unwrap_or(0));
    let slot = |position: usize| if position > label_slot { position.saturating_sub(left_out) } else { position };
    let dropped: Vec<usize> =
        like.dropped.iter().filter_map(|dropped| columns.features.get(slot(dropped.position)).copied()).collect();
    columns.features.retain(|column| !dropped.contains(column));
}

/// A file with a header may lack the columns of classes that it has no row of.
fn one_hot_alike(columns: &Columns, head: &Head, like: &FileLayout) -> Option<OneHot> {
    let classes = class_names(&like.one_hot);
    let by_name = columns.features.iter().filter_map(|&column| {
        let class = like.one_hot.iter().position(|name| head.name(column) == Some(name))?;
        Some((column, classes[class].clone()))
    });
    let (named, named_classes): (Vec<_>, Vec<_>) = by_name.unzip();
    if !named.is_empty() {
        return Some(OneHot { columns: named, classes: named_classes });
    }
    let fits = !classes.is_empty() && columns.features.len().checked_sub(like.features) == Some(classes.len());
    let placed = columns.features.get(like.label_position?..)?.get(..classes.len()).filter(|_| fits)?;
    Some(OneHot { columns: placed.into(), classes })
}

/// The label is the one column too many.
fn label_alike(columns: &Columns, sheet: &Sheet, request: Request, like: &FileLayout) -> Parsed<Label> {
    let head = &sheet.head;
    let named = columns.select(|column| head.name(column).is_some() && head.name(column) == like.label_name.as_deref());
    if let [column] = named[..] {
        return Ok(Label::At(column));
    } else if columns.features.len().checked_sub(like.features) != Some(1) {
        return Ok(Label::Absent);
    }
    let is_feature = |column| like.columns.iter().flatten().any(|name| Some(name.as_str()) == head.name(column));
    let others = columns.select(|column| !is_feature(column));
    let texts = columns.select(|column| like.texts.is_empty() && holds_names(head, column));
    let by_name = columns.select(|column| head.name(column).is_some_and(is_label_name));
    let clue = [others, texts, by_name].into_iter().find(|columns| columns.len() == 1).map(|columns| columns[0]);
    let by_position = like.label_position.and_then(|position| columns.features.get(position).copied());
    clue.or(by_position).map_or_else(|| label::find(columns, sheet, request.label), |column| Ok(Label::At(column)))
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
        unused.remove(name).ok_or_else(|| {
            let wanted: HashSet<&String> = wanted.iter().collect();
            let spare = names.iter().filter(|own| !wanted.contains(own));
            let advice =
                near_miss(name, spare).map_or(String::new(), |own| format!(". If it is {}, rename that", quote(own)));
            format!("the training file's column {} is missing{advice}", quote(name))
        })
    };
    let ordered = wanted.iter().map(find).collect::<Parsed<_>>()?;
    match unused.into_keys().min() {
        Some(extra) => Err(format!("the column {} is not in the training file. Remove it", quote(extra))),
        None => Ok(ordered),
    }
}
