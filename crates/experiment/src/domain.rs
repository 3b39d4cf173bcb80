//! The values that a key accepts.

use std::path::Path;

use nonvac_core::Named;
use serde_json::Value;
use toml::Value as Toml;

use crate::registry::Registry;
use crate::text::suggestion;

/// The values that a key accepts.
pub(crate) enum Domain {
    Flag,
    Whole {
        least: i64,
        most: i64,
    },
    /// `accepts` is false for NaN, since every comparison with it is.
    Real {
        accepts: fn(f64) -> bool,
        wanted: &'static str,
    },
    OneOf(&'static [&'static str]),
    /// One value that is a list, and so no axis.
    List {
        items: &'static Domain,
        length: Option<usize>,
    },
    Activation,
    Model,
    /// It comes from the code of an outside model, bound or measure, and cannot be set.
    Registered,
    Column,
    Columns,
    Hash,
    /// Any words of the user's, on one line.
    Name,
    Path,
    Source,
    Kinds,
    Measures,
}

/// What a value's meaning depends on.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    /// Relative paths start here.
    pub folder: &'a Path,
    pub registry: &'a Registry,
}

impl Domain {
    pub fn check(&self, item: &Toml, context: Context) -> Result<Value, String> {
        let refuse = |wanted: &str| format!("must be {wanted}, not {}", describe(item));
        match self {
            Self::Flag => item.as_bool().map(Value::from).ok_or_else(|| refuse("true or false")),
            Self::Whole { least, most } => (item.as_integer().filter(|whole| (least..=most).contains(&whole)))
                .map(Value::from)
                .ok_or_else(|| refuse(&format!("a whole number from {least} to {most}"))),
            Self::Real { accepts, wanted } => (item.as_float().or(item.as_integer().map(|whole| whole as f64)))
                .filter(|&real| accepts(real))
                // Adding 0 turns -0 into 0, so that both give one id.
                .map(|real| Value::from(real + 0.0))
                .ok_or_else(|| refuse(wanted)),
            Self::OneOf(words) => one_of(item, words),
            Self::List { items, .. } => items.check(item, context),
            Self::Activation => one_of(item, &context.registry.activation_names()),
            Self::Model => one_of(item, &context.registry.model_names()),
            Self::Registered => {
                Err("cannot be set, since it comes from the code of an outside model, bound or measure".into())
            }
            Self::Kinds => one_of(item, &context.registry.kind_names()),
            Self::Measures => one_of(item, &context.registry.measure_names()),
            Self::Hash => (item.as_str().filter(|text| text.bytes().all(|byte| byte.is_ascii_hexdigit())))
                .map(Value::from)
                .ok_or_else(|| refuse("the hash that `nonvac certify --out` wrote")),
            Self::Name => match item.as_str() {
                Some(name) if !name.trim().is_empty() && !name.contains(char::is_control) => Ok(name.into()),
                _ => Err(refuse("a name on one line")),
            },
            Self::Column | Self::Columns => match item {
                Toml::String(name) => Ok(name.as_str().into()),
                Toml::Integer(position) => Ok(position.to_string().into()),
                _ => Err(refuse("a column's name or number")),
            },
            Self::Path => absolute(item.as_str().ok_or_else(|| refuse("a path"))?, context.folder),
            Self::Source => source(item.as_str().ok_or_else(|| refuse("a data set's name or a path"))?, context.folder),
        }
    }
}

fn one_of(item: &Toml, words: &[&str]) -> Result<Value, String> {
    let word = item.as_str().unwrap_or_default();
    if words.contains(&word) {
        return Ok(word.into());
    }
    let hint = suggestion(word, words.iter().copied()).map(|near| format!("; did you mean {near:?}?"));
    Err(format!("must be one of {}, not {}{}", words.join(", "), describe(item), hint.unwrap_or_default()))
}

fn source(text: &str, folder: &Path) -> Result<Value, String> {
    if let Some(named) = Named::from_name(text) {
        return Ok(named.name().into());
    }
    let could_be_a_name = !text.contains(['.', '/', '\\']) && !folder.join(text).exists();
    match suggestion(text, Named::ALL.map(|named| named.name())).filter(|_| could_be_a_name) {
        Some(name) => Err(format!("{text:?} is neither a known data set nor a file; did you mean {name:?}?")),
        None => absolute(text, folder),
    }
}

fn absolute(text: &str, folder: &Path) -> Result<Value, String> {
    if text.contains(char::is_control) {
        return Err(format!("{text:?} holds a control character; in a path write / for \\, or use single quotes"));
    }
    if text.is_empty() {
        return Err("must be a path, not empty".to_owned());
    }
    let path = std::path::absolute(folder.join(text)).map_err(|error| format!("{text:?} has no full path: {error}"))?;
    let refusal = || format!("{} is not valid Unicode, so a record cannot hold it; move it", path.display());
    path.to_str().map(Value::from).ok_or_else(refusal)
}

fn describe(item: &Toml) -> String {
    match item {
        Toml::String(text) => format!("the text {text:?}"),
        Toml::Array(_) => "a list inside a list".to_owned(),
        Toml::Table(_) => "a table".to_owned(),
        Toml::Float(real) => format!("{real:?}"),
        other => other.to_string(),
    }
}
