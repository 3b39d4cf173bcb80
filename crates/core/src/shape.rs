//! The shape of a built-in net: the sizes of its layers, and which family of theorems that puts it in.

use std::fmt;

use crate::convolution::Convolution;

/// The size of one linear map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerShape {
    /// The columns of its matrix.
    pub inputs: usize,
    /// The rows of its matrix.
    pub outputs: usize,
    /// Whether it has a bias.
    pub bias: bool,
}

/// The sizes of a net's layers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// From the layer that takes a row to the one that gives the scores. There is at least one.
    pub layers: Vec<LayerShape>,
    /// If there is one, the rows of the first layer's matrix are its filters.
    pub convolution: Option<Convolution>,
}

/// The kinds of net that the theorems tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// No hidden layer: a linear probe.
    Linear,
    /// The paper's net, V φ(β U x), which has one dense hidden layer and no bias.
    Paper,
    /// Any other net of dense layers.
    Dense,
    /// A net whose hidden layer is a convolution.
    Convolutional,
}

impl Family {
    /// The family of a net with so many hidden layers. `has_bias` is true if any layer has one.
    pub fn of(hidden_layers: usize, has_bias: bool, is_convolutional: bool) -> Self {
        if is_convolutional {
            Self::Convolutional
        } else if hidden_layers == 0 {
            Self::Linear
        } else if hidden_layers == 1 && !has_bias {
            Self::Paper
        } else {
            Self::Dense
        }
    }
}

impl Shape {
    /// The paper's net with `width` hidden units.
    pub fn paper(features: usize, width: usize, outputs: usize) -> Self {
        Self::dense(features, &[width], outputs)
    }

    /// A net with a hidden layer for each of `widths`, and no bias.
    pub fn dense(features: usize, widths: &[usize], outputs: usize) -> Self {
        let mut layers = Vec::new();
        let mut inputs = features;
        for &width in widths {
            layers.push(LayerShape { inputs, outputs: width, bias: false });
            inputs = width;
        }
        layers.push(LayerShape { inputs, outputs, bias: false });
        Self { layers, convolution: None }
    }

    /// A net with one hidden layer of `filters`, and no bias.
    pub fn convolutional(convolution: Convolution, filters: usize, outputs: usize) -> Self {
        let hidden = LayerShape { inputs: convolution.patch_len(), outputs: filters, bias: false };
        let head = LayerShape { inputs: filters * convolution.regions(), outputs, bias: false };
        Self { layers: vec![hidden, head], convolution: Some(convolution) }
    }

    /// The same sizes, with a bias in every layer or in none.
    #[must_use]
    pub fn with_bias(mut self, bias: bool) -> Self {
        for layer in &mut self.layers {
            layer.bias = bias;
        }
        self
    }

    /// Which theorems can cover it.
    pub fn family(&self) -> Family {
        let has_bias = self.layers.iter().any(|layer| layer.bias);
        Family::of(self.hidden_layers(), has_bias, self.convolution.is_some())
    }

    /// The layers before the one that gives the scores.
    pub fn hidden_layers(&self) -> usize {
        self.layers.len().saturating_sub(1)
    }

    /// The length of a row.
    pub fn features(&self) -> usize {
        match self.convolution {
            Some(convolution) => convolution.image.features(),
            None => self.layers[0].inputs,
        }
    }

    /// The number of scores.
    pub fn outputs(&self) -> usize {
        self.layers[self.hidden_layers()].outputs
    }

    /// The longest input or output of any layer.
    pub fn widest(&self) -> usize {
        self.layers.iter().map(|layer| layer.inputs.max(layer.outputs)).max().unwrap_or(1)
    }
}

/// Each matrix as outputs × inputs.
impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, LayerShape { inputs, outputs, bias }) in self.layers.iter().enumerate() {
            let separator = if index == 0 { "" } else { ", " };
            let with_bias = if *bias { " with bias" } else { "" };
            write!(formatter, "{separator}{outputs} × {inputs}{with_bias}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::convolution::Image;

    #[test]
    fn only_one_dense_hidden_layer_without_bias_is_the_papers() {
        let image = Image { shape: [1, 8, 8], channels_last: false };
        let convolution = Convolution { image, kernel: 3, stride: 1, padding: 0, pool: 2 };
        let mut with_one_bias = Shape::paper(64, 5, 3);
        with_one_bias.layers[1].bias = true;

        assert_eq!(Shape::paper(64, 5, 3).family(), Family::Paper);
        assert_eq!(with_one_bias.family(), Family::Dense);
        assert_eq!(Shape::dense(64, &[5, 5], 3).family(), Family::Dense);
        assert_eq!(Shape::dense(64, &[], 3).family(), Family::Linear);
        assert_eq!(Shape::convolutional(convolution, 5, 3).family(), Family::Convolutional);
        assert_eq!(Shape::convolutional(convolution, 5, 3).to_string(), "5 × 9, 3 × 45");
    }
}
