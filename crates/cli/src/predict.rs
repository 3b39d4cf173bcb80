//! `nonvac predict`

use std::path::PathBuf;

use clap::ValueHint;
use nonvac_data::{Parameters, read_inputs};
use nonvac_experiment::wording::count;
use nonvac_experiment::{Record, spreadsheet_text};

use crate::backend::Backend;
use crate::failure::{Failure, Outcome};
use crate::terminal::{note, print, print_json};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of one run, which holds its record.json
    #[arg(value_hint = ValueHint::DirPath)]
    run_dir: PathBuf,
    /// Rows to label, with the columns of the training data. A label column is ignored
    #[arg(value_hint = ValueHint::AnyPath)]
    input: PathBuf,
    /// Where to compute [default: the one that this build was made for]
    #[arg(long, value_enum, value_name = "NAME")]
    backend: Option<Backend>,
    /// Print one JSON array of the exact class names, with null for a tie
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let record = Record::read(&self.run_dir).map_err(Failure::bad_input)?;
        let path = self.run_dir.join("net.safetensors");
        let refuse = |problem: String| Failure::BadInput(format!("{}: {problem}", path.display()));
        let net = Parameters::read(&path)?;
        if net.outputs().max(2) != record.classes.len() {
            let (outputs, classes) = (count(net.outputs(), "output"), record.classes.len());
            return Err(refuse(format!("the net has {outputs}, but its record names {classes} classes")));
        }
        let inputs = read_inputs(&self.input, &record.layout, &record.preprocessing)?;
        let classes = Backend::choose(self.backend)?.engine()?.predict(&record.config.model, &net, &inputs);
        let name = |class: Option<u32>| Some(record.classes[class? as usize].as_str());
        let names: Vec<Option<&str>> =
            classes.map_err(|error| refuse(error.to_string()))?.into_iter().map(name).collect();

        let ties = names.iter().filter(|name| name.is_none()).count();
        if ties > 0 {
            note(&format!(
                "warning: {} got no class, since the top scores tie, as on a row of zeros",
                count(ties, "row")
            ));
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
