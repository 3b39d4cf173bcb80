//! The net as a point in its twin's lifted space, seen from blocks of held-out rows.

use std::f64::consts::SQRT_2;

use faer::Mat;
use nonvac_bounds::Minorant;
use nonvac_core::{Inputs, Rows};

use crate::activation::{relu_minorant, slope};
use crate::algebra::{dot, largest, sum_of};
use crate::distance::Distance;
use crate::geometry::{Effort, Geometry};
use crate::line::{Head, Pairs, Step};
use crate::linear::{Block, Linear};
use crate::net::{Model, Net, Stop};
use crate::rounding::Rounding;

pub struct Lifted<'a> {
    pub twin: Net<'a>,
    /// ΔW̄ for each layer.
    pub moved: Vec<Linear<'a>>,
    pub geometry: Geometry,
    pub distance: Distance,
    pub rounding: Rounding,
}

impl<'a> Lifted<'a> {
    /// `None` if stopped. The nets must be [comparable](Model::is_comparable).
    pub fn new(net: Model<'a>, twin: Model<'a>, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let twin = Net::new(twin);
        let geometry = Geometry::new(&twin, seen, effort, stop)?;
        let moved: Vec<Linear> = Net::new(net).layers.iter().zip(&twin.layers).map(|(a, b)| a.minus(*b)).collect();
        (!stop()).then_some(())?;
        let distance = Distance::new(&moved, &twin, &geometry);
        Some(Self { twin, moved, geometry, distance, rounding: Rounding::new(net) })
    }

    pub fn view(&self, all: &Rows, rows: &[usize]) -> View<'_> {
        let (twin, Geometry { shapes, d, .. }) = (&self.twin, &self.geometry);
        let trace = twin.forward(Block::read(all.inputs(), rows));
        let z: Vec<Mat<f64>> = self.moved.iter().zip(&trace.inputs).map(|(moved, block)| moved.apply(block)).collect();
        let rho = |layer: usize| shapes[layer].rho(&trace.inputs[layer], &twin.layers[layer]);
        let shifts = |(z, d): (&Mat<f64>, &Vec<f64>)| {
            (0..rows.len()).map(|row| sum_of(z.col_as_slice(row), d, |z, d| d * z * z)).collect()
        };
        let slopes = |a: &Mat<f64>| a.map(|&a| slope(twin.minorant, a));
        View {
            lifted: self,
            labels: rows.iter().map(|&row| all.labels()[row] as usize).collect(),
            rho: (0..shapes.len()).map(rho).collect(),
            shifts: z.iter().zip(d).map(shifts).collect(),
            doubts: (0..rows.len()).map(|row| self.rounding.doubt(&trace.inputs, row)).collect(),
            slopes: trace.outputs[..twin.depth()].iter().map(slopes).collect(),
            a: trace.outputs,
            z,
        }
    }
}

/// A block of rows. Its fields are indexed by layer and then by row.
pub struct View<'a> {
    lifted: &'a Lifted<'a>,
    labels: Vec<usize>,
    a: Vec<Mat<f64>>,
    slopes: Vec<Mat<f64>>,
    z: Vec<Mat<f64>>,
    rho: Vec<Vec<f64>>,
    shifts: Vec<Vec<f64>>,
    pub doubts: Vec<f64>,
}

impl View<'_> {
    /// The twin's lead over one rival.
    pub fn lead(&self, row: usize, rival: usize) -> f64 {
        let scores = self.a[self.a.len() - 1].col_as_slice(row);
        scores[self.labels[row]] - scores[rival]
    }

    pub fn rivals(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.lifted.twin.classes()).filter(move |&class| class != self.labels[row])
    }

    /// The `count` rivals over which the twin's lead is least, the nearest first.
    pub fn nearest_rivals(&self, row: usize, count: usize) -> Vec<usize> {
        let nearer = |&a: &usize, &b: &usize| self.lead(row, a).total_cmp(&self.lead(row, b)).then(a.cmp(&b));
        let mut rivals: Vec<usize> = self.rivals(row).collect();
        rivals.select_nth_unstable_by(count - 1, nearer);
        rivals.truncate(count);
        rivals.sort_unstable_by(nearer);
        rivals
    }

    /// Measures each (row, rival).
    pub fn pairs(&self, wanted: &[(usize, usize)], q: f64) -> Pairs {
        let mut pairs = Pairs::default();
        wanted.chunks(self.lifted.twin.block_rows()).for_each(|wanted| pairs.append(self.descend(wanted, q)));
        pairs
    }

    fn descend(&self, wanted: &[(usize, usize)], q: f64) -> Pairs {
        let Lifted { twin, geometry, distance, .. } = self.lifted;
        let depth = twin.depth();
        let head = |&(row, rival): &(usize, usize)| {
            let z = self.z[depth].col_as_slice(row);
            let level = self.lead(row, rival) + (z[self.labels[row]] - z[rival]) - self.doubts[row];
            Head { level, kinks: 0.0, rho: self.rho[depth][row] }
        };
        let mut heads: Vec<Head> = wanted.iter().map(head).collect();
        let mut steps = vec![Step::default(); wanted.len() * depth];
        // Each column holds a pair's c, and then its g.
        let mut columns = twin.last().pull_back_leads(wanted.iter().map(|&(row, rival)| [self.labels[row], rival]));
        let mut lengths = vec![SQRT_2; wanted.len()];
        for layer in (0..depth).rev() {
            for (index, &(row, _)) in wanted.iter().enumerate() {
                let g = columns.col_as_slice_mut(index);
                let (bend, gap) = self.bend_through(layer, row, g, &geometry.d[layer], q);
                heads[index].level += dot(g, self.z[layer].col_as_slice(row));
                heads[index].kinks += gap;

                let cross = twin.minorant.lipschitz() * distance.m[layer] * lengths[index];
                lengths[index] = dot(g, g).sqrt();
                let (rho, shift) = (self.rho[layer][row], self.shifts[layer][row]);
                steps[index * depth + layer] = Step { rho, shift, pull: 0.0, bend, cross };
            }
            for (index, pull) in geometry.omegas[layer].forms(&columns).into_iter().enumerate() {
                steps[index * depth + layer].pull = pull;
            }
            if layer > 0 {
                columns = twin.layers[layer].pull_back(&columns);
            }
        }
        Pairs { heads, steps }
    }

    /// Turns c into g, unit by unit. Gives the bend, and the sum of the e.
    fn bend_through(&self, layer: usize, row: usize, c: &mut [f64], d: &[f64], q: f64) -> (f64, f64) {
        let bend = q * largest(c.iter().zip(d).map(|(c, d)| c.abs() / d));
        let mut gap = 0.0;
        match self.lifted.twin.minorant {
            Minorant::Gelu | Minorant::Erf | Minorant::Tanh => {
                c.iter_mut().zip(self.slopes[layer].col_as_slice(row)).for_each(|(c, slope)| *c *= slope);
            }
            Minorant::Relu => {
                for ((c, &a), d) in c.iter_mut().zip(self.a[layer].col_as_slice(row)).zip(d) {
                    let (g, e) = relu_minorant(*c, a, bend * d);
                    (*c, gap) = (g, gap + e);
                }
            }
        }
        (bend, gap)
    }
}
