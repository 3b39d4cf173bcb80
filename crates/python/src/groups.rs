//! Columns of a user's own frame that look like an id that repeats.

use nonvac_core::reading;
use pyo3::prelude::*;

#[pyfunction]
pub fn is_named_like_groups(name: &str) -> bool {
    reading::is_named_like_groups(name)
}

#[pyfunction]
pub fn doubt_of_groups(name: &str, cells: Vec<String>) -> Option<String> {
    let repeats = reading::repeats_like_groups(&cells, is_named_like_groups(name));
    repeats.then(|| reading::doubt_of_groups(&reading::quote(name)).to_string())
}
