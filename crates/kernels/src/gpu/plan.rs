//! Lays some nets out in one arena, and lists the launches of a step.

use nonvac_core::LayerShape;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::layer::Hidden;
use super::operand::{IN_ARENA, IN_INPUT, Operand};
use super::product::{BATCH_IS_LINES, BATCH_IS_TERMS, Product, slice_terms};
use super::table::{ABSENT, List, Table, Tasks, bits};
use super::update::{MOVE_WORDS, Weights, words_of};
use crate::offload::Trainee;

/// The launches of a step, in their order. A net with one hidden layer needs four of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Into this hidden layer, from below.
    Forward(usize, Half),
    Head,
    /// Into this hidden layer, from above.
    Backward(Reverse<usize>, Half),
    Gradient,
    Update,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Half {
    Product,
    Units,
}

/// Where a layer's weights are.
#[derive(Clone, Copy)]
struct Placed {
    shape: LayerShape,
    matrix: usize,
    bias: usize,
}

/// The arena starts with each net's losses, a batch for each, so that they are read back at once.
pub struct Plan {
    table: Table,
    tasks: BTreeMap<Phase, Tasks>,
    batch_size: usize,
    /// The arena's size so far.
    pub floats: usize,
    /// Where each net's tensors start. They follow each other in the order of [`Trainee::weights_and_state`].
    pub starts: Vec<usize>,
}

/// At least a net's part of the arena, and at least its part of the table.
pub fn floats_for(trainee: &Trainee, batch_size: usize) -> usize {
    let mut plan = Plan::new(Table(Vec::new()), batch_size, 1);
    plan.add_net(trainee, Hidden::default(), Weights::default());
    plan.floats + plan.finish().0.0.len() + 2 * trainee.labels.len() + MOVE_WORDS * trainee.moves.len()
}

impl Plan {
    pub fn new(table: Table, batch_size: usize, nets: usize) -> Self {
        Self { table, tasks: BTreeMap::new(), batch_size, floats: nets * batch_size, starts: Vec::new() }
    }

    pub fn add(&mut self, trainee: &Trainee) {
        let layer = Hidden {
            labels: self.table.add(trainee.labels.iter().copied()),
            row_weights: trainee.row_weights.as_ref().map_or(ABSENT, |weights| self.table.add_floats(weights)),
            losses: self.starts.len() * self.batch_size,
            ..Hidden::default()
        };
        let moves = self.table.add(trainee.moves.iter().flat_map(words_of));
        self.add_net(trainee, layer, Weights { moves, ..Weights::default() });
    }

    /// The table, and the launches of each step.
    pub fn finish(&mut self) -> (Table, Vec<(Phase, List)>) {
        let tasks = std::mem::take(&mut self.tasks);
        let launches = tasks.into_iter().map(|(phase, tasks)| (phase, self.table.add_tasks(tasks))).collect();
        (Table(std::mem::take(&mut self.table.0)), launches)
    }

    fn reserve(&mut self, floats: usize) -> usize {
        self.floats += floats;
        self.floats - floats
    }

    fn tasks(&mut self, phase: Phase) -> &mut Tasks {
        self.tasks.entry(phase).or_default()
    }

    /// `layer` and `weights` have the fields that point into the table.
    fn add_net(&mut self, trainee: &Trainee, layer: Hidden, weights: Weights) {
        let start = self.floats;
        self.starts.push(start);
        let mut place = |&shape: &LayerShape| {
            let matrix = self.reserve(shape.inputs * shape.outputs);
            Placed { shape, matrix, bias: if shape.bias { self.reserve(shape.outputs) } else { ABSENT } }
        };
        let placed: Vec<Placed> = trainee.layers.iter().map(&mut place).collect();
        let slot_stride = self.floats - start;
        self.reserve(slot_stride * (trainee.weights_and_state.len() - 1));

        let layer = Hidden { rows: trainee.labels.len(), formula: trainee.unit as usize, ..layer };
        let hidden = self.add_forward(&placed, layer, trainee.beta);
        let errors = self.add_backward(&placed, &hidden);
        let weights =
            Weights { slot_stride, weight_decay: bits(trainee.weight_decay), steps: trainee.moves.len(), ..weights };
        for (index, (placed, errors)) in placed.iter().zip(errors).enumerate() {
            self.add_gradients(placed, input_of(&hidden[..index], placed), errors, layer.rows, weights);
        }
    }

    /// Returns the hidden layers.
    fn add_forward(&mut self, placed: &[Placed], like: Hidden, beta: f32) -> Vec<Hidden> {
        let (mut hidden, batch_size) = (Vec::new(), self.batch_size);
        for (index, placed) in placed[..placed.len() - 1].iter().enumerate() {
            let LayerShape { inputs, outputs: width, .. } = placed.shape;
            let operands = [input_of(&hidden, placed), Operand::rows(IN_ARENA, placed.matrix, inputs)];
            let (product, slices) =
                self.add_by_rows(Phase::Forward(index, Half::Product), operands, [width, inputs], like.rows);
            let (values, slopes) = (self.reserve(batch_size * width), self.reserve(batch_size * width));
            let scale = bits(if index == 0 { beta } else { 1.0 });
            hidden.push(Hidden { scale, width, product, slices, bias: placed.bias, values, slopes, ..like });
        }
        for (index, layer) in hidden[..hidden.len() - 1].iter().enumerate() {
            self.tasks(Phase::Forward(index, Half::Units)).push(layer, batch_size);
        }
        hidden
    }

    /// Returns where the loss's gradient in each layer's output is.
    fn add_backward(&mut self, placed: &[Placed], hidden: &[Hidden]) -> Vec<usize> {
        let (last, batch_size) = (placed[hidden.len()], self.batch_size);
        let outputs = last.shape.outputs;
        let (scores, errors) = (self.reserve(batch_size * outputs), self.reserve(batch_size * outputs));
        let head =
            Hidden { outputs, matrix: last.matrix, output_bias: last.bias, scores, errors, ..hidden[hidden.len() - 1] };
        self.tasks(Phase::Head).push(&head, batch_size);

        for (index, pair) in hidden.windows(2).enumerate() {
            let (layer, above) = (pair[0], pair[1]);
            let matrix = Operand::rows(IN_ARENA, placed[index + 1].matrix, layer.width).transposed();
            let operands = [Operand::rows(IN_ARENA, above.slopes, above.width), matrix];
            let phase = |half| Phase::Backward(Reverse(index), half);
            let (product, slices) =
                self.add_by_rows(phase(Half::Product), operands, [layer.width, above.width], layer.rows);
            self.tasks(phase(Half::Units)).push(&Hidden { product, slices, ..layer }, batch_size);
        }
        hidden.iter().map(|layer| layer.slopes).chain([errors]).collect()
    }

    fn add_gradients(&mut self, placed: &Placed, input: Operand, errors: usize, rows: usize, like: Weights) {
        let (LayerShape { inputs, outputs, .. }, terms) = (placed.shape, self.batch_size);
        let errors = Operand::rows(IN_ARENA, errors, outputs).transposed();
        let matrix = (placed.matrix, [errors, input.transposed()], [outputs, inputs]);
        let bias = (placed.bias, [Operand::ONES, errors], [1, outputs]);
        for (start, operands, [lines, columns]) in [matrix, bias].into_iter().filter(|part| part.0 != ABSENT) {
            let sizes = Product { lines, columns, terms, batch_is: BATCH_IS_TERMS, rows, ..Product::default() };
            let (gradient, slices) = self.add_product(Phase::Gradient, operands, sizes);
            let weights = Weights { start, count: lines * columns, gradient, slices, ..like };
            self.tasks(Phase::Update).push(&weights, weights.groups());
        }
    }

    /// A product with a line for each row of the batch.
    fn add_by_rows(&mut self, phase: Phase, operands: [Operand; 2], sizes: [usize; 2], rows: usize) -> (usize, usize) {
        let (lines, [columns, terms]) = (self.batch_size, sizes);
        let sizes = Product { lines, columns, terms, batch_is: BATCH_IS_LINES, rows, ..Product::default() };
        self.add_product(phase, operands, sizes)
    }

    /// Returns where the result is, and its number of slices.
    fn add_product(&mut self, phase: Phase, [left, right]: [Operand; 2], sizes: Product) -> (usize, usize) {
        let slice_terms = slice_terms(sizes.lines, sizes.columns, sizes.terms);
        let slices = sizes.terms.div_ceil(slice_terms);
        let product = Product { out: self.reserve(slices * sizes.lines * sizes.columns), slice_terms, ..sizes };
        self.tasks(phase).push(&product.of(left, right), product.groups());
        (product.out, slices)
    }
}

/// What a layer takes in, given the hidden layers below it.
fn input_of(below: &[Hidden], layer: &Placed) -> Operand {
    let (source, start) = below.last().map_or((IN_INPUT, 0), |below| (IN_ARENA, below.values));
    Operand::rows(source, start, layer.shape.inputs)
}
