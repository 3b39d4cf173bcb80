//! HTML that cannot hold unescaped text: markup comes only from string literals and from our own SVG.

use std::fmt::Display;

use crate::labels::printable;

pub(super) const PREAMBLE: &str = concat!(
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
);

/// A drawing to set in a page.
#[derive(Clone, Debug)]
pub struct Picture {
    /// It goes into the page as it is, so any text in it must be escaped already.
    pub svg: String,
    /// In CSS pixels.
    pub width: f64,
    /// Plain words for a reader who cannot see it.
    pub description: String,
}

#[derive(Default)]
pub(super) struct Html(String);

impl Html {
    pub fn markup(&mut self, markup: &'static str) -> &mut Self {
        self.0.push_str(markup);
        self
    }

    /// Safe between tags and inside a quoted attribute.
    pub fn text(&mut self, text: impl Display) -> &mut Self {
        for letter in printable(&text.to_string()).chars() {
            match letter {
                '&' => self.0.push_str("&amp;"),
                '<' => self.0.push_str("&lt;"),
                '>' => self.0.push_str("&gt;"),
                '"' => self.0.push_str("&quot;"),
                '\'' => self.0.push_str("&#39;"),
                other => self.0.push(other),
            }
        }
        self
    }

    pub fn element(&mut self, tag: &'static str, text: impl Display) -> &mut Self {
        self.markup("<").markup(tag).markup(">").text(text).markup("</").markup(tag).markup(">")
    }

    /// A picture that shrinks with the page down to a readable size, and then scrolls.
    pub fn picture(&mut self, picture: &Picture) -> &mut Self {
        self.markup("<figure role=\"img\" aria-label=\"").text(&picture.description);
        self.markup("\" style=\"--width:").text(picture.width.ceil()).markup("px\">");
        self.0.push_str(&picture.svg);
        self.markup("</figure>\n")
    }

    pub fn table<Row: IntoIterator<Item: Display>>(
        &mut self,
        headings: impl IntoIterator<Item: Display>,
        rows: impl IntoIterator<Item = Row>,
    ) -> &mut Self {
        self.markup("<div class=\"table\" tabindex=\"0\"><table><thead>").row("th", headings).markup("</thead><tbody>");
        for row in rows {
            self.row("td", row);
        }
        self.markup("</tbody></table></div>\n")
    }

    pub fn notes(&mut self, notes: impl IntoIterator<Item: Display>) -> &mut Self {
        self.markup("<ul class=\"notes\">");
        for note in notes {
            self.element("li", note);
        }
        self.markup("</ul>\n")
    }

    fn row(&mut self, tag: &'static str, cells: impl IntoIterator<Item: Display>) -> &mut Self {
        self.markup("<tr>");
        for cell in cells {
            self.element(tag, cell);
        }
        self.markup("</tr>\n")
    }

    pub fn finish(self) -> String {
        self.0
    }
}
