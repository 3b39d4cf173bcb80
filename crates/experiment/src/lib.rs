//! Experiment files, the runs that they plan, and the records that those runs leave.
//!
//! An [`Experiment`] is a checked file. With the facts of its data it gives a [`Plan`] of [`Run`]s. A [`Store`] keeps
//! each run's [`Record`], and [`Results`] sets the plan beside the store.

#![deny(missing_docs)]

mod atomic;
mod config;
mod confusion;
mod domain;
mod error;
mod experiment;
mod export;
mod figure;
mod file;
mod folder;
mod keys;
mod location;
mod names;
mod overrides;
mod plan;
mod quantity;
mod record;
mod registry;
mod resolve;
mod results;
mod results_file;
mod retrain;
mod run;
mod seal;
mod split_file;
mod standalone;
mod state;
mod store;
mod stored_config;
mod table;
mod text;
pub mod wording;
mod yardstick;

pub use atomic::write_atomically;
pub use config::{
    CertifyConfig, Channels, ClassWeights, Config, CouplingConfig, DataConfig, ENCODER_IS_INDEPENDENT, Init,
    ModelConfig, OptimiserName, Order, Schedule, StopOn, TrainConfig, TwinConfig,
};
pub use confusion::Confusion;
pub use error::{ExperimentError, StoreError};
pub use experiment::{Experiment, SOURCE_KEYS};
pub use export::{Exported, export};
pub use figure::{Figure, FigureSpec, Scale, Series};
pub use folder::RunFolder;
pub use names::Names;
pub use plan::Plan;
pub use quantity::Quantity;
pub use record::{ClassErrors, Curves, Provenance, Record};
pub use registry::Registry;
pub use results::{Entry, Results};
pub use retrain::Retrain;
pub use run::Run;
pub use seal::Files;
pub use split_file::SplitFile;
pub use standalone::Standalone;
pub use state::State;
pub use store::Store;
pub use table::{Best, Cell, Spread, Table, TableSpec, caveats};
pub use text::{one_line, safe_json, shell_word, spreadsheet_text, suggestion};
pub use yardstick::Yardstick;
