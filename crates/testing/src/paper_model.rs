//! What each of the paper's two modules must compute.

use nonvac_net::{Activation, Classifier, Learner, PackedTask, PaperModel, Placement, Recipe, Trainable};

use crate::devices::{cpu, tensor, values};
use crate::exact::{BETA, assert_close, scores, widened};
use crate::samples::{dataset, random_weights, task_of};

/// Checks a module's forward pass against the formula in `f64`.
pub fn check_forward<M: PaperModel>() {
    let weights = random_weights(1, [7, 3, 4], 0.3);
    let (u, v) = (tensor(weights.u().to_vec(), [7, 3], &cpu()), tensor(weights.v().to_vec(), [4, 7], &cpu()));
    let row = [0.6, 0.0, -0.8];
    let ours = values(M::from_parts(u, v, BETA).forward(tensor(row.to_vec(), [1, 3], &cpu())));
    let exact = scores(M::Unit::default().name(), &widened(weights.u()), &widened(weights.v()), &widened(&row));
    assert_close(&ours, &exact.iter().map(|&score| score as f32).collect::<Vec<_>>(), 1e-6, "scores");
}

/// Checks that autodiff through a module's forward pass and the fused kernels train it alike, and that it is stored as
/// it was trained.
pub fn check_training<M: PaperModel>() {
    let task = task_of(dataset(120, 9, 3), 0.6);
    let init = M::initialise(9, 17, 3, BETA, 4, &cpu());
    let train = |placement: Placement| {
        let mut learner = Learner::new(init.net());
        learner.epoch(&PackedTask::new(&task, 25, &placement).whole(), &Recipe::sgd(0.05, 0.9));
        assert_eq!(learner.net().as_stored().weights(), learner.net().weights());
        assert_ne!(learner.net().weights(), init.net().weights());
        learner.net().weights().values().collect::<Vec<f32>>()
    };
    let fused = train(Placement::tuned(&cpu(), &M::Unit::default()));
    assert_close(&train(Placement::plain(&cpu())), &fused, 2e-5, "weights after an epoch");
}
