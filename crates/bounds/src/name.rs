//! The names of bounds, measures and models from outside nonvac.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// The name of an outside bound, or of a measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OutsideName(&'static str);

impl OutsideName {
    /// Refuses what [`check_name`] does.
    pub fn new(name: &str) -> Result<Self, String> {
        // Each name is allocated once and never freed, so that a `Kind` stays `Copy`.
        static KNOWN: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        check_name(name)?;
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let name = known.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
        known.insert(name);
        Ok(Self(name))
    }

    /// The name.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// Refuses a name for a bound, a measure or a model that could not stand as it is in a key, a column or a file's name.
pub fn check_name(name: &str) -> Result<(), String> {
    let is_plain = |letter: char| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_');
    let is_word = name.starts_with(|first: char| first.is_ascii_lowercase()) && name.chars().all(is_plain);
    if is_word && name.len() <= 32 {
        return Ok(());
    }
    Err(format!("the name {name:?} must start with a-z, and have at most 32 characters from a-z, 0-9, - and _"))
}
