//! Fills the marked blocks of the results page, and leaves the text around them alone.

use crate::repository::{PAGE, Repository, read_text};
use crate::{Fallible, best, cost, published};

const END: &str = "<!-- end of generated text -->";

/// The page as it should be.
pub fn regenerated(repository: &Repository) -> Fallible<String> {
    let cells = published::compare(repository)?;
    let blocks = [
        ("agreement", published::agreement(&cells)),
        ("cells", published::cell_by_cell(&cells)),
        ("table-1", best::table_one(repository.results("table-1")?)),
        ("margin", best::margin(repository.results("table-1")?)),
        ("random-labels", best::random_labels(repository.results("random-labels")?)),
        ("coverage", cost::coverage(repository)),
    ];
    blocks.iter().try_fold(read_text(&repository.page())?, |page, (name, text)| fill(&page, name, text))
}

fn fill(page: &str, name: &str, text: &str) -> Fallible<String> {
    let start = format!("<!-- generated: {name} -->");
    let (before, rest) = page.split_once(&start).ok_or(format!("{PAGE} lacks the line {start}"))?;
    // A lost end marker must not swallow the hand-written text up to the next block's.
    let block = rest.split_once(END).filter(|(inside, _)| !inside.contains("<!-- generated:"));
    let (_, after) = block.ok_or(format!("{PAGE} lacks the line {END} after {start}"))?;
    Ok(format!("{before}{start}\n\n{}\n\n{END}{after}", text.trim()))
}

/// A Markdown table. Every cell is a number or one of our own words, so nothing needs escaping.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let head = [headings.join(" | "), vec!["---"; headings.len()].join(" | ")];
    head.into_iter().chain(rows.into_iter().map(|row| row.join(" | "))).map(|line| format!("| {line} |\n")).collect()
}

/// Such as "SHEL, binary MNIST".
pub fn pair_name(activation: &str, source: &str, binary: bool) -> String {
    let data = if source == "fashion" { "Fashion".to_owned() } else { source.to_uppercase() };
    format!("{}, {}{data}", activation.to_uppercase(), if binary { "binary " } else { "" })
}
