//! Our means beside those of the authors' released results.

use nonvac_bounds::{Kind, round_up};
use nonvac_experiment::{Config, Quantity, Record, Run};
use serde::Deserialize;

use crate::markdown::{pair_name, table};
use crate::repository::{Fallible, Repository};

const SLACK: f64 = 0.01;

const SETTING_HEADINGS: [&str; 5] = ["net, data", "momentum", "rows", "width", "learning rate"];
const CELL_HEADINGS: [&str; 7] = ["cell", "our seeds", "lag", "ours", "published", "deviation", "allowed"];

const CELLS: [Quantity; 4] =
    [Quantity::TestError, Quantity::Bound(Kind::Full), Quantity::Bound(Kind::Coupled), Quantity::StochasticError];

fn heading(quantity: Quantity) -> String {
    quantity.to_string().replace('-', " ")
}

/// A line of `published.csv`.
#[derive(Deserialize)]
struct Published {
    data: String,
    activation: String,
    momentum: f64,
    batch_size: usize,
    train_rows: usize,
    width: usize,
    learning_rate: f64,
    test_error_mean: f64,
    test_error_sd: f64,
    full_mean: f64,
    full_sd: f64,
    coupled_mean: f64,
    coupled_sd: f64,
    stochastic_error_mean: f64,
    stochastic_error_sd: f64,
}

impl Published {
    fn describes(&self, Config { data, model, train, .. }: &Config) -> bool {
        (&data.source, data.binary, data.train_rows) == (&self.data, false, self.train_rows)
            && (&model.activation, model.width) == (&self.activation, self.width)
            && (train.momentum, train.batch_size) == (self.momentum, self.batch_size)
            && train.learning_rate == self.learning_rate
    }

    /// The mean and deviation of each of [`CELLS`].
    fn cells(&self) -> [(f64, f64); 4] {
        [
            (self.test_error_mean, self.test_error_sd),
            (self.full_mean, self.full_sd),
            (self.coupled_mean, self.coupled_sd),
            (self.stochastic_error_mean, self.stochastic_error_sd),
        ]
    }
}

/// One of our means, and the published one.
pub struct Comparison {
    pub quantity: Quantity,
    pub ours: f64,
    pub mean: f64,
    pub deviation: f64,
    /// Our runs.
    pub seeds: usize,
    /// Their `coupling.lag`.
    pub lag: u32,
}

impl Comparison {
    fn tolerance(&self) -> f64 {
        2.0 * self.deviation + SLACK
    }

    pub fn matches(&self) -> bool {
        (self.mean - self.ours).abs() <= self.tolerance()
    }

    /// One for each of [`CELL_HEADINGS`].
    fn words(&self) -> Vec<String> {
        let ours = if self.quantity.is_bound() { round_up(self.ours, 4) } else { format!("{:.4}", self.ours) };
        let published = [self.mean, self.deviation, self.tolerance()].map(|value| format!("{value:.4}"));
        [heading(self.quantity), self.seeds.to_string(), self.lag.to_string(), ours]
            .into_iter()
            .chain(published)
            .collect()
    }
}

/// A published setting. It has no cells if we did not run it.
pub struct Setting {
    words: Vec<String>,
    cells: Vec<Comparison>,
    line: Published,
}

impl Setting {
    pub fn describes(&self, config: &Config) -> bool {
        self.line.describes(config)
    }
}

pub fn compare(repository: &Repository) -> Fallible<Vec<Setting>> {
    // These two declare every published setting, and change nothing that `describes` does not look at.
    let mut runs: Vec<_> = repository.results("table-1")?.finished().collect();
    runs.extend(repository.results("train-size")?.finished());
    runs.sort_by_key(|(run, _)| &run.id);
    runs.dedup_by_key(|(run, _)| &run.id);

    let lagged: Vec<_> = repository.results("authors-lag")?.finished().collect();

    let mut settings = Vec::new();
    for line in csv::Reader::from_path(repository.path("figures/published.csv"))?.deserialize() {
        let line: Published = line?;
        let cell = |(quantity, (mean, deviation)): (Quantity, (f64, f64))| {
            let of = |runs: &[(&Run, &Record)]| -> Vec<(f64, u32)> {
                let described = runs.iter().filter(|(run, _)| line.describes(&run.config));
                described.filter_map(|(run, record)| Some((quantity.of(record)?, run.config.coupling.lag))).collect()
            };
            // The lag changes only the prior, and so only these two.
            let depends_on_lag = matches!(quantity, Quantity::Bound(Kind::Coupled) | Quantity::StochasticError);
            let values =
                Some(of(&lagged)).filter(|values| depends_on_lag && !values.is_empty()).unwrap_or_else(|| of(&runs));
            let ours = values.iter().map(|(value, _)| value).sum::<f64>() / values.len() as f64;
            Some(Comparison { quantity, ours, mean, deviation, seeds: values.len(), lag: values.first()?.1 })
        };
        let cells = CELLS.into_iter().zip(line.cells()).filter_map(cell).collect();
        let numbers = [line.momentum, line.train_rows as f64, line.width as f64, line.learning_rate];
        let name = pair_name(&line.activation, &line.data, false);
        settings.push(Setting {
            words: [name].into_iter().chain(numbers.map(|n| n.to_string())).collect(),
            cells,
            line,
        });
    }
    Ok(settings)
}

fn cells(settings: &[Setting]) -> impl Iterator<Item = (Vec<String>, &Comparison)> {
    settings
        .iter()
        .flat_map(|setting| setting.cells.iter().map(|cell| ([setting.words.clone(), cell.words()].concat(), cell)))
}

/// The share of cells that match, and the others.
pub fn agreement(settings: &[Setting]) -> String {
    let misses: Vec<_> = cells(settings).filter(|(_, cell)| !cell.matches()).map(|(words, _)| words).collect();
    let total = cells(settings).count();
    if total == 0 {
        return "None of the published settings was run.".to_owned();
    }
    let summary = format!(
        "**{} of the {total} cells that were run match.** They are of {} of the {} published settings, and {} of them \
         come from runs with a lag.",
        total - misses.len(),
        settings.iter().filter(|setting| !setting.cells.is_empty()).count(),
        settings.len(),
        cells(settings).filter(|(_, cell)| cell.lag > 0).count(),
    );
    if misses.is_empty() {
        return summary;
    }
    format!("{summary} These do not match:\n\n{}", table(&[&SETTING_HEADINGS[..], &CELL_HEADINGS].concat(), misses))
}

/// Every cell that was run, as CSV.
pub fn cell_by_cell(settings: &[Setting]) -> Fallible<String> {
    let mut file = csv::Writer::from_writer(Vec::new());
    file.write_record([&SETTING_HEADINGS[..], &CELL_HEADINGS, &["matches"]].concat())?;
    for (words, cell) in cells(settings) {
        file.write_record(words.into_iter().chain([cell.matches().to_string()]))?;
    }
    Ok(String::from_utf8(file.into_inner()?)?)
}
