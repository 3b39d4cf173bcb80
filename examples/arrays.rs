//! Trains and certifies a net on arrays in memory: `cargo run --release --example arrays`.

use nonvac::certificate::{Kind, Subject, round_up};
use nonvac::data::Dataset;
use nonvac::monitor::Monitor;
use nonvac::run::{Claim, Runner};
use nonvac::settings::Settings;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const FEATURES: usize = 8;
const SPECIES: [&str; 3] = ["ash", "birch", "cedar"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut random = StdRng::seed_from_u64(1);
    let (mut values, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..10_000 {
        let class = random.random_range(0..SPECIES.len());
        values.extend((0..FEATURES).map(|feature| f32::from(feature == class) + random.random_range(-0.6..0.6)));
        labels.push(SPECIES[class]);
    }
    let data = Dataset::from_arrays(values, FEATURES, &labels)?;

    // These rows are independent as they stand, so they need no shuffle.
    let settings =
        Settings::new().data(data).set("model.activation", "gelu").set("model.width", 32).set("data.order", "file");
    let runner = Runner::new(None)?;
    let trained = runner.run(&settings, &Monitor::new())?;
    for (kind, certificate) in &trained.record().certificates {
        let (bound, subject) = (round_up(certificate.bound, 3), certificate.certifies.title());
        println!("{kind:<8} {bound} for the {subject}, assuming {:?}", certificate.assumes);
    }

    // Weights from anywhere can be certified, if you state what the prior saw and how many candidates it had.
    let (net, prior) = (trained.net(Subject::Net)?, trained.net(Subject::Prior)?);
    let claim = Claim { net: &net, prior: Some(&prior), init: None };
    let settings = settings.set("coupling.prefix", 0.6).set("coupling.max_epochs", 4000);
    let certified = runner.certify(claim, &settings, &Monitor::new())?;

    let first = trained.record().certificates[&Kind::Margin].bound;
    let again = certified.record().certificates[&Kind::Margin].bound;
    println!("margin, from the weights alone: {}", round_up(again, 3));
    assert!(first < 0.5 && (first - again).abs() < 1e-3);
    Ok(())
}
