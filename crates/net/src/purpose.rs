//! The uses of a run's seed.

use nonvac_kernels::noise::Noise;

/// Each purpose has a noise stream of its own. The numbers decide every result, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The first weights.
    Initialise = 1,
    /// `full`'s choice of a cell.
    ChooseFull = 2,
    /// `full`'s loss at that cell.
    EstimateFull = 3,
    /// `coupled`'s choice of a cell.
    ChooseCoupled = 4,
    /// `coupled`'s loss at that cell.
    EstimateCoupled = 5,
    /// `margin`'s choice of a cell.
    ChooseMargin = 6,
    /// `margin`'s loss at that cell.
    EstimateMargin = 7,
    /// The stochastic net's test error.
    TestAssumption = 8,
    /// The seeds of Burn's own generator, for an outside model's first weights and dropout.
    SeedBurn = 9,
}

impl Purpose {
    /// Its stream.
    pub fn noise(self, seed: u64) -> Noise {
        Noise::new(seed, self as u32)
    }
}
