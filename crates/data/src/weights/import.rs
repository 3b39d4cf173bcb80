//! Reads a net that was trained elsewhere, and works out the order and the orientation of its layers.

use std::path::Path;

use nonvac_core::reading::{InFile, Parsed};
use nonvac_core::{DataError, Layer, Parameters};

use super::naming::{Linear, Orientation, linear_layers, refuse_batch_norm, refuse_computed_weights};
use super::tensors;
use crate::unpack;

const MAX_LAYERS: usize = 256;
/// Far more than any net with numbered layers takes.
const MAX_SEARCH_STEPS: usize = 100_000;

/// Reads the linear layers in a safetensors or `.npz` file, for rows of `features` values and `classes` classes.
/// A linear probe has one layer. Two classes may have one output or two. Values are rounded to `f32`.
///
/// Numbers in the tensors' names give the order of the layers, and shapes settle the rest. Where the shapes allow
/// both orientations and the names are no framework's, `orientation` must be given.
pub fn import_weights(
    path: impl AsRef<Path>,
    features: usize,
    classes: usize,
    orientation: Option<Orientation>,
) -> Result<Parameters, DataError> {
    let path = path.as_ref();
    unpack::read(path).and_then(|bytes| parse(&bytes, Ends { features, classes }, orientation)).in_file(path)
}

/// What goes into the net, and what comes out.
#[derive(Clone, Copy)]
struct Ends {
    features: usize,
    classes: usize,
}

fn parse(bytes: &[u8], ends: Ends, given: Option<Orientation>) -> Parsed<Parameters> {
    let mut file = tensors::open(bytes)?;
    let names = file.names();
    refuse_batch_norm(&names)?;
    if names.len() > 2 * MAX_LAYERS {
        return Err(format!("{} tensors are past the limit of {MAX_LAYERS} layers", names.len()));
    }
    refuse_computed_weights(&names)?;
    let layers = linear_layers(tensors::read_all(&mut file)?)?;
    if layers.is_empty() {
        return Err("the file holds no tensor".into());
    }
    let (orientation, order) = arrange(&layers, ends, given)?;
    Ok(Parameters { layers: order.into_iter().map(|position| oriented(&layers[position], orientation)).collect() })
}

/// The one orientation and order in which the layers lead from the features to the classes.
fn arrange(layers: &[Linear], ends: Ends, given: Option<Orientation>) -> Parsed<(Orientation, Vec<usize>)> {
    let usual = layers[0].usual_orientation();
    let usual = usual.filter(|_| layers.iter().all(|layer| layer.usual_orientation() == usual));
    let mut found = Vec::new();
    for orientation in [Orientation::OutIn, Orientation::InOut] {
        let mut search = Search { layers, ends, orientation, order: Vec::new(), found: Vec::new(), steps: 0 };
        search.extend(ends.features);
        if search.steps > MAX_SEARCH_STEPS {
            return Err(open_order(layers));
        }
        found.extend(search.found.into_iter().map(|order| (orientation, order)));
    }
    let fits = |wanted: &Orientation| found.iter().any(|(orientation, _)| orientation == wanted);
    if found.is_empty() {
        let Ends { features, classes } = ends;
        return Err(format!(
            "the layers do not fit the data: {} do not lead from {features} features to {classes} classes, either as \
             [outputs, inputs] or as [inputs, outputs]",
            listed(layers)
        ));
    } else if given.is_some_and(|given| !fits(&given)) {
        return Err(format!("{} fit only in the other orientation. Leave out --orientation", listed(layers)));
    } else if let Some(wanted) = given.or(usual.filter(fits)) {
        found.retain(|(orientation, _)| *orientation == wanted);
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        [first, second] if first.0 != second.0 => Err(format!(
            "the orientation is ambiguous: {} fit both ways. Give --orientation out-in if they are [outputs, inputs], \
             as in PyTorch, or in-out if they are [inputs, outputs], as in Keras and scikit-learn",
            listed(layers)
        )),
        _ => Err(open_order(layers)),
    }
}

fn open_order(layers: &[Linear]) -> String {
    format!(
        "the order of the layers is ambiguous: neither the names nor the shapes of {} settle it. Number them from the \
         input, as in 0.weight, 0.bias, 1.weight",
        listed(layers)
    )
}

fn listed(layers: &[Linear]) -> String {
    const SHOWN: usize = 8;
    let tensors = layers.iter().flat_map(|layer| [&layer.matrix].into_iter().chain(&layer.bias));
    let names: Vec<_> = tensors.map(ToString::to_string).collect();
    names[..names.len().min(SHOWN)].join(", ") + if names.len() > SHOWN { ", ..." } else { "" }
}

/// Tries every order that the names allow, until two fit.
struct Search<'a> {
    layers: &'a [Linear],
    ends: Ends,
    orientation: Orientation,
    order: Vec<usize>,
    found: Vec<Vec<usize>>,
    steps: usize,
}

impl Search<'_> {
    /// Appends each layer that takes `width` inputs and may come next.
    fn extend(&mut self, width: usize) {
        self.steps += 1;
        if self.order.len() == self.layers.len() && (width == self.ends.classes || (width, self.ends.classes) == (1, 2))
        {
            self.found.push(self.order.clone());
        }
        for (position, layer) in self.layers.iter().enumerate() {
            let (inputs, outputs) = sizes(layer, self.orientation);
            let fits = inputs == width && layer.bias.as_ref().is_none_or(|bias| bias.values.len() == outputs);
            if fits && self.found.len() < 2 && self.steps <= MAX_SEARCH_STEPS && self.may_come_next(position) {
                self.order.push(position);
                self.extend(outputs);
                self.order.pop();
            }
        }
    }

    /// The layers are sorted by their stems, so only the one before can be due first.
    fn may_come_next(&self, position: usize) -> bool {
        let stem = &self.layers[position].stem;
        let waits_for = |before: usize| {
            let earlier = &self.layers[before].stem;
            // Keras leaves its first layer without a number. Elsewhere such a layer may be the last.
            let is_ranked =
                !earlier.numbers.is_empty() || self.layers[before].usual_orientation() == Some(Orientation::InOut);
            is_ranked && earlier.words == stem.words && earlier.numbers < stem.numbers && !self.order.contains(&before)
        };
        !self.order.contains(&position) && !position.checked_sub(1).is_some_and(waits_for)
    }
}

/// The numbers of inputs and outputs.
fn sizes(layer: &Linear, orientation: Orientation) -> (usize, usize) {
    let (rows, columns) = (layer.matrix.shape[0], layer.matrix.shape[1]);
    match orientation {
        Orientation::OutIn => (columns, rows),
        Orientation::InOut => (rows, columns),
    }
}

fn oriented(layer: &Linear, orientation: Orientation) -> Layer {
    let ((inputs, outputs), values) = (sizes(layer, orientation), &layer.matrix.values);
    let weight = match orientation {
        Orientation::OutIn => values.clone(),
        Orientation::InOut => (0..outputs).flat_map(|unit| values[unit..].iter().step_by(outputs)).copied().collect(),
    };
    Layer { weight, bias: layer.bias.as_ref().map(|bias| bias.values.clone()), inputs, outputs }
}
