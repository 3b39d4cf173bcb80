//! Biggs and Guedj (ICML 2022) from top to bottom: train a GELU net on MNIST, and bound its true error.
//!
//! ```sh
//! cargo run --release --example paper                    # on the CPU
//! cargo run --release --example paper --features wgpu    # on a GPU
//! ```
//!
//! It calls the paper's crates directly. `nonvac run` does the same steps, and adds experiment files, checkpoints, checks
//! of the data and more certificates. For the paper's other net, put `nonvac_shel::{Shel, ShelNet}` in GELU's place.

use std::error::Error;

use nonvac::device::Backend;
use nonvac_bounds::{Evidence, round_up};
use nonvac_core::{Named, Origin, Preparation, Task};
use nonvac_coupling::{Limits, Replay};
use nonvac_gelu::{Gelu, GeluNet};
use nonvac_net::{Classifier, PackedTask, PaperModel, Placement, Recipe, Stopping, Training};
use nonvac_stochastic::MonteCarlo;

const WIDTH: usize = 100;
const BETA: f64 = 5.0;
const BATCH_SIZE: usize = 200;
/// How often the stochastic net is sampled on each row.
const PASSES: usize = 20;
const SEED: u64 = 0;

fn main() -> Result<(), Box<dyn Error>> {
    // The backend that is named as an argument, or else the one that this build prefers.
    let backend = match std::env::args().nth(1) {
        Some(name) => Backend::from_name(&name).ok_or("the backends are flex, ndarray and wgpu")?,
        None => Backend::built().next().ok_or("this build has no backend")?,
    };
    let device = backend.device()?;

    // 1. The data. Each image is scaled to length 1. The first 60% are the prefix, and the rest are the bound set.
    let mnist = nonvac_data::load(&Origin::Named(Named::Mnist).into(), &|note| eprintln!("{note}"))?;
    let task = Task::new(mnist.into(), &Preparation { prefix: 0.6, shuffle: false, ..Preparation::default() })?;
    // `tuned` uses our own fast kernels. With `Placement::plain(&device)`, Burn's tensors and autodiff do the same work.
    let rows = PackedTask::new(&task, BATCH_SIZE, &Placement::tuned(&device, &Gelu));

    // 2. Train F(x) = V GELU(β U x) on all rows, by SGD with momentum, until an epoch's last batch has a loss under 0.1.
    let features = task.train().inputs().features();
    let init = GeluNet::initialise(features, WIDTH, task.outputs(), BETA, SEED, &device);
    let recipe = Recipe::sgd(0.01, 0.9);
    let stopping = Stopping { loss: 0.1, on_train_set: false, max_epochs: 4000 };

    let all_rows = rows.whole();
    let mut training = Training::new(&init);
    while !training.is_finished(stopping) {
        training.advance(&all_rows, &recipe, stopping)?;
    }
    let trained = training.net();
    println!("Trained for {} epochs.", training.log.epochs);

    // 3. Replay that training on the prefix alone. The epoch that comes nearest to the trained net is the prior. The
    //    choice looks at the bound set, so the bound pays for all 4001 candidates that are declared here. The
    //    replay ends sooner, once 3 epochs have come no nearer. With a `lag` it would take a later epoch than the nearest.
    let prefix = rows.prefix();
    let mut replay = Replay::new(&init, &prefix, trained, Limits { max_epochs: 4000, patience: 3, lag: 0 });
    while !replay.is_finished() {
        replay.advance(&prefix, trained, &recipe);
    }
    let prior = replay.prior();
    println!("The prior is epoch {} of the replay.", replay.prior_epoch());

    // 4. Sample the stochastic net on the bound set, which the prior has not seen. This picks the noise scales, and
    //    measures that net's error L and its divergence κ from the prior.
    let net = trained.to_net();
    let net = net.paper().ok_or("the theorem needs one hidden layer and no bias")?;
    let bound_set = rows.bound_set();
    let bound_set = bound_set.unit_rows().ok_or("the theorem needs rows of length 1")?;
    let evidence = nonvac_stochastic::coupled(net, &prior, &bound_set, MonteCarlo::new(SEED, PASSES))?;
    if let Evidence::Sampled(sampled) = &evidence {
        println!("On {} rows, L = {:.4} and κ = {:.0}.", sampled.rows, sampled.stochastic_error, sampled.kl);
    }

    // 5. Theorem 4.3: the true error is at most 2 kl⁻¹(L, (κ + ln(choices) + ln(2√N/δ)) / N), provided that the net errs
    //    at most twice as often as its stochastic form. That proviso is the paper's assumption ⋆. As L was only
    //    sampled, Theorem 5.1 first raises it a little.
    let certificate = evidence.certify();
    println!(
        "coupled: {} at {:.1}% confidence, assuming ⋆",
        round_up(certificate.bound, 4),
        100.0 * certificate.confidence
    );

    let test = rows.test().ok_or("MNIST has a test set")?;
    println!("test error: {:.4}", trained.predictions(test.batches()).error(test.labels()));
    Ok(())
}
