//! HTML pages. Each is self-contained: it has no script, and loads nothing.

mod experiment;
mod markup;
mod page;
mod setting;

pub use experiment::experiment_page;
pub use markup::Picture;
pub use page::{Block, Page};
pub use setting::Curve;
