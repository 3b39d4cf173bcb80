//! Parts whose names say how many there are, such as `train-00001-of-00003.parquet`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use nonvac_core::reading::{Parsed, quote, quote_list};
use regex_lite::Regex;

use super::listing::siblings;

/// Hugging Face's hub may put a hash after the count.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(|.*\D)(\d+)([-_]of[-_])(\d+)(-[0-9a-f]{8,})?(\..*)?$").expect("the pattern is valid")
});

struct Shard<'a> {
    /// The name before the number, and its ending, which the shards of one table share.
    table: [&'a str; 2],
    number: usize,
    count: usize,
}

impl<'a> Shard<'a> {
    fn of(name: &'a str) -> Option<Self> {
        let found = NAME.captures(name)?;
        let text = |group| found.get(group).map_or("", |text| text.as_str());
        Some(Self { table: [text(1), text(6)], number: text(2).parse().ok()?, count: text(4).parse().ok()? })
    }
}

pub(super) fn is_shard(name: &str) -> bool {
    Shard::of(name).is_some()
}

pub(super) fn without_hash(name: &str) -> String {
    NAME.replace(name, "${1}${2}${3}${4}${6}").into_owned()
}

/// Refuses a gap among the shards, and shards that are left from another export.
pub(super) fn check_complete(names: &[String]) -> Parsed<()> {
    let mut tables: BTreeMap<_, Vec<(&String, Shard)>> = BTreeMap::new();
    for name in names {
        if let Some(shard) = Shard::of(name) {
            tables.entry(shard.table).or_default().push((name, shard));
        }
    }
    for shards in tables.values() {
        let (first_name, Shard { count, .. }) = shards[0];
        let mut name_of = BTreeMap::new();
        for (name, shard) in shards {
            let other = if shard.count == count { name_of.insert(shard.number, *name) } else { Some(first_name) };
            if let Some(other) = other {
                return Err(format!(
                    "the shards {} and {} come from different exports, so rows may repeat. Remove those of one",
                    quote(other),
                    quote(name)
                ));
            }
        }
        // Most writers count from 0, and some from 1.
        let start = usize::from(name_of.contains_key(&count) && !name_of.contains_key(&0));
        if let Some(missing) = (start..).take(count).find(|number| !name_of.contains_key(number)) {
            return Err(format!(
                "the shard number {missing:05} is missing: {} is one of {count}, but there are {}",
                quote(first_name),
                shards.len()
            ));
        }
    }
    Ok(())
}

/// A warning, if `path` is one of several shards.
pub(crate) fn doubt_about(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let shard = Shard::of(name).filter(|shard| shard.count > 1 && path.is_file())?;
    let beside = siblings(path).unwrap_or_default();
    let mut others: Vec<&str> = beside.iter().filter_map(|path| path.file_name()?.to_str()).collect();
    others.retain(|&other| other != name && Shard::of(other).is_some_and(|other| other.table == shard.table));
    let rest = if others.is_empty() {
        "The others are not in its folder".to_owned()
    } else {
        format!("Give its folder to read {} too", quote_list(others))
    };
    Some(format!("only {} is read, which is one of {} shards. {rest}", quote(name), shard.count))
}
