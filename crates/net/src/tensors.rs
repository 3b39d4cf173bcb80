//! Small helpers on tensors.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use burn::module::{Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use nonvac_kernels::{DeviceFault, ops};

/// A tensor as a module's weight. Autodiff tracks it only if it tracks `tensor`.
pub fn parameter(tensor: Tensor<2>) -> Param<Tensor<2>> {
    // A net is rebuilt at every epoch, and Burn would seed a new generator for each id.
    static NEXT_ID: LazyLock<AtomicU64> = LazyLock::new(|| ParamId::new().val().into());
    Param::initialized(NEXT_ID.fetch_add(1, Ordering::Relaxed).into(), tensor)
}

/// A tensor's values, row by row.
pub fn to_host(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

/// What `of_rows` gives, which is a line for each row. Burn's operations give no proof that a GPU ran them, so there
/// they run again on the rows in another order. Stale memory would not follow that order.
pub(crate) fn confirmed(rows: Tensor<2>, of_rows: impl Fn(Tensor<2>) -> Tensor<2>) -> Vec<f32> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let (count, values) = (rows.dims()[0], to_host(of_rows(rows.clone())));
    if count > 1 && !ops::has_cpu_kernels(&rows.device()) {
        let shift = 1 + CALLS.fetch_add(1, Ordering::Relaxed) % (count - 1);
        let rotated = Tensor::cat(vec![rows.clone().narrow(0, shift, count - shift), rows.narrow(0, 0, shift)], 0);
        let mut again = to_host(of_rows(rotated));
        again.rotate_right(shift * (values.len() / count));
        if !values.iter().zip(again).all(|(first, second)| is_repeated(*first, second)) {
            DeviceFault::SkippedWork.raise();
        }
    }
    values
}

/// A product may sum a row in another order at another place.
fn is_repeated(first: f32, second: f32) -> bool {
    (first - second).abs() <= 1e-4 * first.abs().max(1.0) || !(first.is_finite() || second.is_finite())
}

/// A tensor with these values, row by row.
pub fn to_device(values: Vec<f32>, shape: [usize; 2], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Joins small tensors and cuts large ones, so that none has more than `most_rows` rows.
pub fn regroup(parts: impl Iterator<Item = Tensor<2>>, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
    let cut = move |part: Tensor<2>| {
        let rows = part.dims()[0];
        (0..rows).step_by(most_rows).map(move |start| part.clone().narrow(0, start, most_rows.min(rows - start)))
    };
    let mut parts = parts.flat_map(cut).peekable();
    std::iter::from_fn(move || {
        let mut group = vec![parts.next()?];
        let mut rows = group[0].dims()[0];
        while let Some(part) = parts.next_if(|part| rows + part.dims()[0] <= most_rows) {
            rows += part.dims()[0];
            group.push(part);
        }
        if group.len() == 1 { group.pop() } else { Some(Tensor::cat(group, 0)) }
    })
}
