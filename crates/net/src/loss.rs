//! The cross-entropy, and its gradient by Burn's autodiff.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Int, Tensor};

use crate::rows::loaded::{Loaded, Targets};
use crate::tensors::to_host;

/// A batch's loss, and how it changes with the weights.
pub struct Gradient {
    /// The weighted sum of the rows' cross-entropies over the number of rows, as a 1 × 1 tensor.
    pub loss: Tensor<2>,
    /// The gradient in each of the net's tensors.
    pub slopes: Vec<Tensor<2>>,
}

/// The sum over rows of −weight · ln softmax(scores)\[label\], as a 1 × 1 tensor.
pub(crate) fn cross_entropy(scores: Tensor<2>, targets: Targets) -> Tensor<2> {
    let scores = of_each_class(scores);
    let mut picked = one_hot(targets.labels, scores.dims()[1]);
    if let Some(row_weights) = targets.row_weights {
        picked = picked * row_weights;
    }
    -(log_softmax(scores, 1) * picked).sum().reshape([1, 1])
}

/// Rows × classes. A single score f stands for the pair (0, f), which makes the cross-entropy the logistic loss.
pub(crate) fn of_each_class(scores: Tensor<2>) -> Tensor<2> {
    if scores.dims()[1] == 1 { Tensor::cat(vec![scores.zeros_like(), scores], 1) } else { scores }
}

/// From a column of labels to rows × classes, with 1 at each row's label.
fn one_hot(labels: Tensor<2>, classes: usize) -> Tensor<2> {
    let shape = [labels.dims()[0], classes];
    let each_class = Tensor::<1, Int>::arange(0..classes as i64, &labels.device()).float().reshape([1, classes]);
    labels.expand(shape).equal(each_class.expand(shape)).float()
}

/// The gradient of one batch's loss in `weights`. `forward` gives the scores of some rows at given weights.
///
/// The batch is taken `chunk_rows` rows at a time, and the chunks' gradients are added up.
pub(crate) fn gradient<Part>(
    weights: &[Tensor<2>],
    forward: impl Fn(Vec<Tensor<2>>, Tensor<2>) -> Tensor<2>,
    data: &Loaded<Part>,
    batch: usize,
    chunk_rows: usize,
) -> Gradient {
    let batch_rows = data.batches().ranges[batch].len() as f64;
    let mut total: Option<Gradient> = None;
    for (rows, targets) in data.chunks_with_targets(batch, chunk_rows) {
        let tracked: Vec<_> = weights.iter().map(|weights| weights.clone().autodiff().require_grad()).collect();
        let scores = forward(tracked.clone(), rows.autodiff());
        let loss = cross_entropy(scores, targets.map(Tensor::autodiff)) / batch_rows;

        let gradients = loss.backward();
        let slopes = tracked.iter().map(|weights| weights.grad(&gradients).expect("the loss depends on every layer"));
        let part = Gradient { slopes: slopes.collect(), loss: loss.inner() };
        total = Some(match total {
            Some(total) => total.plus(part),
            None => part,
        });
    }
    total.expect("a batch has rows")
}

impl Gradient {
    fn plus(self, other: Self) -> Self {
        let slopes = self.slopes.into_iter().zip(other.slopes).map(|(ours, theirs)| ours + theirs);
        Self { loss: self.loss + other.loss, slopes: slopes.collect() }
    }
}

/// The mean weighted cross-entropy over all of `data`.
pub(crate) fn mean_loss<Part>(forward: impl Fn(Tensor<2>) -> Tensor<2>, data: &Loaded<Part>, chunk_rows: usize) -> f32 {
    let mut total = Tensor::zeros([1, 1], data.batches().placement().device());
    for batch in 0..data.batches().ranges.len() {
        for (rows, targets) in data.chunks_with_targets(batch, chunk_rows) {
            total = total + cross_entropy(forward(rows), targets);
        }
    }
    to_host(total / data.labels().len() as f64)[0]
}
