//! `nonvac predict`

use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_experiment::spreadsheet_text;
use nonvac_experiment::wording::count;

use super::arguments::Hardware;
use super::failure::Outcome;
use super::terminal::{note, print, print_json};
use crate::certificate::Subject;
use crate::run::FinishedRun;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of one run, which holds its record.json
    #[arg(value_hint = ValueHint::DirPath)]
    run_dir: PathBuf,
    /// Rows to label, with the columns of the training data. A label column is ignored
    #[arg(value_hint = ValueHint::AnyPath)]
    input: PathBuf,
    /// Which of the run's nets to use. Each certificate is about one of them
    #[arg(long, value_name = "NAME", default_value = "net", value_parser = net_parser())]
    net: Subject,
    #[command(flatten)]
    hardware: Hardware,
    /// Print one JSON array of the exact class names, with null for a tie
    #[arg(long)]
    json: bool,
}

fn net_parser() -> impl TypedValueParser<Value = Subject> {
    PossibleValuesParser::new(Subject::STORED.iter().map(|net| net.name()))
        .try_map(|name| Subject::STORED.iter().copied().find(|net| net.name() == name).ok_or("unknown"))
}

impl Args {
    pub fn execute(self) -> Outcome {
        let run = FinishedRun::open(&self.run_dir)?;
        let inputs = run.read_inputs(&self.input)?;
        let classes = self.hardware.runner()?.predict(&run, self.net, &inputs)?;
        run.unfamiliar(&inputs).iter().for_each(|doubt| note(&format!("warning: {doubt}")));
        let name = |class: Option<u32>| Some(run.record().classes[class? as usize].as_str());
        let names: Vec<Option<&str>> = classes.into_iter().map(name).collect();

        let ties = names.iter().filter(|name| name.is_none()).count();
        if ties > 0 {
            let rows = count(ties, "row");
            note(&format!("warning: {rows} got no class, since the top scores tie, as on a row of zeros"));
        }
        if self.json {
            return print_json(&names);
        }
        let mut table = csv::Writer::from_writer(Vec::new());
        for name in names {
            table.write_record([spreadsheet_text(name.unwrap_or_default())]).expect("memory can be written");
        }
        print(&String::from_utf8_lossy(&table.into_inner().expect("memory can be written")))
    }
}
