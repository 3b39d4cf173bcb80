//! The README's table: a typical run's `tangent` for each kind of net, beside the paper's best bound.

use nonvac_bounds::Kind;
use nonvac_experiment::{Config, Entry, Schedule};
use nonvac_report::labels::value_name;

use crate::markdown::{bound, error, pair_name, table};
use crate::medians::{median_bound, median_test_error};
use crate::pairs::TABLE_ONE;
use crate::repository::{Fallible, Repository};

/// Of the paper's nets, the table has those of this width.
const USUAL_WIDTH: usize = 100;

/// Each row's data set, its net, and the experiment that holds its runs.
const ROWS: [(&str, Net, &str); 8] = [
    ("mnist", Net::AtConstantRate, "tangent"),
    ("mnist", Net::Gentle, "gentle"),
    ("mnist", Net::Convolution, "stride-one"),
    ("fashion", Net::AtConstantRate, "tangent"),
    ("fashion", Net::Gentle, "gentle"),
    ("fashion", Net::Convolution, "stride-one"),
    ("cifar10", Net::AtConstantRate, "cifar10"),
    ("cifar10", Net::Convolution, "stride-one"),
];

#[derive(Clone, Copy, PartialEq)]
enum Net {
    AtConstantRate,
    Gentle,
    Convolution,
}

pub fn headline(repository: &Repository) -> Fallible<String> {
    let mut rows = Vec::new();
    for (source, net, experiment) in ROWS {
        let is_wanted = |Config { data, model, .. }: &Config| {
            let has_usual_shape = model.has_paper_shape() && model.width == USUAL_WIDTH;
            let is_gelu_net = data.source == source && !data.binary && model.activation == "gelu";
            is_gelu_net && (net != Net::AtConstantRate || has_usual_shape)
        };
        let (layer, published) = match net {
            Net::AtConstantRate => ("dense", published_bound(source)),
            Net::Gentle => ("dense", "–".to_owned()),
            Net::Convolution => ("convolutional", "–".to_owned()),
        };
        let start = [value_name("data.source", source), layer];
        rows.push(row(start, published, experiment, repository, is_wanted)?);
    }
    let start = ["CIFAR-10 through DINOv2, which may have seen those images", "none: a linear probe"];
    rows.push(row(start, "–".to_owned(), "transfer", repository, |config| config.model.is_probe())?);
    Ok(table(&["data", "hidden layer", "recipe", "published `coupled`", "our `tangent`", "test error"], rows))
}

fn published_bound(source: &str) -> String {
    let pair = TABLE_ONE.iter().find(|pair| pair.name() == pair_name("gelu", source, false));
    pair.map_or("above 1".to_owned(), |pair| format!("{:.3}", pair.best_coupled()))
}

fn row(
    [data, layer]: [&str; 2],
    published: String,
    experiment: &str,
    repository: &Repository,
    is_wanted: impl Fn(&Config) -> bool,
) -> Fallible<Vec<String>> {
    let entries = repository.results(experiment)?.entries().iter();
    let entries: Vec<&Entry> = entries.filter(|entry| is_wanted(&entry.run.config)).collect();
    let recipe = entries.first().map_or_else(String::new, |entry| recipe(&entry.run.config));
    Ok(vec![
        data.to_owned(),
        layer.to_owned(),
        format!("[{recipe}](experiments/{experiment}.toml)"),
        published,
        bound(median_bound(&entries, Kind::Tangent)),
        error(median_test_error(&entries)),
    ])
}

fn recipe(Config { train, .. }: &Config) -> String {
    match (train.schedule, train.warmup > 0.0, train.weight_decay > 0.0) {
        (Schedule::Constant, false, false) => "the paper's",
        (Schedule::Linear, true, true) => "gentle",
        (Schedule::Linear, true, false) => "gentle, with no decay",
        _ => "its own",
    }
    .to_owned()
}
