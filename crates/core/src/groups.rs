//! Rows that come in groups, such as one patient's visits. Only whole groups are independent.

use std::collections::{BTreeMap, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Parsed, quote};
use crate::preparation::{Preparation, prefix_rows};
use crate::random::{Stream, shuffled};
use crate::spelling::{category, composed, is_missing};

/// The group of each row. Groups are numbered in the order of their names, which no added row can change.
#[derive(Clone, Debug)]
pub(crate) struct Groups {
    keys: Vec<String>,
    pub of_row: Vec<u32>,
}

/// `7.0` is how a column of numbers writes `7`.
fn spelling(name: &str) -> String {
    let is_whole = |&(whole, zeros): &(&str, &str)| whole.parse::<i128>().is_ok() && zeros.bytes().all(|it| it == b'0');
    composed(name.split_once('.').filter(is_whole).map_or(name, |(whole, _)| whole)).into_owned()
}

/// A name without what the eye does not see: the kind and number of its spaces, and invisible marks. Spaces between two
/// digits stay, since `1 12` is plainly not `11 2`.
fn essence(key: &str) -> String {
    let is_invisible = |letter: &char| matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let plain: String = key.nfkc().filter(|letter| !is_invisible(letter)).collect();
    let mut essence = String::new();
    for word in plain.split_whitespace() {
        if essence.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            essence.push(' ');
        }
        essence += word;
    }
    essence
}

impl Groups {
    /// Refuses names that may or may not be one group, since a group that is taken for two voids the bounds.
    pub fn read(names: &[String], rows: usize) -> Parsed<Self> {
        if names.len() != rows {
            return Err(format!("there are {rows} rows but {} groups are given; give one for each row", names.len()));
        }
        let mut members: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut spellings: HashMap<String, (String, usize)> = HashMap::new();
        for (row, name) in names.iter().map(|name| name.trim()).enumerate() {
            if is_missing(name) {
                return Err(format!("row {} of the data has no group ({}). Give every row one", row + 1, quote(name)));
            }
            let own = spelling(name);
            let key = category(&own.to_lowercase()).into_owned();
            let (first, first_row) = spellings.entry(essence(&key)).or_insert_with(|| (own.clone(), row));
            if *first != own {
                return Err(format!(
                    "the groups {} and {} (rows {} and {} of the data) may be one group or two. Write them alike, or \
                     plainly apart",
                    quote(first),
                    quote(&own),
                    *first_row + 1,
                    row + 1
                ));
            }
            members.entry(key).or_default().push(row);
        }
        let mut of_row = vec![0; rows];
        for (group, rows) in (0..).zip(members.values()) {
            rows.iter().for_each(|&row| of_row[row] = group);
        }
        Ok(Self { keys: members.into_keys().collect(), of_row })
    }

    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// Those of some rows, numbered anew.
    pub fn select(&self, rows: &[usize]) -> Parsed<Self> {
        Self::read(
            &rows.iter().map(|&row| self.keys[self.of_row[row] as usize].clone()).collect::<Vec<_>>(),
            rows.len(),
        )
    }

    /// Dropping the shared groups would not do: that favours small ones.
    pub fn check_apart_from(&self, training: &Self) -> Parsed<()> {
        let trained_on: HashSet<String> = training.keys.iter().map(|key| essence(key)).collect();
        let shared: Vec<&String> = self.keys.iter().filter(|key| trained_on.contains(&essence(key))).collect();
        let Some(first) = shared.first() else { return Ok(()) };
        Err(format!(
            "{} of its {} groups, such as {}, are in the training rows too. Split the data by whole groups",
            shared.len(),
            self.count(),
            quote(first)
        ))
    }

    /// The rows in training order, and how many make the prefix. The seed and the number of groups alone decide which
    /// groups that has, and its order owes nothing to the others, not even to their sizes.
    pub fn shuffle(&self, preparation: &Preparation) -> Parsed<(Vec<u32>, usize)> {
        // So many are kept whatever their size, since a pilot's trial must split them.
        const LEAST_KEPT: usize = 4;
        let stream = |purpose| Stream::new(purpose, preparation.seed);
        let mut members = vec![Vec::new(); self.count()];
        (0..).zip(&self.of_row).for_each(|(row, &group)| members[group as usize].push(row));
        let order = shuffled(self.count(), stream("groups"));
        let mut kept: Vec<&[u32]> = Vec::new();
        let mut rows = 0;
        for group in order.into_iter().map(|group| &members[group as usize]) {
            rows += group.len();
            if kept.len() >= LEAST_KEPT && preparation.train_rows.is_some_and(|most| rows > most) {
                break;
            }
            kept.push(group);
        }
        let seen = prefix_rows(kept.len(), preparation.prefix);
        if seen == 0 || seen == kept.len() {
            return Err(format!(
                "{seen} of the {} groups would be trained on, which leaves one side empty. Use more groups, or another \
                 twin.held_out",
                kept.len()
            ));
        }
        let mixed = |groups: &[&[u32]], purpose| {
            let rows: Vec<u32> = groups.concat();
            shuffled(rows.len(), stream(purpose)).into_iter().map(|at| rows[at as usize]).collect::<Vec<_>>()
        };
        let (prefix, rest) = (mixed(&kept[..seen], "seen groups"), mixed(&kept[seen..], "other groups"));
        Ok(([&prefix[..], &rest].concat(), prefix.len()))
    }

    /// For rows in file order: refuses a prefix, or an end of the rows in use, that cuts a group.
    pub fn check_cut(&self, at: usize) -> Parsed<()> {
        let mut is_before = vec![false; self.count()];
        self.of_row[..at].iter().for_each(|&group| is_before[group as usize] = true);
        match self.of_row[at..].iter().find(|&&group| is_before[group as usize]) {
            Some(&group) => Err(format!(
                "the group {} has rows both among the first {at} and after them. A prefix must hold whole groups",
                quote(&self.keys[group as usize])
            )),
            None => Ok(()),
        }
    }
}
