//! LIBSVM text: on each line a label, then `index:value` for every feature that is not zero.

use nonvac_core::reading::{Labels, Matrix, Parsed, SparseRows, check_sparse_shape, quote, to_single};

use super::table::{Request, Table};

/// The lines that are not empty without their comments, each with its number.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let uncommented = text.lines().map(|line| line.split_once('#').map_or(line, |(data, _)| data).trim());
    (1..).zip(uncommented).filter(|(_, line)| !line.is_empty())
}

/// An index and its value.
type Pair = (usize, f64);

fn pair(word: &str) -> Option<Pair> {
    let (index, value) = word.split_once(':')?;
    Some((index.parse().ok()?, value.parse().ok()?))
}

/// Most lines must end in a pair: a time of day in a table's title does not make it LIBSVM.
pub(super) fn is_libsvm(text: &str) -> bool {
    let (mut sparse, mut other) = (0, 0);
    for (_, line) in lines(text).take(100) {
        let mut words = line.split_whitespace();
        let is_pair = |word| pair(word).is_some();
        if words.clone().next_back().is_some_and(is_pair) && words.nth(1).is_none_or(|w| w.contains(':')) {
            sparse += 1;
        } else if line.contains([',', ';', '\t', ' ']) {
            other += 1;
        }
    }
    sparse > 0 && sparse >= other
}

/// A line's label, if it has one, and its pairs in the order of their indices.
fn parse_line(line: &str) -> Parsed<(Option<&str>, Vec<Pair>)> {
    let mut words = line.split_whitespace().peekable();
    let label = words.next_if(|word| !word.contains(':'));
    if let Some(label) = label.filter(|label| label.contains(',')) {
        return Err(format!("{} is several labels, but a row must have one", quote(label)));
    }
    let parse_pair = |word: &str| match pair(word) {
        Some((index, value)) => {
            to_single(value).map(|_| (index, value)).map_err(|cause| format!("index {index}: {cause}"))
        }
        None if word.starts_with("qid:") => Err("rows are grouped by qid, so they are not independent".into()),
        None => Err(format!("{} is not index:number", quote(word))),
    };
    let mut pairs = words.map(parse_pair).collect::<Parsed<Vec<_>>>()?;
    pairs.sort_by_key(|&(index, _)| index);
    match pairs.windows(2).find(|two| two[0].0 == two[1].0) {
        Some(two) => Err(format!("index {} is given twice", two[0].0)),
        None => Ok((label, pairs)),
    }
}

/// Whether the lines start with `label:weight`. That is no first feature if its label cannot be the lowest index.
fn check_row_weights(text: &str, needs_labels: bool) -> Parsed<()> {
    let starts_with_pair = |line: &str| line.split_whitespace().next().is_some_and(|word| word.contains(':'));
    let is_weighted = |line: &str| {
        let mut indices = line.split_whitespace().map(|word| word.split(':').next().unwrap_or_default());
        let label = indices.next().unwrap_or_default();
        let is_late = |index: &str| needs_labels && index.parse::<usize>().ok() < label.parse().ok();
        label.starts_with(['+', '-']) || indices.any(|index| index == label || is_late(index))
    };
    let found = lines(text).take_while(|(_, line)| starts_with_pair(line)).find(|(_, line)| is_weighted(line));
    found.map_or(Ok(()), |(number, line)| {
        Err(format!(
            "line {number}: {} looks like label:weight, but certificates count every row alike. Remove the row weights",
            quote(line.split_whitespace().next().unwrap_or_default())
        ))
    })
}

pub(super) fn parse(text: &str, request: Request) -> Parsed<Table> {
    check_row_weights(text, !request.ignore_labels)?;
    // scikit-learn writes this comment, which settles the matter when the first feature is always zero.
    let declared = text.lines().take_while(|line| line.starts_with('#')).any(|line| line.contains("zero-based"));
    let (mut first, mut last, mut rows) = (usize::from(!declared), 0, 0);
    let (mut labels, mut sparse) = (Labels::default(), SparseRows::new());
    for (number, line) in lines(text) {
        let mut add = || {
            let (label, pairs) = parse_line(line)?;
            label.map(|label| labels.push(label)).transpose()?;
            rows += 1;
            if ![0, rows].contains(&labels.rows()) {
                return Err("some lines have a label and some have none".into());
            }
            first = pairs.first().map_or(first, |&(index, _)| index.min(first));
            last = pairs.last().map_or(last, |&(index, _)| index.max(last));
            check_sparse_shape(rows, last.saturating_add(1) - first)?;
            sparse.push(pairs.into_iter().map(|(index, value)| (index as u32, value as f32)));
            Parsed::Ok(())
        };
        add().map_err(|cause| format!("line {number}: {cause}"))?;
    }
    let gap = text.trim_end().lines().position(|line| line.trim().is_empty());
    if let Some(gap) = gap.filter(|_| labels.rows() == 0) {
        return Err(format!(
            "line {}: without labels, a blank line may be a row of zeros. Write 1:0 or remove it",
            gap + 1
        ));
    }

    if labels.rows() == 0 && !request.ignore_labels {
        return Err("there are no labels. If the lines start with label:weight, remove the row weights".into());
    }
    sparse.shift_left(first as u32);
    let mut table = Table::new(Matrix::from_sparse(sparse, last + 1 - first)?, (labels.rows() > 0).then_some(labels));
    table.layout.first_index = Some(first);
    Ok(table)
}
