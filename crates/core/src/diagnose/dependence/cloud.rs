//! Distances from one point to many, where the search for dependent rows spends most of its time.

use pulp::Arch;

/// The distances to so many points are summed side by side, which becomes vector code.
const BLOCK: usize = 32;

/// Points that all have the same number of coordinates.
pub(super) struct Cloud {
    points: usize,
    coordinates: usize,
    /// For each block of points in turn, their first coordinates, then their second, and so on.
    blocks: Vec<[f32; BLOCK]>,
    instructions: Arch,
}

impl Cloud {
    /// `points` has one point after the other, each with so many `coordinates`.
    pub fn new(points: &[f32], coordinates: usize) -> Self {
        let count = points.len() / coordinates;
        let mut blocks = vec![[0.0; BLOCK]; count.div_ceil(BLOCK) * coordinates];
        for (index, point) in points.chunks(coordinates).enumerate() {
            for (coordinate, &value) in point.iter().enumerate() {
                blocks[index / BLOCK * coordinates + coordinate][index % BLOCK] = value;
            }
        }
        Self { points: count, coordinates, blocks, instructions: Arch::new() }
    }

    pub fn point(&self, index: usize) -> Vec<f32> {
        let block = &self.blocks[index / BLOCK * self.coordinates..][..self.coordinates];
        block.iter().map(|values| values[index % BLOCK]).collect()
    }

    /// Replaces the content of `distances` by the squared distance of each point from `centre`.
    pub fn write_distances(&self, centre: &[f32], distances: &mut Vec<f32>) {
        distances.resize(self.points.next_multiple_of(BLOCK), 0.0);
        // Wider instructions add in the same order, and so give the same bits.
        self.instructions.dispatch(
            #[inline(always)]
            || {
                for (block, distances) in self.blocks.chunks(self.coordinates).zip(distances.as_chunks_mut().0) {
                    let mut sums = [0.0; BLOCK];
                    for (values, centre) in block.iter().zip(centre) {
                        for (sum, value) in sums.iter_mut().zip(values) {
                            *sum += (value - centre) * (value - centre);
                        }
                    }
                    *distances = sums;
                }
            },
        );
        distances.truncate(self.points);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_are_those_of_pythagoras_in_whole_and_partial_blocks() {
        for count in [0_u8, 1, 32, 77] {
            let points: Vec<f32> = (0..count).map(f32::from).flat_map(|step| [1.0 + 3.0 * step, 4.0 * step]).collect();
            let mut distances = vec![-1.0];
            Cloud::new(&points, 2).write_distances(&[1.0, 0.0], &mut distances);
            assert_eq!(distances, Vec::from_iter((0..count).map(|step| (5.0 * f32::from(step)).powi(2))));
        }
    }
}
