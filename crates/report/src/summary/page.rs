//! One run's guarantee in plain words, on one sheet, for somebody who was not there.

use std::collections::BTreeMap;
use std::path::Path;

use nonvac_bounds::{Certificate, Kind, Subject};
use nonvac_core::Warning;
use nonvac_experiment::{Confusion, IN_MEMORY, Record, shell_word};

use super::classes::ClassBounds;
use super::reading::{Bounds, Detail};
use super::{certificates, opening, terms};
use crate::caveats::encoders;
use crate::html::{Block, Page};
use crate::table::Best;
use crate::wording::{GROUPS_MEAN, count, warning, withheld};
use crate::yardstick::Yardstick;

/// More would not fit the sheet.
const MOST_CLASSES: usize = 12;
const MOST_NOTES: usize = 3;

const NOT_PICKED: &str = "The bounds hold only if this result was not picked from several by looking at their bounds.";

/// What a page says beside the bounds.
pub struct Facts<'a> {
    /// The names of the classes, in the order of their numbers.
    pub classes: &'a [String],
    /// The error of always guessing the commonest one.
    pub commonest_class_error: Option<f64>,
    /// On rows that a net has not seen.
    pub confusion: Option<&'a Confusion>,
    /// The doubts about the data.
    pub warnings: Vec<Warning>,
    /// What nobody may miss, such as why some bounds are withheld.
    pub alarms: Vec<String>,
    /// What the model is.
    pub model: Vec<String>,
    /// What the bounds assume, beyond what every bound does.
    pub assumptions: Vec<String>,
    /// Names and values that identify the result, and say how to check it.
    pub checks: Vec<(&'static str, String)>,
}

/// For the certificates of a model that nonvac did not train. `run` is the run that they were measured in, if any.
pub fn of_certificates(certificates: &BTreeMap<Kind, Certificate>, mut facts: Facts, run: Option<&Record>) -> Page {
    facts.alarms.extend(run.into_iter().flat_map(withheld));
    facts.assumptions.extend(encoders(run));
    let bounds = Bounds::apart_from_a_run(certificates, facts.commonest_class_error);
    facts.model.extend(bounds.subjects().iter().map(|net| format!("The {} is {}.", net.title(), net.meaning())));
    facts.assumptions.splice(..0, terms::common_assumptions(bounds));
    page(bounds, facts, NOT_PICKED)
}

/// `run_dir` is where its reader has the run. The page names no folder above the current one.
pub fn of_run(record: &Record, run_dir: Option<&Path>) -> Page {
    of_record(record.clone(), run_dir, NOT_PICKED, Vec::new())
}

/// The same for the best run of an experiment, whose bound pays for the choice.
pub fn of_best(best: Best, run_dir: &Path) -> Page {
    of_record(best.record, Some(run_dir), &best.choice, best.other_data)
}

fn of_record(mut record: Record, run_dir: Option<&Path>, choice: &str, other_data: Vec<String>) -> Page {
    let command = verify_command(&record, run_dir.filter(|folder| folder.is_relative()));
    record.config.data.source = file_name(Path::new(&record.config.data.source));
    let mut model = opening::what_was_done(&record, &[]);
    let bounds = Bounds::of(&record, Detail::AllCertificates);
    model.extend(terms::nets(&record, bounds));
    let made_by = format!("nonvac {}, commit {}", record.provenance.version, record.provenance.commit);
    let facts = Facts {
        classes: &record.classes,
        commonest_class_error: record.commonest_class_error,
        confusion: record.confusion.as_ref(),
        warnings: record.typed_warnings(),
        alarms: [other_data, withheld(&record)].concat(),
        model: vec![model.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ")],
        assumptions: [terms::assumptions(&record, bounds), opening::claim(&record)].concat(),
        checks: vec![
            ("Run", format!("{}, made by {made_by}", record.id)),
            ("SHA-256 of the data's values", record.provenance.data_hash.clone()),
            ("To verify it", command),
        ],
    };
    page(bounds, facts, choice)
}

fn file_name(path: &Path) -> String {
    path.file_name().map_or(path, Path::new).display().to_string()
}

fn verify_command(record: &Record, run_dir: Option<&Path>) -> String {
    let data = &record.config.data;
    let folder = run_dir.map_or_else(|| format!("runs/{}", record.id), |folder| folder.display().to_string());
    if data.source == IN_MEMORY {
        let groups = if data.group.is_some() { ", groups=groups" } else { "" };
        return format!("nonvac.verify({folder:?}, X, y{groups}, replay=True)");
    }
    let own_data = data.is_own().then(|| Path::new(&data.source));
    let files = [("--data", own_data), ("--test", data.test.as_deref()), ("--unlabelled", data.unlabelled.as_deref())];
    let option = |(flag, path): (&str, Option<&Path>)| Some(format!(" {flag} {}", shell_word(&file_name(path?))));
    format!(
        "nonvac verify {} --replay{}",
        shell_word(&folder),
        files.into_iter().filter_map(option).collect::<String>()
    )
}

/// `choice` says whether the result may have been picked from several.
fn page(bounds: Bounds, facts: Facts, choice: &str) -> Page {
    let mut blocks: Vec<Block> = facts.alarms.into_iter().map(Block::Alarm).collect();
    if bounds.certificates.is_empty() {
        blocks.push(Block::Text("Nothing is guaranteed of this model's error.".to_owned()));
        blocks.extend(facts.model.into_iter().map(Block::Text));
        return Page { title: "No certificate", blocks };
    }
    let mut headline = certificates::headline(bounds).into_iter();
    blocks.extend([Block::Heading("What is guaranteed")].into_iter().chain(headline.next().map(Block::Lead)));
    let mut beside: Vec<String> = headline.collect();
    if bounds.yardstick == Yardstick::Classes {
        beside.extend(facts.commonest_class_error.map(certificates::always_guessing));
    }
    beside.push("The true error is the share of new cases that get the wrong class.".to_owned());
    blocks.push(Block::Text(beside.join(" ")));
    blocks.push(Block::Table(certificates::grid(bounds, None)));
    blocks.extend(facts.model.into_iter().map(Block::Text));
    blocks.extend(terms::unsure_rows_of(bounds).filter(|_| bounds.shown(Kind::Twin).is_some()).map(Block::Text));

    let mut tables = Vec::new();
    if let Some(ClassBounds { before, grid, after }) = ClassBounds::new(bounds, facts.classes, MOST_CLASSES) {
        tables.push(
            [Block::Heading("Each class"), Block::Text(before), Block::Table(grid), Block::Text(after.join(" "))]
                .into(),
        );
    } else {
        tables.push(vec![Block::Heading("Each class"), Block::Text("No bound covers a class by itself.".to_owned())]);
    }
    tables.push(confusion(bounds, facts.confusion, facts.classes));
    blocks.push(Block::SideBySide(tables));

    let independence = match bounds.has_groups() {
        true => GROUPS_MEAN,
        false => "Rows are independent draws from one distribution. Several rows from one person or source are not.",
    };
    let always = [
        independence,
        "New cases come from the same distribution as these. No bound covers drift in time or another population.",
        choice,
    ];
    blocks.push(Block::Heading("What it assumes"));
    blocks.push(Block::List(always.map(str::to_owned).into_iter().chain(facts.assumptions).collect()));

    let notes = facts.warnings;
    let more = (notes.len() > MOST_NOTES)
        .then(|| format!("The record has {}.", count(notes.len() - MOST_NOTES, "more warning")));
    let none = notes.is_empty().then(|| "None.".to_owned());
    blocks.push(Block::Heading("Warnings"));
    blocks.push(Block::List(notes.iter().take(MOST_NOTES).map(warning).chain(more).chain(none).collect()));
    blocks.push(Block::Heading("How to check it"));
    blocks.extend(facts.checks.into_iter().map(|(name, value)| Block::Code(name, value)));
    Page { title: "Certificate of a classifier's error", blocks }
}

fn confusion(bounds: Bounds, confusion: Option<&Confusion>, classes: &[String]) -> Vec<Block> {
    let heading = Block::Heading("What was predicted");
    let Some(Confusion { net, on_test_set, cells, .. }) = confusion else {
        return vec![
            heading,
            Block::Text("This run has no stored predictions for rows that a net has not seen.".to_owned()),
        ];
    };
    let net = if *net == Subject::Net { bounds.own_net } else { *net }.title();
    let rows = format!(
        "{} {} rows",
        cells.iter().map(|cell| cell.2).sum::<u64>(),
        if *on_test_set { "test" } else { "held-out" }
    );
    let name = |class: Option<u32>| {
        class.and_then(|class| classes.get(class as usize)).map_or("none".to_owned(), String::clone)
    };
    if classes.len() > MOST_CLASSES {
        let mut mistakes: Vec<_> = cells.iter().filter(|cell| cell.1 != Some(cell.0)).collect();
        mistakes.sort_by_key(|cell| std::cmp::Reverse(cell.2));
        let lines = mistakes
            .into_iter()
            .take(MOST_CLASSES)
            .map(|cell| vec![name(Some(cell.0)), name(cell.1), cell.2.to_string()]);
        let grid = [["true class", "predicted", "rows"].map(str::to_owned).into()].into_iter().chain(lines).collect();
        return vec![
            heading,
            Block::Text(format!("The {net}'s commonest mistakes on {rows}, which it has not seen:")),
            Block::Table(grid),
        ];
    }
    let has_ties = cells.iter().any(|cell| cell.1.is_none());
    let predictions: Vec<Option<u32>> = (0..classes.len() as u32).map(Some).chain(has_ties.then_some(None)).collect();
    let line = |label: u32| {
        let rows_of = |&class: &Option<u32>| {
            cells.iter().find(|cell| (cell.0, cell.1) == (label, class)).map_or(0, |cell| cell.2)
        };
        [name(Some(label))].into_iter().chain(predictions.iter().map(|class| rows_of(class).to_string())).collect()
    };
    let top = ["true class".to_owned()].into_iter().chain(predictions.iter().copied().map(name)).collect();
    let words = format!("The {net} on {rows}, which it has not seen. Each column is a predicted class:");
    vec![
        heading,
        Block::Text(words),
        Block::Table([top].into_iter().chain((0..classes.len() as u32).map(line)).collect()),
    ]
}
