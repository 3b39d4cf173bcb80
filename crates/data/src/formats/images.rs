//! PNG and JPEG files of one size, in a folder for each class.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use nonvac_core::reading::{InFile, Labels, Matrix, Parsed, Values, check_shape, quote, show};
use nonvac_core::{DataError, TextLabel};
use zune_jpeg::JpegDecoder;

use super::listing::{list, lower_case_name};
use super::table::{Request, Table, Tables};

const ENDINGS: [&str; 3] = [".png", ".jpg", ".jpeg"];
/// What operating systems leave beside pictures.
const INCIDENTAL: [&str; 2] = ["thumbs.db", "desktop.ini"];

pub(super) fn is_image(path: &Path) -> bool {
    path.is_file() && ENDINGS.iter().any(|ending| lower_case_name(path).ends_with(ending))
}

/// One or three channels, channel by channel. Any alpha channel is left out.
struct Picture {
    shape: [usize; 3],
    values: Vec<u8>,
}

impl Picture {
    fn decode(bytes: &[u8]) -> Parsed<Self> {
        let damaged = |error: &dyn std::fmt::Display| format!("it is not a whole PNG or JPEG image ({error})");
        let (height, width, pixels) = if bytes.starts_with(b"\x89PNG") {
            let mut decoder = png::Decoder::new(Cursor::new(bytes));
            decoder.set_transformations(png::Transformations::normalize_to_color8());
            let mut reader = decoder.read_info().map_err(|error| damaged(&error))?;
            let (width, height) = reader.info().size();
            check_shape(1, width as usize * height as usize)?;
            let mut pixels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
            reader.next_frame(&mut pixels).map_err(|error| damaged(&error))?;
            (height as usize, width as usize, pixels)
        } else {
            let mut decoder = JpegDecoder::new(Cursor::new(bytes));
            decoder.set_options(decoder.options().set_strict_mode(true));
            decoder.decode_headers().map_err(|error| damaged(&error))?;
            let (width, height) = decoder.dimensions().ok_or("it has no size")?;
            check_shape(1, width * height)?;
            (height, width, decoder.decode().map_err(|error| damaged(&error))?)
        };
        let stored = pixels.len() / (height * width).max(1);
        let is_grey = stored < 3 || pixels.chunks(stored).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
        let channels = if is_grey { 1 } else { 3 };
        let values = (0..channels).flat_map(|channel| pixels[channel..].iter().step_by(stored)).copied().collect();
        Ok(Self { shape: [channels, height, width], values })
    }
}

/// Gives `None` if there are no images in `folder`, in its folders, or in those of its `train` and `test`.
pub(super) fn read_folder(folder: &Path, request: Request) -> Result<Option<Tables>, DataError> {
    let entries = list(folder)?;
    let part = |names: &[&str]| {
        let named = |name: &&str| entries.iter().find(|path| path.is_dir() && lower_case_name(path) == *name);
        names.iter().find_map(named).map(|part| files_in(part)).transpose().map(Option::flatten)
    };
    let (train, test) = match part(&["train", "training"])? {
        Some(train) => (Some(train), part(&["test", "testing"])?),
        None => (files_in(folder)?, None),
    };
    let mut trained_features = request.like.map(|like| like.features);
    Tables::choose(train, test, request, |(root, files)| {
        let table = read_like(&root, &files, request, trained_features)?;
        trained_features = Some(table.cells.matrix.columns());
        Ok(table)
    })
}

/// `folder`, and the images in it or in its folders. Any other file beside a class's images is refused.
fn files_in(folder: &Path) -> Result<Option<(PathBuf, Vec<PathBuf>)>, DataError> {
    let (classes, mut files): (Vec<_>, Vec<_>) = list(folder)?.into_iter().partition(|path| path.is_dir());
    files.retain(|path| is_image(path));
    for class in classes {
        files.extend(list(&class)?.into_iter().filter(|path| !INCIDENTAL.contains(&lower_case_name(path).as_str())));
    }
    match files.iter().find(|path| !is_image(path)) {
        _ if !files.iter().any(|path| is_image(path)) => Ok(None),
        Some(other) => Err("it lies among images, but is no PNG or JPEG file. Move it away").in_file(other),
        None => Ok(Some((folder.to_owned(), files))),
    }
}

pub(super) fn read_file(path: &Path, request: Request) -> Result<Table, DataError> {
    read_like(path, &[path.to_owned()], request, request.like.map(|like| like.features))
}

/// A file's class is the name of its folder in `root`. Grey pictures get three channels if the training rows have them.
fn read_like(
    root: &Path,
    files: &[PathBuf],
    request: Request,
    trained_features: Option<usize>,
) -> Result<Table, DataError> {
    let read = |path: &PathBuf| {
        std::fs::read(path).map_err(|error| error.to_string()).and_then(|it| Picture::decode(&it)).in_file(path)
    };
    let mut pictures: Vec<Picture> = Vec::new();
    for path in files {
        let picture = read(path)?;
        let [_, height, width] = picture.shape;
        if let Some([_, first_height, first_width]) =
            pictures.first().map(|first| first.shape).filter(|first| first[1..] != [height, width])
        {
            let first = quote(&show(&files[0]));
            return Err(format!(
                "it is {width} × {height}, but {first} is {first_width} × {first_height}. Resize them to one size"
            ))
            .in_file(path);
        }
        check_shape(pictures.len() + 1, picture.values.len()).in_file(root)?;
        pictures.push(picture);
    }
    let [_, height, width] = pictures[0].shape;
    let was_trained_on_colour = trained_features == Some(3 * height * width);
    let channels = if was_trained_on_colour || pictures.iter().any(|picture| picture.shape[0] == 3) { 3 } else { 1 };
    let values = pictures.iter().flat_map(|picture| picture.values.repeat(channels / picture.shape[0])).collect();
    let matrix = Matrix::new(Values::Bytes(values), channels * height * width).in_file(root)?;

    let class = |path: &PathBuf| match path.parent().filter(|folder| *folder != root).and_then(Path::file_name) {
        Some(name) => Ok(TextLabel::new(name.to_string_lossy())),
        None => Err("it is in no class's folder. Give each class a folder of its own").in_file(path),
    };
    let classes =
        (!request.ignore_labels).then(|| files.iter().map(class).collect::<Result<Vec<_>, _>>()).transpose()?;
    let labels = classes.map(|classes| Labels::collect(&classes)).transpose().in_file(root)?;
    let mut table = Table::new(matrix.with_axes(vec![channels, height, width]), labels);
    table.notes.push(format!("images of {channels} × {height} × {width}"));
    Ok(table)
}
