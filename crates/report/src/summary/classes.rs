//! The bounds and errors of each class, since a small bound can hide a rare class that is never right.

use nonvac_bounds::{Certificate, Kind, round_up};
use nonvac_experiment::{ClassErrors, Record, one_line};

use super::reading::Bounds;
use crate::wording::{self, aligned};

/// More would bury the rest of the summary. The record has them all.
const MOST_CLASSES: usize = 30;

fn with_classes<'a>(bounds: Bounds<'a>) -> impl Iterator<Item = (Kind, &'a Certificate)> {
    bounds.in_order().filter(|(_, certificate)| !certificate.by_class.is_empty())
}

/// `names` in their order, or only the `most` that `badness` finds worst. Also the number left out.
fn worst<T>(mut names: Vec<T>, most: usize, badness: impl Fn(&T) -> f64) -> (Vec<T>, usize) {
    let hidden = names.len().saturating_sub(most);
    if hidden > 0 {
        names.sort_by(|a, b| badness(b).total_cmp(&badness(a)));
        names.truncate(most);
    }
    (names, hidden)
}

/// The bounds by class, as words and a table whose first row is its heading.
pub(super) struct ClassBounds {
    pub before: String,
    pub grid: Vec<Vec<String>>,
    pub after: Vec<String>,
}

impl ClassBounds {
    pub fn new(bounds: Bounds, classes: &[String], most: usize) -> Option<Self> {
        let (_, first) = with_classes(bounds).next()?;
        let (shown, hidden) = worst(classes.iter().collect(), most, |name| first.by_class[*name]);
        let heading = ["class".to_owned()].into_iter().chain(with_classes(bounds).map(|(kind, _)| kind.to_string()));
        let row = |name: &String| {
            let each = with_classes(bounds).map(|(_, certificate)| round_up(certificate.by_class[name], 3));
            [one_line(name)].into_iter().chain(each).collect()
        };
        let before = format!(
            "Bounds on the error within each class. Those of a column hold together with {} confidence, as a statement \
             apart from the overall bound:",
            wording::confidence(first.confidence)
        );
        let meaning = match classes {
            _ if bounds.has_groups() => Some(
                "Each is about a new group that has a row of that class, and is the share of those rows that are wrong."
                    .to_owned(),
            ),
            [a, b] => Some(sensitivity(bounds, first, [a, b])),
            _ => None,
        };
        let rest = (hidden > 0).then(|| format!("{hidden} more classes have lower bounds, in by_class."));
        let grid = [heading.collect()].into_iter().chain(shown.into_iter().map(row)).collect();
        Some(Self { before, grid, after: rest.into_iter().chain(meaning).collect() })
    }
}

/// The positive class is one that is named so, or else the rarer.
fn sensitivity(bounds: Bounds, certificate: &Certificate, mut classes: [&String; 2]) -> String {
    classes.sort_by_key(|name| {
        let is_named_positive = ["1", "true", "yes", "positive"].iter().any(|word| name.eq_ignore_ascii_case(word));
        (!is_named_positive, certificate.slack(Some(name)).map_or(0, |slack| slack.counted_on))
    });
    let [sensitivity, specificity] =
        classes.map(|name| 1.0 - round_up(certificate.by_class[name].min(1.0), 3).parse::<f64>().unwrap_or(1.0));
    format!(
        "With {:?} as the positive class, the {}'s sensitivity is at least {sensitivity:.3}, and its specificity at \
         least {specificity:.3}.",
        classes[0],
        bounds.subject(certificate).title()
    )
}

pub(super) fn bounds(bounds: Bounds, classes: &[String]) -> Vec<String> {
    let Some(ClassBounds { before, grid, after }) = ClassBounds::new(bounds, classes, MOST_CLASSES) else {
        return Vec::new();
    };
    let rows = aligned(&grid).into_iter().map(|row| format!("  {row}"));
    [before].into_iter().chain(rows).chain(after).collect()
}

pub(super) fn errors(record: &Record) -> Vec<String> {
    let rate = |(_, errors): &(&String, &ClassErrors)| errors.scout_errors as f64 / errors.held_out.max(1) as f64;
    let (classes, hidden) = worst(record.classes.iter().zip(&record.class_errors).collect(), MOST_CLASSES, rate);
    if classes.is_empty() {
        return Vec::new();
    }
    let has_test = record.test_error.is_some();
    let share = |errors: u64, rows: u64| match rows {
        0 => "no rows".to_owned(),
        _ => {
            let mark = if errors == rows { ", never right" } else { "" };
            format!("{:.3} ({errors} of {rows}{mark})", errors as f64 / rows as f64)
        }
    };
    let row = |(name, errors): (&String, &ClassErrors)| {
        let test = if has_test { share(errors.test_errors, errors.test_rows) } else { String::new() };
        [format!("  {}", one_line(name)), share(errors.scout_errors, errors.held_out), test]
    };
    let on_test = if has_test { format!("{}, on test rows", record.config.own_net().title()) } else { String::new() };
    let heading = ["  class".to_owned(), "scout, on held-out rows".to_owned(), on_test];
    let rows: Vec<_> = [heading].into_iter().chain(classes.into_iter().map(row)).collect();
    let rest = (hidden > 0).then(|| format!("  and {hidden} more with lower errors, in the record"));
    let pooled = if record.config.data.group.is_some() { ", over the rows of all groups together" } else { "" };
    [format!("Errors by class{pooled}:")].into_iter().chain(aligned(&rows)).chain(rest).collect()
}

/// How many more rows or groups would help the headline and its loosest class, where few of them make those loose.
pub(super) fn lack_of_rows(bounds: Bounds) -> Vec<String> {
    let Some((kind, certificate)) = bounds.in_order().next() else { return Vec::new() };
    let draws = format!("{} {}", if kind == Kind::Test { "test" } else { "held-out" }, bounds.draws());
    let loose =
        |class: Option<&str>, bound: f64| certificate.slack(class).filter(|slack| slack.size > (bound / 5.0).max(0.03));
    let overall = loose(None, certificate.bound).map(|slack| (format!("The {kind} bound"), String::new(), slack));
    let of_classes = certificate.by_class.iter().filter_map(|(name, &bound)| Some((name, loose(Some(name), bound)?)));
    let loosest = of_classes.max_by(|a, b| a.1.size.total_cmp(&b.1.size));
    let loosest =
        loosest.map(|(name, slack)| (format!("The {kind} bound for {name:?}"), " of that class".to_owned(), slack));
    let words = |(what, whose, slack): (String, String, nonvac_bounds::Slack)| {
        format!(
            "{what} is {:.3} above the error that was counted, because it rests on {} {draws}{whose}. About {} would \
             halve that.",
            slack.size, slack.counted_on, slack.halved_by
        )
    };
    overall.into_iter().chain(loosest).map(words).collect()
}
