//! The net as a point in its twin's lifted space, seen from held-out rows.

use faer::{Mat, MatRef};
use nonvac_bounds::tangent::scales;
use nonvac_core::{Inputs, Rows};
use rayon::prelude::*;

use super::envelope::Envelope;
use super::geometry::Geometry;
use super::line::{Regions, Rival, Row, Survey};
use super::net::{Net, Trace, lead};
use crate::algebra::{NORM_MARGIN, dot, largest, pieces, product};
use crate::distance::Distance;
use crate::geometry::Effort;
use crate::net::{Model, Stop};
use crate::rounding::Rounding;

const BLOCK_ROWS: usize = 32;
/// Products of patches are held for about so many positions at a time.
const BAND: usize = 256;

pub struct Lifted<'a> {
    net: &'a Net,
    twin: &'a Net,
    /// ΔW̄ᵀ.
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

fn column_squares(matrix: &Mat<f64>) -> impl Iterator<Item = f64> {
    (0..matrix.ncols()).map(|column| dot(matrix.col_as_slice(column), matrix.col_as_slice(column)))
}

impl<'a> Lifted<'a> {
    /// `model` is `net` as it is stored. `None` if stopped.
    pub fn new(net: &'a Net, twin: &'a Net, model: Model, seen: &Inputs, effort: Effort, stop: Stop) -> Option<Self> {
        let geometry = Geometry::new(twin, seen, effort, stop)?;
        let moved = &net.filters - &twin.filters;
        let linear = geometry.linear.whiten(moved.as_ref());
        let units: Vec<f64> = column_squares(&linear).collect();
        let norms = vec![
            column_squares(&geometry.omega.whiten(linear.transpose())).sum(),
            column_squares(&geometry.hidden.whiten((&net.head - &twin.head).as_ref())).sum(),
            column_squares(&geometry.square.whiten(moved.as_ref())).map(|square| square * square).sum(),
        ];
        let m = widest_pair(net, twin).map(|needed| scales().find(|&scale| scale >= needed).unwrap_or(f64::INFINITY));
        let share = largest(units.iter().copied()) / units.iter().sum::<f64>();
        let largest_unit_share = if share.is_finite() { share } else { 0.0 };
        let distance = Distance { norms, m: m.into(), gains: Vec::new(), largest_unit_share };
        Some(Self { net, twin, moved, geometry, distance, rounding: Rounding::new(model) })
    }

    /// Every row against every rival, for one q. `None` if stopped.
    pub fn lines(&self, rows: &Rows, q: f64, stop: Stop) -> Option<Survey<'_>> {
        let envelope = Envelope::new(self.twin.minorant, q);
        let of_block = |block: std::ops::Range<usize>| {
            (!stop()).then_some(())?;
            let of_row = |row: usize| self.row(&rows.inputs().row_f64(row), rows.labels()[row] as usize, envelope);
            let (mut rows, hiddens): (Vec<Row>, Vec<Vec<f64>>) = block.map(of_row).unzip();
            let hiddens = Mat::from_fn(self.twin.head.nrows(), rows.len(), |unit, row| hiddens[row][unit]);
            rows.iter_mut().zip(self.geometry.hidden.forms(&hiddens)).for_each(|(row, form)| row.hidden = 2.0 * form);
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
        let doubt = self.rounding.doubt_at([dot(values, values).sqrt(), dot(pooled, pooled).sqrt()]);
        let rival = |rival: usize| {
            let c = twin.pull_back([label, rival]);
            let (level, bends) = regions.level(&c, self.distance.m[1], envelope);
            let bends = MatRef::from_column_major_slice(&bends, twin.convolution.regions(), twin.width());
            Rival {
                level: scores[label] - scores[rival] + level - doubt,
                pull: geometry.omega.forms(&features.gradient(&c)).iter().sum(),
                bend_square: inner(product(features.overlaps.as_ref(), bends).as_ref(), bends),
                bend_cross: inner(features.mixed.as_ref(), bends),
            }
        };
        let lead = lead(&trace.scores, label);
        let row = Row {
            lead,
            is_blurred: lead.abs() < doubt || (lead + doubt).is_nan(),
            shift: dot(&regions.linear, &regions.linear),
            hidden: 0.0,
            cross_square: features.cross_square,
            rivals: (0..twin.classes()).filter(|&class| class != label).map(rival).collect(),
        };
        (row, trace.hidden)
    }
}

fn inner(left: MatRef<f64>, right: MatRef<f64>) -> f64 {
    left.col_iter().zip(right.col_iter()).map(|(a, b)| a.iter().zip(b.iter()).map(|(a, b)| a * b).sum::<f64>()).sum()
}

/// What the coefficients of a row's lines are made of, whatever the rival.
///
/// Each A_j is Σ_r B_jr M_r + m/(2τ)·U_j, with M_r the mean of x̄x̄ᵀ and U_j the sum of uuᵀ, so its norm follows from
/// their inner products. All are in the shape of Σ′.
struct Features {
    /// For each filter, its u in the shape of Σ₁: one column for each region.
    linear: Vec<Mat<f64>>,
    /// ⟨M_r, M_r′⟩.
    overlaps: Mat<f64>,
    /// ⟨M_r, U_j⟩, as regions × filters.
    mixed: Mat<f64>,
    /// Σ ‖U_j‖².
    cross_square: f64,
}

impl Features {
    fn new(twin: &Net, geometry: &Geometry, trace: &Trace, slopes: &Mat<f64>) -> Self {
        let (regions, region_len) = (twin.convolution.regions(), twin.convolution.region_len());
        let size = trace.patches.nrows();
        let positions = pieces(twin.convolution.positions(), region_len);
        let shares = slopes * (1.0 / region_len as f64);
        let by_filter = |patches: &Mat<f64>| {
            let of_region =
                |range: &std::ops::Range<usize>| product(patches.get(.., range.clone()), shares.get(range.clone(), ..));
            let by_region: Vec<Mat<f64>> = positions.iter().map(of_region).collect();
            let of_filter = |filter: usize| {
                let mut u = Mat::zeros(size, regions);
                by_region
                    .iter()
                    .enumerate()
                    .for_each(|(region, it)| u.col_as_slice_mut(region).copy_from_slice(it.col_as_slice(filter)));
                u
            };
            (0..twin.width()).map(of_filter).collect::<Vec<Mat<f64>>>()
        };
        let patches = geometry.square.colour(trace.patches.as_ref());
        let moments = outer_products(positions.iter().map(|range| patches.get(.., range.clone())), size);
        let square = by_filter(&patches);
        let crosses = outer_products(square.iter().map(Mat::as_ref), size);
        Self {
            linear: by_filter(&geometry.linear.colour(trace.patches.as_ref())),
            overlaps: overlaps(&patches, region_len),
            mixed: product(moments.transpose(), crosses.as_ref()) * (1.0 / region_len as f64),
            cross_square: column_squares(&crosses).sum(),
        }
    }

    /// G in the shape of Σ₁, as filters × patch values.
    fn gradient(&self, c: &[f64]) -> Mat<f64> {
        let size = self.linear[0].nrows();
        let mut gradient = Mat::zeros(self.linear.len(), size);
        for (filter, (u, c)) in self.linear.iter().zip(c.chunks(self.linear[0].ncols())).enumerate() {
            let mut sums = vec![0.0; size];
            for (region, c) in c.iter().enumerate() {
                sums.iter_mut().zip(u.col_as_slice(region)).for_each(|(sum, u)| *sum += c * u);
            }
            sums.into_iter().enumerate().for_each(|(axis, sum)| gradient[(filter, axis)] = sum);
        }
        gradient
    }
}

/// The entries of each XXᵀ, as one column.
fn outer_products<'a>(all: impl ExactSizeIterator<Item = MatRef<'a, f64>>, size: usize) -> Mat<f64> {
    let mut products = Mat::zeros(size * size, all.len());
    for (column, x) in all.enumerate() {
        let entries = faer::MatMut::from_column_major_slice_mut(products.col_as_slice_mut(column), size, size);
        faer::linalg::matmul::matmul(entries, faer::Accum::Replace, x, x.transpose(), 1.0, faer::Par::Seq);
    }
    products
}

/// For each two regions, the mean over their patches of the squared inner product.
fn overlaps(patches: &Mat<f64>, region_len: usize) -> Mat<f64> {
    let regions = patches.ncols() / region_len;
    let mut sums = Mat::<f64>::zeros(regions, regions);
    for band in pieces(patches.ncols(), BAND) {
        let products = product(patches.transpose(), patches.get(.., band.clone()));
        for (column, position) in band.enumerate() {
            let parts = sums
                .col_as_slice_mut(position / region_len)
                .iter_mut()
                .zip(products.col_as_slice(column).chunks(region_len));
            parts.for_each(|(sum, part)| *sum += part.iter().map(|value| value * value).sum::<f64>());
        }
    }
    sums * (1.0 / (region_len * region_len) as f64)
}
