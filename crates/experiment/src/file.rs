//! From the text of an experiment file to checked settings that remember their lines.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::config::TABLES;
use crate::domain::{Context, Domain};
use crate::error::ExperimentError;
use crate::figure::Figure;
use crate::keys::{self, Setting, Settings};
use crate::text::{decode, suggestion};

const MOST_BYTES: u64 = 16 << 20;

/// What a file declares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub base: Settings,
    pub cases: Vec<Settings>,
    pub figures: Vec<Figure>,
    /// The figures as written, to write them out again.
    pub figure_tables: Vec<toml::Value>,
    pub results: Option<PathBuf>,
    /// The least number of certificates that a choice of the best pays for.
    pub compared: u64,
}

/// The values of each key in one case.
pub(crate) type Grid<'a> = BTreeMap<&'static str, &'a [Setting]>;

impl Declared {
    /// Overrides win over cases too.
    pub fn overridden(&self, overrides: &Settings) -> Self {
        let mut declared = self.clone();
        declared.cases.iter_mut().for_each(|case| case.retain(|key, _| !overrides.contains_key(key)));
        declared.base.extend(overrides.clone());
        declared
    }

    /// The settings of each case, over those of the file. A file without cases is one grid.
    pub fn grids(&self) -> impl Iterator<Item = Grid<'_>> {
        static NO_CASE: [Settings; 1] = [Settings::new()];
        let cases = if self.cases.is_empty() { &NO_CASE[..] } else { &self.cases };
        cases.iter().map(|case| self.base.iter().chain(case).map(|(&key, values)| (key, &values[..])).collect())
    }

    /// The distinct values of `key`. `None` stands for a case that leaves it unset.
    pub fn values_of(&self, key: &str) -> HashSet<Option<Value>> {
        let mut values = HashSet::new();
        for grid in self.grids() {
            match grid.get(key) {
                Some(settings) => values.extend(settings.iter().map(|setting| Some(setting.value.clone()))),
                None => values.extend([None]),
            }
        }
        values
    }

    pub fn combinations(&self) -> u128 {
        let size = |grid: Grid| grid.values().fold(1_u128, |size, values| size.saturating_mul(values.len() as u128));
        self.grids().map(size).fold(0, u128::saturating_add)
    }
}

pub(crate) fn read(path: &Path, context: Context) -> Result<Declared, ExperimentError> {
    let text = text_of(path)?;
    let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
    Reader { path, text: &text, line_ends, context }.document()
}

/// The results file that an experiment file names, whether or not its other keys can be used.
pub(crate) fn results_named_in(path: &Path) -> Option<PathBuf> {
    let document: toml::Table = text_of(path).ok()?.parse().ok()?;
    Some(path.parent()?.join(document.get("results")?.as_str()?))
}

fn text_of(path: &Path) -> Result<String, ExperimentError> {
    let refuse = |problem: String| ExperimentError::at(path.display().to_string(), problem);
    if path.is_dir() {
        return Err(refuse(
            "this is a folder, not an experiment file. Pass runs with --out, and data with --data".into(),
        ));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| refuse(format!("cannot read this experiment file: {error}")))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(refuse("an experiment file may hold 16 MiB at most. If this is data, pass it with --data".into()));
    }
    decode(&bytes).map_err(refuse)
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
    context: Context<'a>,
}

type Item<'a> = Spanned<DeValue<'a>>;

impl Reader<'_> {
    fn document(&self) -> Result<Declared, ExperimentError> {
        let document = DeTable::parse(self.text).map_err(|error| self.syntax_error(&error))?;
        let mut declared = Declared::default();
        for (name, item) in document.get_ref() {
            match name.get_ref().as_ref() {
                "case" => {
                    for case in self.tables("case", item)? {
                        let mut settings = Settings::new();
                        self.collect("", case, &mut settings)?;
                        declared.cases.push(settings);
                    }
                }
                "figure" => {
                    for figure in self.tables("figure", item)? {
                        declared.figures.push(self.convert(figure)?);
                        declared.figure_tables.push(self.convert(figure)?);
                    }
                }
                "results" => {
                    let path = Domain::Path.check(&self.convert(item)?, self.context);
                    let path = path.map_err(|problem| self.refuse(item.span(), format!("results {problem}")))?;
                    declared.results = path.as_str().map(PathBuf::from);
                }
                "compared" => {
                    let number = Domain::Whole { least: 1, most: i64::MAX }.check(&self.convert(item)?, self.context);
                    let number = number.map_err(|problem| self.refuse(item.span(), format!("compared {problem}")))?;
                    declared.compared = number.as_u64().unwrap_or_default();
                }
                other => self.entry(other, name.span(), item, &mut declared.base)?,
            }
        }
        Ok(declared)
    }

    fn tables<'v, 'i>(&self, name: &str, item: &'v Item<'i>) -> Result<&'v [Item<'i>], ExperimentError> {
        match item.get_ref().as_array() {
            Some(tables) if tables.iter().all(|table| table.get_ref().is_table()) => Ok(tables),
            _ => Err(self.refuse(item.span(), format!("start each {name} with [[{name}]], in double brackets"))),
        }
    }

    fn collect(&self, prefix: &str, table: &Item, settings: &mut Settings) -> Result<(), ExperimentError> {
        let mut entries = table.get_ref().as_table().into_iter().flatten();
        entries.try_for_each(|(name, item)| self.entry(&format!("{prefix}{name}"), name.span(), item, settings))
    }

    fn entry(&self, name: &str, at: Range<usize>, item: &Item, into: &mut Settings) -> Result<(), ExperimentError> {
        let refuse = |problem: String| self.refuse(at.clone(), problem);
        if TABLES.contains(&name) {
            if !item.get_ref().is_table() {
                return Err(refuse(format!("`{name}` must be a table: write [{name}], with its keys under it")));
            }
            return self.collect(&format!("{name}."), item, into);
        }
        let key = keys::find(name).map_err(|unknown| {
            let top_level = TABLES.iter().copied().chain(["case", "figure", "results", "compared"]);
            let field = name.rsplit('.').next().unwrap_or_default();
            refuse(match suggestion(name, top_level).filter(|_| !name.contains('.')) {
                _ if ["results", "compared"].contains(&field) => format!("`{field}` must come before the first table"),
                Some(near) if !name.contains('_') => format!("unknown key `{name}`; did you mean `{near}`?"),
                _ => unknown,
            })
        })?;
        let values = key.check(&self.convert(item)?, self.context).map_err(refuse)?;
        let place = self.place(at.start);
        let values = values.into_iter().map(|value| Setting { value, place: place.clone() }).collect();
        match into.insert(key.name, values) {
            Some(_) => Err(refuse(format!("{name} is set twice"))),
            None => Ok(()),
        }
    }

    fn convert<T: DeserializeOwned>(&self, item: &Item) -> Result<T, ExperimentError> {
        if holds_undecoded_text(item.get_ref()) {
            return Err(self.refuse(item.span(), "this text is not UTF-8; save the file as UTF-8".to_owned()));
        }
        T::deserialize(ValueDeserializer::from(item.clone())).map_err(|error| {
            // Serde words it as: unknown field `typed`, expected one of `first`, `second`.
            let mut quoted = error.message().split('`').skip(1).step_by(2);
            let typed = quoted.next().filter(|_| error.message().starts_with("unknown"));
            let hint =
                typed.and_then(|typed| suggestion(typed, quoted)).map(|near| format!("; did you mean `{near}`?"));
            self.refuse(error.span().unwrap_or(item.span()), format!("{}{}", error.message(), hint.unwrap_or_default()))
        })
    }

    fn syntax_error(&self, error: &toml::de::Error) -> ExperimentError {
        let at = error.span().unwrap_or_default();
        let line = self.text.lines().nth(self.line_index(at.start)).unwrap_or_default();
        let hint = if self.path.extension().is_some_and(|extension| extension != "toml") {
            ". An experiment file is TOML; pass a data file with --data"
        } else if line.contains(['“', '”', '‘', '’']) {
            ". Use straight quotes"
        } else if line.contains('\u{a0}') {
            ". The line holds a no-break space; type a plain one"
        } else if line.contains('\\') {
            ". In a path write / for \\, or use single quotes"
        } else {
            ""
        };
        let shown: String = line.trim().chars().take(80).collect();
        self.refuse(at, format!("{}, in `{shown}`{hint}", error.message().trim()))
    }

    fn line_index(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset)
    }

    fn place(&self, offset: usize) -> String {
        format!("{}, line {}", self.path.display(), self.line_index(offset) + 1)
    }

    fn refuse(&self, at: Range<usize>, problem: String) -> ExperimentError {
        ExperimentError::at(self.place(at.start), problem)
    }
}

fn holds_undecoded_text(value: &DeValue) -> bool {
    match value {
        DeValue::String(text) => text.contains(char::REPLACEMENT_CHARACTER),
        DeValue::Array(items) => items.iter().any(|item| holds_undecoded_text(item.get_ref())),
        DeValue::Table(table) => table.values().any(|item| holds_undecoded_text(item.get_ref())),
        _ => false,
    }
}
