//! What a reader of a run's bounds must also know. No choice of columns or series may hide why they may not hold.

use std::collections::{BTreeMap, BTreeSet};

use nonvac_bounds::Kind;
use nonvac_experiment::{Record, Results, UnusedData, one_line};

use crate::short_paths::shortest_end;
use crate::wording::{SPECTRAL_MEANS, listed, withheld};

const MOST_REASONS: usize = 10;

/// What it means that a run is marked as claimed.
pub const CLAIM_MEANS: &str = "A claimed run's weights were trained elsewhere. Its bounds hold only if, as their \
                               owner claims, the prior never saw the rows that they were measured on.";

/// What it means that a run has `data.independent`.
pub const INDEPENDENT_MEANS: &str =
    "That the rows are independent is their owner's word, and nonvac has not tested it.";

/// What the bounds assume of the encoders that made these runs' rows, if any run names one.
pub fn encoders<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<String> {
    let names: BTreeSet<&str> =
        records.into_iter().filter_map(|record| record.config.data.encoder.as_deref()).collect();
    let names = Vec::from_iter(names);
    let (encoder, never_learnt) = match names.len() {
        0 => return None,
        1 => ("the encoder", "it never learnt"),
        _ => ("the encoders", "none of those learnt"),
    };
    Some(one_line(&format!(
        "The rows were made by {encoder} {}. That {never_learnt} from the examples behind them is their owner's word, \
         which nonvac cannot check.",
        listed(&names)
    )))
}

/// A sentence for each file that is at hand, and that these runs may not be about.
pub fn other_data(results: &Results) -> Vec<String> {
    let mut sentences = Vec::new();
    for unused in &results.unused_data {
        let (path, doubt) = match unused {
            UnusedData::Absent(_) => continue,
            UnusedData::Differs(path) => (path, "Its content differs from theirs, so no bound here is about it"),
            UnusedData::Unchecked(path) => {
                (path, "A file that goes with it is missing, so it could not be compared with theirs, and may differ")
            }
        };
        let name = path.file_name().unwrap_or_default().display();
        sentences.push(one_line(&format!(
            "These runs are those of the results file, and not of the {name} that is here. {doubt}."
        )));
    }
    sentences
}

/// Why some bounds are withheld, with the name of each data set.
pub fn withheld_bounds<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<String> {
    let records: Vec<&Record> = records.into_iter().collect();
    let sources: BTreeSet<&str> = records.iter().map(|record| record.config.data.source.as_str()).collect();
    let sources = Vec::from_iter(sources);
    // Each run's reason quotes its own error, and one of them can stand for the rest.
    let mut alike: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for record in records {
        let name = shortest_end(&record.config.data.source, &sources);
        for notice in withheld(record) {
            let wording = notice.replace(|letter: char| letter.is_ascii_digit(), "");
            alike.entry((name.clone(), wording)).or_default().insert(one_line(&format!("On {name}: {notice}")));
        }
    }
    let mut notices = Vec::new();
    for mut group in alike.into_values() {
        let first = group.pop_first().expect("a group has a notice");
        let others = if group.is_empty() { "" } else { " Other runs have this reason too, with other figures." };
        notices.push(first + others);
    }
    if notices.len() > MOST_REASONS {
        let more = notices.split_off(MOST_REASONS).len();
        notices.push(format!("The records hold {more} more reasons for withholding bounds."));
    }
    notices
}

/// Whether training ended before the loss that it was meant to reach. A stated number of epochs has no such loss.
pub fn stopped_short(record: &Record) -> bool {
    !record.converged && !record.config.train.has_fixed_epochs()
}

/// A word to stand beside these runs' bounds, if any of them is claimed.
pub fn caveat(records: &[&Record]) -> Option<&'static str> {
    records.iter().any(|record| record.is_claimed()).then_some("claimed")
}

/// What follows the name of an outside bound, and of its parts, wherever it is shown.
pub const AUTHORS_MARK: char = '‡';

/// `name`, with [`AUTHORS_MARK`] if it stands for a number of an outside bound.
pub fn marked(name: &str, kind: Option<Kind>) -> String {
    if matches!(kind, Some(Kind::Outside(_))) { format!("{name}{AUTHORS_MARK}") } else { name.to_owned() }
}

/// What the mark means, if `kind` is an outside bound, or why `spectral` is no guarantee. `name` is what the reader
/// knows it by.
pub fn authors_theorem<'a>(kind: Kind, name: &str, records: impl IntoIterator<Item = &'a Record>) -> Option<String> {
    let Kind::Outside(_) = kind else { return (kind == Kind::Spectral).then(|| SPECTRAL_MEANS.to_owned()) };
    let declarations = records.into_iter().filter_map(|record| record.config.certify.declaration(kind));
    let assumptions: BTreeSet<&str> = declarations.flat_map(|it| &it.assumes).map(String::as_str).collect();
    let mut note = format!("{AUTHORS_MARK} {name} rests on its author's theorem, which nonvac has not checked.");
    if !assumptions.is_empty() {
        note += &format!(" It also assumes: {}.", Vec::from_iter(assumptions).join(", "));
    }
    Some(one_line(&note))
}

/// Names the outside models of these runs, which no column or panel does where all runs have the same.
pub fn outside_models<'a>(records: impl IntoIterator<Item = &'a Record>) -> Option<String> {
    let models = records.into_iter().map(|record| &record.config.model).filter(|model| model.is_outside());
    let names: BTreeSet<String> =
        models.map(|model| format!("{} (version {})", model.name, model.version.unwrap_or_default())).collect();
    (!names.is_empty()).then(|| one_line(&format!("Models from outside nonvac: {}.", Vec::from_iter(names).join(", "))))
}
