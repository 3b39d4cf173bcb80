//! The net as a point in its twin's lifted space, seen from held-out rows.

use faer::Mat;
use nonvac_core::{Inputs, Rows};
use rayon::prelude::*;

use super::envelope::Envelope;
use super::features::Features;
use super::geometry::Geometry;
use super::line::{Regions, Rival, Row, Survey};
use super::net::Net;
use crate::algebra::{NORM_MARGIN, column_squares, dot, largest, pieces};
use crate::distance::{Distance, largest_share, up_to_grid};
use crate::geometry::Effort;
use crate::net::{Model, Stop, lead};
use crate::rounding::Rounding;

const BLOCK_ROWS: usize = 32;

pub struct Lifted<'a> {
    net: &'a Net,
    twin: &'a Net,
    /// The filters' move ΔW̄ᵀ, with a filter in each column.
    moved: Mat<f64>,
    pub geometry: Geometry,
    /// Its `m` holds m and m∞.
    pub distance: Distance,
    rounding: Rounding,
}

/// The least m and m∞, from above.
pub fn widest_pair(net: &Net, twin: &Net) -> [f64; 2] {
    let pairs = (0..twin.classes()).flat_map(|class| (0..class).map(move |rival| [class, rival]));
    let sizes = pairs.map(|pair| {
        let moved: Vec<f64> =
            net.pull_back(pair).iter().zip(twin.pull_back(pair)).map(|(own, other)| own - other).collect();
        [dot(&moved, &moved).sqrt(), largest(moved.iter().map(|value| value.abs()))]
    });
    sizes.fold([0.0; 2], |most, sizes| [0, 1].map(|at| largest([most[at], sizes[at] * NORM_MARGIN])))
}

impl<'a> Lifted<'a> {
    /// `model` is `net` as it is stored. `None` if stopped.
    pub fn new(net: &'a Net, twin: &'a Net, model: Model, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let geometry = Geometry::new(twin, seen, effort, stop)?;
        let moved = &net.filters - &twin.filters;
        let linear = geometry.linear.whiten(moved.as_ref());
        let units: Vec<f64> = column_squares(&linear).collect();
        let squared_norms = vec![
            column_squares(&geometry.omega.whiten(linear.transpose())).sum(),
            column_squares(&geometry.hidden.whiten((&net.head - &twin.head).as_ref())).sum(),
            column_squares(&geometry.square.whiten(moved.as_ref())).map(|square| square * square).sum(),
        ];
        let m = widest_pair(net, twin).map(up_to_grid);
        let largest_unit_share = largest_share(&units);
        let distance = Distance { squared_norms, m: m.into(), gains: Vec::new(), largest_unit_share };
        Some(Self { net, twin, moved, geometry, distance, rounding: Rounding::new(model) })
    }

    /// Every row against every rival, for one q. `None` if stopped.
    pub fn lines(&self, rows: &Rows, q: f64, stop: Stop) -> Option<Survey<'_>> {
        let envelope = Envelope::new(self.twin.activation.minorant, q);
        let of_block = |block: std::ops::Range<usize>| {
            if stop() {
                return None;
            }
            let of_row = |row: usize| self.row(&rows.inputs().row_f64(row), rows.labels()[row] as usize, envelope);
            let (mut rows, hiddens): (Vec<Row>, Vec<Vec<f64>>) = block.map(of_row).unzip();
            let hiddens = Mat::from_fn(self.twin.head.nrows(), rows.len(), |unit, row| hiddens[row][unit]);
            rows.iter_mut()
                .zip(self.geometry.hidden.variances_along(&hiddens))
                .for_each(|(row, form)| row.hidden = 2.0 * form);
            Some(rows)
        };
        let blocks: Vec<Vec<Row>> =
            pieces(rows.len(), BLOCK_ROWS).into_par_iter().map(of_block).collect::<Option<_>>()?;
        Some(Survey { rows: blocks.into_iter().flatten().collect(), distance: &self.distance, q })
    }

    /// All of a row but the noise of the head, for which it also gives h̄.
    fn row(&self, values: &[f64], label: usize, envelope: Envelope) -> (Row, Vec<f64>) {
        let Self { net, twin, geometry, .. } = self;
        let trace = twin.forward(values);
        let (regions, slopes) = Regions::new(twin, &self.moved, &trace, envelope);
        let features = Features::new(twin, geometry, &trace, &slopes);
        let scores = net.scores(&trace.hidden);
        let pooled = &trace.hidden[..twin.pooled()];
        let allowance = self.rounding.allowance([dot(values, values).sqrt(), dot(pooled, pooled).sqrt()]);
        let rivals: Vec<usize> = (0..twin.classes()).filter(|&class| class != label).collect();
        let c: Vec<f64> = rivals.iter().flat_map(|&rival| twin.pull_back([label, rival])).collect();
        let against = |((&rival, c), pull): ((&usize, &[f64]), f64)| {
            let (level, bends) = regions.level(c, self.distance.m[1], envelope);
            let [bend_square, bend_cross] = features.of_bends(&bends);
            Rival { level: scores[label] - scores[rival] + level - allowance, pull, bend_square, bend_cross }
        };
        let pulls = features.pulls(&c, &geometry.omega);
        let lead = lead(&trace.scores, label);
        let row = Row {
            lead,
            is_blurred: lead.abs() < allowance || (lead + allowance).is_nan(),
            shift: dot(&regions.linear, &regions.linear),
            hidden: 0.0,
            cross_square: features.cross_square,
            rivals: rivals.iter().zip(c.chunks(twin.pooled())).zip(pulls).map(against).collect(),
        };
        (row, trace.hidden)
    }
}
