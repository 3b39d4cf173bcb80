//! `nonvac predict`

use std::collections::HashSet;
use std::path::PathBuf;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_data::{NewRows, TextCells, read_inputs_keeping};
use nonvac_report::wording::{count, spreadsheet_text};

use super::arguments::Hardware;
use super::failure::{Failure, Outcome};
use super::terminal::{note, print, print_json};
use crate::certificate::Subject;
use crate::error::Error;
use crate::run::{FinishedRun, Record};
use crate::summary;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder of one run, which holds its record.json
    #[arg(value_hint = ValueHint::DirPath)]
    run_dir: PathBuf,
    /// Rows to label, with the columns of the training data, or a folder of images. A label column is ignored
    #[arg(value_hint = ValueHint::AnyPath)]
    input: PathBuf,
    /// Which of the run's nets to use. The default is the one that its headline certificate is about
    #[arg(long, value_name = "NAME", value_parser = net_parser())]
    net: Option<Subject>,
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

/// The run's default net, with a warning if the headline's bound is not about it.
fn certified_net(run: &FinishedRun) -> Subject {
    let default_net = run.default_net();
    let certified = summary::headline(run.record()).map(|(_, certificate)| certificate.certifies);
    if let Some(title) = certified.filter(|net| *net != default_net).map(Subject::title) {
        note(&format!(
            "warning: the headline certificate is about the {title}, which is not stored. The trained net answers"
        ));
    }
    default_net
}

impl Args {
    pub fn execute(self) -> Outcome {
        let run = FinishedRun::open(&self.run_dir)?;
        let Record { layout, preprocessing, .. } = run.record();
        let net = self.net.unwrap_or_else(|| certified_net(&run));
        let axes = run.trained_axes();
        let NewRows { inputs, mut kept, files, unread } =
            read_inputs_keeping(&self.input, layout, preprocessing, axes.as_deref(), &self.keep)
                .map_err(Error::from)?;
        unread.iter().for_each(|unread| note(&format!("warning: {unread}")));
        let runner = self.hardware.runner()?;
        let predicted = runner.predict(&run, net, &inputs)?;
        run.unfamiliar(&inputs).iter().for_each(|doubt| note(&format!("warning: {doubt}")));

        let ties = predicted.iter().filter(|class| class.is_none()).count();
        if ties > 0 {
            let rows = count(ties, "row");
            note(&format!("warning: {rows} got no class, since the top scores tie, as on a row of zeros"));
        }
        if self.json {
            if files.is_some() {
                note(
                    "warning: the answers are in the order of the files' paths as text. Without --json, each names its file",
                );
            }
            let name = |class: Option<u32>| Some(run.record().classes[class? as usize].as_str());
            return print_json(&predicted.into_iter().map(name).collect::<Vec<_>>());
        }
        if let Some(files) = files {
            kept.insert(0, TextCells { name: Some("file".into()), cells: files });
        }
        let classes = &run.record().classes[..if self.probabilities { run.record().classes.len() } else { 0 }];
        let probabilities = if self.probabilities { runner.probabilities(&run, net, &inputs)? } else { Vec::new() };
        let header = if self.probabilities || !kept.is_empty() { self.header(&kept, classes)? } else { Vec::new() };
        let answers =
            Answers { names: &run.record().classes, kept: &kept, predicted: &predicted, probabilities: &probabilities };
        print(&String::from_utf8_lossy(&answers.to_csv(&header).expect("memory can be written")))
    }

    fn header(&self, kept: &[TextCells], classes: &[String]) -> Outcome<Vec<String>> {
        let name = |(at, column): (usize, &TextCells)| column.name.as_ref().or(self.keep.get(at)).cloned();
        let kept = kept.iter().enumerate().filter_map(name);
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

/// What is printed of each row.
struct Answers<'a> {
    names: &'a [String],
    kept: &'a [TextCells],
    predicted: &'a [Option<u32>],
    /// Rows × classes, or none.
    probabilities: &'a [f64],
}

impl Answers<'_> {
    /// An empty `header` is left out.
    fn to_csv(&self, header: &[String]) -> csv::Result<Vec<u8>> {
        let mut table = csv::Writer::from_writer(Vec::new());
        if !header.is_empty() {
            table.write_record(header)?;
        }
        let names: Vec<String> = self.names.iter().map(|name| spreadsheet_text(name)).collect();
        let mut probabilities = self.probabilities.chunks(names.len());
        for (row, class) in self.predicted.iter().enumerate() {
            for column in self.kept {
                table.write_field(spreadsheet_text(&column.cells[row]))?;
            }
            table.write_field(class.map_or("", |class| &names[class as usize]))?;
            for probability in probabilities.next().unwrap_or_default() {
                table.write_field(format!("{probability:.6}"))?;
            }
            table.write_record(None::<&str>)?;
        }
        table.into_inner().map_err(|error| error.into_error().into())
    }
}
