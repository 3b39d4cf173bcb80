//! The files: figures and the report.

use std::fs;

use nonvac_bounds::Kind;
use nonvac_experiment::{Run, State};

use super::{Fixture, by_seed, made_up};
use crate::{PlotError, draw_figures, write_report};

const HOSTILE: &str = "</text></svg><script>alert(1)</script><img src=x onerror=\"a\">'&amp;]]>\u{1b}\u{202e}\u{ffff}";

fn report(fixture: &Fixture) -> String {
    let path = write_report(&fixture.experiment, &fixture.results, fixture.folder.path()).unwrap();
    assert_eq!(path, fixture.folder.path().join("sweep.html"));
    fs::read_to_string(path).unwrap()
}

fn draw(fixture: &Fixture) -> Result<Vec<Vec<u8>>, PlotError> {
    let paths = draw_figures(&fixture.experiment, &fixture.results, &fixture.folder.path().join("new/folder"))?;
    Ok(paths.into_iter().map(|path| fs::read(path).unwrap()).collect())
}

#[test]
fn the_same_results_give_the_same_bytes_and_other_results_do_not() {
    let [first, second] = [(); 2].map(|()| Fixture::new("model.width = [50, 100]\ntrain.seed = [0, 1]", by_seed));
    let files = draw(&first).unwrap();
    assert!(files[0].starts_with(b"<svg ") && files[1].starts_with(b"\x89PNG") && files[2].starts_with(b"%PDF-1.5"));
    assert!(files == draw(&second).unwrap() && report(&first) == report(&second));
    let other = draw(&Fixture::new("model.width = [50, 100]\ntrain.seed = [0, 2]", by_seed)).unwrap();
    assert!(files[0] != other[0] && files[1] != other[1] && files[2] != other[2]);
}

#[test]
fn with_no_finished_run_there_is_a_report_but_no_figure() {
    let fixture = Fixture::new("model.width = [50, 100]", |_| State::ToDo);
    assert!(matches!(draw(&fixture), Err(PlotError::NothingFinished { .. })));
    assert!(report(&fixture).contains("Finished: 0 of 2 runs."));
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let fixture = Fixture::new("", by_seed);
    fs::write(fixture.folder.path().join("new"), "a file").unwrap();
    assert!(draw(&fixture).unwrap_err().to_string().contains("sweep.svg"));
}

#[test]
fn a_report_has_each_bound_with_its_terms_curves_and_provenance() {
    let fixture = Fixture::new("", by_seed);
    let page = report(&fixture);
    let (run, record) = fixture.results.finished().next().unwrap();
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
    let page = report(&Fixture::new(&toml, by_seed));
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
    let fixture = Fixture::new(&toml, |run: &Run| {
        let mut record = made_up::record(run, 0.1);
        record.warnings.push(HOSTILE.to_owned());
        record.provenance.device = HOSTILE.to_owned();
        if run.config.train.seed == 0 { State::Finished(Box::new(record)) } else { State::Failed(HOSTILE.to_owned()) }
    });
    let svg = String::from_utf8(draw(&fixture).unwrap().remove(0)).unwrap();
    let page = report(&fixture);
    for text in [&svg, &page] {
        assert!(text.contains("&lt;script&gt;.csv") && text.contains("&lt;/text&gt;&lt;/svg&gt;"));
        for raw in ["<script", "<img", "onerror=\"", "]]>", "\u{1b}", "\u{202e}", "\u{ffff}"] {
            assert!(!text.contains(raw), "{raw}");
        }
    }
    assert!(page.contains("failed: &lt;/text&gt;") && page.contains("<td>&lt;/text&gt;") && page.contains("&amp;amp;"));
}

#[test]
fn the_reason_for_withholding_leads_the_figure_and_the_report() {
    let fixture = Fixture::new("data.source = ['mnist', 'a.csv']", |run: &Run| {
        let mut record = made_up::record(run, 0.1);
        if run.config.data.source != "mnist" {
            record.withhold_all("rows repeat");
        }
        State::Finished(Box::new(record))
    });
    let warning = "On a.csv: WITHHELD";
    assert!(String::from_utf8(draw(&fixture).unwrap().remove(0)).unwrap().contains(warning));
    let page = report(&fixture);
    assert!(page.split("<nav>").next().unwrap().contains(warning));
}
