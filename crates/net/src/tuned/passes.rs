//! Passes of the paper's net, exact or with noise, by the fused kernels. Their plain twin is in `nonvac-stochastic`.

use std::sync::atomic::AtomicBool;

use nonvac_kernels::offload::GpuEvaluation;
use nonvac_kernels::{Block, Passes, Tile, VectorUnit, ops};

use super::resident::Resident;
use crate::module::PaperNet;
use crate::rows::batches::{Batches, Storage};
use crate::tensors::to_host;

/// The floats of a result that are read back from a device at a time. Such a part is called a slab.
pub const SLAB_SIZE: usize = 1 << 21;

/// The result of some [`Passes`] for a range of rows: one line for each pass and channel.
pub struct Lines {
    /// The index of its first row among all.
    pub first_row: usize,
    /// The length of a line.
    pub rows: usize,
    /// The lines, one after another.
    pub values: Vec<f32>,
}

impl Lines {
    /// One value for each row.
    pub fn line(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }
}

impl<'a> PaperNet<'a> {
    /// All the passes, for one range of rows after another. `None` unless the rows are packed for a fused kernel.
    pub fn fused_slabs(self, batches: &'a Batches, passes: Passes<'a>) -> Option<Box<dyn Iterator<Item = Lines> + 'a>> {
        match &batches.storage {
            Storage::Tiles(_) => Some(Box::new(self.cpu_slabs(batches, passes))),
            Storage::Resident(resident) => Some(Box::new(self.gpu_slabs(batches, resident, passes))),
            Storage::Tensors(_) | Storage::Unpacked => None,
        }
    }

    /// Shows each block of rows to `visit` as the CPU's kernel makes it, with the state of the thread that made it.
    /// Returns those states, or `None` if `stop` cut the work short. The rows must be packed for the CPU's kernels.
    pub fn visit_on_cpu<State: Send>(
        self,
        batches: &Batches,
        passes: Passes,
        stop: &AtomicBool,
        start: impl Fn() -> State + Sync,
        visit: impl Fn(&mut State, &Block) + Sync,
    ) -> Option<Vec<State>> {
        assert!(batches.placement().uses_cpu_kernels(), "other rows have no tiles, and would count as no rows");
        self.evaluation(&batches.tiles(), 0, passes).visit(&self.parameters(), stop, start, visit)
    }

    fn evaluation<'e>(&'e self, tiles: &'e [&Tile], first_row: usize, passes: Passes<'e>) -> ops::Evaluation<'e> {
        let architecture = self.architecture();
        let unit = architecture.unit.vector().expect("rows are packed only for a unit with vector code");
        ops::Evaluation { tiles, first_row, unit, beta: architecture.beta as f32, passes }
    }

    fn cpu_slabs(self, batches: &'a Batches, passes: Passes<'a>) -> impl Iterator<Item = Lines> + 'a {
        let tiles = batches.tiles();
        let lines = passes.count * passes.channels(self.outputs());
        let fitting_tiles = (SLAB_SIZE / lines * tiles.len()).div_ceil(batches.rows().max(1));
        let at_a_time = fitting_tiles.max(rayon::current_num_threads());
        let mut next_row = 0;
        (0..tiles.len()).step_by(at_a_time).map(move |start| {
            let tiles = &tiles[start..tiles.len().min(start + at_a_time)];
            let (first_row, rows) = (next_row, tiles.iter().map(|tile| tile.rows()).sum());
            next_row += rows;
            let values = ops::evaluate(self.u(), self.v(), &self.evaluation(tiles, first_row, passes));
            Lines { first_row, rows, values: to_host(values) }
        })
    }

    fn gpu_slabs(
        self,
        batches: &'a Batches,
        resident: &'a Resident,
        passes: Passes<'a>,
    ) -> impl Iterator<Item = Lines> + 'a {
        let architecture = self.architecture();
        let unit =
            architecture.unit.vector().and_then(VectorUnit::formula).expect("only such a unit has resident rows");
        let (u, v, beta) = (self.u(), self.v(), architecture.beta as f32);
        let lines = passes.count * passes.channels(self.outputs());
        let most_rows = batches.placement().chunk_rows(u.dims()[0].max(lines));
        let mut next_row = 0;
        resident.spans(0..batches.rows(), most_rows).map(move |(page, span)| {
            let (first_row, rows) = (next_row, span.len());
            next_row += rows;
            let evaluation = GpuEvaluation { weights: [&u, &v], page, rows: span, first_row, unit, beta, passes };
            Lines { first_row, rows, values: resident.kernels().evaluate(&evaluation) }
        })
    }
}
