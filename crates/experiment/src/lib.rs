//! The settings of runs, their ids, and the store of their results. This crate reads no data file and trains no net.
//!
//! | term | meaning |
//! | --- | --- |
//! | key | One setting, with a dotted name such as `model.width`. `config.rs` declares each once. |
//! | [`Experiment`] | A checked TOML file of keys. A key with a list of values is an *axis*. |
//! | [`Run`] | One net to train and certify: a [`Config`] with one value for every key, and an *id*. |
//! | id | A hash of a run's settings and of its data's content. Runs with one id are the same run. |
//! | [`Plan`] | The distinct runs of an experiment. Planning needs only the size and hash of the data, its *facts*. |
//! | [`Record`] | What a finished run found: its errors, its certificates and its measures. |
//! | [`Store`] | A folder with one subfolder for each run, which holds its record and its weights. |
//! | results file | Records without their weights, one to a line, which [`export`] writes. It is small enough to commit. |
//! | [`Results`] | A plan beside what the store and the results file have of it. |
//!
//! ```
//! use nonvac_bounds::ActivationFacts;
//! use nonvac_core::Named;
//! use nonvac_experiment::Experiment;
//!
//! let overrides = ["model.width=[50, 100]".to_owned()];
//! let experiment = Experiment::read(None, &overrides, &ActivationFacts::PAPER)?;
//! let plan = experiment.plan(|_| Ok(Named::Mnist.facts()))?;
//! assert_eq!(plan.runs().len(), 2);
//! assert_eq!(plan.axes(), ["model.width"]);
//! # Ok::<(), nonvac_experiment::ExperimentError>(())
//! ```

#![deny(missing_docs)]

mod atomic;
mod choices;
mod config;
mod confusion;
mod data_note;
mod domain;
mod error;
mod experiment;
mod export;
mod exported_data;
mod figure;
mod file;
mod folder;
mod implied;
mod key;
mod keys;
mod kinds;
mod location;
mod measure;
mod names;
mod overrides;
mod plan;
mod quantity;
mod rank;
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
mod stored_names;
mod text;

pub use atomic::write_atomically;
pub use choices::{Channels, ClassWeights, Init, OptimiserName, Order, Schedule, StopOn};
pub use config::{CertifyConfig, Config, CouplingConfig, DataConfig, ModelConfig, TrainConfig, TwinConfig};
pub use confusion::Confusion;
pub use data_note::known_facts;
pub use error::{ExperimentError, StoreError};
pub use experiment::{Experiment, SOURCE_KEYS};
pub use export::{Exported, export};
pub use exported_data::ExportedData;
pub use figure::{Figure, Scale};
pub use folder::RunFolder;
pub use implied::ENCODER_IS_INDEPENDENT;
pub use keys::SEED;
pub use kinds::Trained;
pub use measure::{BUILT_IN_MEASURES, MeasureName};
pub use names::{Names, is_same_word};
pub use plan::Plan;
pub use quantity::Quantity;
pub use rank::{AlongSetting, Granulated, Ranking, Tau};
pub use record::{ClassErrors, Curves, Provenance, Record};
pub use registry::Registry;
pub use results::{DeclaredBy, Entry, Results, UnusedData};
pub use retrain::Retrain;
pub use run::Run;
pub use seal::Files;
pub use split_file::SplitFile;
pub use standalone::{IN_MEMORY, Standalone};
pub use state::State;
pub use store::Store;
pub use text::{one_line, plain, safe_json, shell_word, suggestion};
