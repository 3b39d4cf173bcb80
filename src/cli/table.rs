//! `nonvac table`

use clap::ValueEnum;
use nonvac_bounds::Kind;
use nonvac_report::{Table, TableSpec};

use super::failure::{Failure, Outcome};
use super::selection::Selection;
use super::terminal::{note, print};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The form of the table
    #[arg(long, value_enum, default_value_t = Format::Md)]
    format: Format,
    /// Show the best run for each data set, model, activation and momentum, beside the bound that pays for the choice
    #[arg(long)]
    best: bool,
    /// The certificate that --best ranks by [default: tangent if it was asked for, else coupled]
    #[arg(long, value_name = "KIND", requires = "best", value_parser = kind_parser)]
    by: Option<Kind>,
    /// Show Kendall's rank correlation between measured numbers, for each data set and activation
    #[arg(long, conflicts_with = "best")]
    correlate: bool,
    /// With --correlate, compare only runs that differ in one setting, for each setting in turn
    #[arg(long, requires = "correlate")]
    granulated: bool,
    /// The numbers that --correlate gives a row each, such as margin,margin.kappa,epochs [default: every bound and
    /// measure]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "correlate")]
    of: Vec<String>,
    /// The numbers that --correlate sets them against [default: test_error,gap]
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "correlate")]
    with: Vec<String>,
    /// Show only these columns or measured numbers, in this order, such as model.width,tangent,tangent.kappa,gap.
    /// Write _ for a space. The notes then cover only these bounds
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Your own name for a column or for a setting's value, such as tangent=Bound or data.source=spam.csv=Spambase.
    /// The text starts after the last =
    #[arg(long, value_name = "THING=TEXT", value_parser = name_parser)]
    name: Vec<(String, String)>,
    /// The words above a Markdown or LaTeX table. In LaTeX they number the table, which then floats
    #[arg(long, value_name = "TEXT")]
    caption: Option<String>,
    /// The label of a LaTeX table. It needs a caption
    #[arg(long, requires = "caption")]
    label: Option<String>,
    /// Use the rules of LaTeX's package booktabs
    #[arg(long)]
    booktabs: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Md,
    Csv,
    Json,
    Latex,
}

/// Only the runs can tell an outside bound's name from a slip.
fn kind_parser(name: &str) -> Result<Kind, String> {
    Kind::from_name(name).map_or_else(|| Kind::outside(name), Ok)
}

fn name_parser(text: &str) -> Result<(String, String), &'static str> {
    let (thing, name) = text.rsplit_once('=').ok_or("write the column, an equals sign, and its new name")?;
    Ok((thing.to_owned(), name.to_owned()))
}

impl Args {
    pub fn execute(self) -> Outcome {
        let Self { selection, format, best, by, correlate, granulated, of, with, .. } = self;
        let Self { columns, name, caption, label, booktabs, .. } = self;
        if (booktabs || label.is_some()) && format != Format::Latex {
            return Err(Failure::bad_input("--booktabs and --label need --format latex"));
        }
        if caption.is_some() && matches!(format, Format::Csv | Format::Json) {
            return Err(Failure::bad_input("--caption needs --format md or latex"));
        }
        let spec = TableSpec { best, by, columns, names: name.into_iter().collect(), caption, label, booktabs };
        let results = selection.read()?.results;
        let table = if granulated {
            Table::granulated(&results, &spec, &of, &with)
        } else if correlate {
            Table::correlations(&results, &spec, &of, &with)
        } else {
            Table::of(&results, &spec)
        };
        let table = table.map_err(Failure::bad_input)?;
        if format == Format::Latex
            && let Some(warning) = table.latex_warning()
        {
            note(&format!("warning: {warning}"));
        }
        print(&match format {
            Format::Md => table.to_markdown(),
            Format::Csv => table.to_csv(),
            Format::Json => table.to_json(),
            Format::Latex => table.to_latex(),
        })
    }
}
