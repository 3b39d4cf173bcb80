//! The noise stream as a CubeCL kernel: the same bits as on the CPU, and the same series to turn them into normals.

use burn::backend::TensorMetadata;
use burn_cubecl::CubeBackend;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;
use cubecl::server::CubeCountSelection;

use super::buffers::{Buffer, GROUP, GROUP_THREADS, thread_number};
use super::math::polynomial;
use crate::math::{COSINE, SINE, SQRT_HALF_BITS};
use crate::noise::{ANGLE_STEP, Noise, ROTATIONS, UNIFORM_STEP};
use crate::ops::NoiseOps;

polynomial!(sine_series, SINE);
polynomial!(cosine_series, COSINE);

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

#[cube]
fn box_muller(for_radius: u32, for_angle: u32) -> (f32, f32) {
    let (length, angle) = (radius(for_radius), f32::cast_from(i32::reinterpret(for_angle)) * ANGLE_STEP);
    let half = 1.0 - 2.0 * f32::cast_from(for_angle & 1_u32);
    (length * sine_series(angle * angle) * angle, length * cosine_series(angle * angle) * half)
}

/// The draws of the columns from 4·`quad`. The five keys are in `table`, from `keys`.
#[cube]
pub fn four_draws(table: &[u32], keys: usize, row: u32, pass: u32, quad: u32, draw: u32) -> Vector<f32, Const<4>> {
    let mut a = row + table[keys];
    let mut b = pass + table[keys + 1];
    let mut c = quad + table[keys + 2];
    let mut d = draw + table[keys + 3];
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
            a += table[keys + comptime!((pair / 2 + 1) % 5)];
            b += table[keys + comptime!((pair / 2 + 2) % 5)];
            c += table[keys + comptime!((pair / 2 + 3) % 5)];
            d += table[keys + comptime!((pair / 2 + 4) % 5)] + comptime!(pair as u32 / 2 + 1);
        }
    }
    let (first, second) = box_muller(a, b);
    let (third, fourth) = box_muller(c, d);
    let mut draws = Vector::<f32, Const<4>>::new(first);
    draws.insert(1_usize, second);
    draws.insert(2_usize, third);
    draws.insert(3_usize, fourth);
    draws
}

/// `words` holds the five keys, then the pass, the draw and the first row.
#[cube(launch)]
fn normal_kernel(out: &mut [f32], words: &[u32], rows: usize, columns: usize) {
    let quads = (columns + 3) / 4;
    let (row, quad) = (thread_number() / quads, thread_number() % quads);
    if row < rows {
        let draws = four_draws(words, 0_usize, words[7] + row as u32, words[5], quad as u32, words[6]);
        #[unroll]
        for place in 0..4_usize {
            if 4 * quad + place < columns {
                out[row * columns + 4 * quad + place] = draws.extract(place);
            }
        }
    }
}

impl NoiseOps for CubeBackend {
    fn normal_like(like: CubeTensor, noise: Noise, first_row: usize) -> CubeTensor {
        let [rows, columns] = like.shape().dims();
        let out = Buffer(like).empty([rows, columns]);
        let words = out.upload([&noise.keys()[..], &[noise.pass, noise.draw, first_row as u32]].concat());
        let groups = (rows * columns.div_ceil(4)).div_ceil(GROUP_THREADS);
        let grid = CubeCountSelection::new(out.client(), groups as u32).cube_count();
        normal_kernel::launch(out.client(), grid, GROUP, out.argument(), words.argument(), rows, columns);
        out.0
    }
}
