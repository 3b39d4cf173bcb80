//! Rows of data, packed once for the two large products.
//!
//! Lines (rows for the forward product, columns for the gradient) with similar zeros go in groups of four, and a
//! group stores only the positions where some line is not zero. Dense data is the case in which that is every
//! position, so one kernel serves every density. Skipping a zero changes no sum, so the grouping changes no result.

use std::ops::Range;

use super::entries::{Entries, Position, Positions, Walk, listed};
use crate::simd::vectorised;

/// The lines that share each load of the other matrix.
pub const GROUP: usize = 4;

/// Pads a group that has fewer than [`GROUP`] lines.
pub const NO_LINE: usize = u32::MAX as usize;

/// How many ungrouped lines are searched for a similar one.
const WINDOW: usize = 96;

/// A block-sparse matrix.
#[derive(Default)]
pub struct Blocks<P> {
    /// Each group's lines, and where its entries end.
    pub(super) groups: Vec<([u32; GROUP], u32)>,
    pub(super) positions: Positions<P>,
    pub(super) values: Vec<[f32; GROUP]>,
}

pub struct Group<'a, P> {
    pub lines: [usize; GROUP],
    blocks: &'a Blocks<P>,
    range: Range<usize>,
}

impl<P: Position> Group<'_, P> {
    #[inline(always)]
    pub fn entries(&self) -> Entries<impl Walk> {
        listed(&self.blocks.positions, &self.blocks.values, self.range.clone())
    }
}

impl<P> Blocks<P> {
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = Group<'_, P>> {
        let mut start = 0;
        self.groups.iter().map(move |&(lines, end)| {
            let range = std::mem::replace(&mut start, end as usize)..end as usize;
            let lines = lines.map(|line| line as usize);
            Group { lines, blocks: self, range }
        })
    }
}

impl Blocks<u16> {
    /// `masks` has `words` words for each line, with a bit for each position that is not zero.
    #[inline(always)]
    fn pack(masks: &[u64], words: usize, window: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mask = |line: u32| &masks[line as usize * words..][..words];
        let mut ungrouped: Vec<u32> = (0..(masks.len() / words) as u32).rev().collect();
        let (mut groups, mut unions, mut entries) = (Vec::new(), Vec::new(), 0);
        while let Some(first) = ungrouped.pop() {
            let mut lines = [first, NO_LINE as u32, NO_LINE as u32, NO_LINE as u32];
            unions.extend_from_slice(mask(first));
            let union = &mut unions[groups.len() * words..];
            for line in lines[1..].iter_mut().take(ungrouped.len()) {
                let (mut nearest, mut least) = (0, u32::MAX);
                for (index, candidate) in ungrouped.iter().enumerate().rev().take(window) {
                    let mut distance = 0;
                    for (a, b) in union.iter().zip(mask(*candidate)) {
                        distance += (a ^ b).count_ones();
                    }
                    if distance < least {
                        (nearest, least) = (index, distance);
                        if distance == 0 {
                            break;
                        }
                    }
                }
                *line = ungrouped.remove(nearest);
                union.iter_mut().zip(mask(*line)).for_each(|(a, b)| *a |= b);
            }
            entries += union.iter().map(|word| word.count_ones()).sum::<u32>();
            groups.push((lines, entries));
        }
        let mut positions = Vec::with_capacity(entries as usize);
        let mut values = Vec::with_capacity(entries as usize);
        for ((lines, _), union) in groups.iter().zip(unions.chunks(words)) {
            let start = positions.len();
            for (index, mut word) in union.iter().copied().enumerate() {
                while word != 0 {
                    positions.push((64 * index) as u16 + word.trailing_zeros() as u16);
                    word &= word - 1;
                }
            }
            // Padding repeats the first line. Its sums are thrown away.
            let [a, b, c, d] = lines.map(|line| if line as usize == NO_LINE { lines[0] } else { line } as usize);
            let at = |position: usize| [value(a, position), value(b, position), value(c, position), value(d, position)];
            values.extend(positions[start..].iter().map(|position| at(usize::from(*position))));
        }
        Self { groups, positions: positions.into(), values }
    }
}

/// What rows are packed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// Forward passes only, which halves their memory.
    Evaluation,
    /// Many epochs of training.
    Training,
    /// One step of training, for which a search for similar lines would cost more than it saves.
    OneStep,
}

/// Up to [`Tile::MAX_ROWS`] rows of a batch.
pub struct Tile {
    pub(super) rows: usize,
    pub(super) packing: Packing,
    pub(super) by_row: Blocks<u16>,
    /// In place of `by_row`, for rows that were given sparse.
    pub(super) by_long_row: Blocks<u32>,
    /// Empty unless the tile was packed for training.
    pub(super) by_column: Blocks<u16>,
    /// The columns that `by_column` leaves out, as they are all zero.
    pub(super) absent_columns: Vec<Range<u32>>,
}

impl Tile {
    /// Few enough that a panel of hidden values stays in the fastest caches.
    pub const MAX_ROWS: usize = 256;
    /// The most for dense rows, whose positions are stored in 16 bits.
    pub const MAX_FEATURES: usize = 1 << 16;

    /// Packs `dense`, which holds whole rows of `features` values.
    pub fn pack(dense: &[f32], features: usize, for_training: bool) -> Self {
        Self::from_dense(dense, features, if for_training { Packing::Training } else { Packing::Evaluation })
    }

    /// As [`Tile::pack`], for any use.
    pub fn from_dense(dense: &[f32], features: usize, packing: Packing) -> Self {
        let window = if packing == Packing::OneStep { 1 } else { WINDOW };
        let rows = dense.len() / features;
        assert!((1..=Self::MAX_ROWS).contains(&rows) && features <= Self::MAX_FEATURES, "no tile has this shape");
        vectorised(
            #[inline(always)]
            || {
                let words = features.div_ceil(64);
                let mut masks = Vec::with_capacity(rows * words);
                for row in dense.chunks(features) {
                    let (whole, rest) = row.as_chunks::<64>();
                    for values in whole {
                        masks.push(mask_of(values));
                    }
                    masks.extend((!rest.is_empty()).then(|| mask_of(rest)));
                }
                let by_row = Blocks::pack(&masks, words, window, |row, column| dense[row * features + column]);
                let by_column = match packing != Packing::Evaluation {
                    true => Blocks::pack(&column_masks(dense, features), Self::MAX_ROWS / 64, window, |column, row| {
                        dense[row * features + column]
                    }),
                    false => Blocks::default(),
                };
                Self { rows, packing, by_row, by_long_row: Blocks::default(), by_column, absent_columns: Vec::new() }
            },
        )
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The multiply-adds that one hidden unit costs in a training step on this tile.
    pub fn work(&self) -> usize {
        GROUP * (self.by_row.values.len() + self.by_long_row.values.len() + self.by_column.values.len())
    }

    pub(crate) fn trains(&self) -> bool {
        self.packing != Packing::Evaluation
    }
}

#[inline(always)]
fn mask_of(values: &[f32]) -> u64 {
    let mut mask = 0;
    for (bit, value) in values.iter().enumerate() {
        mask |= u64::from(*value != 0.0) << bit;
    }
    mask
}

#[inline(always)]
fn column_masks(dense: &[f32], features: usize) -> Vec<u64> {
    let mut masks = vec![[0; Tile::MAX_ROWS / 64]; features];
    for (index, rows) in dense.chunks(64 * features).enumerate() {
        let mut words = vec![0_u64; features];
        for (bit, row) in rows.chunks(features).enumerate() {
            for (word, value) in words.iter_mut().zip(row) {
                *word |= u64::from(*value != 0.0) << bit;
            }
        }
        masks.iter_mut().zip(words).for_each(|(mask, word)| mask[index] = word);
    }
    masks.into_flattened()
}
