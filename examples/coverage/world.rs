//! A synthetic distribution, and a net's true risk on it by a plain `f64` forward pass.

use nonvac::Weights;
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

/// The share of rows that the net gets wrong or ties on.
pub fn risk(net: &Weights, activation: &str, beta: f64, (values, labels): &(Vec<f32>, Vec<usize>)) -> f64 {
    let gelu = activation == "gelu";
    let activate = |a: f64| if gelu { a * (1.0 + libm::erf(a / std::f64::consts::SQRT_2)) / 2.0 } else { libm::erf(a) };
    let mut hidden = vec![0.0; net.width];
    let errors = values.chunks(net.features).zip(labels).filter(|&(row, &label)| {
        let dot = |weights: &[f32]| weights.iter().zip(row).map(|(w, x)| f64::from(*w) * f64::from(*x)).sum::<f64>();
        let scale = beta / dot(row).sqrt();
        hidden.iter_mut().zip(net.u.chunks(net.features)).for_each(|(h, u)| *h = activate(scale * dot(u)));
        let score =
            |class: usize| net.v[class * net.width..].iter().zip(&hidden).map(|(v, h)| f64::from(*v) * h).sum::<f64>();
        let own = if net.outputs == 1 { score(0) * (2.0 * label as f64 - 1.0) } else { score(label) };
        let right = match net.outputs {
            1 => own > 0.0,
            classes => (0..classes).all(|rival| rival == label || own > score(rival)),
        };
        !right
    });
    errors.count() as f64 / labels.len() as f64
}
