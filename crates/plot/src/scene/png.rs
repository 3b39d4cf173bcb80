//! Small, smooth PNG files. plotters draws jagged lines, so it draws large and we average blocks of 2 × 2 pixels.

use std::collections::HashMap;

use png::{BitDepth, ColorType, Compression, Encoder, EncodingError, Filter};

type Rgb = [u8; 3];

const WHITE: Rgb = [255; 3];
const MOST_TINTS: usize = 12;
/// Blank paper is skipped this many input bytes at a time.
const STRIDE: usize = 6 * 16;

/// Encodes RGB `pixels` at half their width and height, which are even, with a palette of tints of `inks`.
pub(super) fn encode_halved(pixels: &[u8], width: u32, inks: &[Rgb]) -> Result<Vec<u8>, EncodingError> {
    let palette = palette(inks);
    let mut known: HashMap<Rgb, u8> = HashMap::new();
    let mut last = (WHITE, 0);
    let row = 3 * width as usize;
    let mut indices = vec![0; pixels.len() / 12];
    for (rows, out) in pixels.chunks(2 * row).zip(indices.chunks_mut(width as usize / 2)) {
        let (upper, lower) = rows.split_at(row);
        for ((upper, lower), out) in upper.chunks(STRIDE).zip(lower.chunks(STRIDE)).zip(out.chunks_mut(STRIDE / 6)) {
            if upper == [255; STRIDE] && lower == upper {
                continue;
            }
            for (index, out) in out.iter_mut().enumerate() {
                let mean = |at: usize| {
                    ((upper[at] as u16 + upper[at + 3] as u16 + lower[at] as u16 + lower[at + 3] as u16) / 4) as u8
                };
                let colour = [mean(6 * index), mean(6 * index + 1), mean(6 * index + 2)];
                if colour != last.0 {
                    last = (colour, *known.entry(colour).or_insert_with(|| nearest(&palette, colour)));
                }
                *out = last.1;
            }
        }
    }

    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width / 2, (pixels.len() / row / 2) as u32);
    encoder.set_color(ColorType::Indexed);
    encoder.set_depth(BitDepth::Eight);
    encoder.set_palette(palette.concat());
    encoder.set_compression(Compression::Balanced);
    encoder.set_filter(Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&indices)?;
    writer.finish()?;
    Ok(file)
}

/// White first, then each ink mixed with ever less white.
fn palette(inks: &[Rgb]) -> Vec<Rgb> {
    let tints = MOST_TINTS.min(255 / inks.len().max(1));
    let tint = |ink: Rgb, step: usize| ink.map(|channel| 255 - (usize::from(255 - channel) * step / tints) as u8);
    std::iter::once(WHITE).chain(inks.iter().flat_map(|&ink| (1..=tints).map(move |step| tint(ink, step)))).collect()
}

fn nearest(palette: &[Rgb], colour: Rgb) -> u8 {
    let distance = |other: Rgb| (0..3).map(|i| u32::from(other[i].abs_diff(colour[i])).pow(2)).sum::<u32>();
    (0..palette.len()).min_by_key(|&index| distance(palette[index])).unwrap_or(0) as u8
}
