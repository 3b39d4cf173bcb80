//! A count is not below that of exact arithmetic, however far `f32` strays.

use std::sync::Arc;

use nonvac_core::{Dataset, Layer, Parameters, Preparation, Task};
use nonvac_net::{Architecture, Batches, Classifier, Placement, Relu};

use nonvac_testing::cpu;

const WIDTH: usize = 256;

/// A ReLU net of eight hidden layers, whose exact score is 1 − 2.5·x for x ≥ 0. In `f32` the term in x is lost in the
/// first layer. Each later one would have multiplied it by 16, although its rows of weights have length 1.
fn net_that_loses_its_input() -> Parameters {
    let layer = |weight: f32, bias: f32, inputs: usize, outputs: usize| Layer {
        weight: vec![weight; inputs * outputs],
        bias: Some(vec![bias; outputs]),
        inputs,
        outputs,
    };
    let mut layers = vec![layer(2.5 * 16.0_f32.powi(-8), 1.0, 1, WIDTH), layer(1.0 / 16.0, -16.0, WIDTH, WIDTH)];
    layers.extend((0..6).map(|_| layer(1.0 / 16.0, 0.0, WIDTH, WIDTH)));
    layers.push(layer(-1.0 / 16.0, 1.0, WIDTH, 1));
    Parameters { layers }
}

#[test]
fn rows_that_only_f32_gets_right_count_as_errors() {
    let values: Vec<f32> = (0..40).map(|row| row as f32 / 40.0 + 0.01).collect();
    let labels: Vec<u32> = (0..40).map(|row| u32::from(row > 0)).collect();
    let data = Dataset::from_arrays(values.clone(), 1, &labels).unwrap();
    let rows = Task::new(data.into(), &Preparation { shuffle: false, unit_length: false, ..Default::default() })
        .unwrap()
        .train();
    let net = Architecture { unit: Arc::new(Relu), beta: 1.0 }.net(net_that_loses_its_input(), &cpu());
    let batches = Batches::for_evaluation(rows.inputs(), &Placement::tuned(&cpu(), &Relu));
    assert_eq!(net.predictions(&batches).error(&[1; 40]), 0.0);
    assert_eq!(net.possible_errors(&batches, &[1; 40]), values.iter().filter(|x| 2.5 * **x > 1.0).count() as u64);
}
