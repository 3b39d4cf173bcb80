//! Finds the images in a folder, at any depth.

use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::InFile;

use crate::formats::listing::{list, lower_case_name};

const ENDINGS: [&str; 3] = [".png", ".jpg", ".jpeg"];
/// Pictures that are not read, and that must not be passed over.
const OTHER_ENDINGS: [&str; 12] =
    [".avif", ".bmp", ".dcm", ".gif", ".heic", ".jfif", ".jp2", ".pgm", ".ppm", ".tif", ".tiff", ".webp"];
/// What operating systems leave beside pictures.
const INCIDENTAL: [&str; 3] = ["thumbs.db", "desktop.ini", "__macosx"];
/// Folders are followed so far down, which also ends a loop of links.
const MOST_DEPTH: usize = 8;

pub(crate) fn is_image(path: &Path) -> bool {
    has_ending(path, &ENDINGS) && path.is_file()
}

fn has_ending(path: &Path, endings: &[&str]) -> bool {
    let name = lower_case_name(path);
    endings.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) struct ImageFile {
    pub path: PathBuf,
    /// The folders between the set's own and the file. The first is its class.
    pub folders: Vec<String>,
}

/// The folders in `folder`, and its files.
fn entries(folder: &Path) -> Result<(Vec<PathBuf>, Vec<PathBuf>), DataError> {
    let listed = list(folder)?.into_iter().filter(|path| !INCIDENTAL.contains(&lower_case_name(path).as_str()));
    Ok(listed.partition(|path| path.is_dir()))
}

pub(super) fn holds_images(folder: &Path) -> bool {
    fn look(folder: &Path, depth: usize) -> bool {
        // A folder that cannot be listed is reported if it is read.
        let Ok((folders, files)) = entries(folder) else { return false };
        files.iter().any(|path| is_image(path)) || (depth < MOST_DEPTH && folders.iter().any(|it| look(it, depth + 1)))
    }
    look(folder, 0)
}

/// The folders in `folder` that hold images.
pub(super) fn image_folders(folder: &Path) -> Result<Vec<PathBuf>, DataError> {
    Ok(entries(folder)?.0.into_iter().filter(|folder| holds_images(folder)).collect())
}

/// The images in `root`, and then those of each of its folders. Run ids rest on this order.
pub(super) fn files_in(root: &Path) -> Result<Vec<ImageFile>, DataError> {
    let (classes, loose) = entries(root)?;
    let loose = loose.into_iter().filter(|path| is_image(path));
    let mut found: Vec<ImageFile> = loose.map(|path| ImageFile { path, folders: Vec::new() }).collect();
    for class in classes {
        add_files(&class, vec![name_of(&class)], &mut found)?;
    }
    Ok(found)
}

/// Any other file among images is refused, and so is a class that has only other files. Notes may lie a level above a
/// class's images, as Tiny ImageNet's boxes do.
fn add_files(folder: &Path, folders: Vec<String>, found: &mut Vec<ImageFile>) -> Result<(), DataError> {
    if folders.len() > MOST_DEPTH {
        return Err(format!("it lies over {MOST_DEPTH} folders deep. Do links make a loop?")).in_file(folder);
    }
    let (inner_folders, files) = entries(folder)?;
    let (images, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_image(path));
    let may_have_notes = images.is_empty() && (folders.len() > 1 || holds_images(folder));
    let is_picture = |path: &Path| has_ending(path, &OTHER_ENDINGS) || has_ending(path, &ENDINGS);
    if let Some(other) = others.iter().find(|path| !may_have_notes || is_picture(path)) {
        return Err("it lies among images, but is no PNG or JPEG file. Move it away").in_file(other);
    }
    found.extend(images.into_iter().map(|path| ImageFile { path, folders: folders.clone() }));
    for inner in inner_folders {
        add_files(&inner, [&folders[..], &[name_of(&inner)]].concat(), found)?;
    }
    Ok(())
}
