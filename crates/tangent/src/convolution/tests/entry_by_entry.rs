//! Builds the lifted model of the proof in plain loops, and compares μ, s and κ with it.

use faer::Mat;
use nonvac_bounds::Minorant;
use nonvac_bounds::tangent::TangentCell;
use nonvac_core::{Convolution, Image};
use rand::SeedableRng;
use rand::rngs::StdRng;

use super::random_filters;
use crate::Model;
use crate::convolution::geometry::Geometry;
use crate::convolution::lifted::Lifted;
use crate::convolution::measure;
use crate::convolution::net::Net;
use crate::covariance::Covariance;
use crate::geometry::Effort;
use crate::rounding::Rounding;
use crate::tests::support::{MINORANTS, activate, all_sure, inner, matrices, normal, nudged, rows};

/// For each region, its patches, as PyTorch's `Conv2d` and `AvgPool2d` take them.
fn patches(convolution: Convolution, row: &[f64], length: usize) -> Vec<Vec<Vec<f64>>> {
    let Convolution { image, kernel, stride, padding, pool } = convolution;
    let [channels, height, width] = image.shape;
    let pixel = |channel: usize, y: usize, x: usize| match (y.checked_sub(padding), x.checked_sub(padding)) {
        (Some(y), Some(x)) if y < height && x < width && image.channels_last => {
            row[(y * width + x) * channels + channel]
        }
        (Some(y), Some(x)) if y < height && x < width => row[(channel * height + y) * width + x],
        _ => 0.0,
    };
    let patch = |y: usize, x: usize| {
        let offsets =
            (0..channels * kernel * kernel).map(|at| (at / (kernel * kernel), at / kernel % kernel, at % kernel));
        let values = offsets.map(|(channel, down, across)| pixel(channel, y * stride + down, x * stride + across));
        values.chain([1.0]).take(length).collect()
    };
    let [down, across] = [height, width].map(|side| ((side + 2 * padding - kernel) / stride + 1) / pool);
    let region = |at: usize| {
        (0..pool * pool).map(|p| patch(at / across * pool + p / pool, at % across * pool + p % pool)).collect()
    };
    (0..down * across).map(region).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

/// h̄, and the scores.
fn forward(convolution: Convolution, model: Model, row: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let layers = matrices(model);
    let regions = patches(convolution, row, layers[0][0].len());
    let pooled =
        |filter, region: &Vec<Vec<f64>>| mean(region.iter().map(|x| activate(model.minorant, inner(filter, x))));
    let mut hidden: Vec<f64> =
        layers[0].iter().flat_map(|w| regions.iter().map(move |region| pooled(w, region))).collect();
    hidden.resize(layers[1][0].len(), 1.0);
    let scores = layers[1].iter().map(|weights| inner(weights, &hidden)).collect();
    (hidden, scores)
}

/// s, q₋, e₋ and e₊, from the table of the proof.
fn envelope(minorant: Minorant, q: f64, a: f64) -> [f64; 4] {
    let slope = (activate(minorant, a + 1e-5) - activate(minorant, a - 1e-5)) / 2e-5;
    let w = 1.0 / (4.0 * q);
    let s = (0.5 + a / (2.0 * w)).clamp(0.0, 1.0);
    match minorant {
        Minorant::Gelu => [slope, 0.054, 0.0, 0.0],
        Minorant::Erf => [slope, 0.484, 0.0, 0.0],
        Minorant::Tanh => [slope, 0.385, 0.0, 0.0],
        Minorant::Identity => [slope, 0.0, 0.0, 0.0],
        Minorant::Relu => [s, 0.0, a.abs() * s.min(1.0 - s), q * (w - a.abs()).max(0.0).powi(2)],
    }
}

/// The symmetric root of the shape, or its inverse.
fn root(covariance: &Covariance, size: usize, power: f64) -> Mat<f64> {
    let Some(basis) = &covariance.basis else {
        return Mat::<f64>::identity(size, size) * covariance.variances[0].powf(power);
    };
    let entry = |i, j| (0..size).map(|k| basis[(i, k)] * covariance.variances[k].powf(power) * basis[(j, k)]).sum();
    Mat::from_fn(size, size, entry)
}

/// μ, s and κ, as sums over the entries of θ and their coefficients.
fn lift(
    convolution: Convolution,
    nets: [Model; 2],
    geometry: &Geometry,
    cell: &TangentCell,
    row: &[f64],
    classes: [usize; 2],
) -> [f64; 3] {
    let [net, twin] = nets.map(matrices);
    let moved = |layer: usize| {
        Mat::from_fn(twin[layer].len(), twin[layer][0].len(), |i, j| net[layer][i][j] - twin[layer][i][j])
    };
    let (filters, size) = (twin[0].len(), twin[0][0].len());
    let (hidden, scores) = forward(convolution, nets[1], row);
    let regions = patches(convolution, row, size);
    let (m, m_entry, tau) = (cell.m[0], cell.m[1], cell.zeta[0]);
    let mut constant = scores[classes[0]] - scores[classes[1]] - m * tau / 2.0;
    let mut gradient = Mat::<f64>::zeros(filters, size);
    // Each block's coefficients, its entries of θ, and their deviation.
    let mut blocks = Vec::new();
    for (j, w) in twin[0].iter().enumerate() {
        let mut bends = Mat::<f64>::zeros(size, size);
        for (r, region) in regions.iter().enumerate() {
            let c = twin[1][classes[0]][j * regions.len() + r] - twin[1][classes[1]][j * regions.len() + r];
            let (positive, negative) = ((m_entry + c).max(0.0), (m_entry - c).max(0.0));
            let over = |of: &dyn Fn(&[f64], [f64; 4]) -> f64| {
                mean(region.iter().map(|x| of(x, envelope(nets[1].minorant, cell.q, inner(w, x)))))
            };
            let u: Vec<f64> = (0..size).map(|i| over(&|x, [s, ..]| s * x[i])).collect();
            let bend = f64::max(over(&|_, parts| parts[1]) * positive, cell.q * negative);
            constant -= f64::max(positive * over(&|_, parts| parts[2]), negative * over(&|_, parts| parts[3]));
            (0..size).for_each(|i| gradient[(j, i)] += c * u[i]);
            bends += Mat::from_fn(size, size, |i, k| bend * over(&|x, _| x[i] * x[k]) + m / (2.0 * tau) * u[i] * u[k]);
        }
        let colour = root(&geometry.square, size, 0.5);
        let y = root(&geometry.square, size, -0.5) * moved(0).transpose().get(.., j..j + 1);
        blocks.push((&colour * bends * &colour * -1.0, &y * y.transpose(), cell.sigma_square[0]));
    }
    let between =
        |matrix: Mat<f64>, power| root(&geometry.omega, filters, power) * matrix * root(&geometry.linear, size, power);
    blocks.push((between(gradient, 0.5), between(moved(0), -0.5), cell.sigma[0]));
    let sign = |class| f64::from(class == classes[0]) - f64::from(class == classes[1]);
    let head = Mat::from_fn(scores.len(), hidden.len(), |class, unit| sign(class) * hidden[unit]);
    let [colour, whiten] = [0.5, -0.5].map(|power| root(&geometry.hidden, hidden.len(), power));
    blocks.push((head * colour, moved(1) * whiten, cell.sigma[1]));

    let [mut mu, mut variance, mut kl] = [constant, 0.0, 0.0];
    for (coefficients, theta, deviation) in blocks {
        mu += (coefficients.transpose() * &theta).diagonal().column_vector().sum();
        variance += coefficients.squared_norm_l2() * deviation * deviation;
        kl += theta.squared_norm_l2() / (2.0 * deviation * deviation);
    }
    [mu, variance.sqrt(), kl]
}

#[test]
fn mu_s_kappa_and_the_loss_are_those_of_the_lifted_model() {
    let close = |ours: f64, expected: f64| {
        assert!((ours - expected).abs() < 1e-6 * (expected.abs() + 1e-2), "{ours}, {expected}")
    };
    let shapes = [([4, 7, 10], false, [3, 2, 1, 2]), ([3, 6, 5], true, [2, 1, 0, 3]), ([1, 4, 5], false, [3, 3, 2, 1])];
    let mut random = StdRng::seed_from_u64(1);
    for (case, (shape, channels_last, [kernel, stride, padding, pool])) in shapes.into_iter().enumerate() {
        let convolution = Convolution { image: Image { shape, channels_last }, kernel, stride, padding, pool };
        let features = convolution.image.features();
        for minorant in MINORANTS {
            let twin = random_filters(convolution, [3, [3, 1, 4][case]], case != 2, &mut random);
            let net = nudged(&twin, 0.01, &mut random);
            let models = [&net, &twin].map(|parameters| Model { parameters, beta: 1.5, minorant });
            let values: Vec<f32> = (0..60 * features).map(|_| normal(&mut random) as f32).collect();
            let scores_of =
                |row: &[f32]| forward(convolution, models[1], &Vec::from_iter(row.iter().map(|&x| x.into()))).1;
            let best =
                |scores: Vec<f64>| (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap() as u32;
            let labels: Vec<u32> = values.chunks(features).map(scores_of).map(best).collect();
            let all = rows(values, features, &labels);
            let (seen, held) = (all.slice(0..48), all.slice(48..60));

            let stored = measure(convolution, models, seen.inputs(), &held, all_sure(&held), &|| false).unwrap();
            let cell = stored.cell.as_ref().unwrap();
            let [net, twin] = models.map(|model| Net::new(convolution, model));
            let lifted = Lifted::new(&net, &twin, models[0], seen.inputs(), Effort::Certificate, &|| false).unwrap();
            let survey = lifted.lines(&held, cell.q, &|| false).unwrap();
            let mut loss = 0.0;
            for (at, ours) in survey.rows.iter().enumerate() {
                let (row, label) = (held.inputs().row_f64(at), held.labels()[at] as usize);
                let (hidden, scores) = forward(convolution, models[1], &row);
                twin.forward(&row).scores.iter().zip(&scores).for_each(|(&ours, &plain)| close(ours, plain));
                let lengths = [&row[..], &hidden[..twin.pooled()]].map(|values| inner(values, values).sqrt());
                let mut terms = 0.0;
                for (rival, line) in (0..scores.len()).filter(|&class| class != label).zip(&ours.rivals) {
                    let [mu, s, kl] = lift(convolution, models, &lifted.geometry, cell, &row, [label, rival]);
                    let mu = mu - Rounding::new(models[0]).allowance(lengths);
                    let (our_mu, features) = ours.line(line, cell.m[0], cell.zeta[0]);
                    let variances = [cell.sigma[0], cell.sigma[1], cell.sigma_square[0]].map(|sigma| sigma * sigma);
                    close(our_mu, mu);
                    close(inner(&features, &variances).sqrt(), s);
                    close(stored.kl, kl);
                    let own = forward(convolution, models[0], &row).1;
                    assert!(mu <= own[label] - own[rival]);
                    terms += libm::erfc((mu / s - cell.t) / 2_f64.sqrt()) / 2.0;
                }
                loss += f64::min(terms, 1.0) / held.len() as f64;
            }
            close(stored.loss, loss);
        }
    }
}
