//! Buffers on the device, and copies between them.

use burn::backend::ops::IntTensorOps;
use burn::backend::{Shape, TensorMetadata};
use burn::tensor::{DType, Tensor, TensorData};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

use super::receipts::{Receipts, sign};

/// The threads of a group, in kernels whose threads work alone.
pub const GROUP_THREADS: usize = 128;
pub const GROUP: CubeDim = CubeDim::new_1d(GROUP_THREADS as u32);

/// A tensor's values, row by row.
#[derive(Clone)]
pub struct Buffer(pub CubeTensor);

impl Buffer {
    pub fn of(tensor: &Tensor<2>) -> Self {
        let primitive = tensor.clone().try_into_primitive::<CubeBackend>();
        Self(into_contiguous(primitive.expect("the tensor is on a GPU")))
    }

    pub fn into_tensor(self) -> Tensor<2> {
        Tensor::from_primitive::<CubeBackend>(self.0)
    }

    /// Floats on the same device, which hold nothing yet.
    pub fn empty(&self, shape: [usize; 2]) -> Self {
        let (client, device) = (self.client().clone(), self.0.device.clone());
        Self(empty_device_contiguous_dtype(client, device, Shape::from(shape), DType::F32))
    }

    /// Puts `words` on the same device.
    pub fn upload(&self, words: Vec<u32>) -> Self {
        let shape = [words.len()];
        Self(CubeBackend::int_from_data(TensorData::new(words, shape), &self.0.device))
    }

    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub fn len(&self) -> usize {
        self.0.shape().num_elements()
    }

    pub fn argument(&self) -> BufferArg {
        self.0.clone().into_buffer_arg()
    }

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

/// This thread's number, when groups have [`GROUP_THREADS`].
#[cube]
pub fn thread_number() -> usize {
    CUBE_POS * GROUP_THREADS + UNIT_POS as usize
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
