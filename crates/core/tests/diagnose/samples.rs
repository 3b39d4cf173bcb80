//! Seeded samples from several distributions.

use nonvac_core::Dataset;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

pub type Row = (Vec<f32>, u32);
pub type Draw = fn(&mut StdRng) -> Row;

pub fn sample(draw: impl Fn(&mut StdRng) -> Row, rows: usize, seed: u64) -> Vec<Row> {
    let mut random = StdRng::seed_from_u64(seed);
    (0..rows).map(|_| draw(&mut random)).collect()
}

pub fn values(rows: &[Row]) -> Vec<f32> {
    rows.iter().flat_map(|row| row.0.clone()).collect()
}

pub fn labels(rows: &[Row]) -> Vec<u32> {
    rows.iter().map(|row| row.1).collect()
}

pub fn dataset(rows: &[Row]) -> Dataset {
    Dataset::from_arrays(values(rows), rows[0].0.len(), &labels(rows)).unwrap()
}

fn labelled_by_first(values: Vec<f32>) -> Row {
    let label = u32::from(values[0] > 0.5);
    (values, label)
}

pub fn measurements(random: &mut StdRng) -> Row {
    labelled_by_first((0..6).map(|_| random.random()).collect())
}

pub fn bits<const COUNT: usize>(random: &mut StdRng) -> Row {
    labelled_by_first((0..COUNT).map(|_| random.random_bool(0.5).into()).collect())
}

/// Each bit is the class, but for some noise, so that the columns depend on each other.
pub fn symptoms(random: &mut StdRng) -> Row {
    let class = random.random_bool(0.5);
    ((0..30).map(|_| (class != random.random_bool(0.15)).into()).collect(), class.into())
}

/// Questions whose answers each have a column, so that neighbouring columns say the same.
pub fn one_hot_answers(random: &mut StdRng) -> Row {
    labelled_by_first(bits::<12>(random).0.into_iter().flat_map(|bit| [bit, 1.0 - bit]).collect())
}

pub fn counts(random: &mut StdRng) -> Row {
    labelled_by_first((0..4).map(|_| (-3.0 * random.random::<f32>().ln()).floor()).collect())
}

/// Detailed items, of which the k-th is drawn with a probability of about 1/k.
pub fn popular_items(random: &mut StdRng) -> Row {
    let item = 10_000_f64.powf(random.random()) as u64;
    measurements(&mut StdRng::seed_from_u64(item))
}
