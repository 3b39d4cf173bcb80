//! An outside model with its weights.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{Device, Int, Tensor, TensorData};
use nonvac_core::{Inputs, NamedTensor, NamedWeights};
use nonvac_kernels::{Step, cross_entropy};

use super::adapter::{AnyModel, Template};
use super::model::Sizes;
use crate::init::Init;
use crate::loss::{self, Gradient};
use crate::model::{Classifier, Trainable};
use crate::prediction::{Predictions, top_of};
use crate::purpose::Purpose;
use crate::rows::batches::Batches;
use crate::rows::loaded::Loaded;
use crate::rows::placement::Placement;
use crate::tensors::{confirmed, to_device, to_host};

/// Rows are scored this many at a time, since a module's hidden values can be far larger than its input.
const SCORED_ROWS: usize = 256;

/// The rows on which a module is checked.
const CHECKED_ROWS: usize = 16;

/// Scores that differ by less than this share of the largest may differ by rounding alone.
const ROUNDING: f64 = 1e-4;

/// Runs `work` with Burn's generator at a point that `seed` and `step` alone decide. That generator belongs to the whole
/// process, so other runs wait meanwhile.
fn seeded<T>(device: &Device, seed: u64, step: u64, work: impl FnOnce() -> T) -> T {
    static GENERATOR: Mutex<()> = Mutex::new(());
    let mut noise = Purpose::SeedBurn.noise(seed);
    (noise.pass, noise.draw) = (step as u32, (step >> 32) as u32);
    let own_seed =
        noise.table(0, 1, 4).iter().fold(0_u64, |seed, normal| seed << 16 | u64::from(normal.to_bits() as u16));
    let _turn = GENERATOR.lock().unwrap_or_else(PoisonError::into_inner);
    device.seed(own_seed);
    work()
}

/// A net of an outside model.
#[derive(Clone, Debug)]
pub struct ModuleNet {
    model: AnyModel,
    template: Arc<dyn Template>,
    /// One for each slot of the template.
    tensors: Vec<Tensor<2>>,
    sizes: Sizes,
    seed: u64,
    device: Device,
}

impl AnyModel {
    /// The first weights for `seed`.
    pub fn initialise(&self, sizes: Sizes, seed: u64, device: &Device) -> Init<ModuleNet> {
        let (template, tensors) = seeded(device, seed, 0, || (self.build)(&sizes, device));
        Init(ModuleNet { model: self.clone(), template, tensors, sizes, seed, device: device.clone() })
    }
}

fn largest(scores: &[f32]) -> f64 {
    scores.iter().fold(0.0, |most, score| f64::from(score.abs()).max(most))
}

impl ModuleNet {
    fn is_trained(&self) -> impl Iterator<Item = bool> {
        self.template.slots().iter().map(|slot| slot.is_trained)
    }
}

impl Classifier for ModuleNet {
    fn weights(&self) -> NamedWeights {
        let slots = self.template.slots().iter().zip(&self.tensors);
        slots
            .map(|(slot, tensor)| (slot.name.clone(), NamedTensor::new(slot.shape.clone(), to_host(tensor.clone()))))
            .collect()
    }

    fn scores(&self, batches: &Batches) -> Vec<Vec<f32>> {
        let scores = |rows: Tensor<2>| {
            let needed = [rows.dims()[0], self.sizes.outputs];
            let scores = self.template.scores(&self.tensors, rows);
            assert_eq!(scores.dims(), needed, "the model {} must give rows × classes", self.model.name);
            scores
        };
        let of_chunk =
            |rows| confirmed(rows, scores).chunks(self.sizes.outputs).map(<[f32]>::to_vec).collect::<Vec<_>>();
        batches.chunks(SCORED_ROWS).flat_map(of_chunk).collect()
    }

    fn predictions(&self, batches: &Batches) -> Predictions {
        Predictions { tops: self.scores(batches).iter().map(|scores| top_of(scores)).collect() }
    }

    /// The scores must be a fixed function of one row and of the stored weights.
    fn check(&self, inputs: &Inputs) -> Result<(), String> {
        if inputs.is_empty() {
            return Ok(());
        }
        let inputs = inputs.slice(0..inputs.len().min(CHECKED_ROWS));
        let batches = Batches::for_evaluation(&inputs, &Placement::plain(&self.device));
        let rows = Tensor::cat(batches.chunks(CHECKED_ROWS).collect(), 0);
        let scores = |template: &dyn Template, rows: Tensor<2>, step| {
            seeded(&self.device, self.seed, step, || template.scores(&self.tensors, rows))
        };
        let together = scores(self.template.as_ref(), rows.clone(), 1);
        let (given, needed) = (together.dims(), [inputs.len(), self.sizes.outputs]);
        if given != needed {
            return Err(format!("its scores have the shape {given:?}, but rows × classes is {needed:?}"));
        } else if self.tensors().is_empty() {
            return Err("it has no weight to train".to_owned());
        }
        let together = to_host(together);
        let tolerance = 10.0 * ROUNDING * largest(&together);
        let differ = |others: Vec<f32>| others.iter().zip(&together).any(|(a, b)| f64::from(a - b).abs() > tolerance);

        let alone = (0..inputs.len()).map(|row| scores(self.template.as_ref(), rows.clone().narrow(0, row, 1), 2));
        if differ(alone.flat_map(to_host).collect()) {
            let cause = "in eval mode a row's scores change with the rest of its batch, or by chance, but a certificate \
                         needs a fixed function of one row";
            return Err(cause.to_owned());
        }
        let rebuilt = self.model.initialise(self.sizes, !self.seed, &self.device).0;
        if rebuilt.with_weights(self.weights()).is_none() || differ(to_host(scores(rebuilt.template.as_ref(), rows, 1)))
        {
            let cause = "its scores depend on random or learnt values that are not float Params or RunningStates, and so \
                         cannot be stored";
            return Err(cause.to_owned());
        }
        Ok(())
    }

    fn clear_classes(&self, batches: &Batches) -> Vec<Option<u32>> {
        let clear = |scores: &Vec<f32>| top_of(scores).filter(|top| top.lead > ROUNDING * largest(scores));
        self.scores(batches).iter().map(|scores| clear(scores).map(|top| top.class)).collect()
    }
}

impl Trainable for ModuleNet {
    type Stored = Self;

    fn classes(&self) -> usize {
        self.sizes.outputs
    }

    fn tensors(&self) -> Vec<Tensor<2>> {
        self.tensors.iter().zip(self.is_trained()).filter(|pair| pair.1).map(|pair| pair.0.clone()).collect()
    }

    fn with_tensors(&self, tensors: Vec<Tensor<2>>) -> Self {
        let mut net = self.clone();
        let trained = net.tensors.iter_mut().zip(self.is_trained()).filter(|pair| pair.1);
        trained.zip(tensors).for_each(|((old, _), new)| *old = new);
        net
    }

    fn with_weights(&self, weights: NamedWeights) -> Option<Self> {
        let slots = self.template.slots();
        let tensors = slots.iter().map(|slot| {
            let tensor = weights.get(&slot.name).filter(|tensor| tensor.shape() == slot.shape)?;
            Some(to_device(tensor.values().to_vec(), [1, tensor.values().len()], &self.device))
        });
        let tensors = tensors.collect::<Option<_>>()?;
        (weights.iter().count() == slots.len()).then(|| Self { tensors, ..self.clone() })
    }

    fn scores_at(&self, tensors: Vec<Tensor<2>>, rows: Tensor<2>) -> Tensor<2> {
        let mut tracked = self.clone();
        tracked.tensors = tracked.tensors.into_iter().map(Tensor::autodiff).collect();
        self.template.scores(&tracked.with_tensors(tensors).tensors, rows)
    }

    fn gradient<Part>(&mut self, data: &Loaded<Part>, batch: usize, step: Step) -> Gradient {
        let range = data.batches().ranges[batch].clone();
        let has_weight = |row: &usize| data.row_weights().is_none_or(|weights| weights[*row] != 0.0);
        // A row of weight 0 leaves the batch, since even blanked it would reach the batch's statistics.
        let kept: Vec<i32> = range.clone().filter(has_weight).map(|row| (row - range.start) as i32).collect();
        if kept.is_empty() {
            let slopes = self.tensors().iter().map(Tensor::zeros_like).collect();
            return Gradient { loss: Tensor::zeros([1, 1], &self.device), slopes };
        }
        let count = kept.len();
        let kept = Tensor::<1, Int>::from_data(TensorData::new(kept, [count]), &self.device);
        let of_kept_rows = |all: Tensor<2>| all.select(0, kept.clone()).autodiff();
        let rows = of_kept_rows(Tensor::cat(data.batches().chunks_of(batch..batch + 1, range.len()).collect(), 0));

        let track = |(tensor, is_trained): (&Tensor<2>, bool)| tensor.clone().autodiff().set_require_grad(is_trained);
        let tracked: Vec<_> = self.tensors.iter().zip(self.is_trained()).map(track).collect();
        let (scores, afterwards) = seeded(&self.device, self.seed, step.number, || self.template.train(&tracked, rows));
        let loss = loss::cross_entropy(scores, data.targets()[batch].clone().map(of_kept_rows)) / range.len() as f64;
        let all = loss.backward();
        let trained = tracked.iter().zip(self.is_trained()).filter(|pair| pair.1);
        let gradient =
            trained.map(|(tensor, _)| tensor.grad(&all).unwrap_or_else(|| tensor.clone().inner().zeros_like()));
        let slopes = gradient.collect();
        self.tensors = afterwards;
        Gradient { loss: loss.inner(), slopes }
    }

    fn mean_loss<Part>(&self, data: &Loaded<Part>) -> f32 {
        let scores = self.scores(data.batches());
        let losses = scores.iter().zip(data.labels()).map(|(scores, &label)| cross_entropy(scores, label));
        data.weighted_mean(&losses.collect::<Vec<_>>())
    }

    fn as_stored(&self) -> Self {
        self.clone()
    }
}
