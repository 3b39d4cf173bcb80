//! Columns that seem to say whose rows these are.

use std::collections::HashSet;

use crate::layout::is_id_name;
use crate::spelling::is_missing;
use crate::warning::{Concern, Warning};

/// Fewer different values are a category.
const LEAST_GROUPS: usize = 5;
/// Without a telling name, it takes this many.
const LEAST_UNNAMED_GROUPS: usize = 10;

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

/// Whether a column's cells repeat as a group's name does. Unless its name tells, equal cells must stand together.
pub fn repeats_like_groups(cells: &[String], is_named_so: bool) -> bool {
    let filled: Vec<&str> = cells.iter().map(String::as_str).filter(|cell| !is_missing(cell)).collect();
    let different = filled.iter().collect::<HashSet<_>>().len();
    let repeats = filled.len() - different;
    if is_named_so {
        return different >= LEAST_GROUPS && repeats >= (filled.len() / 50).max(2);
    }
    let is_measured = |cell: &&str| cell.parse::<f64>().is_ok_and(|number| number.fract() != 0.0);
    let stand_together = filled.chunk_by(|a, b| a == b).count() == different;
    stand_together && different >= LEAST_UNNAMED_GROUPS && repeats >= different && !filled.iter().any(is_measured)
}

/// `column` is its name in quotes, or its number.
pub fn doubt_of_groups(column: &str) -> Warning {
    let finding = format!(
        "column {column} looks like an id that repeats. If rows that share it belong together, as one patient's visits \
         do, these bounds DO NOT HOLD, even with the column dropped. Name it with --group (data.group, or groups= in \
         Python)"
    );
    Warning::new(Concern::Groups, finding)
}
