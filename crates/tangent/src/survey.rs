//! One pass over the held-out rows, which keeps enough to try any cell.

use nonvac_bounds::tangent::{Cell, scales};
use nonvac_core::Rows;

use crate::distance::Distance;
use crate::lifted::Lifted;
use crate::line::{Ladder, Noise, Pair, Pairs};
use crate::net::Stop;
use crate::search::Lines;

pub struct Survey {
    /// The twin's lead on each row.
    pub leads: Vec<f64>,
    /// The rows on which `f32` rounding could hide that lead.
    pub blurred: usize,
    /// How many of each row's nearest rivals were measured.
    pub rivals: usize,
    /// For each q, row by row, the nearest rival first.
    pub pairs: Vec<Pairs>,
}

impl Survey {
    /// `None` if stopped.
    pub fn new(lifted: &Lifted, rows: &Rows, rivals: usize, bends: &[f64], stop: Stop) -> Option<Self> {
        let blocks = lifted.twin.map_blocks(&(0..rows.len()).collect::<Vec<_>>(), stop, |block| {
            let view = lifted.view(rows, block);
            let of_row = |row| view.nearest_rivals(row, rivals).into_iter().map(move |rival| (row, rival));
            let wanted: Vec<(usize, usize)> = (0..block.len()).flat_map(of_row).collect();
            let leads: Vec<f64> = wanted.iter().step_by(rivals).map(|&(row, rival)| view.lead(row, rival)).collect();
            let clear = leads.iter().zip(&view.doubts).filter(|&(lead, &doubt)| lead.abs() >= doubt).count();
            let pairs = bends.iter().map(|&q| view.pairs(&wanted, q)).collect();
            Self { leads, blurred: block.len() - clear, rivals, pairs }
        })?;
        let pairs = bends.iter().map(|_| Pairs::default()).collect();
        let mut whole = Self { leads: Vec::new(), blurred: 0, rivals, pairs };
        for block in blocks {
            whole.leads.extend(block.leads);
            whole.blurred += block.blurred;
            whole.pairs.iter_mut().zip(block.pairs).for_each(|(whole, pairs)| whole.append(pairs));
        }
        Some(whole)
    }

    /// For each of the `bends` that it was made with.
    pub fn lines<'a>(&'a self, bends: &[f64], distance: &'a Distance) -> Vec<DenseLines<'a>> {
        bends.iter().zip(&self.pairs).map(|(&q, pairs)| DenseLines { survey: self, pairs, distance, q }).collect()
    }
}

pub struct DenseLines<'a> {
    survey: &'a Survey,
    pairs: &'a Pairs,
    distance: &'a Distance,
    q: f64,
}

impl Lines for DenseLines<'_> {
    fn distance(&self) -> &Distance {
        self.distance
    }

    fn q(&self) -> f64 {
        self.q
    }

    fn size(&self) -> (usize, usize) {
        (self.survey.leads.len(), self.survey.rivals)
    }

    fn closest(&self) -> Typical {
        let Survey { leads, rivals, .. } = self.survey;
        let close: Vec<Pair> = closest_tenth(leads).iter().map(|row| self.pairs.get(row * rivals)).collect();
        Typical::new(&close, &self.distance.gains)
    }

    fn clearances(&self, cell: &Cell) -> impl Fn(usize, usize) -> f64 {
        let noise = Noise::new(cell, &self.distance.gains);
        move |row, rival| noise.clearance(self.pairs.get(row * self.survey.rivals + rival))
    }
}

/// The rows where the lead is least, which make most of the loss.
pub fn closest_tenth(leads: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..leads.len()).collect();
    order.sort_by(|&a, &b| leads[a].total_cmp(&leads[b]));
    order.truncate(leads.len().div_ceil(10));
    order
}

/// Mean sizes over rows that are close to their nearest rival.
pub struct Typical {
    /// The scales nearest to each ‖z‖_D.
    pub zeta: Vec<f64>,
    /// Each block's squared feature norm.
    pub features: Vec<f64>,
}

impl Typical {
    pub fn new(close: &[Pair], gains: &[f64]) -> Self {
        let count = close.len() as f64;
        let shift = |layer: usize| close.iter().map(|pair| pair.steps[layer].shift).sum::<f64>() / count;
        let zeta: Vec<f64> = (0..gains.len()).map(|layer| nearest_scale(shift(layer).sqrt())).collect();
        let (ladder, mut features) = (Ladder::new(&zeta, gains), vec![1e-300; 2 * gains.len() + 1]);
        for &pair in close {
            ladder.descend(pair, |block, feature| features[block] += feature / count);
        }
        Self { zeta, features }
    }

    /// Each block's weight norm times its feature norm: how far it could move a lead.
    pub fn reach(&self, norms: &[f64]) -> Vec<f64> {
        norms.iter().zip(&self.features).map(|(norm, feature)| (norm * feature).sqrt() + 1e-300).collect()
    }
}

/// The scale on the grid that is nearest in ratio.
pub fn nearest_scale(value: f64) -> f64 {
    let value = if value.is_nan() { 1.0 } else { value.clamp(1e-30, 1e30) };
    let ratio = |scale: f64| (scale / value).max(value / scale);
    scales().min_by(|&a, &b| ratio(a).total_cmp(&ratio(b))).expect("the grid has scales")
}
