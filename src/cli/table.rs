//! `nonvac table`

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_bounds::Kind;
use nonvac_experiment::Table;

use super::failure::{Failure, Outcome};
use super::selection::Selection;
use super::terminal::print;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The form of the table
    #[arg(long, value_enum, default_value_t = Format::Md)]
    format: Format,
    /// Show the best run for each data set, activation and momentum, beside the bound that pays for the choice
    #[arg(long)]
    best: bool,
    /// The certificate that --best ranks by [default: coupled]
    #[arg(long, value_name = "KIND", requires = "best", value_parser = kind_parser())]
    by: Option<Kind>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Md,
    Csv,
    Json,
    Latex,
}

fn kind_parser() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::ALL.iter().map(|kind| kind.name()))
        .try_map(|name| serde_json::from_value::<Kind>(name.into()))
}

impl Args {
    pub fn execute(self) -> Outcome {
        let selected = self.selection.read()?;
        let is_planned = |kind| selected.plan.runs().iter().any(|run| run.config.certify.kinds.contains(&kind));
        if let Some(kind) = self.by.filter(|&kind| !is_planned(kind)) {
            return Err(Failure::BadInput(format!("--by {kind}: no run of this experiment has that certificate")));
        }
        let table = if self.best { Table::best(&selected.results, self.by) } else { Table::means(&selected.results) };
        print(&match self.format {
            Format::Md => table.to_markdown(),
            Format::Csv => table.to_csv(),
            Format::Json => table.to_json(),
            Format::Latex => table.to_latex(),
        })
    }
}
