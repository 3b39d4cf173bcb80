//! A convolution by its definition, pixel by pixel: an image's patches, and the means over its regions.

use faer::Mat;
use nonvac_core::{Convolution, Whitening};

/// The positions down and across an image that pooling keeps.
fn kept_positions(Convolution { image, kernel, stride, padding, pool }: Convolution) -> [usize; 2] {
    [1, 2].map(|axis| ((image.shape[axis] + 2 * padding - kernel) / stride + 1) / pool * pool)
}

/// From an image in each column to a patch in each: image by image, and then region by region.
pub fn patches(convolution: Convolution, images: &Mat<f64>) -> Mat<f64> {
    let Convolution { image, kernel, stride, padding, pool } = convolution;
    let [channels, height, width] = image.shape;
    let [down, across] = kept_positions(convolution);
    let mut positions: Vec<(usize, usize)> = (0..down).flat_map(|y| (0..across).map(move |x| (y, x))).collect();
    positions.sort_by_key(|&(y, x)| (y / pool, x / pool));
    let pixel = |(y, x): (usize, usize), weight: usize| {
        let channel = weight / (kernel * kernel);
        let y = (y * stride + weight / kernel % kernel).checked_sub(padding).filter(|&y| y < height)?;
        let x = (x * stride + weight % kernel).checked_sub(padding).filter(|&x| x < width)?;
        Some(if image.channels_last {
            (y * width + x) * channels + channel
        } else {
            (channel * height + y) * width + x
        })
    };
    let size = channels * kernel * kernel;
    let pixels: Vec<Vec<Option<usize>>> =
        positions.iter().map(|&at| (0..size).map(|weight| pixel(at, weight)).collect()).collect();
    Mat::from_fn(size, images.ncols() * pixels.len(), |weight, column| {
        pixels[column % pixels.len()][weight].map_or(0.0, |pixel| images[(pixel, column / pixels.len())])
    })
}

/// Each patch as the filters see it while they train.
pub fn whitened(Whitening { matrix, offset }: &Whitening, patches: &Mat<f64>) -> Mat<f64> {
    let size = patches.nrows();
    let product = Mat::from_fn(size, size, |i, j| f64::from(matrix[i * size + j])) * patches;
    Mat::from_fn(size, patches.ncols(), |i, column| product[(i, column)] + f64::from(offset[i]))
}

/// The map from a patch to its whitened form, both with a last 1 if `size` leaves room for it.
pub fn whitening_map(Whitening { matrix, offset }: &Whitening, size: usize) -> Mat<f64> {
    Mat::from_fn(size, size, |i, j| match (i < offset.len(), j < offset.len()) {
        (true, true) => f64::from(matrix[i * offset.len() + j]),
        (true, false) => f64::from(offset[i]),
        (false, is_pixel) => f64::from(!is_pixel),
    })
}

/// From filters × (images × positions) to (filters × regions) × images.
pub fn pooled(convolution: Convolution, values: &Mat<f64>) -> Mat<f64> {
    let (region_len, positions) = (convolution.pool.pow(2), kept_positions(convolution).iter().product::<usize>());
    let regions = positions / region_len;
    Mat::from_fn(values.nrows() * regions, values.ncols() / positions, |unit, image| {
        let first = image * positions + unit % regions * region_len;
        (first..first + region_len).map(|column| values[(unit / regions, column)]).sum::<f64>() / region_len as f64
    })
}

/// The transpose of [`pooled`].
pub fn spread(convolution: Convolution, by_pooled: &Mat<f64>) -> Mat<f64> {
    let (region_len, positions) = (convolution.pool.pow(2), kept_positions(convolution).iter().product::<usize>());
    let regions = positions / region_len;
    Mat::from_fn(by_pooled.nrows() / regions, by_pooled.ncols() * positions, |filter, column| {
        by_pooled[(filter * regions + column % positions / region_len, column / positions)] / region_len as f64
    })
}
