//! The share of one core's arithmetic peak that training reaches. The root crate's usual optimisation does not vectorise.
//!
//! ```sh
//! cargo rustc --release --example peak -- -C opt-level=3 && target/release/examples/peak
//! ```

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use nonvac::device::Backend;
use nonvac_core::Shape;
use nonvac_data::{Named, Origin, Preparation, Task, load};
use nonvac_kernels::{LANES, Tile, vectorised};
use nonvac_net::{Architecture, Batches, Learner, Placement, Recipe};

const BATCH: usize = 200;

/// GFLOP/s at the best of five tries.
fn rate(multiply_adds: usize, mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    2e-9 * multiply_adds as f64 / (0..5).map(time).fold(f64::MAX, f64::min)
}

/// Independent chains of multiply-adds that stay in registers, on any instruction set from AVX2 and NEON up.
fn peak<const CHAINS: usize>() -> f64 {
    const ROUNDS: usize = 20_000_000;
    rate(ROUNDS * CHAINS, || {
        vectorised(
            #[inline(always)]
            || {
                let (mut sums, factor) = (black_box([1.0_f32; CHAINS]), black_box(0.5));
                for _ in 0..ROUNDS {
                    for sum in &mut sums {
                        *sum = sum.mul_add(factor, factor);
                    }
                }
                black_box(sums);
            },
        );
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let peak = peak::<{ 6 * LANES }>().max(peak::<{ 12 * LANES }>());
    println!("One core's peak is {peak:.0} GFLOP/s.\n");
    println!("| data | width | entries kept | GFLOP/s done | share of peak | GFLOP/s of the dense product |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let (device, architecture) =
        (Backend::Flex.device()?, Architecture { unit: Arc::new(nonvac_gelu::Gelu), beta: 5.0 });
    for named in [Named::Mnist, Named::Fashion] {
        let data = load(&Origin::Named(named).into(), &|note| eprintln!("{note}"))?;
        let rows = Task::new(data.into(), &Preparation { shuffle: false, ..Preparation::default() })?.train();
        let (inputs, features) = (rows.inputs(), rows.inputs().features());
        let mut dense = vec![0.0; BATCH * features];
        let work = |first: usize| {
            dense.chunks_mut(features).enumerate().for_each(|(row, out)| inputs.write_unit_row(first + row, out));
            Tile::pack(&dense, features, true).work()
        };
        let work: usize = (0..rows.len()).step_by(BATCH).map(work).sum();
        let kept = work as f64 / (2 * rows.len() * features) as f64;
        let loaded = Batches::for_training(inputs, BATCH, &Placement::tuned(&device, &nonvac_gelu::Gelu)).whole(&rows);
        for width in [50, 200, 1600] {
            let mut sgd = Learner::new(architecture.initialise(&Shape::paper(features, width, 10), 0, &device).net());
            let done = rate(work * width, || {
                sgd.epoch(&loaded, &Recipe { threads: 1, ..Recipe::sgd(0.01, 0.9) });
            });
            let (name, share) = (named.name(), 100.0 * done / peak);
            println!("| {name} | {width} | {:.0}% | {done:.0} | {share:.0}% | {:.0} |", 100.0 * kept, done / kept);
        }
    }
    Ok(())
}
