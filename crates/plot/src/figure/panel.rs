//! Draws the inside of one panel: its gaps, its grid and its series.

use nonvac_experiment::Quantity;
use nonvac_report::Spread;
use plotters::style::RGBColor;

use super::chart::{Chart, Panel, SeedGroup};
use super::notes::FAILURE_MARK;
use super::x_axis::XValues;
use super::y_axes::YAxes;
use crate::axis;
use crate::scene::{Anchor, Font, Frame, GRID, INK, MUTED, Pen, Scene};

pub(super) const NOTE: Font = Font { size: 16.0, colour: MUTED };
pub(super) const PANEL_HEIGHT: f64 = 210.0;
pub(super) const TICK_LENGTH: f64 = 5.0;
const NOT_RUN: RGBColor = RGBColor(0xee, 0xee, 0xee);
const FAILED: RGBColor = RGBColor(0xf8, 0xdd, 0xd0);
const HALF_BAND: f64 = 13.0;
/// A cap is wider than any marker, so that the shortest bar still shows.
const HALF_CAP: f64 = 8.0;
/// Markers whose centres are nearer than this hide each other.
const MARKER_ROOM: f64 = 9.0;
/// Half of the gap in a broken axis.
const HALF_BREAK: f64 = 3.0;

impl Chart<'_> {
    pub(super) fn draw_panel(&self, scene: &mut Scene, panel: &Panel, frame: Frame, axes: YAxes) {
        for (up, _) in axes.left.ticks() {
            scene.segment(frame.at(0.0, up), frame.at(1.0, up), Pen::solid(GRID, 1.0));
        }
        let one = axes.left.share(1.0);
        if self.series.iter().any(|series| series.is_bound()) && (1e-9..1.0 - 1e-9).contains(&one) {
            // From here up a bound is vacuous.
            scene.segment(frame.at(0.0, one), frame.at(1.0, one), Pen::solid(MUTED, 1.0));
        }
        for group in panel.groups.iter().filter(|group| group.finished() == 0) {
            self.draw_gap(scene, group, frame);
        }
        self.draw_axes(scene, frame, axes);
        if self.has_tallies() {
            self.draw_tallies(scene, panel, frame);
        }
        // Only a numeric setting has an order for a line to follow.
        if self.x.values == XValues::Numbers {
            for shade in 0..self.colouring.as_ref().map_or(1, |colouring| colouring.shades.len()) {
                self.draw_lines(scene, panel, shade, frame, axes);
            }
        }
        let mut points = Vec::new();
        for group in &panel.groups {
            let lanes = self.lanes(group, axes);
            // The markers together take at most half of a column, so that each stays nearest to its own tick.
            let widest = lanes.iter().map(|&(_, lane)| lane).fold(0.5, f64::max);
            let lane_width = MARKER_ROOM.min(self.room_around(group, frame) / 2.0 / widest) / frame.width();
            for (series, lane) in lanes {
                let point = place(group, series, axes).map(|it| Placed { across: it.across + lane * lane_width, ..it });
                points.extend(point.map(|point| (point, self.style(series, group.shade))));
            }
        }
        points.iter().for_each(|(point, style)| style.mark(scene, frame.at(point.across, point.up)));
        points.iter().for_each(|(point, style)| draw_bar(scene, frame, point, style.bar_pen()));
    }

    fn draw_lines(&self, scene: &mut Scene, panel: &Panel, shade: usize, frame: Frame, axes: YAxes) {
        let groups: Vec<&SeedGroup> = panel.groups.iter().filter(|group| group.shade == shade).collect();
        let before_break = groups.partition_point(|group| self.x.break_at.is_some_and(|at| group.across < at));
        // Errors first, so that the bounds lie on top.
        for &series in self.series.iter().rev() {
            let points: Vec<_> = groups.iter().map(|group| place(group, series, axes)).collect();
            // A slope across the break would mean nothing.
            let (before, after) = points.split_at(before_break);
            for side in [before, after] {
                join(scene, frame, side, self.style(series, shade).pen);
            }
        }
    }

    /// The group's series that its axes hold, from the top down, each with the markers' widths by which it must move
    /// sideways to be seen. Along a measured number a marker's place is its value, so none moves.
    pub(super) fn lanes(&self, group: &SeedGroup, axes: YAxes) -> Vec<(Quantity, f64)> {
        let height = |series| {
            let ruler = axes.of(series);
            let mean = Some(group.point(series)?.mean).filter(|&mean| ruler.holds(mean))?;
            Some((series, ruler.share(mean) * PANEL_HEIGHT))
        };
        let mut heights: Vec<(Quantity, f64)> = self.series.iter().copied().filter_map(height).collect();
        heights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let crowds = heights.chunk_by(|above, below| self.x.quantity().is_none() && above.1 - below.1 < MARKER_ROOM);
        let lanes = crowds.flat_map(|crowd| {
            let middle = (crowd.len() - 1) as f64 / 2.0;
            crowd.iter().enumerate().map(move |(index, &(series, _))| (series, index as f64 - middle))
        });
        lanes.collect()
    }

    /// How far a group's column reaches each way: to the panel's edge, or halfway to its nearest neighbour.
    fn room_around(&self, group: &SeedGroup, frame: Frame) -> f64 {
        let here = group.across;
        let halfway = self.x.ticks.iter().map(|tick| (tick.0 - here).abs() / 2.0).filter(|&distance| distance > 0.0);
        halfway.fold(here.min(1.0 - here), f64::min) * frame.width()
    }

    fn draw_gap(&self, scene: &mut Scene, group: &SeedGroup, frame: Frame) {
        let x = frame.at(group.across, 0.0).0;
        let half = self.room_around(group, frame).clamp(0.5, HALF_BAND);
        let (colour, word) = if group.has_failures() { (FAILED, "failed") } else { (NOT_RUN, "not run") };
        scene.fill(Frame { left: x - half, right: x + half, ..frame }, colour);
        if 2.0 * half >= NOTE.size {
            scene.upward_text(word, (x, frame.at(0.0, 0.5).1), NOTE, Anchor::Middle);
        }
    }

    fn draw_axes(&self, scene: &mut Scene, frame: Frame, axes: YAxes) {
        let pen = Pen::solid(INK, 1.0);
        self.draw_x_line(scene, frame, pen);
        for (x, y) in self.x.ticks.iter().map(|&(across, _)| frame.at(across, 0.0)) {
            scene.segment((x, y), (x, y + TICK_LENGTH), pen);
        }
        for (ruler, across, outward) in [(axes.left, 0.0, -1.0)].into_iter().chain(axes.right.map(|it| (it, 1.0, 1.0)))
        {
            scene.segment(frame.at(across, 0.0), frame.at(across, 1.0), pen);
            for (x, y) in ruler.ticks().into_iter().map(|(up, _)| frame.at(across, up)) {
                scene.segment((x, y), (x + outward * TICK_LENGTH, y), pen);
            }
        }
    }

    /// A break is a gap between two slanted strokes.
    fn draw_x_line(&self, scene: &mut Scene, frame: Frame, pen: Pen) {
        let (start, end) = (frame.at(0.0, 0.0), frame.at(1.0, 0.0));
        let Some(across) = self.x.break_at else { return scene.segment(start, end, pen) };
        let (middle, y) = frame.at(across, 0.0);
        for (corner, x) in [(start, middle - HALF_BREAK), (end, middle + HALF_BREAK)] {
            scene.segment(corner, (x, y), pen);
            scene.segment((x - HALF_BREAK, y + TICK_LENGTH), (x + HALF_BREAK, y - TICK_LENGTH), pen);
        }
    }

    /// Writes each group's finished seeds above it. Where groups are crowded, those with failures come first.
    fn draw_tallies(&self, scene: &mut Scene, panel: &Panel, frame: Frame) {
        let tally = |group: &SeedGroup| {
            let mark = if group.has_failures() { FAILURE_MARK.to_string() } else { String::new() };
            (frame.at(group.across, 0.0).0, format!("{}{mark}", group.finished()))
        };
        let mut tallies: Vec<(f64, String)> = panel.groups.iter().map(tally).collect();
        tallies.sort_by_key(|(_, tally)| !tally.ends_with(FAILURE_MARK));
        let tallies = tallies.iter().map(|(x, tally)| (*x, tally.as_str()));
        for (x, tally) in axis::uncrowded(tallies, (frame.left - TICK_LENGTH, frame.right + TICK_LENGTH), NOTE) {
            scene.text(tally, (x, frame.top - NOTE.line_height() / 2.0 - 1.0), NOTE, Anchor::Middle);
        }
    }
}

/// A group's mean, and the two ends of its bar, as shares of the panel. They may lie outside it.
#[derive(Clone, Copy)]
struct Placed {
    across: f64,
    up: f64,
    bar: Option<[f64; 2]>,
}

fn place(group: &SeedGroup, series: Quantity, axes: YAxes) -> Option<Placed> {
    let ruler = axes.of(series);
    let Spread { mean, deviation, .. } = group.point(series)?;
    let bar = deviation.map(|deviation| [mean - deviation, mean + deviation].map(|end| ruler.share(end)));
    Some(Placed { across: group.across, up: ruler.share(mean), bar }).filter(|point| point.up.is_finite())
}

/// Joins neighbours only, so that no line crosses a group without a value. A line stops at the panel's edge.
fn join(scene: &mut Scene, frame: Frame, points: &[Option<Placed>], pen: Pen) {
    for pair in points.windows(2) {
        let [Some(from), Some(to)] = pair else { continue };
        if from.up.min(to.up) > 1.0 || from.up.max(to.up) < 0.0 {
            continue;
        }
        let end = |near: &Placed, far: &Placed| {
            let up = near.up.clamp(0.0, 1.0);
            let share_cut = if up == near.up { 0.0 } else { (up - near.up) / (far.up - near.up) };
            frame.at(near.across + share_cut * (far.across - near.across), up)
        };
        scene.segment(end(from, to), end(to, from), pen);
    }
}

/// An end that the panel cuts off has no cap.
fn draw_bar(scene: &mut Scene, frame: Frame, point: &Placed, pen: Pen) {
    let Some(ends) = point.bar else { return };
    let [low, high] = ends.map(|end| frame.at(point.across, end.clamp(0.0, 1.0)));
    scene.segment(low, high, pen);
    for end in ends.into_iter().filter(|end| (0.0..=1.0).contains(end)) {
        let (x, y) = frame.at(point.across, end);
        scene.segment((x - HALF_CAP, y), (x + HALF_CAP, y), pen);
    }
}
