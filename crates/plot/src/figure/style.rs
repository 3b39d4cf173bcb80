//! How each series looks. The colours are Okabe and Ito's and Tol's. Shapes and dashes tell the series apart in grey.

use nonvac_bounds::Kind;
use nonvac_experiment::Quantity;
use plotters::style::{RGBColor, WHITE};

use crate::scene::{INK, Mark, Pen, Point, Scene};

const RADIUS: f64 = 4.5;
const LINE_WIDTH: f64 = 2.0;

const SQUARE: &[Point] = &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)];
const DIAMOND: &[Point] = &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)];
const UP: &[Point] = &[(0.0, -1.4), (1.2, 0.7), (-1.2, 0.7)];
const DOWN: &[Point] = &[(0.0, 1.4), (1.2, -0.7), (-1.2, -0.7)];
const LEFT: &[Point] = &[(-1.4, 0.0), (0.7, 1.2), (0.7, -1.2)];
const RIGHT: &[Point] = &[(1.4, 0.0), (-0.7, 1.2), (-0.7, -1.2)];
#[rustfmt::skip]
const SPARK: &[Point] =
    &[(0.0, -1.6), (0.5, -0.5), (1.6, 0.0), (0.5, 0.5), (0.0, 1.6), (-0.5, 0.5), (-1.6, 0.0), (-0.5, -0.5)];
const HOURGLASS: &[Point] = &[(-1.1, -1.1), (1.1, -1.1), (0.3, 0.0), (1.1, 1.1), (-1.1, 1.1), (-0.3, 0.0)];
const CIRCLE: &[Point] = &[];

/// Kinds take these in the order of their table, so that each looks the same in every figure.
const BOUNDS: &[(RGBColor, &[Point])] = &[
    (RGBColor(0x56, 0xb4, 0xe9), DOWN),
    (RGBColor(0x00, 0x72, 0xb2), CIRCLE),
    (RGBColor(0xd5, 0x5e, 0x00), SQUARE),
    (RGBColor(0x00, 0x9e, 0x73), UP),
    (RGBColor(0xcc, 0x79, 0xa7), DIAMOND),
    (RGBColor(0x88, 0x22, 0x55), SPARK),
    (RGBColor(0x44, 0xaa, 0x99), LEFT),
    (RGBColor(0x99, 0x99, 0x33), RIGHT),
    (RGBColor(0x33, 0x22, 0x88), HOURGLASS),
    (RGBColor(0x11, 0x77, 0x33), SQUARE),
    (RGBColor(0xaa, 0x44, 0x99), UP),
    (RGBColor(0x99, 0x66, 0x33), DIAMOND),
    (RGBColor(0xee, 0x33, 0x77), CIRCLE),
    (RGBColor(0x66, 0x66, 0xcc), DOWN),
];

/// Colours that differ clearly from each other.
pub(super) fn distinct_colours() -> impl Iterator<Item = RGBColor> {
    BOUNDS[1..].iter().map(|look| look.0)
}

/// Bounds have solid lines and filled markers. Other numbers have broken lines and hollow markers.
pub(super) struct Style {
    pub pen: Pen,
    corners: &'static [Point],
}

impl Style {
    /// The look of one of `all` the series of a figure. One without a look of its own takes the next that is free.
    pub fn of(series: Quantity, all: &[Quantity]) -> Self {
        Self::fixed(series).unwrap_or_else(|| {
            let is_taken =
                |colour| all.iter().filter_map(|&other| Self::fixed(other)).any(|it| it.pen.colour == colour);
            let free = BOUNDS.iter().filter(|look| !is_taken(look.0));
            let earlier =
                all.iter().take_while(|&&other| other != series).filter(|&&other| Self::fixed(other).is_none());
            let (colour, corners) = *free.cycle().nth(earlier.count()).unwrap_or(&BOUNDS[0]);
            Self::new(colour, corners, (!series.is_bound()).then_some((4.0, 3.0)))
        })
    }

    fn fixed(series: Quantity) -> Option<Self> {
        Some(match series {
            Quantity::Bound(kind) => {
                let (colour, corners) = *BOUNDS.get(Kind::ALL.iter().position(|&known| known == kind)?)?;
                Self::new(colour, corners, None)
            }
            Quantity::StochasticError => Self::new(RGBColor(0xe6, 0x9f, 0x00), DIAMOND, Some((7.0, 4.0))),
            Quantity::TestError => Self::new(INK, CIRCLE, Some((2.5, 3.5))),
            Quantity::TrainError => Self::new(RGBColor(0x80, 0x80, 0x80), SQUARE, Some((11.0, 3.0))),
            _ => return None,
        })
    }

    fn new(colour: RGBColor, corners: &'static [Point], dash: Option<(f64, f64)>) -> Self {
        Self { pen: Pen { colour, width: LINE_WIDTH, dash }, corners }
    }

    /// The same shape and line in another colour.
    pub fn coloured(self, colour: RGBColor) -> Self {
        Self { pen: Pen { colour, ..self.pen }, ..self }
    }

    /// Thin and darker, so that a bar shows on top of its marker.
    pub fn bar_pen(&self) -> Pen {
        let RGBColor(red, green, blue) = self.pen.colour;
        Pen::solid(RGBColor(red / 2, green / 2, blue / 2), 1.0)
    }

    pub fn mark(&self, scene: &mut Scene, (x, y): Point) {
        let marker = |radius: f64, colour| match self.corners {
            [] => Mark::Disc((x, y), radius, colour),
            corners => {
                Mark::Polygon(corners.iter().map(|(dx, dy)| (x + radius * dx, y + radius * dy)).collect(), colour)
            }
        };
        scene.marks.push(marker(RADIUS, self.pen.colour));
        if self.pen.dash.is_some() {
            scene.marks.push(marker(0.6 * RADIUS, WHITE));
        }
    }
}
