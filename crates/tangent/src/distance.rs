//! How far the net is from its twin: the norms behind κ, m and G.

use std::f64::consts::SQRT_2;

use faer::Mat;
use nonvac_bounds::tangent::scales;
use rayon::prelude::*;

use crate::algebra::{Gram, NORM_MARGIN, dot, largest, pieces, sum_of, vectors_at_a_time};
use crate::geometry::Geometry;
use crate::linear::Linear;
use crate::net::Net;
use crate::shape::Shape;

/// Beyond this many classes, the widest pair is bounded by the triangle inequality instead of being sought.
const MOST_PAIRED_CLASSES: usize = 1024;

pub struct Distance {
    /// ‖Z‖²_F for each layer, then ‖M‖²_F for each hidden layer: the order of a cell's σ and σ′.
    pub norms: Vec<f64>,
    /// For each hidden layer, the least m on the grid, or ∞.
    pub m: Vec<f64>,
    /// G for each hidden layer. The first has none, and holds 0.
    pub gains: Vec<f64>,
    /// The largest share of the first layer's ‖Y‖²_F that one unit makes up.
    pub largest_unit_share: f64,
}

impl Distance {
    pub fn new(moved: &[Linear], twin: &Net, geometry: &Geometry) -> Self {
        let on_grid = |needed: f64| scales().find(|&scale| scale >= needed).unwrap_or(f64::INFINITY);
        Self::rounding_m(moved, twin, geometry, on_grid)
    }

    pub fn rounding_m(
        moved: &[Linear],
        twin: &Net,
        Geometry { shapes, omegas, d }: &Geometry,
        up: fn(f64) -> f64,
    ) -> Self {
        let of_layer = |index: usize| lifted_norms(&moved[index], &shapes[index], d.get(index).map(Vec::as_slice));
        let (units, squares): (Vec<Vec<f64>>, Vec<Option<f64>>) = (0..moved.len()).map(of_layer).unzip();
        let of_z = |layer: usize| match omegas.get(layer) {
            Some(omega) => doubly_whitened_square(&moved[layer], &shapes[layer], omega, &units[layer]),
            None => units[layer].iter().sum(),
        };
        let norms: Vec<f64> = (0..moved.len()).map(of_z).chain(squares.into_iter().flatten()).collect();

        let least_m = |layer: usize| {
            let above = &moved[layer + 1];
            up(match layer + 1 == twin.depth() {
                true => widest_pair(above, &d[layer]) / SQRT_2 * NORM_MARGIN,
                false => spectral_norm_upper(above, &vec![1.0; above.outputs()], &d[layer]),
            })
        };
        let m: Vec<f64> = (0..twin.depth()).into_par_iter().map(least_m).collect();
        let gain = |layer: usize| {
            let Some(below) = layer.checked_sub(1) else { return 0.0 };
            let spread = spectral_norm_upper(&twin.layers[layer], &d[layer], &d[below]);
            twin.minorant.lipschitz() * (spread + m[below] * largest(d[layer].iter().copied()).sqrt())
        };
        let gains = (0..twin.depth()).into_par_iter().map(gain).collect();
        let share = largest(units[0].iter().copied()) / units[0].iter().sum::<f64>();
        Self { norms, m, gains, largest_unit_share: if share.is_finite() { share } else { 0.0 } }
    }

    pub fn is_finite(&self) -> bool {
        self.norms.iter().chain(&self.m).chain(&self.gains).all(|value| value.is_finite())
    }
}

/// The squared norm of each row of Y = ΔW̄ Σ^(−1/2), and ‖YᵀDY‖²_F if the layer has a D.
fn lifted_norms(moved: &Linear, shape: &Shape, d: Option<&[f64]>) -> (Vec<f64>, Option<f64>) {
    let (outputs, inputs) = (moved.outputs(), moved.barred_inputs());
    let weighted = |z: Mat<f64>, d: &[f64]| {
        let roots: Vec<f64> = d.iter().map(|d| d.sqrt()).collect();
        Mat::from_fn(z.nrows(), z.ncols(), |axis, unit| z[(axis, unit)] * roots[unit])
    };
    // A shaped Σ needs whole rows, so its Gram matrix is summed over units as they are whitened.
    let mut shaped = d.filter(|_| !shape.is_round()).map(|d| (d, Gram::zeros(inputs)));
    let mut units = Vec::with_capacity(outputs);
    for round in moved.panels().chunks(rayon::current_num_threads().min(8)) {
        let whitened = round.par_iter().map(|panel| shape.whiten(moved.part(panel.clone(), 0..inputs).as_ref()));
        for (panel, z) in round.iter().zip(whitened.collect::<Vec<_>>()) {
            units.extend((0..z.ncols()).map(|unit| dot(z.col_as_slice(unit), z.col_as_slice(unit))));
            if let Some((d, gram)) = &mut shaped {
                gram.add(weighted(z, &d[panel.clone()]).as_ref());
            }
        }
    }
    let round = |d: &[f64]| {
        Gram::of_smaller_side([inputs, outputs], |inputs, units| {
            weighted(shape.whiten(moved.part(units.clone(), inputs).as_ref()), &d[units])
        })
    };
    (units, shaped.map(|(_, gram)| gram).or_else(|| d.map(round)).map(|gram| gram.squared_norm()))
}

/// ‖Z‖²_F, where Z = Ω^(−1/2) Y, and `units` holds the squared norm of each row of Y.
fn doubly_whitened_square(moved: &Linear, shape: &Shape, omega: &Shape, units: &[f64]) -> f64 {
    if omega.is_round() {
        return units.iter().sum::<f64>() / omega.variances[0];
    }
    let (outputs, inputs) = (moved.outputs(), moved.barred_inputs());
    let of_part = |inputs| {
        let z = omega.whiten(shape.whiten(moved.part(0..outputs, inputs).as_ref()).transpose());
        (0..z.ncols()).map(|axis| dot(z.col_as_slice(axis), z.col_as_slice(axis))).sum::<f64>()
    };
    pieces(inputs, if shape.is_round() { vectors_at_a_time(outputs) } else { inputs }).into_iter().map(of_part).sum()
}

/// ‖D_out^(1/2) W D_in^(−1/2)‖₂, from above.
fn spectral_norm_upper(layer: &Linear, d_out: &[f64], d_in: &[f64]) -> f64 {
    let gram = Gram::of_smaller_side([layer.inputs(), layer.outputs()], |inputs, outputs| {
        let (part, d_in, d_out) = (layer.part(outputs.clone(), inputs.clone()), &d_in[inputs], &d_out[outputs]);
        Mat::from_fn(d_in.len(), d_out.len(), |input, output| {
            part[(input, output)] * (d_out[output] / d_in[input]).sqrt()
        })
    });
    gram.spectral_norm_upper()
}

/// At least the largest ‖(1_y − 1_k)ᵀ ΔW D^(−1/2)‖.
fn widest_pair(moved: &Linear, d: &[f64]) -> f64 {
    let scaled = |class: usize| {
        let mut row = vec![0.0; d.len()];
        moved.add_row(class, 0, 1.0, &mut row);
        row.iter().zip(d).map(|(weight, d)| weight / d.sqrt()).collect::<Vec<f64>>()
    };
    let classes = 0..moved.outputs();
    if classes.len() > MOST_PAIRED_CLASSES {
        return 2.0 * largest(classes.map(scaled).map(|row| dot(&row, &row))).sqrt();
    }
    let rows: Vec<Vec<f64>> = classes.clone().map(scaled).collect();
    let pairs = classes.flat_map(|class| (0..class).map(move |rival| (class, rival)));
    largest(pairs.map(|(class, rival)| sum_of(&rows[class], &rows[rival], |a, b| (a - b) * (a - b)))).sqrt()
}
