//! Looks for signs that rows are not i.i.d., or that a column is no feature. No finding changes a row.

mod copies;
mod dependence;
mod drift;
mod far_cells;
mod fingerprint;
mod groups;
mod ids;
mod labels;
mod repeats;
mod sampling;
mod whole;

pub(crate) use self::copies::{between_parts, check_fresh, in_task};
pub(crate) use self::drift::between_prefix_and_bound_set;
pub use self::groups::{is_named_like_groups, repeating_id, repeats_like_groups};
pub(crate) use self::labels::{class_counts, missing_classes, sorted_labels};
