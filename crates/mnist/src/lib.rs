//! MNIST, by Yann LeCun, Corinna Cortes and Christopher Burges, under
//! [CC BY-SA 3.0](https://creativecommons.org/licenses/by-sa/3.0/).

#![deny(missing_docs)]

use std::{io, thread};

use zstd::zstd_safe::{find_frame_compressed_size, get_error_name, get_frame_content_size};

/// One frame a file, so that each unpacks straight into a buffer of its own.
static FRAMES: &[u8] = include_bytes!("../data/mnist.zst");

/// The four IDX files: training images, training labels, test images and test labels.
pub fn idx_files() -> io::Result<[Vec<u8>; 4]> {
    let mut rest = FRAMES;
    let mut frames = [rest; 4];
    for frame in &mut frames {
        let length = find_frame_compressed_size(rest).map_err(|code| io::Error::other(get_error_name(code)))?;
        (*frame, rest) = rest.split_at(length);
    }
    let [a, b, c, d] = thread::scope(|scope| {
        frames.map(|frame| scope.spawn(move || unpack(frame))).map(|job| job.join().expect("unpacking does not panic"))
    });
    Ok([a?, b?, c?, d?])
}

fn unpack(frame: &[u8]) -> io::Result<Vec<u8>> {
    let size = get_frame_content_size(frame).ok().flatten().ok_or(io::ErrorKind::InvalidData)?;
    zstd::bulk::decompress(frame, size as usize)
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    #[test]
    fn the_label_files_are_the_published_ones_and_the_crate_fits_the_registry() {
        let [images, labels, test_images, test_labels] = super::idx_files().unwrap();
        assert_eq!([images.len(), test_images.len()], [16 + 60_000 * 784, 16 + 10_000 * 784]);
        assert!(format!("{:x}", Sha256::digest(labels)).starts_with("65a50cbbf4e906d7"));
        assert!(format!("{:x}", Sha256::digest(test_labels)).starts_with("ff7bcfd416de3373"));
        assert!(super::FRAMES.len() < 9_950_000);
    }
}
