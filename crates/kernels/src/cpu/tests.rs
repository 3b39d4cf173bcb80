//! The kernels are compared with their tensor twins in the root package. Here they are compared with themselves.

use std::thread::Builder;

use nonvac_data::{Layer, Parameters};

use super::moment::second_moment;
use crate::math::erf_and_slope;
use crate::noise::Noise;
use crate::{Epoch, Forward, Packing, Step, Tile, Update, VectorUnit};

const FEATURES: usize = 75;
const ROWS: usize = 131;

struct Erf;

impl VectorUnit for Erf {
    fn activate(&self, a: &mut [f32], slope: &mut [f32]) {
        a.iter_mut().zip(slope).for_each(|(a, slope)| (*a, *slope) = erf_and_slope(*a));
    }
}

fn net(scale: f32) -> Parameters {
    let table = |purpose, count| Noise::new(1, purpose).table(0, 1, count).iter().map(|x| scale * x).collect();
    let layer = |(purpose, sizes): (u32, &[usize])| Layer {
        weight: table(purpose, sizes[0] * sizes[1]),
        bias: Some(table(purpose + 10, sizes[1])),
        inputs: sizes[0],
        outputs: sizes[1],
    };
    Parameters { layers: (1..).zip([FEATURES, 203, 21, 19].windows(2)).map(layer).collect() }
}

/// Every number that training, scoring and the second moment produce on one awkward problem.
fn results(threads: usize, builder: fn() -> Builder, pack: fn(&[f32]) -> Tile) -> Vec<f32> {
    let mut values = Noise::new(1, 0).table(0, 3 * ROWS, FEATURES);
    // Some columns are all zero in the middle tile alone, so that their velocity goes on without a gradient.
    let is_absent = |index: usize| index / FEATURES / ROWS == 1 && index % FEATURES % 7 < 2;
    values.iter_mut().enumerate().for_each(|(at, x)| *x = if is_absent(at) { 0.0 } else { (*x - 0.3).max(0.0) / 5.0 });
    let tiles: Vec<Tile> = values.chunks(ROWS * FEATURES).map(pack).collect();
    let mut versions = [net(0.2), net(0.0)];
    let epoch = Epoch {
        batches: &[&tiles[..1], &tiles[1..]],
        steps: &[Step { rate: 0.1, number: 1 }; 2],
        labels: &(0..3 * ROWS as u32).map(|row| row % 19).collect::<Vec<_>>(),
        row_weights: Some(&(0..3 * ROWS).map(|row| (row % 3) as f32).collect::<Vec<_>>()),
        unit: &Erf,
        beta: 1.5,
        update: Update::Momentum(0.9),
        threads,
    };
    let loss = epoch.run_with(&mut versions, builder);
    let scored = Forward::new(&versions[0], &Erf, 1.5).run(&tiles[0]);
    let weights = versions.iter().flat_map(Parameters::values).collect();
    let moment = second_moment(&tiles.iter().collect::<Vec<_>>(), FEATURES);
    [vec![loss], weights, scored.scores, scored.energies, moment].concat()
}

fn dense(values: &[f32]) -> Tile {
    Tile::pack(values, FEATURES, true)
}

#[test]
fn the_thread_count_changes_no_bit() {
    let expected = results(1, Builder::new, dense);
    assert!((2..=4).all(|threads| results(threads, Builder::new, dense) == expected));
}

#[test]
fn threads_that_cannot_start_are_done_without() {
    let too_large = || Builder::new().stack_size(usize::MAX / 4);
    assert!(too_large().spawn(|| ()).is_err());
    assert!(results(3, too_large, dense) == results(1, Builder::new, dense));
}

#[test]
fn the_packing_changes_no_bit() {
    let sparse = |values: &[f32]| {
        let row = |row: &[f32]| (0..).zip(row.iter().copied()).filter(|(_, value)| *value != 0.0).collect();
        Tile::from_sparse(&values.chunks(FEATURES).map(row).collect::<Vec<_>>(), FEATURES, Packing::Training)
    };
    let quick = |values: &[f32]| Tile::from_dense(values, FEATURES, Packing::OneStep);
    let expected = results(1, Builder::new, dense);
    assert!(results(1, Builder::new, sparse) == expected && results(1, Builder::new, quick) == expected);
}
