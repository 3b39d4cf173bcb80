//! What a reader of a run's bounds must also know. No choice of columns or series may hide why they may not hold.

use std::collections::BTreeSet;
use std::path::Path;

use nonvac_bounds::Kind;
use nonvac_data::Warning;

use crate::record::Record;
use crate::text::one_line;
use crate::wording::SPECTRAL_MEANS;

const MOST_VOID_WARNINGS: usize = 10;

/// What it means that a run is marked as claimed.
pub const CLAIM_MEANS: &str = "A claimed run's weights were trained elsewhere. Its bounds hold only if, as their \
                               owner claims, the prior never saw the rows that they were measured on.";

/// Each warning that voids bounds, with the name of the data set that drew it.
pub fn void_warnings<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<String> {
    let of_record = |record: &'a Record| {
        let source = Path::new(&record.config.data.source);
        let name = source.file_name().map_or(source, Path::new).display();
        let void = record.typed_warnings().into_iter().filter(Warning::voids_bounds);
        void.map(move |warning| one_line(&format!("The bounds on {name} may be VOID: {warning}")))
    };
    let mut warnings: Vec<String> =
        records.into_iter().flat_map(of_record).collect::<BTreeSet<_>>().into_iter().collect();
    if warnings.len() > MOST_VOID_WARNINGS {
        let more = warnings.split_off(MOST_VOID_WARNINGS).len();
        warnings.push(format!("The records hold {more} more warnings that void bounds."));
    }
    warnings
}

/// Whether training ended before the loss that it was meant to reach. A stated number of epochs has no such loss.
pub fn stopped_short(record: &Record) -> bool {
    !record.converged && !record.config.train.has_fixed_epochs()
}

/// A few words to stand beside these runs' bounds, if any of them is void or claimed.
pub fn caveat(records: &[&Record]) -> Option<&'static str> {
    let is_void = records.iter().any(|record| record.may_be_void());
    match (is_void, records.iter().any(|record| record.is_claimed())) {
        (true, true) => Some("may be VOID, claimed"),
        (true, false) => Some("may be VOID"),
        (false, true) => Some("claimed"),
        (false, false) => None,
    }
}

/// What follows the name of an outside bound, and of its parts, wherever it is shown.
pub const AUTHORS_MARK: char = '‡';

/// `name`, with [`AUTHORS_MARK`] if it stands for a number of an outside bound.
pub fn marked(name: &str, kind: Option<Kind>) -> String {
    if matches!(kind, Some(Kind::Outside(_))) { format!("{name}{AUTHORS_MARK}") } else { name.to_owned() }
}

/// What the mark means, if `kind` is an outside bound, or why `spectral` is no guarantee. `name` is what the reader knows it by.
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
