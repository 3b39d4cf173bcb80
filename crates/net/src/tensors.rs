//! Small helpers on tensors.

use burn::tensor::{Device, Tensor, TensorData};

pub fn to_host(tensor: Tensor<2>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}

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
