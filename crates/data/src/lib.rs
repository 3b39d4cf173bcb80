//! Every reader: tables, arrays, images, archives, published sets, and the weights of nets from elsewhere.
//!
//! A file's content tells its format. A reader says what it skipped or inferred, and refuses what is ambiguous with
//! an error that names the file, the place and the cause. The same rows give the same [`Facts::hash`] in any format.
//!
//! # Terms
//!
//! - A **source** is where the training rows are, with the settings that say how to read them.
//! - A **named set** is a published one, such as MNIST. It is downloaded if need be, and checked by its SHA-256.
//! - A **layout** is what a run remembers of its training file's columns, so that later files are read alike.
//! - A table may lie in several files, its **parts**. Hugging Face calls them shards.
//!
//! # Main functions
//!
//! | function | reads | gives |
//! | --- | --- | --- |
//! | [`load`] | a [`Source`] | a [`Dataset`] |
//! | [`read_inputs`] | rows for a trained net to label | [`Inputs`] |
//! | [`import_weights`], [`import_convolutional`] | safetensors or `.npz` from another framework | [`Parameters`] |
//! | [`fetch`], [`location`] | a [`Named`] set | where it is kept |
//!
//! Those types belong to `nonvac-core`, and are exported here too.
//!
//! # Example
//!
//! ```
//! use nonvac_data::{Origin, load};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("trees.csv");
//! std::fs::write(&path, "girth,mass,kind\n1.5,2.0,ash\n0.5,3.0,elm\n1.0,2.5,ash\n")?;
//!
//! let data = load(&Origin::Path(path).into(), &|note| eprintln!("{note}"))?;
//! assert_eq!((data.facts().rows, data.facts().features), (3, 2));
//! assert_eq!(data.class_names(), ["ash", "elm"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod arrays;
mod axes;
mod charset;
mod formats;
mod guards;
mod load;
mod named;
mod unpack;
mod weights;

#[doc(hidden)]
pub use axes::check_axes;
pub use formats::Column;
pub use load::{NewRows, load, read_inputs, read_inputs_keeping};
pub use named::{fetch, location};
pub use nonvac_core::reading::TextCells;
#[doc(hidden)]
pub use nonvac_core::sync_if_supported;
pub use nonvac_core::{
    BoundSet, Coding, Concern, Convolution, Csr, DataError, Dataset, Encoding, Example, Facts, Image, Inputs, Layer,
    Layout, Named, Origin, Parameters, Prefix, Preparation, Preprocessing, Ranges, Rows, Source, Split, SplitError,
    Standardisation, Task, TextLabel, Warning, check_split, epoch_order, held_out_rows, prefix_rows, prefix_share,
    quote_list, refuse_dependence,
};
pub use weights::{Orientation, import_convolutional, import_weights};
