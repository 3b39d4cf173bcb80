//! One epoch of some nets that share their rows. Between the first step and the last there are only launches.
//!
//! A step is four launches for one hidden layer: the forward product, one kernel from there to the loss and back, the
//! gradient's products, and the update. Each further layer adds four. CubeCL's capture and replay is not used: on wgpu
//! it encodes each launch again, and a capture would block the stream that all runs share.

use burn::tensor::Tensor;

use super::buffers::{Buffer, GROUP_THREADS};
use super::layer::{self, Role};
use super::plan::{Half, Phase, Plan};
use super::receipts::Receipts;
use super::table::Table;
use super::{distance, product, update};
use crate::offload::{Pages, Trained, Trainee};

pub fn train(rows: &Pages, trainees: &[Trainee]) -> Vec<Trained> {
    let pages: Vec<Buffer> = rows.tensors.iter().map(Buffer::of).collect();
    let ([page_rows, features], batch_size) = (rows.tensors[0].dims(), rows.batch_size);
    assert!(pages.len() == 1 || page_rows.is_multiple_of(batch_size), "a batch straddles two pages");
    let steps_in_a_page = page_rows.div_ceil(batch_size);
    let mut plan = Plan::new(Table::new(batch_size, steps_in_a_page, features), batch_size, trainees.len());
    trainees.iter().for_each(|trainee| plan.add(trainee));
    let (table, launches) = plan.finish();
    let (table, arena) = (pages[0].upload(table.0), pages[0].empty([1, plan.floats]));
    let copies = trainees.iter().flat_map(|trainee| &trainee.weights_and_state[0]).map(floats_in);
    let copies = copies.chain([trainees.len() * batch_size]).map(|floats| floats.div_ceil(GROUP_THREADS));
    let most_groups =
        copies.chain(launches.iter().map(|(_, list)| list.groups)).fold(distance::MOST_GROUPS, usize::max);
    let mut receipts = Receipts::new(&arena, most_groups);
    for (trainee, &start) in trainees.iter().zip(&plan.starts) {
        map_tensors(trainee, start, |tensor, at| Buffer::of(tensor).copy_into(&arena, at, &mut receipts));
    }

    let steps = trainees.iter().map(|trainee| trainee.moves.len()).max().unwrap_or(0);
    for step in 0..steps {
        for &(phase, list) in &launches {
            match phase {
                Phase::Forward(_, Half::Product) | Phase::Backward(_, Half::Product) | Phase::Gradient => {
                    product::launch([&pages[step / steps_in_a_page]; 2], &arena, &table, list, &mut receipts);
                }
                Phase::Forward(_, Half::Units) => layer::launch(&arena, &table, list, Role::Activate, &mut receipts),
                Phase::Head => layer::launch(&arena, &table, list, Role::Head, &mut receipts),
                Phase::Backward(_, Half::Units) => layer::launch(&arena, &table, list, Role::PassDown, &mut receipts),
                Phase::Update => update::launch(&arena, &table, list, &mut receipts),
            }
        }
    }

    let copy_out = |(trainee, &start): (&Trainee, &usize)| {
        map_tensors(trainee, start, |tensor, at| arena.copy_out(at, tensor.dims(), &mut receipts).into_tensor())
    };
    let sets = trainees.iter().zip(&plan.starts).map(copy_out).collect();
    read_back(trainees, sets, &arena, batch_size, receipts)
}

/// Reads every net's loss and distance with one wait for the device.
fn read_back(
    trainees: &[Trainee],
    sets: Vec<Vec<Vec<Tensor<2>>>>,
    arena: &Buffer,
    batch_size: usize,
    mut receipts: Receipts,
) -> Vec<Trained> {
    let losses = arena.copy_out(0, [trainees.len(), batch_size], &mut receipts);
    let sums_for = |trainee: &Trainee| trainee.landmark.as_deref().map_or(0, distance::partial_sums);
    let sums = arena.empty([1, trainees.iter().map(sums_for).sum::<usize>().max(1)]);
    let mut parts = Vec::new();
    let mut start = 0;
    for (trainee, sets) in trainees.iter().zip(&sets) {
        if let Some(landmark) = &trainee.landmark {
            distance::launch(&sets[0], landmark, &sums, start, &mut receipts);
        }
        parts.push(start..start + sums_for(trainee));
        start += sums_for(trainee);
    }
    let [losses, sums] = receipts.read([&losses, &sums]);

    let mut trained = Vec::new();
    for (index, (trainee, weights_and_state)) in trainees.iter().zip(sets).enumerate() {
        let last_rows = trainee.labels.len() - (trainee.moves.len() - 1) * batch_size;
        let total: f64 = losses[index * batch_size..][..last_rows].iter().copied().map(f64::from).sum();
        let distance = trainee.landmark.as_ref().map(|_| distance::total(&sums[parts[index].clone()]));
        trained.push(Trained { weights_and_state, loss: (total / last_rows as f64) as f32, distance });
    }
    trained
}

fn floats_in(tensor: &Tensor<2>) -> usize {
    tensor.dims().iter().product()
}

/// Visits each of a trainee's tensors, with its place in the arena.
fn map_tensors<T>(trainee: &Trainee, mut at: usize, mut visit: impl FnMut(&Tensor<2>, usize) -> T) -> Vec<Vec<T>> {
    let mut visit_next = |tensor: &Tensor<2>| {
        let next = at + floats_in(tensor);
        visit(tensor, std::mem::replace(&mut at, next))
    };
    trainee.weights_and_state.iter().map(|set| set.iter().map(&mut visit_next).collect()).collect()
}
