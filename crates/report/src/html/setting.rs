//! A folded section for each setting: what its bounds are made of, its curves, and its runs.

use std::collections::BTreeMap;

use nonvac_bounds::{Certificate, Kind, Subject, Term};
use nonvac_experiment::{Entry, Names, Record, Results, SEED};

use super::markup::{Html, Picture};
use crate::caveats::{authors_theorem, caveat, encoders, marked, stopped_short};
use crate::dimension::{Dimension, titles};
use crate::labels::setting_name;
use crate::wording::{self, count};

/// A heading, and the picture of one quantity by epoch.
pub type Curve = (&'static str, Picture);

/// Keeps the page at a few megabytes, whatever the sweep.
const MOST_SETTINGS: usize = 300;
const MOST_SEEDS: usize = 20;

pub(super) fn all<E>(
    html: &mut Html,
    results: &Results,
    draw_curves: impl Fn(&[&Record]) -> Result<Vec<Curve>, E>,
) -> Result<(), E> {
    let entries: Vec<&Entry> = results.entries().iter().collect();
    let keys = results.axes().iter().filter(|&key| key != SEED);
    let axes: Vec<Dimension> = keys.map(|key| Dimension::new(key, &entries)).collect();
    let kinds = results.kinds();
    let mut settings: BTreeMap<Vec<usize>, Vec<&Record>> = BTreeMap::new();
    for (entry, record) in entries.iter().filter_map(|entry| Some((entry, entry.record()?))) {
        settings.entry(axes.iter().map(|axis| axis.index_of(entry)).collect()).or_default().push(record);
    }

    html.element(
        "p",
        match settings.len() {
            0 => "No run has finished.",
            _ => "Each term's cost is what it adds to the terms above it, as a mean over the seeds.",
        },
    );
    if settings.len() > MOST_SETTINGS {
        html.element("p", format!("These are the first {MOST_SETTINGS} of {} settings.", settings.len()));
    }
    let title_of = titles(&axes, &Names::default());
    for (index, (values, records)) in settings.iter().take(MOST_SETTINGS).enumerate() {
        html.markup(if index == 0 { "<details open><summary>" } else { "<details><summary>" });
        html.text(if axes.is_empty() { "All runs".to_owned() } else { title_of(values) });
        html.markup(" ").element("small", format!("({})", count(records.len(), "seed")));
        if let Some(caveat) = caveat(records) {
            html.markup(" ").element("strong", caveat);
        }
        html.markup("</summary>\n");
        let curves = draw_curves(&records[..records.len().min(MOST_SEEDS)])?;
        section(html, &kinds, records, &curves);
        html.markup("</details>\n");
    }
    Ok(())
}

fn section(html: &mut Html, kinds: &[Kind], records: &[&Record], curves: &[Curve]) {
    let of_kind = |kind: Kind| records.iter().filter_map(|record| record.certificates.get(&kind)).collect::<Vec<_>>();
    let kinds: Vec<Kind> = kinds.iter().copied().filter(|&kind| !of_kind(kind).is_empty()).collect();
    html.markup("<div class=\"cards\">");
    for &kind in &kinds {
        breakdown(html, kind, &of_kind(kind));
    }
    let shown = &records[..records.len().min(MOST_SEEDS)];
    html.markup("</div>\n<div class=\"curves\">");
    for (name, picture) in curves {
        html.markup("<div>").element("h3", name).picture(picture).markup("</div>");
    }
    html.markup("</div>\n");
    runs(html, &kinds, shown);
    let mut assumptions: Vec<String> =
        kinds.iter().filter_map(|&kind| authors_theorem(kind, kind.name(), records.iter().copied())).collect();
    assumptions.extend(encoders(records.iter().copied()));
    if !assumptions.is_empty() {
        html.notes(assumptions);
    }
    if shown.len() < records.len() {
        html.notes([format!("The curves and this table show the first {MOST_SEEDS} seeds.")]);
    }
}

/// `certificates` is not empty.
fn breakdown(html: &mut Html, kind: Kind, certificates: &[&Certificate]) {
    let seeds = certificates.len() as f64;
    let bound = certificates.iter().map(|certificate| certificate.bound).sum::<f64>() / seeds;
    let mut costs: Vec<(Term, f64)> = Vec::new();
    for part in certificates.iter().flat_map(|certificate| &certificate.breakdown) {
        match costs.iter_mut().find(|(term, _)| *term == part.term) {
            Some((_, cost)) => *cost += part.cost / seeds,
            None => costs.push((part.term, part.cost / seeds)),
        }
    }

    let first = certificates[0];
    let star = if first.assumes_star() { ", assumes\u{a0}⋆" } else { "" };
    let subject = match first.certifies {
        Subject::Net => String::new(),
        other => format!(", about the {}", other.title()),
    };
    let each = if certificates.len() > 1 { " for each run" } else { "" };
    html.markup("<div>").element("h3", format!("{} {}", marked(kind.name(), Some(kind)), wording::bound(bound)));
    html.element("small", format!("{} confidence{each}{star}{subject}", wording::confidence(first.confidence)));
    html.markup("<div class=\"costs\">");
    let mut before = 0.0;
    for (term, cost) in costs {
        let percent = |part: f64| format!("{:.1}%", 100.0 * (part / bound).clamp(0.0, 1.0));
        html.element("span", term).element("span", format!("{cost:.3}"));
        html.markup("<i style=\"margin-left:").text(percent(before)).markup(";width:").text(percent(cost));
        html.markup("\"></i>");
        before += cost;
    }
    html.markup("</div>");
    let mut vacuous = certificates.iter().filter(|certificate| certificate.bound >= 1.0);
    if let Some(part) = vacuous.find_map(|certificate| certificate.largest_cost()) {
        html.element(
            "small",
            format!("Where it is vacuous, the largest part is {}. Its run's summary has advice.", part.term),
        );
    }
    html.markup("</div>\n");
}

fn runs(html: &mut Html, kinds: &[Kind], records: &[&Record]) {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "–".to_owned());
    let row = |record: &&Record| {
        let bound = |kind| or_dash(record.certificates.get(kind).map(|certificate| wording::bound(certificate.bound)));
        let rest = [
            or_dash(record.test_error.map(|error| format!("{error:.3}"))),
            format!("{:.3}", record.train_error),
            format!("{}{}", record.epochs, if stopped_short(record) { " (not converged)" } else { "" }),
            or_dash(record.prior_epoch.map(|epoch| epoch.to_string())),
            format!("{:.1}", record.seconds.values().fold(0.0, |sum, seconds| sum + seconds)),
            record.id.clone(),
        ];
        [record.config.train.seed.to_string()]
            .into_iter()
            .chain(kinds.iter().map(bound))
            .chain(rest)
            .collect::<Vec<_>>()
    };
    let rest = ["test error", "training error", "epochs", "prior's epoch", "seconds", "id"];
    let bounds: Vec<String> = kinds.iter().map(|&kind| marked(kind.name(), Some(kind))).collect();
    let headings = [setting_name(SEED)].into_iter().chain(bounds).chain(rest.map(str::to_owned));
    html.table(headings, records.iter().map(row));
}
