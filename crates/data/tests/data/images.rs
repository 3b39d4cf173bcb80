//! Folders of pictures, and the shape of an image in each format.

use png::ColorType::{self, Grayscale, Rgb, Rgba};

use crate::files::*;
use crate::tables::{plain_task, rows};

pub fn png(width: u32, colour: ColorType, pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, (pixels.len() / colour.samples()) as u32 / width);
    encoder.set_color(colour);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    file
}

/// A grey baseline JPEG of 8 × 8 pixels that are all 144. Its one block has a mean of 128 + 1 × 128 / 8.
pub fn jpeg() -> Vec<u8> {
    let segment = |marker: u8, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    let one_code = |class: u8, symbol: u8| segment(0xc4, &[&[class, 1][..], &[0; 15], &[symbol]].concat());
    let parts = [
        vec![0xff, 0xd8],
        segment(0xdb, &[&[0][..], &[128; 64]].concat()),
        segment(0xc0, &[8, 0, 8, 0, 8, 1, 1, 0x11, 0]),
        one_code(0x00, 1),
        one_code(0x10, 0),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        vec![0b0101_1111, 0xff, 0xd9],
    ];
    parts.concat()
}

/// Thirty pictures in two classes, in the folder `part`.
pub fn write_classes(folder: &Folder, part: &str, picture: impl Fn(u8) -> Vec<u8>) {
    for index in 0..30 {
        folder.write(&format!("{part}{}/{index:02}.PNG", ["1.1", "1.10"][usize::from(index >= 15)]), picture(index));
    }
}

#[test]
fn pictures_are_read_channel_by_channel_with_their_folders_as_classes() {
    let folder = Folder::new();
    write_classes(&folder, "train/", |index| match index {
        0 => png(2, Grayscale, &[7, 8]),
        1 => png(2, Rgba, &[1, 2, 3, 99, 4, 5, 6, 99]),
        _ => png(2, Rgb, &[index, 2, 3, 4, 5, 6]),
    });
    write_classes(&folder, "test/", |index| png(2, Grayscale, &[index, 0]));
    folder.write("train/1.1/Thumbs.db", "x");
    folder.write("train/1.1/.DS_Store", "x");
    let data = read(&source(folder.path())).unwrap();
    assert_eq!((data.facts().axes, data.facts().test_rows), (vec![3, 1, 2], 30));
    assert_eq!(data.class_names(), ["1.1", "1.10"]);
    let train = plain_task(data, false).train();
    let expected = [[7, 8, 7, 8, 7, 8], [1, 4, 2, 5, 3, 6], [2, 4, 2, 5, 3, 6]];
    assert_eq!(rows(train.inputs())[..3], expected.map(|row| row.map(f64::from)));
    assert_eq!(train.labels()[14..16], [0, 1]);
}

#[test]
fn the_content_tells_jpeg_from_png() {
    let folder = Folder::new();
    write_classes(&folder, "", |index| if index == 0 { jpeg() } else { png(8, Grayscale, &[index; 64]) });
    let data = read(&source(folder.path())).unwrap();
    assert_eq!(data.facts().axes, [1, 8, 8]);
    assert_eq!(rows(plain_task(data, false).train().inputs())[..2], [[144.0; 64], [1.0; 64]]);
}

#[test]
fn a_file_that_does_not_fit_is_named() {
    let whole = png(2, Grayscale, &[1, 2]);
    for (name, content, cause) in [
        ("1.1/tall.png", png(1, Grayscale, &[1, 2]), "1 × 2"),
        ("1.1/cut.png", whole[..whole.len() - 20].to_vec(), "not a whole"),
        ("1.1/cut.jpg", jpeg()[..100].to_vec(), "not a whole"),
        ("1.1/other.gif", b"GIF89a".to_vec(), "no PNG or JPEG"),
        ("loose.png", whole.clone(), "no class's folder"),
    ] {
        let folder = Folder::new();
        write_classes(&folder, "", |_| whole.clone());
        folder.write(name, content);
        assert_mentions(read(&source(folder.path())).unwrap_err(), &[name.rsplit('/').next().unwrap(), cause]);
    }
}

#[test]
fn arrays_idx_and_batches_keep_their_axes() {
    let (sample, folder) = (Sample::bytes(30, 3072, 1), Folder::new());
    folder.write("images", sample.idx_images());
    folder.write("labels", sample.idx_labels());
    let array = npz(&[("x", npy("|u1", &[30, 32, 32, 3], &sample.pixels())), ("y", sample.npy_labels())]);
    assert_eq!(read(&source(folder.path())).unwrap().facts().axes, [2, 1536]);
    assert_eq!(read_content(array).unwrap().facts().axes, [32, 32, 3]);
    assert_eq!(read_content(sample.cifar()).unwrap().facts().axes, [3, 32, 32]);
}
