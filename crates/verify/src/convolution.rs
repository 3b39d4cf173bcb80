//! The tangent certificate of a convolutional net at its stored cell, with every A_j written out.

use faer::{Col, Mat};
use nonvac_bounds::tangent::{Tangent, TangentCell, log_convolution_cells};
use nonvac_core::{Convolution, Inputs, Rows};
use rayon::prelude::*;

use crate::activation::{Activation, cdf};
use crate::checks::{Checks, Stop};
use crate::counts::Rounding;
use crate::geometry::{Covariance, Weighed, heaviest_rows};
use crate::lifted::{KL_TOLERANCE, LOSS_TOLERANCE, twin_and_move};
use crate::net::{Net, Pass, dense_blocks, most};

/// The geometry comes from so many of the first seen rows, and of those from the heaviest.
const WEIGHED_ROWS: [usize; 2] = [8192, 2048];
/// A head of low rank is shaped by the heaviest so many of those.
const LOW_RANK_ROWS: usize = 512;
/// Any other head is shaped if it has no more inputs than this.
const MOST_SHAPED: usize = 4096;
/// So many rows are worked on side by side.
const ROWS_AT_A_TIME: usize = 8;

/// s, and then q and e for each side: −q₋z² − e₋ ≤ φ(a + z) − φ(a) − s·z ≤ q₊z² + e₊.
fn envelope(activation: Activation, a: f64, q: f64) -> (f64, [(f64, f64); 2]) {
    match activation {
        Activation::Gelu => (activation.slope(a), [(0.054, 0.0), (0.399, 0.0)]),
        Activation::Shel => (activation.slope(a), [(0.484, 0.0); 2]),
        Activation::Tanh => (activation.slope(a), [(0.385, 0.0); 2]),
        Activation::Identity => (1.0, [(0.0, 0.0); 2]),
        Activation::Relu => {
            let s = (0.5 + 2.0 * q * a).clamp(0.0, 1.0);
            (s, [(0.0, a.abs() * s.min(1.0 - s)), (q, q * (0.25 / q - a.abs()).max(0.0).powi(2))])
        }
    }
}

/// The twin on one row.
struct Seen {
    passes: Vec<Pass>,
    /// For each filter, u as patch values × regions.
    u: Vec<Mat<f64>>,
    /// The means of (q₋, e₋) and (q₊, e₊), in the order of h.
    sides: Vec<[(f64, f64); 2]>,
}

impl Seen {
    fn new(twin: &Net, convolution: Convolution, row: Mat<f64>, q: f64) -> Self {
        let passes = twin.forward(row.into());
        let (patches, a) = (&passes[0].input, &passes[0].output);
        let (regions, region_len) = (convolution.regions(), convolution.region_len());
        let mut sides = vec![[(0.0, 0.0); 2]; twin.width() * regions];
        let of_filter = |filter: usize| {
            let mut u = Mat::zeros(patches.nrows(), regions);
            for position in 0..convolution.positions() {
                let (slope, own) = envelope(twin.activation, a[(filter, position)], q);
                let sums = u.col_as_slice_mut(position / region_len).iter_mut().zip(patches.col_as_slice(position));
                sums.for_each(|(sum, x)| *sum += slope * x / region_len as f64);
                for (mean, (q, e)) in sides[filter * regions + position / region_len].iter_mut().zip(own) {
                    *mean = (q, mean.1 + e / region_len as f64);
                }
            }
            u
        };
        let u = (0..twin.width()).map(of_filter).collect();
        Self { passes, u, sides }
    }

    /// c for two classes, and G as patch values × filters.
    fn gradient(&self, twin: &Net, [class, rival]: [usize; 2]) -> (Vec<f64>, Mat<f64>) {
        let v = twin.weights(1);
        let c: Vec<f64> = (0..v.ncols()).map(|unit| v[(class, unit)] - v[(rival, unit)]).collect();
        let regions = self.u[0].ncols();
        let entry =
            |axis, filter: usize| (0..regions).map(|r| c[filter * regions + r] * self.u[filter][(axis, r)]).sum();
        let gradient = Mat::from_fn(self.u[0].nrows(), self.u.len(), entry);
        (c, gradient)
    }
}

/// Σ₁, Ω, Σ₂ and Σ′.
fn geometry(twin: &Net, seen: &Inputs, low_rank_head: bool, stop: Stop) -> Option<[Covariance; 4]> {
    let rows = heaviest_rows(twin, &seen.slice(0..seen.len().min(WEIGHED_ROWS[0])), WEIGHED_ROWS[1], stop)?;
    let (convolution, q) = (twin.convolution?, *twin.activation.declared().bends().last()?);
    let of_row = |&(row, weight, classes): &Weighed| {
        let values = seen.row_f64(row as usize);
        let it = Seen::new(twin, convolution, Mat::from_fn(values.len(), 1, |at, _| values[at]), q);
        let patches = &it.passes[0].input;
        let patch_moment = patches * patches.transpose() * (weight / patches.ncols() as f64);
        [it.gradient(twin, classes).1 * weight.sqrt(), &it.passes[1].input * weight.sqrt(), patch_moment]
    };
    let size = twin.u().ncols();
    let (mut gradients, mut hiddens) = (Vec::new(), Vec::new());
    let (mut gradient_moment, mut patch_moment) = (Mat::zeros(size, size), Mat::zeros(size, size));
    for some in rows.chunks(ROWS_AT_A_TIME) {
        if stop() {
            return None;
        }
        for [gradient, hidden, moment] in some.par_iter().map(of_row).collect::<Vec<_>>() {
            gradient_moment += &gradient * gradient.transpose();
            patch_moment += moment;
            gradients.push(gradient);
            hiddens.push(hidden);
        }
    }

    let covariance =
        |moment: Mat<f64>| Covariance::new(Some(&moment), moment.diagonal().column_vector().sum(), 0.5, 1.0);
    let first = covariance(gradient_moment);
    let of_filters = gradients.iter().map(|gradient| gradient.transpose() * first.times(gradient));
    let omega = covariance(of_filters.reduce(|a, b| a + b)?);
    let shaping_rows = if low_rank_head { hiddens.len().min(LOW_RANK_ROWS) } else { hiddens.len() };
    let hidden = Mat::from_fn(twin.v().ncols(), shaping_rows, |unit, row| hiddens[row][(unit, 0)]);
    let second = if low_rank_head {
        Covariance::low_rank(&hidden)
    } else {
        let moment = (hidden.nrows() <= MOST_SHAPED).then(|| &hidden * hidden.transpose());
        Covariance::new(moment.as_ref(), hidden.squared_norm_l2(), 0.5, 1.0)
    };
    Some([first, omega, second, covariance(patch_moment)])
}

fn inner(left: &Mat<f64>, right: &Mat<f64>) -> f64 {
    (0..left.ncols()).map(|column| left.col(column).transpose() * right.col(column)).sum()
}

/// One row against one rival: μ, s², and B as regions × filters.
struct Line {
    mu: f64,
    variance: f64,
    bends: Mat<f64>,
}

struct Theorem<'a> {
    convolution: Convolution,
    twin: Net,
    moved: Net,
    geometry: [Covariance; 4],
    /// A matrix S with SSᵀ = Σ′.
    root: Mat<f64>,
    rounding: Rounding,
    cell: &'a TangentCell,
}

impl Theorem<'_> {
    /// The least m and m∞.
    fn least_m(&self) -> [f64; 2] {
        let v = self.moved.weights(1);
        let pairs = || (0..v.nrows()).flat_map(|class| (0..class).map(move |rival| v.row(class) - v.row(rival)));
        [most(pairs().map(|c| c.norm_l2())), most(pairs().map(|c| most(c.iter().map(|entry| entry.abs()))))]
    }

    /// κ, and the largest share of ‖ΔW̄ Σ₁^−½‖² in one filter.
    fn kl(&self) -> (f64, f64) {
        let [first, omega, second, square] = &self.geometry;
        let (filters, head) = (self.moved.u(), self.moved.v());
        let by_filter = |shape: &Covariance| {
            let divided = shape.divide(filters);
            (0..filters.nrows()).map(|j| divided.row(j) * filters.row(j).transpose()).collect::<Vec<f64>>()
        };
        let norms = [
            inner(&first.divide(filters).transpose().to_owned(), &omega.divide(&filters.transpose().to_owned())),
            inner(&second.divide(head), head),
            by_filter(square).iter().map(|form| form * form).sum(),
        ];
        let sigmas = [self.cell.sigma[0], self.cell.sigma[1], self.cell.sigma_square[0]];
        let units = by_filter(first);
        let total: f64 = units.iter().sum();
        let share = if total > 0.0 { most(units.into_iter()) / total } else { 0.0 };
        (norms.iter().zip(sigmas).map(|(norm, sigma)| norm / (2.0 * sigma * sigma)).sum(), share)
    }

    fn row_loss(&self, row: Mat<f64>, label: usize) -> f64 {
        let Self { convolution, twin, moved, cell, root, .. } = self;
        let [first, omega, second, _] = &self.geometry;
        let (regions, region_len) = (convolution.regions(), convolution.region_len());
        let (m, m_entry, tau) = (cell.m[0], cell.m[1], cell.zeta[0]);
        let it = Seen::new(twin, *convolution, row, cell.q);
        let (patches, hidden) = (&it.passes[0].input, &it.passes[1].input);
        let scores = &it.passes[1].output + moved.v() * hidden;
        let hidden_form = second.forms(hidden)[0];

        let z = moved.u() * patches;
        let v_square: f64 = it.u.iter().enumerate().map(|(j, u)| (moved.u().row(j) * u).squared_norm_l2()).sum();

        let against = |rival: usize| {
            let (c, gradient) = it.gradient(twin, [label, rival]);
            let mut mu = scores[(label, 0)] - scores[(rival, 0)] + inner(&gradient, &moved.u().transpose().to_owned());
            mu -= m * tau / 2.0 + m * v_square / (2.0 * tau) + self.rounding.doubt(&it.passes, 0);
            let bends = Mat::from_fn(regions, twin.width(), |r, j| {
                let (c, [below, above]) = (c[j * regions + r], it.sides[j * regions + r]);
                let (positive, negative) = ((m_entry + c).max(0.0), (m_entry - c).max(0.0));
                let bend = (below.0 * positive).max(above.0 * negative);
                let squares: f64 = (r * region_len..(r + 1) * region_len).map(|p| z[(j, p)].powi(2)).sum();
                mu -= bend * squares / region_len as f64 + (below.1 * positive).max(above.1 * negative);
                bend
            });
            let pull =
                inner(&first.times(&gradient).transpose().to_owned(), &omega.times(&gradient.transpose().to_owned()));
            let variance = cell.sigma[0].powi(2) * pull + 2.0 * cell.sigma[1].powi(2) * hidden_form;
            Line { mu, variance, bends }
        };
        let mut lines: Vec<Line> = (0..twin.outputs()).filter(|&rival| rival != label).map(against).collect();

        // In the basis that makes Σ′ the identity, each mean of x̄x̄ᵀ and each sum of uuᵀ is one column of entries.
        let entries = |columns: Mat<f64>| {
            let outer = &columns * columns.transpose();
            Col::from_iter((0..outer.ncols()).flat_map(|column| outer.col_as_slice(column)).copied())
        };
        let mut moments = Mat::zeros(root.nrows().pow(2), regions);
        for r in 0..regions {
            let of_region = root.transpose() * patches.get(.., r * region_len..(r + 1) * region_len);
            moments.col_mut(r).copy_from(entries(of_region) / region_len as f64);
        }
        for (j, u) in it.u.iter().enumerate() {
            let cross = entries(root.transpose() * u) * (m / (2.0 * tau));
            for line in &mut lines {
                let a_j = &moments * line.bends.col(j) + &cross;
                line.variance += cell.sigma_square[0].powi(2) * a_j.squared_norm_l2();
            }
        }

        let term = |&Line { mu, variance, .. }: &Line| {
            let term = cdf(cell.t - mu / variance.sqrt());
            if term.is_nan() || !(mu + variance).is_finite() { 1.0 } else { term }
        };
        lines.iter().map(term).sum::<f64>().min(1.0)
    }

    /// `None` if stopped.
    fn loss(&self, rows: &Rows, stop: Stop) -> Option<f64> {
        let of_block = dense_blocks(rows.inputs()).map(|(range, block)| {
            let of_row = |(column, row): (usize, usize)| {
                let values = block.get(.., column..column + 1).to_owned();
                (!stop()).then(|| self.row_loss(values, rows.labels()[row] as usize))
            };
            range.enumerate().map(of_row).sum::<Option<f64>>()
        });
        Some(of_block.collect::<Option<Vec<f64>>>()?.iter().sum::<f64>() / rows.len() as f64)
    }
}

pub fn check_cell(
    checks: Checks,
    stored: &Tangent,
    cell: &TangentCell,
    nets: [&Net; 2],
    seen: &Inputs,
    rows: &Rows,
    stop: Stop,
) {
    let Some(convolution) = nets[0].convolution else { return };
    let minorant = nets[0].activation.declared();
    if !checks.declared(cell.is_declared_for_convolution(minorant), format!("t {}, q {} and 6 scales", cell.t, cell.q))
    {
        return;
    }
    checks.close("log_cells", stored.log_cells, log_convolution_cells(minorant), 1e-12);
    let (twin, moved) = twin_and_move(nets);
    let Some(geometry) = geometry(&twin, seen, stored.low_rank_head, stop) else { return };
    let root = geometry[3].root(twin.u().ncols());
    let theorem = Theorem { convolution, twin, moved, geometry, root, rounding: Rounding::new(nets[0]), cell };
    let needed = theorem.least_m();
    let holds = cell.m.iter().zip(needed).all(|(m, needed)| *m >= needed);
    checks.require("m", holds, format!("stored {:.6?}, and at least {needed:.6?} is needed", cell.m));
    let (kl, share) = theorem.kl();
    checks.size("kl", stored.kl, kl, KL_TOLERANCE);
    checks.close("largest_unit_share", stored.largest_unit_share, share, KL_TOLERANCE);
    if let Some(loss) = theorem.loss(rows, stop) {
        checks.close("loss", stored.loss, loss, LOSS_TOLERANCE);
    }
}
