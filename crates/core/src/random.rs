//! Seeded draws for shuffles, samples and relabelling.
//!
//! The generator is SHA-256 in counter mode, so no update of a dependency can change a split.

use sha2::{Digest, Sha256};

/// Block `n` is SHA-256(purpose, seed, n), with little-endian 64-bit numbers going in and coming out.
pub(crate) struct Stream {
    keyed: Sha256,
    block: [u8; 32],
    drawn: u64,
}

impl Stream {
    pub fn new(purpose: &str, seed: u64) -> Self {
        Self { keyed: Sha256::new_with_prefix(purpose).chain_update(seed.to_le_bytes()), block: [0; 32], drawn: 0 }
    }

    fn word(&mut self) -> u64 {
        let position = (self.drawn % 4) as usize;
        if position == 0 {
            self.block = self.keyed.clone().chain_update((self.drawn / 4).to_le_bytes()).finalize().into();
        }
        self.drawn += 1;
        u64::from_le_bytes(self.block.as_chunks().0[position])
    }

    /// Exactly uniform on `0..count`: words from the last, incomplete cycle are rejected.
    pub fn below(&mut self, count: usize) -> usize {
        let count = count as u64;
        loop {
            let word = self.word();
            if word < u64::MAX - u64::MAX % count {
                return (word % count) as usize;
            }
        }
    }

    fn happens(&mut self, probability: f64) -> bool {
        ((self.word() >> 11) as f64) < probability * (1u64 << 53) as f64
    }
}

/// The order in which a data set's rows are shuffled.
pub(crate) fn permutation(rows: usize, seed: u64) -> Vec<u32> {
    shuffled(rows, Stream::new("shuffle", seed))
}

/// A uniform permutation of `0..rows` for one epoch, from the seed and the epoch alone.
pub fn epoch_order(rows: usize, seed: u64, epoch: u32) -> Vec<u32> {
    shuffled(rows, Stream::new(&format!("epoch {epoch:010}"), seed))
}

/// `count` independent, uniform draws from `0..among`, which `purpose` and `seed` alone decide. `among` is above 0.
pub fn draw_with_replacement(among: usize, count: usize, purpose: &str, seed: u64) -> Vec<u32> {
    let mut stream = Stream::new(&format!("draws for {purpose}"), seed);
    (0..count).map(|_| stream.below(among) as u32).collect()
}

/// Marks a uniformly random subset of `count` among `rows`.
pub(crate) fn subset(rows: usize, count: usize, seed: u64) -> Vec<bool> {
    shuffled(rows, Stream::new("held out", seed)).into_iter().map(|rank| (rank as usize) < count).collect()
}

/// A uniform permutation of `0..rows`, by Fisher and Yates.
pub(crate) fn shuffled(rows: usize, mut stream: Stream) -> Vec<u32> {
    let mut order: Vec<u32> = (0..rows as u32).collect();
    for last in (1..rows).rev() {
        order.swap(last, stream.below(last + 1));
    }
    order
}

/// Redraws each label independently with `probability`, uniformly over all classes, its own included.
pub(crate) fn relabel(labels: &mut [u32], probability: f64, classes: usize, mut stream: Stream) {
    if probability > 0.0 {
        for label in labels {
            // Both draws are always made, so the rows redrawn at a low probability are redrawn alike at a higher one.
            let (chosen, class) = (stream.happens(probability), stream.below(classes));
            if chosen {
                *label = class as u32;
            }
        }
    }
}
