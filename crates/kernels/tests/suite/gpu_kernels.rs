//! What the GPU kernels promise beyond matching their tensor twins: no net and no hidden row changes another's bits.

use burn::tensor::Device;
use nonvac_core::LayerShape;
use nonvac_kernels::noise::Noise;
use nonvac_kernels::offload::{GpuEvaluation, Pages, Trainee};
use nonvac_kernels::{Formula, Hidden, Move, Passes, ops};

use nonvac_testing::{devices, tensor, values};

const FEATURES: usize = 75;
const BATCH_SIZE: usize = 70;
const ROWS: usize = 301;

fn gpu() -> Device {
    devices().into_iter().find(|device| ops::gpu_kernels(device).is_some()).expect("it needs --all-features")
}

/// Pages of two batches each.
fn pages(rows: &[f32]) -> Pages {
    let page = |page: &[f32]| tensor(page.to_vec(), [page.len() / FEATURES, FEATURES], &gpu());
    Pages { tensors: rows.chunks(2 * BATCH_SIZE * FEATURES).map(page).collect(), batch_size: BATCH_SIZE }
}

/// A net with these sizes after the features, on the first `rows` rows, of which every third has weight 0.
fn trainee(sizes: &[usize], unit: Formula, rows: usize, is_adam: bool) -> Trainee {
    let sizes = [&[FEATURES], sizes].concat();
    let layers: Vec<_> =
        sizes.windows(2).map(|pair| LayerShape { inputs: pair[0], outputs: pair[1], bias: is_adam }).collect();
    let set = |scale: f32| {
        let shapes = layers.iter().flat_map(|it| [Some([it.outputs, it.inputs]), it.bias.then_some([1, it.outputs])]);
        let draw = |[rows, columns]: [usize; 2]| {
            let draws = Noise::new(2, columns as u32).table(0, rows, columns);
            tensor(draws.iter().map(|draw| scale * draw).collect(), [rows, columns], &gpu())
        };
        shapes.flatten().map(draw).collect()
    };
    let (slots, step) = match is_adam {
        true => (2, Move::Adam { rate: 0.01, mean_share: 0.1, square_share: 0.001, epsilon: 1e-8 }),
        false => (1, Move::Momentum { rate: 0.1, momentum: 0.9 }),
    };
    Trainee {
        weights_and_state: [0.1, 0.0, 0.0].into_iter().take(1 + slots).map(set).collect(),
        layers: layers.clone(),
        unit,
        beta: 1.5,
        labels: (0..rows).map(|row| (row % sizes[sizes.len() - 1].max(2)) as u32).collect(),
        row_weights: Some((0..rows).map(|row| (row % 3) as f32).collect()),
        moves: vec![step; rows.div_ceil(BATCH_SIZE)],
        weight_decay: 0.01,
        landmark: None,
    }
}

fn unlike_nets() -> Vec<Trainee> {
    vec![
        trainee(&[17, 1], Formula::Erf, 71, false),
        trainee(&[131, 19], Formula::Gelu, 250, false),
        trainee(&[65, 33, 9, 3], Formula::Relu, 140, true),
        trainee(&[1, 70, 2], Formula::Tanh, 201, true),
    ]
}

/// Each net's loss, weights and state after an epoch.
fn bits_after(rows: &[f32], trainees: &[Trainee]) -> Vec<Vec<u32>> {
    let trained = ops::gpu_kernels(&gpu()).unwrap().train(&pages(rows), trainees);
    let numbers =
        trained.into_iter().map(|it| it.weights_and_state.concat().into_iter().flat_map(values).chain([it.loss]));
    numbers.map(|numbers| numbers.inspect(|number| assert!(number.is_finite())).map(f32::to_bits).collect()).collect()
}

#[test]
fn nets_in_the_same_launches_get_the_bits_that_they_get_alone() {
    let (rows, nets) = (Noise::new(1, 0).table(0, ROWS, FEATURES), unlike_nets());
    let alone: Vec<_> = nets.chunks(1).flat_map(|net| bits_after(&rows, net)).collect();
    assert!(bits_after(&rows, &nets) == alone);

    let mut with_a_wreck = nets.clone();
    with_a_wreck[0].beta = f32::NAN;
    let trained = ops::gpu_kernels(&gpu()).unwrap().train(&pages(&rows), &with_a_wreck);
    assert!(
        values(trained[1].weights_and_state[0][0].clone())
            .iter()
            .zip(&alone[1])
            .all(|(ours, bits)| ours.to_bits() == *bits)
    );
}

#[test]
fn a_distance_that_comes_with_the_epoch_is_the_one_that_is_measured_apart() {
    let (kernels, mut nets) = (ops::gpu_kernels(&gpu()).unwrap(), unlike_nets());
    for net in &mut nets[1..] {
        net.landmark = Some(net.weights_and_state[0].clone());
    }
    let trained = kernels.train(&pages(&Noise::new(1, 0).table(0, ROWS, FEATURES)), &nets);
    assert_eq!(trained[0].distance, None);
    for (net, trained) in nets.iter().zip(trained).skip(1) {
        let [before, after] = [&net.weights_and_state[0], &trained.weights_and_state[0]];
        assert_eq!(trained.distance, Some(kernels.squared_distance(after, before)));
        let pairs = before.iter().cloned().flat_map(values).zip(after.iter().cloned().flat_map(values));
        let expected: f64 = pairs.map(|(before, after)| f64::from(after - before).powi(2)).sum();
        assert!(expected > 0.0 && (trained.distance.unwrap() / expected - 1.0).abs() < 1e-5);
    }
}

#[test]
fn rows_of_weight_0_and_rows_past_the_end_reach_no_bit() {
    let rows = Noise::new(1, 0).table(0, ROWS, FEATURES);
    for net in unlike_nets() {
        let with_changed = |is_changed: &dyn Fn(usize) -> bool| {
            let (mut rows, mut net) = (rows.clone(), net.clone());
            for row in (0..ROWS).filter(|row| is_changed(*row)) {
                rows[row * FEATURES..][..FEATURES].fill(if row % 2 == 0 { -f32::MAX } else { 0.25 });
                net.labels.get_mut(row).into_iter().for_each(|label| *label = u32::from(*label == 0));
            }
            bits_after(&rows, &[net])
        };
        let expected = with_changed(&|_| false);
        assert!(with_changed(&|row| row % 3 == 0 || row >= net.labels.len()) == expected);
        assert!(with_changed(&|row| row == 1) != expected);
    }
}

#[test]
fn the_longest_sums_that_are_allowed_are_whole() {
    let ones = |count: usize| tensor(vec![1.0; count], [1, count], &gpu());
    let terms = ops::longest_sum(&gpu()).min(1 << 16);
    let (row, passes) = (&ones(terms), Passes::once(Hidden::Linear));
    let weights = [row, &ones(1)];
    let request =
        GpuEvaluation { weights, page: row, rows: 0..1, first_row: 0, unit: Formula::Gelu, beta: 1.0, passes };
    assert_eq!(ops::gpu_kernels(&gpu()).unwrap().evaluate(&request)[0], terms as f32);
    assert_eq!(values(ones(1 << 16).matmul(ones(1 << 16).transpose())), [65_536.0]);
}
