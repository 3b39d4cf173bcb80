//! Takes a raw row to the vector that a net sees.

mod apply;
mod settings;

pub(crate) use self::settings::check_scale;
pub use self::settings::{Preprocessing, Standardisation};
