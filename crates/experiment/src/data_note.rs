//! What a line of the results file says of its run's data, so that the run can be planned without that data.

use std::collections::BTreeSet;
use std::path::Path;

use nonvac_core::{Facts, Origin, Source};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::location::without_dots;
use crate::run::digest;

/// The field `data` of a line. Runs on a named set need none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DataNote {
    pub facts: Facts,
    /// The [`Place`]s that the data was read from.
    pub places: BTreeSet<String>,
}

/// Where a source's files are and how they are read, as hashes, since a results file names nobody's folders.
pub(crate) struct Place {
    /// By their paths from the results file, which stay the same when the whole project moves.
    pub relative: String,
    /// By their full paths, which stay the same when the project moves and its data does not.
    pub absolute: String,
}

impl Place {
    pub fn of(source: &Source, results_file: &Path) -> Self {
        let results_file = without_dots(results_file);
        let folder = results_file.parent().unwrap_or(&results_file);
        Self { relative: hash_from(folder, source), absolute: hash_from(Path::new(""), source) }
    }
}

fn hash_from(folder: &Path, source: &Source) -> String {
    let Source { origin, label, header, test, unlabelled, drop, group } = source;
    let steps = |path: &Path| steps_between(folder, &without_dots(path));
    let origin = match origin {
        Origin::Named(named) => json!(named.name()),
        Origin::Path(path) => json!(steps(path)),
    };
    let [test, unlabelled] = [test, unlabelled].map(|path| path.as_deref().map(steps));
    digest(&json!([origin, test, unlabelled, label, header, drop, group]).to_string())
}

/// The parts of the path that leads from `folder` to `path`.
fn steps_between(folder: &Path, path: &Path) -> Vec<String> {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".to_owned());
    let down = path.iter().skip(shared).map(|part| part.to_string_lossy().into_owned());
    up.chain(down).collect()
}

/// The facts of a source that is a named set and nothing else, which are known without reading it.
pub fn known_facts(source: &Source) -> Option<Facts> {
    match source.origin {
        Origin::Named(named) if *source == source.origin.clone().into() => Some(named.facts()),
        _ => None,
    }
}
