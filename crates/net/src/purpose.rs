//! The uses of a run's seed.

use nonvac_kernels::noise::Noise;

/// Each purpose has a noise stream of its own. The numbers decide every result, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Initialise = 1,
    ChooseFull = 2,
    EstimateFull = 3,
    ChooseCoupled = 4,
    EstimateCoupled = 5,
    ChooseMargin = 6,
    EstimateMargin = 7,
    TestAssumption = 8,
}

impl Purpose {
    pub fn noise(self, seed: u64) -> Noise {
        Noise::new(seed, self as u32)
    }
}
