//! Steps of training by the fused kernels: the CPU's for dense nets, its own for a convolution, and the GPU's.
//!
//! In each function `sets` are the net and then each slot of the optimiser's state.

use std::sync::Arc;
use std::time::Instant;

use nonvac_core::Parameters;
use nonvac_kernels::offload::Trainee;
use nonvac_kernels::{Convolved, Epoch, Step, Tile, Update};

use super::resident::Resident;
use crate::convolution::Filtering;
use crate::model::{Stepped, Steps};
use crate::module::Net;
use crate::recipe::Recipe;
use crate::rows::batches::Storage;

/// Takes the steps, or changes nothing and returns `None` where no kernel applies.
pub fn take<Part>(sets: &mut Vec<Net>, steps: Steps<Part>) -> Option<Stepped> {
    match &steps.data.batches().storage {
        Storage::Tensors(_) => None,
        Storage::Tiles(batches) => dense_on_cpu(sets, steps, batches),
        Storage::Unpacked => convolution_on_cpu(sets, steps),
        Storage::Resident(resident) => dense_on_gpu(sets, steps, resident),
    }
}

fn dense_on_cpu<Part>(sets: &mut Vec<Net>, request: Steps<Part>, batches: &[Arc<[Tile]>]) -> Option<Stepped> {
    let Steps { steps, data, recipe, trial, .. } = request;
    let architecture = sets[0].architecture().clone();
    let batches: Vec<&[Tile]> = batches.iter().map(AsRef::as_ref).collect();
    let epoch = Epoch {
        batches: &batches,
        steps,
        labels: data.labels(),
        row_weights: data.row_weights(),
        unit: architecture.unit.vector()?,
        beta: architecture.beta as f32,
        update: update_of(recipe),
        threads: trial.threads(recipe.threads),
    };
    let began = Instant::now();
    let mut on_host: Vec<Parameters> = sets.drain(..).map(Net::into_parameters).collect();
    let loss = epoch.run(&mut on_host);
    for set in on_host {
        sets.push(architecture.net(set, data.batches().placement().device()));
    }
    trial.record(epoch.threads, began.elapsed().div_f64(steps.len() as f64));
    Some(Stepped { loss, distance: None })
}

fn update_of(recipe: &Recipe) -> Update<'_> {
    match recipe.optimiser.momentum() {
        Some(momentum) if recipe.weight_decay == 0.0 => Update::Momentum(momentum as f32),
        _ => Update::General { optimiser: recipe.optimiser.as_ref(), weight_decay: recipe.weight_decay as f32 },
    }
}

fn dense_on_gpu<Part>(sets: &mut Vec<Net>, request: Steps<Part>, resident: &Resident) -> Option<Stepped> {
    let Steps { steps, data, recipe, landmark, .. } = request;
    let like = sets[0].clone();
    let trained = resident.train(Trainee {
        layers: like.shape().layers,
        weights_and_state: sets.iter().map(Net::tensors).collect(),
        unit: like.architecture().unit.vector()?.formula()?,
        beta: like.architecture().beta as f32,
        labels: data.labels().to_vec(),
        row_weights: data.row_weights().map(<[f32]>::to_vec),
        moves: steps.iter().map(|step| recipe.optimiser.as_move(*step)).collect::<Option<_>>()?,
        weight_decay: recipe.weight_decay as f32,
        landmark,
    })?;
    *sets = trained.weights_and_state.into_iter().map(|tensors| like.with_tensors(tensors)).collect();
    Some(Stepped { loss: trained.loss, distance: trained.distance.map(|distance| distance as f32) })
}

fn convolution_on_cpu<Part>(sets: &mut Vec<Net>, request: Steps<Part>) -> Option<Stepped> {
    let Steps { steps, data, recipe, .. } = request;
    let like = sets[0].clone();
    let Filtering { convolution, whitening } = like.filtering()?;
    let unit = like.architecture().unit.vector()?;

    let mut on_host: Vec<Parameters> = sets.iter().map(Net::parameters).collect();
    let (weights, state) = on_host.split_first_mut()?;
    let mut last_loss = None;
    for (&step, rows) in steps.iter().zip(&data.batches().ranges) {
        let batch = data.rows().slice(rows.clone());
        let row_weights = data.row_weights().map(|weights| &weights[rows.clone()]);
        // The kernel takes filters with β and the whitening folded in, so its gradient is pulled back through both.
        let folded = like.folded(weights.clone());
        let (loss, mut gradient) =
            Convolved::new(*convolution, &folded, unit).gradient(batch.inputs(), batch.labels(), row_weights);
        gradient.layers[0].scale(like.architecture().beta);
        if let Some(whitening) = whitening {
            whitening.pull_back(&mut gradient.layers[0]);
        }
        update_on_host(step, weights, &mut gradient, state, recipe);
        last_loss = Some(loss);
    }
    *sets = on_host.into_iter().map(|set| like.with_parameters(set)).collect();
    Some(Stepped { loss: last_loss?, distance: None })
}

fn update_on_host(
    step: Step,
    weights: &mut Parameters,
    gradient: &mut Parameters,
    state: &mut [Parameters],
    recipe: &Recipe,
) {
    let mut slots: Vec<_> = state.iter_mut().map(tensors_mut).collect();
    for (weights, slopes) in tensors_mut(weights).zip(tensors_mut(gradient)) {
        for (slope, weight) in slopes.iter_mut().zip(weights.iter()) {
            *slope += recipe.weight_decay as f32 * weight;
        }
        let mut own_state: Vec<&mut [f32]> = slots.iter_mut().filter_map(Iterator::next).collect();
        recipe.optimiser.update_slice(step, weights, slopes, &mut own_state);
    }
}

/// Each layer's matrix, and then its bias if it has one.
fn tensors_mut(net: &mut Parameters) -> impl Iterator<Item = &mut [f32]> {
    net.layers.iter_mut().flat_map(|layer| std::iter::once(&mut layer.weight[..]).chain(layer.bias.as_deref_mut()))
}
