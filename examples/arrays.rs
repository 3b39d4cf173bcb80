//! Trains and certifies a net on arrays in memory: `cargo run --release --example arrays`.

use nonvac::{Claim, Dataset, Job, Kind, round_up};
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
    let data = std::sync::Arc::new(Dataset::from_arrays(values, FEATURES, &labels)?);

    // These rows are independent as they stand, so they need no shuffle.
    let job = Job::new().set("model.activation", "gelu").set("model.width", 32).set("data.order", "file");
    let outcome = job.run(data.clone())?;
    for (kind, certificate) in &outcome.record.certificates {
        let (bound, subject) = (round_up(certificate.bound, 3), certificate.certifies);
        println!("{kind:<8} {bound} for the {subject:?}, assuming {:?}", certificate.assumes);
    }

    // Weights from anywhere can be certified, if you state what the prior saw and how many candidates it had.
    let claim = Claim { net: &outcome.net, prior: outcome.prior.as_ref(), init: None };
    let certified = job.set("coupling.prefix", 0.6).set("coupling.max_epochs", 4000).certify(claim, data)?;
    let (first, again) = (&outcome.record.certificates[&Kind::Margin], &certified.certificates[&Kind::Margin]);
    println!("margin, from the weights alone: {}", round_up(again.bound, 3));
    assert!(first.bound < 0.5 && (first.bound - again.bound).abs() < 1e-3);
    Ok(())
}
