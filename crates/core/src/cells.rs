//! A table's features as they were read: numbers, words and gaps.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use foldhash::fast::RandomState;
use sha2::{Digest, Sha256};

use crate::error::Parsed;
use crate::limits::MAX_WORDS;
use crate::matrix::Matrix;
use crate::spelling::plain_number;

/// Why a column is read as words.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Typing {
    /// Some of its cells are no numbers.
    #[default]
    Guessed,
    /// The file calls it text.
    Text,
    /// The file calls it categories.
    Categories,
}

/// The different words of one column, in the order in which they first appear.
#[derive(Clone, Default)]
pub struct Words {
    pub list: Vec<String>,
    pub typing: Typing,
}

impl Words {
    /// Text that has a word hashes as it would in a CSV file, which gives the same features.
    fn hashes_as_categories(&self) -> bool {
        self.typing == Typing::Categories
            || (self.typing == Typing::Text && self.list.iter().all(|word| plain_number(word).is_some()))
    }
}

/// Collects a column's [`Words`].
pub struct WordCoder {
    pub words: Words,
    code_of: HashMap<String, usize, RandomState>,
}

impl WordCoder {
    pub fn new(typing: Typing) -> Self {
        Self { words: Words { list: Vec::new(), typing }, code_of: HashMap::default() }
    }

    /// The word's position in the list.
    pub fn code(&mut self, word: &str) -> Parsed<f64> {
        if let Some(&code) = self.code_of.get(word) {
            return Ok(code as f64);
        }
        let code = self.words.list.len();
        if code == MAX_WORDS {
            return Err(format!("the column is past the limit of {MAX_WORDS} different texts. Drop it"));
        }
        self.code_of.insert(word.into(), code);
        self.words.list.push(word.into());
        Ok(code as f64)
    }
}

#[derive(Clone)]
pub struct Cells {
    /// In a column of text, a value is the position of a word.
    pub matrix: Arc<Matrix>,
    pub texts: BTreeMap<usize, Words>,
}

impl From<Matrix> for Cells {
    fn from(matrix: Matrix) -> Self {
        Self { matrix: Arc::new(matrix), texts: BTreeMap::new() }
    }
}

impl Cells {
    /// Whether every cell is a number.
    pub fn is_plain(&self) -> bool {
        self.texts.is_empty() && !self.matrix.has_gaps()
    }

    /// The given rows, with no trace of the others: a column that has only numbers in them is a column of numbers.
    pub fn select(&self, rows: &[usize]) -> Parsed<Self> {
        if self.texts.is_empty() {
            return self.matrix.select(rows).map(Self::from);
        }
        let columns = self.matrix.columns();
        let mut values: Vec<f64> = rows.iter().flat_map(|&row| self.matrix.row(row).to_vec()).collect();
        let mut texts = BTreeMap::new();
        for (&column, words) in &self.texts {
            let mut codes: Vec<_> = values.iter_mut().skip(column).step_by(columns).filter(|x| !x.is_nan()).collect();
            let word = |code: f64| &words.list[code as usize];
            let numbers: Option<Vec<f64>> = codes.iter().map(|code| plain_number(word(**code))).collect();
            if let Some(numbers) = numbers.filter(|_| words.typing == Typing::Guessed) {
                codes.iter_mut().zip(numbers).for_each(|(code, number)| **code = number);
                continue;
            }
            let mut coder = WordCoder::new(words.typing);
            for code in codes {
                *code = coder.code(word(*code))?;
            }
            texts.insert(column, coder.words);
        }
        Ok(Self { matrix: Arc::new(Matrix::collect(values, columns)?), texts })
    }

    pub fn hash_into(&self, hasher: &mut Sha256) {
        self.matrix.hash_into(hasher);
        for (&column, words) in &self.texts {
            let list = &words.list;
            let sizes = [column, words.hashes_as_categories().into(), list.len()]
                .into_iter()
                .chain(list.iter().map(String::len));
            sizes.for_each(|size| hasher.update((size as u64).to_le_bytes()));
            list.iter().for_each(|word| hasher.update(word));
        }
    }
}
