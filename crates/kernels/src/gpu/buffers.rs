//! Buffers on the device.

use burn::backend::ops::IntTensorOps;
use burn::backend::{Shape, TensorMetadata};
use burn::tensor::{DType, Tensor, TensorData};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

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
}

/// This thread's number, when groups have [`GROUP_THREADS`].
#[cube]
pub fn thread_number() -> usize {
    CUBE_POS * GROUP_THREADS + UNIT_POS as usize
}
