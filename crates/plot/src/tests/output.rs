//! The files: figures and the report.

use std::fs;

use nonvac_bounds::Kind;
use nonvac_experiment::{Run, State};

use super::{Sweep, by_seed, made_up};
use crate::{PlotError, draw_figures, write_report};

const HOSTILE: &str = "</text></svg><script>alert(1)</script><img src=x onerror=\"a\">'&amp;]]>\u{1b}\u{202e}\u{ffff}";

fn report(sweep: &Sweep) -> String {
    let path = write_report(&sweep.experiment, &sweep.results, sweep.folder.path()).unwrap();
    assert_eq!(path, sweep.folder.path().join("sweep.html"));
    fs::read_to_string(path).unwrap()
}

fn draw(sweep: &Sweep) -> Result<Vec<Vec<u8>>, PlotError> {
    let paths = draw_figures(&sweep.experiment, &sweep.results, &sweep.folder.path().join("new/folder"))?;
    Ok(paths.into_iter().map(|path| fs::read(path).unwrap()).collect())
}

#[test]
fn the_same_results_give_the_same_bytes_and_other_results_do_not() {
    let [first, second] = [(); 2].map(|()| Sweep::new("model.width = [50, 100]\ntrain.seed = [0, 1]", by_seed));
    let files = draw(&first).unwrap();
    assert!(files[0].starts_with(b"<svg ") && files[1].starts_with(b"\x89PNG"));
    assert!(files == draw(&second).unwrap() && report(&first) == report(&second));
    let other = draw(&Sweep::new("model.width = [50, 100]\ntrain.seed = [0, 2]", by_seed)).unwrap();
    assert!(files[0] != other[0] && files[1] != other[1]);
}

#[test]
fn with_no_finished_run_there_is_a_report_but_no_figure() {
    let sweep = Sweep::new("model.width = [50, 100]", |_| State::ToDo);
    assert!(matches!(draw(&sweep), Err(PlotError::NothingFinished { .. })));
    assert!(report(&sweep).contains("Finished: 0 of 2 runs."));
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let sweep = Sweep::new("", by_seed);
    fs::write(sweep.folder.path().join("new"), "a file").unwrap();
    assert!(draw(&sweep).unwrap_err().to_string().contains("sweep.svg"));
}

#[test]
fn a_report_has_each_bound_with_its_terms_curves_and_provenance() {
    let sweep = Sweep::new("", by_seed);
    let page = report(&sweep);
    let (run, record) = sweep.results.finished().next().unwrap();
    for kind in Kind::shown().filter(|kind| kind.facts().by_default) {
        let shown = page.split(&format!("<h3>{kind} ")).nth(1).unwrap()[..5].parse::<f64>().unwrap();
        assert!((0.0..0.001).contains(&(shown - record.certificates[&kind].bound)), "{kind}");
    }
    for part in
        ["KL term", "assumes\u{a0}⋆", "about the prefix net", "Training loss", "● the prior", &run.id, &run.facts.hash]
    {
        assert!(page.contains(part), "{part}");
    }
    assert_eq!(page.matches("<svg ").count(), 3);
    assert!(!page.contains("src=") && !page.contains("url(") && !page.replace("href=\"#", "").contains("href"));
}

#[test]
fn a_sweep_too_large_for_a_default_figure_still_gets_a_report() {
    let axis = "[1, 2, 3, 4, 5, 6, 7]";
    let toml = format!("model.width = {axis}\nmodel.beta = {axis}\ntrain.batch_size = {axis}");
    let page = report(&Sweep::new(&toml, by_seed));
    assert!(page.contains("There is no default figure") && page.contains("the first 300 of 343 settings"));
    assert_eq!(page.matches("<details").count(), 300);
}

#[test]
fn hostile_text_stays_text() {
    let title = serde_json::json!(HOSTILE);
    let toml = format!(
        "data.source = ['<script>.csv', 'mnist']\ndata.label = ['<img src=x>', 'y']\ntrain.seed = [0, 1]\n\
         [[figure]]\nname = 'a'\nx = 'data.source'\npanels = ['data.label']\ntitle = {title}"
    );
    let sweep = Sweep::new(&toml, |run: &Run| {
        let mut record = made_up::record(run, 0.1);
        record.warnings.push(HOSTILE.to_owned());
        record.provenance.device = HOSTILE.to_owned();
        if run.config.train.seed == 0 { State::Finished(Box::new(record)) } else { State::Failed(HOSTILE.to_owned()) }
    });
    let svg = String::from_utf8(draw(&sweep).unwrap().remove(0)).unwrap();
    let page = report(&sweep);
    for text in [&svg, &page] {
        assert!(text.contains("&lt;script&gt;.csv") && text.contains("&lt;/text&gt;&lt;/svg&gt;"));
        for raw in ["<script", "<img", "onerror=\"", "]]>", "\u{1b}", "\u{202e}", "\u{ffff}"] {
            assert!(!text.contains(raw), "{raw}");
        }
    }
    assert!(page.contains("failed: &lt;/text&gt;") && page.contains("<td>&lt;/text&gt;") && page.contains("&amp;amp;"));
}
