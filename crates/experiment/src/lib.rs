//! Experiment files, the runs that they plan, and the records that those runs leave.
//!
//! An [`Experiment`] is a checked file. With the facts of its data it gives a [`Plan`] of [`Run`]s. A [`Store`] keeps
//! each run's [`Record`], and [`Results`] sets the plan beside the store.

mod atomic;
mod config;
mod error;
mod experiment;
mod export;
mod figure;
mod file;
mod keys;
mod names;
mod overrides;
mod plan;
mod record;
mod resolve;
mod results;
mod run;
mod split_file;
mod store;
mod table;
mod text;
pub mod wording;

pub use atomic::write_atomically;
pub use config::{
    CertifyConfig, Config, CouplingConfig, DataConfig, Init, ModelConfig, OptimiserName, Order, Schedule, StopOn,
    TrainConfig, TwinConfig,
};
pub use error::{ExperimentError, StoreError};
pub use experiment::Experiment;
pub use export::{Exported, export};
pub use figure::{FigureSpec, Scale, Series};
pub use names::Names;
pub use plan::Plan;
pub use record::{ClassErrors, Curves, Provenance, Record};
pub use results::{Entry, Results, State};
pub use run::Run;
pub use split_file::SplitFile;
pub use store::Store;
pub use table::{Cell, Spread, Table, TableSpec, caveats};
pub use text::{one_line, spreadsheet_text, suggestion};
