//! μ and s: for one row and one rival, the line below the net's lead and the deviation of its noise.

use faer::Mat;
use nonvac_bounds::tangent::TangentCell;

use super::envelope::Envelope;
use super::net::{Net, Trace};
use crate::algebra::product;
use crate::distance::{Distance, variances_by_part};
use crate::line::clearance;
use crate::search::{Lines, TINY, Typical, nearest_scale};

/// Means over each region of each filter, for one row.
#[derive(Clone)]
pub struct Regions {
    /// v, the mean of s·z.
    pub linear: Vec<f64>,
    /// The mean of z².
    pub squares: Vec<f64>,
    /// The mean of the gap e₋.
    pub gaps_below: Vec<f64>,
    /// The mean of the gap e₊.
    pub gaps_above: Vec<f64>,
}

impl Regions {
    /// `moved` is ΔW̄ᵀ. It also gives each s, laid out like a.
    pub fn new(twin: &Net, moved: &Mat<f64>, trace: &Trace, envelope: Envelope) -> (Self, Mat<f64>) {
        let z = product(trace.patches.transpose(), moved.as_ref());
        let length = twin.convolution.region_len();
        let mut slopes = Mat::zeros(z.nrows(), z.ncols());
        let mut means = [(); 4].map(|()| Vec::with_capacity(twin.pooled()));
        for filter in 0..z.ncols() {
            let regions = trace.a.col_as_slice(filter).chunks(length).zip(z.col_as_slice(filter).chunks(length));
            for ((a, z), slopes) in regions.zip(slopes.col_as_slice_mut(filter).chunks_mut(length)) {
                let mut sums = [0.0; 4];
                for ((&a, z), slope) in a.iter().zip(z).zip(slopes) {
                    let [s, below, above] = envelope.at(a);
                    *slope = s;
                    sums.iter_mut().zip([s * z, z * z, below, above]).for_each(|(sum, term)| *sum += term);
                }
                means.iter_mut().zip(sums).for_each(|(means, sum)| means.push(sum / length as f64));
            }
        }
        let [linear, squares, gaps_below, gaps_above] = means;
        (Self { linear, squares, gaps_below, gaps_above }, slopes)
    }

    /// What the filters' move adds to the line, c·v − Σ B·mean z² − Σ E, and each region's bend B.
    pub fn level(&self, c: &[f64], m_entry: f64, envelope: Envelope) -> (f64, Vec<f64>) {
        let mut level = 0.0;
        let bend = |(at, &c): (usize, &f64)| {
            let (positive, negative) = ((m_entry + c).max(0.0), (m_entry - c).max(0.0));
            let bend = f64::max(envelope.below * positive, envelope.above * negative);
            let gap = f64::max(positive * self.gaps_below[at], negative * self.gaps_above[at]);
            level += c * self.linear[at] - bend * self.squares[at] - gap;
            bend
        };
        let bends = c.iter().enumerate().map(bend).collect();
        (level, bends)
    }
}

/// One row against one rival, measured as far as that can be done without σ, σ′, τ and t.
pub struct Rival {
    /// μ without the terms in τ, less what `f32` rounding could take from the net's lead.
    pub level: f64,
    /// ‖Ω^½ G Σ₁^½‖²: the squared size of the lead's gradient by the filters, as the noise sees it.
    pub pull: f64,
    /// The squared norm of the A_j at m = 0.
    pub bend_square: f64,
    /// Their inner product with the part that m/(2τ) multiplies.
    pub bend_cross: f64,
}

pub struct Row {
    /// The twin's lead over its nearest rival.
    pub lead: f64,
    /// Whether `f32` rounding could hide that lead.
    pub is_blurred: bool,
    /// ‖v‖²: the squared first-order change of the hidden values.
    pub shift: f64,
    /// 2h̄ᵀΣ₂h̄: the squared size of the lead's gradient by the head, as the noise sees it.
    pub hidden: f64,
    /// The squared norm of the part of the A_j that m/(2τ) multiplies.
    pub cross_square: f64,
    pub rivals: Vec<Rival>,
}

/// What step 2 of the proof gives up for Δc·v, where `shift` is ‖v‖².
pub fn cross_cost(m: f64, tau: f64, shift: f64) -> f64 {
    m * tau / 2.0 + m * shift / (2.0 * tau)
}

impl Row {
    /// μ, and the squared norm of its coefficients on each part of θ.
    #[inline]
    pub fn line(&self, rival: &Rival, m: f64, tau: f64) -> (f64, [f64; 3]) {
        let cross = m / (2.0 * tau);
        let square = rival.bend_square + 2.0 * cross * rival.bend_cross + cross * cross * self.cross_square;
        (rival.level - cross_cost(m, tau, self.shift), [rival.pull, self.hidden, square])
    }
}

/// Held-out rows, with enough of each to try any cell that has this q.
pub struct Survey<'a> {
    pub rows: Vec<Row>,
    pub distance: &'a Distance,
    pub q: f64,
}

impl Lines for Survey<'_> {
    fn distance(&self) -> &Distance {
        self.distance
    }

    fn q(&self) -> f64 {
        self.q
    }

    fn leads(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.lead).collect()
    }

    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn rivals(&self) -> usize {
        self.rows[0].rivals.len()
    }

    fn typical(&self, rows: &[usize]) -> Typical {
        let rows: Vec<&Row> = rows.iter().map(|&row| &self.rows[row]).collect();
        let count = rows.len() as f64;
        // The bound on the shift is tight where τ = ‖v‖.
        let tau = nearest_scale((rows.iter().map(|row| row.shift).sum::<f64>() / count).sqrt());

        let mut squared_coefficients = vec![TINY; 3];
        for row in rows {
            let nearest = row.rivals.iter().min_by(|a, b| a.level.total_cmp(&b.level)).expect("there are two classes");
            let (_, squared_norms) = row.line(nearest, self.distance.m[0], tau);
            for (mean, squared_norm) in squared_coefficients.iter_mut().zip(squared_norms) {
                *mean += squared_norm / count;
            }
        }
        Typical { zeta: vec![tau], squared_coefficients }
    }

    fn clearances(&self, cell: &TangentCell) -> impl Fn(usize, usize) -> f64 {
        let variances = variances_by_part(cell);
        let (m, tau) = (cell.m[0], cell.zeta[0]);
        move |row, rival| {
            let row = &self.rows[row];
            let (mu, squared_norms) = row.line(&row.rivals[rival], m, tau);
            let variance: f64 = (0..3).map(|part| variances[part] * squared_norms[part]).sum();
            clearance(mu, variance.sqrt())
        }
    }
}
