//! Probes, nets with biases and more layers, and every optimiser, against a plain `f64` net.

use std::sync::Arc;

use nonvac_core::{Family, Layer, Parameters, Preparation, Rows, Shape, Task, epoch_order};
use nonvac_net::{
    Adam, Architecture, Batches, Classifier, Law, Learner, Momentum, PackedTask, Placement, Recipe, Trainable,
};

use nonvac_testing::*;

const FIRST_SCALE: f64 = 1.5;

fn raw_task(rows: usize, features: usize, classes: usize) -> Task {
    let preparation = Preparation { shuffle: false, unit_length: false, scale: 0.5, ..Preparation::default() };
    Task::new(dataset(rows, features, classes), &preparation).unwrap()
}

fn start(architecture: &Architecture, task: &Task, width: usize, depth: usize, bias: bool) -> Parameters {
    let shape = Shape::dense(task.train().inputs().features(), &vec![width; depth], task.outputs()).with_bias(bias);
    architecture.initialise_by(Law::Uniform, &shape, None, 1, &cpu()).net().parameters()
}

/// A net whose weights are given apart from its shape, in the order of [`Parameters::values`].
struct Exact<'a> {
    name: &'a str,
    shape: &'a Parameters,
    rows: Rows,
    row_weights: Vec<f32>,
}

impl Exact<'_> {
    fn scores(&self, mut values: &[f64], row: usize) -> Vec<f64> {
        let mut signal = self.rows.inputs().row_f64(row);
        for (index, Layer { bias, inputs, outputs, .. }) in self.shape.layers.iter().enumerate() {
            if index > 0 {
                signal.iter_mut().for_each(|a| *a = activate(self.name, *a));
            }
            let matrix = values.split_off(..inputs * outputs).unwrap();
            let bias = values.split_off(..bias.as_ref().map_or(0, Vec::len)).unwrap();
            let scale = if index == 0 { FIRST_SCALE } else { 1.0 };
            let output = |(unit, weights)| scale * (dot(weights, &signal) + bias.get(unit).unwrap_or(&0.0));
            signal = matrix.chunks(*inputs).enumerate().map(output).collect();
        }
        signal
    }

    fn loss(&self, values: &[f64], batch: &[u32]) -> f64 {
        let loss = |&row: &u32| {
            let (row, label) = (row as usize, self.rows.labels()[row as usize]);
            let loss = match &self.scores(values, row)[..] {
                [f] => (-f * (2.0 * f64::from(label) - 1.0)).exp().ln_1p(),
                f => f.iter().map(|f| f.exp()).sum::<f64>().ln() - f[label as usize],
            };
            f64::from(self.row_weights[row]) * loss
        };
        batch.iter().map(loss).sum::<f64>() / batch.len() as f64
    }

    /// By central differences.
    fn gradient(&self, values: &[f64], batch: &[u32]) -> Vec<f64> {
        let shifted =
            |at: usize, by: f64| self.loss(&[&values[..at], &[values[at] + by], &values[at + 1..]].concat(), batch);
        (0..values.len()).map(|at| (shifted(at, 1e-6) - shifted(at, -1e-6)) / 2e-6).collect()
    }
}

fn exact<'a>(architecture: &'a Architecture, shape: &'a Parameters, task: &Task) -> (Exact<'a>, Vec<f64>) {
    let row_weights = (0..task.train().len()).map(|row| [1.0, 0.0, 1.25][row % 3]).collect();
    (
        Exact { name: architecture.unit.name(), shape, rows: task.train(), row_weights },
        shape.values().map(f64::from).collect(),
    )
}

fn narrowed(values: impl IntoIterator<Item = f64>) -> Vec<f32> {
    values.into_iter().map(|value| value as f32).collect()
}

/// Every way to compute `net`, with plain operations on the CPU first.
fn all_placements(architecture: &Architecture, net: &Parameters) -> Vec<Placement> {
    let (plain, mut others) = placements(architecture);
    if net.shape(None).family() == Family::Linear {
        let unit = architecture.unit.as_ref();
        others = devices().iter().map(|device| Placement::tuned_for(Family::Linear, device, unit)).collect();
    }
    [vec![plain], others].concat()
}

#[test]
fn gradients_match_finite_differences() {
    for architecture in every_architecture(FIRST_SCALE) {
        for (classes, depth, bias) in [
            (2, 0, false),
            (2, 0, true),
            (3, 0, true),
            (19, 0, true),
            (2, 1, false),
            (3, 1, false),
            (2, 1, true),
            (3, 2, false),
            (2, 2, true),
            (3, 4, true),
        ] {
            let task = raw_task(30, 5, classes);
            let start = start(&architecture, &task, 4, depth, bias);
            let ((exact, at), batch) = (exact(&architecture, &start, &task), (0..30).collect::<Vec<_>>());
            let expected = narrowed([exact.loss(&at, &batch)].into_iter().chain(exact.gradient(&at, &batch)));
            for placement in all_placements(&architecture, &start) {
                // From rest, one step's velocity is the gradient.
                let mut learner = Learner::new(&architecture.net(start.clone(), placement.device()));
                let rows = PackedTask::new(&task, 30, &placement).weighted(&exact.row_weights);
                let loss = vec![learner.epoch(&rows, &Recipe { threads: 1, ..Recipe::sgd(0.1, 0.9) })];
                let velocity = Parameters::try_from(learner.weights_and_state().remove(1)).unwrap();
                let ours = [loss, velocity.values().collect()].concat();
                assert_close(&ours, &expected, 1e-5, &format!("{architecture:?}, depth {depth}, {placement:?}"));
            }
        }
    }
}

#[test]
fn each_optimiser_and_schedule_follows_its_textbook_formula() {
    let (architecture, task) = (every_architecture(FIRST_SCALE).next().unwrap(), raw_task(23, 3, 3));
    let start = start(&architecture, &task, 3, 2, true);
    for (is_adam, weight_decay, varies) in
        [(false, 0.0, true), (false, 0.05, false), (true, 0.0, false), (true, 0.05, true)]
    {
        let (exact, mut at) = exact(&architecture, &start, &task);
        let (mut mean, mut square) = (vec![0.0; at.len()], vec![0.0; at.len()]);
        for step in 0..9 {
            let order = if varies { epoch_order(23, 7, step / 3) } else { (0..23).collect() };
            let gradient = exact.gradient(&at, order.chunks(10).nth(step as usize % 3).unwrap());
            let rate = if varies {
                0.02 * (1.0 - f64::from(step) / 9.0) * f64::min(1.0, f64::from(step + 1) / 4.5)
            } else {
                0.02
            };
            let filled = |decay: f64| 1.0 - decay.powi(step as i32 + 1);
            for (index, weight) in at.iter_mut().enumerate() {
                let gradient = gradient[index] + weight_decay * *weight;
                mean[index] = 0.9 * mean[index] + if is_adam { 0.1 } else { 1.0 } * gradient;
                square[index] = 0.999 * square[index] + 0.001 * gradient * gradient;
                let damping = if is_adam { filled(0.9) * ((square[index] / filled(0.999)).sqrt() + 1e-8) } else { 1.0 };
                *weight -= rate * mean[index] / damping;
            }
        }
        let recipe = Recipe {
            optimiser: if is_adam { Arc::new(Adam) } else { Arc::new(Momentum(0.9)) },
            learning_rate: 0.02,
            weight_decay,
            falls_over: varies.then_some(3),
            rises_over: if varies { 1.5 } else { 0.0 },
            is_sketched: false,
            reshuffle: varies.then_some(7),
            threads: 1,
        };
        for placement in all_placements(&architecture, &start) {
            let mut learner = Learner::new(&architecture.net(start.clone(), placement.device()));
            let rows = PackedTask::new(&task, 10, &placement).weighted(&exact.row_weights);
            for epoch in 1..=3 {
                learner.epoch(&rows, &recipe);
                learner = Learner::resume(learner.net(), learner.weights_and_state(), epoch).unwrap();
            }
            let ours: Vec<f32> = learner.net().parameters().values().collect();
            assert_close(&ours, &narrowed(at.clone()), 2e-5, &format!("{recipe:?}, {placement:?}"));
        }
    }
}

#[test]
fn fused_epochs_and_scores_match_their_tensor_twins_at_awkward_sizes() {
    for (index, (architecture, sizes)) in
        every_architecture(FIRST_SCALE).flat_map(|it| AWKWARD.map(|sizes| (it.clone(), sizes))).enumerate()
    {
        let [rows, features, classes, width, batch_size] = sizes;
        let task = raw_task(rows, features, classes);
        let start = start(&architecture, &task, width, index % 4, true);
        let recipe = Recipe { weight_decay: 0.01 * (index % 2) as f64, threads: 2, ..Recipe::sgd(0.01, 0.8) };
        let train = |placement: &Placement| {
            let packed = PackedTask::new(&task, batch_size, placement);
            let mut learner = Learner::new(&architecture.net(start.clone(), placement.device()));
            let loss = vec![learner.epoch(&packed.whole(), &recipe)];
            let scored = learner.net().map_scores(packed.batches(), |row| [row.scores, row.energies].concat());
            [
                loss,
                scored.concat(),
                learner.weights_and_state().iter().flat_map(nonvac_core::NamedWeights::values).collect(),
            ]
            .concat()
        };
        let mut others = all_placements(&architecture, &start);
        let expected = train(&others.remove(0));
        for placement in others {
            assert_close(&train(&placement), &expected, 5e-5, &format!("{architecture:?}, {sizes:?}, {placement:?}"));
        }
    }
}

#[test]
fn a_stored_net_has_beta_folded_in_and_scores_as_exact_arithmetic_does() {
    for architecture in every_architecture(FIRST_SCALE) {
        let task = raw_task(40, 100, 10);
        let start = start(&architecture, &task, 70, 3, true);
        let ((exact, at), stored) =
            (exact(&architecture, &start, &task), architecture.net(start.clone(), &cpu()).as_stored());
        assert_eq!(stored.architecture().beta, 1.0);
        let batches =
            Batches::for_evaluation(task.train().inputs(), &Placement::tuned(&cpu(), architecture.unit.as_ref()));
        let ours = stored.map_scores(&batches, |row| row.scores.to_vec()).concat();
        assert_close(&ours, &narrowed((0..40).flat_map(|row| exact.scores(&at, row))), 2e-6, architecture.unit.name());
    }
}

#[test]
fn a_lead_that_huge_biases_could_have_made_counts_as_an_error() {
    let (architecture, task) = (every_architecture(FIRST_SCALE).next().unwrap(), raw_task(30, 5, 3));
    let batches = Batches::for_evaluation(task.train().inputs(), &Placement::tuned(&cpu(), architecture.unit.as_ref()));
    let errors = |bias: [f32; 3]| {
        let mut net = start(&architecture, &task, 4, 1, true);
        net.layers[1].bias = Some(bias.to_vec());
        let net = architecture.net(net, &cpu());
        (net.predictions(&batches).error(&[0; 30]), net.possible_errors(&batches, &[0; 30]))
    };
    assert_eq!([errors([64.0, 0.0, 0.0]), errors([1e8 + 64.0, 1e8, 1e8])], [(0.0, 0), (0.0, 30)]);
}

#[test]
fn pytorchs_initialisation_is_uniform_within_its_limits() {
    let shape = Shape::dense(400, &[100, 100], 100).with_bias(true);
    let init = every_architecture(FIRST_SCALE).next().unwrap().initialise_by(Law::Uniform, &shape, None, 3, &cpu());
    for layer in init.net().parameters().layers {
        for part in [layer.weight, layer.bias.unwrap()] {
            let mut shares: Vec<f64> =
                widened(&part).iter().map(|it| (it * (layer.inputs as f64).sqrt() + 1.0) / 2.0).collect();
            shares.sort_by(f64::total_cmp);
            let count = shares.len() as f64;
            let gap =
                shares.iter().enumerate().map(|(rank, share)| (share - rank as f64 / count).abs()).fold(0.0, f64::max);
            // The 0.1% point of Kolmogorov's distribution.
            assert!(gap * count.sqrt() < 1.95 && shares[0] >= 0.0 && shares[shares.len() - 1] <= 1.0);
        }
    }
}
