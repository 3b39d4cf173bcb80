//! Decodes one PNG or JPEG file to the picture that a viewer shows.

use std::fmt::Display;
use std::io::Cursor;

use exif::{In, Tag};
use nonvac_core::reading::Parsed;
use png::{BitDepth, Transformations};
use zune_jpeg::JpegDecoder;

use crate::guards::check_images;

/// Values are kept in 256ths of one of the 256 levels, which holds 8-bit and 16-bit files alike.
pub(super) const STEPS_IN_A_LEVEL: u16 = 256;
const WHITE: u16 = 255 * STEPS_IN_A_LEVEL;

/// One or three channels, channel by channel.
pub(super) struct Picture {
    /// Channels, height and width.
    pub shape: [usize; 3],
    /// Each value's level, from 0 to 255.
    pub levels: Vec<u8>,
    /// The steps above each level. It is empty where the levels are the whole picture.
    pub steps: Vec<u8>,
}

/// Pixels as a file stores them.
struct Stored {
    height: usize,
    width: usize,
    /// Grey, grey and alpha, RGB, or RGB and alpha.
    channels: usize,
    /// Pixel by pixel, in steps.
    values: Vec<u16>,
    exif: Option<Vec<u8>>,
}

impl Picture {
    pub fn decode(bytes: &[u8]) -> Parsed<Self> {
        let mut stored = if bytes.starts_with(b"\x89PNG") { decode_png(bytes)? } else { decode_jpeg(bytes)? };
        let pixels = stored.height * stored.width;
        if stored.channels == 0 || pixels == 0 || stored.values.len() != pixels * stored.channels {
            return Err(damaged("its pixels do not fill its size"));
        }
        stored.show_drawing_in_alpha();
        Ok(stored.upright())
    }
}

fn damaged(cause: impl Display) -> String {
    format!("it is not a whole PNG or JPEG image ({cause})")
}

fn in_steps(levels: &[u8]) -> Vec<u16> {
    levels.iter().map(|&level| u16::from(level) * STEPS_IN_A_LEVEL).collect()
}

fn decode_png(bytes: &[u8]) -> Parsed<Stored> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    let (width, height) = (reader.info().width as usize, reader.info().height as usize);
    check_images(1, width.saturating_mul(height))?;
    let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    let frame = reader.next_frame(&mut pixels).map_err(damaged)?;
    // EXIF data may follow the pixels. Damage after them harms nothing else.
    let _ = reader.finish();
    let channels = frame.color_type.samples();
    let values =
        if frame.bit_depth == BitDepth::Sixteen { of_sixteen_bits(&pixels, channels) } else { in_steps(&pixels) };
    let exif = reader.info().exif_metadata.as_deref().map(Vec::from);
    Ok(Stored { height, width, channels, values, exif })
}

/// A picture is cut to whole levels, unless it spans so few that it would be lost, as a 12-bit camera's would.
fn of_sixteen_bits(bytes: &[u8], channels: usize) -> Vec<u16> {
    const FEW_LEVELS: u16 = 16;
    let values: Vec<u16> = bytes.chunks_exact(2).map(|pair| u16::from_be_bytes([pair[0], pair[1]])).collect();
    let colours = || values.chunks(channels).flat_map(|pixel| pixel.iter().take(colour_channels(channels))).copied();
    let span = colours().max().unwrap_or(0) - colours().min().unwrap_or(0);
    // An 8-bit picture becomes a 16-bit one by repeating each byte.
    let was_eight_bits = colours().all(|value| value % 257 == 0);
    if span < FEW_LEVELS * STEPS_IN_A_LEVEL && !was_eight_bits {
        return values;
    }
    values.iter().map(|value| value - value % STEPS_IN_A_LEVEL).collect()
}

fn decode_jpeg(bytes: &[u8]) -> Parsed<Stored> {
    let mut decoder = JpegDecoder::new(Cursor::new(bytes));
    decoder.set_options(decoder.options().set_strict_mode(true));
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().ok_or("it has no size")?;
    check_images(1, width * height)?;
    let values = in_steps(&decoder.decode().map_err(damaged)?);
    let channels = values.len() / (height * width).max(1);
    Ok(Stored { height, width, channels, values, exif: decoder.exif().cloned() })
}

fn colour_channels(channels: usize) -> usize {
    if channels < 3 { 1 } else { 3 }
}

impl Stored {
    /// Transparency is dropped, unless the drawing would go with it, as black ink does on transparent black. Such a
    /// picture is laid on white, or on black if its ink is light.
    fn show_drawing_in_alpha(&mut self) {
        let colours = colour_channels(self.channels);
        if self.channels == colours {
            return;
        }
        let pixels = || self.values.chunks(self.channels).map(|pixel| (&pixel[..colours], pixel[colours]));
        let Some((ground, _)) = pixels().min_by_key(|&(_, alpha)| alpha) else { return };
        let shown = pixels().filter(|&(_, alpha)| alpha > 0).count();
        let shown_like_ground = pixels().filter(|&(colour, alpha)| alpha > 0 && colour == ground).count();
        let has_one_colour = pixels().all(|(colour, _)| colour == ground);
        let is_mostly_ground = 2 * shown <= pixels().count();
        if !(has_one_colour || (is_mostly_ground && 2 * shown_like_ground > shown)) {
            return;
        }
        let is_dark = ground.iter().map(|&value| usize::from(value)).sum::<usize>() < colours * usize::from(WHITE / 2);
        let paper = if is_dark { u64::from(WHITE) } else { 0 };
        for pixel in self.values.chunks_mut(self.channels) {
            let opacity = u64::from(pixel[colours] / STEPS_IN_A_LEVEL);
            for value in pixel[..colours].iter_mut().filter(|_| opacity < 255) {
                let blended = ((u64::from(*value) * opacity + paper * (255 - opacity)) / 255) as u16;
                *value = blended - blended % STEPS_IN_A_LEVEL;
            }
        }
    }

    /// EXIF's orientation, from 1 to 8. Viewers take one that cannot be read for 1, which is upright.
    fn orientation(&self) -> Option<u32> {
        let parsed = exif::Reader::new().continue_on_error(true).read_raw(self.exif.clone()?);
        let exif = parsed.or_else(|error| error.distill_partial_result(|_| {})).ok()?;
        exif.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0)
    }

    fn upright(&self) -> Picture {
        let orientation = self.orientation().unwrap_or(1);
        let is_transposed = matches!(orientation, 5..=8);
        let rows_are_reversed = matches!(orientation, 3 | 4 | 6 | 7);
        let columns_are_reversed = matches!(orientation, 2 | 3 | 7 | 8);
        let (height, width) = if is_transposed { (self.width, self.height) } else { (self.height, self.width) };
        let is_grey = self.channels < 3
            || self.values.chunks(self.channels).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        let channels = if is_grey { 1 } else { 3 };

        let mut levels = Vec::with_capacity(channels * height * width);
        let mut steps = Vec::with_capacity(channels * height * width);
        for channel in 0..channels {
            for y in 0..height {
                for x in 0..width {
                    let (row, column) = if is_transposed { (x, y) } else { (y, x) };
                    let row = if rows_are_reversed { self.height - 1 - row } else { row };
                    let column = if columns_are_reversed { self.width - 1 - column } else { column };
                    let [level, step] =
                        self.values[(row * self.width + column) * self.channels + channel].to_be_bytes();
                    levels.push(level);
                    steps.push(step);
                }
            }
        }
        if steps.iter().all(|&step| step == 0) {
            steps = Vec::new();
        }
        Picture { shape: [channels, height, width], levels, steps }
    }
}
