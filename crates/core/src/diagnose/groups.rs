//! Columns that seem to say whose rows these are.

use std::collections::HashSet;

use crate::layout::is_id_name;
use crate::spelling::is_missing;
use crate::warning::{Concern, Warning};

/// Fewer different values are a category.
const LEAST_GROUPS: usize = 5;

/// Whether a column's name is that of an id, or of someone who may have several rows.
pub fn is_named_like_groups(name: &str) -> bool {
    const OWNERS: [&str; 14] = [
        "id",
        "pid",
        "uid",
        "patient",
        "subject",
        "subj",
        "speaker",
        "participant",
        "person",
        "user",
        "customer",
        "client",
        "household",
        "session",
    ];
    const ENDINGS: [&str; 8] = ["", "id", "code", "no", "nr", "num", "number", "name"];
    let letters: String = name.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect();
    is_id_name(name) || OWNERS.iter().filter_map(|owner| letters.strip_prefix(owner)).any(|end| ENDINGS.contains(&end))
}

/// Whether the cells of a column that [is named like groups](is_named_like_groups) repeat as theirs do.
pub fn repeats_like_groups(cells: &[String]) -> bool {
    let filled: Vec<&str> = cells.iter().map(String::as_str).filter(|cell| !is_missing(cell)).collect();
    let different = filled.iter().collect::<HashSet<_>>().len();
    different >= LEAST_GROUPS && filled.len() - different >= (filled.len() / 50).max(2)
}

/// `id` says where it stands, as `column "patient"` does.
pub fn repeating_id(id: &str) -> Warning {
    Warning::new(Concern::Groups, format!("{id} looks like an id that repeats, as a patient's does over visits"))
}
