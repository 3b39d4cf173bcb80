//! Data sets, rows to label, and the weights of a net.

pub use nonvac_core::{Family, LayerShape, NamedTensor, NamedWeights, Shape};
pub use nonvac_data::{
    BoundSet, Coding, Column, Concern, Csr, DataError, Dataset, Encoding, Example, Facts, Inputs, Layer, Layout, Named,
    Orientation, Origin, Parameters, Prefix, Preparation, Preprocessing, Ranges, Rows, Source, Split, SplitError,
    Standardisation, Task, TextLabel, Warning, check_split, epoch_order, fetch, held_out_rows, import_convolutional,
    import_weights, load, location, prefix_rows, read_inputs,
};
