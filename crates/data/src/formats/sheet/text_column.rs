//! Turns a column's cells into words. What a file states to be text stays as it is written.

use std::collections::HashSet;

use nonvac_core::reading::{FileLayout, Parsed, Typing, Verbatim, WordCoder, Words, category, composed, is_missing};

use super::head::{Head, Stated};
use super::number::is_number;
use super::record::Record;

pub(super) struct TextColumn<'a> {
    column: usize,
    coder: WordCoder,
    stated: Option<&'a Stated>,
    /// How the training file's column was read, if this is another file and that column kept its spellings.
    verbatim: Option<&'a Verbatim>,
    is_training: bool,
}

impl<'a> TextColumn<'a> {
    pub fn new(head: &'a Head, column: usize, feature: usize, like: Option<&'a FileLayout>) -> Self {
        let stated = head.stated.get(&column).filter(|_| head.is_stated_text(column));
        let typing = match stated {
            Some(Stated::Categories) => Typing::Categories,
            Some(_) if like.is_none() => Typing::Text,
            _ => Typing::Guessed,
        };
        let verbatim = like.and_then(|like| like.verbatim.iter().find(|verbatim| verbatim.feature == feature));
        Self { column, coder: WordCoder::new(typing), stated, verbatim, is_training: like.is_none() }
    }

    /// The position of the row's word, or NaN if it is missing.
    pub fn read(&mut self, record: &Record) -> Parsed<f64> {
        let cell = record.cell(self.column);
        let is_verbatim = self.verbatim.is_some() || (self.is_training && self.stated.is_some());
        let may_be_missing = match (self.verbatim, self.stated) {
            (Some(verbatim), _) => !verbatim.not_missing.iter().any(|word| word == cell),
            (None, Some(Stated::Quoted)) => !record.is_quoted(self.column),
            _ => !is_verbatim,
        };
        if cell.is_empty() || (may_be_missing && is_missing(cell)) {
            return Ok(f64::NAN);
        }
        self.coder.code(&if is_verbatim { composed(cell) } else { category(cell) })
    }

    /// Adds the words of the rows that follow these, and gives the position that each of them has here.
    pub fn append(&mut self, later: &Self) -> Parsed<Vec<f64>> {
        later.coder.words.list.iter().map(|word| self.coder.code(word)).collect()
    }

    /// Where the spellings tell nothing apart, the words take those of a CSV file, so that both give the same run.
    pub fn finish(self, feature: usize) -> (Words, Option<Verbatim>) {
        let mut words = self.coder.words;
        if !self.is_training || self.stated.is_none() {
            return (words, None);
        }
        let plain: Vec<String> = words.list.iter().map(|word| category(word).into()).collect();
        let not_missing: Vec<String> = words.list.iter().filter(|word| is_missing(word)).cloned().collect();
        let would_merge = plain.iter().collect::<HashSet<_>>().len() < plain.len();
        let would_be_numbers = words.typing == Typing::Text && words.list.iter().all(|word| is_number(word));
        if would_merge || would_be_numbers || !not_missing.is_empty() {
            return (words, Some(Verbatim { feature, not_missing }));
        }
        words.list = plain;
        (words, None)
    }
}
