//! Fills the marked blocks of the README and the results page, and leaves the text around them alone.

use nonvac_bounds::Kind;
use nonvac_experiment::Quantity;

use crate::repository::{Fallible, Repository, read_text};
use crate::{best, headline, medians, progress, published, ranking, test_errors, tracking};

pub const RESULTS: &str = "docs/results.md";
pub const README: &str = "README.md";
pub const CELLS: &str = "figures/agreement.csv";
const END: &str = "<!-- end -->";

/// Each page's name, and its text as it should be.
pub fn regenerated(repository: &Repository) -> Fallible<[(&'static str, String); 3]> {
    let settings = published::compare(repository)?;
    let (table_one, tangent) = (repository.results("table-1")?, repository.results("tangent")?);
    let along_training = repository.results("along-training")?;
    let (gentle, constant) = (repository.results("ranking")?, repository.results("ranking-constant")?);
    let results = [
        ("agreement", published::agreement(&settings)),
        ("unpublished", medians::unpublished(repository, &settings)),
        ("table-1", best::table_one(table_one)),
        ("margin", best::of_kind(Kind::Margin, Kind::Coupled, "table-1", table_one)),
        ("tangent", medians::tangent(tangent)),
        ("best-tangent", best::of_kind(Kind::Tangent, Kind::Margin, "tangent", tangent)),
        ("held-out", medians::held_out(repository.results("held-out")?)),
        ("depth", medians::depth(repository.results("depth")?)),
        ("convolution", medians::by_layers(repository.results("convolution")?)),
        ("gentle", medians::by_layers(repository.results("gentle")?)),
        ("stride-one", medians::by_layers(repository.results("stride-one")?)),
        ("cifar10", medians::by_layers(repository.results("cifar10")?)),
        ("dense-cifar10", medians::dense_cifar10(repository.results("cifar10")?)),
        ("transfer", medians::transfer(repository.results("transfer")?)),
        ("test-errors", test_errors::beside_bounds(repository)),
        ("correlations", tracking::correlations([table_one, tangent])),
        ("baselines", tracking::side_by_side([repository.results("baselines")?, along_training], &repository.rivals)),
        ("ranking", ranking::overall(gentle, constant)),
        ("granulated", ranking::granulated(gentle, constant)),
        ("by-epochs", ranking::by_epochs(gentle, constant)),
        ("measures-error", ranking::measures(gentle, Quantity::TestError)),
        ("measures-gap", ranking::measures(gentle, Quantity::Gap)),
        ("along-training", medians::along_training(along_training)),
        ("random-labels", best::random_labels(repository.results("random-labels")?)),
        ("tangent-random-labels", medians::random_labels(repository.results("tangent-random-labels")?)),
        ("unfinished", progress::unfinished(repository)),
    ];
    let readme = [("headline", headline::headline(repository)?)];
    Ok([
        (RESULTS, filled(repository, RESULTS, &results)?),
        (README, filled(repository, README, &readme)?),
        (CELLS, published::cell_by_cell(&settings)?),
    ])
}

fn filled(repository: &Repository, page: &str, blocks: &[(&str, String)]) -> Fallible<String> {
    blocks.iter().try_fold(read_text(&repository.path(page))?, |text, (name, block)| {
        let start = format!("<!-- generated: {name} -->");
        let (before, rest) = text.split_once(&start).ok_or(format!("{page} lacks the line {start}"))?;
        // A lost end marker must not swallow the hand-written text up to the next block's.
        let old = rest.split_once(END).filter(|(inside, _)| !inside.contains("<!-- generated:"));
        let (_, after) = old.ok_or(format!("{page} lacks the line {END} after {start}"))?;
        Ok(format!("{before}{start}\n\n{}\n\n{END}{after}", block.trim()))
    })
}
