//! The tables of how alike two measured numbers rank the runs.

use nonvac_bounds::Kind;
use nonvac_experiment::{Entry, Granulated, Quantity, Ranking, Record, Results, SEED, Tau};

use super::cell::{Cell, Row};
use super::columns::{self, Layout, NUMBER, SETTING, TAU_WITH};
use super::content::Table;
use super::notes;
use super::rows::{groups, settings};
use super::spec::TableSpec;

/// Runs that differ in these are no rivals, and ranking them together would mostly rank the tasks.
const GROUP_KEYS: [&str; 5] = ["data.source", "data.label", "data.binary", "model.name", "model.activation"];

impl Table {
    /// For each task, model and activation, one row for each [`Quantity`] named in `of`, with its rank correlation with
    /// each one named in `with`. By default those are the bounds and the measures, against the test error and the gap.
    /// `spec.best` plays no part.
    pub fn correlations(results: &Results, spec: &TableSpec, of: &[String], with: &[String]) -> Result<Self, String> {
        let request = Request::new(results, spec, of, with)?;
        request.table(notes::CORRELATIONS, |group, quantity| vec![request.over_all_runs(group, quantity)])
    }

    /// The same, with a row for each swept setting, which compares only runs that differ in nothing else. Two more rows
    /// give the mean and the worst of those.
    pub fn granulated(results: &Results, spec: &TableSpec, of: &[String], with: &[String]) -> Result<Self, String> {
        let request = Request::new(results, spec, of, with)?;
        if request.swept_keys.is_empty() {
            return Err("a granulated τ needs a swept setting, but these runs differ only in their seed, data set, \
                        model or activation"
                .to_owned());
        }
        request.table(notes::GRANULATED, |group, quantity| request.by_setting(group, quantity))
    }
}

struct Request<'a> {
    results: &'a Results,
    spec: &'a TableSpec,
    layout: Layout,
    of: Vec<Quantity>,
    with: Vec<Quantity>,
    /// The axes that split the table.
    group_keys: Vec<&'a str>,
    /// The others, but for the seed.
    swept_keys: Vec<&'a str>,
}

impl<'a> Request<'a> {
    fn new(results: &'a Results, spec: &'a TableSpec, of: &[String], with: &[String]) -> Result<Self, String> {
        let chosen = |names: &[String], usual: Vec<Quantity>| {
            let named = names.iter().map(|name| results.quantity(name)).collect::<Result<Vec<_>, _>>()?;
            let chosen = if named.is_empty() { usual } else { named };
            chosen.iter().try_for_each(|&quantity| columns::require(quantity, results)).map(|()| chosen)
        };
        let bounds = results.kinds().into_iter().map(Quantity::Bound);
        let measures = results.measures().into_iter().map(Quantity::Measure);
        let measures = measures.filter(|&measure| columns::require(measure, results).is_ok());
        let axes = results.axes().iter().map(String::as_str).filter(|&key| key != SEED);
        let (group_keys, swept_keys) = axes.partition(|key| GROUP_KEYS.contains(key));
        Ok(Self {
            of: chosen(of, bounds.chain(measures).collect())?,
            with: chosen(with, vec![Quantity::TestError, Quantity::Gap])?,
            layout: Layout::of(results, &[]),
            results,
            spec,
            group_keys,
            swept_keys,
        })
    }

    /// `rows_of` gives the rows of one number within one group.
    fn table(&self, meaning: &str, rows_of: impl Fn(&[&Entry], Quantity) -> Vec<Row>) -> Result<Table, String> {
        let mut rows = Vec::new();
        for group in groups(self.results, &self.group_keys) {
            for &quantity in &self.of {
                rows.extend(rows_of(&group, quantity));
            }
        }
        let numbers: Vec<String> = self.of.iter().copied().map(columns::heading).collect();
        let rows = columns::chosen(rows, self.results, self.spec, &numbers)?;

        let is_shown = |kind: &Kind| self.of.iter().chain(&self.with).any(|quantity| quantity.kind() == Some(*kind));
        let shown: Vec<Kind> = self.layout.kinds.iter().copied().filter(is_shown).collect();
        let meaning = format!("{meaning} {}", notes::INTERVALS);
        Table::new(rows, meaning, &shown, self.results, self.spec).without_repeats()
    }

    /// The cells that name a group and a number.
    fn start_of_row(&self, group: &[&Entry], quantity: Quantity) -> Row {
        let mut row = settings(self.results, &self.spec.names, &self.group_keys, group.first().copied());
        let number = columns::shown(&columns::heading(quantity), &self.layout.kinds, &self.spec.names);
        row.push((NUMBER.to_owned(), Cell::Plain(number.into())));
        row
    }

    fn over_all_runs(&self, group: &[&Entry], quantity: Quantity) -> Row {
        let records = records_with(quantity, group);
        let mut row = self.start_of_row(group, quantity);
        row.push(("runs".to_owned(), Cell::Runs { finished: records.len(), declared: group.len() }));
        row.extend(self.layout.caveat(&records));
        for &other in &self.with {
            row.push(tau_cell(other, Ranking::new(group, [quantity, other]).tau()));
        }
        row
    }

    fn by_setting(&self, group: &[&Entry], quantity: Quantity) -> Vec<Row> {
        let against = |&other: &Quantity| lines(Ranking::new(group, [quantity, other]).granulated(&self.swept_keys));
        let mut rows: Vec<Row> = Vec::new();
        for (other, lines) in self.with.iter().zip(self.with.iter().map(against)) {
            for (index, Line { name, tau, groups, left_out }) in lines.into_iter().enumerate() {
                // The settings and their groups are the same for each of `with`.
                if index == rows.len() {
                    let mut row = self.start_of_row(group, quantity);
                    row.push((SETTING.to_owned(), Cell::Plain(self.spec.names.of(&name).unwrap_or(&name).into())));
                    row.push(("groups".to_owned(), Cell::Plain(groups.into())));
                    row.extend(self.layout.caveat(&records_with(quantity, group)));
                    rows.push(row);
                }
                rows[index].push(tau_cell(*other, tau));
                rows[index].push((format!("left out for {}", columns::heading(*other)), Cell::Plain(left_out.into())));
            }
        }
        rows
    }
}

/// One figure of a granulated τ. The mean and the worst have no groups of their own.
struct Line {
    name: String,
    tau: Option<Tau>,
    groups: Option<usize>,
    left_out: Option<usize>,
}

fn lines(granulated: Granulated) -> Vec<Line> {
    let mut lines = Vec::new();
    for setting in granulated.settings {
        let (groups, left_out) = (Some(setting.groups), Some(setting.left_out));
        lines.push(Line { name: setting.key, tau: setting.tau, groups, left_out });
    }
    for (name, tau) in [("mean", granulated.mean), ("worst", granulated.worst)] {
        lines.push(Line { name: name.to_owned(), tau, groups: None, left_out: None });
    }
    lines
}

fn records_with<'a>(quantity: Quantity, group: &[&'a Entry]) -> Vec<&'a Record> {
    group.iter().filter_map(|entry| entry.record()).filter(|record| quantity.of(record).is_some()).collect()
}

fn tau_cell(other: Quantity, tau: Option<Tau>) -> (String, Cell) {
    (format!("{TAU_WITH}{}", columns::heading(other)), Cell::Tau(tau))
}
