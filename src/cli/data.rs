//! `nonvac data`

use clap::builder::{PossibleValuesParser, TypedValueParser};
use nonvac_data::Named;
use nonvac_report::wording::aligned;

use super::failure::{Failure, Outcome};
use super::terminal::{note, print_lines};

#[derive(clap::Subcommand)]
pub(super) enum Args {
    /// Show the known data sets, and where each is on this machine
    List,
    /// Download a data set, unless a sound copy is at hand
    Fetch {
        #[arg(value_parser = name_parser())]
        name: Named,
    },
}

fn name_parser() -> impl TypedValueParser<Value = Named> {
    PossibleValuesParser::new(Named::ALL.map(Named::name)).try_map(|name| Named::from_name(&name).ok_or("unknown"))
}

impl Args {
    pub fn execute(self) -> Outcome {
        match self {
            Self::List => {
                let mut rows = vec![["name", "rows", "test rows", "features", "classes", "where"].map(str::to_owned)];
                rows.extend(Named::ALL.map(describe));
                print_lines(aligned(&rows))
            }
            Self::Fetch { name } => {
                let location = nonvac_data::fetch(name, &note).map_err(|error| Failure::Failed(error.to_string()))?;
                print_lines([format!("{}: {location}", name.name())])
            }
        }
    }
}

fn describe(set: Named) -> [String; 6] {
    let (name, facts) = (set.name(), set.facts());
    let [rows, test_rows, features, classes] =
        [facts.rows, facts.test_rows, facts.features, facts.classes].map(|number| number.to_string());
    let location =
        nonvac_data::location(set).unwrap_or_else(|| format!("not here; `nonvac data fetch {name}` downloads it"));
    [name.to_owned(), rows, test_rows, features, classes, location]
}
