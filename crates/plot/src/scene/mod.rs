//! A picture as a list of marks. It is laid out once, so its SVG, PNG and PDF cannot disagree.

mod font;
mod legibility;
mod pdf;
mod png;
mod render;

pub(crate) use font::Font;
use plotters::style::RGBColor;

/// A position from the top left corner, in CSS pixels.
pub(crate) type Point = (f64, f64);

/// From the middle of a capital letter down to the baseline, in ems.
const BASELINE: f64 = 0.365;

pub(crate) const INK: RGBColor = RGBColor(0x1a, 0x1a, 0x1a);
pub(crate) const MUTED: RGBColor = RGBColor(0x59, 0x59, 0x59);
pub(crate) const GRID: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pen {
    pub colour: RGBColor,
    pub width: f64,
    /// The lengths of a dash and of a gap.
    pub dash: Option<(f64, f64)>,
}

impl Pen {
    pub const fn solid(colour: RGBColor, width: f64) -> Self {
        Self { colour, width, dash: None }
    }
}

/// Which part of a line of text sits at its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    /// The share of the text's length that comes before its position.
    fn share(self) -> f64 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

/// One line of text, centred across its direction on `at`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Label {
    pub text: String,
    pub at: Point,
    pub font: Font,
    pub anchor: Anchor,
    /// Whether it reads from bottom to top.
    pub upward: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Mark {
    Line(Vec<Point>, Pen),
    Polygon(Vec<Point>, RGBColor),
    Disc(Point, f64, RGBColor),
    Text(Label),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub width: f64,
    pub height: f64,
    pub marks: Vec<Mark>,
}

/// An upright rectangle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Frame {
    /// The point at these shares of the width and the height, from the bottom left corner.
    pub fn at(&self, across: f64, up: f64) -> Point {
        (self.left + across * self.width(), self.bottom - up * (self.bottom - self.top))
    }

    pub fn width(&self) -> f64 {
        self.right - self.left
    }
}

impl Scene {
    pub fn segment(&mut self, from: Point, to: Point, pen: Pen) {
        self.marks.push(Mark::Line(vec![from, to], pen));
    }

    pub fn fill(&mut self, Frame { left, top, right, bottom }: Frame, colour: RGBColor) {
        self.marks.push(Mark::Polygon(vec![(left, top), (right, top), (right, bottom), (left, bottom)], colour));
    }

    pub fn text(&mut self, text: &str, at: Point, font: Font, anchor: Anchor) {
        self.label(text, at, font, anchor, false);
    }

    pub fn upward_text(&mut self, text: &str, at: Point, font: Font, anchor: Anchor) {
        self.label(text, at, font, anchor, true);
    }

    /// Writes lines downwards from `top`, and returns where they end.
    pub fn lines(&mut self, lines: &[String], (x, top): Point, font: Font, anchor: Anchor) -> f64 {
        for (index, line) in lines.iter().enumerate() {
            self.text(line, (x, top + (index as f64 + 0.5) * font.line_height()), font, anchor);
        }
        top + lines.len() as f64 * font.line_height()
    }

    fn label(&mut self, text: &str, at: Point, font: Font, anchor: Anchor, upward: bool) {
        self.marks.push(Mark::Text(Label { text: nonvac_report::labels::printable(text), at, font, anchor, upward }));
    }

    /// Every line of text, with the room that it takes.
    #[cfg(test)]
    pub fn text_frames(&self) -> Vec<(&str, Frame)> {
        let frame_of = |label: &Label| {
            let ((x, y), length, half) = (label.at, label.font.width(&label.text), label.font.size / 2.0);
            let before = length * label.anchor.share();
            if label.upward {
                Frame { left: x - half, right: x + half, top: y + before - length, bottom: y + before }
            } else {
                Frame { left: x - before, right: x - before + length, top: y - half, bottom: y + half }
            }
        };
        let labels =
            self.marks.iter().filter_map(|shape| if let Mark::Text(label) = shape { Some(label) } else { None });
        labels.map(|label| (label.text.as_str(), frame_of(label))).collect()
    }
}
