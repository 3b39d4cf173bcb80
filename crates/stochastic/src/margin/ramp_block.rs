//! The margin certificate's loss on one block of rows, given the scales that the prefix net G sets.

use nonvac_kernels::Block;
use nonvac_kernels::{LANES, Lanes, Passes};

use crate::leads::Leads;

/// Losses are added as whole multiples of 1/`UNIT`, rounded up, so that their order does not matter.
pub const UNIT: f32 = 16_777_216.0;

/// The ramp that falls from 1 to 0 as z goes from t to t + w.
#[derive(Clone, Copy)]
pub struct Slope {
    start: f32,
    rate: f32,
}

impl Slope {
    pub fn new(t: f64, w: f64) -> Self {
        Self { start: t as f32, rate: w.recip() as f32 }
    }

    /// The loss in units.
    #[inline(always)]
    pub fn loss(self, z: f32) -> u64 {
        ((1.0 - (z - self.start) * self.rate).clamp(0.0, 1.0) * UNIT).ceil() as u64
    }
}

/// What G says of each row of a block.
pub struct Scales {
    /// ‖φ(βUⁿx̂)‖².
    pub energy: Lanes,
    /// sΛ, or NaN where s is too large.
    pub spread: Lanes,
    pub width: f32,
}

/// One thread's buffers.
pub struct RampBlock {
    leads: Leads,
    /// G's gap between the true class and each rival.
    gaps: Vec<Lanes>,
    /// ‖h‖ of the noisy net.
    size: Lanes,
}

impl RampBlock {
    pub fn new(outputs: usize) -> Self {
        Self { leads: Leads::new(outputs), gaps: vec![[0.0; LANES]; outputs], size: [0.0; LANES] }
    }

    /// `gaps` is classes × outputs.
    #[inline(always)]
    pub fn load(&mut self, passes: &Passes, block: &Block, labels: &[u32; LANES], gaps: &[f64]) {
        let outputs = self.gaps.len();
        self.leads.load(passes, block, labels);
        for (rival, lanes) in self.gaps.iter_mut().enumerate() {
            *lanes = labels.map(|label| gaps[label as usize * outputs + rival] as f32);
        }
        self.size = block.channels[outputs].map(f32::sqrt);
    }

    /// z for each row, or −∞ where the loss is 1 by rule. It is never NaN.
    #[inline(always)]
    pub fn normalised_leads(&self, scales: &Scales, sigma_v: f32, eta: f32) -> Lanes {
        let (Scales { energy, spread, width }, size) = (scales, self.size);
        let cap: Lanes = std::array::from_fn(|lane| eta * (energy[lane] + width * spread[lane] * spread[lane]).sqrt());
        // A lead is the difference of two noisy scores, unless there is only one.
        let output_variance = cap.map(|cap| self.gaps.len().min(2) as f32 * (sigma_v * cap) * (sigma_v * cap));
        let mut z: Lanes =
            std::array::from_fn(|lane| if size[lane] <= cap[lane] { f32::MAX } else { f32::NEG_INFINITY });
        for ((scores, noise), gaps) in self.leads.scores.iter().zip(&self.leads.noise).zip(&self.gaps) {
            for lane in 0..LANES {
                let deviation = ((spread[lane] * gaps[lane]).powi(2) + output_variance[lane]).sqrt();
                let lead = noise[lane].mul_add(sigma_v * size[lane], scores[lane]) / deviation;
                let lead = if (deviation > 0.0) & !lead.is_nan() { lead } else { f32::NEG_INFINITY };
                z[lane] = if lead < z[lane] { lead } else { z[lane] };
            }
        }
        z
    }
}
