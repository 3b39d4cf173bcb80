//! A net's weights as matrices in `f64`.

use faer::Mat;
use nonvac_experiment::ModelConfig;
use nonvac_net::AnyNet;

/// The matrix of each layer as the net applies it, so with β in the first, and without its bias. A convolution's filters
/// are the rows of one. For a user's own model, it is each tensor with two or more axes.
pub fn matrices(net: &AnyNet, model: &ModelConfig) -> Vec<Mat<f64>> {
    let Some(built_in) = net.built_in() else {
        let weights = net.weights();
        let tensors = weights.iter().map(|(_, tensor)| tensor).filter(|tensor| tensor.shape().len() > 1);
        return tensors.map(|tensor| matrix(tensor.values(), tensor.shape()[0], 1.0)).collect();
    };
    let mut matrices = Vec::new();
    for layer in built_in.parameters().layers {
        let scale = if matrices.is_empty() { model.stored_beta() } else { 1.0 };
        matrices.push(matrix(&layer.weight, layer.outputs, scale));
    }
    matrices
}

fn matrix(values: &[f32], rows: usize, scale: f64) -> Mat<f64> {
    let columns = values.len() / rows;
    Mat::from_fn(rows, columns, |row, column| scale * f64::from(values[row * columns + column]))
}

/// ‖W‖₂, the largest singular value. It is infinite if that cannot be found.
pub fn spectral_norm(matrix: &Mat<f64>) -> f64 {
    matrix.singular_values().map_or(f64::INFINITY, |values| values.into_iter().fold(0.0, f64::max))
}
