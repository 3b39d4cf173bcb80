//! The threshold, and the certificate's evidence.

use nonvac_bounds::tangent::{Cell, Tangent, log_cells};
use nonvac_bounds::{MIN_ROWS, Strata, THRESHOLDS};
use nonvac_core::{Inputs, Rows};

use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::{self, Noise, Pair};
use crate::net::{Model, Stop};
use crate::search::{Lines, Search};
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
        cheapest_threshold(&leads, reach[..lifted.twin.layers.len()].iter().sum())
    };
    guess().unwrap_or(THRESHOLDS[0])
}

/// `reach` is how far the linear blocks could move a lead.
pub fn cheapest_threshold(leads: &[f64], reach: f64) -> Option<f64> {
    let cost = |gamma: f64| leads.iter().filter(|&&lead| lead <= gamma).count() as f64 + (reach / gamma).powi(2) / 2.0;
    THRESHOLDS.into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b))).filter(|_| reach.is_finite())
}

/// Each layer's part of κ at `cell`.
pub fn kl_by_layer(net: Model, twin: Model, seen: &Inputs, cell: &Cell) -> Vec<f64> {
    let lifted = Lifted::new(net, twin, seen, Effort::Certificate, &|| false);
    lifted.map(|lifted| line::kl_by_layer(&lifted.distance.norms, cell)).unwrap_or_default()
}

/// What the theorem adds to κ. The usual δ is close enough to steer a search at any confidence.
pub fn price(log_cells: f64, strata: Strata, rows: usize) -> f64 {
    log_cells + libm::log(strata.choices.max(1) as f64 * 2.0 * (rows as f64).sqrt() / 0.015)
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

pub fn has_known_labels(net: Model, rows: &Rows) -> bool {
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
    let each_bend = survey.lines(bends, distance);
    let (cell, lines) = Search { price: price(log_cells, strata, rows.len()), stop }.run(&each_bend)?;
    let total = match rivals == twin.classes() - 1 {
        true => lines.summed_loss(&cell),
        false => summed_loss_over_all_rivals(lifted, rows, &cell, stop)?,
    };
    Some(Tangent {
        strata,
        rows: rows.len() as u64,
        kl: lines.kl(&cell),
        loss: total / count,
        cell: Some(cell),
        log_cells,
        largest_unit_share: distance.largest_unit_share,
    })
}

/// A second pass, which holds one row's rivals at a time.
fn summed_loss_over_all_rivals(lifted: &Lifted, rows: &Rows, cell: &Cell, stop: Stop) -> Option<f64> {
    let noise = Noise::new(cell, &lifted.distance.gains);
    let blocks = lifted.twin.map_blocks(&(0..rows.len()).collect::<Vec<_>>(), stop, |block| {
        let view = lifted.view(rows, block);
        let of_row = |row: usize| {
            let wanted: Vec<(usize, usize)> = view.rivals(row).map(|rival| (row, rival)).collect();
            let pairs = view.pairs(&wanted, cell.q);
            (0..pairs.len()).map(|index| noise.term(pairs.get(index), cell.t)).sum::<f64>().min(1.0)
        };
        (0..block.len()).map(of_row).sum::<f64>()
    })?;
    Some(blocks.iter().sum())
}
