//! What a reader of a run's bounds must also know. No choice of columns or series may hide why they may not hold.

use std::collections::BTreeSet;
use std::path::Path;

use nonvac_data::Warning;

use crate::record::Record;
use crate::text::one_line;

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
