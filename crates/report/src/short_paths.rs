//! Paths, cut down to what tells them apart.

use std::path::{Component, Path};

use serde_json::Value;

const PATH_KEYS: [&str; 3] = ["data.source", "data.test", "data.unlabelled"];

/// The values of a setting, with each path cut to its shortest end that no other of them has.
pub(crate) fn short_paths(key: &str, values: &[Value]) -> Vec<Value> {
    if !PATH_KEYS.contains(&key) {
        return values.to_vec();
    }
    let paths: Vec<&str> = values.iter().filter_map(Value::as_str).collect();
    let shorten = |value: &Value| match value.as_str() {
        Some(path) => shortest_end(path, &paths).into(),
        None => value.clone(),
    };
    values.iter().map(shorten).collect()
}

/// The fewest last parts of `path` that tell it from the rest of `all`. They are joined by `/` on every system.
pub(crate) fn shortest_end(path: &str, all: &[&str]) -> String {
    let parts: Vec<Component> = Path::new(path).components().collect();
    let shared_parts =
        |other: &Path| other.components().rev().zip(parts.iter().rev()).take_while(|(a, b)| a == *b).count();
    let others = all.iter().map(Path::new).filter(|&other| other != Path::new(path));
    let needed = 1 + others.map(shared_parts).max().unwrap_or(0);
    if needed >= parts.len() {
        return path.to_owned();
    }
    let end: Vec<_> = parts[parts.len() - needed..].iter().map(|part| part.as_os_str().to_string_lossy()).collect();
    end.join("/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn short(key: &str, values: Value) -> Value {
        short_paths(key, values.as_array().unwrap()).into()
    }

    #[test]
    fn each_path_keeps_only_the_folders_that_it_needs() {
        for (paths, ends) in [
            (json!(["/d/a.csv"]), json!(["a.csv"])),
            (json!(["/d/a.csv", "/d/a.csv"]), json!(["a.csv", "a.csv"])),
            (json!(["/d/p/a.csv", "/d/q/a.csv", "/d/q/b.csv"]), json!(["p/a.csv", "q/a.csv", "b.csv"])),
            (json!(["/d/p/v1/a.csv", "/d/q/v1/a.csv"]), json!(["p/v1/a.csv", "q/v1/a.csv"])),
            (json!(["/d/a.csv", "/e/d/a.csv"]), json!(["/d/a.csv", "e/d/a.csv"])),
            (json!(["mnist", "/d/e/mnist", null]), json!(["mnist", "e/mnist", null])),
        ] {
            for key in PATH_KEYS {
                assert_eq!(short(key, paths.clone()), ends);
            }
        }
    }

    #[test]
    fn other_text_is_no_path() {
        assert_eq!(short("data.label", json!(["km/h"])), json!(["km/h"]));
    }
}
