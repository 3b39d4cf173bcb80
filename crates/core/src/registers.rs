//! A step that keeps plain arithmetic fast after a product of matrices.

/// faer's products leave the upper halves of the vector registers in use. Until those are cleared, each plain
/// floating-point instruction waits for the last one on its register, and the loops that follow run several times slower.
pub fn clear_wide_registers() {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        simd.avx._mm256_zeroupper();
    }
}
