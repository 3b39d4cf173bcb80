//! Nets whose hidden layer is a convolution: their gradients, their kernel, and their runs.

use std::collections::BTreeMap;

use nonvac_bounds::Kind;
use nonvac_core::{Convolution, Image, Layer, Parameters, Preparation, Task, Whitening};
use nonvac_net::{Architecture, Classifier, Filtering, Law, Learner, PackedTask, Placement, Recipe, Sizes};
use nonvac_pipeline::Kernels;
use rand::RngExt;

use crate::fixtures::*;
use crate::support::Sandbox;
use crate::twin::{engine, run};
use crate::verify_support::Stored;

/// For rows of 70 values.
pub const IMAGES: &str = "data.image=[2,5,7] data.unit_length=false data.shift=-0.5 model.kernel=3 model.padding=1 \
                          model.pool=2 model.width=5 model.bias=true model.init=torch model.beta=1 train.warmup=0.3";

const BETA: f64 = 1.5;

fn convolution(shape: [usize; 3], [kernel, stride, padding, pool]: [usize; 4]) -> Convolution {
    Convolution { image: Image { shape, channels_last: shape[0] == 3 }, kernel, stride, padding, pool }
}

fn task(rows: usize, convolution: Convolution, classes: usize) -> Task {
    let preparation = Preparation { shuffle: false, unit_length: false, scale: 0.5, ..Preparation::default() };
    Task::new(dataset(rows, convolution.image.features(), classes), &preparation).unwrap()
}

fn architectures() -> impl Iterator<Item = Architecture> {
    nonvac_pipeline::built_in_activations().into_iter().map(|unit| Architecture { unit, beta: BETA })
}

/// The CPU's kernel, and tensor operations on each backend.
fn placements(architecture: &Architecture) -> Vec<Placement> {
    let kernel = Placement::tuned_for_convolution(&cpu(), architecture.unit.as_ref());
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
                hidden[region] += activate(name, BETA * a) / convolution.region_len() as f64;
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
        architectures().flat_map(|it| cases.map(|case| (it.clone(), case)))
    {
        let task = task(30, convolution, classes);
        let size = convolution.patch_len();
        let mixing = random_weights(1, [size, size, 1], 0.3);
        let filtering = Filtering {
            convolution,
            whitening: whitens.then_some(Whitening { matrix: mixing.u().to_vec(), offset: mixing.v().to_vec() }),
        };
        let sizes = Sizes { features: convolution.image.features(), width, depth: 1, outputs: task.outputs(), bias };
        let start = architecture.draw(sizes, Some(filtering.clone()), Law::Uniform, 1, &cpu()).parameters();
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
    for (architecture, (convolution, [rows, width, classes, batch_size])) in architectures().zip(cases) {
        let task = task(rows, convolution, classes);
        let sizes =
            Sizes { features: convolution.image.features(), width, depth: 1, outputs: task.outputs(), bias: true };
        let train = |placement: &Placement| {
            let filtering = Some(Filtering { convolution, whitening: None });
            let start = architecture.draw(sizes, filtering.clone(), Law::Uniform, 1, &cpu()).parameters();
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

fn set(settings: &str) -> String {
    settings.split_whitespace().map(|setting| format!("--set {setting} ")).collect()
}

/// For the six columns of the verifier's table.
const SMALL_IMAGES: &str = "data.image=[1,2,3] data.unit_length=false data.shift=-0.3 model.kernel=2 model.padding=1 \
                            model.bias=true model.init=torch model.beta=1 train.warmup=0.3 train.learning_rate=0.03";

#[test]
fn verify_recomputes_and_replays_every_kind() {
    let kinds = "certify.kinds=[tangent,twin,scout,test,holdout,disagreement] data.unlabelled=more.csv";
    for more in ["model.whiten=0.3", "model.activation=relu model.pool=2 model.bias=false train.reshuffle=true"] {
        let stored = Stored::new(&set(&format!("{SMALL_IMAGES} {kinds} {more}")));
        assert!(stored.record.certificates[&Kind::Tangent].bound < 0.9, "{more}");
        stored.verify("--replay").exits(0);
        stored.change_evidence(Kind::Tangent, |evidence| {
            let nonvac_bounds::Evidence::Tangent(tangent) = evidence else { panic!() };
            tangent.kl *= 0.98;
        });
        stored.verify("").exits(1);
    }
}

#[test]
fn stored_filters_are_imported_only_with_all_that_they_leave_open() {
    let stored = Stored::new(&set(&format!("{SMALL_IMAGES} certify.kinds=holdout data.order=file")));
    let certify =
        "certify --set model.activation=gelu --data train.csv --net run/net.safetensors --prior run/prior.safetensors";
    let stated = "coupling.prefix=0.6 coupling.max_epochs=4000 data.image=[1,2,3] data.unit_length=false data.shift=-0.3 \
                  model.kernel=2 model.stride=1 model.padding=1";
    stored.sandbox.nonvac(&format!("{certify} {}", set(stated))).exits(2).notes("model.pool");
    stored.sandbox.nonvac(&format!("{certify} {} --set model.pool=2", set(stated))).exits(2);
    let whole = format!("{certify} {} --set model.pool=1 --json", set(stated));
    let record = stored.sandbox.nonvac(&whole).exits(0).json_lines().remove(0);
    assert_eq!(record["train_error"], stored.record.train_error);
    assert_eq!(record["certificates"]["holdout"]["bound"], stored.record.certificates[&Kind::Holdout].bound);
    assert!(record["certificates"]["tangent"]["bound"].is_number());
}

#[test]
fn settings_that_no_theorem_or_image_fits_are_refused_by_name() {
    let sandbox = Sandbox::with_experiment("certify.kinds = 'tangent'");
    for (settings, message) in [
        ("model.kernel=2", "data.image"),
        ("model.kernel=2 data.image=[1,2,4]", "8 values"),
        ("model.kernel=3 data.image=[1,2,3]", "model.kernel"),
        ("model.kernel=2 data.image=[1,2,3] model.pool=2", "model.pool"),
        ("model.kernel=2 data.image=[1,2,3] model.depth=2", "model.depth"),
        ("model.kernel=2 data.image=[1,2,3] certify.kinds=coupled", "coupled"),
        ("model.pool=2", "model.kernel"),
    ] {
        sandbox.nonvac(&format!("run e.toml {}", set(settings))).exits(2).notes(message);
    }
}
