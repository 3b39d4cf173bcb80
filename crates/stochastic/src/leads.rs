//! How far the true class is ahead of each rival, for a block of rows.

use nonvac_kernels::noise::QUAD;
use nonvac_kernels::{Block, LANES, Lanes, Passes};

/// The draw that holds the output layer's noise ε. Hidden units count theirs from 0.
pub const OUTPUT_DRAW: u32 = u32::MAX;

/// The values of the rows of a block. Lanes past its end mean nothing.
#[inline(always)]
pub fn lanes_of<T: Copy + Default>(values: &[T], block: &Block) -> [T; LANES] {
    let rest = &values[block.first_row..];
    rest.first_chunk()
        .copied()
        .unwrap_or_else(|| std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or_default()))
}

/// Writes f_y − f_k for each class k, and `own` where k = y. For a single score it writes y·f, with y = ±1.
#[inline(always)]
pub fn write_leads(scores: &[Lanes], labels: &[u32; LANES], own: f32, leads: &mut [Lanes]) {
    if let [score] = scores {
        leads[0] = std::array::from_fn(|lane| if labels[lane] == 1 { score[lane] } else { -score[lane] });
        return;
    }
    // Choosing without a branch or an index lets both loops become vector code.
    let (labels, mut truth) = (*labels, [0.0; LANES]);
    for (class, scores) in (0..).zip(scores) {
        truth = choose(&labels, class, scores, &truth);
    }
    for (class, (leads, scores)) in (0..).zip(leads.iter_mut().zip(scores)) {
        let mut differences = truth;
        differences.iter_mut().zip(scores).for_each(|(difference, score)| *difference -= score);
        *leads = choose(&labels, class, &[own; LANES], &differences);
    }
}

/// `chosen` in the lanes whose label is `class`, and `other` in the rest.
#[inline(always)]
fn choose(labels: &[u32; LANES], class: u32, chosen: &Lanes, other: &Lanes) -> Lanes {
    let mut lanes = [0.0; LANES];
    for lane in 0..LANES {
        let mask = u32::from(labels[lane] == class).wrapping_neg();
        lanes[lane] = f32::from_bits(chosen[lane].to_bits() & mask | other[lane].to_bits() & !mask);
    }
    lanes
}

/// One thread's buffers for the leads of V·h and of ε.
pub struct Leads {
    /// Infinite against the true class itself.
    pub scores: Vec<Lanes>,
    pub noise: Vec<Lanes>,
    draws: Vec<Lanes>,
}

impl Leads {
    pub fn new(outputs: usize) -> Self {
        let lanes = |count| vec![[0.0; LANES]; count];
        Self { scores: lanes(outputs), noise: lanes(outputs), draws: lanes(outputs.next_multiple_of(QUAD)) }
    }

    #[inline(always)]
    pub fn load(&mut self, passes: &Passes, block: &Block, labels: &[u32; LANES]) {
        let outputs = self.scores.len();
        passes.noise(block.pass, OUTPUT_DRAW).fill(block.first_row, &mut self.draws);
        write_leads(&block.channels[..outputs], labels, f32::INFINITY, &mut self.scores);
        write_leads(&self.draws[..outputs], labels, 0.0, &mut self.noise);
    }
}
