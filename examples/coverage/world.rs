//! A synthetic distribution, and a net's true risk on it by a plain `f64` forward pass.

use nonvac::data::{Layer, Parameters, Rows};
use nonvac::settings::ModelConfig;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

/// Gaussian classes, with a share of the labels redrawn at random.
pub struct World {
    pub features: usize,
    centres: Vec<Vec<f64>>,
    label_noise: f64,
}

pub fn pick<T: Copy>(random: &mut StdRng, options: &[T]) -> T {
    *options.choose(random).expect("there are options")
}

impl World {
    pub fn new(random: &mut StdRng, label_noise: f64) -> Self {
        let (features, classes) = (pick(random, &[3, 6, 12]), pick(random, &[2, 2, 3, 5]));
        let scale = pick(random, &[2.0, 4.0, 8.0]) / (features as f64).sqrt();
        let mut centre = |_| (0..features).map(|_| scale * random.sample::<f64, _>(StandardNormal)).collect();
        Self { features, centres: (0..classes).map(&mut centre).collect(), label_noise }
    }

    /// Independent rows, and their labels.
    pub fn sample(&self, random: &mut StdRng, rows: usize) -> (Vec<f32>, Vec<usize>) {
        let (mut values, mut labels) = (Vec::new(), Vec::new());
        for _ in 0..rows {
            let class = random.random_range(0..self.centres.len());
            values
                .extend(self.centres[class].iter().map(|mean| (mean + random.sample::<f64, _>(StandardNormal)) as f32));
            let redrawn = random.random_bool(self.label_noise);
            labels.push(if redrawn { random.random_range(0..self.centres.len()) } else { class });
        }
        (values, labels)
    }
}

/// Channels, height and width, for a convolution that reads a row as an image.
pub fn image_shape(features: usize) -> [usize; 3] {
    [features.div_ceil(6), features.min(6) / 3, 3]
}

/// For each pooled region, the patch at each of its positions. The kernel and the pool are 2, and the padding is 1.
fn patches_by_region(image: &[f64]) -> Vec<Vec<Vec<f64>>> {
    let [channels, height, width] = image_shape(image.len());
    let padded = |channel: usize, row: usize, column: usize| {
        let is_inside = (1..=height).contains(&row) && (1..=width).contains(&column);
        if is_inside { image[(channel * height + row - 1) * width + column - 1] } else { 0.0 }
    };
    let square = |top: usize, left: usize| [(top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)];
    let patch = |(top, left)| -> Vec<f64> {
        (0..channels).flat_map(|channel| square(top, left).map(|(row, column)| padded(channel, row, column))).collect()
    };
    // Images this small have one row of two regions.
    [0, 2].map(|left| square(0, left).map(patch).to_vec()).to_vec()
}

/// The share of rows that the net gets wrong or ties on.
pub fn risk(net: &Parameters, model: &ModelConfig, rows: &Rows) -> f64 {
    wrong_rows(net, model, rows).into_iter().filter(|&wrong| wrong).count() as f64 / rows.len() as f64
}

/// The same as a flag for each row.
pub fn wrong_rows(net: &Parameters, model: &ModelConfig, rows: &Rows) -> Vec<bool> {
    let activate = |a: f64| match model.activation.as_str() {
        "gelu" => a * (1.0 + libm::erf(a / std::f64::consts::SQRT_2)) / 2.0,
        "shel" => libm::erf(a),
        "tanh" => a.tanh(),
        "relu" => a.max(0.0),
        other => panic!("no activation {other}"),
    };
    let apply = |layer: &Layer, input: &[f64]| -> Vec<f64> {
        let unit = |(unit, weights): (usize, &[f32])| {
            let bias = layer.bias.as_ref().map_or(0.0, |bias| f64::from(bias[unit]));
            bias + weights.iter().zip(input).map(|(&weight, x)| f64::from(weight) * x).sum::<f64>()
        };
        layer.weight.chunks(layer.inputs).enumerate().map(unit).collect()
    };
    let first_layer = |input: &[f64]| -> Vec<f64> {
        apply(&net.layers[0], input).into_iter().map(|a| activate(model.stored_beta() * a)).collect()
    };
    let pooled = |image: &[f64]| -> Vec<f64> {
        let regions = patches_by_region(image);
        let mut means = vec![0.0; model.width * regions.len()];
        for (region, patches) in regions.iter().enumerate() {
            for (filter, value) in patches.iter().flat_map(|patch| first_layer(patch).into_iter().enumerate()) {
                means[filter * regions.len() + region] += value / patches.len() as f64;
            }
        }
        means
    };
    let scores = |input: &[f64]| -> Vec<f64> {
        if let [probe] = &net.layers[..] {
            return apply(probe, input);
        }
        let hidden = if model.kernel > 0 { pooled(input) } else { first_layer(input) };
        let mut values = apply(&net.layers[1], &hidden);
        for layer in &net.layers[2..] {
            values.iter_mut().for_each(|a| *a = activate(*a));
            values = apply(layer, &values);
        }
        values
    };
    let is_right = |row: usize| {
        let values = scores(&rows.inputs().row_f64(row));
        let label = rows.labels()[row] as usize;
        match values[..] {
            [score] => score * (2.0 * label as f64 - 1.0) > 0.0,
            _ => (0..values.len()).all(|rival| rival == label || values[label] > values[rival]),
        }
    };
    (0..rows.len()).map(|row| !is_right(row)).collect()
}
