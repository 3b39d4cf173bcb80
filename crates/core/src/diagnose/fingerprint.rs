//! Finds rows that a net cannot tell apart, without comparing every pair.
//!
//! Scaling to unit length makes a row and its multiples the same, up to rounding. Such rows have the same signs in the
//! same columns, and floats whose bits differ by little. So random sums of the bits are close, and sorting finds them.

use crate::rows::Inputs;

/// No more neighbours than this are looked at on either side.
const MAX_NEIGHBOURS: usize = 2000;

/// With two values, a direction is one number, and among more rows than this many agree by chance.
const MAX_ROWS_FOR_PAIRS: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fingerprint {
    /// Hashes what must be the same exactly.
    pattern: u64,
    sums: [i64; 4],
    /// How far the sums of a row that matches can be from these.
    slack: i64,
}

/// By how many units in the last place the values of two rows may differ. The more values agree, the less likely is
/// chance, so long rows may have been rounded to four digits and short ones to six.
fn tolerance(values: usize) -> i64 {
    match values {
        ..=2 => 4,
        3..16 => 128,
        _ => 2048,
    }
}

/// SplitMix64's finaliser.
pub(super) fn mix(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

pub(super) fn hash<'a>(entries: impl Iterator<Item = &'a (u32, f32)>) -> u64 {
    let words = entries.map(|&(column, value)| mix(u64::from(column) << 32 | u64::from(value.to_bits())));
    words.fold(0, u64::wrapping_add)
}

fn magnitude(value: f32) -> i64 {
    value.abs().to_bits().into()
}

impl Fingerprint {
    fn exact(entries: &[(u32, f32)]) -> Self {
        Self { pattern: hash(entries.iter()), sums: [0; 4], slack: 0 }
    }

    fn near(entries: &[(u32, f32)]) -> Self {
        let count = entries.len();
        let mut print = Self { pattern: 1, sums: [0; 4], slack: 128 * count as i64 * tolerance(count) };
        for &(column, value) in entries {
            let random = mix(u64::from(column) << 1 | u64::from(value < 0.0));
            print.pattern = print.pattern.wrapping_add(random);
            for (sum, weight) in print.sums.iter_mut().zip(random.to_le_bytes()) {
                *sum += i64::from(weight as i8) * magnitude(value);
            }
        }
        print
    }

    fn is_near(&self, other: &Self, sums: usize) -> bool {
        self.pattern == other.pattern && (0..sums).all(|at| (self.sums[at] - other.sums[at]).abs() <= self.slack)
    }
}

/// Rows in the order of their fingerprints.
pub(super) struct Index {
    pub inputs: Inputs,
    sorted: Vec<(Fingerprint, usize)>,
}

impl Index {
    /// Indexes that are compared must have the same number of `training_rows`.
    pub fn new(inputs: &Inputs, training_rows: usize) -> Self {
        let fewest_values = if training_rows <= MAX_ROWS_FOR_PAIRS { 2 } else { 3 };
        let mut entries = Vec::new();
        let mut fingerprint = |row| {
            inputs.write_sparse_row(row, &mut entries);
            match (inputs.is_unit_length(), entries.len() >= fewest_values) {
                (false, _) => Fingerprint::exact(&entries),
                (true, true) => Fingerprint::near(&entries),
                (true, false) => Fingerprint::exact(&inputs.raw_row(row).entries()),
            }
        };
        // The rows lie in memory in the file's order, and are read much faster in that order than shuffled.
        let mut rows = Vec::from_iter(0..inputs.len());
        rows.sort_by_cached_key(|&row| inputs.file_row(row));
        let mut sorted: Vec<_> = rows.into_iter().map(|row| (fingerprint(row), row)).collect();
        sorted.sort_unstable();
        Self { inputs: inputs.clone(), sorted }
    }

    /// The same, for only some of the rows.
    pub fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        Self {
            inputs: self.inputs.clone(),
            sorted: self.sorted.iter().copied().filter(|&(_, row)| keep(row)).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.sorted.len()
    }

    /// Each row that repeats one of `originals`, with that row.
    pub fn copies_of(&self, originals: &Self) -> Vec<(usize, usize)> {
        let original = |&(print, row): &(Fingerprint, usize)| {
            let at = originals.sorted.partition_point(|(other, _)| *other <= print);
            let before = originals.first_match((0..at).rev(), print, &self.inputs, row);
            let found = before.or_else(|| originals.first_match(at..originals.len(), print, &self.inputs, row))?;
            Some((row, originals.sorted[found].1))
        };
        self.sorted.iter().filter_map(original).collect()
    }

    /// Each row, with one before it in this order that it repeats.
    pub fn repeats(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        self.sorted.iter().enumerate().map(|(at, &(print, row))| {
            let earlier = self.first_match((0..at).rev(), print, &self.inputs, row);
            (row, earlier.map(|earlier| self.sorted[earlier].1))
        })
    }

    /// The first of `positions`, which lead away from `print`, whose row matches the given one.
    fn first_match(
        &self,
        positions: impl Iterator<Item = usize>,
        print: Fingerprint,
        inputs: &Inputs,
        row: usize,
    ) -> Option<usize> {
        let mut near = positions.take(MAX_NEIGHBOURS).take_while(|&at| print.is_near(&self.sorted[at].0, 1));
        near.find(|&at| {
            let (other_print, other_row) = self.sorted[at];
            print.is_near(&other_print, 4)
                && (print.slack == 0 || are_close(&seen(inputs, row), &seen(&self.inputs, other_row)))
        })
    }
}

/// The values that are not zero, as the net sees them.
pub(super) fn seen(inputs: &Inputs, row: usize) -> Vec<(u32, f32)> {
    let mut entries = Vec::new();
    inputs.write_sparse_row(row, &mut entries);
    entries
}

fn are_close(a: &[(u32, f32)], b: &[(u32, f32)]) -> bool {
    let tolerance = tolerance(a.len());
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (magnitude(a.1) - magnitude(b.1)).abs() <= tolerance)
}
