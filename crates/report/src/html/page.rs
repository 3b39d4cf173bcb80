//! The layout of a page that prints on one sheet. It has no script, and loads nothing.

use super::markup::{Html, PREAMBLE};

/// A part of a [`Page`]. Its texts are plain.
#[derive(Clone, Debug)]
pub enum Block {
    /// Starts a section.
    Heading(&'static str),
    /// A warning that nobody may miss.
    Alarm(String),
    /// The sentence that matters most.
    Lead(String),
    /// A paragraph.
    Text(String),
    /// Short items.
    List(Vec<String>),
    /// The first row is its heading.
    Table(Vec<Vec<String>>),
    /// A name, and a value to copy.
    Code(&'static str, String),
    /// Columns, which are stacked if they do not fit.
    SideBySide(Vec<Vec<Self>>),
}

/// One sheet.
#[derive(Clone, Debug)]
pub struct Page {
    /// Its heading.
    pub title: &'static str,
    /// From the top.
    pub blocks: Vec<Block>,
}

impl Block {
    fn write(&self, html: &mut Html) {
        match self {
            Self::Heading(text) => html.element("h2", text),
            Self::Alarm(text) => html.markup("<p class=\"alarm\" role=\"alert\">").text(text).markup("</p>"),
            Self::Lead(text) => html.markup("<p class=\"lead\">").text(text).markup("</p>"),
            Self::Text(text) => html.element("p", text),
            Self::List(items) => html.notes(items),
            Self::Table(rows) => html.table(rows.first().into_iter().flatten(), rows.iter().skip(1)),
            Self::Code(name, value) => html.markup("<p>").text(name).markup(": ").element("code", value).markup("</p>"),
            Self::SideBySide(columns) => {
                html.markup("<div class=\"columns\">");
                for column in columns {
                    html.markup("<div>");
                    column.iter().for_each(|block| block.write(html));
                    html.markup("</div>");
                }
                html.markup("</div>")
            }
        }
        .markup("\n");
    }
}

impl Page {
    fn write(&self, html: &mut Html) {
        // The two further classes keep a notebook's MathJax from reading a user's $ as mathematics.
        html.markup(concat!(
            "<div class=\"nonvac-page tex2jax_ignore mathjax_ignore\">\n<style>\n",
            include_str!("page.css"),
            "</style>\n"
        ));
        html.element("h1", self.title);
        self.blocks.iter().for_each(|block| block.write(html));
        html.markup("</div>\n");
    }

    /// For a notebook. Its style reaches nothing around it.
    pub fn fragment(&self) -> String {
        let mut html = Html::default();
        self.write(&mut html);
        html.finish()
    }

    /// A file of its own.
    pub fn document(&self) -> String {
        let mut html = Html::default();
        html.markup(PREAMBLE)
            .element("title", self.title)
            .markup("\n<style>@page { margin: 12mm; }</style>\n</head>\n<body>\n");
        self.write(&mut html);
        html.markup("</body>\n</html>\n");
        html.finish()
    }
}
