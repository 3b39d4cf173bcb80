//! `nonvac export`

use nonvac_experiment::wording::count;
use nonvac_experiment::{Exported, export};

use crate::failure::{Failure, Outcome};
use crate::selection::{Selected, Selection};
use crate::terminal::print_lines;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let Selected { experiment, results, .. } = self.selection.read()?;
        let path = experiment.results().ok_or_else(|| {
            Failure::bad_input(
                "the experiment names no results file; start it with a line `results = \"results.jsonl\"`",
            )
        })?;
        let Exported { added, total } = export(&results, path)?;
        print_lines([format!("Added {} to {}, which now holds {total}.", count(added, "run"), path.display())])
    }
}
