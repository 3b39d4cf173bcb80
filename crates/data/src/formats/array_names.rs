//! Tells from their names which arrays are features and which are labels, in one file or in a file each.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote, quote_list};

use super::array_columns;
use super::listing::{lower_case_name, unpacked_name};
use super::sheet::words;
use super::split_name::Split;

/// A name that is just one of these, with its split, is taken before any longer one.
const FEATURES: [&str; 4] = ["x", "images", "features", "data"];
const LABELS: [&str; 4] = ["y", "labels", "target", "targets"];
const OTHER_FEATURES: [&str; 17] = [
    "emb",
    "embed",
    "embedding",
    "embeddings",
    "embeds",
    "embs",
    "encodings",
    "feat",
    "feats",
    "feature",
    "inputs",
    "latents",
    "representations",
    "reps",
    "vecs",
    "vectors",
    "xs",
];
const OTHER_LABELS: [&str; 2] = ["label", "ys"];
/// An array with such a word describes the rows or the classes, as `label_names` does.
const ASIDES: [&str; 17] = [
    "classes",
    "dim",
    "filenames",
    "files",
    "idx",
    "index",
    "indices",
    "map",
    "mean",
    "name",
    "names",
    "paths",
    "pred",
    "predicted",
    "std",
    "texts",
    "ids",
];

fn is_feature_word(word: &str) -> bool {
    FEATURES.contains(&word) || OTHER_FEATURES.contains(&word)
}

fn is_label_word(word: &str) -> bool {
    LABELS.contains(&word) || OTHER_LABELS.contains(&word)
}

/// `label_ids` are labels, while other ids are asides.
fn is_aside(words: &[String], are_labels: bool) -> bool {
    words.iter().any(|word| ASIDES.contains(&word.as_str()) && !(are_labels && word == "ids"))
}

/// The arrays of one split in a file.
pub(super) struct Pair {
    pub features: String,
    pub labels: Option<String>,
}

impl Pair {
    /// `split` is `None` for the arrays that are named after no split.
    pub fn among(names: &[String], split: Option<Split>) -> Parsed<Option<Self>> {
        match (array_named(names, split, false)?, array_named(names, split, true)?) {
            (None, Some(labels)) => Err(format!("the labels {} have no features beside them", quote(&labels))),
            (features, labels) => Ok(features.map(|features| Self { features, labels })),
        }
    }

    /// Says which arrays are read, if the file has others that might have been.
    pub fn note(&self, names: &[String]) -> Option<String> {
        let labels = self.labels.as_ref()?;
        let is_plain = |name: &str, are_labels| {
            [None, Some(Split::Train), Some(Split::Test)].iter().any(|&it| is_plainly_named(name, it, are_labels))
        };
        let is_clear = names.len() == 2 || (is_plain(&self.features, false) && is_plain(labels, true));
        (!is_clear).then(|| format!("features from {}, labels from {}", quote(&self.features), quote(labels)))
    }
}

/// The array of labels, or else of features.
pub(super) fn array_named(names: &[String], split: Option<Split>, are_labels: bool) -> Parsed<Option<String>> {
    let mut found: Vec<&String> = names.iter().filter(|name| is_plainly_named(name, split, are_labels)).collect();
    if found.is_empty() {
        found = names.iter().filter(|name| is_loosely_named(name, split, are_labels)).collect();
    }
    match found[..] {
        [] => Ok(None),
        [name] => Ok(Some(name.clone())),
        _ => Err(format!("the arrays {} are ambiguous. Keep one", quote_list(found))),
    }
}

/// Such as `x`, `x_train` or `TestLabels`.
fn is_plainly_named(name: &str, split: Option<Split>, are_labels: bool) -> bool {
    let split = match split {
        None => "",
        Some(Split::Train) => "train",
        Some(Split::Validation) => "val",
        Some(Split::Test) => "test",
    };
    let name = name.to_lowercase().replace(['_', '-'], "");
    let known = if are_labels { LABELS } else { FEATURES };
    name.strip_prefix(split).or(name.strip_suffix(split)).is_some_and(|word| known.contains(&word))
}

/// Such as `image_embeddings`, `train_feats` or `label_list`.
fn is_loosely_named(name: &str, split: Option<Split>, are_labels: bool) -> bool {
    if name.starts_with(array_columns::PREFIX) {
        return false;
    }
    let words = words(name);
    let has_label_word = words.iter().any(|word| is_label_word(word));
    let has_feature_word = words.iter().any(|word| is_feature_word(word));
    let is_of_the_kind = if are_labels { has_label_word } else { has_feature_word && !has_label_word };
    is_of_the_kind && !is_aside(&words, are_labels) && words.iter().find_map(|word| Split::named(word)) == split
}

/// What a name such as `kmnist-train-imgs.npz` or `y_test.npy` says.
#[derive(Clone)]
pub(super) struct ArrayFile {
    pub path: PathBuf,
    /// The rest of the name, which tells apart the sets in one folder.
    pub set: Vec<String>,
    named_split: Option<Split>,
    pub are_labels: bool,
}

impl ArrayFile {
    pub fn of(path: &Path) -> Self {
        let mut file = Self { path: path.into(), set: Vec::new(), named_split: None, are_labels: false };
        for word in unpacked_name(path).split(|letter: char| !letter.is_alphanumeric()).flat_map(unglued) {
            match word {
                "" | "npy" | "npz" | "safetensors" | "image" | "img" | "imgs" | "inputs" => {}
                _ if is_label_word(word) => file.are_labels = true,
                _ if FEATURES.contains(&word) => {}
                _ => match Split::named(word) {
                    // `train_val` is no training set.
                    Some(split) => file.named_split = file.named_split.max(Some(split)),
                    None => file.set.push(word.into()),
                },
            }
        }
        file
    }

    pub fn split(&self) -> Split {
        self.named_split.unwrap_or(Split::Train)
    }
}

/// The two words of a name such as `Xtrain`. Any other word comes with an empty one.
fn unglued(word: &str) -> [&str; 2] {
    for split in ["train", "test"] {
        if let Some(kind @ ("x" | "y")) = word.strip_prefix(split).or(word.strip_suffix(split)) {
            return [split, kind];
        }
    }
    [word, ""]
}

/// The files of arrays in one folder.
pub(super) struct ArrayFiles(Vec<ArrayFile>);

impl ArrayFiles {
    pub fn among(paths: &[PathBuf]) -> Self {
        let holds_arrays = |path: &&PathBuf| {
            let name = unpacked_name(path);
            // Other safetensors files hold weights.
            let is_telling =
                |word: &String| is_feature_word(word) || is_label_word(word) || Split::named(word).is_some();
            let holds_rows = name.ends_with(".safetensors") && words(&name).iter().any(is_telling);
            name.ends_with(".npy") || name.ends_with(".npz") || holds_rows
        };
        Self(paths.iter().filter(holds_arrays).map(|path| ArrayFile::of(path)).collect())
    }

    /// The files that may hold training or test features. Asides count only if there is no other.
    pub fn features(&self) -> Vec<&ArrayFile> {
        let mut files: Vec<&ArrayFile> = self.0.iter().collect();
        files.retain(|file| !file.are_labels && file.split() != Split::Validation);
        if files.iter().any(|file| !is_aside(&file.set, false)) {
            files.retain(|file| !is_aside(&file.set, false));
        }
        files
    }

    /// The features of the same set as `file`, in this split.
    pub fn features_like(&self, file: &ArrayFile, split: Split) -> Result<Option<&ArrayFile>, DataError> {
        self.only(|other| !other.are_labels && other.set == file.set && other.split() == split)
    }

    /// The labels of the same set, or else those with a shorter name, as `train_labels` is beside `train_clip_feats`.
    pub fn labels_of(&self, features: &ArrayFile) -> Result<Option<&ArrayFile>, DataError> {
        let is_of_its_split = |file: &ArrayFile| file.split() == features.split();
        if let Some(labels) = self.only(|file| file.are_labels && is_of_its_split(file) && file.set == features.set)? {
            return Ok(Some(labels));
        }
        let has_no_rival = self.features().into_iter().filter(|file| is_of_its_split(file)).count() <= 1;
        self.only(|labels| {
            let is_shorter = labels.set.iter().all(|word| features.set.contains(word));
            let both_name_the_split = labels.named_split.is_some() && features.named_split.is_some();
            let adds_no_set = features.set.iter().all(|word| labels.set.contains(word) || is_feature_word(word));
            let belongs_to_it = is_shorter && (both_name_the_split || adds_no_set || has_no_rival);
            labels.are_labels && is_of_its_split(labels) && belongs_to_it
        })
    }

    fn only(&self, is_wanted: impl Fn(&ArrayFile) -> bool) -> Result<Option<&ArrayFile>, DataError> {
        let mut files = self.0.iter().filter(|file| is_wanted(file));
        match (files.next(), files.next()) {
            (Some(first), Some(second)) => {
                let cause = format!("it and {} are ambiguous. Move one away", quote(&lower_case_name(&first.path)));
                Err(cause).in_file(&second.path)
            }
            (only, _) => Ok(only),
        }
    }
}
