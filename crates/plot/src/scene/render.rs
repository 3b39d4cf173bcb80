//! Hands a scene's marks to plotters' backends.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Anchor, BASELINE, Label, Mark, Point, Scene, font, png};
use crate::error::PlotError;

/// plotters takes whole coordinates only, so it draws on a grid this much finer than the scene's.
const FINE: f64 = 4.0;

type Area<B> = DrawingArea<B, Shift>;
type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Scene {
    /// An `<svg>` element, which serves as a file or inside a page.
    pub fn to_svg(&self) -> Result<String, PlotError> {
        let (width, height) = self.fine_size();
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area(), svg_text)?;
        let shown = format!(r#"width="{}" height="{}""#, self.width.ceil(), self.height.ceil());
        Ok(svg.replacen(&format!(r#"width="{width}" height="{height}""#), &shown, 1))
    }

    /// A PNG file with two pixels to the scene's one.
    pub fn to_png(&self) -> Result<Vec<u8>, PlotError> {
        let (width, height) = self.fine_size();
        let mut pixels = vec![0; 3 * width as usize * height as usize];
        self.draw(BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(), bitmap_text)?;
        png::encode_halved(&pixels, width, &self.colours()).map_err(|error| PlotError::Render(error.to_string()))
    }

    fn fine_size(&self) -> (u32, u32) {
        ((self.width.ceil() * FINE) as u32, (self.height.ceil() * FINE) as u32)
    }

    fn colours(&self) -> Vec<[u8; 3]> {
        let colour_of = |shape: &Mark| match shape {
            Mark::Line(_, pen) => pen.colour,
            Mark::Polygon(_, colour) | Mark::Disc(_, _, colour) => *colour,
            Mark::Text(label) => label.font.colour,
        };
        let mut colours: Vec<_> = self.marks.iter().map(colour_of).map(|RGBColor(r, g, b)| [r, g, b]).collect();
        colours.sort_unstable();
        colours.dedup();
        colours
    }

    fn draw<B: DrawingBackend>(&self, area: Area<B>, text: fn(&Area<B>, &Label) -> Drawn<B>) -> Result<(), PlotError> {
        font::register();
        let path = |points: &[Point]| points.iter().copied().map(fine).collect::<Vec<_>>();
        let draw_shape = |shape: &Mark| match shape {
            Mark::Line(points, pen) => {
                let style = pen.colour.stroke_width(fine_length(pen.width));
                match pen.dash {
                    None => area.draw(&PathElement::new(path(points), style)),
                    Some((dash, gap)) => {
                        area.draw(&DashedPathElement::new(path(points), fine_length(dash), fine_length(gap), style))
                    }
                }
            }
            Mark::Polygon(points, colour) => area.draw(&Polygon::new(path(points), colour.filled())),
            Mark::Disc(at, radius, colour) => area.draw(&Circle::new(fine(*at), fine_length(*radius), colour.filled())),
            Mark::Text(label) => text(&area, label),
        };
        area.fill(&WHITE)
            .and_then(|()| self.marks.iter().try_for_each(draw_shape))
            .and_then(|()| area.present())
            .map_err(|error| PlotError::Render(error.to_string()))
    }
}

fn fine((x, y): Point) -> (i32, i32) {
    ((x * FINE).round() as i32, (y * FINE).round() as i32)
}

fn fine_length(length: f64) -> u32 {
    (length * FINE).round() as u32
}

/// The point so far along a label's direction and so far below its middle.
fn offset(label: &Label, along: f64, below: f64) -> (i32, i32) {
    let (x, y) = label.at;
    fine(if label.upward { (x + below, y - along) } else { (x + along, y + below) })
}

fn text_style(label: &Label, size: f64, anchor: HPos) -> TextStyle<'static> {
    let turn = if label.upward { FontTransform::Rotate270 } else { FontTransform::None };
    let font = FontDesc::new(FontFamily::Name(font::FAMILY), size * FINE, FontStyle::Normal).transform(turn);
    font.color(&label.font.colour).pos(Pos::new(anchor, VPos::Top))
}

/// The SVG backend divides sizes by 1.24, and puts the baseline 0.76 em under the position.
fn svg_text<'a>(area: &Area<SVGBackend<'a>>, label: &Label) -> Drawn<SVGBackend<'a>> {
    let anchor = match label.anchor {
        Anchor::Start => HPos::Left,
        Anchor::Middle => HPos::Center,
        Anchor::End => HPos::Right,
    };
    let size = label.font.size;
    area.draw_text(&label.text, &text_style(label, size * 1.24, anchor), offset(label, 0.0, (BASELINE - 0.76) * size))
}

/// The bitmap backend sizes text by the font's height, and puts the baseline half of that under the position.
/// It also drops each letter's left bearing, which spaces words unevenly, so letters are placed one by one.
fn bitmap_text<'a>(area: &Area<BitMapBackend<'a>>, label: &Label) -> Drawn<BitMapBackend<'a>> {
    let font = label.font;
    let height = font.size * font::register();
    let style = text_style(label, (height * FINE / 2.0).round() * 2.0 / FINE, HPos::Left);
    let mut along = -font.width(&label.text) * label.anchor.share();
    for letter in label.text.chars() {
        let at = offset(label, along + font.bearing(letter), BASELINE * font.size - height / 2.0);
        area.draw_text(letter.encode_utf8(&mut [0; 4]), &style, at)?;
        along += font.advance(letter);
    }
    Ok(())
}
