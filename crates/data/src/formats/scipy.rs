//! The sparse matrices that `scipy.sparse.save_npz` writes.

use nonvac_core::reading::{Matrix, Parsed, SparseRows, check_sparse_shape, expand_starts, quote};

use crate::arrays::array::Array;
use crate::arrays::npz::Npz;

pub(super) fn is_sparse(npz: &Npz) -> bool {
    npz.has("shape") && npz.has("data") && ["format", "indptr", "row", "coords"].iter().any(|name| npz.has(name))
}

fn indices(array: Array) -> Parsed<Vec<usize>> {
    let index = |number: f64| (number >= 0.0 && number.fract() == 0.0).then_some(number as usize);
    array.numbers()?.map(index).collect::<Option<_>>().ok_or_else(|| "it holds a value that is no index".into())
}

pub(super) fn read(npz: &mut Npz) -> Parsed<Matrix> {
    let [rows, columns] = npz.read("shape", indices)?[..] else {
        return Err("the sparse array must have two axes".into());
    };
    check_sparse_shape(rows, columns)?;
    npz.check_unpacked(rows * size_of::<usize>())?;
    let format = match npz.has("format") {
        true => npz.read("format", |array| Ok(array.texts().collect::<String>()))?,
        false => if npz.has("indptr") { "csr" } else { "coo" }.into(),
    };
    let values: Vec<f64> = npz.read("data", |array| Ok(array.numbers()?.collect()))?;
    let mut expanded = |lines| {
        let outer = expand_starts(&npz.read("indptr", indices)?, lines, values.len())?;
        Parsed::Ok((outer, npz.read("indices", indices)?))
    };
    let (row_of, column_of) = match format.as_str() {
        "csr" => expanded(rows)?,
        "csc" => expanded(columns).map(|(column_of, row_of)| (row_of, column_of))?,
        "coo" if npz.has("coords") => {
            let mut row_of = npz.read("coords", indices)?;
            let column_of = row_of.split_off(row_of.len() / 2);
            (row_of, column_of)
        }
        "coo" => (npz.read("row", indices)?, npz.read("col", indices)?),
        other => return Err(format!("SciPy's format {} is not read. Convert it by tocsr()", quote(other))),
    };
    if row_of.len() != values.len() || column_of.len() != values.len() {
        return Err(format!(
            "the sparse matrix does not have one row and one column for each of {} values",
            values.len()
        ));
    }
    let triples = row_of.into_iter().zip(column_of).zip(values).map(|((row, column), value)| (row, column, value));
    Matrix::from_sparse(SparseRows::from_triples([rows, columns], triples.collect())?, columns)
}
