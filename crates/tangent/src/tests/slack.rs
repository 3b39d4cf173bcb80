//! Searches tiny nets for a μ above the net's lead. None exists, until one term is made a little smaller.
//!
//! The search uses over 0.999 of the slack for each activation, so cutting bend, cross or carry by a tenth is enough.

use nonvac_bounds::Minorant;
use nonvac_core::{Parameters, Rows};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::support::{MINORANTS, normal, nudged, random_net, rows, scores, values_mut};
use crate::Model;
use crate::covariance::Covariance;
use crate::distance::Distance;
use crate::geometry::Geometry;
use crate::lifted::Lifted;
use crate::line::Ladder;
use crate::net::Net;
use crate::rounding::Rounding;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Break {
    Nothing,
    Bend,
    Cross,
    Carry,
    Kinks,
}

/// All that the inequality is claimed for. The row is x = 1, of class 1.
#[derive(Clone)]
struct Case {
    minorant: Minorant,
    q: f64,
    twin: Parameters,
    moved: Parameters,
    zeta: Vec<f64>,
    d: Vec<Vec<f64>>,
}

impl Case {
    fn new(minorant: Minorant, depth: usize, width: usize, random: &mut StdRng) -> Self {
        let sizes = [vec![1], vec![width; depth], vec![1]].concat();
        let twin = random_net(&sizes, true, random);
        let mut still = twin.clone();
        values_mut(&mut still).for_each(|value| *value = 0.0);
        let q = minorant.bends()[random.random_range(0..minorant.bends().len())];
        let (zeta, d) = (vec![0.2; depth], vec![vec![1.0; width]; depth]);
        Self { minorant, q, twin, moved: nudged(&still, 0.2, random), zeta, d }
    }

    fn mutated(&self, random: &mut StdRng) -> Self {
        let (mut case, size) = (self.clone(), 10_f64.powf(random.random_range(-2.0..0.3)));
        let mut step = || if random.random_bool(0.25) { size * normal(random) } else { 0.0 };
        for value in values_mut(&mut case.twin) {
            *value = ((f64::from(*value) * step().exp() + step() / 2.0) as f32).clamp(-100.0, 100.0);
        }
        values_mut(&mut case.moved).for_each(|value| *value = (*value * (1.0 + step()) as f32).clamp(-10.0, 10.0));
        for scale in case.zeta.iter_mut().chain(case.d.iter_mut().flatten()) {
            *scale = (*scale * step().exp()).clamp(1e-4, 1e2);
        }
        case
    }

    /// How much of what μ gives up below its linear part the net really loses. Above 1, μ is wrong.
    fn slack_used(&self, row: &Rows, broken: Break) -> f64 {
        let mut net = self.twin.clone();
        values_mut(&mut net).zip(self.moved.values()).for_each(|(value, moved)| *value += moved);
        let [net, twin] = [&net, &self.twin].map(|parameters| Model { parameters, beta: 1.0, minorant: self.minorant });
        let twin = Net::new(twin);
        let moves = Net::new(net).moves_from(&twin);
        let [sigmas, omegas] =
            [moves.len(), self.d.len()].map(|count| (0..count).map(|_| Covariance::isotropic(1.0)).collect());
        let geometry = Geometry { sigmas, omegas, unit_weights: self.d.clone() };
        // The grid's m would leave slack of its own.
        let distance = Distance::new(&moves, &twin, &geometry, |needed| needed);
        let mut ladder = Ladder::new(&self.zeta, &distance.gains);
        let lifted = Lifted { twin, moves, geometry, distance, rounding: Rounding::new(net) };
        let view = lifted.view(row, &[0]);
        let mut pairs = view.pairs(&[(0, 0)], self.q);
        match broken {
            Break::Nothing => {}
            Break::Bend => pairs.hidden.iter_mut().for_each(|terms| terms.bend *= 0.9),
            Break::Cross => pairs.hidden.iter_mut().for_each(|terms| terms.cross *= 0.9),
            Break::Carry => ladder.rungs.iter_mut().for_each(|rung| rung.passed_down *= 0.9),
            Break::Kinks => pairs.net[0].kinks = 0.0,
        }
        let given_up = pairs.net[0].tangent - ladder.line(pairs.get(0), |_, _| {});
        let scores = scores(net, &[1.0]);
        let lost = pairs.net[0].tangent + view.allowances[0] - (scores[1] - scores[0]);
        // The constant keeps rounding errors from counting where next to nothing is given up.
        lost / (given_up + 1e-6 * view.allowances[0] + 1e-10)
    }
}

/// The most slack used in some climbs from random starts. It stops at the first violation.
fn climb(minorant: Minorant, depth: usize, width: usize, starts: usize, broken: Break) -> f64 {
    let (row, mut random) = (rows(vec![1.0], 1, &[1]), StdRng::seed_from_u64(0));
    let search = || {
        let mut most = f64::NEG_INFINITY;
        for _ in 0..starts {
            let mut best = (f64::NEG_INFINITY, Case::new(minorant, depth, width, &mut random));
            for _ in 0..2500 {
                let case = best.1.mutated(&mut random);
                let used = case.slack_used(&row, broken);
                if used > 1.0 {
                    return used;
                } else if used > best.0 {
                    best = (used, case);
                }
            }
            most = most.max(best.0);
        }
        most
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(search)
}

#[test]
fn no_mu_is_above_the_lead_and_some_come_very_close() {
    for minorant in MINORANTS {
        let shapes = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2)];
        let used = shapes.map(|(depth, width)| climb(minorant, depth, width, 3, Break::Nothing));
        println!("{minorant:?}: {used:?}");
        assert!(used.iter().all(|&used| used <= 1.0), "{minorant:?}: {used:?}");
        assert!(used.iter().any(|&used| used > 0.99), "{minorant:?}: {used:?}");
    }
}

#[test]
fn a_tenth_less_bend_cross_or_carry_is_too_little() {
    for minorant in MINORANTS {
        for (broken, depth) in [(Break::Bend, 1), (Break::Cross, 1), (Break::Carry, 2)] {
            let used = climb(minorant, depth, 1, 60, broken);
            assert!(used > 1.0, "{minorant:?}, {broken:?}: {used}");
        }
    }
}

#[test]
fn relu_needs_its_e() {
    assert!(climb(Minorant::Relu, 1, 1, 60, Break::Kinks) > 1.0);
}
