//! Whole runs of convolutional nets.

use std::collections::BTreeMap;

use nonvac_pipeline::Kernels;
use nonvac_testing::*;
use rand::RngExt;

use crate::support::{engine, run};

#[test]
fn threads_change_no_bit() {
    let rows = arrays(900, 70, 4);
    let on = |threads: usize| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let settings =
            format!("{IMAGES} model.whiten=0.1 train.max_epochs=3 train.batch_size=300 train.reshuffle=true");
        let outcome = pool.install(|| run(&engine(Kernels::Tuned), &settings, &rows));
        (BTreeMap::from_iter(outcome.nets), outcome.record.certificates)
    };
    assert!(on(1) == on(3));
}

#[test]
fn with_random_labels_no_certificate_beats_chance() {
    let random = &mut seeded(1);
    let rows = (arrays(400, 70, 2).0, (0..400).map(|_| random.random_range(0..2)).collect());
    let memorising = "model.width=32 model.pool=1 train.optimiser=adam train.stop_loss=0 train.max_epochs=40";
    let record = run(&engine(Kernels::Tuned), &format!("{IMAGES} {memorising}"), &rows).record;
    assert!(record.train_error < 0.05, "{}", record.train_error);
    assert!(record.certificates.values().all(|certificate| certificate.bound >= 0.5));
}
