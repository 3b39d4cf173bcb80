//! `nonvac certify`

use std::path::PathBuf;

use clap::ValueHint;
use nonvac_bounds::PRIOR_IS_INDEPENDENT;
use nonvac_data::{Parameters, Weights};
use nonvac_experiment::Record;
use nonvac_experiment::wording::count;
use nonvac_pipeline::{Claim, Control};

use crate::backend::Backend;
use crate::failure::{Failure, Outcome};
use crate::selection::{Datasets, Overrides};
use crate::summary;
use crate::terminal::{print_json, print_lines};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The net: safetensors or .npz, with `u` and `v` or a state dict's two weight matrices
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    net: PathBuf,
    /// A net trained on the first rows alone. State them with --set coupling.prefix=SHARE, and the checkpoints that
    /// you declared as candidates, not counting the initialisation, with --set coupling.max_epochs=N
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, required_unless_present = "init")]
    prior: Option<PathBuf>,
    /// The initialisation, chosen without the data, for the `full` certificate
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    init: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Where to compute [default: the one that this build was made for]
    #[arg(long, value_enum, value_name = "NAME")]
    backend: Option<Backend>,
    /// Print the result as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn execute(self) -> Outcome {
        let experiment = self.overrides.experiment(None)?;
        let read =
            |path: &Option<PathBuf>| path.as_ref().map(|path| Weights::read(path).map(Parameters::from)).transpose();
        let (net, prior, init) = (Weights::read(&self.net)?.into(), read(&self.prior)?, read(&self.init)?);
        let mut datasets = Datasets::announcing();
        let plan = experiment.plan(|source| datasets.load(source).map(|data| data.facts()))?;
        let first = plan.runs().first().ok_or_else(|| Failure::bad_input("the settings describe no run"))?;
        let data = datasets.load(&first.config.source())?;

        let claim = Claim { net: &net, prior: prior.as_ref(), init: init.as_ref() };
        let certified =
            Backend::choose(self.backend)?.engine()?.certify(claim, &experiment, &data, &Control::default());
        let certified =
            certified.map_err(|error| Failure::BadInput(format!("{}: {error}", self.net.display())))?.record;
        if self.json {
            let mut json = serde_json::json!(certified);
            json["prefix_rows"] = certified.config.coupling.prefix_rows.into();
            print_json(&json)
        } else {
            print_lines(self.describe(&certified))
        }
    }

    fn describe(&self, certified: &Record) -> Vec<String> {
        let (model, coupling) = (&certified.config.model, &certified.config.coupling);
        let (file, activation) = (self.net.display(), &model.activation);
        let mut lines = vec![
            format!("{file}, read as F(x) = V·{activation}({}·U·x/‖x‖) of width {}.", model.beta, model.width),
            String::new(),
        ];
        lines.extend(summary::of_certificates(&certified.certificates, certified.test_error));
        lines.push(format!("{PRIOR_IS_INDEPENDENT} is your claim, which nonvac cannot check:"));
        lines.extend(self.prior.iter().map(|prior| {
            let (rows, candidates) =
                (coupling.prefix_rows.unwrap_or(0), count(coupling.max_epochs as usize + 1, "candidate"));
            format!(
                "  {} saw only the first {rows} rows, and is one of {candidates} declared in advance.",
                prior.display()
            )
        }));
        lines.extend(self.init.iter().map(|init| format!("  {} was chosen without any of the rows.", init.display())));
        lines.push(String::new());
        lines.extend(summary::of_errors(
            certified.train_error,
            certified.test_error,
            certified.prior_test_error,
            &certified.warnings,
        ));
        lines
    }
}
