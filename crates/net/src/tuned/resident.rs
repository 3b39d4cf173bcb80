//! Rows on a GPU, in the form that its fused kernels take.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;
use nonvac_core::{Inputs, LayerShape};
use nonvac_kernels::offload::{GpuKernels, Pages, Trained, Trainee};

use crate::rows::placement::Placement;
use crate::tensors::to_device;
use crate::tuned::job_queue::JobQueue;

/// The most floats in a page. Each passes through the host's memory.
const PAGE_SIZE: usize = 1 << 24;

/// The most floats that nets in the same launches take together.
const ARENA_SIZE: usize = 1 << 28;

type SizeKey = (Vec<LayerShape>, usize, usize);

struct Shared {
    kernels: &'static dyn GpuKernels,
    pages: Pages,
    page_rows: usize,
    arena_size: usize,
    /// The floats that a trainee takes, by its layers, its sets of tensors and its rows.
    sizes: Mutex<HashMap<SizeKey, usize>>,
    /// Each trainee comes with the floats that it takes.
    queue: JobQueue<(Trainee, usize), Trained>,
}

/// A range of some rows that were uploaded once.
#[derive(Clone)]
pub struct Resident {
    shared: Arc<Shared>,
    first_row: usize,
}

impl Resident {
    /// `None` unless the placement has GPU kernels.
    pub fn new(inputs: &Inputs, batch_size: usize, placement: &Placement) -> Option<Self> {
        let (kernels, features) = (placement.gpu_kernels()?, inputs.features());
        let batch_size = batch_size.min(inputs.len()).max(1);
        let fitting = (placement.largest_tensor().min(PAGE_SIZE.max(batch_size * features)) / features).max(1);
        let page_rows = if fitting < batch_size { fitting } else { fitting / batch_size * batch_size };
        let page = |first: usize| {
            let rows = page_rows.min(inputs.len() - first);
            let mut values = vec![0.0; rows * features];
            (first..).zip(values.chunks_mut(features)).for_each(|(row, values)| inputs.write_row(row, values));
            to_device(values, [rows, features], placement.device())
        };
        let pages = Pages { tensors: (0..inputs.len()).step_by(page_rows).map(page).collect(), batch_size };
        let arena_size = placement.largest_tensor().min(ARENA_SIZE);
        let shared = Shared { kernels, pages, page_rows, arena_size, sizes: Mutex::default(), queue: JobQueue::new() };
        Some(Self { shared: Arc::new(shared), first_row: 0 })
    }

    pub fn kernels(&self) -> &'static dyn GpuKernels {
        self.shared.kernels
    }

    /// The same rows, without the first `rows`.
    pub fn skipping(&self, rows: usize) -> Self {
        Self { shared: self.shared.clone(), first_row: self.first_row + rows }
    }

    /// Cuts `rows` into parts of at most `most_rows`, each as a page and a range of its rows.
    pub fn spans(&self, rows: Range<usize>, most_rows: usize) -> impl Iterator<Item = (&Tensor<2>, Range<usize>)> {
        let (Shared { pages, page_rows, .. }, mut next) = (&*self.shared, self.first_row + rows.start);
        std::iter::from_fn(move || {
            let (page, start) = (next / page_rows, next % page_rows);
            let count = (self.first_row + rows.end - next).min(page_rows - start).min(most_rows);
            next += count;
            (count > 0).then(|| (&pages.tensors[page], start..start + count))
        })
    }

    /// The same parts as tensors.
    pub fn chunks(&self, rows: Range<usize>, most_rows: usize) -> impl Iterator<Item = Tensor<2>> {
        self.spans(rows, most_rows).map(|(page, rows)| page.clone().narrow(0, rows.start, rows.len()))
    }

    /// Runs an epoch, beside whichever other nets are training on these rows. `None` if the fused kernels cannot,
    /// because the rows are not the first ones, or a step would not fit in a buffer.
    pub fn train(&self, trainee: Trainee) -> Option<Trained> {
        let Shared { kernels, pages, page_rows, arena_size, sizes, queue } = &*self.shared;
        let shape = (trainee.layers.clone(), trainee.weights_and_state.len(), trainee.labels.len());
        let measure = || kernels.floats_for(&trainee, pages.batch_size);
        let floats = *sizes.lock().unwrap_or_else(PoisonError::into_inner).entry(shape).or_insert_with(measure);
        let fits = self.first_row == 0 && *page_rows >= pages.batch_size && floats <= *arena_size;
        fits.then(|| queue.join((trainee, floats), |trainees| self.train_all(trainees)))
    }

    fn train_all(&self, trainees: Vec<(Trainee, usize)>) -> Vec<Trained> {
        let Shared { kernels, pages, arena_size, .. } = &*self.shared;
        let (mut results, mut group, mut used) = (Vec::new(), Vec::new(), 0);
        for (trainee, floats) in trainees {
            if used + floats > *arena_size {
                results.extend(kernels.train(pages, &std::mem::take(&mut group)));
                used = 0;
            }
            group.push(trainee);
            used += floats;
        }
        results.extend(kernels.train(pages, &group));
        results
    }
}
