//! How each series looks. The colours are Okabe and Ito's, and shapes and dashes tell the series apart in grey.

use nonvac_experiment::Series;
use plotters::style::{RGBColor, WHITE};

use crate::scene::{INK, Pen, Point, Scene, Shape};

const RADIUS: f64 = 5.0;
const LINE_WIDTH: f64 = 2.0;

const SQUARE: &[Point] = &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)];
const DIAMOND: &[Point] = &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)];
const UP: &[Point] = &[(0.0, -1.4), (1.2, 0.7), (-1.2, 0.7)];
const DOWN: &[Point] = &[(0.0, 1.4), (1.2, -0.7), (-1.2, -0.7)];
const CIRCLE: &[Point] = &[];

/// Bounds have solid lines and filled markers. Errors have broken lines and hollow markers.
pub(super) struct Style {
    pub pen: Pen,
    corners: &'static [Point],
}

impl Style {
    pub fn of(series: Series) -> Self {
        let (colour, corners, dash) = match series {
            Series::Full => (RGBColor(0x56, 0xb4, 0xe9), DOWN, None),
            Series::Coupled => (RGBColor(0x00, 0x72, 0xb2), CIRCLE, None),
            Series::Margin => (RGBColor(0xd5, 0x5e, 0x00), SQUARE, None),
            Series::Holdout => (RGBColor(0x00, 0x9e, 0x73), UP, None),
            Series::Disagreement => (RGBColor(0xcc, 0x79, 0xa7), DIAMOND, None),
            Series::StochasticError => (RGBColor(0xe6, 0x9f, 0x00), DIAMOND, Some((7.0, 4.0))),
            Series::TestError => (INK, CIRCLE, Some((2.5, 3.5))),
            Series::TrainError => (RGBColor(0x80, 0x80, 0x80), SQUARE, Some((11.0, 3.0))),
        };
        Self { pen: Pen { colour, width: LINE_WIDTH, dash }, corners }
    }

    pub fn mark(&self, scene: &mut Scene, (x, y): Point) {
        let marker = |radius: f64, colour| match self.corners {
            [] => Shape::Disc((x, y), radius, colour),
            corners => {
                Shape::Polygon(corners.iter().map(|(dx, dy)| (x + radius * dx, y + radius * dy)).collect(), colour)
            }
        };
        scene.shapes.push(marker(RADIUS, self.pen.colour));
        if self.pen.dash.is_some() {
            scene.shapes.push(marker(0.6 * RADIUS, WHITE));
        }
    }
}
