//! Samples of rows that depend on no seed.

/// About `wanted` of the positions below `count`, evenly spaced.
pub(super) fn evenly_spaced(count: usize, wanted: usize) -> impl Iterator<Item = usize> + Clone {
    let wanted = wanted.min(count);
    (0..wanted).map(move |index| index * count / wanted)
}

/// At most `wanted` of `rows`, as evenly spaced stretches, so that most keep their neighbours.
pub(super) fn in_stretches(rows: &[usize], wanted: usize) -> Vec<usize> {
    const STRETCHES: usize = 40;
    if rows.len() <= wanted {
        return rows.to_vec();
    }
    evenly_spaced(rows.len(), STRETCHES).flat_map(|start| &rows[start..start + wanted / STRETCHES]).copied().collect()
}
