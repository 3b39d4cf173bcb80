//! Makes a row of each picture, laid out as the training rows are.

use nonvac_core::reading::{Labels, Matrix, Parsed, Values};

use super::picture::{Picture, STEPS_IN_A_LEVEL};
use crate::formats::table::{Request, Table};
use crate::guards::{EMBED_OR_RESIZE, check_images};

/// What is known of the training rows, when the pictures are other ones.
#[derive(Clone, Copy, Default)]
pub(crate) struct Trained<'a> {
    pub features: Option<usize>,
    pub axes: Option<&'a [usize]>,
}

impl<'a> Trained<'a> {
    pub fn of(request: Request<'a>) -> Self {
        Self { features: request.like.map(|like| like.features), axes: request.like_axes }
    }
}

/// Pictures of one size.
#[derive(Default)]
pub(crate) struct Pictures {
    all: Vec<Picture>,
    name_of_first: String,
}

impl Pictures {
    /// Decodes a PNG or JPEG file. `name` gives what a message would call it.
    pub fn add(&mut self, bytes: &[u8], name: impl FnOnce() -> String) -> Parsed<()> {
        let picture = Picture::decode(bytes)?;
        let [_, height, width] = picture.shape;
        let [_, first_height, first_width] = self.all.first().unwrap_or(&picture).shape;
        if [height, width] != [first_height, first_width] {
            return Err(format!(
                "it is {width} × {height}, but {} is {first_width} × {first_height}. {EMBED_OR_RESIZE} to one size",
                self.name_of_first
            ));
        }
        check_images(self.all.len() + 1, picture.levels.len())?;
        if self.all.is_empty() {
            self.name_of_first = name();
        }
        self.all.push(picture);
        Ok(())
    }

    /// Grey pictures get three channels if the training rows, or any other picture, have them.
    pub fn into_table(self, trained: Trained, labels: Option<Labels>) -> Parsed<Table> {
        let [_, height, width] = self.all.first().ok_or("it holds no images")?.shape;
        let pixels = height * width;
        let has_colour = self.all.iter().any(|picture| picture.shape[0] == 3);
        let was_trained_on_colour = trained.features == Some(3 * pixels);
        let channels = if was_trained_on_colour || has_colour { 3 } else { 1 };
        if was_trained_on_colour && trained.axes.is_some_and(<[usize]>::is_empty) {
            return Err(format!(
                "these images could have the axes [3, {height}, {width}] or [{height}, {width}, 3], and the training \
                 rows do not say whether their channels come first or last. Give the images in the form of the \
                 training file"
            ));
        }
        let channels_last = channels == 3 && trained.axes == Some(&[height, width, 3]) && [height, width] != [3, 3];
        let axes = if channels_last { [height, width, 3] } else { [channels, height, width] };
        let matrix = matrix(&self.all, channels, pixels, channels_last)?.with_axes(axes.into());
        let mut table = Table::new(matrix, labels);
        table.notes.push(format!("images of {} × {} × {}", axes[0], axes[1], axes[2]));
        Ok(table)
    }
}

fn matrix(pictures: &[Picture], channels: usize, pixels: usize, channels_last: bool) -> Parsed<Matrix> {
    let features = channels * pixels;
    check_images(pictures.len(), features)?;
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
