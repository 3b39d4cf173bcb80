//! The fused kernels against the sampler on tensors.

use nonvac_kernels::noise::Noise;
use nonvac_kernels::{Hidden, Passes};
use nonvac_net::{PackedTask, Placement};
use nonvac_testing::*;

#[test]
fn fused_passes_match_their_tensor_twins() {
    for_each_problem(|architecture, task, weights, batch_size| {
        let rho: Vec<f32> = (0..task.train().len()).map(|row| (row % 7) as f32 / 3.0).collect();
        let mut layers =
            vec![Hidden::Linear, Hidden::Exact, Hidden::Sharpened { s0: &[0.1, 0.4], rho: &rho, cap: 0.6 }];
        match architecture.unit.stochastic().unwrap().scales() {
            [] => layers.push(Hidden::Stochastic { sigma_u: None }),
            _ => layers.extend([Hidden::Split, Hidden::Stochastic { sigma_u: Some(0.2) }]),
        }
        let run = |placement: &Placement| {
            let packed = PackedTask::new(task, batch_size, placement);
            let (net, rows) = (architecture.net(weights.clone(), placement.device()), packed.bound_set());
            let lines = layers.iter().flat_map(|&hidden| {
                let passes = Passes::new(hidden, 2, Noise::new(7, 1));
                let result = nonvac_stochastic::lines(net.paper().unwrap(), rows.batches(), passes);
                (0..2 * passes.channels(weights.outputs())).flat_map(move |line| result.line(line).to_vec())
            });
            lines.chain(packed.batches().second_moment()).collect::<Vec<f32>>()
        };
        let (plain, others) = placements(architecture);
        let expected = run(&plain);
        for placement in others {
            assert_close(&run(&placement), &expected, 5e-5, &format!("{placement:?} at width {}", weights.width()));
        }
    });
}
