//! Nets whose hidden layer is a convolution: their gradients and their kernel.

use nonvac_core::{Convolution, Family, Image, Layer, Parameters, Preparation, Shape, Task, Whitening};
use nonvac_net::{Architecture, Classifier, Filtering, Law, Learner, PackedTask, Placement, Recipe};
use nonvac_testing::*;

const FIRST_SCALE: f64 = 1.5;

fn convolution(shape: [usize; 3], [kernel, stride, padding, pool]: [usize; 4]) -> Convolution {
    Convolution { image: Image { shape, channels_last: shape[0] == 3 }, kernel, stride, padding, pool }
}

fn task(rows: usize, convolution: Convolution, classes: usize) -> Task {
    let preparation = Preparation { shuffle: false, unit_length: false, scale: 0.5, ..Preparation::default() };
    Task::new(dataset(rows, convolution.image.features(), classes), &preparation).unwrap()
}

/// The CPU's kernel, and tensor operations on each backend.
fn placements(architecture: &Architecture) -> Vec<Placement> {
    let kernel = Placement::tuned_for(Family::Convolutional, &cpu(), architecture.unit.as_ref());
    devices().iter().map(Placement::plain).chain([kernel]).collect()
}

/// The mean weighted loss in `f64`, of the net with this `shape` and these `values`.
fn loss(
    name: &str,
    filtering: &Filtering,
    shape: &Parameters,
    mut values: &[f64],
    task: &Task,
    weights: &[f32],
) -> f64 {
    let Filtering { convolution, whitening } = filtering;
    let mut take = |Layer { weight, bias, .. }: &Layer| {
        [weight.len(), bias.as_ref().map_or(0, Vec::len)].map(|count| values.split_off(..count).unwrap())
    };
    let [first, head] = [take(&shape.layers[0]), take(&shape.layers[1])];
    let apply = |[matrix, bias]: [&[f64]; 2], input: &[f64]| -> Vec<f64> {
        matrix.chunks(input.len()).enumerate().map(|(at, row)| dot(row, input) + bias.get(at).unwrap_or(&0.0)).collect()
    };
    let whitened = |patch: &[f64]| match whitening {
        Some(Whitening { matrix, offset }) => apply([&widened(matrix), &widened(offset)], patch),
        None => patch.to_vec(),
    };
    let rows = task.train();
    let of_row = |row: usize| {
        let patches = convolution.patches().of(&rows.inputs().row_f64(row));
        let mut hidden = vec![0.0; shape.layers[1].inputs];
        for (position, patch) in patches.chunks(convolution.patch_len()).enumerate() {
            for (filter, a) in apply(first, &whitened(patch)).into_iter().enumerate() {
                let region = filter * convolution.regions() + position / convolution.region_len();
                hidden[region] += activate(name, FIRST_SCALE * a) / convolution.region_len() as f64;
            }
        }
        let label = rows.labels()[row];
        let loss = match &apply(head, &hidden)[..] {
            [f] => (-f * (2.0 * f64::from(label) - 1.0)).exp().ln_1p(),
            f => f.iter().map(|f| f.exp()).sum::<f64>().ln() - f[label as usize],
        };
        f64::from(weights[row]) * loss
    };
    (0..rows.len()).map(of_row).sum::<f64>() / rows.len() as f64
}

#[test]
fn on_every_backend_gradients_match_finite_differences() {
    let cases = [
        (convolution([2, 5, 7], [3, 1, 1, 2]), [3, 3], true, false),
        (convolution([3, 6, 5], [2, 2, 1, 1]), [2, 2], true, true),
        (convolution([1, 8, 8], [2, 1, 0, 3]), [17, 4], false, false),
    ];
    for (architecture, (convolution, [width, classes], bias, whitens)) in
        every_architecture(FIRST_SCALE).flat_map(|it| cases.map(|case| (it.clone(), case)))
    {
        let task = task(30, convolution, classes);
        let size = convolution.patch_len();
        let mixing = random_weights(1, [size, size, 1], 0.3);
        let filtering = Filtering {
            convolution,
            whitening: whitens.then_some(Whitening { matrix: mixing.u().to_vec(), offset: mixing.v().to_vec() }),
        };
        let shape = Shape::convolutional(convolution, width, task.outputs()).with_bias(bias);
        let start = architecture.initialise_by(Law::Uniform, &shape, None, 1, &cpu()).net().parameters();
        let weights: Vec<f32> = (0..30).map(|row| [1.0, 0.0, 1.25][row % 3]).collect();
        let at: Vec<f64> = start.values().map(f64::from).collect();
        let shifted = |index: usize, by: f64| {
            let values = [&at[..index], &[at[index] + by], &at[index + 1..]].concat();
            loss(architecture.unit.name(), &filtering, &start, &values, &task, &weights)
        };
        let slopes = (0..at.len()).map(|index| (shifted(index, 1e-7) - shifted(index, -1e-7)) / 2e-7);
        let expected: Vec<f32> = [shifted(0, 0.0)].into_iter().chain(slopes).map(|value| value as f32).collect();
        for placement in placements(&architecture) {
            let net = architecture.net(start.clone(), placement.device()).with_filtering(Some(filtering.clone()));
            // From rest, one step's velocity is the gradient.
            let mut learner = Learner::new(&net);
            let rows = PackedTask::new(&task, 30, &placement).weighted(&weights);
            let loss = vec![learner.epoch(&rows, &Recipe { threads: 1, ..Recipe::sgd(0.1, 0.9) })];
            let velocity = Parameters::of_named(learner.weights_and_state().remove(1), Some(convolution)).unwrap();
            let ours = [loss, velocity.values().collect()].concat();
            assert_close(&ours, &expected, 2e-5, &format!("{architecture:?}, {convolution:?}, {placement:?}"));
        }
    }
}

#[test]
fn on_every_backend_epochs_and_scores_agree_at_awkward_sizes() {
    let cases = [
        (convolution([1, 9, 11], [4, 2, 0, 2]), [67, 33, 10, 25]),
        (convolution([3, 7, 7], [7, 1, 0, 1]), [41, 1, 2, 41]),
        (convolution([2, 12, 9], [1, 1, 2, 5]), [130, 70, 19, 64]),
        (convolution([3, 10, 10], [3, 3, 2, 2]), [35, 16, 3, 1]),
    ];
    for (architecture, (convolution, [rows, width, classes, batch_size])) in every_architecture(FIRST_SCALE).zip(cases)
    {
        let task = task(rows, convolution, classes);
        let shape = Shape::convolutional(convolution, width, task.outputs()).with_bias(true);
        let train = |placement: &Placement| {
            let filtering = Some(Filtering { convolution, whitening: None });
            let start = architecture.initialise_by(Law::Uniform, &shape, None, 1, &cpu()).net().parameters();
            let packed = PackedTask::new(&task, batch_size, placement);
            let mut learner = Learner::new(&architecture.net(start, placement.device()).with_filtering(filtering));
            let loss = vec![learner.epoch(&packed.whole(), &Recipe { threads: 2, ..Recipe::sgd(0.01, 0.8) })];
            let scored = learner.net().map_scores(packed.batches(), |row| [row.scores, row.energies].concat());
            [loss, scored.concat(), learner.net().weights().values().collect()].concat()
        };
        let all: Vec<Vec<f32>> = placements(&architecture).iter().map(train).collect();
        all[1..].iter().for_each(|ours| assert_close(ours, &all[0], 5e-5, &format!("{convolution:?}")));
    }
}
