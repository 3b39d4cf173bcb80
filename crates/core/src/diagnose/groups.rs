//! Columns that seem to say whose rows these are.

use std::collections::HashSet;

use crate::layout::is_id_name;
use crate::spelling::is_missing;
use crate::warning::{Concern, Warning};

/// Fewer different values are a category.
const LEAST_GROUPS: usize = 5;
/// The id of something else, such as a region, is a category if its values have more rows than this on average.
const MOST_ROWS_EACH: usize = 20;

/// Whether a column's name is that of an id, or of someone who may have several rows.
pub fn is_named_like_groups(name: &str) -> bool {
    is_id_name(name) || names_someone(name)
}

fn names_someone(name: &str) -> bool {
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
    OWNERS.iter().filter_map(|owner| letters.strip_prefix(owner)).any(|end| ENDINGS.contains(&end))
}

/// Whether a column [is named like groups](is_named_like_groups), and its cells repeat as theirs do.
pub fn repeats_like_groups(name: &str, cells: &[String]) -> bool {
    let filled: Vec<&str> = cells.iter().map(String::as_str).filter(|cell| !is_missing(cell)).collect();
    let different = filled.iter().collect::<HashSet<_>>().len();
    let repeats = different >= LEAST_GROUPS && filled.len() - different >= (filled.len() / 50).max(2);
    repeats && (names_someone(name) || (is_id_name(name) && filled.len() <= MOST_ROWS_EACH * different))
}

/// `id` says where it stands, as `column "patient"` does.
pub fn repeating_id(id: &str) -> Warning {
    Warning::new(Concern::Groups, format!("{id} looks like an id that repeats, as a patient's does over visits"))
}
