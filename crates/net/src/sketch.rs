//! A few numbers for each epoch of a net, from which its distance to another net can be estimated afterwards.

use serde::{Deserialize, Serialize};

use crate::model::Trainable;
use crate::tensors::to_host;

/// A squared distance comes out within about 18% of itself.
const SUMS: usize = 64;

/// For each epoch, sums of the weights with fixed random signs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketches(Vec<Vec<f32>>);

impl Sketches {
    /// Adds the latest epoch.
    pub fn push(&mut self, net: &impl Trainable) {
        let mut sums = [0.0; SUMS];
        for (index, weight) in net.tensors().into_iter().flat_map(to_host).enumerate() {
            let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let is_negative = (mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 63 == 1;
            sums[index % SUMS] += f64::from(if is_negative { -weight } else { weight });
        }
        self.0.push(sums.map(|sum| (sum as f32).clamp(f32::MIN, f32::MAX)).into());
    }

    /// Whether no epoch was sketched.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The estimated squared distance after each epoch, if both nets were sketched after all of their `epochs`.
    pub fn distances(&self, other: &Self, epochs: u32) -> Vec<(u32, f32)> {
        if [self, other].iter().any(|it| it.0.len() != epochs as usize) {
            return Vec::new();
        }
        let distance =
            |(a, b): (&Vec<f32>, &Vec<f32>)| (nonvac_kernels::math::squared_distance(a, b) as f32).min(f32::MAX);
        (1..).zip(self.0.iter().zip(&other.0).map(distance)).collect()
    }
}
