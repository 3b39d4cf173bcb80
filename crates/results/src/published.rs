//! Our means beside those of the authors' released results.

use nonvac_bounds::{Kind, round_up};
use nonvac_experiment::{Config, Quantity, Record};
use serde::Deserialize;

use crate::markdown::{pair_name, table};
use crate::repository::{Fallible, Repository};

const SLACK: f64 = 0.01;
/// The authors' code certifies with a checkpoint two epochs past its best. That matters in runs shorter than this,
/// where our `coupled` may be lower by up to `LATE_CHECKPOINT_COST`.
const SHORT_RUN_EPOCHS: f64 = 12.0;
const LATE_CHECKPOINT_COST: f64 = 0.12;

const SETTING_HEADINGS: [&str; 6] = ["net, data", "momentum", "rows", "width", "learning rate", "our seeds"];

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Matches,
    MatchesAsShortRun,
    Differs,
}

/// One of our means, and the published one.
pub struct Comparison {
    pub quantity: Quantity,
    pub ours: f64,
    pub mean: f64,
    pub deviation: f64,
    /// Our mean number of epochs.
    pub epochs: f64,
}

impl Comparison {
    fn tolerance(&self) -> f64 {
        2.0 * self.deviation + SLACK
    }

    pub fn verdict(&self) -> Verdict {
        let lower_by = self.mean - self.ours;
        let is_short = self.quantity == Quantity::Bound(Kind::Coupled) && self.epochs < SHORT_RUN_EPOCHS;
        if lower_by.abs() <= self.tolerance() {
            Verdict::Matches
        } else if is_short && (0.0..=LATE_CHECKPOINT_COST).contains(&lower_by) {
            Verdict::MatchesAsShortRun
        } else {
            Verdict::Differs
        }
    }

    fn shown(&self) -> String {
        let ours = if self.quantity.is_bound() { round_up(self.ours, 3) } else { format!("{:.3}", self.ours) };
        let ours = match self.verdict() {
            Verdict::Matches => ours,
            Verdict::MatchesAsShortRun => format!("{ours}†"),
            Verdict::Differs => format!("**{ours}** ✗"),
        };
        format!("{ours} / {:.3} ± {:.3}", self.mean, self.deviation)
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

    let mut settings = Vec::new();
    for line in csv::Reader::from_path(repository.path("figures/published.csv"))?.deserialize() {
        let line: Published = line?;
        let records: Vec<&Record> =
            runs.iter().filter(|(run, _)| line.describes(&run.config)).map(|run| run.1).collect();
        let seeds = records.len() as f64;
        let epochs = records.iter().map(|record| f64::from(record.epochs)).sum::<f64>() / seeds;
        let cell = |(quantity, (mean, deviation)): (Quantity, (f64, f64))| {
            let sum: Option<f64> = records.iter().map(|record| quantity.of(record)).sum();
            let ours = sum.ok_or(format!("a record lacks its {quantity}"))? / seeds;
            Ok(Comparison { quantity, ours, mean, deviation, epochs })
        };
        let cells =
            CELLS.into_iter().zip(line.cells()).filter(|_| !records.is_empty()).map(cell).collect::<Fallible<_>>()?;
        let numbers = [line.momentum, line.train_rows as f64, line.width as f64, line.learning_rate, seeds];
        let name = pair_name(&line.activation, &line.data, false);
        settings.push(Setting {
            words: [name].into_iter().chain(numbers.map(|n| n.to_string())).collect(),
            cells,
            line,
        });
    }
    Ok(settings)
}

/// The share of cells that match, and the others.
pub fn agreement(settings: &[Setting]) -> String {
    let cells = || settings.iter().flat_map(|setting| setting.cells.iter().map(move |cell| (setting, cell)));
    let with = |verdict: Verdict| cells().filter(move |(_, cell)| cell.verdict() == verdict);
    let (total, differing) = (cells().count(), with(Verdict::Differs).count());
    if total == 0 {
        return "None of the published settings was run.".to_owned();
    }
    let run = || settings.iter().filter(|setting| !setting.cells.is_empty());
    let whole = run().filter(|setting| setting.cells.iter().all(|cell| cell.verdict() != Verdict::Differs)).count();
    let summary = format!(
        "**{} of the {total} cells that were run match ({:.1}%).** Of those, {} match only as short runs. We ran {} \
         of the {} published settings, and in {whole} all four cells match.",
        total - differing,
        ((total - differing) * 1000 / total) as f64 / 10.0,
        with(Verdict::MatchesAsShortRun).count(),
        run().count(),
        settings.len(),
    );
    if differing == 0 {
        return summary;
    }
    let row = |(setting, cell): (&Setting, &Comparison)| {
        let rest = [
            format!("{:.0}", cell.epochs),
            heading(cell.quantity),
            cell.shown(),
            format!("{:+.4}", cell.ours - cell.mean),
            format!("{:.4}", cell.tolerance()),
        ];
        [&setting.words[..], &rest].concat()
    };
    let headings = [&SETTING_HEADINGS[..], &["epochs", "cell", "ours / published", "difference", "allowed"]].concat();
    format!("{summary} These do not:\n\n{}", table(&headings, with(Verdict::Differs).map(row)))
}

pub fn cell_by_cell(settings: &[Setting]) -> String {
    let row = |setting: &Setting| {
        let cell = |index: usize| setting.cells.get(index).map_or("not run".to_owned(), Comparison::shown);
        setting.words.iter().cloned().chain((0..CELLS.len()).map(cell)).collect()
    };
    table(&[&SETTING_HEADINGS.map(str::to_owned)[..], &CELLS.map(heading)].concat(), settings.iter().map(row))
}
