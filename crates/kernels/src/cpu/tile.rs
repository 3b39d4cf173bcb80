//! Rows of data, packed once for the two large products.
//!
//! Lines (rows for the forward product, columns for the gradient) with similar zeros go in groups of four, and a
//! group stores only the positions where some line is not zero. Dense data is the case in which that is every
//! position, so one kernel serves every density. Skipping a zero changes no sum, so the grouping changes no result.

use std::ops::Range;

use super::entries::{Entries, Position, Positions, Walk, listed};
use super::group::{GROUP, NO_LINE, group_from};
use crate::simd::vectorised;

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
    fn pack(masks: &[u64], words: usize, value: impl Fn(usize, usize) -> f32) -> Self {
        let mask = |line: u32| &masks[line as usize * words..][..words];
        let mut ungrouped: Vec<u32> = (0..(masks.len() / words) as u32).rev().collect();
        let (mut groups, mut unions, mut entries) = (Vec::new(), Vec::new(), 0);
        while let Some(first) = ungrouped.pop() {
            let mut lines = [first, NO_LINE as u32, NO_LINE as u32, NO_LINE as u32];
            unions.extend_from_slice(mask(first));
            let union = &mut unions[groups.len() * words..];
            for line in lines[1..].iter_mut().take(ungrouped.len()) {
                let (mut nearest, mut least) = (0, u32::MAX);
                for (index, candidate) in ungrouped.iter().enumerate().rev().take(WINDOW) {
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
        Self::gather(
            groups,
            &unions,
            #[inline(always)]
            |lines, position| lines.map(|line| value(line, position)),
        )
    }

    /// Groups neighbouring lines, with no search. `unions` has a mask for each group.
    #[inline(always)]
    fn pack_in_order(lines: usize, unions: &[u64], entry: impl Fn([usize; GROUP], usize) -> [f32; GROUP]) -> Self {
        let (mut groups, mut entries) = (Vec::new(), 0);
        for (first, union) in (0..lines).step_by(GROUP).zip(unions.chunks(unions.len() / lines.div_ceil(GROUP))) {
            for word in union {
                entries += word.count_ones();
            }
            groups.push((group_from(first, lines).map(|line| line as u32), entries));
        }
        Self::gather(groups, unions, entry)
    }

    /// Stores each group's `entry` at the positions in its union.
    #[inline(always)]
    fn gather(
        groups: Vec<([u32; GROUP], u32)>,
        unions: &[u64],
        entry: impl Fn([usize; GROUP], usize) -> [f32; GROUP],
    ) -> Self {
        let entries = groups.last().map_or(0, |group| group.1 as usize);
        let (mut positions, mut values) = (vec![0; entries], vec![[0.0; GROUP]; entries]);
        let mut free = positions.iter_mut().zip(&mut values);
        for ((lines, _), union) in groups.iter().zip(unions.chunks(unions.len() / groups.len())) {
            // Padding repeats the first line. Its sums are thrown away.
            let lines = lines.map(|line| if line as usize == NO_LINE { lines[0] } else { line } as usize);
            for (index, mut word) in union.iter().copied().enumerate() {
                while word != 0 {
                    let at = 64 * index + word.trailing_zeros() as usize;
                    let (position, value) = free.next().expect("the entries were counted");
                    (*position, *value) = (at as u16, entry(lines, at));
                    word &= word - 1;
                }
            }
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
        let rows = dense.len() / features;
        assert!((1..=Self::MAX_ROWS).contains(&rows) && features <= Self::MAX_FEATURES, "no tile has this shape");
        let [by_row, by_column] = vectorised(
            #[inline(always)]
            || match packing {
                Packing::OneStep => blocks_in_order(dense, features),
                _ => blocks_of_similar_lines(dense, features, packing == Packing::Training),
            },
        );
        Self { rows, packing, by_row, by_long_row: Blocks::default(), by_column, absent_columns: Vec::new() }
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

/// By row, and by column.
#[inline(always)]
fn blocks_in_order(dense: &[f32], features: usize) -> [Blocks<u16>; 2] {
    const GROUPS_IN_A_WORD: usize = 64 / GROUP;
    let (rows, words) = (dense.len() / features, features.div_ceil(64));
    let mut row_unions = vec![0; rows.div_ceil(GROUP) * words];
    // For each 64 rows, a word for each group of columns.
    let mut bands = vec![[0_u64; GROUPS_IN_A_WORD]; rows.div_ceil(64) * words];
    for (row, masks) in row_masks(dense, features).chunks(words).enumerate() {
        let unions = row_unions[row / GROUP * words..].iter_mut().zip(&mut bands[row / 64 * words..]);
        for ((of_rows, of_columns), mask) in unions.zip(masks) {
            *of_rows |= mask;
            for (group, word) in of_columns.iter_mut().enumerate() {
                *word |= u64::from(mask >> (GROUP * group) & 0b1111 != 0) << (row % 64);
            }
        }
    }
    let of_group = |group| bands.as_flattened()[group..].iter().step_by(words * GROUPS_IN_A_WORD).copied();
    let column_unions: Vec<u64> = (0..features.div_ceil(GROUP)).flat_map(of_group).collect();
    let by_row = Blocks::pack_in_order(
        rows,
        &row_unions,
        #[inline(always)]
        |rows, column| rows.map(|row| dense[row * features + column]),
    );
    let by_column = Blocks::pack_in_order(
        features,
        &column_unions,
        #[inline(always)]
        |columns, row| match dense[row * features..][columns[0]..features].first_chunk() {
            Some(neighbours) => *neighbours,
            None => columns.map(|column| dense[row * features + column]),
        },
    );
    [by_row, by_column]
}

/// By row, and for training by column too.
#[inline(always)]
fn blocks_of_similar_lines(dense: &[f32], features: usize, for_training: bool) -> [Blocks<u16>; 2] {
    let value = |row: usize, column: usize| dense[row * features + column];
    let by_column = match for_training {
        true => Blocks::pack(&column_masks(dense, features), Tile::MAX_ROWS / 64, |column, row| value(row, column)),
        false => Blocks::default(),
    };
    [Blocks::pack(&row_masks(dense, features), features.div_ceil(64), value), by_column]
}

#[inline(always)]
fn row_masks(dense: &[f32], features: usize) -> Vec<u64> {
    let mut masks = Vec::with_capacity(dense.len() / features * features.div_ceil(64));
    for row in dense.chunks(features) {
        let (whole, rest) = row.as_chunks::<64>();
        for values in whole {
            masks.push(mask_of(values));
        }
        if !rest.is_empty() {
            masks.push(mask_of(rest));
        }
    }
    masks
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
