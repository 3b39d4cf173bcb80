//! A convolutional net, one image at a time. No patch is stored, and an image's activations never leave the cache.
//!
//! Filters lie along the vectors. The bias is one more value of each patch, read from ones behind the padded image.

use nonvac_core::{Convolution, Inputs, Layer, Parameters};
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::loss::cross_entropy;
use super::product::{vectors, vectors_mut};
use crate::request::VectorUnit;
use crate::simd::{Aligned, LANES, arch, vectorised};

/// Filters are padded with zeros to a multiple of this: two of the widest vectors.
const STRIP: usize = 2 * LANES;
/// Six lines of two vectors, with their factors, take all but one of 16 registers.
const LINES: usize = 6;
/// About the positions whose activations fit the fastest cache, beside the filters.
const LEAST_BAND: usize = 36;
/// A batch's gradient is summed in parts of at least so many rows. The threads have no say in them.
const LEAST_PART: usize = 25;
const MOST_PARTS: usize = 16;
/// Smaller derivatives would only make slow subnormal products.
const LEAST_RESIDUAL: f64 = 1e-15;

/// sums[i] += Σₖ image[own[i] + others[k]] · factors[k], for rows of `width` values.
///
/// With starts and offsets it applies the filters, and with the two swapped it gives their gradient.
struct Correlation<'a> {
    image: &'a [f32],
    own: &'a [u32],
    others: &'a [u32],
    factors: &'a [f32],
    width: usize,
    sums: &'a mut [f32],
    /// Whether the sums start from 0, whatever they hold.
    replaces: bool,
}

impl WithSimd for Correlation<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { image, own, others, factors, width, sums, replaces } = self;
        let last = |places: &[u32]| places.iter().fold(0, |most, &place| most.max(place)) as usize;
        assert!(last(own) + last(others) < image.len(), "every patch lies in the image");
        let stride = width / S::F32_LANES;
        for strip in (0..stride).step_by(2) {
            for (own, sums) in own.chunks(LINES).zip(vectors_mut::<S>(sums).chunks_mut(LINES * stride)) {
                // A short last block repeats its last line.
                let lines: [usize; LINES] = std::array::from_fn(|line| line.min(own.len() - 1));
                let images = lines.map(|line| &image[own[line] as usize..]);
                let mut block = [[simd.splat_f32s(0.0); 2]; LINES];
                if !replaces {
                    block = lines.map(|line| [sums[line * stride + strip], sums[line * stride + strip + 1]]);
                }
                for (&other, factors) in others.iter().zip(vectors::<S>(factors).chunks_exact(stride)) {
                    let factors = [factors[strip], factors[strip + 1]];
                    for line in 0..LINES {
                        #[expect(unsafe_code, reason = "a check on each value would take the loop's spare slots")]
                        // SAFETY: the assertion above covers every sum of an own and another place.
                        let value = simd.splat_f32s(unsafe { *images[line].get_unchecked(other as usize) });
                        block[line][0] = simd.mul_add_f32s(value, factors[0], block[line][0]);
                        block[line][1] = simd.mul_add_f32s(value, factors[1], block[line][1]);
                    }
                }
                for (line, pair) in lines.into_iter().zip(block) {
                    sums[line * stride + strip..][..2].copy_from_slice(&pair);
                }
            }
        }
    }
}

/// A net's weights, or their gradient, in the kernel's layout.
struct Packed {
    /// Patch values × filters.
    filters: Aligned,
    /// Outputs × regions × filters.
    head: Aligned,
    head_bias: Vec<f32>,
}

/// One image's values on their way through the net.
struct Scratch {
    row: Vec<f32>,
    image: Vec<f32>,
    /// A band's positions × filters.
    activations: Aligned,
    /// Positions × filters.
    slopes: Aligned,
    /// Regions × filters.
    pooled: Aligned,
    by_pooled: Aligned,
    scores: Vec<f32>,
}

/// A convolutional net, with β folded in.
pub struct Convolved<'a> {
    convolution: Convolution,
    net: &'a Parameters,
    unit: &'a dyn VectorUnit,
    starts: Vec<u32>,
    offsets: Vec<u32>,
    width: usize,
    /// The regions that are filtered, activated and pooled at a time.
    band: usize,
    weights: Packed,
}

impl<'a> Convolved<'a> {
    /// `net` must fit `convolution`.
    pub fn new(convolution: Convolution, net: &'a Parameters, unit: &'a dyn VectorUnit) -> Self {
        let mut offsets = convolution.offsets();
        offsets.push(convolution.padded_len() as u32);
        let width = net.layers[0].outputs.next_multiple_of(STRIP);
        let weights = Packed::of(net, width);
        let fills_blocks = |regions: &usize| (regions * convolution.region_len()).is_multiple_of(LINES);
        let band = (LEAST_BAND.div_ceil(convolution.region_len())..convolution.regions()).find(fills_blocks);
        let band = band.unwrap_or(convolution.regions());
        Self { convolution, net, unit, starts: convolution.starts(), offsets, width, band, weights }
    }

    fn scratch(&self) -> Scratch {
        let convolution = self.convolution;
        let mut image = vec![0.0; convolution.padded_len()];
        image.resize(2 * image.len(), 1.0);
        Scratch {
            row: vec![0.0; convolution.image.features()],
            image,
            activations: Aligned::zeros(self.band * convolution.region_len() * self.width),
            slopes: Aligned::zeros(convolution.positions() * self.width),
            pooled: Aligned::zeros(convolution.regions() * self.width),
            by_pooled: Aligned::zeros(convolution.regions() * self.width),
            scores: vec![0.0; self.net.outputs()],
        }
    }

    fn forward(&self, inputs: &Inputs, index: usize, scratch: &mut Scratch) {
        let Scratch { row, image, activations, slopes, pooled, scores, .. } = scratch;
        let Self { width, ref weights, .. } = *self;
        inputs.write_row(index, row);
        self.convolution.pad(row, image);
        let (region_len, factors, others) = (self.convolution.region_len(), &weights.filters, &self.offsets);
        let bands = self.starts.chunks(self.band * region_len).zip(slopes.chunks_mut(activations.len()));
        for ((own, slopes), pooled) in bands.zip(pooled.chunks_mut(self.band * width)) {
            let sums = &mut activations[..slopes.len()];
            arch().dispatch(Correlation { image, own, others, factors, width, sums, replaces: true });
            self.unit.activate(sums, slopes);
            vectorised(
                #[inline(always)]
                || {
                    for (mean, region) in pooled.chunks_exact_mut(width).zip(sums.chunks_exact(region_len * width)) {
                        combine(mean, region, |_| 1.0 / region_len as f32);
                    }
                },
            );
        }
        vectorised(
            #[inline(always)]
            || {
                let outputs = weights.head.chunks_exact(pooled.len()).zip(&weights.head_bias);
                for (score, (line, bias)) in scores.iter_mut().zip(outputs) {
                    *score = dot(line, pooled) + bias;
                }
            },
        );
    }

    /// Adds to `gradient`, given the loss's derivative by each score of the row that `scratch` holds.
    fn backward(&self, residuals: &[f32], scratch: &mut Scratch, gradient: &mut Packed) {
        let Scratch { image, slopes, pooled, by_pooled, .. } = scratch;
        let Self { width, ref weights, .. } = *self;
        let region_len = self.convolution.region_len();
        vectorised(
            #[inline(always)]
            || {
                let shares: Vec<f32> = residuals.iter().map(|residual| residual / region_len as f32).collect();
                combine(by_pooled, &weights.head, |output| shares[output]);
                for (&residual, by_line) in residuals.iter().zip(gradient.head.chunks_exact_mut(pooled.len())) {
                    add_multiple(by_line, residual, pooled);
                }
                add_multiple(&mut gradient.head_bias, 1.0, residuals);
                for (region, by_mean) in slopes.chunks_exact_mut(region_len * width).zip(by_pooled.chunks_exact(width))
                {
                    multiply_lines(region, by_mean);
                }
            },
        );
        let sums = &mut gradient.filters;
        arch().dispatch(Correlation {
            image,
            own: &self.offsets,
            others: &self.starts,
            factors: slopes,
            width,
            sums,
            replaces: false,
        });
    }

    /// Applies `each` to every row's place, its scores, and the squared length of its pooled values.
    pub fn map_scores<T: Send>(&self, inputs: &Inputs, each: impl Fn(usize, &[f32], f32) -> T + Sync) -> Vec<T> {
        let of_row = |scratch: &mut Scratch, row: usize| {
            self.forward(inputs, row, scratch);
            let energy = vectorised(
                #[inline(always)]
                || dot(&scratch.pooled, &scratch.pooled),
            );
            each(row, &scratch.scores, energy)
        };
        (0..inputs.len()).into_par_iter().map_init(|| self.scratch(), of_row).collect()
    }

    /// A batch's weighted cross-entropy over its full size, and the gradient of that. A row of weight 0 is never read.
    pub fn gradient(&self, batch: &Inputs, labels: &[u32], row_weights: Option<&[f32]>) -> (f32, Parameters) {
        let part_rows = batch.len().div_ceil(MOST_PARTS).max(LEAST_PART);
        let of_part = |first: usize| {
            let (mut scratch, mut gradient) = (self.scratch(), self.weights.zeros());
            let mut total = 0.0;
            for row in first..batch.len().min(first + part_rows) {
                let share = row_weights.map_or(1.0, |weights| f64::from(weights[row])) / batch.len() as f64;
                if share != 0.0 {
                    self.forward(batch, row, &mut scratch);
                    let loss = cross_entropy(&scratch.scores, labels[row]);
                    total += share * loss;
                    let residuals = residuals(&scratch.scores, labels[row], loss, share);
                    self.backward(&residuals, &mut scratch, &mut gradient);
                }
            }
            (total, gradient)
        };
        let parts: Vec<(f64, Packed)> = (0..batch.len()).into_par_iter().step_by(part_rows).map(of_part).collect();
        let (loss, gradient) = parts.into_iter().reduce(|a, b| (a.0 + b.0, a.1.plus(&b.1))).expect("a batch has rows");
        (loss as f32, gradient.unpacked(self.net, self.width))
    }
}

/// `share` times the derivative of `loss`, a row's cross-entropy, by each score. One score stands for the pair (0, f).
fn residuals(scores: &[f32], label: u32, loss: f64, share: f64) -> Vec<f32> {
    let first_class = u32::from(scores.len() == 1);
    let of_label = label.checked_sub(first_class).map_or(0.0, |at| f64::from(scores[at as usize]));
    let residual = |(class, &score): (u32, &f32)| {
        let residual = libm::exp(f64::from(score) - of_label - loss) - f64::from(class == label);
        if residual.abs() < LEAST_RESIDUAL { 0.0 } else { (share * residual) as f32 }
    };
    (first_class..).zip(scores).map(residual).collect()
}

#[inline(always)]
fn add_multiple(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = value.mul_add(factor, *sum);
    }
}

/// Writes the sum of `lines`, each times its factor. The sums stay in registers.
#[inline(always)]
fn combine(out: &mut [f32], lines: &[f32], factor_of: impl Fn(usize) -> f32) {
    let (out, lines) = (out.as_chunks_mut::<STRIP>().0, lines.as_chunks::<STRIP>().0);
    let (strips, count) = (out.len(), lines.len() / out.len());
    for (strip, out) in out.iter_mut().enumerate() {
        let mut sums = [0.0_f32; STRIP];
        for line in 0..count {
            add_multiple(&mut sums, factor_of(line), &lines[line * strips + strip]);
        }
        *out = sums;
    }
}

/// Multiplies each of `lines` by `factors`, value by value.
#[inline(always)]
fn multiply_lines(lines: &mut [f32], factors: &[f32]) {
    let factors = factors.as_chunks::<STRIP>().0;
    for (values, factors) in lines.as_chunks_mut::<STRIP>().0.iter_mut().zip(factors.iter().cycle()) {
        let mut products = *factors;
        for (product, value) in products.iter_mut().zip(&*values) {
            *product *= value;
        }
        *values = products;
    }
}

/// In the same lanes on every processor.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0_f32; STRIP];
    for (left, right) in left.as_chunks::<STRIP>().0.iter().zip(right.as_chunks::<STRIP>().0) {
        for lane in 0..STRIP {
            sums[lane] = left[lane].mul_add(right[lane], sums[lane]);
        }
    }
    let quarter: [f32; STRIP / 4] = std::array::from_fn(|lane| sums[lane..].iter().step_by(STRIP / 4).sum());
    quarter.iter().sum()
}

impl Packed {
    fn of(net: &Parameters, width: usize) -> Self {
        let [filters, head] = [&net.layers[0], &net.layers[1]];
        let regions = head.inputs / filters.outputs;
        let mut packed = Self {
            filters: Aligned::zeros((filters.inputs + 1) * width),
            head: Aligned::zeros(head.outputs * regions * width),
            head_bias: head.bias.clone().unwrap_or_else(|| vec![0.0; head.outputs]),
        };
        transpose_into(&filters.weight, filters.inputs, &mut packed.filters, width);
        filters
            .bias
            .iter()
            .for_each(|bias| packed.filters[filters.inputs * width..][..bias.len()].copy_from_slice(bias));
        for (line, packed) in head.weight.chunks(head.inputs).zip(packed.head.chunks_mut(regions * width)) {
            transpose_into(line, regions, packed, width);
        }
        packed
    }

    fn zeros(&self) -> Self {
        let [filters, head] = [&self.filters, &self.head].map(|values| Aligned::zeros(values.len()));
        Self { filters, head, head_bias: vec![0.0; self.head_bias.len()] }
    }

    fn plus(mut self, other: &Self) -> Self {
        vectorised(
            #[inline(always)]
            || {
                add_multiple(&mut self.filters, 1.0, &other.filters);
                add_multiple(&mut self.head, 1.0, &other.head);
                add_multiple(&mut self.head_bias, 1.0, &other.head_bias);
            },
        );
        self
    }

    /// In the layout of `like`.
    fn unpacked(self, like: &Parameters, width: usize) -> Parameters {
        let [filters, head] = [&like.layers[0], &like.layers[1]];
        let by_filter = |packed: &[f32]| {
            (0..filters.outputs).flat_map(|filter| packed[filter..].iter().step_by(width).copied()).collect::<Vec<_>>()
        };
        let (weights, biases) = self.filters.split_at(filters.inputs * width);
        let first =
            Layer { weight: by_filter(weights), bias: filters.bias.as_ref().map(|_| by_filter(biases)), ..*filters };
        let weight = self.head.chunks(self.head.len() / head.outputs).flat_map(by_filter).collect();
        Parameters { layers: vec![first, Layer { weight, bias: head.bias.as_ref().map(|_| self.head_bias), ..*head }] }
    }
}

/// Writes each line of `length` values as a column of a matrix of `width` columns.
fn transpose_into(lines: &[f32], length: usize, matrix: &mut [f32], width: usize) {
    for (column, line) in lines.chunks(length).enumerate() {
        matrix[column..].iter_mut().step_by(width).zip(line).for_each(|(entry, value)| *entry = *value);
    }
}
