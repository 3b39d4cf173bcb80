//! What a verifier may ask the product to train again.

/// Which net to train again.
#[derive(Clone, Copy, Debug)]
pub enum Retrain<'a> {
    /// The seed's initialisation.
    Init,
    /// A candidate prior.
    Prefix {
        /// Its epochs on the prefix.
        epochs: u32,
    },
    /// A scout or a twin.
    Weighted {
        /// One for each training row.
        weights: &'a [f32],
        /// T.
        epochs: u32,
    },
}
