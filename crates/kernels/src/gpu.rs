//! The noise stream as a CubeCL kernel: the same bits as on the CPU, and the same series to turn them into normals.

#![allow(clippy::needless_range_loop, clippy::manual_div_ceil, reason = "kernel code has only part of Rust")]

use burn::backend::TensorMetadata;
use burn::tensor::{DType, Device};
use burn_cubecl::CubeBackend;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::*;

use crate::math::{COSINE, SINE, SQRT_HALF_BITS};
use crate::noise::{ANGLE_STEP, Noise, ROTATIONS, UNIFORM_STEP};
use crate::ops::NoiseOps;

#[cube]
fn rotate(word: u32, #[comptime] bits: u32) -> u32 {
    (word << bits) | (word >> comptime!(32 - bits))
}

#[cube]
fn radius(word: u32) -> f32 {
    let uniform = f32::cast_from(word) * UNIFORM_STEP + comptime!(0.5 * UNIFORM_STEP);
    // Raised by 64 octaves, so that the exponent needs no signed shift.
    let offset = u32::reinterpret(uniform) + comptime!(64_u32 << 23) - SQRT_HALF_BITS;
    let mantissa = f32::reinterpret((offset & 0x007f_ffff_u32) + SQRT_HALF_BITS);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = (((square / 7.0 + 0.2) * square + comptime!(1.0_f32 / 3.0)) * square + 1.0) * 2.0 * ratio;
    let logarithm = (f32::cast_from(offset >> 23_u32) - 64.0) * comptime!(std::f32::consts::LN_2) + series;
    f32::sqrt(f32::abs(logarithm * 2.0))
}

/// Writes one Box–Muller pair at `column` and the next, as far as the row goes.
#[cube]
fn write_pair(out: &mut [f32], start: usize, column: u32, columns: u32, for_radius: u32, for_angle: u32) {
    let angle = f32::cast_from(i32::reinterpret(for_angle)) * ANGLE_STEP;
    let mut sine = f32::new(0.0_f32);
    let mut cosine = f32::new(0.0_f32);
    #[unroll]
    for index in 0..6_usize {
        sine = sine * angle * angle + comptime!(SINE[index]);
    }
    #[unroll]
    for index in 0..7_usize {
        cosine = cosine * angle * angle + comptime!(COSINE[index]);
    }
    let length = radius(for_radius);
    if column < columns {
        out[start + column as usize] = length * sine * angle;
    }
    if column + 1 < columns {
        out[start + column as usize + 1] = length * cosine * (1.0 - 2.0 * f32::cast_from(for_angle & 1_u32));
    }
}

/// `words` holds the five keys, then the pass, the draw and the first row.
#[cube(launch)]
fn normal_kernel(out: &mut [f32], words: &[u32], rows: u32, columns: u32) {
    let quads = (columns + 3) / 4;
    let row = ABSOLUTE_POS as u32 / quads;
    let quad = ABSOLUTE_POS as u32 % quads;
    if row < rows {
        let mut a = words[7] + row + words[0];
        let mut b = words[5] + words[1];
        let mut c = quad + words[2];
        let mut d = words[6] + words[3];
        #[unroll]
        for pair in 0..10_usize {
            a += b;
            b = rotate(b, comptime!(ROTATIONS[2 * pair % 8][0])) ^ a;
            c += d;
            d = rotate(d, comptime!(ROTATIONS[2 * pair % 8][1])) ^ c;
            a += d;
            d = rotate(d, comptime!(ROTATIONS[(2 * pair + 1) % 8][0])) ^ a;
            c += b;
            b = rotate(b, comptime!(ROTATIONS[(2 * pair + 1) % 8][1])) ^ c;
            if comptime!(pair % 2 == 1) {
                a += words[comptime!((pair / 2 + 1) % 5)];
                b += words[comptime!((pair / 2 + 2) % 5)];
                c += words[comptime!((pair / 2 + 3) % 5)];
                d += words[comptime!((pair / 2 + 4) % 5)] + comptime!(pair as u32 / 2 + 1);
            }
        }
        let start = (row * columns) as usize;
        write_pair(out, start, 4 * quad, columns, a, b);
        write_pair(out, start, 4 * quad + 2, columns, c, d);
    }
}

impl NoiseOps for CubeBackend {
    fn normal_like(like: CubeTensor, noise: Noise, first_row: usize) -> CubeTensor {
        let [rows, columns] = like.shape().dims();
        let client = like.client.clone();
        let out = empty_device_contiguous_dtype(client.clone(), like.device.clone(), like.shape(), DType::F32);
        let words = [&noise.keys()[..], &[noise.pass, noise.draw, first_row as u32]].concat();
        let words = burn::tensor::TensorData::new(words, [8]);
        let words = <Self as burn::backend::ops::IntTensorOps<Self>>::int_from_data(words, &like.device);
        let units = rows * columns.div_ceil(4);
        let cube = CubeDim::new(&client, units);
        let count = calculate_cube_count_elemwise(&client, units, cube);
        let (target, words) = (out.clone().into_buffer_arg(), words.into_buffer_arg());
        normal_kernel::launch(&client, count, cube, target, words, rows as u32, columns as u32);
        out
    }
}

/// The adapter's limit on one buffer, in bytes.
pub fn largest_buffer(device: &Device) -> usize {
    let probe = burn::tensor::Tensor::<1>::empty([1], device).try_into_primitive::<CubeBackend>();
    probe.map_or(usize::MAX, |probe| probe.client.properties().memory.max_page_size as usize)
}
