//! What the names of a foreign file's tensors say: which are weights and biases, which belong together, and their order.

use nonvac_core::reading::{Parsed, quote};

use super::tensors::Tensor;

/// How a file lays out a layer's matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// `[outputs, inputs]`, as in PyTorch.
    OutIn,
    /// `[inputs, outputs]`, as in Keras, Flax and scikit-learn.
    InOut,
}

const WEIGHT_WORDS: [&str; 7] = ["weight", "weights", "w", "kernel", "kernels", "coef", "coefs"];
const BIAS_WORDS: [&str; 5] = ["bias", "biases", "b", "intercept", "intercepts"];

/// A name without its word for a weight or a bias. Layers with the same words are in the order of their numbers.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stem {
    pub words: Vec<String>,
    pub numbers: Vec<u64>,
}

struct Name {
    stem: Stem,
    /// The word that was taken out of the stem.
    role: Option<String>,
}

impl Name {
    fn of(name: &str) -> Self {
        // TensorFlow ends its names with the number of an output.
        let name = name.strip_suffix(":0").unwrap_or(name).to_lowercase();
        if let Some(position) = paper_position(&name) {
            return Self { stem: Stem { words: Vec::new(), numbers: vec![position] }, role: None };
        }
        let runs = |keep: fn(char) -> bool| name.split(move |letter| !keep(letter)).filter(|run| !run.is_empty());
        let mut words: Vec<String> = runs(char::is_alphabetic).map(String::from).collect();
        let numbers = runs(|letter| letter.is_ascii_digit()).map(|run| run.parse().unwrap_or(u64::MAX)).collect();
        let is_role = |word: &String| WEIGHT_WORDS.contains(&&word[..]) || BIAS_WORDS.contains(&&word[..]);
        let role = words.iter().rposition(is_role).map(|position| words.remove(position));
        Self { stem: Stem { words, numbers }, role }
    }

    fn is_bias(&self) -> bool {
        self.role.as_deref().is_some_and(|word| BIAS_WORDS.contains(&word))
    }
}

/// 0 for the paper's `u`, and 1 for its `v`.
fn paper_position(name: &str) -> Option<u64> {
    let module = name.strip_suffix(".weight").or(name.strip_suffix(".bias")).unwrap_or(name);
    ["u", "v"].iter().position(|known| module.eq_ignore_ascii_case(known)).map(|position| position as u64)
}

/// A matrix of either orientation, with its bias.
pub(super) struct Linear {
    pub stem: Stem,
    pub matrix: Tensor,
    pub bias: Option<Tensor>,
}

impl Linear {
    /// The orientation of the framework whose name the matrix has.
    pub fn usual_orientation(&self) -> Option<Orientation> {
        let name = &self.matrix.name;
        match Name::of(name).role.as_deref() {
            Some("kernel" | "coefs") => Some(Orientation::InOut),
            _ if name.ends_with(".weight") || paper_position(name).is_some() => Some(Orientation::OutIn),
            // A bare `torch.nn.Linear`, and a linear model of scikit-learn.
            _ if ["weight", "coef_", "coef"].contains(&name.as_str()) => Some(Orientation::OutIn),
            _ => None,
        }
    }
}

const ONLY_LINEAR: &str = "Only linear layers with an activation between them are covered";

/// Looks at the names alone, since such layers also store whole numbers, which no net here has.
pub(super) fn refuse_batch_norm(names: &[String]) -> Parsed<()> {
    const SIGNS: [&str; 5] = ["running_mean", "running_var", "moving_mean", "num_batches_tracked", "batch_norm"];
    match names.iter().find(|name| SIGNS.iter().any(|sign| name.to_lowercase().contains(sign))) {
        Some(name) => Err(format!(
            "{} belongs to batch norm. {ONLY_LINEAR}: fold it into the layer before it, as \
             torch.nn.utils.fusion.fuse_linear_bn_eval does",
            quote(name)
        )),
        None => Ok(()),
    }
}

/// PyTorch stores a pruned or parametrised layer as the parts from which it computes the weight.
pub(super) fn refuse_computed_weights(names: &[String]) -> Parsed<()> {
    let has = |name: String| names.contains(&name);
    for name in names {
        let beside = |own: &str, other: &str| name.strip_suffix(own).is_some_and(|stem| has(format!("{stem}{other}")));
        let (cause, remedy) = if beside("_orig", "_mask") {
            ("pruning", "prune.remove")
        } else if beside("_orig", "_u") {
            ("the parametrisation spectral_norm", "remove_spectral_norm")
        } else if beside("weight_g", "weight_v") {
            ("the parametrisation weight_norm", "remove_weight_norm")
        } else if name.split('.').any(|part| part == "parametrizations") {
            ("a parametrisation", "parametrize.remove_parametrizations")
        } else {
            continue;
        };
        return Err(format!(
            "{} comes from {cause}, so the layer's own weights are not in the file. Call \
             torch.nn.utils.{remedy}(layer, \"weight\") on each such layer, and save the net again",
            quote(name)
        ));
    }
    Ok(())
}

/// Pairs each matrix with its bias, and sorts the layers by their stems. Every tensor must find a place, since one that
/// is left out would be part of the user's net but not of the one that is certified.
pub(super) fn linear_layers(tensors: Vec<Tensor>) -> Parsed<Vec<Linear>> {
    if let Some(tensor) = tensors.iter().find(|tensor| tensor.shape.len() > 2) {
        return Err(format!(
            "{tensor} has more than two axes, as a convolution has. For one Conv2d with average pooling and one \
             Linear, state model.kernel, model.stride, model.padding and model.pool. Otherwise certify the linear \
             layers on the outputs of convolutions that were trained on other rows"
        ));
    }
    let mut named: Vec<_> = tensors.into_iter().map(|tensor| (Name::of(&tensor.name), tensor)).collect();
    named.sort_by(|a, b| a.0.stem.cmp(&b.0.stem));
    for (name, tensor) in &mut named {
        // For two classes, some of scikit-learn's linear models keep their one row as a vector.
        if name.role.as_deref() == Some("coef") && tensor.shape.len() == 1 {
            tensor.shape.insert(0, 1);
        }
    }
    let is_list = named.iter().all(|(name, _)| name.role.is_none() && name.stem.words == named[0].0.stem.words);
    let is_matrix = |(name, tensor): &(Name, Tensor)| tensor.shape.len() == 2 && !name.is_bias();
    let (matrices, vectors): (Vec<_>, Vec<_>) = named.into_iter().partition(is_matrix);
    let mut layers: Vec<_> =
        matrices.into_iter().map(|(name, matrix)| Linear { stem: name.stem, matrix, bias: None }).collect();

    let one_each = vectors.len() == layers.len();
    for (position, (name, vector)) in vectors.into_iter().enumerate() {
        let owner = match (is_list, one_each) {
            // Keras alternates kernels and biases, and scikit-learn keeps two lists.
            (true, true) if !layers.iter().any(|layer| layer.stem == name.stem) => Some(position),
            (true, _) => layers.iter().rposition(|layer| layer.stem <= name.stem),
            (false, _) => layers.iter().position(|layer| name.is_bias() && layer.stem == name.stem),
        };
        match owner.map(|owner| &mut layers[owner].bias) {
            Some(bias @ None) => *bias = Some(vector),
            _ => {
                return Err(format!(
                    "{vector} is not the bias of a linear layer. It may belong to batch norm, layer norm or PReLU. \
                     {ONLY_LINEAR}: fold it into a layer, or leave it out if the net does not use it"
                ));
            }
        }
    }
    Ok(layers)
}
