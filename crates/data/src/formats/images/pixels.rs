//! Makes a row of each picture, laid out as the training rows are.

use std::path::Path;

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Matrix, Parsed, Values, check_shape, quote, show};

use super::picture::{Picture, STEPS_IN_A_LEVEL};
use super::tree::ImageFile;

/// What is known of the training rows, when the pictures are other ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Trained<'a> {
    pub features: Option<usize>,
    pub axes: Option<&'a [usize]>,
}

/// Grey pictures get three channels if the training rows, or any other picture, have them.
pub(super) fn read(root: &Path, files: &[ImageFile], trained: Trained) -> Result<Matrix, DataError> {
    let pictures = decode_all(root, files)?;
    let [_, height, width] = pictures.first().ok_or("it holds no images").in_file(root)?.shape;
    let pixels = height * width;
    let has_colour = pictures.iter().any(|picture| picture.shape[0] == 3);
    let was_trained_on_colour = trained.features == Some(3 * pixels);
    let channels = if was_trained_on_colour || has_colour { 3 } else { 1 };
    if was_trained_on_colour && trained.axes.is_some_and(<[usize]>::is_empty) {
        return Err(format!(
            "these images could have the axes [3, {height}, {width}] or [{height}, {width}, 3], and the training rows \
             do not say whether their channels come first or last. Give the images in the form of the training file"
        ))
        .in_file(root);
    }
    let channels_last = channels == 3 && trained.axes == Some(&[height, width, 3]) && [height, width] != [3, 3];
    let axes = if channels_last { vec![height, width, 3] } else { vec![channels, height, width] };
    Ok(matrix(&pictures, channels, pixels, channels_last).in_file(root)?.with_axes(axes))
}

fn decode_all(root: &Path, files: &[ImageFile]) -> Result<Vec<Picture>, DataError> {
    let mut pictures: Vec<Picture> = Vec::new();
    for ImageFile { path, .. } in files {
        let picture = Picture::decode(&std::fs::read(path).in_file(path)?).in_file(path)?;
        let [_, height, width] = picture.shape;
        let [_, first_height, first_width] = pictures.first().unwrap_or(&picture).shape;
        if [height, width] != [first_height, first_width] {
            let first = quote(&show(&files[0].path));
            return Err(format!(
                "it is {width} × {height}, but {first} is {first_width} × {first_height}. Resize them to one size"
            ))
            .in_file(path);
        }
        check_shape(pictures.len() + 1, picture.levels.len()).in_file(root)?;
        pictures.push(picture);
    }
    Ok(pictures)
}

fn matrix(pictures: &[Picture], channels: usize, pixels: usize, channels_last: bool) -> Parsed<Matrix> {
    let features = channels * pixels;
    check_shape(pictures.len(), features)?;
    // Where each feature stands in a picture in colour. A grey one repeats its only channel.
    let place = |feature: usize| if channels_last { feature % 3 * pixels + feature / 3 } else { feature };
    let places: Vec<usize> = (0..features).map(place).collect();
    let cells =
        pictures.iter().flat_map(|picture| places.iter().map(move |place| (picture, place % picture.levels.len())));
    if pictures.iter().all(|picture| picture.steps.is_empty()) {
        return Matrix::new(Values::Bytes(cells.map(|(picture, at)| picture.levels[at]).collect()), features);
    }
    let value = |(picture, at): (&Picture, usize)| {
        let steps = picture.steps.get(at).copied().unwrap_or(0);
        f64::from(picture.levels[at]) + f64::from(steps) / f64::from(STEPS_IN_A_LEVEL)
    };
    Matrix::collect(cells.map(value), features)
}
