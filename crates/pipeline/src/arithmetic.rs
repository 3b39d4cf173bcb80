//! Checks that a device multiplies matrices in full `f32`. TF32 and bf16 round far past what certificates allow for.

use burn::tensor::{Device, Tensor, TensorData};

/// Large enough that a device takes the path that it has for real work.
const SIZE: usize = 256;

/// A number that needs 13 bits of mantissa. TF32 has 10.
const DELICATE: f32 = 1.0 + 1.0 / 8192.0;

/// Whether `multiply`, which takes two square matrices, keeps every bit of both. Each partial sum is exact in `f32`.
fn keeps_every_bit(multiply: impl Fn(Vec<f32>, Vec<f32>) -> Vec<f32>) -> bool {
    let filled = |value| vec![value; SIZE * SIZE];
    let is_exact = |product: Vec<f32>| product == filled(SIZE as f32 * DELICATE);
    is_exact(multiply(filled(DELICATE), filled(1.0))) && is_exact(multiply(filled(1.0), filled(DELICATE)))
}

pub fn is_full_precision(device: &Device) -> bool {
    let tensor = |values| Tensor::<2>::from_data(TensorData::new(values, [SIZE, SIZE]), device);
    keeps_every_bit(|a, b| tensor(a).matmul(tensor(b).transpose()).into_data().try_into_vec().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tf32_is_told_from_f32() {
        let with_mantissa = |bits: u32| {
            let rounded =
                move |value: &f32| f32::from_bits((value.to_bits() + (1 << (23 - bits) >> 1)) & (!0 << (23 - bits)));
            move |a: Vec<f32>, b: Vec<f32>| {
                vec![a.iter().zip(&b).take(SIZE).map(|(a, b)| rounded(a) * rounded(b)).sum(); SIZE * SIZE]
            }
        };
        assert_eq!([23, 10, 7].map(|bits| keeps_every_bit(with_mantissa(bits))), [true, false, false]);
    }
}
