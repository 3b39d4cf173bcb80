//! The words by which files and folders are named after a split.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Split {
    Train,
    Validation,
    Test,
}

impl Split {
    /// `word` is in lower case.
    pub fn named(word: &str) -> Option<Self> {
        match word.trim_end_matches("set") {
            "train" | "training" => Some(Self::Train),
            "test" | "testing" | "t10k" => Some(Self::Test),
            "val" | "valid" | "validation" | "dev" | "eval" | "holdout" => Some(Self::Validation),
            _ => None,
        }
    }
}
