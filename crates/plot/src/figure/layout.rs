//! Places a figure's title, legend, panels, axes and notes, from the top down.

use std::collections::HashSet;
use std::hash::Hash;

use nonvac_experiment::Quantity;
use nonvac_report::labels::printable;
use plotters::style::RGBColor;

use super::chart::{Chart, SeedGroup};
use super::colouring::Colouring;
use super::panel::{NOTE, PANEL_HEIGHT, TICK_LENGTH};
use super::style::Style;
use super::x_axis::XValues;
use super::y_axes::YAxes;
use crate::axis::{self, Ruler};
use crate::scene::{Anchor, Font, Frame, INK, MUTED, Scene};

const TITLE: Font = Font { size: 22.0, colour: INK };
const LABEL: Font = Font { size: 19.0, colour: INK };
const TICK: Font = Font { size: 17.0, colour: INK };
const VOID: Font = Font { size: 17.0, colour: RGBColor(0xb0, 0x00, 0x20) };

const MARGIN: f64 = 12.0;
const PANEL_WIDTH: f64 = 310.0;
const LONE_PANEL_WIDTH: f64 = 480.0;
const PANEL_GAP: f64 = 26.0;
/// From an axis to the labels of its ticks.
const TICK_ROOM: f64 = TICK_LENGTH + 4.0;
const LEGEND_SAMPLE: f64 = 38.0;
const SWATCH: f64 = 12.0;
const LONGEST_SERIES_NAME: f64 = 400.0;
const LONGEST_TURNED_LABEL: f64 = 170.0;
const PANEL_TITLE_LINES: usize = 4;
/// Labels that would look alike when cut get up to this many times their usual room.
const MOST_STRETCH: usize = 12;

impl Chart<'_> {
    pub fn scene(&self) -> Scene {
        let axes = self.y_axes();
        let panel_width = if self.columns == 1 { LONE_PANEL_WIDTH } else { PANEL_WIDTH };
        let left = MARGIN + axis_room(axes.left);
        let right = left + self.columns as f64 * (panel_width + PANEL_GAP) - PANEL_GAP;
        let mut scene = Scene { width: right + axes.right.map_or(MARGIN, axis_room) + MARGIN, ..Scene::default() };
        let (middle, room) = (scene.width / 2.0, scene.width - 2.0 * MARGIN);

        let title = TITLE.wrap(self.figure.title.as_deref().unwrap_or_default(), room, 3);
        let mut y = scene.lines(&title, (middle, MARGIN), TITLE, Anchor::Middle) + 4.0;
        for warning in self.void_warnings() {
            y = scene.lines(&VOID.wrap(&warning, room, 4), (middle, y), VOID, Anchor::Middle) + 4.0;
        }
        y = self.draw_legend(&mut scene, y, axes);
        if let Some(colouring) = &self.colouring {
            y = draw_colour_key(&mut scene, y, colouring);
        }
        let titles: Vec<&str> = self.panels.iter().map(|panel| panel.title.as_str()).collect();
        let titles = cut_apart(&titles, |title, stretch| LABEL.wrap(title, panel_width, stretch * PANEL_TITLE_LINES));
        for (row, titles) in self.panels.chunks(self.columns).zip(titles.chunks(self.columns)) {
            let title_top = y + 10.0;
            let title_height = titles.iter().map(Vec::len).max().unwrap_or(0) as f64 * LABEL.line_height();
            let top = title_top + title_height + if self.has_tallies() { NOTE.line_height() } else { 6.0 };
            let mut frame = Frame { left, top, right: left, bottom: top + PANEL_HEIGHT };
            for (column, (panel, title)) in row.iter().zip(titles).enumerate() {
                frame.left = left + column as f64 * (panel_width + PANEL_GAP);
                frame.right = frame.left + panel_width;
                scene.lines(title, (frame.at(0.5, 0.0).0, title_top), LABEL, Anchor::Middle);
                self.draw_panel(&mut scene, panel, frame, axes);
                y = self.draw_x_labels(&mut scene, frame);
            }
            self.draw_y_labels(&mut scene, Frame { left, ..frame }, axes);
        }
        let marks = self.x.quantity().map(|quantity| self.marks(quantity)).unwrap_or_default();
        let x_name = format!("{}{marks}{}", self.x.name, if self.x.is_log { " (log scale)" } else { "" });
        y = scene.lines(&LABEL.wrap(&x_name, right - left, 2), ((left + right) / 2.0, y + 2.0), LABEL, Anchor::Middle);
        let notes = NOTE.wrap(&self.notes().join(" "), room, usize::MAX);
        scene.height = scene.lines(&notes, (MARGIN, y + 8.0), NOTE, Anchor::Start) + MARGIN;
        scene
    }

    /// Whether groups need their count of seeds, or a mark for failures, above them.
    pub(super) fn has_tallies(&self) -> bool {
        let (least, most) = self.seed_range();
        least != most || self.groups().any(SeedGroup::has_failures)
    }

    fn draw_legend(&self, scene: &mut Scene, mut y: f64, axes: YAxes) -> f64 {
        let label = |series: Quantity| {
            let side = axes.right.map_or("", |_| if (axes.is_on_the_right)(series) { " (right)" } else { " (left)" });
            let name = TICK.shorten(&printable(&self.series_name(series)), LONGEST_SERIES_NAME);
            format!("{name}{}{side}", self.marks(series))
        };
        let items: Vec<(Quantity, String)> = self.series.iter().map(|&series| (series, label(series))).collect();
        let (before_text, between) = (LEGEND_SAMPLE + 6.0, 16.0);
        let width = |row: &[(Quantity, String)]| {
            row.iter().map(|(_, label)| before_text + TICK.width(label) + between).sum::<f64>() - between
        };
        let fits = |&per_row: &usize| items.chunks(per_row).all(|row| width(row) <= scene.width - 2.0 * MARGIN);
        let per_row = (1..=items.len()).map(|rows| items.len().div_ceil(rows)).find(fits).unwrap_or(1);
        for row in items.chunks(per_row) {
            let (mut x, middle) = ((scene.width - width(row)) / 2.0, y + TICK.line_height() / 2.0);
            for (series, label) in row {
                let style = Style::of(*series, &self.series);
                // Where colours stand for a setting, only the shapes stand for the series.
                let style = if self.colouring.is_some() { style.coloured(MUTED) } else { style };
                scene.segment((x, middle), (x + LEGEND_SAMPLE, middle), style.pen);
                style.mark(scene, (x + LEGEND_SAMPLE / 2.0, middle));
                scene.text(label, (x + before_text, middle), TICK, Anchor::Start);
                x += before_text + TICK.width(label) + between;
            }
            y += TICK.line_height();
        }
        y
    }

    /// Crowded numbers are thinned out. Crowded words are turned, since no word can be inferred from its neighbours.
    fn draw_x_labels(&self, scene: &mut Scene, frame: Frame) -> f64 {
        let placed = || self.x.ticks.iter().map(|(across, label)| (frame.at(*across, 0.0).0, label.as_str()));
        let level = axis::uncrowded(placed(), (frame.left - PANEL_GAP / 3.0, frame.right + PANEL_GAP / 3.0), TICK);
        let top = frame.bottom + TICK_ROOM;
        if level.len() == self.x.ticks.len() || self.x.values != XValues::Words {
            for (x, label) in level {
                scene.text(label, (x, top + TICK.size / 2.0 + 1.0), TICK, Anchor::Middle);
            }
            return top + TICK.line_height();
        }
        let labels: Vec<&str> = placed().map(|(_, label)| label).collect();
        let labels = cut_apart(&labels, |label, stretch| TICK.shorten(label, stretch as f64 * LONGEST_TURNED_LABEL));
        let mut longest: f64 = 0.0;
        for ((x, _), label) in placed().zip(labels) {
            scene.upward_text(&label, (x, top), TICK, Anchor::End);
            longest = longest.max(TICK.width(&label));
        }
        top + longest + 4.0
    }

    /// Labels both ends of a row of panels.
    fn draw_y_labels(&self, scene: &mut Scene, row: Frame, axes: YAxes) {
        let is_on_the_right = axes.is_on_the_right;
        let left_name = self.figure.y_name.clone().unwrap_or_else(|| self.y_words(|series| !is_on_the_right(series)));
        let sides = [(Some(axes.left), left_name, 0.0, -1.0), (axes.right, self.y_words(is_on_the_right), 1.0, 1.0)];
        for (ruler, name, across, outward) in sides {
            let Some(ruler) = ruler else { continue };
            for (up, label) in ruler.ticks() {
                let (x, y) = row.at(across, up);
                let anchor = if outward < 0.0 { Anchor::End } else { Anchor::Start };
                scene.text(&label, (x + outward * TICK_ROOM, y), TICK, anchor);
            }
            let name = format!("{}{}", printable(&name), if ruler.is_log { " (log)" } else { "" });
            let name = LABEL.shorten(&name, PANEL_HEIGHT + 40.0);
            let (x, y) = row.at(across, 0.5);
            scene.upward_text(&name, (x + outward * (axis_room(ruler) - LABEL.size / 2.0), y), LABEL, Anchor::Middle);
        }
    }
}

/// The setting's name, and then a swatch for each of its values, on as many lines as they need.
fn draw_colour_key(scene: &mut Scene, mut y: f64, colouring: &Colouring) -> f64 {
    let shorten = |text: &str| TICK.shorten(&printable(text), LONGEST_SERIES_NAME);
    let mut items = vec![(format!("{}:", shorten(&colouring.name)), None)];
    items.extend(colouring.shades.iter().map(|(label, colour)| (shorten(label), Some(*colour))));
    let (before_text, between) = (SWATCH + 5.0, 14.0);
    let width = |(label, colour): &(String, Option<RGBColor>)| colour.map_or(0.0, |_| before_text) + TICK.width(label);
    let line_width = |line: &[_]| line.iter().map(|item| width(item) + between).sum::<f64>() - between;

    let mut rest = &items[..];
    while !rest.is_empty() {
        let fitting = (1..=rest.len()).rfind(|&count| line_width(&rest[..count]) <= scene.width - 2.0 * MARGIN);
        let line;
        (line, rest) = rest.split_at(fitting.unwrap_or(1));
        let (mut x, middle) = ((scene.width - line_width(line)) / 2.0, y + TICK.line_height() / 2.0);
        for (label, colour) in line {
            if let Some(colour) = *colour {
                let top = middle - SWATCH / 2.0;
                scene.fill(Frame { left: x, top, right: x + SWATCH, bottom: top + SWATCH }, colour);
                x += before_text;
            }
            scene.text(label, (x, middle), TICK, Anchor::Start);
            x += TICK.width(label) + between;
        }
        y += TICK.line_height();
    }
    y
}

/// The labels as `cut` leaves them, in the least multiple of their usual room at which they still differ.
fn cut_apart<T: Eq + Hash>(labels: &[&str], cut: impl Fn(&str, usize) -> T) -> Vec<T> {
    let cut_all = |stretch: usize| labels.iter().map(|label| cut(label, stretch)).collect::<Vec<T>>();
    let distinct = labels.iter().collect::<HashSet<_>>().len();
    let differ = |cuts: &Vec<T>| cuts.iter().collect::<HashSet<_>>().len() == distinct;
    (1..=MOST_STRETCH).map(cut_all).find(differ).unwrap_or_else(|| cut_all(MOST_STRETCH))
}

/// The width of a y axis's ticks, labels and name.
fn axis_room(ruler: Ruler) -> f64 {
    let widest = ruler.ticks().iter().map(|(_, label)| TICK.width(label)).fold(0.0, f64::max);
    TICK_ROOM + widest + 8.0 + LABEL.size
}
