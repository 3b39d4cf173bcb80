//! Which columns a table has: those that its results call for, and those that its user names.

use nonvac_bounds::{Certificate, Kind};
use nonvac_experiment::{Names, Quantity, Record, Results, is_same_word};

use super::cell::{Cell, Row, Spread};
use super::spec::TableSpec;
use crate::caveats;
use crate::yardstick::Yardstick;

pub(super) const NUMBER: &str = "number";
pub(super) const SETTING: &str = "setting";
pub(super) const TAU_WITH: &str = "tau with ";
const CAVEAT: &str = "caveat";
pub(super) const PAID: &str = " paid";

/// The columns after the settings.
pub(super) struct Layout {
    pub kinds: Vec<Kind>,
    /// Those that are no bounds.
    pub measured: Vec<Quantity>,
    has_caveat: bool,
    has_unconverged: bool,
}

impl Layout {
    /// Of the columns that were `asked` for, the measured numbers that these runs have join the usual ones.
    pub fn of(results: &Results, asked: &[String]) -> Self {
        let kinds = results.kinds();
        let records = || results.finished().map(|(_, record)| record);
        let has_test = results.entries().iter().any(|entry| entry.run.facts.test_rows > 0);
        let mut measured = vec![if has_test { Quantity::TestError } else { Quantity::TrainError }];
        let star_check = Quantity::StochasticTestError;
        measured.extend(records().any(|record| star_check.of(record).is_some()).then_some(star_check));
        measured.extend(results.measures().into_iter().map(Quantity::Measure));
        for quantity in asked.iter().filter_map(|name| results.quantity(name).ok()) {
            if !quantity.is_bound() && !measured.contains(&quantity) && require(quantity, results).is_ok() {
                measured.push(quantity);
            }
        }
        Self {
            kinds,
            measured,
            has_caveat: records().any(|record| caveats::caveat(&[record]).is_some()),
            has_unconverged: records().any(caveats::stopped_short),
        }
    }

    pub fn caveat(&self, records: &[&Record]) -> Option<(String, Cell)> {
        self.has_caveat.then(|| (CAVEAT.to_owned(), Cell::Plain(caveats::caveat(records).into())))
    }

    pub fn measurements(&self, records: &[&Record]) -> Row {
        let unconverged = records.iter().filter(|record| caveats::stopped_short(record)).count();
        let unconverged = self.has_unconverged.then(|| ("not converged".to_owned(), Cell::Plain(unconverged.into())));
        self.measured.iter().map(|&quantity| mean(quantity, records)).chain(unconverged).collect()
    }
}

pub(super) fn require(quantity: Quantity, results: &Results) -> Result<(), String> {
    if results.entries().iter().any(|entry| entry.gives(quantity)) {
        return Ok(());
    }
    let is_unasked = matches!(quantity, Quantity::Measure(name) if !results.measures().contains(&name));
    let remedy = if is_unasked { "; add it to certify.measures" } else { "" };
    Err(format!("no run of this experiment has `{quantity}`{remedy}"))
}

pub(super) fn heading(quantity: Quantity) -> String {
    let kind = quantity.kind().map_or("", Kind::name);
    format!("{kind}{}", quantity.to_string()[kind.len()..].replace('-', " "))
}

/// The certificate whose number stands under this heading.
pub(super) fn kind_under(heading: &str, kinds: &[Kind]) -> Option<Kind> {
    let number = heading.strip_prefix(TAU_WITH).or(heading.strip_suffix(PAID)).unwrap_or(heading);
    Quantity::named(number, kinds).ok()?.kind()
}

/// A heading as its reader sees it.
pub(super) fn shown(heading: &str, kinds: &[Kind], names: &Names) -> String {
    caveats::marked(names.of(heading).unwrap_or(heading), kind_under(heading, kinds))
}

pub(super) fn headings(rows: &[Row]) -> Vec<&str> {
    rows.first().into_iter().flatten().map(|(heading, _)| heading.as_str()).collect()
}

pub(super) fn mean(quantity: Quantity, records: &[&Record]) -> (String, Cell) {
    let cell = match quantity {
        Quantity::Bound(kind) => bounds(kind, records, |certificate| certificate.bound),
        Quantity::Measure(_) => Cell::Measure(Spread::of(records.iter().filter_map(|record| quantity.of(record)))),
        _ => Cell::Error(Spread::of(records.iter().filter_map(|record| quantity.of(record)))),
    };
    (heading(quantity), cell)
}

/// The mean of what `bound_of` makes of each record's certificate.
pub(super) fn bounds(kind: Kind, records: &[&Record], bound_of: impl Fn(&Certificate) -> f64) -> Cell {
    if records.iter().any(|record| record.withheld.contains_key(&kind)) {
        return Cell::Withheld;
    }
    let judged = |record: &&Record| {
        let certificate = record.certificates.get(&kind)?;
        let bound = bound_of(certificate);
        Some((bound, Yardstick::of(record).finds_useless(certificate, bound)))
    };
    let (bounds, verdicts): (Vec<f64>, Vec<bool>) = records.iter().filter_map(judged).unzip();
    let is_useless = 2 * verdicts.iter().filter(|&&is_useless| is_useless).count() >= verdicts.len();
    Cell::Bound(Spread::of(bounds).map(|spread| Spread { is_useless, ..spread }))
}

/// The columns that `spec` asks for, and the caveat. Its names may also be for `other_words` of the table.
pub(super) fn chosen(
    rows: Vec<Row>,
    results: &Results,
    spec: &TableSpec,
    other_words: &[String],
) -> Result<Vec<Row>, String> {
    spec.check_label()?;
    let headings = headings(&rows);
    let configs: Vec<_> = results.entries().iter().map(|entry| &entry.run.config).collect();
    let nameable: Vec<&str> = headings.iter().copied().chain(other_words.iter().map(String::as_str)).collect();
    spec.names.check(&configs, &nameable)?;
    let position = |wanted: &String| {
        headings.iter().position(|heading| is_same_word(heading, wanted)).ok_or_else(|| {
            let known: Vec<String> = headings.iter().map(|heading| heading.replace(' ', "_")).collect();
            format!(
                "there is no column `{wanted}`; this table has {}. A table of runs can also show any measured number \
                 that they have, such as gap, epochs, KIND.kappa or KIND.kl_term, and any of their certify.measures",
                known.join(", ")
            )
        })
    };
    let mut shown = spec.columns.iter().map(position).collect::<Result<Vec<_>, _>>()?;
    if shown.is_empty() {
        return Ok(rows);
    }
    let caveat = headings.iter().position(|&heading| heading == CAVEAT).filter(|at| !shown.contains(at));
    shown.extend(caveat);
    Ok(rows.iter().map(|row| shown.iter().map(|&at| row[at].clone()).collect()).collect())
}
