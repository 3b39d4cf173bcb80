//! What the coefficients of a row's lines are made of, whatever the rival.
//!
//! Each A_j is Σ_r B_jr M_r + m/(2τ)·U_j, with M_r the mean of x̄x̄ᵀ and U_j the sum of uuᵀ, so its norm follows from
//! their inner products. All are in the shape of Σ′.

use std::f64::consts::SQRT_2;

use faer::{Mat, MatMut, MatRef};

use super::geometry::Geometry;
use super::net::{Net, Trace};
use crate::algebra::{column_squares, dot, multiply, pieces, product};
use crate::covariance::Covariance;

/// Products of patches are held for about so many positions at a time.
const BAND: usize = 256;

pub struct Features {
    /// Each u in the shape of Σ₁, as columns that go by filter and then by region.
    linear: Mat<f64>,
    /// The inner product ⟨M_r, M_r′⟩ of each two regions.
    overlaps: Mat<f64>,
    /// ⟨M_r, U_j⟩, as regions × filters.
    mixed: Mat<f64>,
    /// The sum of ‖U_j‖² over the filters.
    pub cross_square: f64,
}

impl Features {
    pub fn new(twin: &Net, geometry: &Geometry, trace: &Trace, slopes: &Mat<f64>) -> Self {
        let (regions, region_len) = (twin.convolution.regions(), twin.convolution.region_len());
        let shares = slopes * (1.0 / region_len as f64);
        let patches = geometry.square.colour(trace.patches.as_ref());
        let moments = outer_products(&patches, region_len);
        let crosses = outer_products(&region_means(&patches, &shares, regions), regions);
        // The same sums, by whichever way takes fewer products.
        let overlap_sums = match moments.nrows() < region_len * region_len * patches.nrows() {
            true => product(moments.transpose(), moments.as_ref()),
            false => squared_products(&patches, region_len),
        };
        Self {
            linear: region_means(&geometry.linear.colour(trace.patches.as_ref()), &shares, regions),
            overlaps: overlap_sums * (1.0 / (region_len * region_len) as f64),
            mixed: product(moments.transpose(), crosses.as_ref()) * (1.0 / region_len as f64),
            cross_square: column_squares(&crosses).sum(),
        }
    }

    /// ‖Ω^½ G Σ₁^½‖² for each rival, given one rival's c after another.
    pub fn pulls(&self, c: &[f64], omega: &Covariance) -> Vec<f64> {
        let ((size, pooled), (regions, filters)) = (self.linear.shape(), self.mixed.shape());
        let c = MatRef::from_column_major_slice(c, pooled, c.len() / pooled);
        let mut gradients = Mat::zeros(size * c.ncols(), filters);
        for (filter, range) in pieces(pooled, regions).into_iter().enumerate() {
            let by_rival = MatMut::from_column_major_slice_mut(gradients.col_as_slice_mut(filter), size, c.ncols());
            multiply(by_rival, self.linear.get(.., range.clone()), c.get(range, ..));
        }
        let coloured = omega.colour(gradients.transpose());
        column_squares(&coloured).collect::<Vec<f64>>().chunks(size).map(|squares| squares.iter().sum()).collect()
    }

    /// The squared norm of the A_j at m = 0, and their inner product with the U_j.
    pub fn of_bends(&self, bends: &[f64]) -> [f64; 2] {
        let (regions, filters) = self.mixed.shape();
        let spread = product(self.overlaps.as_ref(), MatRef::from_column_major_slice(bends, regions, filters));
        [&spread, &self.mixed].map(|matrix| {
            bends.chunks(regions).enumerate().map(|(filter, bends)| dot(matrix.col_as_slice(filter), bends)).sum()
        })
    }
}

/// For each filter and then each region, the sum of its patches, each times its share.
fn region_means(patches: &Mat<f64>, shares: &Mat<f64>, regions: usize) -> Mat<f64> {
    let (size, filters) = (patches.nrows(), shares.ncols());
    let mut means = Mat::zeros(size, filters * regions);
    let mut of_region = Mat::zeros(size, filters);
    for (region, range) in pieces(patches.ncols(), patches.ncols() / regions).into_iter().enumerate() {
        multiply(of_region.as_mut(), patches.get(.., range.clone()), shares.get(range, ..));
        for filter in 0..filters {
            means.col_as_slice_mut(filter * regions + region).copy_from_slice(of_region.col_as_slice(filter));
        }
    }
    means
}

/// XXᵀ for each X of `count` consecutive columns. Its lower triangle makes one column, which has the same inner
/// products because the entries below the diagonal are multiplied by √2.
fn outer_products(columns: &Mat<f64>, count: usize) -> Mat<f64> {
    let size = columns.nrows();
    let mut triangles = Mat::zeros(size * (size + 1) / 2, columns.ncols() / count);
    let mut square = Mat::zeros(size, size);
    for (index, range) in pieces(columns.ncols(), count).into_iter().enumerate() {
        let x = columns.get(.., range);
        multiply(square.as_mut(), x, x.transpose());
        let mut rest = triangles.col_as_slice_mut(index);
        for column in 0..size {
            let (entries, (part, after)) = (&square.col_as_slice(column)[column..], rest.split_at_mut(size - column));
            part.iter_mut().zip(entries).for_each(|(slot, entry)| *slot = SQRT_2 * entry);
            part[0] = entries[0];
            rest = after;
        }
    }
    triangles
}

/// For each two regions, the sum over their patches of the squared inner product.
fn squared_products(patches: &Mat<f64>, region_len: usize) -> Mat<f64> {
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
    sums
}
