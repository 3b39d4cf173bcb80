//! Evidence that a user's own rows depend on each other, from what only Python has: the frame, and its index.

use nonvac::data::Warning;
use nonvac_core::reading;
use pyo3::prelude::*;

use crate::call::detached;
use crate::rows::Rows;

#[pyfunction]
pub fn is_named_like_groups(name: &str) -> bool {
    reading::is_named_like_groups(name)
}

/// A column that may say whose rows these are: a noun for it, its own name, and its cells.
type Suspect = (String, String, Vec<String>);

/// The evidence, and the ways on from it. `rows` are missing if they are no table of numbers and words.
#[pyfunction]
pub fn dependence(
    py: Python,
    rows: Option<&Rows>,
    labels: Vec<String>,
    suspects: Vec<Suspect>,
) -> PyResult<Option<String>> {
    detached(py, || Ok(evidence(rows, &labels, suspects).as_ref().map(Warning::refusal)))
}

fn evidence(rows: Option<&Rows>, labels: &[String], suspects: Vec<Suspect>) -> Option<Warning> {
    let by_name = suspects.iter().find(|(_, name, cells)| reading::repeats_like_groups(name, cells));
    if let Some((noun, ..)) = by_name {
        return Some(reading::repeating_id(noun));
    }
    // The user's model may take rows that ours could not, such as those with infinite values.
    let mut data = rows?.labelled(labels, None).ok()?;
    for (noun, _, cells) in suspects {
        reading::set_aside(&mut data, noun, &cells).ok()?;
    }
    data.dependence()
}
