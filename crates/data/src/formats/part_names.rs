//! Tells from their names which files are the parts of one table.

use nonvac_core::reading::{Parsed, quote_list};

use super::shards;

const TABLE_ENDINGS: [&str; 9] = ["csv", "tsv", "tab", "txt", "data", "parquet", "pq", "arff", "xlsx"];

pub(super) struct Part {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Those of `paths` that are tables, in the order of their numbers. They must be named as parts of one, so that
/// training and test files are never joined.
pub(super) fn choose(mut paths: Vec<String>) -> Parsed<Vec<String>> {
    paths.retain(|path| {
        let name = file_name(path);
        let is_aside = ["_", ".", "~$", "readme", "licen"].iter().any(|start| name.starts_with(start));
        !is_aside && (name.starts_with("part-") || name.split('.').skip(1).any(|end| TABLE_ENDINGS.contains(&end)))
    });
    if paths.iter().any(|path| pattern(path) != pattern(&paths[0])) {
        return Err(format!(
            "it holds several tables ({}) whose names differ in more than a number, so they are no parts of one. Give \
             the file",
            quote_list(&paths)
        ));
    }
    let numbers = |path: &str| path.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect::<Vec<u128>>();
    paths.sort_by_cached_key(|path| (numbers(path), path.clone()));
    shards::check_complete(&paths)?;
    Ok(paths)
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// What the paths of one table's parts have in common.
fn pattern(path: &str) -> String {
    const SPLITS: [&str; 6] = ["train", "test", "val", "dev", "hold", "held"];
    if let Some((before, after)) = path.rsplit_once("part-") {
        let starts_name = before.is_empty() || before.ends_with('/');
        if starts_name || after.starts_with(|letter: char| letter.is_ascii_digit()) {
            // Spark follows the number with a random code, which spells none of these words.
            let splits: String = SPLITS.into_iter().filter(|split| after.to_lowercase().contains(split)).collect();
            return format!("{before}part-{splits}");
        }
    }
    path[..path.rfind('/').unwrap_or(0)].to_owned()
        + &shards::without_hash(&file_name(path)).replace(char::is_numeric, "")
}
