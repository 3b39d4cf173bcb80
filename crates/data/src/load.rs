//! Finds and reads the files of a data set.

use std::path::Path;
use std::sync::Arc;

use nonvac_core::reading::{self, InFile, Labels, Parsed, TextCells};
use nonvac_core::{DataError, Dataset, Inputs, Layout, Origin, Preprocessing, Source};

use crate::axes::check_axes;
use crate::formats::{self, Request, Table, Tables};
use crate::named;

const ONLY_TABLES: &str = "applies to tables with columns: CSV, TSV, ARFF, Parquet and Excel";

/// Reads a data set. `notify` hears of slow steps, such as a download, and of settings that have no effect.
pub fn load(source: &Source, notify: &dyn Fn(&str)) -> Result<Dataset, DataError> {
    let carry = Vec::from_iter(source.group.as_deref().map(|column| ("data.group", column)));
    let Source { label, header, drop, .. } = source;
    let request = Request { label: label.as_deref(), header: *header, drop, carry: &carry, ..Request::default() };
    let (path, Tables { mut main, test, images }, published) = match source.origin {
        Origin::Named(set) => (Path::new(set.name()), named::read(set, notify)?, Some(set)),
        Origin::Path(ref path) => (path.as_path(), formats::read(path, request)?, None),
    };
    if !source.drop.is_empty() && main.layout.label_position.is_none() {
        return Err(format!("data.drop {ONLY_TABLES}")).in_file(path);
    }
    let groups = source.group.as_ref().map(|_| groups_of(&mut main)).transpose().in_file(path)?;
    // A test file may have its columns in another order.
    let by_name = groups.as_ref().and_then(|groups| groups.name.as_deref()).map(|name| [("data.group", name)]);
    let like = main.layout.clone().with_kinds_of(&main.cells);
    let axes = main.cells.matrix.axes().to_vec();
    let id_rule = images.map(|images| images.id_rule);
    let read_other = |path, ignore_labels| {
        let carry = if ignore_labels { &[] } else { by_name.as_ref().map_or(&carry[..], |by_name| by_name) };
        formats::read(
            path,
            Request { like: Some(&like), like_axes: Some(&axes), id_rule, ignore_labels, carry, ..request },
        )
        .map(|tables| (path, tables.main))
    };
    let given_test = source.test.as_deref().map(|path| read_other(path, false)).transpose()?;
    let mut test = given_test.or(test.map(|table| (path, table)));
    let mut unlabelled = source.unlabelled.as_deref().map(|path| read_other(path, true)).transpose()?;

    let others = || test.iter().chain(&unlabelled).map(|(_, table)| table);
    let has_table = others().chain([&main]).any(|table| table.layout.label_position.is_some());
    if !has_table && (source.label.is_some() || source.header.is_some()) {
        notify("data.label and data.header have no effect here: they apply to tables");
    }
    let indices = shared_indices(&main, others());
    fit_indices(&mut main, indices).in_file(path)?;
    for (path, table) in test.iter_mut().chain(&mut unlabelled) {
        fit_indices(table, indices).in_file(path)?;
        check_axes(table.cells.matrix.axes(), &axes).in_file(path)?;
    }

    main.notes.extend(main.layout.first_index.map(|first| format!("indices from {first}")));
    let given_paths = [Some(path), source.test.as_deref(), source.unlabelled.as_deref()];
    main.doubts.extend(given_paths.into_iter().flatten().filter_map(formats::shards::doubt_about));
    let training_labels = labels_of(&mut main).in_file(path)?;
    let mut data = reading::dataset(main, &training_labels).in_file(path)?;
    reading::set_file(&mut data, path);
    groups.iter().try_for_each(|groups| reading::set_groups(&mut data, &groups.cells)).in_file(path)?;
    if let Some((path, mut table)) = test {
        let add = || {
            let test_groups = groups.as_ref().map(|_| groups_of(&mut table)).transpose()?;
            let mut labels = labels_of(&mut table)?;
            labels.spell_like(&training_labels);
            reading::set_test(&mut data, table.cells, &labels)?;
            test_groups.iter().try_for_each(|groups| reading::set_test_groups(&mut data, &groups.cells))
        };
        add().map_err(|cause| format!("test set: {cause}")).in_file(path)?;
    }
    if let Some((path, table)) = unlabelled {
        reading::set_unlabelled(&mut data, table.cells).in_file(path)?;
    }
    if let Some(set) = published.filter(|_| source.test.is_none() && source.unlabelled.is_none()) {
        reading::mark_published(&mut data, set.hash().into());
    }
    Ok(data)
}

/// Reads rows for a trained net to label, with or without a label column, as its training file was read.
pub fn read_inputs(
    path: impl AsRef<Path>,
    layout: &Layout,
    preprocessing: &Preprocessing,
) -> Result<Inputs, DataError> {
    Ok(read_inputs_keeping(path.as_ref(), layout, preprocessing, None, &[])?.inputs)
}

/// Rows to label, with what tells them apart.
#[derive(Debug)]
pub struct NewRows {
    /// As the net takes them.
    pub inputs: Inputs,
    /// The columns that were asked for, as they are written.
    pub kept: Vec<TextCells>,
    /// For a folder of images, each row's file, as a path from that folder.
    pub files: Option<Vec<String>>,
    /// A note on the folders of images that were not read.
    pub unread: Option<String>,
}

/// Like [`read_inputs`], with the columns that `keep` names. The training file need not have had those.
///
/// `trained_axes` is the shape of a training row, if that is known. Images get their channels in the same place.
pub fn read_inputs_keeping(
    path: &Path,
    layout: &Layout,
    preprocessing: &Preprocessing,
    trained_axes: Option<&[usize]>,
    keep: &[String],
) -> Result<NewRows, DataError> {
    let like = reading::checked_layout(layout, preprocessing).map_err(DataError::Unusable)?;
    let carry: Vec<_> = keep.iter().map(|column| ("--keep", column.as_str())).collect();
    let request = Request { carry: &carry, like_axes: trained_axes, ..Request::unlabelled(like) };
    let Tables { main: mut table, images, .. } = formats::read(path, request)?;
    if table.carried.len() != keep.len() {
        return Err(format!("--keep {ONLY_TABLES}")).in_file(path);
    }
    fit_indices(&mut table, (like.first_index, like.features)).in_file(path)?;
    let inputs = reading::inputs(&table.cells, layout, preprocessing).in_file(path)?;
    let (files, unread) = images.map_or((None, None), |images| (Some(images.files), images.unread));
    Ok(NewRows { inputs, kept: table.carried, files, unread })
}

fn groups_of(table: &mut Table) -> Parsed<TextCells> {
    table.carried.pop().ok_or_else(|| format!("data.group {ONLY_TABLES}, and to folders of images"))
}

fn labels_of(table: &mut Table) -> Parsed<Labels> {
    let missing = "there are no labels. Give a table with a label column, or an .npz file with x and y. An array or a \
                   SciPy matrix may also have its labels in a file beside it, as x.npz has in y.npy";
    table.labels.take().ok_or_else(|| missing.into())
}

/// The first index and the number of features. A LIBSVM file need not use every index, so its companions count too.
fn shared_indices<'a>(main: &Table, others: impl Iterator<Item = &'a Table>) -> (Option<usize>, usize) {
    let span = |table: &Table| table.layout.first_index.map(|first| (first, first + table.cells.matrix.columns()));
    let Some(own) = span(main) else { return (None, main.cells.matrix.columns()) };
    let (first, end) = others.filter_map(span).fold(own, |a, b| (a.0.min(b.0), a.1.max(b.1)));
    (Some(first), end - first)
}

/// Pads a LIBSVM file's rows to the training rows' width. Other formats state their width, and are left alone.
fn fit_indices(table: &mut Table, (first, features): (Option<usize>, usize)) -> Parsed<()> {
    let Some(own_first) = table.layout.first_index else { return Ok(()) };
    let (first, own_end) = (first.unwrap_or(own_first), own_first + table.cells.matrix.columns());
    if own_first < first || own_end - first > features {
        let (own_last, last) = (own_end - 1, first.saturating_add(features).saturating_sub(1));
        return Err(format!(
            "indices run from {own_first} to {own_last}, but the training rows' run from {first} to {last}"
        ));
    }
    table.layout.first_index = Some(first);
    Arc::make_mut(&mut table.cells.matrix).widen(own_first - first, features)
}
