//! `nonvac export`

use nonvac_report::wording::count;

use super::failure::Outcome;
use super::progress::Display;
use super::selection::Selection;
use super::terminal::print_lines;
use crate::sweep::Exported;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    selection: Selection,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let mut sweep = self.selection.read()?;
        Display::default().watch(|monitor| {
            let Exported { added, replaced, total, .. } = sweep.export(&monitor)?;
            let file = sweep.experiment.results().map(|path| path.display().to_string()).unwrap_or_default();
            let replaced = if replaced > 0 { format!(" and replaced {replaced} in it") } else { String::new() };
            print_lines([format!("Added {} to {file}{replaced}, which now holds {total}.", count(added, "run"))])
        })
    }
}
