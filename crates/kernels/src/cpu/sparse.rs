//! Packs rows that are given by their values that are not zero. The sums are those of the same rows given dense.

use super::entries::Position;
use super::group::{GROUP, NO_LINE};
use super::tile::{Blocks, Packing, Tile};

/// A value, by its line and its position along that line.
#[derive(Clone, Copy)]
struct Value<P> {
    line: u32,
    position: P,
    value: f32,
}

/// Groups `lines` in their order. They rise, and `values` is sorted by line.
fn blocks<P: Position + Ord>(lines: &[u32], mut values: &mut [Value<P>]) -> Blocks<P> {
    let (mut groups, mut positions, mut packed) = (Vec::new(), Vec::new(), Vec::new());
    for members in lines.chunks(GROUP) {
        let count = values.partition_point(|value| value.line <= members[members.len() - 1]);
        let own = values.split_off_mut(..count).expect("the count is within the slice");
        own.sort_unstable_by_key(|value| value.position);
        for at_one_position in own.chunk_by(|a, b| a.position == b.position) {
            let value_of = |place| at_one_position.iter().find(|value| members.get(place) == Some(&value.line));
            positions.push(at_one_position[0].position);
            packed.push(std::array::from_fn(|place| value_of(place).map_or(0.0, |value| value.value)));
        }
        let members = std::array::from_fn(|place| members.get(place).copied().unwrap_or(NO_LINE as u32));
        groups.push((members, positions.len() as u32));
    }
    positions.shrink_to_fit();
    packed.shrink_to_fit();
    Blocks { groups, positions: positions.into(), values: packed }
}

impl Tile {
    /// Packs rows of (column, value), each in rising order of its columns.
    pub fn from_sparse(rows: &[Vec<(u32, f32)>], features: usize, packing: Packing) -> Self {
        assert!((1..=Self::MAX_ROWS).contains(&rows.len()), "no tile has this shape");
        let of_row = |(row, values): (u32, &Vec<(u32, f32)>)| {
            values.iter().map(|&(position, value)| Value { line: row, position, value }).collect::<Vec<_>>()
        };
        let mut by_row: Vec<Value<u32>> = (0..).zip(rows).flat_map(of_row).collect();
        let (mut by_column, mut absent_columns) = (Blocks::default(), Vec::new());
        if packing != Packing::Evaluation {
            let turned = |it: &Value<u32>| Value { line: it.position, position: it.line as u16, value: it.value };
            let mut values: Vec<Value<u16>> = by_row.iter().map(turned).collect();
            values.sort_unstable_by_key(|value| value.line);
            let present: Vec<u32> = values.chunk_by(|a, b| a.line == b.line).map(|column| column[0].line).collect();
            by_column = blocks(&present, &mut values);
            let starts = [0].into_iter().chain(present.iter().map(|column| column + 1));
            let ends = present.iter().copied().chain([features as u32]);
            absent_columns = starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect();
        }
        let by_long_row = blocks(&(0..rows.len() as u32).collect::<Vec<_>>(), &mut by_row);
        Self { rows: rows.len(), packing, by_row: Blocks::default(), by_long_row, by_column, absent_columns }
    }
}
