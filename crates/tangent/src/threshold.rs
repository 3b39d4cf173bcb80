//! Picks the threshold γ, which decides the rows that the twin will be measured on.
//!
//! Every γ of the grid is paid for, so nothing here can make a certificate wrong.

use nonvac_bounds::THRESHOLDS;
use nonvac_core::Rows;

use crate::geometry::Effort;
use crate::lifted::Lifted;
use crate::net::{Model, NEVER_STOP};
use crate::search::{Lines, closest_tenth};
use crate::survey::Survey;

/// A guess at the γ of [`THRESHOLDS`] that gives the least certificate.
///
/// A higher γ gives up more held-out rows as unsure, but leaves a wider margin on the others, which allows more noise
/// and so a smaller κ. The twin is not trained yet, so the scout stands in for it.
pub fn choose_threshold(net: Model, scout: Model, seen: &Rows, held_out: &Rows) -> f64 {
    guess_threshold(net, scout, seen, held_out).unwrap_or(THRESHOLDS[0])
}

/// `None` for nets to which the theorem cannot be applied.
fn guess_threshold(net: Model, scout: Model, seen: &Rows, held_out: &Rows) -> Option<f64> {
    if !net.is_comparable(&scout, seen.inputs().features()) || !net.knows_labels_of(held_out) {
        return None;
    }
    let lifted = Lifted::new(net, scout, seen.inputs(), Effort::Guess, NEVER_STOP)?;
    let leads = lifted.twin.leads(held_out);

    // The closest rows, each against one rival and at one q, are enough for a guess.
    let closest: Vec<u32> = closest_tenth(&leads).into_iter().map(|row| row as u32).collect();
    let first_bend = &lifted.twin.minorant.bends()[..1];
    let survey = Survey::new(&lifted, &held_out.select(&closest), 1, first_bend, NEVER_STOP)?;
    let lines = &survey.lines(&lifted.distance)[0];
    let typical = lines.typical(&Vec::from_iter(0..lines.rows()));

    let reach_of_each_z = &typical.reach(&lifted.distance)[..lifted.twin.layers.len()];
    cheapest_threshold(&leads, reach_of_each_z.iter().sum())
}

/// The γ that costs the fewest rows, given the scout's `leads` and how far the net's move could shift a lead.
pub fn cheapest_threshold(leads: &[f64], reach: f64) -> Option<f64> {
    if !reach.is_finite() {
        return None;
    }
    let cost = |gamma: f64| {
        let unsure_rows = leads.iter().filter(|&&lead| lead <= gamma).count();
        // Noise of deviation γ on a lead has κ = (reach/γ)²/2, and a unit of κ costs about as much as one row.
        let kl = (reach / gamma).powi(2) / 2.0;
        unsure_rows as f64 + kl
    };
    THRESHOLDS.into_iter().min_by(|&a, &b| cost(a).total_cmp(&cost(b)))
}
