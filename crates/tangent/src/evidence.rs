//! The certificate's evidence for a dense net: a cell, with its κ and its loss.

use nonvac_bounds::tangent::{Tangent, TangentCell, log_cells};
use nonvac_bounds::{MIN_ROWS, Strata};
use nonvac_core::{Inputs, Rows};

use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::line::{Posterior, row_loss};
use crate::net::{Model, NEVER_STOP, Stop};
use crate::search::{Lines, Search};
use crate::survey::Survey;

/// The search keeps about this many pairs of a row and a rival. The loss itself counts every rival.
const SEARCHED_PAIRS: usize = 1 << 18;
const LEAST_SEARCHED_RIVALS: usize = 3;

/// The evidence for `net`, from the sure held-out rows that `strata` counts. `None` only if `stop` said so.
///
/// The certificate is valid however `net` was made, provided that `twin` and `seen` do not depend on those rows.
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
        return Some(Tangent::degenerate(strata));
    }
    if (sure_held_out.len() as u64) < MIN_ROWS {
        return Some(Tangent::unmeasured(strata));
    }
    if !net.knows_labels_of(sure_held_out) {
        return Some(Tangent::degenerate(strata));
    }
    let lifted = Lifted::new(net, twin, seen, Effort::Certificate, stop)?;
    measure_lifted(&lifted, sure_held_out, strata, stop)
}

/// The steps of [`measure`] that look at the held-out rows.
pub fn measure_lifted(lifted: &Lifted, rows: &Rows, strata: Strata, stop: Stop) -> Option<Tangent> {
    let Lifted { twin, distance, .. } = lifted;
    if !distance.is_finite() {
        return Some(Tangent::degenerate(strata));
    }

    // Measure each row against its nearest rivals. Unless there are many classes, that is all of them.
    let all_rivals = twin.classes() - 1;
    let searched_rivals = (SEARCHED_PAIRS / rows.len()).max(LEAST_SEARCHED_RIVALS).min(all_rivals);
    let survey = Survey::new(lifted, rows, searched_rivals, twin.minorant.bends(), stop)?;
    if 2 * survey.blurred > rows.len() {
        return Some(Tangent::degenerate(strata));
    }

    // Pick a cell.
    let log_cells = log_cells(twin.depth(), twin.minorant);
    let lines_by_bend = survey.lines(distance);
    let (cell, lines) = Search::new(log_cells, strata, rows.len(), stop).run(&lines_by_bend)?;

    // Measure the loss at that cell, exactly and over every rival.
    let summed_loss = if searched_rivals == all_rivals {
        lines.summed_loss(&cell)
    } else {
        summed_loss_over_all_rivals(lifted, rows, &cell, stop)?
    };
    Some(Tangent {
        strata,
        rows: rows.len() as u64,
        kl: distance.kl(&cell),
        loss: summed_loss / rows.len() as f64,
        cell: Some(cell),
        log_cells,
        largest_unit_share: distance.largest_unit_share,
        low_rank_head: false,
    })
}

/// The sum of the rows' losses, from a second pass that holds one row's rivals at a time. `None` if stopped.
fn summed_loss_over_all_rivals(lifted: &Lifted, rows: &Rows, cell: &TangentCell, stop: Stop) -> Option<f64> {
    let posterior = Posterior::new(cell, &lifted.distance.gains);
    let block_sums = lifted.twin.map_blocks(rows.len(), stop, |block| {
        let view = lifted.view(rows, block);
        let mut sum = 0.0;
        for row in 0..block.len() {
            let wanted: Vec<(usize, usize)> = view.rivals(row).map(|rival| (row, rival)).collect();
            let pairs = view.pairs(&wanted, cell.q);
            let clearances = (0..pairs.len()).map(|index| posterior.clearance(pairs.get(index)));
            sum += row_loss(clearances, cell.t);
        }
        sum
    })?;
    Some(block_sums.iter().sum())
}

/// What each layer adds to the κ of [`measure`], at the `cell` that it chose.
pub fn kl_by_layer(net: Model, twin: Model, seen: &Inputs, cell: &TangentCell) -> Vec<f64> {
    let lifted = Lifted::new(net, twin, seen, Effort::Certificate, NEVER_STOP).expect("nothing stops it");
    lifted.distance.kl_by_layer(cell)
}
