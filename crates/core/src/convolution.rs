//! The shape of a convolutional hidden layer with average pooling: which values of a row make each patch.

/// More channels than this on the first or last axis of an array are taken for a height or a width.
const MOST_USUAL_CHANNELS: usize = 4;

/// How a row's values make an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// Channels, height and width.
    pub shape: [usize; 3],
    /// Whether a pixel's channels stand together in the row.
    pub channels_last: bool,
}

impl Image {
    /// The one reading of rows with these `axes` that agrees with what is stated. Flat rows have no axes.
    pub fn of(axes: &[usize], shape: Option<[usize; 3]>, channels_last: Option<bool>) -> Result<Self, String> {
        let image =
            |shape: [usize; 3], channels_last: bool| Self { shape, channels_last: channels_last && shape[0] > 1 };
        let mut readings = match *axes {
            [] => Vec::from_iter(shape.map(|shape| image(shape, channels_last == Some(true)))),
            [height, width] => vec![image([1, height, width], false)],
            [a, b, c] => vec![image([a, b, c], false), image([c, a, b], true)],
            _ => Vec::new(),
        };
        readings.retain(|it| {
            shape.map_or(channels_last.is_some() || it.shape[0] <= MOST_USUAL_CHANNELS, |s| s == it.shape)
        });
        readings.retain(|it| channels_last.is_none_or(|last| last == it.channels_last || it.shape[0] == 1));
        readings.dedup();
        match (&readings[..], axes, shape) {
            ([only], ..) => Ok(*only),
            (_, [], _) => {
                Err("a convolution needs the images' shape: set data.image = [channels, height, width]".into())
            }
            ([], _, Some(shape)) => Err(format!(
                "rows of the shape {axes:?} are not images of data.image = {shape:?}, with the channels that data.channels gives"
            )),
            (_, [_, _, _], _) => Err(format!(
                "rows of the shape {axes:?} may have their channels first or last: set data.channels to \"first\" or \"last\""
            )),
            _ => Err(format!("rows of the shape {axes:?} are no images")),
        }
    }

    /// Refuses rows whose own axes say that they are laid out otherwise.
    pub fn check_axes(self, axes: &[usize]) -> Result<(), String> {
        let [channels, height, width] = self.shape;
        let needed = if self.channels_last { [height, width, channels] } else { self.shape };
        Self::of(axes, Some(self.shape), Some(self.channels_last))
            .map(drop)
            .map_err(|_| format!("the rows have the shape {axes:?}, but the net takes images of {needed:?}"))
    }

    /// The length of a row.
    pub fn features(self) -> usize {
        self.shape.into_iter().fold(1, usize::saturating_mul)
    }
}

/// PyTorch's `Conv2d` with a square kernel and zero padding, and then `AvgPool2d`, which drops leftover positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Convolution {
    /// What it takes.
    pub image: Image,
    /// The side of a filter.
    pub kernel: usize,
    /// The step between positions.
    pub stride: usize,
    /// The zeros on each side of the image.
    pub padding: usize,
    /// The side of the squares of positions that are averaged.
    pub pool: usize,
}

impl Convolution {
    /// Refuses a shape that leaves no region, or that rows of this length do not have.
    pub fn check(self, features: usize) -> Result<(), String> {
        let Self { image, kernel, pool, .. } = self;
        let [height, width] = self.padded_sides();
        if image.features() != features {
            Err(format!("images of {:?} have {} values, but the rows have {features}", image.shape, image.features()))
        } else if kernel == 0 || self.stride == 0 || kernel > height.min(width) {
            Err(format!("model.kernel is {kernel}, but the padded image is {height} × {width}"))
        } else if pool == 0 || self.regions() == 0 {
            let [down, across] = self.position_sides();
            Err(format!("model.pool is {pool}, but the filters have only {down} × {across} positions"))
        } else if self.padded_len() > u32::MAX as usize / 2 {
            Err(format!("padded images of {height} × {width} are too large"))
        } else {
            Ok(())
        }
    }

    fn padded_sides(self) -> [usize; 2] {
        [self.image.shape[1], self.image.shape[2]].map(|side| side + 2 * self.padding)
    }

    fn position_sides(self) -> [usize; 2] {
        self.padded_sides().map(|side| (side - self.kernel) / self.stride + 1)
    }

    /// The values in a patch.
    pub fn patch_len(self) -> usize {
        self.image.shape[0] * self.kernel * self.kernel
    }

    /// The pooled values of each filter.
    pub fn regions(self) -> usize {
        self.position_sides().map(|side| side / self.pool).into_iter().product()
    }

    /// The positions in a region.
    pub fn region_len(self) -> usize {
        self.pool * self.pool
    }

    /// The positions in all regions.
    pub fn positions(self) -> usize {
        self.regions() * self.region_len()
    }

    /// The values in a padded image.
    pub fn padded_len(self) -> usize {
        self.padded_sides().into_iter().fold(self.image.shape[0], usize::saturating_mul)
    }

    /// Writes a row into a padded image, channel by channel, and leaves the padding as it is.
    pub fn pad<T: Copy>(self, row: &[T], padded: &mut [T]) {
        let [channels, height, width] = self.image.shape;
        let [padded_height, padded_width] = self.padded_sides();
        for (channel, y) in (0..channels).flat_map(|channel| (0..height).map(move |y| (channel, y))) {
            let line =
                &mut padded[(channel * padded_height + y + self.padding) * padded_width + self.padding..][..width];
            if self.image.channels_last {
                let values = row[y * width * channels + channel..].iter().step_by(channels);
                line.iter_mut().zip(values).for_each(|(pixel, value)| *pixel = *value);
            } else {
                line.copy_from_slice(&row[(channel * height + y) * width..][..width]);
            }
        }
    }

    /// Where each position's patch starts in the padded image, region by region.
    pub fn starts(self) -> Vec<u32> {
        let [_, padded_width] = self.padded_sides();
        let regions_across = self.position_sides()[1] / self.pool;
        let start = |position: usize| {
            let (region, inside) = (position / self.region_len(), position % self.region_len());
            let y = region / regions_across * self.pool + inside / self.pool;
            let x = region % regions_across * self.pool + inside % self.pool;
            (self.stride * (y * padded_width + x)) as u32
        };
        (0..self.positions()).map(start).collect()
    }

    /// How far each value of a patch lies from its start, in the order of a filter's weights.
    pub fn offsets(self) -> Vec<u32> {
        let [height, width] = self.padded_sides();
        let offset = |index: usize| {
            let channel = index / (self.kernel * self.kernel);
            let (y, x) = (index / self.kernel % self.kernel, index % self.kernel);
            ((channel * height + y) * width + x) as u32
        };
        (0..self.patch_len()).map(offset).collect()
    }

    /// Cuts rows into patches.
    pub fn patches(self) -> Patches {
        let mut padded = vec![self.image.features() as u32; self.padded_len()];
        self.pad(&Vec::from_iter(0..self.image.features() as u32), &mut padded);
        let offsets = self.offsets();
        let places = self.starts().into_iter().flat_map(|start| offsets.iter().map(move |offset| start + offset));
        Patches(places.map(|place| padded[place as usize]).collect())
    }
}

/// For each position and each value of its patch, the column of a row. Padding has the column after the last.
pub struct Patches(Vec<u32>);

impl Patches {
    /// Those columns.
    pub fn columns(&self) -> &[u32] {
        &self.0
    }

    /// One patch after another.
    pub fn of(&self, row: &[f64]) -> Vec<f64> {
        self.0.iter().map(|&column| row.get(column as usize).copied().unwrap_or(0.0)).collect()
    }
}
