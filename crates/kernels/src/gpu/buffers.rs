//! Buffers on the device, and copies between them.

use burn::backend::ops::IntTensorOps;
use burn::backend::{Shape, TensorMetadata};
use burn::tensor::{DType, Tensor, TensorData};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;
use cubecl::server::CubeCountSelection;

/// The threads of a group, in kernels whose threads work alone.
pub const GROUP_THREADS: usize = 128;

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

    /// Waits for the floats, and copies them to the host.
    pub fn read(self) -> Vec<f32> {
        self.into_tensor().into_data().try_into_vec().expect("tensors hold f32")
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

    /// Does `work` on the stream that made this buffer. Each thread has a stream with a pool of memory of its own, so
    /// this lets the threads that share some rows share their working memory too.
    pub fn on_its_stream<T>(&self, work: impl FnOnce() -> T) -> T {
        self.0.handle.stream.executes(work)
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

    /// At least so many groups. A kernel must ignore the extra ones.
    pub fn groups(&self, count: usize) -> CubeCount {
        CubeCountSelection::new(self.client(), count as u32).cube_count()
    }

    /// Copies this whole buffer into `arena`, from `start` on.
    pub fn copy_into(&self, arena: &Self, start: usize) {
        self.copy(0, arena, start, self.len());
    }

    /// A new buffer with the floats from `start`.
    pub fn copy_out(&self, start: usize, shape: [usize; 2]) -> Self {
        let part = self.empty(shape);
        self.copy(start, &part, 0, part.len());
        part
    }

    fn copy(&self, from: usize, target: &Self, to: usize, count: usize) {
        let (groups, threads) = (self.groups(count.div_ceil(GROUP_THREADS)), CubeDim::new_1d(GROUP_THREADS as u32));
        copy_kernel::launch(self.client(), groups, threads, self.argument(), target.argument(), from, to, count);
    }
}

/// This thread's number, when groups have [`GROUP_THREADS`].
#[cube]
pub fn thread_number() -> usize {
    CUBE_POS * GROUP_THREADS + UNIT_POS as usize
}

#[cube(launch)]
fn copy_kernel(source: &[f32], target: &mut [f32], from: usize, to: usize, count: usize) {
    let index = thread_number();
    if index < count {
        target[to + index] = source[from + index];
    }
}
