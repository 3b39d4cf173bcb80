//! Any Burn module as a model.

mod adapter;
mod model;
mod net;

pub use self::adapter::AnyModel;
pub use self::model::{Model, Sizes};
pub use self::net::ModuleNet;
