//! The crate's error, and helpers that keep a file's text harmless in messages.

use std::path::{Path, PathBuf};

/// Why data could not be read or used. The message names the file, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// A file or folder is missing, damaged or ambiguous.
    #[error("{}: {cause}", show(path))]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The place in it, and what is wrong there.
        cause: String,
    },
    /// The values or the settings cannot give a certificate.
    #[error("{0}")]
    Unusable(String),
    /// A named set could not be downloaded.
    #[error("cannot download {}: {cause}", printable(url))]
    Download {
        /// The file's address.
        url: String,
        /// What went wrong, and what to try.
        cause: String,
    },
}

/// What parsers return: they know the place and the cause, and their caller adds the file.
pub type Parsed<T> = Result<T, String>;

pub trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, DataError>;
}

impl<T, E: ToString> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, DataError> {
        self.map_err(|cause| DataError::File { path: path.to_owned(), cause: printable(&cause.to_string()) })
    }
}

pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        match character {
            '\\' | '"' | '\'' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown
}

pub fn show(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// A user's text in quotes, cut short and with control characters escaped.
pub fn quote(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!("\"{}{}\"", printable(&start), if start.len() < text.len() { "..." } else { "" })
}

/// The first few of `names`, quoted.
pub fn quote_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 10;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| quote(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
