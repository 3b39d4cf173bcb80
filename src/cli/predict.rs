//! `nonvac predict`

use std::collections::HashSet;
use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_data::{TextCells, read_inputs_keeping};
use nonvac_experiment::spreadsheet_text;
use nonvac_experiment::wording::count;

use super::arguments::Hardware;
use super::failure::{Failure, Outcome};
use super::terminal::{note, print, print_json};
use crate::certificate::Subject;
use crate::error::Error;
use crate::run::{FinishedRun, Record};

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
    /// A column of the input to copy beside each prediction, such as an id. May be repeated
    #[arg(long, value_name = "COLUMN", conflicts_with = "json")]
    keep: Vec<String>,
    /// Add each class's softmax score. No certificate says that those are calibrated
    #[arg(long, conflicts_with = "json")]
    probabilities: bool,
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
        let Record { layout, preprocessing, .. } = run.record();
        let (inputs, kept) =
            read_inputs_keeping(&self.input, layout, preprocessing, &self.keep).map_err(Error::from)?;
        let runner = self.hardware.runner()?;
        let classes = runner.predict(&run, self.net, &inputs)?;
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
        let mut write = |cells: Vec<String>| table.write_record(cells).expect("memory can be written");
        let classes = &run.record().classes[..if self.probabilities { run.record().classes.len() } else { 0 }];
        let probabilities =
            if self.probabilities { runner.probabilities(&run, self.net, &inputs)? } else { Vec::new() };
        if self.probabilities || !kept.is_empty() {
            write(self.header(&kept, classes)?);
        }
        for (row, name) in names.into_iter().enumerate() {
            let texts = kept.iter().map(|column| column.cells[row].as_str()).chain([name.unwrap_or_default()]);
            let numbers = probabilities[row * classes.len()..][..classes.len()].iter().map(|it| format!("{it:.6}"));
            write(texts.map(spreadsheet_text).chain(numbers).collect());
        }
        print(&String::from_utf8_lossy(&table.into_inner().expect("memory can be written")))
    }

    fn header(&self, kept: &[TextCells], classes: &[String]) -> Outcome<Vec<String>> {
        let kept = kept.iter().zip(&self.keep).map(|(column, given)| column.name.as_ref().unwrap_or(given).clone());
        let own =
            ["prediction".to_owned()].into_iter().chain(classes.iter().map(|class| format!("probability_{class}")));
        let header: Vec<String> = kept.chain(own).map(|name| spreadsheet_text(&name)).collect();
        let mut seen = HashSet::new();
        match header.iter().find(|name| !seen.insert(*name)) {
            Some(name) => {
                Err(Failure::bad_input(format!("two columns would be called {name:?}; rename the one to keep")))
            }
            None => Ok(header),
        }
    }
}
