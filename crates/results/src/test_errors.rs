//! Each kind of bound beside the test error of the net that it is about.

use nonvac_bounds::Kind;
use nonvac_experiment::Record;
use nonvac_report::wording::count;

use crate::markdown::table;
use crate::repository::Repository;

/// A test error minus its bound, and that in standard errors of the test error.
type Excess = (f64, f64);

pub fn beside_bounds(repository: &Repository) -> String {
    let runs = repository.distinct_runs();
    let row = |kind: Kind, source: &str| {
        let excess = |record: &Record, test_rows: usize| {
            let certificate = record.certificates.get(&kind).filter(|_| record.config.data.source == source)?;
            let error = record.test_error_of(certificate.certifies)?;
            let standard_error = (error * (1.0 - error) / test_rows as f64).sqrt();
            Some((error - certificate.bound, (error - certificate.bound) / standard_error))
        };
        let all: Vec<Excess> = runs.iter().filter_map(|it| excess(it.record()?, it.run.facts.test_rows)).collect();
        let above: Vec<&Excess> = all.iter().filter(|excess| excess.0 > 0.0).collect();
        let worst = above.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let cell = worst.map_or(format!("0 of {}", all.len()), |(excess, standard_errors)| {
            format!("{} of {}, by up to {excess:.4} ({standard_errors:.1} standard errors)", above.len(), all.len())
        });
        (!all.is_empty()).then_some(cell)
    };
    let rows = Kind::shown().filter_map(|kind| {
        let cells = ["mnist", "fashion"].map(|source| row(kind, source));
        let is_measured = cells.iter().any(Option::is_some);
        let cells = cells.map(|cell| cell.unwrap_or_else(|| "–".to_owned()));
        is_measured.then(|| [kind.to_string()].into_iter().chain(cells).collect())
    });
    let withheld = runs.iter().filter_map(|it| it.record()).filter(|record| !record.withheld.is_empty()).count();
    format!(
        "{}\nIt leaves out the bounds that are [withheld](independence.md#when-a-bound-is-withheld), in {}.",
        table(&["certificate", "MNIST", "Fashion-MNIST"], rows),
        count(withheld, "run")
    )
}
