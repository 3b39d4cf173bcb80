//! What the checks of `tangent` share, for dense nets and for convolutions.

use faer::Mat;

use crate::net::Net;

/// Both sides work in `f64`, but the product reads sparse rows as `f32`.
pub const KL_TOLERANCE: f64 = 1e-6;
pub const LOSS_TOLERANCE: f64 = 1e-6;

/// The net with β folded in, and a single output f as the two scores −f/2 and f/2.
fn unfolded(net: &Net) -> Net {
    let (mut net, last) = (net.clone().with_beta(1.0), net.depth());
    if net.outputs() == 1 {
        net.layers[last] = Mat::from_fn(2, net.v().ncols(), |class, j| [-0.5, 0.5][class] * net.v()[(0, j)]);
    }
    net
}

/// The twin, and the net less the twin, both unfolded.
pub fn twin_and_move([net, twin]: [&Net; 2]) -> (Net, Net) {
    let (twin, mut moved) = (unfolded(twin), unfolded(net));
    moved.layers.iter_mut().zip(&twin.layers).for_each(|(ours, theirs)| *ours -= theirs);
    (twin, moved)
}
