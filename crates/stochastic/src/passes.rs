//! Runs the sampler over many rows, by the fused kernels or on tensors, and adds up counts on the host.

use std::sync::atomic::{AtomicBool, Ordering};

use nonvac_kernels::{Block, LANES, Lanes, Passes};
use nonvac_net::tensors::{regroup, to_host};
use nonvac_net::{Batches, Lines, PaperNet, SLAB_SIZE};
use rayon::prelude::*;

use crate::sampler::sample;
use crate::settings::Stopped;

/// Enough to make projecting the rows again cheap, and few enough that a stop is soon noticed.
const PASSES_AT_A_TIME: usize = 32;

/// The sampler's output for all rows: one line of values for each pass and channel.
pub fn lines(net: PaperNet, batches: &Batches, passes: Passes) -> Lines {
    let rows = batches.rows();
    let mut values = vec![0.0; passes.count * passes.channels(net.outputs()) * rows];
    for slab in slabs(net, batches, passes) {
        for (index, line) in values.chunks_mut(rows).enumerate() {
            line[slab.first_row..][..slab.rows].copy_from_slice(slab.line(index));
        }
    }
    Lines { first_row: 0, rows, values }
}

/// Adds up `size` counters over every block of rows in every pass. Integers add in any order to the same total, so the
/// threads change no result.
///
/// `new_counter` makes the function that one thread applies to its blocks.
pub fn tally<Counter: FnMut(&Block, &mut [u64]) + Send>(
    net: PaperNet,
    batches: &Batches,
    passes: Passes,
    size: usize,
    stop: &AtomicBool,
    new_counter: impl Fn() -> Counter + Sync,
) -> Result<Vec<u64>, Stopped> {
    let start = || (new_counter(), vec![0; size]);
    let count = |(counter, counts): &mut (Counter, Vec<u64>), block: &Block| counter(block, counts);
    let mut totals = vec![0; size];
    let mut add_up = |threads: Vec<(Counter, Vec<u64>)>| {
        for (_, counts) in threads {
            for (total, count) in totals.iter_mut().zip(counts) {
                *total += count;
            }
        }
        if stop.load(Ordering::Relaxed) { Err(Stopped) } else { Ok(()) }
    };

    for first in passes.numbers().step_by(PASSES_AT_A_TIME) {
        let some = Passes { first, count: PASSES_AT_A_TIME.min(passes.numbers().end - first), ..passes };
        if batches.placement().uses_cpu_kernels() {
            add_up(net.visit_on_cpu(batches, some, stop, start, count).ok_or(Stopped)?)?;
        } else {
            for slab in slabs(net, batches, some) {
                add_up(visit_blocks(&slab, some, start, count))?;
            }
        }
    }
    Ok(totals)
}

/// All the passes, for one range of rows after another.
fn slabs<'a>(net: PaperNet<'a>, batches: &'a Batches, passes: Passes<'a>) -> Box<dyn Iterator<Item = Lines> + 'a> {
    if let Some(slabs) = net.fused_slabs(batches, passes) {
        return slabs;
    }
    let placement = batches.placement();
    let lines = passes.count * passes.channels(net.outputs());
    let chunk_rows = placement.chunk_rows(net.shape().widest().max(lines));
    let mut rows_sampled = 0;
    let results = batches.chunks(chunk_rows).map(move |rows| {
        let first_row = rows_sampled;
        rows_sampled += rows.dims()[0];
        sample(net, rows, first_row, passes)
    });

    // Reading back waits for the device, so results are joined until there are no more reads than passes.
    let least_rows = (SLAB_SIZE / lines).max(batches.rows().div_ceil(passes.count));
    let most_rows = (least_rows + chunk_rows).min(placement.largest_tensor() / lines).max(1);
    let mut rows_read = 0;
    Box::new(regroup(results, most_rows).map(move |result| {
        let (first_row, rows) = (rows_read, result.dims()[0]);
        rows_read += rows;
        Lines { first_row, rows, values: to_host(result.transpose()) }
    }))
}

/// Shows each block of a slab to `visit`, with the state of some thread. Returns those states.
fn visit_blocks<State: Send>(
    slab: &Lines,
    passes: Passes,
    start: impl Fn() -> State + Sync,
    visit: impl Fn(&mut State, &Block) + Sync,
) -> Vec<State> {
    let channels = slab.values.len() / slab.rows / passes.count;
    let rows_per_thread = slab.rows.div_ceil(rayon::current_num_threads()).next_multiple_of(LANES);
    let visit_share = |first: usize| {
        let mut state = start();
        let mut lanes = vec![[0.0; LANES]; channels];
        for (index, pass) in passes.numbers().enumerate() {
            for row in (first..slab.rows.min(first + rows_per_thread)).step_by(LANES) {
                gather(slab, index * channels, row, &mut lanes);
                let rows = LANES.min(slab.rows - row);
                visit(&mut state, &Block { first_row: slab.first_row + row, rows, pass, channels: &lanes });
            }
        }
        state
    };
    (0..slab.rows).into_par_iter().step_by(rows_per_thread).map(visit_share).collect()
}

/// Copies the rows from `start` of the lines from `first_line`, as far as they go.
fn gather(slab: &Lines, first_line: usize, start: usize, channels: &mut [Lanes]) {
    for (channel, lanes) in channels.iter_mut().enumerate() {
        let rest = &slab.line(first_line + channel)[start..];
        match rest.first_chunk() {
            Some(whole) => *lanes = *whole,
            None => lanes[..rest.len()].copy_from_slice(rest),
        }
    }
}
