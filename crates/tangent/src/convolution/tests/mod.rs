//! Tests that see the parts of the line, so that they can break one on purpose.

mod entry_by_entry;
mod slack;

use nonvac_core::{Convolution, Parameters};
use rand::rngs::StdRng;

use crate::tests::support::random_net;

fn random_filters(
    convolution: Convolution,
    [filters, outputs]: [usize; 2],
    bias: bool,
    random: &mut StdRng,
) -> Parameters {
    let sizes = [[convolution.patch_len(), filters], [filters * convolution.regions(), outputs]];
    Parameters { layers: sizes.iter().flat_map(|sizes| random_net(sizes, bias, random).layers).collect() }
}
