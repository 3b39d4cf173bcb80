//! The embedded font: measuring, wrapping and shortening text.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef};
use plotters::style::{FontStyle, RGBColor, register_font};

/// A viewer without DejaVu falls back to fonts that are no wider, so SVG text still fits.
pub(super) const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";

pub(super) static FACE: LazyLock<FontRef<'static>> = LazyLock::new(|| {
    let bytes = dejavu::sans::regular();
    assert!(register_font(FAMILY, FontStyle::Normal, bytes).is_ok(), "the embedded font is valid");
    FontRef::try_from_slice(bytes).expect("the embedded font is valid")
});

/// Makes the font known to plotters, and returns its height in ems.
pub(super) fn register() -> f64 {
    ems(FACE.height_unscaled())
}

pub(super) fn ems(font_units: f32) -> f64 {
    f64::from(font_units) / f64::from(FACE.units_per_em().expect("the embedded font states its em"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Font {
    /// The em, in CSS pixels.
    pub size: f64,
    pub colour: RGBColor,
}

impl Font {
    pub fn line_height(self) -> f64 {
        1.3 * self.size
    }

    pub fn width(self, text: &str) -> f64 {
        text.chars().map(|letter| self.advance(letter)).sum()
    }

    pub(super) fn advance(self, letter: char) -> f64 {
        self.size * ems(FACE.h_advance_unscaled(FACE.glyph_id(letter)))
    }

    /// The blank to the left of a letter's ink.
    pub(super) fn bearing(self, letter: char) -> f64 {
        self.size * ems(FACE.h_side_bearing_unscaled(FACE.glyph_id(letter)))
    }

    /// Cuts the middle out of text that is wider than `room`. Paths differ most at their ends.
    pub fn shorten(self, text: &str, room: f64) -> String {
        if self.width(text) <= room {
            return text.to_owned();
        }
        let room = room - self.advance('…');
        let head: String = self.take(text.chars(), 0.35 * room).into_iter().collect();
        let tail: String = self.take(text.chars().rev(), 0.65 * room).into_iter().rev().collect();
        format!("{head}…{tail}")
    }

    /// Breaks text into at most `most` lines that fit `room`. What does not fit is shortened.
    pub fn wrap(self, text: &str, room: f64, most: usize) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_ascii_whitespace().map(nonvac_report::labels::printable) {
            for (index, piece) in self.pieces(&word, room).into_iter().enumerate() {
                let space = if index == 0 { " " } else { "" };
                let is_last = lines.len() >= most;
                match lines.last_mut() {
                    Some(line) if is_last || self.width(line) + self.width(space) + self.width(piece) <= room => {
                        line.extend([space, piece]);
                    }
                    _ => lines.push(piece.to_owned()),
                }
            }
        }
        lines.iter().map(|line| self.shorten(line, room)).collect()
    }

    /// A word in pieces that each fit `room`. A path breaks after a folder where it can.
    fn pieces(self, mut word: &str, room: f64) -> Vec<&str> {
        let mut pieces = Vec::new();
        while self.width(word) > room {
            let fitting: String = self.take(word.chars(), room).into_iter().collect();
            let end = fitting.rfind('/').map_or(fitting.len(), |slash| slash + 1);
            if end == 0 {
                break;
            }
            pieces.push(&word[..end]);
            word = &word[end..];
        }
        pieces.push(word);
        pieces
    }

    fn take(self, letters: impl Iterator<Item = char>, mut room: f64) -> Vec<char> {
        letters
            .take_while(|&letter| {
                room -= self.advance(letter);
                room >= 0.0
            })
            .collect()
    }
}
