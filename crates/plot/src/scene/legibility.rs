//! Text that a PNG or a PDF cannot show. Both set letters one by one, from left to right, in the embedded font.
//! An SVG leaves its text to the viewer.

use ab_glyph::Font as _;

use super::font::FACE;
use super::{Mark, Scene};

const MOST_EXAMPLES: usize = 3;

impl Scene {
    /// A clause for each way in which text comes out wrong, with some of the words that do.
    pub fn text_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        if let Some(words) = self.words_with(|letter| is_right_to_left(letter) && !is_missing(letter)) {
            faults.push(format!("right-to-left text is drawn backwards ({words})"));
        }
        if let Some(words) = self.words_with(is_missing) {
            faults.push(format!("letters that the font lacks are drawn as boxes ({words})"));
        }
        faults
    }

    fn words_with(&self, is_wrong: impl Fn(char) -> bool) -> Option<String> {
        let mut words: Vec<String> = Vec::new();
        for shape in &self.marks {
            let Mark::Text(label) = shape else { continue };
            for word in label.text.split(' ').filter(|word| word.chars().any(&is_wrong)) {
                let quoted = format!("\"{word}\"");
                if !words.contains(&quoted) {
                    words.push(quoted);
                }
            }
        }
        if words.len() > MOST_EXAMPLES {
            words.truncate(MOST_EXAMPLES);
            words.push("and more".to_owned());
        }
        (!words.is_empty()).then(|| words.join(", "))
    }
}

fn is_missing(letter: char) -> bool {
    FACE.glyph_id(letter).0 == 0
}

/// The blocks that Unicode sets aside for Hebrew, Arabic and the other scripts that run from right to left.
fn is_right_to_left(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0x590..=0x8ff | 0xfb1d..=0xfdff | 0xfe70..=0xfefc | 0x1_0800..=0x1_0fff | 0x1_e800..=0x1_efff
    )
}
