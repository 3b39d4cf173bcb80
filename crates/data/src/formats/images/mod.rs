//! PNG and JPEG files of one size, in a folder for each class.

mod classes;
pub(super) mod groups;
pub(super) mod names;
mod picture;
pub(super) mod pixels;
mod splits;
pub(super) mod tree;

use std::path::{Path, PathBuf};

use nonvac_core::reading::{InFile, Labels, TextCells, quote, quote_list, show};
use nonvac_core::{DataError, TextLabel};

use self::groups::GroupBy;
use self::names::IdRule;
use self::pixels::{Pictures, Trained};
use self::splits::Splits;
pub(super) use self::tree::is_image;
use self::tree::{ImageFile, name_of};
use super::listing::path_from;
use super::table::{ImageFolder, Request, Table, Tables};

/// Whether `folder` has images in a split, such as `train/`.
pub(super) fn has_splits(folder: &Path) -> bool {
    tree::image_folders(folder).is_ok_and(|folders| splits::has_split(&folders))
}

pub(super) fn read_file(path: &Path, request: Request) -> Result<Table, DataError> {
    let file = ImageFile { path: path.to_owned(), folders: Vec::new() };
    read_rows(path, &[file], Trained::of(request), false)
}

/// Gives `None` if there are no images in `root` or below it.
pub(super) fn read_folder(root: &Path, request: Request) -> Result<Option<Tables>, DataError> {
    if !tree::holds_images(root) {
        return Ok(None);
    }
    let is_training = request.like.is_none();
    let Chosen { main: folder, test, unread } = choose(root, request)?;
    let files = tree::files_in(&folder)?;
    // Rows to label carry no columns: the caller refuses to keep any.
    let carry = request.carry.first().filter(|_| !request.ignore_labels);
    let group_by = carry.map(|(key, given)| GroupBy::parse(key, given)).transpose().in_file(root)?;
    if is_training {
        classes::check(root, &folder, &files, group_by == Some(GroupBy::Folder))?;
    }
    let id_rule = request.id_rule.unwrap_or_else(|| IdRule::of(&files));
    let read = |folder: &Path, files: &[ImageFile], trained: Trained| {
        let mut table = read_rows(folder, files, trained, !request.ignore_labels)?;
        if let Some(group_by) = group_by {
            table.carried.push(TextCells { name: None, cells: group_by.groups(files, id_rule)? });
        }
        Ok::<_, DataError>(table)
    };

    let mut main = read(&folder, &files, Trained::of(request))?;
    main.notes.extend(unread.clone());
    match (group_by, &main.carried[..]) {
        (None, _) if is_training => main.repeating_id = groups::repeating_id(&files, id_rule),
        (Some(GroupBy::Name), [ids]) if is_training => {
            groups::check_names_repeat(&files, &ids.cells).in_file(&folder)?
        }
        _ => {}
    }
    let like_main = Trained { features: Some(main.cells.matrix.columns()), axes: None };
    let test = test.map(|folder| read(&folder, &tree::files_in(&folder)?, like_main)).transpose()?;
    let files = files.iter().map(|file| path_from(root, &file.path)).collect();
    Ok(Some(Tables { main, test, images: Some(ImageFolder { files, unread, id_rule }) }))
}

/// The folders whose images are read, and a note on the others.
struct Chosen {
    main: PathBuf,
    test: Option<PathBuf>,
    unread: Option<String>,
}

/// Any folder but the training one gives its test split, if it has one.
fn choose(root: &Path, request: Request) -> Result<Chosen, DataError> {
    let mut folders = tree::image_folders(root)?;
    let Some(Splits { train, test }) = splits::find(root, &folders)? else {
        return Ok(Chosen { main: root.to_owned(), test: None, unread: None });
    };
    let names = |folders: &[PathBuf]| quote_list(folders.iter().map(|folder| name_of(folder)));
    let (main, test) = match (train, test) {
        // A folder to label is read whole, unless it has test images.
        (_, None) if request.ignore_labels && (request.every_row || folders.len() == 1) => (root.to_owned(), None),
        (_, Some(main)) | (Some(main), None) if request.like.is_some() => (main, None),
        (Some(train), Some(test)) => {
            let has_labels = has_classes_of(&test, &train)?;
            (train, has_labels.then_some(test))
        }
        (Some(train), None) => (train, None),
        (None, _) => {
            let cause =
                format!("its images are in {}, and there is no train/. Give the folder to read", names(&folders));
            return Err(cause).in_file(root);
        }
    };
    folders.retain(|folder| {
        main != root && ![Some(&main), test.as_ref()].iter().flatten().any(|it| it.starts_with(folder))
    });
    let advice =
        if request.like.is_some() { "" } else { " (data.test takes labelled images, and data.unlabelled others)" };
    let unread = (!folders.is_empty()).then(|| format!("the images in {} are not read{advice}", names(&folders)));
    Ok(Chosen { main, test, unread })
}

/// Test images without labels lie loose, or in one folder such as `images/` or `unknown/`.
fn has_classes_of(test: &Path, train: &Path) -> Result<bool, DataError> {
    let classes = splits::classes_in(test)?;
    Ok(classes.len() > 1 || !classes.is_disjoint(&splits::classes_in(train)?))
}

fn read_rows(folder: &Path, files: &[ImageFile], trained: Trained, with_labels: bool) -> Result<Table, DataError> {
    let labels = with_labels.then(|| labels_of(folder, files)).transpose()?;
    let mut pictures = Pictures::default();
    for ImageFile { path, .. } in files {
        let bytes = std::fs::read(path).in_file(path)?;
        pictures.add(&bytes, || quote(&show(path))).in_file(path)?;
    }
    pictures.into_table(trained, labels).in_file(folder)
}

fn labels_of(folder: &Path, files: &[ImageFile]) -> Result<Labels, DataError> {
    let mut classes = Vec::new();
    for file in files {
        let cause = "it is in no class's folder. Give each class a folder of its own";
        classes.push(TextLabel::new(file.folders.first().ok_or(cause).in_file(&file.path)?));
    }
    Labels::collect(&classes).in_file(folder)
}
