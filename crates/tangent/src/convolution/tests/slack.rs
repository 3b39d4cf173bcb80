//! Searches tiny nets for a μ above the net's lead. None exists, until one term is broken.

use nonvac_bounds::Minorant;
use nonvac_core::{Convolution, Image, Parameters};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::random_filters;
use crate::Model;
use crate::algebra::{dot, product};
use crate::convolution::envelope::Envelope;
use crate::convolution::lifted::widest_pair;
use crate::convolution::line::{Regions, cross_cost};
use crate::convolution::net::Net;
use crate::tests::support::{MINORANTS, normal, nudged, values_mut};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Break {
    Nothing,
    BendAbove,
    BendBelow,
    Norm,
    LargestEntry,
    GapAbove,
    GapBelow,
    HalfOfTau,
    Shift,
    SwappedSigns,
    SquareOfMean,
}

/// All that the inequality is claimed for. The row is of class 1.
#[derive(Clone)]
struct Case {
    convolution: Convolution,
    minorant: Minorant,
    q: f64,
    twin: Parameters,
    moved: Parameters,
    row: Vec<f64>,
    tau: f64,
}

/// The numbers of filters and of regions, and the side of a region.
type Size = [usize; 3];

impl Case {
    fn new(minorant: Minorant, [filters, regions, pool]: Size, random: &mut StdRng) -> Self {
        let image = Image { shape: [1, pool, regions * pool], channels_last: false };
        let convolution = Convolution { image, kernel: 1, stride: 1, padding: 0, pool };
        let twin = random_filters(convolution, [filters, 1], true, random);
        let mut still = twin.clone();
        values_mut(&mut still).for_each(|value| *value = 0.0);
        let q = minorant.bends()[random.random_range(0..minorant.bends().len())];
        let row = (0..image.features()).map(|_| normal(random)).collect();
        Self { convolution, minorant, q, twin, moved: nudged(&still, 0.2, random), row, tau: 0.2 }
    }

    fn mutated(&self, random: &mut StdRng) -> Self {
        let mut case = self.clone();
        let size = 10_f64.powf(random.random_range(-2.0..0.3));
        let mut step = || if random.random_bool(0.25) { size * normal(random) } else { 0.0 };
        for value in values_mut(&mut case.twin) {
            *value = ((f64::from(*value) * step().exp() + step() / 2.0) as f32).clamp(-100.0, 100.0);
        }
        values_mut(&mut case.moved).for_each(|value| *value = (*value * (1.0 + step()) as f32).clamp(-10.0, 10.0));
        case.row.iter_mut().for_each(|value| *value = (*value * (1.0 + step())).clamp(-10.0, 10.0));
        case.tau = (case.tau * step().exp()).clamp(1e-4, 1e2);
        case
    }

    /// How much of what μ gives up below its linear part the net really loses. Above 1, μ is wrong.
    fn slack_used(&self, broken: Break) -> f64 {
        let mut net = self.twin.clone();
        values_mut(&mut net).zip(self.moved.values()).for_each(|(value, moved)| *value += moved);
        let model = |parameters| Model { parameters, beta: 1.0, minorant: self.minorant };
        let [net, twin] = [&net, &self.twin].map(|parameters| Net::new(self.convolution, model(parameters)));
        let moved = &net.filters - &twin.filters;
        let trace = twin.forward(&self.row);
        let mut envelope = Envelope::new(self.minorant, self.q);
        let (mut regions, _) = Regions::new(&twin, &moved, &trace, envelope);
        // The grid's m would leave slack of its own.
        let [mut m, mut m_entry] = widest_pair(&net, &twin);
        let mut shift = dot(&regions.linear, &regions.linear);
        let mut spared = 0.0;
        match broken {
            Break::Nothing => {}
            Break::BendAbove => envelope.above *= 0.9,
            Break::BendBelow => envelope.below *= 0.9,
            Break::Norm => m *= 0.9,
            Break::LargestEntry => m_entry *= 0.9,
            Break::GapAbove => regions.gaps_above.fill(0.0),
            Break::GapBelow => regions.gaps_below.fill(0.0),
            Break::HalfOfTau => spared = m * self.tau / 2.0,
            Break::Shift => shift = 0.0,
            Break::SwappedSigns => {
                std::mem::swap(&mut envelope.above, &mut envelope.below);
                std::mem::swap(&mut regions.gaps_above, &mut regions.gaps_below);
            }
            Break::SquareOfMean => {
                let z = product(trace.patches.transpose(), moved.as_ref());
                regions.squares = twin.means(&z, |z| z).iter().map(|mean| mean * mean).collect();
            }
        }
        let c = twin.pull_back([1, 0]);
        let linear = dot(&c, &regions.linear);
        let given_up = linear - regions.level(&c, m_entry, envelope).0 + cross_cost(m, self.tau, shift) - spared;
        let lead = |scores: Vec<f64>| scores[1] - scores[0];
        let lost = lead(net.scores(&trace.hidden)) + linear - lead(net.forward(&self.row).scores);
        // The constant keeps rounding errors from counting where next to nothing is given up.
        lost / (given_up + 1e-9)
    }
}

/// The most slack used in some climbs from random starts. It stops at the first violation.
fn climb(minorant: Minorant, size: Size, starts: usize, broken: Break) -> f64 {
    let mut random = StdRng::seed_from_u64(0);
    let mut most = f64::NEG_INFINITY;
    for _ in 0..starts {
        let mut best = (f64::NEG_INFINITY, Case::new(minorant, size, &mut random));
        for _ in 0..2500 {
            let case = best.1.mutated(&mut random);
            let used = case.slack_used(broken);
            if used > 1.0 {
                return used;
            } else if used > best.0 {
                best = (used, case);
            }
        }
        most = most.max(best.0);
    }
    most
}

#[test]
fn no_mu_is_above_the_lead_and_some_come_very_close() {
    for minorant in MINORANTS {
        let used = [[1, 1, 1], [1, 1, 2], [2, 2, 1], [2, 2, 2]].map(|size| climb(minorant, size, 16, Break::Nothing));
        println!("{minorant:?}: {used:?}");
        assert!(used.iter().all(|&used| used <= 1.0), "{minorant:?}: {used:?}");
        assert!(used.iter().any(|&used| used > 0.99), "{minorant:?}: {used:?}");
    }
}

#[test]
fn each_broken_term_puts_some_mu_above_the_lead() {
    use Break::*;
    let is_found =
        |minorant, broken| [[1, 1, 1], [1, 1, 2]].iter().any(|&size| climb(minorant, size, 100, broken) > 1.0);
    for minorant in MINORANTS {
        let own: &[Break] = match minorant {
            Minorant::Relu => &[GapAbove, GapBelow, SwappedSigns],
            Minorant::Gelu => &[BendBelow, SwappedSigns, LargestEntry],
            _ => &[BendBelow, LargestEntry],
        };
        for &broken in [BendAbove, Norm, HalfOfTau, Shift, SquareOfMean].iter().chain(own) {
            assert!(is_found(minorant, broken), "{minorant:?}, {broken:?}");
        }
    }
}
