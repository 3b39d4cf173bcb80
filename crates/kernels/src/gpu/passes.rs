//! Passes of a net of the paper's shape. The rows are projected once. Then a thread takes one row of one pass, and
//! draws its noise as it goes, so that no noise and no hidden value is ever stored.

use std::f32::consts::FRAC_1_SQRT_2;

use cubecl::prelude::*;

use super::buffers::{Buffer, GROUP, GROUP_THREADS};
use super::math::{GELU, activate, erf_and_slope, normal_cdf_and_density};
use super::noise::four_draws;
use super::operand::{IN_INPUT, Operand};
use super::product::{self, BATCH_IS_TERMS, Product};
use super::receipts::{Receipts, sign};
use super::table::{Table, Tasks, bits, float, record};
use crate::offload::GpuEvaluation;
use crate::request::Hidden;

/// The most scores that one thread sums. More classes take more threads, which draw the same noise again.
const MOST_SCORES: usize = 16;

/// [`Hidden`] without its numbers. Each is compiled as a kernel of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mode {
    Linear,
    Exact,
    Stochastic,
    Split,
    Sharpened,
}

record! {
    /// What to compute.
    Request, find_request {
        rows,
        first_row,
        passes,
        first_pass,
        channels,
        width,
        outputs,
        formula,
        beta,
        sigma_u,
        /// These three are in the table.
        keys,
        s0,
        rho,
        cap,
    }
}

pub fn evaluate(evaluation: &GpuEvaluation) -> Vec<f32> {
    let GpuEvaluation { weights: [u, v], page, rows, first_row, unit, beta, passes } = evaluation;
    let ([width, features], outputs, count) = (u.dims(), v.dims()[0], rows.len());
    let (page, u, v) = (Buffer::of(page), Buffer::of(u), Buffer::of(v));

    // The product runs as one step whose batch is the features, in one slice, whatever the number of rows.
    let mut table = Table::new(features, 1, features);
    let sizes = Product {
        lines: width,
        columns: count,
        terms: features,
        slice_terms: features,
        batch_is: BATCH_IS_TERMS,
        rows: features,
        ..Product::default()
    };
    let projection =
        sizes.of(Operand::rows(IN_INPUT, 0, features), Operand::rows(IN_INPUT, rows.start * features, features));
    let projecting = table.add_tasks(Tasks::one(&projection, projection.groups()));

    let mut request = Request {
        rows: count,
        first_row: *first_row,
        passes: passes.count,
        first_pass: passes.first,
        channels: passes.channels(outputs),
        width,
        outputs,
        formula: *unit as usize,
        beta: bits(*beta),
        keys: table.add(passes.noise.keys()),
        ..Request::default()
    };
    let mode = match passes.hidden {
        Hidden::Linear => Mode::Linear,
        Hidden::Exact => Mode::Exact,
        Hidden::Split => Mode::Split,
        Hidden::Stochastic { sigma_u } => {
            request.sigma_u = bits(sigma_u.unwrap_or(0.0));
            Mode::Stochastic
        }
        Hidden::Sharpened { s0, rho, cap } => {
            request.s0 = table.add_floats(&s0[passes.numbers()]);
            request.rho = table.add_floats(&rho[*first_row..][..count]);
            request.cap = bits(cap);
            Mode::Sharpened
        }
    };
    let scores = outputs.min(MOST_SCORES);
    let groups = (count * passes.count * outputs.div_ceil(scores)).div_ceil(GROUP_THREADS);
    let list = table.add_tasks(Tasks::one(&request, groups)).start;

    let (table, out) = (page.upload(table.0), page.empty([passes.count * request.channels, count]));
    let projected = page.empty([width, count]);
    let mut receipts = Receipts::new(&page, groups.max(projecting.groups));
    product::launch([&u, &page], &projected, &table, projecting, &mut receipts);
    let [projected, v, table] = [projected, v, table].map(|buffer| buffer.argument());
    receipts.launch(groups, |client, grid, slots, groups| {
        let out = out.argument();
        passes_kernel::launch(client, grid, GROUP, slots, groups, projected, v, table, out, list, mode, scores);
    });
    let [out] = receipts.read([&out]);
    out
}

/// The stochastic unit, as its base and its spread.
#[cube]
fn sample(request: &Request, a: f32, first_draw: f32, second_draw: f32) -> (f32, f32) {
    let open = f32::cast_from(a + first_draw > 0.0);
    let sign = select(a + first_draw * FRAC_1_SQRT_2 > 0.0, 1.0_f32, -1.0_f32);
    (select(request.formula == GELU, open * a / float(request.beta), sign), open * second_draw)
}

/// ψ(`noisy`) at the deviation `s`.
#[cube]
fn sharpen(formula: usize, noisy: f32, s: f32) -> f32 {
    if formula == GELU {
        let b = f32::sqrt(1.0 - s * s);
        let (cdf, density) = normal_cdf_and_density(noisy / b);
        noisy * cdf - s * s / b * density
    } else {
        let (erf, _) = erf_and_slope(noisy / f32::sqrt(1.0 - 2.0 * s * s));
        erf
    }
}

/// `projected` is width × rows, without β.
#[cube(launch)]
fn passes_kernel(
    receipts: &mut [u32],
    groups: usize,
    projected: &[f32],
    v: &[f32],
    table: &[u32],
    out: &mut [f32],
    list: usize,
    #[comptime] mode: Mode,
    #[comptime] scores: usize,
) {
    let request = find_request(table, list);
    let thread = request.group * GROUP_THREADS + UNIT_POS as usize;
    let (row, line) = (thread % request.rows, thread / request.rows);
    let (pass, first_output) = (line % request.passes, line / request.passes * scores);
    if first_output >= request.outputs {
        sign(receipts, groups);
        terminate!();
    }
    let (noise_row, noise_pass) = ((request.first_row + row) as u32, (request.first_pass + pass) as u32);
    let mut s = 0.0_f32;
    if comptime!(mode == Mode::Sharpened) {
        let wanted = f32::reinterpret(table[request.s0 + pass]) * f32::reinterpret(table[request.rho + row]);
        s = select(wanted < float(request.cap), wanted, float(request.cap));
    }

    // V·base and V·spread, then ‖base‖², base·spread and ‖spread‖².
    let mut sums = Array::<f32>::new(comptime!(2 * scores + 3));
    #[unroll]
    for index in 0..comptime!(2 * scores + 3) {
        sums[index] = 0.0;
    }
    for quad in 0..(request.width + 3) / 4 {
        let mut first_draws = Vector::<f32, Const<4>>::new(0.0_f32);
        let mut second_draws = Vector::<f32, Const<4>>::new(0.0_f32);
        if comptime!(mode != Mode::Linear && mode != Mode::Exact) {
            first_draws = four_draws(table, request.keys, noise_row, noise_pass, quad as u32, 0_u32);
        }
        if comptime!(mode == Mode::Stochastic || mode == Mode::Split) {
            if request.formula == GELU {
                second_draws = four_draws(table, request.keys, noise_row, noise_pass, quad as u32, 1_u32);
            }
        }
        #[unroll]
        for place in 0..4_usize {
            let unit = 4 * quad + place;
            if unit < request.width {
                let a = projected[unit * request.rows + row] * float(request.beta);
                let (base, spread) =
                    hidden(&request, a, first_draws.extract(place), second_draws.extract(place), s, mode);
                #[unroll]
                for offset in 0..scores {
                    let weight = v[min(first_output + offset, request.outputs - 1) * request.width + unit];
                    sums[offset] = fma(weight, base, sums[offset]);
                    if comptime!(mode == Mode::Split) {
                        sums[comptime!(scores + offset)] = fma(weight, spread, sums[comptime!(scores + offset)]);
                    }
                }
                sums[comptime!(2 * scores)] += base * base;
                sums[comptime!(2 * scores + 1)] += base * spread;
                sums[comptime!(2 * scores + 2)] += spread * spread;
            }
        }
    }

    let start = pass * request.channels * request.rows + row;
    #[unroll]
    for part in 0..comptime!(if mode == Mode::Split { 2_usize } else { 1_usize }) {
        #[unroll]
        for offset in 0..scores {
            if first_output + offset < request.outputs {
                let channel = part * request.outputs + first_output + offset;
                out[start + channel * request.rows] = sums[comptime!(part * scores + offset)];
            }
        }
    }
    let norms = comptime!(if mode == Mode::Split { 3_usize } else { 1_usize });
    if first_output == 0 {
        #[unroll]
        for norm in 0..norms {
            out[start + (request.channels - norms + norm) * request.rows] = sums[comptime!(2 * scores + norm)];
        }
    }
    sign(receipts, groups);
}

/// One hidden value. Only [`Mode::Split`] has a second part.
#[cube]
fn hidden(request: &Request, a: f32, first_draw: f32, second_draw: f32, s: f32, #[comptime] mode: Mode) -> (f32, f32) {
    let mut value = a;
    let mut rest = 0.0_f32;
    if comptime!(mode == Mode::Exact) {
        let (exact, _) = activate(request.formula, a);
        value = exact;
    } else if comptime!(mode == Mode::Sharpened) {
        value = sharpen(request.formula, a + s * first_draw, s);
    } else if comptime!(mode == Mode::Stochastic) {
        let (base, spread) = sample(request, a, first_draw, second_draw);
        value = base + float(request.sigma_u) * spread;
    } else if comptime!(mode == Mode::Split) {
        let (base, spread) = sample(request, a, first_draw, second_draw);
        value = base;
        rest = spread;
    }
    (value, rest)
}
