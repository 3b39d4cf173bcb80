//! Reads data sets from files, and downloads published ones.
//!
//! [`load`] turns a [`Source`] into a [`Dataset`]. The types of `nonvac-core` are exported here too.

#![deny(missing_docs)]

mod axes;
mod disk;
mod formats;
mod load;
mod named;

#[doc(hidden)]
pub use axes::check_axes;
#[doc(hidden)]
pub use disk::sync_if_supported;
pub use formats::Column;
pub use load::{NewRows, Origin, Source, load, read_inputs, read_inputs_keeping};
pub use named::Named;
pub use nonvac_core::reading::{TextCells, quote_list};
pub use nonvac_core::{
    BoundSet, Coding, Concern, Convolution, Csr, DataError, Dataset, Encoding, Example, Facts, Image, Inputs, Layer,
    Layout, Orientation, Parameters, Prefix, Preparation, Preprocessing, Ranges, Rows, Split, SplitError,
    Standardisation, Task, TextLabel, Warning, check_split, epoch_order, held_out_rows, prefix_rows, prefix_share,
    refuse_dependence,
};

/// Reads the linear layers of a net that was trained elsewhere.
pub fn import_weights(
    path: impl AsRef<std::path::Path>,
    features: usize,
    classes: usize,
    orientation: Option<Orientation>,
) -> Result<Parameters, DataError> {
    Parameters::import(path, features, classes, orientation)
}

/// Reads PyTorch's state dict of a convolutional net.
pub fn import_convolutional(path: &std::path::Path, convolution: Convolution) -> Result<Parameters, DataError> {
    Parameters::import_convolutional(path, convolution)
}

/// Downloads a published set unless a sound copy is at hand, and returns its location.
pub fn fetch(set: Named, notify: &dyn Fn(&str)) -> Result<String, DataError> {
    set.fetch(notify)
}

/// Where a published set is, or `None` if it would have to be downloaded.
pub fn location(set: Named) -> Option<String> {
    set.location()
}
