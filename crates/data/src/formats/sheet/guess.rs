//! Tells from the values whether a table of numbers has its label first or last, and refuses where they leave doubt.

use std::collections::HashMap;

use nonvac_core::reading::{Cells, Matrix, Parsed, looks_continuous};

use super::columns::Label;
use super::head::Head;
use super::one_hot::{OneHot, as_range, run_from_end};

/// A column that could be the label: at least two whole numbers, and few enough to be classes.
struct Candidate {
    classes: usize,
    commonest_share: f64,
}

fn candidate(matrix: &Matrix, column: usize) -> Option<Candidate> {
    let mut counts = HashMap::new();
    for value in (0..matrix.rows()).map(|row| matrix.row(row).get(column)).filter(|value| !value.is_nan()) {
        *counts.entry((value.fract() == 0.0).then_some(value.to_bits())?).or_insert(0) += 1;
    }
    let (classes, commonest) = (counts.len(), counts.into_values().max()?);
    let commonest_share = f64::from(commonest) / matrix.rows() as f64;
    (classes > 1 && !looks_continuous(classes, matrix.rows(), false)).then_some(Candidate { classes, commonest_share })
}

/// Square images of at least 7 × 7 pixels, grey or in colour, with `spare` columns more.
fn holds_images(matrix: &Matrix, spare: usize) -> bool {
    let pixels = matrix.columns() - spare;
    let is_square =
        |channels: usize| pixels >= 49 * channels && (pixels / channels).isqrt().pow(2) * channels == pixels;
    let is_pixel = |row: usize, column| (0.0..=255.0).contains(&matrix.row(row).get(column));
    (is_square(1) || is_square(3))
        && (0..matrix.rows().min(100)).all(|row| (1..pixels).all(|column| is_pixel(row, column)))
}

/// `cells` holds the table's `columns`. Those with text hold ids, since no other text was taken as the label.
pub(super) fn label(cells: Cells, columns: &[usize], head: &Head) -> Parsed<Label> {
    let numeric: Vec<usize> = (0..columns.len()).filter(|at| !cells.texts.contains_key(at)).collect();
    let columns: Vec<usize> = numeric.iter().map(|&at| columns[at]).collect();
    let mut matrix = cells.matrix;
    if numeric.is_empty() {
        return Err("no label column: each has too many different texts to hold classes".into());
    } else if numeric.len() < matrix.columns() {
        let rows = (0..matrix.rows()).map(|row| matrix.row(row));
        matrix =
            Matrix::collect(rows.flat_map(|row| numeric.iter().map(move |&at| row.get(at))), numeric.len())?.into();
    }
    match one_hot(&matrix, &columns)? {
        Some(group) => Ok(Label::OneHot(OneHot::new(group.into(), head))),
        None => Ok(Label::At(columns[label_position(&matrix, |at| head.describe(columns[at]))?])),
    }
}

/// One-hot columns at either end are the label where a single column in their place would be.
fn one_hot<'a>(matrix: &Matrix, columns: &'a [usize]) -> Parsed<Option<&'a [usize]>> {
    let width = columns.len();
    let rows = || (0..matrix.rows()).map(|row| matrix.row(row));
    let trailing = run_from_end(rows().map(|row| (0..width).rev().map(move |at| row.get(at))));
    let leading = run_from_end(rows().map(|row| (0..width).map(move |at| row.get(at))));
    let no_classes = |at: usize| candidate(matrix, at).is_none();
    let (group, is_clear) = match (trailing.filter(|&run| run < width), leading.filter(|&run| run < width)) {
        (Some(run), _) => (&columns[width - run..], no_classes(0) || holds_images(matrix, run)),
        (None, Some(run)) => (&columns[..run], (run..width).all(no_classes) || holds_images(matrix, run)),
        (None, None) => return Ok(None),
    };
    is_clear.then_some(Some(group)).ok_or_else(|| {
        format!(
            "the label column is ambiguous: {} columns at one end are one-hot, and another looks like classes. Set \
             data.label to {} for the one-hot columns, or to the label's name or number",
            group.len(),
            as_range(group)
        )
    })
}

fn label_position(matrix: &Matrix, describe: impl Fn(usize) -> String) -> Parsed<usize> {
    let end = matrix.columns() - 1;
    let (first, last) = (candidate(matrix, 0), candidate(matrix, end));
    let images = holds_images(matrix, 1);
    if images {
        // A corner pixel is nearly always background, or else takes most shades.
        let is_label =
            |end: &Option<Candidate>| end.as_ref().is_some_and(|c| c.classes <= 100 && c.commonest_share < 0.8);
        if is_label(&first) != is_label(&last) {
            return Ok(if is_label(&first) { 0 } else { end });
        }
    }
    let is_constant = |column| (0..matrix.rows()).all(|row| matrix.row(row).get(column) == matrix.row(0).get(column));
    let (first_name, last_name) = (describe(0), describe(end));
    let cause = match (first, last) {
        (None, Some(_)) if !images && !is_constant(0) => return Ok(end),
        // The label is usually last, so the first column is taken only if no other could be it.
        (Some(_), None)
            if !images && !is_constant(end) && (1..end).all(|column| candidate(matrix, column).is_none()) =>
        {
            return Ok(0);
        }
        (Some(_), Some(_)) => {
            format!("the label column is ambiguous: {first_name} and {last_name} both look like classes")
        }
        (_, None) if is_constant(end) => {
            format!("the last, {last_name}, has a single class, and at least two are needed")
        }
        (None, Some(_)) if is_constant(0) => {
            format!("the label column is ambiguous: {first_name} has a single class, {last_name} several")
        }
        (None, Some(_)) => format!("the label column is ambiguous: {last_name} may be a pixel"),
        (Some(_), None) => {
            format!(
                "the label column is ambiguous: the last, {last_name}, looks continuous, and {first_name} may be a feature"
            )
        }
        (None, None) => {
            format!("no label column: the last, {last_name}, looks continuous, and {first_name} holds no classes")
        }
    };
    Err(format!("{cause}. Set data.label to the label's name, its number, \"first\" or \"last\""))
}
