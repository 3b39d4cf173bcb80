//! Draws the inside of one panel: its gaps, its grid and its series.

use nonvac_experiment::{Series, Spread};
use plotters::style::RGBColor;

use super::layout::{NOTE, PANEL_HEIGHT, Scales, TICK_LENGTH};
use super::notes::FAILURE_MARK;
use super::style::Style;
use super::{Chart, Panel, SeedGroup};
use crate::axis;
use crate::scene::{Anchor, Frame, GRID, INK, MUTED, Pen, Scene};

const NOT_RUN: RGBColor = RGBColor(0xee, 0xee, 0xee);
const FAILED: RGBColor = RGBColor(0xf8, 0xdd, 0xd0);
const HALF_BAND: f64 = 13.0;
const HALF_CAP: f64 = 4.0;
/// Markers whose centres are nearer than this hide each other.
const MARKER_ROOM: f64 = 9.0;

impl Chart<'_> {
    pub(super) fn draw_panel(&self, scene: &mut Scene, panel: &Panel, frame: Frame, scales: Scales) {
        for (up, _) in scales.left.ticks() {
            scene.segment(frame.at(0.0, up), frame.at(1.0, up), Pen::solid(GRID, 1.0));
        }
        if self.draws_bounds_and_errors().0 && scales.left.top() > 1.0 + 1e-9 {
            // From here up a bound is vacuous.
            let one = 1.0 / scales.left.top();
            scene.segment(frame.at(0.0, one), frame.at(1.0, one), Pen::solid(MUTED, 1.0));
        }
        for group in panel.groups.iter().filter(|group| group.finished() == 0) {
            self.draw_gap(scene, group, frame);
        }
        self.draw_axes(scene, frame, scales);
        if self.has_tallies() {
            self.draw_tallies(scene, panel, frame);
        }
        // Errors first, so that the bounds lie on top. Words have no order, so no line joins them.
        for &series in self.series.iter().rev().filter(|_| self.x.numbers().is_some()) {
            let points: Vec<_> = panel.groups.iter().map(|group| self.place(group, series, frame, scales)).collect();
            join(scene, &points, Style::of(series).pen);
        }
        for group in &panel.groups {
            let lanes = self.lanes(group, scales);
            // The markers together take at most half of a column, so that each stays nearest to its own tick.
            let widest = lanes.iter().map(|&(_, lane)| lane).fold(0.5, f64::max);
            let lane_width = MARKER_ROOM.min(self.room_around(group.column, frame) / 2.0 / widest);
            for (series, lane) in lanes {
                if let Some(point) = self.place(group, series, frame, scales) {
                    mark(scene, Placed { x: point.x + lane * lane_width, ..point }, &Style::of(series));
                }
            }
        }
    }

    /// The group's series from the top down, each with the markers' widths by which it must move sideways to be seen.
    pub(super) fn lanes(&self, group: &SeedGroup, scales: Scales) -> Vec<(Series, f64)> {
        let height = |series| Some((series, group.point(series)?.mean / scales.top_for(series) * PANEL_HEIGHT));
        let mut heights: Vec<(Series, f64)> = self.series.iter().copied().filter_map(height).collect();
        heights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let crowds = heights.chunk_by(|above, below| above.1 - below.1 < MARKER_ROOM);
        let lanes = crowds.flat_map(|crowd| {
            let middle = (crowd.len() - 1) as f64 / 2.0;
            crowd.iter().enumerate().map(move |(index, &(series, _))| (series, index as f64 - middle))
        });
        lanes.collect()
    }

    /// How far a column reaches each way: to the panel's edge, or halfway to its nearest neighbour.
    fn room_around(&self, column: usize, frame: Frame) -> f64 {
        let here = self.positions[column];
        let neighbours = [column.checked_sub(1), Some(column + 1)].into_iter().flatten();
        let halfway = neighbours.filter_map(|other| Some((self.positions.get(other)? - here).abs() / 2.0));
        halfway.fold(here.min(1.0 - here), f64::min) * frame.width()
    }

    fn x_of(&self, group: &SeedGroup, frame: Frame) -> f64 {
        frame.at(self.positions[group.column], 0.0).0
    }

    fn draw_gap(&self, scene: &mut Scene, group: &SeedGroup, frame: Frame) {
        let (x, half) = (self.x_of(group, frame), self.room_around(group.column, frame).clamp(0.5, HALF_BAND));
        let (colour, word) = if group.has_failures() { (FAILED, "failed") } else { (NOT_RUN, "not run") };
        scene.fill(Frame { left: x - half, right: x + half, ..frame }, colour);
        if 2.0 * half >= NOTE.size {
            scene.upward_text(word, (x, frame.at(0.0, 0.5).1), NOTE, Anchor::Middle);
        }
    }

    fn draw_axes(&self, scene: &mut Scene, frame: Frame, scales: Scales) {
        let pen = Pen::solid(INK, 1.0);
        scene.segment(frame.at(0.0, 0.0), frame.at(1.0, 0.0), pen);
        for (x, y) in self.positions.iter().map(|&across| frame.at(across, 0.0)) {
            scene.segment((x, y), (x, y + TICK_LENGTH), pen);
        }
        for (across, outward) in [(0.0, -1.0)].into_iter().chain(scales.right.map(|_| (1.0, 1.0))) {
            scene.segment(frame.at(across, 0.0), frame.at(across, 1.0), pen);
            for (x, y) in scales.left.ticks().into_iter().map(|(up, _)| frame.at(across, up)) {
                scene.segment((x, y), (x + outward * TICK_LENGTH, y), pen);
            }
        }
    }

    /// Writes each group's finished seeds above it. Where groups are crowded, those with failures come first.
    fn draw_tallies(&self, scene: &mut Scene, panel: &Panel, frame: Frame) {
        let tally = |group: &SeedGroup| {
            let mark = if group.has_failures() { FAILURE_MARK.to_string() } else { String::new() };
            (self.x_of(group, frame), format!("{}{mark}", group.finished()))
        };
        let mut tallies: Vec<(f64, String)> = panel.groups.iter().map(tally).collect();
        tallies.sort_by_key(|(_, tally)| !tally.ends_with(FAILURE_MARK));
        let tallies = tallies.iter().map(|(x, tally)| (*x, tally.as_str()));
        for (x, tally) in axis::uncrowded(tallies, (frame.left - TICK_LENGTH, frame.right + TICK_LENGTH), NOTE) {
            scene.text(tally, (x, frame.top - NOTE.line_height() / 2.0 - 1.0), NOTE, Anchor::Middle);
        }
    }

    fn place(&self, group: &SeedGroup, series: Series, frame: Frame, scales: Scales) -> Option<Placed> {
        let y_of = |value: f64| frame.at(0.0, value.max(0.0) / scales.top_for(series)).1;
        let Spread { mean, deviation } = group.point(series)?;
        let bar = deviation.map(|deviation| (y_of(mean - deviation), y_of(mean + deviation)));
        Some(Placed { x: self.x_of(group, frame), y: y_of(mean), bar })
    }
}

/// A group's mean, and the two ends of its bar, on the page.
#[derive(Clone, Copy)]
struct Placed {
    x: f64,
    y: f64,
    bar: Option<(f64, f64)>,
}

/// Joins neighbours only, so that no line crosses a group without a value.
fn join(scene: &mut Scene, points: &[Option<Placed>], pen: Pen) {
    for pair in points.windows(2) {
        if let [Some(from), Some(to)] = pair {
            scene.segment((from.x, from.y), (to.x, to.y), pen);
        }
    }
}

fn mark(scene: &mut Scene, Placed { x, y, bar }: Placed, style: &Style) {
    if let Some((low, high)) = bar {
        let pen = Pen::solid(style.pen.colour, 1.5);
        scene.segment((x, low), (x, high), pen);
        // Caps that would only blur the marker's shape are left off.
        for end in [low, high].into_iter().filter(|_| low - high > 3.0 * HALF_CAP) {
            scene.segment((x - HALF_CAP, end), (x + HALF_CAP, end), pen);
        }
    }
    style.mark(scene, (x, y));
}
