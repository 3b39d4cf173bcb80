//! `tangent` for a net whose one hidden layer is a convolution with average pooling.
//!
//! Its line and its cells differ from a dense net's. The search for a cell, κ and the loss are shared.

mod activation;
mod envelope;
mod features;
mod geometry;
mod lifted;
mod line;
mod net;
#[cfg(test)]
mod tests;

use std::f64::consts::SQRT_2;

use nonvac_bounds::tangent::{Tangent, TangentCell, log_convolution_cells};
use nonvac_bounds::{MIN_ROWS, Strata, THRESHOLDS};
use nonvac_core::{Convolution, Inputs, Rows};

use self::lifted::Lifted;
use self::net::Net;
use crate::geometry::Effort;
use crate::net::{Model, NEVER_STOP, Stop};
use crate::search::{Lines, Search, closest_tenth};
use crate::threshold::cheapest_threshold;

/// Whether both are finite nets of one shape, with this hidden layer, for these rows.
fn are_comparable(convolution: Convolution, [net, other]: [Model; 2], rows: &Rows) -> bool {
    convolution.check(rows.inputs().features()).is_ok()
        && net.parameters.check_as(Some(convolution)).is_ok()
        && net.is_comparable(&other, convolution.patch_len())
        && net.knows_labels_of(rows)
}

/// As [`crate::choose_threshold`], for the net and its scout.
pub fn choose_threshold(convolution: Convolution, nets: [Model; 2], seen: &Rows, held_out: &Rows) -> f64 {
    guess_threshold(convolution, nets, seen, held_out).unwrap_or(THRESHOLDS[0])
}

/// `None` for nets to which the theorem cannot be applied.
fn guess_threshold(convolution: Convolution, nets: [Model; 2], seen: &Rows, held_out: &Rows) -> Option<f64> {
    if !are_comparable(convolution, nets, held_out) {
        return None;
    }
    let [net, scout] = nets.map(|model| Net::new(convolution, model));
    let lifted = Lifted::new(&net, &scout, nets[0], seen.inputs(), Effort::Guess, NEVER_STOP)?;
    let leads = scout.leads(held_out);

    // A third of the closest rows, at one q, are enough for a guess.
    let closest: Vec<u32> = closest_tenth(&leads).into_iter().step_by(3).map(|row| row as u32).collect();
    let last_bend = *nets[1].minorant.bends().last()?;
    let lines = lifted.lines(&held_out.select(&closest), last_bend, NEVER_STOP)?;
    let reach = lines.typical(&Vec::from_iter(0..lines.rows())).reach(&lifted.distance);

    // The first two parts are the filters and the head. The loss takes about as much of a margin as κ does.
    cheapest_threshold(&leads, SQRT_2 * (reach[0] + reach[1]))
}

/// As [`crate::measure`], for the net and its twin.
pub fn measure(
    convolution: Convolution,
    nets: [Model; 2],
    seen: &Inputs,
    sure_held_out: &Rows,
    strata: Strata,
    stop: Stop,
) -> Option<Tangent> {
    let rows = sure_held_out.len();
    if (rows as u64) < MIN_ROWS {
        return Some(Tangent::unmeasured(strata));
    }
    if !are_comparable(convolution, nets, sure_held_out) {
        return Some(Tangent::degenerate(strata));
    }
    let [net, twin] = nets.map(|model| Net::new(convolution, model));
    let lifted = Lifted::new(&net, &twin, nets[0], seen, Effort::Certificate, stop)?;
    if !lifted.distance.is_finite() {
        return Some(Tangent::degenerate(strata));
    }

    let minorant = nets[1].minorant;
    let mut lines_by_bend = Vec::new();
    for &q in minorant.bends() {
        lines_by_bend.push(lifted.lines(sure_held_out, q, stop)?);
    }
    let blurred = lines_by_bend[0].rows.iter().filter(|row| row.is_blurred).count();
    if 2 * blurred > rows {
        return Some(Tangent::degenerate(strata));
    }

    let log_cells = log_convolution_cells(minorant);
    let (cell, lines) = Search::new(log_cells, strata, rows, stop).run(&lines_by_bend)?;
    Some(Tangent {
        strata,
        rows: rows as u64,
        kl: lifted.distance.kl(&cell),
        loss: lines.summed_loss(&cell) / rows as f64,
        cell: Some(cell),
        log_cells,
        largest_unit_share: lifted.distance.largest_unit_share,
        low_rank_head: geometry::has_low_rank_head(&twin),
    })
}

/// What the filters add to κ at `cell`, and what the head adds.
pub fn kl_by_layer(convolution: Convolution, nets: [Model; 2], seen: &Inputs, cell: &TangentCell) -> Vec<f64> {
    let [net, twin] = nets.map(|model| Net::new(convolution, model));
    let lifted = Lifted::new(&net, &twin, nets[0], seen, Effort::Certificate, NEVER_STOP).expect("nothing stops it");
    lifted.distance.kl_by_layer(cell)
}
