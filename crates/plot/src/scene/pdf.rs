//! Writes a scene as a one-page PDF, whose text stays text and whose font is embedded, as publishers ask.

use std::collections::BTreeMap;

use ab_glyph::{Font as _, GlyphId};
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Name, Pdf, Rect, Ref, Str};
use plotters::style::RGBColor;
use subsetter::GlyphRemapper;

use super::font::{FACE, ems};
use super::{BASELINE, Label, Mark, Point, Scene};
use crate::error::PlotError;

const POINTS_PER_PIXEL: f32 = 0.75;
/// How far the handles of a Bézier quarter circle reach, in radii.
const HANDLE: f64 = 0.552_284_75;
const FONT: Name = Name(b"F");
const GLYPH_ORDER: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

impl Scene {
    pub fn to_pdf(&self) -> Result<Vec<u8>, PlotError> {
        let (width, height) =
            (self.width.ceil() as f32 * POINTS_PER_PIXEL, self.height.ceil() as f32 * POINTS_PER_PIXEL);
        let mut glyphs = Glyphs { numbers: GlyphRemapper::new(), letters: BTreeMap::new() };
        let mut content = Content::new();
        // A scene's y runs downwards.
        content.transform([POINTS_PER_PIXEL, 0.0, 0.0, -POINTS_PER_PIXEL, 0.0, height]);
        for shape in &self.marks {
            draw(&mut content, shape, &mut glyphs);
        }

        let mut pdf = Pdf::new();
        // Older pdfTeX warns about anything newer.
        pdf.set_version(1, 5);
        let mut next = Ref::new(1);
        let [catalog, pages, page, drawing, font] = std::array::from_fn(|_| next.bump());
        pdf.catalog(catalog).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        (pdf.page(page).parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(drawing))
            .resources()
            .fonts()
            .pair(FONT, font);
        pdf.stream(drawing, &content.finish());
        glyphs.embed(&mut pdf, font, next)?;
        Ok(pdf.finish())
    }
}

fn draw(content: &mut Content, shape: &Mark, glyphs: &mut Glyphs) {
    match shape {
        Mark::Line(points, pen) => {
            let [red, green, blue] = shares(pen.colour);
            let dashes = pen.dash.into_iter().flat_map(|(dash, gap)| [dash as f32, gap as f32]);
            content.set_stroke_rgb(red, green, blue).set_line_width(pen.width as f32).set_dash_pattern(dashes, 0.0);
            trace(content, points).stroke();
        }
        Mark::Polygon(points, colour) => {
            trace(with_fill(content, *colour), points).fill_nonzero();
        }
        Mark::Disc(centre, radius, colour) => {
            circle(with_fill(content, *colour), *centre, *radius).fill_nonzero();
        }
        Mark::Text(label) => write(content, label, glyphs),
    }
}

fn shares(RGBColor(red, green, blue): RGBColor) -> [f32; 3] {
    [red, green, blue].map(|level| f32::from(level) / 255.0)
}

fn with_fill(content: &mut Content, colour: RGBColor) -> &mut Content {
    let [red, green, blue] = shares(colour);
    content.set_fill_rgb(red, green, blue)
}

fn trace<'a>(content: &'a mut Content, points: &[Point]) -> &'a mut Content {
    for (index, &(x, y)) in points.iter().enumerate() {
        let step = if index == 0 { Content::move_to } else { Content::line_to };
        step(content, x as f32, y as f32);
    }
    content
}

fn circle(content: &mut Content, (x, y): Point, radius: f64) -> &mut Content {
    content.move_to((x + radius) as f32, y as f32);
    for (cos, sin) in [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)] {
        let turned =
            |(u, v): Point| ((x + radius * (u * cos - v * sin)) as f32, (y + radius * (u * sin + v * cos)) as f32);
        let [first, second, end] = [(1.0, HANDLE), (HANDLE, 1.0), (0.0, 1.0)].map(turned);
        content.cubic_to(first.0, first.1, second.0, second.1, end.0, end.1);
    }
    content
}

fn write(content: &mut Content, label: &Label, glyphs: &mut Glyphs) {
    let (x, y) = label.at;
    let (before, below) = (label.font.width(&label.text) * label.anchor.share(), BASELINE * label.font.size);
    let placement = match label.upward {
        true => [0.0, -1.0, -1.0, 0.0, x + below, y + before],
        false => [1.0, 0.0, 0.0, -1.0, x - before, y + below],
    };
    let codes: Vec<u8> = label.text.chars().flat_map(|letter| glyphs.number(letter).to_be_bytes()).collect();
    with_fill(content, label.font.colour).begin_text().set_font(FONT, label.font.size as f32);
    content.set_text_matrix(placement.map(|entry| entry as f32)).show(Str(&codes)).end_text();
}

/// The glyphs that a page uses, which are all that it embeds.
struct Glyphs {
    numbers: GlyphRemapper,
    letters: BTreeMap<u16, char>,
}

impl Glyphs {
    fn number(&mut self, letter: char) -> u16 {
        let number = self.numbers.remap(FACE.glyph_id(letter).0);
        // Glyph 0 is the box for every letter that the font lacks.
        self.letters.insert(number, if number == 0 { char::REPLACEMENT_CHARACTER } else { letter });
        number
    }

    fn embed(&self, pdf: &mut Pdf, font: Ref, mut next: Ref) -> Result<(), PlotError> {
        let [outlines, descriptor, file, to_unicode] = std::array::from_fn(|_| next.bump());
        let name = format!("{}+DejaVuSans", self.subset_tag());
        let name = Name(name.as_bytes());
        let thousandths = |font_units| (1000.0 * ems(font_units)) as f32;
        let (ascent, descent) = (thousandths(FACE.ascent_unscaled()), thousandths(FACE.descent_unscaled()));
        let widths = self.numbers.remapped_gids().map(|glyph| thousandths(FACE.h_advance_unscaled(GlyphId(glyph))));

        (pdf.type0_font(font).base_font(name).encoding_predefined(Name(b"Identity-H")))
            .descendant_font(outlines)
            .to_unicode(to_unicode);
        (pdf.cid_font(outlines).subtype(CidFontType::Type2).base_font(name).system_info(GLYPH_ORDER))
            .font_descriptor(descriptor)
            .cid_to_gid_map_predefined(Name(b"Identity"))
            .widths()
            .consecutive(0, widths);
        // Readers use these metrics only to pick a substitute, which an embedded font never needs.
        (pdf.font_descriptor(descriptor).name(name).flags(FontFlags::SYMBOLIC).italic_angle(0.0).stem_v(80.0))
            .bbox(Rect::new(-1000.0, descent, 2000.0, ascent))
            .ascent(ascent)
            .descent(descent)
            .cap_height((2000.0 * BASELINE) as f32)
            .font_file2(file);

        let subset = subsetter::subset(dejavu::sans::regular(), 0, &self.numbers)
            .map_err(|error| PlotError::Render(error.to_string()))?;
        pdf.stream(file, &subset).pair(Name(b"Length1"), subset.len() as i32);
        let mut letters = UnicodeCmap::new(Name(b"Letters"), GLYPH_ORDER);
        self.letters.iter().for_each(|(&number, &letter)| letters.pair(number, letter));
        pdf.cmap(to_unicode, &letters.finish()).name(Name(b"Letters")).system_info(GLYPH_ORDER);
        Ok(())
    }

    /// Six capitals that differ between subsets, so that a document with several figures does not mix them up.
    fn subset_tag(&self) -> String {
        let hash =
            self.numbers.remapped_gids().fold(0, |hash: u64, glyph| (hash * 65_537 + u64::from(glyph)) % 308_915_753);
        (0..6).map(|place| char::from(b'A' + (hash / 26_u64.pow(place) % 26) as u8)).collect()
    }
}
