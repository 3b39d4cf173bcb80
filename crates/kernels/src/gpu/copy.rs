//! Copies between buffers on the device.

use cubecl::prelude::*;

use super::buffers::{Buffer, GROUP, GROUP_THREADS, thread_number};
use super::receipts::{Receipts, sign};

impl Buffer {
    /// Copies this whole buffer into `arena`, from `start` on.
    pub fn copy_into(&self, arena: &Self, start: usize, receipts: &mut Receipts) {
        self.copy(0, arena, start, self.len(), receipts);
    }

    /// A new buffer with the floats from `start`.
    pub fn copy_out(&self, start: usize, shape: [usize; 2], receipts: &mut Receipts) -> Self {
        let part = self.empty(shape);
        self.copy(start, &part, 0, part.len(), receipts);
        part
    }

    fn copy(&self, from: usize, target: &Self, to: usize, count: usize, receipts: &mut Receipts) {
        let (source, target) = (self.argument(), target.argument());
        receipts.launch(count.div_ceil(GROUP_THREADS), |client, grid, slots, groups| {
            copy_kernel::launch(client, grid, GROUP, slots, groups, source, target, from, to, count);
        });
    }
}

#[cube(launch)]
fn copy_kernel(
    receipts: &mut [u32],
    groups: usize,
    source: &[f32],
    target: &mut [f32],
    from: usize,
    to: usize,
    count: usize,
) {
    let index = thread_number();
    if index < count {
        target[to + index] = source[from + index];
    }
    sign(receipts, groups);
}
