//! Hands a run's nets and rows to `nonvac-tangent`.

use std::sync::atomic::Ordering;

use nonvac_bounds::tangent::TangentCell;
use nonvac_bounds::{Evidence, Kind, Minorant};
use nonvac_core::{Convolution, Inputs, Parameters};
use nonvac_coupling::{Scout, Threshold};
use nonvac_experiment::Config;
use nonvac_net::AnyNet;
use nonvac_tangent::{self as dense, Model, convolution};

use crate::control::RunError;
use crate::nets::RunNets;

/// A net and its scout or twin, on the host.
pub struct Pair {
    weights: [Parameters; 2],
    betas: [f64; 2],
    minorant: Minorant,
    convolution: Option<Convolution>,
}

impl Pair {
    /// `None` unless both are of the built-in model, with an activation that `tangent` covers.
    pub fn new(net: &AnyNet, other: &AnyNet) -> Option<Self> {
        let (net, other) = (net.built_in()?, other.built_in()?);
        Some(Self {
            weights: [net.parameters(), other.parameters()],
            betas: [net.architecture().beta, other.architecture().beta],
            minorant: net.architecture().unit.minorant()?,
            convolution: net.convolution(),
        })
    }

    fn models(&self) -> [Model<'_>; 2] {
        [0, 1].map(|at| Model { parameters: &self.weights[at], beta: self.betas[at], minorant: self.minorant })
    }

    /// Each layer's part of κ at `cell`, for a twin that has `seen` these rows.
    pub fn kl_by_layer(&self, seen: &Inputs, cell: &TangentCell) -> Vec<f64> {
        let [net, twin] = self.models();
        match self.convolution {
            Some(filters) => convolution::kl_by_layer(filters, [net, twin], seen, cell),
            None => dense::kl_by_layer(net, twin, seen, cell),
        }
    }
}

pub fn measure(run: &RunNets) -> Result<Evidence, RunError> {
    let inapplicable = || RunError::inapplicable(Kind::Tangent);
    let twin = run.twin.as_ref().ok_or_else(inapplicable)?;
    let pair = Pair::new(&run.net, twin.net()).ok_or_else(inapplicable)?;
    let (seen, sure, strata) = (twin.rows().seen(), twin.rows().sure_held_out(), twin.rows().strata());
    let is_stopped = || run.control.stop.load(Ordering::Relaxed);

    let [net, twin] = pair.models();
    let evidence = match pair.convolution {
        Some(filters) => convolution::measure(filters, [net, twin], seen.inputs(), &sure, strata, &is_stopped),
        None => dense::measure(net, twin, seen.inputs(), &sure, strata, &is_stopped),
    };
    evidence.map(Evidence::Tangent).ok_or(RunError::Interrupted)
}

/// The lead γ above which the scout counts as sure of a row.
///
/// Unless the settings state it, it is the one that promises the smallest `tangent`. Without that certificate the least
/// γ is best, since it leaves the fewest unsure rows.
pub fn threshold(config: &Config, net: Option<&AnyNet>, scout: &Scout) -> Threshold {
    if let Some(stated) = config.twin.threshold {
        return Threshold::stated(stated);
    }
    if config.certify.kinds.contains(&Kind::Tangent)
        && let Some(net) = net
        && let Some(pair) = Pair::new(net, scout.net())
    {
        let (seen, held_out) = (scout.rows().split().seen(), scout.rows().split().held_out());
        let [net, scout] = pair.models();
        return Threshold::picked(match pair.convolution {
            Some(filters) => convolution::choose_threshold(filters, [net, scout], &seen, &held_out),
            None => dense::choose_threshold(net, scout, &seen, &held_out),
        });
    }
    Threshold::picked(0.0)
}
