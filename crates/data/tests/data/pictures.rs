//! One image's pixels: orientation, 16 bits, transparency, and the place of the channels.

use nonvac_data::{Source, check_axes, read_inputs_keeping};
use png::ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
use png::{BitDepth, Encoder, Info};

use crate::files::*;
use crate::images::{jpeg, png, write_classes};
use crate::tables::{plain_task, rows};

fn row_of(picture: &[u8]) -> Vec<f64> {
    let folder = Folder::new();
    write_classes(&folder, "", |_| picture.to_vec());
    rows(plain_task(read(&source(folder.path())).unwrap(), false).train().inputs()).remove(0)
}

fn png_with(mut info: Info, width: u32, height: u32, bytes: &[u8]) -> Vec<u8> {
    (info.width, info.height, info.color_type) = (width, height, Grayscale);
    let mut file = Vec::new();
    Encoder::with_info(&mut file, info).unwrap().write_header().unwrap().write_image_data(bytes).unwrap();
    file
}

fn exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], &[0; 6]].concat()
}

#[test]
fn every_exif_orientation_is_turned_upright() {
    // How a file of each orientation stores the rows 1 2 3 and 4 5 6.
    let stored = [
        [1, 2, 3, 4, 5, 6],
        [3, 2, 1, 6, 5, 4],
        [6, 5, 4, 3, 2, 1],
        [4, 5, 6, 1, 2, 3],
        [1, 4, 2, 5, 3, 6],
        [3, 6, 2, 5, 1, 4],
        [6, 3, 5, 2, 4, 1],
        [4, 1, 5, 2, 6, 3],
    ];
    for (orientation, pixels) in (1..).zip(stored) {
        let mut info = Info::default();
        info.exif_metadata = Some(exif(orientation).into());
        let (width, height) = if orientation < 5 { (3, 2) } else { (2, 3) };
        assert_eq!(row_of(&png_with(info, width, height, &pixels)), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0], "{orientation}");
    }
}

#[test]
fn a_jpeg_is_turned_too() {
    let mut narrow = jpeg();
    let frame = narrow.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    narrow[frame + 8] = 4;
    let body = [&b"Exif\0\0"[..], &exif(6)].concat();
    let turned = [&narrow[..2], &[0xff, 0xe1, 0, body.len() as u8 + 2], &body, &narrow[2..]].concat();
    for (file, axes) in [(narrow, [1, 8, 4]), (turned, [1, 4, 8])] {
        let folder = Folder::new();
        write_classes(&folder, "", |_| file.clone());
        assert_eq!(read(&source(folder.path())).unwrap().facts().axes, axes);
    }
}

#[test]
fn sixteen_bits_keep_a_faint_picture_on_the_scale_of_the_others() {
    let row = |values: [u16; 2]| {
        let mut info = Info::default();
        info.bit_depth = BitDepth::Sixteen;
        row_of(&png_with(info, 2, 1, &encode(&values, u16::to_be_bytes)))
    };
    assert_eq!(row([64, 192]), [0.25, 0.75]);
    assert_eq!(row([32_768, 32_896]), [128.0, 128.5]);
    assert_eq!(row([300, 65_535]), [1.0, 255.0]);
    assert_eq!(row([257, 514]), [1.0, 2.0]);
}

#[test]
fn a_drawing_in_the_alpha_channel_is_shown() {
    assert_eq!(row_of(&png(3, Rgba, &[0, 0, 0, 0, 0, 0, 0, 55, 0, 0, 0, 255])), [255.0, 200.0, 0.0]);
    assert_eq!(row_of(&png(2, GrayscaleAlpha, &[255, 0, 255, 55])), [0.0, 55.0]);
    assert_eq!(row_of(&png(2, GrayscaleAlpha, &[0, 0, 90, 255])), [0.0, 90.0]);
}

#[test]
fn images_get_their_channels_where_the_training_rows_have_them() {
    let (sample, folder) = (Sample::bytes(30, 6, 1), Folder::new());
    let array = |shape: &[usize]| npz(&[("x", npy("|u1", shape, &sample.pixels())), ("y", sample.npy_labels())]);
    let last = source(folder.write("last.npz", array(&[30, 1, 2, 3])));
    folder.write("new/0/a.png", png(2, Rgb, &[1, 2, 3, 4, 5, 6]));
    let (data, new) = (read(&last).unwrap(), folder.path().join("new"));
    let task = plain_task(data.clone(), false);
    let read_new = |axes: &[usize]| read_inputs_keeping(&new, data.layout(), task.preprocessing(), Some(axes), &[]);
    assert_eq!(rows(&read_new(&[1, 2, 3]).unwrap().inputs), [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]]);
    assert_eq!(rows(&read_new(&[3, 1, 2]).unwrap().inputs), [[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]]);
    assert_mentions(read_new(&[]).unwrap_err(), &["[3, 1, 2] or [1, 2, 3]"]);

    assert!(read(&Source { test: Some(new.clone()), ..last.clone() }).is_ok());
    let first = Some(folder.write("first.npz", array(&[30, 3, 1, 2])));
    assert_mentions(read(&Source { test: first, ..last }).unwrap_err(), &["first.npz", "[3, 1, 2]", "[1, 2, 3]"]);
    for alike in [&[][..], &[8, 8], &[1, 8, 8], &[8, 8, 1]] {
        assert_eq!(check_axes(alike, &[8, 8]), Ok(()));
    }
    assert!(check_axes(&[4, 16], &[16, 4]).is_err());
}
