//! One page about a whole experiment.

use std::collections::{BTreeMap, HashSet};

use nonvac_experiment::{Config, Entry, Provenance, Record, Results, State};

use super::markup::{Html, PREAMBLE, Picture};
use super::setting::{self, Curve};
use crate::caveats::{other_data, withheld_bounds};
use crate::dimension::Dimension;
use crate::labels::{self, setting_name};
use crate::table::Table;
use crate::wording::count;

const MOST_PROBLEMS: usize = 200;

const STYLE: &str = concat!("<style>\n", include_str!("style.css"), "</style>\n");

const NAVIGATION: &str = "<nav><a href=\"#figures\">Figures</a><a href=\"#tables\">Tables</a>\
    <a href=\"#settings\">Breakdowns and curves</a><a href=\"#provenance\">Provenance</a></nav>\n";

/// The page about the experiment `name`. Its caller does the drawing: `figures` are the experiment's, or why it has
/// no default figure, and `draw_curves` draws the training of one setting's runs.
pub fn experiment_page<E>(
    name: &str,
    results: &Results,
    figures: Result<Vec<Picture>, String>,
    draw_curves: impl Fn(&[&Record]) -> Result<Vec<Curve>, E>,
) -> Result<String, E> {
    let mut html = Html::default();
    html.markup(PREAMBLE)
        .markup(STYLE)
        .element("title", format!("{name}: nonvac report"))
        .markup("\n</head>\n<body>\n");
    let (finished, declared) = (results.finished().count(), results.entries().len());
    html.element("h1", name);
    html.element("p", format!("Upper bounds on the true error. Finished: {finished} of {}.", count(declared, "run")));
    let withheld = withheld_bounds(results.finished().map(|(_, record)| record));
    for warning in other_data(results).into_iter().chain(withheld) {
        html.markup("<p class=\"problem\" role=\"alert\">").element("strong", warning).markup("</p>\n");
    }
    html.markup(NAVIGATION);
    problems(&mut html, results);

    html.markup("<h2 id=\"figures\">Figures</h2>\n");
    match figures {
        Ok(pictures) => {
            for picture in &pictures {
                html.picture(picture);
            }
        }
        Err(problem) => {
            html.element("p", format!("There is no default figure: {problem}."));
        }
    }
    html.markup("<h2 id=\"tables\">Tables</h2>\n");
    tables(&mut html, results);
    html.markup("<h2 id=\"settings\">Breakdowns and curves</h2>\n");
    setting::all(&mut html, results, draw_curves)?;
    html.markup("<h2 id=\"provenance\">Provenance</h2>\n");
    provenance(&mut html, results);
    html.markup("</body>\n</html>\n");
    Ok(html.finish())
}

fn problems(html: &mut Html, results: &Results) {
    let failure = |entry: &Entry| match &entry.state {
        State::Failed(reason) => Some(format!("{} {} failed: {reason}", entry.run.id, results.label(&entry.run))),
        _ => None,
    };
    let failures = results.entries().iter().filter_map(failure);
    let problems: Vec<String> = failures.chain(results.damaged().map(str::to_owned)).collect();
    if !problems.is_empty() {
        html.markup("<details class=\"problem\">");
        html.element("summary", format!("Left out: {}", count(problems.len(), "failed or unreadable run")));
        let more = (problems.len() > MOST_PROBLEMS).then(|| "`nonvac status` lists the rest.".to_owned());
        html.notes(problems.into_iter().take(MOST_PROBLEMS).chain(more)).markup("</details>\n");
    }
}

fn tables(html: &mut Html, results: &Results) {
    let best = (results.entries().len() > 1).then(|| ("Best runs", Table::best(results, None)));
    let mut said = HashSet::new();
    for (heading, table) in best.into_iter().chain([("Means over seeds", Table::means(results))]) {
        let headings = table.columns.iter().map(|column| setting_name(column));
        html.element("h3", heading).table(headings, &table.rows);
        html.notes(table.notes.into_iter().filter(|note| said.insert(note.clone())));
    }
}

fn provenance(html: &mut Html, results: &Results) {
    let mut runs: BTreeMap<[&str; 5], usize> = BTreeMap::new();
    for (_, record) in results.finished() {
        let Provenance { version, commit, backend, device, data_hash } = &record.provenance;
        *runs.entry([version, commit, backend, device, data_hash]).or_default() += 1;
    }
    let rows = runs.into_iter().map(|(made_by, runs)| [runs.to_string()].into_iter().chain(made_by.map(str::to_owned)));
    html.table(["runs", "version", "commit", "backend", "device", "data hash"], rows);

    html.element("h3", "Settings").markup("<dl>");
    let entries: Vec<&Entry> = results.entries().iter().collect();
    for key in Config::keys() {
        let values = Dimension::new(key, &entries).values;
        if values.iter().any(|value| !value.is_null()) {
            let separator = if values[0].is_array() { "; " } else { ", " };
            let shown = labels::without_folders(key, &values).join(separator);
            html.markup("<div>").element("dt", key).element("dd", shown).markup("</div>");
        }
    }
    html.markup("</dl>\n");
}
