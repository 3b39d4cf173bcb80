//! The kernels are compared with their tensor twins in the root package. Here they are compared with themselves.

use pulp::Arch;

use super::epoch::Epoch;
use super::moment::second_moment;
use super::outputs::Sweep;
use super::{Sizes, tile::Tile};
use crate::math::erf_and_slope;
use crate::noise::Noise;
use crate::simd::FORCED;
use crate::{Hidden, Lanes, Layer, Step, VectorUnit};

struct Unit;

impl VectorUnit for Unit {
    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        a.iter_mut().zip(slope).for_each(|(a, slope)| (*a, *slope) = erf_and_slope(*a));
    }

    fn sample(&self, a: &[f32], _: f32, noise: [&[f32]; 2], base: &mut [f32], spread: &mut [f32]) {
        base.iter_mut().zip(a).zip(noise[0]).for_each(|((base, a), noise)| *base = a + noise);
        spread.copy_from_slice(noise[1]);
    }

    fn sharpen(&self, _: &[Lanes], _: &Lanes, _: &mut [Lanes]) {}
}

/// Every number that training, sampling and the second moment produce on one awkward problem.
fn results(threads: usize) -> Vec<f32> {
    let sizes = Sizes { width: 203, features: 75, outputs: 19 };
    let table = |purpose, rows, columns| Noise::new(1, purpose).table(0, rows, columns);
    let sparse: Vec<f32> = table(0, 3 * 131, 75).iter().map(|value| (value - 0.3).max(0.0) / 5.0).collect();
    let tiles: Vec<Tile> = sparse.chunks(131 * 75).map(|dense| Tile::pack(dense, 75, true)).collect();
    let labels: Vec<u32> = (0..3 * 131).map(|row| row % 19).collect();
    let (mut u, mut v) = (table(1, 203, 75), table(2, 19, 203));
    let (mut u_velocity, mut v_velocity) = (vec![0.0; u.len()], vec![0.0; v.len()]);
    let step = Step { beta: 1.5, learning_rate: 0.1, momentum: 0.9 };
    let epoch = Epoch { batches: &[&tiles[..2], &tiles[2..]], labels: &labels, unit: &Unit, step, threads };
    let loss = epoch.run(sizes, [&mut u, &mut u_velocity], [&mut v, &mut v_velocity]);
    let tiles: Vec<&Tile> = tiles.iter().collect();
    let layer = Layer { hidden: Hidden::Split, beta: 1.5, passes: 2, noise: Noise::new(1, 3) };
    let outputs = Sweep { tiles: &tiles, first_row: 5, unit: &Unit, layer }.run(sizes, &u, &v);
    [vec![loss], u, v, u_velocity, v_velocity, outputs, second_moment(&tiles, 75)].concat()
}

fn results_on(arch: Option<Arch>, threads: usize) -> Vec<f32> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| FORCED.set(arch));
    pool.build().unwrap().install(|| results(threads))
}

#[test]
fn neither_threads_nor_the_instruction_set_change_a_bit() {
    let expected = results_on(Some(Arch::Scalar), 1);
    for threads in 1..=4 {
        assert!(results_on(None, threads) == expected, "{threads} threads");
    }
    #[cfg(target_arch = "x86_64")]
    assert!(results_on(pulp::x86::V3::try_new().map(Arch::V3), 1) == expected);
}
