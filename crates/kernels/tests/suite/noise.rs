//! The sampler is Gaussian and independent, and is the same stream on every backend.

use burn::tensor::{Device, Tensor};
use nonvac_kernels::noise::{Noise, TAIL_CUT_OFF};
use nonvac_kernels::ops::normal_like;

use nonvac_testing::*;

const NOISE: Noise = Noise { seed: 0xfeed_0000_0001, purpose: 3, pass: 2, draw: 1 };

fn draws(noise: Noise, first_row: usize, shape: [usize; 2], device: &Device) -> Vec<f32> {
    values(normal_like(&Tensor::zeros(shape, device), noise, first_row))
}

#[test]
fn every_backend_and_chunk_draws_the_same_stream() {
    let whole = NOISE.table(0, 3000, 70);
    for device in devices() {
        for (first_row, rows, columns) in [(0, 3000, 70), (17, 1, 1), (1001, 33, 7)] {
            let expected = whole.chunks(70).skip(first_row).take(rows).flat_map(|row| &row[..columns]);
            let expected: Vec<f32> = expected.copied().collect();
            assert_close(&draws(NOISE, first_row, [rows, columns], &device), &expected, 2e-5, &format!("{device:?}"));
        }
    }
}

#[test]
fn draws_pass_kolmogorov_smirnov_and_tail_counts() {
    for device in devices() {
        let mut sample = draws(NOISE, 0, [40_000, 200], &device);
        sample.sort_unstable_by(f32::total_cmp);
        let count = sample.len() as f64;
        let gap = |(rank, x): (usize, &f32)| (cdf(f64::from(*x)) - (rank as f64 + 0.5) / count).abs() + 0.5 / count;
        let statistic = sample.iter().enumerate().map(gap).max_by(f64::total_cmp).unwrap() * count.sqrt();
        // The 0.1% point of Kolmogorov's distribution.
        assert!(statistic < 1.95, "{device:?}: {statistic}");
        for edge in [2.0, 3.0, 4.0, 4.5] {
            let expected = count * cdf(f64::from(-edge));
            for side in [1.0, -1.0] {
                let seen = sample.iter().filter(|x| side * **x > edge).count() as f64;
                assert!((seen - expected).abs() < 4.0 * expected.sqrt(), "{device:?}: {seen} beyond {edge}");
            }
        }
        assert!(sample.iter().all(|x| x.abs() < TAIL_CUT_OFF));
    }
}

#[test]
fn positions_and_streams_are_uncorrelated() {
    const ROWS: usize = 20_000;
    const COLUMNS: usize = 18;
    let neighbours = [
        (NOISE, 0),
        (NOISE, 1),
        (NOISE, 16),
        (Noise { seed: NOISE.seed + 1, ..NOISE }, 0),
        (Noise { seed: NOISE.seed + (1 << 32), ..NOISE }, 0),
        (Noise { purpose: 4, ..NOISE }, 0),
        (Noise { pass: 3, ..NOISE }, 0),
        (Noise { draw: 0, ..NOISE }, 0),
    ];
    for device in devices() {
        let tables = neighbours.map(|(noise, first_row)| widened(&draws(noise, first_row, [ROWS, COLUMNS], &device)));
        let column = |table: &Vec<f64>, column: usize| table[column..].iter().step_by(COLUMNS).copied().collect();
        let series: Vec<Vec<f64>> =
            tables.iter().flat_map(|table| (0..COLUMNS).map(|index| column(table, index))).collect();
        // The squares would show a shared radius, which leaves the values themselves uncorrelated.
        let squares =
            series.iter().map(|series| series.iter().map(|x| (x * x - 1.0) / 2_f64.sqrt()).collect()).collect();
        for family in [&series, &squares] {
            for (index, first) in family[..COLUMNS].iter().enumerate() {
                for second in &family[index + 1..] {
                    assert!(dot(first, second).abs() < 5.0 * (ROWS as f64).sqrt(), "{device:?}");
                }
            }
        }
    }
}
