//! The kernels are compared with their tensor twins in the root package. Here they are compared with themselves,
//! and with plain loops.

use std::sync::atomic::AtomicBool;
use std::thread::Builder;

use nonvac_core::{Layer, Parameters};

use super::evaluation::Evaluation;
use super::moment::second_moment;
use crate::math::erf_and_slope;
use crate::noise::Noise;
use crate::{Epoch, Forward, Hidden, NoisyLeads, Packing, Passes, Step, Tile, Update, VectorUnit};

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
    let mut weights_and_state = [net(0.2), net(0.0)];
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
    let loss = epoch.run_with(&mut weights_and_state, builder);
    let scored = Forward::new(&weights_and_state[0], &Erf, 1.5).run(&tiles[0]);
    let weights = weights_and_state.iter().flat_map(Parameters::values).collect();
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

/// A row-major matrix of standard normals, in `f32` and in `f64`.
fn normals(purpose: u32, rows: usize, columns: usize) -> (Vec<f32>, Vec<f64>) {
    let values = Noise::new(1, purpose).table(0, rows, columns);
    (values.clone(), values.into_iter().map(f64::from).collect())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The widths give every size of strip, with and without padding, for vectors of 4, 8 and 16 floats.
#[test]
fn scores_match_plain_sums_at_every_width() {
    let (rows, exact_rows) = normals(0, 19, FEATURES);
    for width in 1..=130 {
        let ((u, exact_u), (v, exact_v)) = (normals(1, width, FEATURES), normals(2, 3, width));
        let passes = Passes::once(Hidden::Exact);
        let evaluation = Evaluation { tiles: &[&dense(&rows)], first_row: 0, unit: &Erf, beta: 0.1, passes };
        let lines = evaluation.run(&Parameters::paper(u, v, width));
        for (index, row) in exact_rows.chunks(FEATURES).enumerate() {
            let hidden: Vec<f64> = exact_u.chunks(FEATURES).map(|unit| libm::erf(0.1 * dot(unit, row))).collect();
            for (line, factors) in lines.chunks(19).zip(exact_v.chunks(width).chain([&hidden[..]])) {
                assert!((f64::from(line[index]) - dot(factors, &hidden)).abs() < 1e-4, "width {width}");
            }
        }
    }
}

#[test]
fn a_visit_sees_every_row_or_gives_nothing() {
    let (tile, passes) = (dense(&normals(0, 19, FEATURES).0), Passes::once(Hidden::Exact));
    let weights = Parameters::paper(normals(1, 2, FEATURES).0, vec![1.0; 2], 2);
    let evaluation = Evaluation { tiles: &[&tile; 3], first_row: 0, unit: &Erf, beta: 0.1, passes };
    let rows_seen = |stop| {
        let states = evaluation.visit(&weights, &AtomicBool::new(stop), || 0, |rows, block| *rows += block.rows);
        states.map(|states| states.iter().sum::<usize>())
    };
    assert_eq!([rows_seen(false), rows_seen(true)], [Some(57), None]);
}

#[test]
fn errors_under_output_noise_match_a_plain_count() {
    let (mut leads, noise, sigmas) = (normals(0, 3, 16).0, normals(1, 3, 16).0, [0.0, 0.25, 1.0, 4.0]);
    leads.iter_mut().for_each(|lead| *lead += 1.5);
    (leads[2], leads[20]) = (f32::NAN, 0.0);
    for rows in [1, 7, 16] {
        let mut counts = [0; 4];
        NoisyLeads { leads: leads.as_chunks().0, noise: noise.as_chunks().0, energy: &[4.0; 16], rows }
            .count_errors(&sigmas, &mut counts);
        let is_right = |row, sigma| (row..48).step_by(16).all(|at| leads[at] + 2.0 * sigma * noise[at] > 0.0);
        assert_eq!(counts, sigmas.map(|sigma| (0..rows).filter(|row| !is_right(*row, sigma as f32)).count() as u64));
    }
}

/// The checksum is that of the scalar kernels, which `NONVAC_SIMD=scalar` runs.
#[test]
fn every_processor_gives_the_same_bits() {
    let bits = results(1, Builder::new, dense).into_iter().map(f32::to_bits);
    assert_eq!(bits.fold(0_u32, |sum, bits| sum.wrapping_mul(31).wrapping_add(bits)), 2_485_946_979);
}
