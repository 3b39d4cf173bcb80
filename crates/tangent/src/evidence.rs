//! The threshold, and the certificate's evidence.

use nonvac_bounds::tangent::{Cell, Tangent, log_cells};
use nonvac_bounds::{MIN_ROWS, Strata, THRESHOLDS};
use nonvac_core::{Inputs, Rows};

use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::{Noise, Pair, Pairs};
use crate::net::{Model, Stop};
use crate::search::Search;
use crate::survey::{Survey, Typical, closest_tenth};

/// The search keeps about this many pairs of a row and a rival. The loss itself counts every rival.
const SEARCHED_PAIRS: usize = 1 << 18;
const LEAST_SEARCHED_RIVALS: usize = 3;

/// A guess at the γ of [`THRESHOLDS`] that gives the least certificate. Any guess is valid, since all are paid for.
///
/// It weighs the held-out rows that γ would give up against the κ that a margin of γ would need.
pub fn choose_threshold(net: Model, scout: Model, seen: &Rows, held_out: &Rows) -> f64 {
    let guess = || {
        (net.is_comparable(&scout, seen.inputs().features()) && has_known_labels(net, held_out)).then_some(())?;
        let lifted = Lifted::new(net, scout, seen.inputs(), Effort::Guess, &|| false)?;
        let leads = lifted.twin.leads(held_out);
        let close: Vec<u32> = closest_tenth(&leads).into_iter().map(|row| row as u32).collect();
        let survey = Survey::new(&lifted, &held_out.select(&close), 1, &net.minorant.bends()[..1], &|| false)?;
        let pairs: Vec<Pair> = (0..close.len()).map(|row| survey.pairs[0].get(row)).collect();
        let reach = Typical::new(&pairs, &lifted.distance.gains).reach(&lifted.distance.norms);
        let linear_reach: f64 = reach[..lifted.twin.layers.len()].iter().sum();
        let cost = |gamma: f64| {
            leads.iter().filter(|&&lead| lead <= gamma).count() as f64 + (linear_reach / gamma).powi(2) / 2.0
        };
        linear_reach.is_finite().then_some(())?;
        THRESHOLDS.into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
    };
    guess().unwrap_or(THRESHOLDS[0])
}

/// The evidence for `net`, from the sure held-out rows that `strata` counts. `None` only if `stop` said so.
///
/// Its bound is 1 for nets that differ in shape, are not finite, are too far apart for the grid, or cannot be
/// evaluated in `f32`.
pub fn measure(
    net: Model,
    twin: Model,
    seen: &Inputs,
    sure_held_out: &Rows,
    strata: Strata,
    stop: &(dyn Fn() -> bool + Sync),
) -> Option<Tangent> {
    if !net.is_comparable(&twin, seen.features()) {
        Some(Tangent::degenerate(strata))
    } else if (sure_held_out.len() as u64) < MIN_ROWS {
        Some(Tangent::unmeasured(strata))
    } else if !has_known_labels(net, sure_held_out) {
        Some(Tangent::degenerate(strata))
    } else {
        evidence(&Lifted::new(net, twin, seen, Effort::Certificate, stop)?, sure_held_out, strata, stop)
    }
}

fn has_known_labels(net: Model, rows: &Rows) -> bool {
    rows.labels().iter().max().is_some_and(|&label| (label as usize) < net.parameters.outputs().max(2))
}

pub fn evidence(lifted: &Lifted, rows: &Rows, strata: Strata, stop: Stop) -> Option<Tangent> {
    let Lifted { twin, distance, .. } = lifted;
    if !distance.is_finite() {
        return Some(Tangent::degenerate(strata));
    }
    let (count, bends) = (rows.len() as f64, twin.minorant.bends());
    let rivals = (SEARCHED_PAIRS / rows.len()).max(LEAST_SEARCHED_RIVALS).min(twin.classes() - 1);
    let survey = Survey::new(lifted, rows, rivals, bends, stop)?;
    if 2 * survey.blurred > rows.len() {
        return Some(Tangent::degenerate(strata));
    }

    let log_cells = log_cells(twin.depth(), twin.minorant);
    // The usual δ is close enough to steer the search at any confidence.
    let price = log_cells + libm::log(strata.choices.max(1) as f64 * 2.0 * count.sqrt() / 0.015);
    let (cell, pairs) = Search { survey: &survey, distance, price, stop }.run(bends)?;
    let noise = Noise::new(&cell, &distance.gains);
    let total = match rivals == twin.classes() - 1 {
        true => summed_loss(&noise, cell.t, pairs, rivals),
        false => summed_loss_over_all_rivals(lifted, rows, &noise, &cell, stop)?,
    };
    Some(Tangent {
        strata,
        rows: rows.len() as u64,
        kl: noise.kl(&distance.norms),
        loss: total / count,
        cell: Some(cell),
        log_cells,
        largest_unit_share: distance.largest_unit_share,
    })
}

fn summed_loss(noise: &Noise, t: f64, pairs: &Pairs, rivals: usize) -> f64 {
    let of_row = |first: usize| (first..first + rivals).map(|index| noise.term(pairs.get(index), t)).sum::<f64>();
    (0..pairs.len()).step_by(rivals).map(|first| of_row(first).min(1.0)).sum()
}

/// A second pass, which holds one row's rivals at a time.
fn summed_loss_over_all_rivals(lifted: &Lifted, rows: &Rows, noise: &Noise, cell: &Cell, stop: Stop) -> Option<f64> {
    let blocks = lifted.twin.map_blocks(&(0..rows.len()).collect::<Vec<_>>(), stop, |block| {
        let view = lifted.view(rows, block);
        let of_row = |row: usize| {
            let wanted: Vec<(usize, usize)> = view.rivals(row).map(|rival| (row, rival)).collect();
            summed_loss(noise, cell.t, &view.pairs(&wanted, cell.q), wanted.len())
        };
        (0..block.len()).map(of_row).sum::<f64>()
    })?;
    Some(blocks.iter().sum())
}
