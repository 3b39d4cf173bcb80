//! Whole runs of linear probes.

use nonvac_bounds::{Kind, Subject};
use nonvac_pipeline::Kernels;
use nonvac_testing::*;
use rand::RngExt;

use crate::support::{engine, run};

const PROBE: &str = "model.depth=0 model.bias=true train.stop_loss=0 train.learning_rate=1";

#[test]
fn a_probe_is_stored_as_one_layer_and_both_kernels_certify_it_alike() {
    let rows = arrays(2000, 12, 3);
    let [tuned, plain] = [Kernels::Tuned, Kernels::Plain]
        .map(|kernels| run(&engine(kernels), &format!("{PROBE} train.max_epochs=5"), &rows));
    let shapes: Vec<_> = tuned.nets[&Subject::Net].iter().map(|(name, tensor)| (name, tensor.shape())).collect();
    assert_eq!(shapes, [("0.bias", &[3][..]), ("0.weight", &[3, 12][..])]);

    let [ours, theirs] = [&tuned, &plain].map(|outcome| outcome.record.certificates[&Kind::Tangent].bound);
    assert!(ours < 0.2 && (ours - theirs).abs() < 0.002, "{ours} and {theirs}");
}

#[test]
fn with_random_labels_no_certificate_beats_chance() {
    // With more features than rows, a probe can learn any labels.
    let random = &mut seeded(1);
    let rows = (arrays(300, 600, 2).0, (0..300).map(|_| random.random_range(0..2)).collect());
    let record =
        run(&engine(Kernels::Tuned), &format!("{PROBE} train.max_epochs=100 data.standardise=true"), &rows).record;
    assert!(record.train_error < 0.05, "{}", record.train_error);
    assert!(record.certificates.values().all(|certificate| certificate.bound >= 0.5));
}
