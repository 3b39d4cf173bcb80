//! One epoch of some nets that share their rows. Between the first step and the last there are only launches.

use burn::tensor::Tensor;

use super::buffers::Buffer;
use super::layer::{self, Role};
use super::plan::{Half, Phase, Plan};
use super::table::Table;
use super::{product, update};
use crate::offload::{Pages, Trained, Trainee};

pub fn train(rows: &Pages, trainees: &[Trainee]) -> Vec<Trained> {
    let pages: Vec<Buffer> = rows.tensors.iter().map(Buffer::of).collect();
    pages[0].on_its_stream(|| train_on(&pages, rows, trainees))
}

fn train_on(pages: &[Buffer], rows: &Pages, trainees: &[Trainee]) -> Vec<Trained> {
    let ([page_rows, features], batch_size) = (rows.tensors[0].dims(), rows.batch_size);
    assert!(pages.len() == 1 || page_rows.is_multiple_of(batch_size), "a batch straddles two pages");
    let steps_in_a_page = page_rows.div_ceil(batch_size);
    let mut plan = Plan::new(Table::new(batch_size, steps_in_a_page, features), batch_size, trainees.len());
    trainees.iter().for_each(|trainee| plan.add(trainee));
    let (table, launches) = plan.finish();
    let (table, arena) = (pages[0].upload(table.0), pages[0].empty([1, plan.floats]));
    for (trainee, &start) in trainees.iter().zip(&plan.starts) {
        map_tensors(trainee, start, |tensor, at| Buffer::of(tensor).copy_into(&arena, at));
    }

    let steps = trainees.iter().map(|trainee| trainee.moves.len()).max().unwrap_or(0);
    for step in 0..steps {
        for &(phase, list) in &launches {
            match phase {
                Phase::Forward(_, Half::Product) | Phase::Backward(_, Half::Product) | Phase::Gradient => {
                    product::launch([&pages[step / steps_in_a_page]; 2], &arena, &table, list);
                }
                Phase::Forward(_, Half::Units) => layer::launch(&arena, &table, list, Role::Activate),
                Phase::Head => layer::launch(&arena, &table, list, Role::Head),
                Phase::Backward(_, Half::Units) => layer::launch(&arena, &table, list, Role::PassDown),
                Phase::Update => update::launch(&arena, &table, list),
            }
        }
    }

    let copy_out = |(trainee, &start): (&Trainee, &usize)| {
        map_tensors(trainee, start, |tensor, at| arena.copy_out(at, tensor.dims()).into_tensor())
    };
    let weights_and_state: Vec<_> = trainees.iter().zip(&plan.starts).map(copy_out).collect();
    let losses = arena.copy_out(0, [trainees.len(), batch_size]).read();
    let trained = |((trainee, weights_and_state), losses): ((&Trainee, _), &[f32])| {
        let last_rows = trainee.labels.len() - (trainee.moves.len() - 1) * batch_size;
        let total: f64 = losses[..last_rows].iter().copied().map(f64::from).sum();
        Trained { weights_and_state, loss: (total / last_rows as f64) as f32 }
    };
    trainees.iter().zip(weights_and_state).zip(losses.chunks(batch_size)).map(trained).collect()
}

/// Visits each of a trainee's tensors, with its place in the arena.
fn map_tensors<T>(trainee: &Trainee, mut at: usize, mut visit: impl FnMut(&Tensor<2>, usize) -> T) -> Vec<Vec<T>> {
    let mut visit_next = |tensor: &Tensor<2>| {
        let next = at + tensor.dims().iter().product::<usize>();
        visit(tensor, std::mem::replace(&mut at, next))
    };
    trainee.weights_and_state.iter().map(|set| set.iter().map(&mut visit_next).collect()).collect()
}
