//! Adds an activation through Theorem 4.4: `cargo run --release --example activation`.

use nonvac::activation::{Activation, Sample, Stochastic};
use nonvac::burn::tensor::Tensor;
use nonvac::certificate::Kind;
use nonvac::data::Dataset;
use nonvac::monitor::Monitor;
use nonvac::round_up;
use nonvac::run::Runner;
use nonvac::settings::Settings;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// φ(a) = sin a. With w ~ N(u, (s/β)² I), the unit sin(β·w·x̂) is sin(a + sξ), whose mean is e^(−s²/2)·sin a.
#[derive(Debug)]
struct Sine {
    deviation: f64,
}

impl Activation for Sine {
    fn name(&self) -> &'static str {
        "sine"
    }

    fn activate(&self, a: Tensor<2>) -> Tensor<2> {
        a.sin()
    }

    fn stochastic(&self) -> Option<&dyn Stochastic> {
        Some(self)
    }
}

impl Stochastic for Sine {
    fn draws(&self) -> usize {
        1
    }

    fn sample(&self, a: Tensor<2>, _beta: f64, noise: &[Tensor<2>]) -> Sample {
        Sample { base: (a + noise[0].clone() * self.deviation).sin(), spread: None }
    }

    /// The KL divergence of two Gaussians with the same covariance.
    fn kl(&self, moved: f64, beta: f64, _sigma_u: Option<f64>) -> f64 {
        moved * beta * beta / (2.0 * self.deviation * self.deviation)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Points in the plane, labelled by their quadrant.
    let mut random = StdRng::seed_from_u64(1);
    let values: Vec<f32> = (0..2 * 6000).map(|_| random.random_range(-1.0..1.0)).collect();
    let labels: Vec<u8> =
        values.chunks(2).map(|point| 2 * u8::from(point[0] > 0.0) + u8::from(point[1] > 0.0)).collect();

    let settings = Settings::new()
        .data(Dataset::from_arrays(values, 2, &labels)?)
        .set("model.activation", "sine")
        .set("model.width", 32)
        .set("train.stop_loss", 0.15);
    let run = Runner::new(None)?.activation(Sine { deviation: 0.2 }).run(&settings, &Monitor::new())?;
    let record = run.record();
    let coupled = &record.certificates[&Kind::Coupled];
    println!("training error {:.3}, coupled bound {}", record.train_error, round_up(coupled.bound, 3));
    assert!(record.train_error < coupled.bound && coupled.bound < 0.75);
    Ok(())
}
