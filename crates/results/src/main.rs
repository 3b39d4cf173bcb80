//! Redraws every figure in `figures/`, and the generated parts of the README and `docs/results.md`, from
//! `figures/results.jsonl`. It first adds to that file the finished runs of any folders that it is given.
//!
//!     cargo run --release -p nonvac-results [RUNS_DIR]...
//!
//! Its tests fail if a committed file differs from what it would write.

mod best;
mod headline;
#[cfg(test)]
mod latex_tests;
mod markdown;
mod medians;
mod pages;
mod pairs;
mod progress;
mod published;
mod ranking;
mod repository;
mod rivals;
mod test_errors;
#[cfg(test)]
mod tests;
mod tracking;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use repository::{Fallible, Repository};

fn main() -> ExitCode {
    let root = repository::root();
    let exported = std::env::args_os().skip(1).try_for_each(|runs| {
        let added = Repository::read(&root)?.export_from(Path::new(&runs))?;
        println!("Added {added} runs from {}.", runs.display());
        Ok(())
    });
    match exported.and_then(|()| regenerate(&Repository::read(&root)?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn regenerate(repository: &Repository) -> Fallible<()> {
    let figures = repository.draw(&repository.path("figures"))?;
    for (name, text) in pages::regenerated(repository)? {
        fs::write(repository.path(name), text)?;
    }
    println!("Wrote {} figure files, {}, {} and {}.", figures.len(), pages::CELLS, pages::RESULTS, pages::README);
    Ok(())
}
