//! Which images belong together, as copies of one picture or one patient's scans do.

use std::collections::{BTreeMap, BTreeSet};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, quote};

use super::names::IdRule;
use super::tree::ImageFile;

/// Fewer ids that repeat are categories, or chance.
const LEAST_REPEATING: usize = 5;

/// The values of `data.group` for images.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum GroupBy {
    Name,
    Folder,
}

impl GroupBy {
    /// `key` is the setting that has the value `given`.
    pub fn parse(key: &str, given: &str) -> Parsed<Self> {
        match given.trim() {
            "name" => Ok(Self::Name),
            "folder" => Ok(Self::Folder),
            _ => Err(format!(
                "{key} is {}, but images have no columns. Give \"name\" for the start of each image's name, or \
                 \"folder\" for its folder inside its class",
                quote(given)
            )),
        }
    }

    /// Each image's group. One id in two classes is one group, as a patient may have images of both.
    pub fn groups(self, files: &[ImageFile], rule: IdRule) -> Result<Vec<String>, DataError> {
        if self == Self::Name {
            return Ok(files.iter().map(|file| rule.id(file)).collect());
        }
        let cause = "it is in no folder inside its class's folder, so --group folder gives it no group";
        let of_file = |(file, folder): (&ImageFile, Option<String>)| folder.ok_or(cause).in_file(&file.path);
        files.iter().zip(inner_folders(files)).map(of_file).collect()
    }
}

/// Each image's folder inside its class, below any that all images share, such as `images/`.
fn inner_folders(files: &[ImageFile]) -> Vec<Option<String>> {
    let is_shared = |depth: &usize| {
        files
            .iter()
            .all(|file| file.folders.len() > depth + 1 && file.folders.get(*depth) == files[0].folders.get(*depth))
    };
    let deepest = files.iter().map(|file| file.folders.len()).max().unwrap_or(0);
    let depth = 1 + (1..deepest).take_while(is_shared).count();
    files.iter().map(|file| file.folders.get(depth).cloned()).collect()
}

/// Refuses names that group nothing. The user knows of groups then, and the names were not understood.
pub(super) fn check_names_repeat(files: &[ImageFile], ids: &[String]) -> Parsed<()> {
    let named: BTreeSet<_> = files.iter().zip(ids).map(|(file, id)| (id, file.path.file_name())).collect();
    if named.len() > ids.iter().collect::<BTreeSet<_>>().len() {
        return Ok(());
    }
    Err("--group name finds no id that several images' names start with. Name them as in p12_1.png and p12_2.png, or \
         give each group a folder inside its class and use --group folder"
        .into())
}

/// Each image's group by its name, for images that lie in no folder.
pub(crate) fn by_name(files: &[ImageFile], is_training: bool) -> Parsed<Vec<String>> {
    let rule = IdRule::of(files);
    let ids: Vec<String> = files.iter().map(|file| rule.id(file)).collect();
    if is_training {
        check_names_repeat(files, &ids)?;
    }
    Ok(ids)
}

/// The sign that images come in groups, if there is one, as a phrase that can start a sentence.
pub(crate) fn repeating_id(files: &[ImageFile], rule: IdRule) -> Option<String> {
    // Folders come first, since the names inside each may be the same.
    if let Some(id) = one_that_repeats(files, &inner_folders(files)) {
        return Some(format!(
            "the images' folder inside their class (such as {}, which --group folder takes)",
            quote(id)
        ));
    }
    let by_name: Vec<Option<String>> = files.iter().map(|file| Some(rule.id(file))).collect();
    let id = one_that_repeats(files, &by_name)?;
    Some(format!("the start of the images' names (such as {}, which --group name takes)", quote(id)))
}

/// An example, if enough ids repeat. They are counted within a class and among other ids, since two classes may each
/// have a `1.png`, and a start that most of a class's images share only names the class.
fn one_that_repeats<'a>(files: &[ImageFile], ids: &'a [Option<String>]) -> Option<&'a str> {
    let mut counts: BTreeMap<_, BTreeMap<&str, usize>> = BTreeMap::new();
    for (file, id) in files.iter().zip(ids) {
        if let Some(id) = id {
            *counts.entry(file.folders.first()).or_default().entry(id).or_default() += 1;
        }
    }
    let mut repeating = Vec::new();
    for of_class in counts.into_values() {
        let images: usize = of_class.values().sum();
        repeating.extend(of_class.into_iter().filter(|&(_, count)| count > 1 && 2 * count <= images));
    }
    let repeats: usize = repeating.iter().map(|(_, count)| count - 1).sum();
    (repeating.len() >= LEAST_REPEATING && repeats >= files.len() / 50).then(|| repeating[0].0)
}
