//! Looks for signs that rows are not i.i.d., or that a column is no feature. Findings are warnings: they change no row.

mod copies;
mod far_cells;
mod fingerprint;
mod groups;
mod ids;
mod labels;
mod repeats;

pub(crate) use self::copies::{between_parts, check_fresh, in_task};
pub(crate) use self::far_cells::far_cells;
pub use self::groups::{doubt_of_groups, is_named_like_groups, repeats_like_groups};
pub(crate) use self::ids::id_columns;
pub(crate) use self::labels::{
    class_counts, lone_class, missing_classes, similar_categories, similar_classes, sorted_labels,
};
