//! The cross-entropy, and its gradient by Burn's autodiff.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Int, Tensor};
use nonvac_kernels::cross_entropy;

use crate::loaded::{Loaded, Targets};
use crate::model::Trainable;
use crate::module::Net;
use crate::tensors::to_host;

/// The weighted sum over rows of the cross-entropy, as a 1 × 1 tensor. One output means the logistic loss.
pub(crate) fn total_loss(scores: Tensor<2>, Targets { labels, row_weights }: Targets) -> Tensor<2> {
    let scores = if scores.dims()[1] == 1 { Tensor::cat(vec![scores.zeros_like(), scores], 1) } else { scores };
    let [rows, classes] = scores.dims();
    let each_class = Tensor::<1, Int>::arange(0..classes as i64, &labels.device()).float().reshape([1, classes]);
    let one_hot = labels.expand([rows, classes]).equal(each_class.expand([rows, classes])).float();
    let one_hot = row_weights.into_iter().fold(one_hot, |one_hot, weights| one_hot * weights);
    -(log_softmax(scores, 1) * one_hot).sum().reshape([1, 1])
}

impl Targets {
    pub(crate) fn map(self, change: impl Fn(Tensor<2>) -> Tensor<2>) -> Self {
        Self { labels: change(self.labels), row_weights: self.row_weights.map(change) }
    }
}

/// One batch, in chunks that fit the device. Rows of weight 0 are blanked.
fn chunks<Part>(net: &Net, data: &Loaded<Part>, batch: usize) -> impl Iterator<Item = (Tensor<2>, Targets)> {
    let most_rows = net.chunk_rows(data.batches().placement());
    let mut start = 0;
    data.batches().chunks_of(batch..batch + 1, most_rows).map(move |rows| {
        let shape = rows.dims();
        let targets = data.targets()[batch].clone().map(|column| column.narrow(0, start, shape[0]));
        start += shape[0];
        let blanks = targets.row_weights.clone().map(|weights| weights.equal_elem(0.0).expand(shape));
        (blanks.into_iter().fold(rows, |rows, blanks| rows.mask_fill(blanks, 0.0)), targets)
    })
}

/// See [`Trainable::gradient`].
pub(crate) fn of_batch<Part>(net: &Net, data: &Loaded<Part>, batch: usize) -> (Tensor<2>, Vec<Tensor<2>>) {
    let batch_rows = data.batches().ranges[batch].len() as f64;
    let of_chunk = |(rows, targets): (Tensor<2>, Targets)| {
        let tracked: Vec<_> = net.tensors().into_iter().map(|weights| weights.autodiff().require_grad()).collect();
        let scores = net.with_tensors(tracked.clone()).forward(rows.autodiff(), |_| ());
        let loss = total_loss(scores, targets.map(Tensor::autodiff)) / batch_rows;
        let all = loss.backward();
        let gradient = tracked.iter().map(|weights| weights.grad(&all).expect("the loss depends on every layer"));
        (loss.inner(), gradient.collect::<Vec<_>>())
    };
    let parts = chunks(net, data, batch).map(of_chunk);
    let total = parts.reduce(|a, b| (a.0 + b.0, a.1.into_iter().zip(b.1).map(|(a, b)| a + b).collect()));
    total.expect("a batch has rows")
}

pub(crate) fn mean_loss<Part>(net: &Net, data: &Loaded<Part>) -> f32 {
    let (batches, labels) = (data.batches(), data.labels());
    if batches.placement().is_plain() {
        let parts = (0..batches.ranges.len()).flat_map(|batch| chunks(net, data, batch));
        let losses = parts.map(|(rows, targets)| total_loss(net.forward(rows, |_| ()), targets));
        return to_host(losses.reduce(|a, b| a + b).expect("there are rows") / labels.len() as f64)[0];
    }
    let losses = net.map_scores(batches, |row| cross_entropy(row.scores, labels[row.index]));
    data.mean(losses.into_iter())
}
