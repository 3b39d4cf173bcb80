//! `tangent` for a net whose one hidden layer is a convolution with average pooling. Only the line is new.

mod activation;
mod envelope;
mod features;
mod geometry;
mod lifted;
mod line;
mod net;
#[cfg(test)]
mod tests;

use nonvac_bounds::tangent::{Tangent, log_convolution_cells};
use nonvac_bounds::{MIN_ROWS, Strata, THRESHOLDS};
use nonvac_core::{Convolution, Inputs, Rows};

use self::lifted::Lifted;
use self::net::Net;
use crate::evidence::{cheapest_threshold, has_known_labels, price};
use crate::geometry::Effort;
use crate::net::{Model, Stop};
use crate::search::{Lines, Search};
use crate::survey::closest_tenth;

/// Whether both are finite nets of one architecture, with this hidden layer, for these rows.
fn fit(convolution: Convolution, [net, other]: [Model; 2], rows: &Rows) -> bool {
    convolution.check(rows.inputs().features()).is_ok()
        && net.parameters.check_as(Some(convolution)).is_ok()
        && net.is_comparable(&other, convolution.patch_len())
        && has_known_labels(net, rows)
}

/// As [`crate::choose_threshold`], for the net and its scout.
pub fn choose_threshold(convolution: Convolution, nets: [Model; 2], seen: &Rows, held_out: &Rows) -> f64 {
    let guess = || {
        fit(convolution, nets, held_out).then_some(())?;
        let [net, scout] = nets.map(|model| Net::new(convolution, model));
        let lifted = Lifted::new(&net, &scout, nets[0], seen.inputs(), Effort::Guess, &|| false)?;
        let leads = scout.leads(held_out);
        let close: Vec<u32> = closest_tenth(&leads).into_iter().step_by(3).map(|row| row as u32).collect();
        let lines = lifted.lines(&held_out.select(&close), *nets[1].minorant.bends().last()?, &|| false)?;
        let reach = lines.typical(0..close.len()).reach(&lifted.distance.norms);
        // The loss takes about as much of a margin as κ does.
        cheapest_threshold(&leads, std::f64::consts::SQRT_2 * (reach[0] + reach[1]))
    };
    guess().unwrap_or(THRESHOLDS[0])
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
    } else if !fit(convolution, nets, sure_held_out) {
        return Some(Tangent::degenerate(strata));
    }
    let [net, twin] = nets.map(|model| Net::new(convolution, model));
    let lifted = Lifted::new(&net, &twin, nets[0], seen, Effort::Certificate, stop)?;
    if !lifted.distance.is_finite() {
        return Some(Tangent::degenerate(strata));
    }
    let surveys = nets[1].minorant.bends().iter().map(|&q| lifted.lines(sure_held_out, q, stop));
    let surveys: Vec<_> = surveys.collect::<Option<_>>()?;
    if 2 * surveys[0].rows.iter().filter(|row| row.is_blurred).count() > rows {
        return Some(Tangent::degenerate(strata));
    }
    let log_cells = log_convolution_cells(nets[1].minorant);
    let (cell, lines) = Search { price: price(log_cells, strata, rows), stop }.run(&surveys)?;
    Some(Tangent {
        strata,
        rows: rows as u64,
        kl: lines.kl(&cell),
        loss: lines.summed_loss(&cell) / rows as f64,
        cell: Some(cell),
        log_cells,
        largest_unit_share: lifted.distance.largest_unit_share,
    })
}

/// The filters' part of κ at `cell`, and the head's.
pub fn kl_by_layer(
    convolution: Convolution,
    nets: [Model; 2],
    seen: &Inputs,
    cell: &nonvac_bounds::tangent::Cell,
) -> Vec<f64> {
    let [net, twin] = nets.map(|model| Net::new(convolution, model));
    let lifted = Lifted::new(&net, &twin, nets[0], seen, Effort::Certificate, &|| false);
    lifted.map(|lifted| crate::line::kl_by_layer(&lifted.distance.norms, cell)).unwrap_or_default()
}
