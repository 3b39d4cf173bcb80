//! Turns label text into class numbers, in an order that does not depend on the order of the rows.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;

use foldhash::fast::RandomState;

use crate::error::{Parsed, quote, quote_list};
use crate::limits::MAX_CLASSES;
use crate::spelling::{
    category, composed, exact_number, is_missing, spell_number, spelling_may_matter, without_single_quotes,
};

/// A label that is text, whatever it looks like: `3.1` and `3.10` are two classes, and `NA` is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextLabel(String);

impl TextLabel {
    /// Spaces around `name` do not count.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }
}

/// A [`TextLabel`], or any value that prints, which is read as a CSV file's cell without quotes.
pub trait Label {
    fn push_onto(&self, labels: &mut Labels) -> Parsed<()>;
}

impl<T: Display> Label for T {
    fn push_onto(&self, labels: &mut Labels) -> Parsed<()> {
        labels.push(&self.to_string())
    }
}

impl Label for TextLabel {
    fn push_onto(&self, labels: &mut Labels) -> Parsed<()> {
        labels.push_text(&self.0)
    }
}

/// A column of labels as a file gave them.
#[derive(Default)]
pub struct Labels {
    spellings: Vec<Spelling>,
    position_of: HashMap<String, u32, RandomState>,
    /// By the bits of a stored number, so that each is spelt only once.
    position_of_number: HashMap<u64, u32, RandomState>,
    /// Positions in `spellings`.
    rows: Vec<u32>,
    /// The classes' names by their numbers, if the file stores numbers and lists their names.
    listed: Vec<String>,
}

struct Spelling {
    text: String,
    /// Whether the file states that it is text.
    is_text: bool,
}

impl Spelling {
    /// What the spellings of one class have in common.
    fn class(&self) -> Cow<'_, str> {
        if self.is_text { composed(&self.text) } else { composed(&as_number(&self.text)).into_owned().into() }
    }
}

fn as_number(name: &str) -> Cow<'_, str> {
    exact_number(name).map_or(name.into(), |number| spell_number(number).into())
}

/// The name of the class that has these spellings.
fn class_name(spellings: &[&Spelling]) -> String {
    match spellings {
        [only] if spelling_may_matter(&only.text) => only.text.clone(),
        _ => {
            // Of spellings that differ only in Unicode normalisation, the last is the composed one.
            let last = spellings.iter().min_by_key(|spelling| (!spelling.is_text, Reverse(&spelling.text)));
            let last = last.expect("a class has a spelling");
            if last.is_text { last.text.clone() } else { as_number(&last.text).into() }
        }
    }
}

/// A label without what may differ between a training file and a test file.
fn loosely(name: &str) -> String {
    category(without_single_quotes(name.strip_suffix('.').unwrap_or(name))).into()
}

/// Run ids rest on the order, so a number's spelling only breaks ties.
fn sort_classes(names: &mut [String]) {
    names.sort_by_cached_key(|name| (as_number(name).into_owned(), name.clone()));
    if names.iter().all(|name| exact_number(name).is_some()) {
        names.sort_by(|a, b| exact_number(a).partial_cmp(&exact_number(b)).expect("finite numbers"));
    }
}

/// Numbers in single quotes lose them, unless that would change the order of the classes, on which run ids rest.
fn unquoted(names: &[String]) -> Option<Vec<String>> {
    let numbers: Vec<f64> =
        names.iter().map(|name| exact_number(without_single_quotes(name))).collect::<Option<_>>()?;
    numbers.is_sorted_by(|a, b| a < b).then(|| numbers.into_iter().map(spell_number).collect())
}

impl Labels {
    pub fn collect(labels: &[impl Label]) -> Parsed<Self> {
        let mut column = Self::default();
        for (row, label) in labels.iter().enumerate() {
            label.push_onto(&mut column).map_err(|cause| format!("row {}: {cause}", row + 1))?;
        }
        Ok(column)
    }

    /// Adds a row. Spellings of one number, such as `1`, `+1` and `1.0`, are one class.
    pub fn push(&mut self, text: &str) -> Parsed<()> {
        self.add(text.trim(), false)
    }

    /// Adds a row whose label the file states to be text.
    pub fn push_text(&mut self, text: &str) -> Parsed<()> {
        self.add(text.trim(), true)
    }

    /// Adds a row whose label the file stores as a number.
    pub fn push_number(&mut self, number: f64) -> Parsed<()> {
        if let Some(&position) = self.position_of_number.get(&number.to_bits()) {
            self.rows.push(position);
            return Ok(());
        }
        let position = self.position(&number.to_string(), false)?;
        self.position_of_number.insert(number.to_bits(), position);
        self.rows.push(position);
        Ok(())
    }

    /// Adds the rows that follow these in their file.
    pub fn append(&mut self, later: &Self) -> Parsed<()> {
        let positions = later.spellings.iter().map(|spelling| self.position(&spelling.text, spelling.is_text));
        let positions: Vec<u32> = positions.collect::<Parsed<_>>()?;
        self.rows.extend(later.rows.iter().map(|&position| positions[position as usize]));
        Ok(())
    }

    fn add(&mut self, text: &str, is_text: bool) -> Parsed<()> {
        let position = self.position(text, is_text)?;
        self.rows.push(position);
        Ok(())
    }

    /// The position of a spelling, which is added if it is new.
    fn position(&mut self, text: &str, is_text: bool) -> Parsed<u32> {
        if text.is_empty() || (!is_text && is_missing(text)) {
            let advice = if text.is_empty() { "" } else { ". If that is a class's name, put it in quotes" };
            return Err(format!("the label is missing ({}){advice}", quote(text)));
        }
        let position = self.position_of.get(text).copied().unwrap_or_else(|| {
            self.position_of.insert(text.into(), self.spellings.len() as u32);
            self.spellings.push(Spelling { text: text.into(), is_text });
            self.spellings.len() as u32 - 1
        });
        if self.spellings.len() > MAX_CLASSES {
            return Err(format!("the labels look continuous: they pass the limit of {MAX_CLASSES} classes"));
        }
        self.spellings[position as usize].is_text |= is_text;
        Ok(position)
    }

    /// Notes the file's list of names. The classes keep its order, which is that of a net's outputs elsewhere.
    pub fn set_listed_names(&mut self, names: Vec<String>) {
        self.listed = names;
    }

    pub(crate) fn has_listed_names(&self) -> bool {
        !self.listed.is_empty()
    }

    /// Lets these test labels match the `training` ones, where one file lists names and the other has only numbers.
    pub fn spell_like(&mut self, training: &Self) {
        let has_only_numbers = |labels: &Self| {
            labels.listed.is_empty() && labels.spellings.iter().all(|it| exact_number(&it.text).is_some())
        };
        // A name that is a number could be taken either way, and is left to match as a name.
        let lists_words =
            |labels: &Self| !labels.listed.is_empty() && labels.listed.iter().all(|name| exact_number(name).is_none());
        if has_only_numbers(self) && lists_words(training) {
            for spelling in &mut self.spellings {
                let number = as_number(&spelling.text).parse::<usize>();
                if let Some(name) = number.ok().and_then(|number| training.listed.get(number)) {
                    *spelling = Spelling { text: name.clone(), is_text: true };
                }
            }
        } else if lists_words(self) && has_only_numbers(training) {
            for spelling in &mut self.spellings {
                if let Some(number) = self.listed.iter().position(|name| *name == spelling.text) {
                    *spelling = Spelling { text: number.to_string(), is_text: false };
                }
            }
        }
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The last row's label if no other row has it, with all the other labels.
    pub fn lone_last(&self) -> Option<(&str, Vec<&str>)> {
        let (last, earlier) = self.rows.split_last()?;
        let (lone, others) = self.spellings.split_last()?;
        (!earlier.contains(last)).then(|| (&lone.text[..], others.iter().map(|other| &other.text[..]).collect()))
    }

    fn by_class(&self) -> impl Iterator<Item = Vec<&Spelling>> {
        let mut classes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.spellings.iter().for_each(|spelling| classes.entry(spelling.class()).or_default().push(spelling));
        classes.into_values()
    }

    /// Refuses two spellings of one number that may be two classes, since no bound would count their confusion.
    pub(crate) fn check_spellings(&self) -> Parsed<()> {
        let is_open = |class: &Vec<&Spelling>| class.len() > 1 && class.iter().any(|s| spelling_may_matter(&s.text));
        let Some(class) = self.by_class().find(is_open) else { return Ok(()) };
        Err(format!(
            "the labels {} and {} are ambiguous. If they are one class, write them alike. If they are different \
             classes, put every label in quotes",
            quote(&class[0].text),
            quote(&class[1].text)
        ))
    }

    /// The names of the classes that have rows: in the listed order, or else sorted.
    pub fn classes(&self) -> Parsed<Vec<String>> {
        let mut names: Vec<String> = self.by_class().map(|spellings| class_name(&spellings)).collect();
        sort_classes(&mut names);
        names.sort_by_cached_key(|name| self.listed.iter().position(|listed| listed == name).unwrap_or(usize::MAX));
        let is_text = self.spellings.iter().all(|spelling| spelling.is_text);
        let has_quotes = !is_text && names.iter().any(|name| name.starts_with('\''));
        let names = unquoted(&names).filter(|_| has_quotes).unwrap_or(names);
        let numbers: Option<Vec<f64>> = names.iter().map(|name| exact_number(name)).collect();
        let (classes, rows) = (names.len(), self.rows());
        if classes < 2 {
            return Err(format!("every row has the label {}, and at least two classes are needed", quote_list(&names)));
        }
        let fractional = !is_text && numbers.is_some_and(|numbers| numbers.iter().any(|number| number.fract() != 0.0));
        if looks_continuous(classes, rows, fractional) {
            return Err(format!(
                "the labels look continuous or like ids, not like classes: {classes} different values in {rows} rows \
                 ({}). Choose another label column, or group the values into classes",
                quote_list(&names)
            ));
        }
        Ok(names)
    }

    /// Each row's position in `classes`.
    pub fn numbered(&self, classes: &[String]) -> Parsed<Vec<u32>> {
        let exact: HashMap<_, _> = classes.iter().map(|name| composed(name)).zip(0..).collect();
        let mut loose = HashMap::new();
        for (name, position) in classes.iter().zip(0..) {
            loose.entry(loosely(name)).and_modify(|shared| *shared = None).or_insert(Some(position));
        }
        let position = |spelling: &Spelling| {
            let same = exact.get(&composed(&spelling.text)).or_else(|| exact.get(&spelling.class())).copied();
            let is_code = spelling.is_text && spelling_may_matter(&spelling.text);
            same.or_else(|| loose.get(&loosely(&spelling.text))?.filter(|_| !is_code))
        };
        let positions: Vec<Option<u32>> = self.spellings.iter().map(position).collect();
        let mut numbered = Vec::with_capacity(self.rows.len());
        for (row, &spelling) in self.rows.iter().enumerate() {
            let Some(position) = positions[spelling as usize] else {
                let (name, known) = (quote(&self.spellings[spelling as usize].text), quote_list(classes));
                return Err(format!(
                    "row {}: the label {name} is not among the training set's classes ({known})",
                    row + 1
                ));
            };
            numbered.push(position);
        }
        Ok(numbered)
    }
}

pub fn looks_continuous(distinct: usize, rows: usize, fractional: bool) -> bool {
    let thinly_spread = rows < 5 * distinct;
    if fractional { distinct > 20 || thinly_spread } else { distinct > 20 && thinly_spread }
}
