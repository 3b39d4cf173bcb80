//! Reads from an image's name what it is a picture of: the original that it is a copy of, or a patient.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::tree::ImageFile;

/// What tools and people add to the name of a copy.
const MARKS: &str = "aug|augment|augmented|augmentation|copy|flip|flipped|fliplr|flipud|hflip|vflip|mirror|mirrored|rot|\
                     rotate|rotated|rotation|crop|cropped|zoom|zoomed|shift|shifted|shear|blur|blurred|noise|noisy|bright|\
                     brightness|contrast|jitter|orig|original";
/// Words with which cameras and downloads start the names of unrelated pictures.
const GENERIC: [&str; 14] = [
    "download",
    "dsc",
    "dscf",
    "dscn",
    "file",
    "frame",
    "image",
    "images",
    "img",
    "photo",
    "pic",
    "picture",
    "pxl",
    "screenshot",
];
/// Fewer different words at the starts of names are kinds of thing, not people.
const LEAST_WORD_IDS: usize = 10;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Roboflow's `_png.rf.HASH`, and Augmentor's `.png_HASH`.
static EXPORT_SUFFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"([_.](png|jpe?g|bmp|tiff?|webp))?\.rf\.[0-9a-z]+.*$|\.(png|jpe?g)([-_. ].*)?$"));
static MARK_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^(\D*_original_|(copy of |({MARKS})\d*[-_ ])+)")));
static MARK_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?:(\d)|[-_ .(]+)(?:{MARKS})(?:[^a-z].*)?$")));
/// A word with a digit in it.
static NUMBERED_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z]*\d[a-z\d]*\)?"));
/// The start of a camera's name for a picture, whose first number is a date.
static DATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\D*(19|20)\d\d[-_.]?(0[1-9]|1[0-2])[-_.]?[0-3]\d(\D|$)"));

/// An image's name in lower case, without its ending and without the marks of a copy.
pub(super) fn original(file: &ImageFile) -> String {
    let stem = file.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut name = EXPORT_SUFFIX.replace(&stem, "").into_owned();
    name = MARK_BEFORE.replace(&name, "").into_owned();
    // In `corn_crop_12`, the number is all that tells pictures apart.
    let cut = MARK_AFTER.replace(&name, "$1");
    let is_counted = name.ends_with(char::is_numeric) && !name.contains("aug") && !name.contains("copy");
    if cut.contains(char::is_numeric) || !is_counted {
        name = cut.into_owned();
    }
    if name.trim().is_empty() { stem } else { name }
}

/// How much of a name is the id. The training images decide it, so that test images are grouped alike.
#[derive(Clone, Copy)]
pub(crate) struct IdRule {
    /// Whether the words before the first number are the id, as in `ada_lovelace_3`.
    by_words: bool,
    /// How many numbers at the start only name the class, as the first does in `n01440764_18`.
    class_numbers: usize,
}

impl IdRule {
    pub fn of(files: &[ImageFile]) -> Self {
        let originals: Vec<String> = files.iter().map(original).collect();
        let by_class = |start: &dyn Fn(&str) -> Option<String>| {
            let mut starts: BTreeMap<_, BTreeMap<String, BTreeSet<&String>>> = BTreeMap::new();
            for (file, name) in files.iter().zip(&originals) {
                if let Some(start) = start(name) {
                    starts.entry(file.folders.first()).or_default().entry(start).or_default().insert(name);
                }
            }
            starts
        };

        // A class with one such start is only named in its files, as in `dog_12`.
        let words = by_class(&|name| leading_words(name).map(String::from));
        let shared = words.values().filter(|starts| starts.len() > 1).flatten().filter(|(_, names)| names.len() > 1);
        let by_words = shared.map(|(start, _)| start).collect::<BTreeSet<_>>().len() >= LEAST_WORD_IDS;

        let names_the_class = |number: &usize| {
            let starts = by_class(&|name| Some(up_to_number(name, *number).into()));
            starts.values().all(|starts| starts.len() == 1)
        };
        Self { by_words, class_numbers: (0..3).take_while(names_the_class).count() }
    }

    pub fn id(self, file: &ImageFile) -> String {
        let name = original(file);
        let words = leading_words(&name).filter(|_| self.by_words);
        words.unwrap_or_else(|| up_to_number(&name, self.class_numbers)).to_owned()
    }
}

/// The words before a name's first number, unless they are a camera's.
fn leading_words(name: &str) -> Option<&str> {
    let words = name[..NUMBERED_WORD.find(name)?.start()].trim_end_matches(['-', '_', ' ', '.', '(']);
    (!words.is_empty() && !GENERIC.contains(&words)).then_some(words)
}

/// A name up to the word with its first number, or a later one after `skipped` others. A date and time stay whole.
fn up_to_number(name: &str, skipped: usize) -> &str {
    match NUMBERED_WORD.find_iter(name).nth(skipped) {
        Some(word) if !DATED.is_match(name) => &name[..word.end()],
        _ => name,
    }
}
