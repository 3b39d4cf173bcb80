//! Redraws every figure in `figures/` and the generated parts of `docs/results.md`, from `figures/results.jsonl`.
//!
//!     cargo run --release -p nonvac-plot --example paper
//!
//! Its tests fail if a committed file differs from what it would write.

mod best;
mod cost;
mod page;
mod published;
mod repository;
#[cfg(test)]
mod tests;

use std::fs;
use std::process::ExitCode;

use repository::Repository;

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match Repository::read(&repository::root()).and_then(|repository| regenerate(&repository)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn regenerate(repository: &Repository) -> Fallible<()> {
    let figures = repository.draw(&repository.figures())?;
    fs::write(repository.page(), page::regenerated(repository)?)?;
    println!("Wrote {} figure files and {}.", figures.len(), repository::PAGE);
    Ok(())
}
