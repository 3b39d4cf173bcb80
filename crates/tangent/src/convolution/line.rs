//! μ and s: for one row and one rival, the line below the net's lead and the deviation of its noise.

use faer::Mat;
use nonvac_bounds::tangent::Cell;

use super::envelope::Envelope;
use super::net::{Net, Trace};
use crate::algebra::product;
use crate::distance::Distance;
use crate::line::clearance;
use crate::search::Lines;
use crate::survey::{Typical, closest_tenth, nearest_scale};

/// Means over each region of each filter, for one row.
#[derive(Clone)]
pub struct Regions {
    /// v, the mean of s·z.
    pub linear: Vec<f64>,
    /// Of z².
    pub squares: Vec<f64>,
    /// Of e₋.
    pub gaps_below: Vec<f64>,
    /// Of e₊.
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

    /// c·v − Σ B·mean z² − Σ E, and each B.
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
    /// ‖Ω^½ G Σ₁^½‖².
    pub pull: f64,
    /// The squared norm of the A_j at m = 0.
    pub bend_square: f64,
    /// Their inner product with the part that m/(2τ) multiplies.
    pub bend_cross: f64,
}

pub struct Row {
    /// The twin's.
    pub lead: f64,
    /// Whether `f32` rounding could hide that lead.
    pub is_blurred: bool,
    /// ‖v‖².
    pub shift: f64,
    /// 2h̄ᵀΣ₂h̄.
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
    /// μ, and the squared norm of each block's coefficients.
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

impl Survey<'_> {
    /// Mean sizes over some of the rows, each against its nearest rival.
    pub fn typical(&self, close: impl IntoIterator<Item = usize>) -> Typical {
        let close: Vec<&Row> = close.into_iter().map(|row| &self.rows[row]).collect();
        let count = close.len() as f64;
        let tau = nearest_scale((close.iter().map(|row| row.shift).sum::<f64>() / count).sqrt());
        let mut features = vec![1e-300; 3];
        for row in close {
            let nearest = row.rivals.iter().min_by(|a, b| a.level.total_cmp(&b.level)).expect("there are two classes");
            let (_, own) = row.line(nearest, self.distance.m[0], tau);
            features.iter_mut().zip(own).for_each(|(mean, feature)| *mean += feature / count);
        }
        Typical { zeta: vec![tau], features }
    }
}

impl Lines for Survey<'_> {
    fn distance(&self) -> &Distance {
        self.distance
    }

    fn q(&self) -> f64 {
        self.q
    }

    fn size(&self) -> (usize, usize) {
        (self.rows.len(), self.rows[0].rivals.len())
    }

    fn closest(&self) -> Typical {
        self.typical(closest_tenth(&self.rows.iter().map(|row| row.lead).collect::<Vec<_>>()))
    }

    fn clearances(&self, cell: &Cell) -> impl Fn(usize, usize) -> f64 {
        let variances = [cell.sigma[0], cell.sigma[1], cell.sigma_square[0]].map(|sigma| sigma * sigma);
        let (m, tau) = (cell.m[0], cell.zeta[0]);
        move |row, rival| {
            let (mu, features) = self.rows[row].line(&self.rows[row].rivals[rival], m, tau);
            clearance(
                mu,
                variances.iter().zip(features).map(|(variance, feature)| variance * feature).sum::<f64>().sqrt(),
            )
        }
    }
}
