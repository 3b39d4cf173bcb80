//! The committed figures and page agree with the committed results, and the check notices when they do not.

#[path = "../../plot/src/tests/made_up.rs"]
mod made_up;

use std::collections::BTreeSet;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use nonvac_bounds::Kind;
use nonvac_data::Named;
use nonvac_experiment::{Experiment, Quantity, Record, Run, State, Store};
use tempfile::TempDir;

use crate::pages::{README, RESULTS};
use crate::published::Comparison;
use crate::repository::{ACTIVATIONS, Repository, files_in, read_text, root};
use crate::{pages, regenerate};

/// An SVG's text, or a PNG's width and pixels, which do not depend on the compressor's version.
fn content(path: &Path) -> Option<(u32, Vec<u8>)> {
    if path.extension()? == "svg" {
        return Some((0, read_text(path).ok()?.into_bytes()));
    }
    let mut decoder = png::Decoder::new(Cursor::new(fs::read(path).ok()?));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    Some((reader.next_frame(&mut pixels).ok()?.width, pixels))
}

/// The files that are missing, left over, or not what the results give.
fn stale_files(root: &Path) -> Vec<String> {
    let repository = Repository::read(root).unwrap();
    let fresh = TempDir::new().unwrap();
    let paths =
        [repository.draw(fresh.path()).unwrap(), files_in(&repository.path("figures"), &["svg", "png"]).unwrap()];
    let names: BTreeSet<_> =
        paths.iter().flatten().map(|path| path.file_name().unwrap().display().to_string()).collect();
    let differs = |name: &String| content(&fresh.path().join(name)) != content(&repository.path("figures").join(name));
    let pages = pages::regenerated(&repository).unwrap().into_iter();
    let stale_pages = pages.filter(|(name, text)| *text != read_text(&repository.path(name)).unwrap());
    names.into_iter().filter(differs).chain(stale_pages.map(|(name, _)| name.to_owned())).collect()
}

fn results_page(root: &Path) -> String {
    let [(_, page), ..] = pages::regenerated(&Repository::read(root).unwrap()).unwrap();
    page
}

#[test]
fn the_committed_figures_and_page_match_the_committed_results() {
    let stale = stale_files(&root());
    assert!(stale.is_empty(), "{stale:?} do not match; run `cargo run --release -p nonvac-results`");
}

#[test]
fn the_experiments_declare_the_papers_grids_and_share_its_runs() {
    let repository = Repository::read(&root()).unwrap();
    let ids = |name: &str| -> BTreeSet<_> {
        repository.results(name).unwrap().entries().iter().map(|entry| &entry.run.id).collect()
    };
    // Six pairs and six widths, with five rates at ten seeds and three rates at five. Seeds may be added.
    assert!(ids("table-1").len() >= 6 * 6 * (5 * 10 + 3 * 5));
    let figures =
        repository.experiments.keys().filter(|name| name.starts_with("width") || name.starts_with("learning"));
    assert_eq!(figures.filter(|name| ids(name).is_subset(&ids("table-1"))).count(), 12);
}

fn run(settings: &str) -> Run {
    let overrides: Vec<String> = settings.split_whitespace().map(str::to_owned).collect();
    let experiment = Experiment::read(None, &overrides, &ACTIVATIONS).unwrap();
    experiment.plan(|_| Ok(Named::Mnist.facts())).unwrap().runs()[0].clone()
}

/// A copy of the repository's pages and of the experiments that they need, with fewer seeds and no results.
fn small_copy() -> TempDir {
    let copy = TempDir::new().unwrap();
    let experiments = [
        "table-1",
        "train-size",
        "random-labels",
        "tangent",
        "held-out",
        "depth",
        "convolution",
        "cifar10",
        "transfer",
        "authors-lag",
        "baselines",
        "along-training",
        "tangent-random-labels",
        "gentle",
        "stride-one",
        "ranking",
        "ranking-constant",
    ]
    .map(|name| format!("experiments/{name}.toml"));
    for file in experiments.iter().map(String::as_str).chain([RESULTS, README, "figures/published.csv"]) {
        let path = copy.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let text = read_text(&root().join(file)).unwrap().replace("[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]", "[0, 1, 2]");
        // Without results, only a named set can be planned.
        fs::write(path, text.replace("\"cifar10-dinov2.npz\"", "\"cifar10\"")).unwrap();
    }
    copy
}

fn export(root: &Path, records: &[Record]) {
    let lines: String = records.iter().map(|record| serde_json::to_string(record).unwrap() + "\n").collect();
    fs::write(root.join("figures/results.jsonl"), lines).unwrap();
}

#[test]
fn changed_results_and_stray_figures_are_noticed() {
    let copy = small_copy();
    let random = run("data.relabel=1 train.max_epochs=50");
    export(copy.path(), &[made_up::record(&random, 0.9)]);
    regenerate(&Repository::read(copy.path()).unwrap()).unwrap();
    assert!(read_text(&copy.path().join(RESULTS)).unwrap().contains("none claims better than chance"));
    fs::write(copy.path().join("figures/stray.svg"), "<svg/>").unwrap();
    assert_eq!(stale_files(copy.path()), ["stray.svg"]);

    export(copy.path(), &[made_up::record(&random, 0.8)]);
    assert_eq!(stale_files(copy.path()), ["random-labels.png", "random-labels.svg", "stray.svg", RESULTS]);
    assert!(results_page(copy.path()).contains("wrongly claims"));
}

#[test]
fn the_page_gives_means_medians_and_the_cells_that_differ() {
    let copy = small_copy();
    let record = |seed: usize| {
        let mut record = made_up::record(&run(&format!("model.width=200 train.seed={seed}")), [0.03, 0.04, 0.05][seed]);
        for (kind, bounds) in [(Kind::Full, [0.5; 3]), (Kind::Coupled, [0.3125; 3]), (Kind::Margin, [0.5, 0.125, 0.25])]
        {
            let mut edited = serde_json::json!(record.certificates[&kind]);
            edited["bound"] = bounds[seed].into();
            record.certificates.insert(kind, serde_json::from_value(edited).unwrap());
        }
        record
    };
    // These bounds do not follow from their evidence, so they would not pass through a results file.
    let mut repository = Repository::read(copy.path()).unwrap();
    for record in [0, 1, 2].map(record) {
        for (_, results) in repository.experiments.values_mut() {
            if let Some(position) = results.entries().iter().position(|entry| entry.run.id == record.id) {
                results.settle(position, State::Finished(Box::new(record.clone())));
            }
        }
    }
    let [(_, page), ..] = pages::regenerated(&repository).unwrap();
    let line = |start: &str| page.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{start}"));
    // Two experiments share these three runs, which must count once.
    line("| GELU, MNIST | 0.9 | 60000 | 200 | 0.01 | full | 3 | 0 | 0.5000 | 0.74");
    line("**3 of the 4 cells that were run match.**");
    assert!(line("| GELU, MNIST | 0.293 | 0.125 |").ends_with("| 0.250 | 200, 0.01 | 2 of 3 |"));
}

#[test]
fn a_lost_marker_is_an_error_and_no_text_is_lost() {
    let copy = small_copy();
    let path = copy.path().join(RESULTS);
    fs::write(&path, read_text(&path).unwrap().replacen("<!-- end -->", "", 1)).unwrap();
    assert!(pages::regenerated(&Repository::read(copy.path()).unwrap()).unwrap_err().to_string().contains("lacks"));
}

#[test]
fn a_match_is_two_deviations_and_a_hundredth_either_way() {
    let quantity = Quantity::Bound(Kind::Coupled);
    for (ours, matches) in [(0.789, true), (0.791, false), (0.731, true), (0.729, false)] {
        assert_eq!(
            Comparison { quantity, ours, mean: 0.76, deviation: 0.01, seeds: 1, lag: 0 }.matches(),
            matches,
            "{ours}"
        );
    }
}

#[test]
fn a_folder_of_runs_joins_the_results_once() {
    let copy = small_copy();
    let store = Store::create(copy.path().join("runs")).unwrap();
    // Both table-1 and train-size declare this run.
    store.finish(&made_up::record(&run("model.width=200"), 0.04), &[]).unwrap();
    let export = |folder: &str| Repository::read(copy.path()).unwrap().export_from(&copy.path().join(folder));
    assert_eq!([export("runs").unwrap(), export("runs").unwrap()], [1, 0]);
    let pages = pages::regenerated(&Repository::read(copy.path()).unwrap()).unwrap();
    let (_, cells) = pages.iter().find(|(name, _)| *name == pages::CELLS).unwrap();
    assert!(cells.contains("\"GELU, MNIST\",0.9,60000,200,0.01,test error,1,0,0.0400,"), "{cells}");
    assert!(export("absent").unwrap_err().to_string().contains("not a folder"));
}

#[test]
fn committed_runs_on_a_file_are_found_whatever_lies_at_its_path() {
    let clone = tempfile::tempdir().unwrap();
    let experiments = clone.path().join("experiments");
    fs::create_dir(&experiments).unwrap();
    for file in ["sweep.toml", "results.jsonl"] {
        fs::copy(root().join("tests/released/format-2").join(file), experiments.join(file)).unwrap();
    }
    let finished = || Repository::read(clone.path()).unwrap().results("sweep").unwrap().finished().count();
    assert_eq!(finished(), 2);
    fs::write(experiments.join("rows.npz"), "other content").unwrap();
    assert_eq!(finished(), 2);
}
