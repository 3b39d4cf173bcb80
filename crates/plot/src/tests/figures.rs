//! What a figure shows, and what it refuses.

use nonvac_bounds::Kind;
use nonvac_experiment::{Quantity, Run, State};

use super::{Fixture, by_seed, finished};
use crate::figure::Chart;
use crate::scene::{INK, Mark, Point};

const WIDTHS: &str = "model.width = [50, 100, 200, 400]\ntrain.seed = [0, 1, 2]\n";
const FIGURE: &str = "[[figure]]\nname = 'a'\nx = 'model.width'\n";

pub(super) fn words(chart: &Chart) -> Vec<String> {
    chart.scene().text_frames().into_iter().map(|(text, _)| text.to_owned()).collect()
}

pub(super) fn titles<'a>(chart: &'a Chart) -> Vec<&'a str> {
    chart.panels.iter().map(|panel| panel.title.as_str()).collect()
}

/// The lines that join test errors. The first dotted black line is the legend's.
pub(super) fn joins(chart: &Chart) -> usize {
    let is_dotted = |shape: &&Mark| matches!(shape, Mark::Line(_, pen) if pen.colour == INK && pen.dash.is_some());
    chart.scene().marks.iter().filter(is_dotted).count() - 1
}

/// The centres of the test error's markers, without the legend's.
pub(super) fn markers(chart: &Chart) -> Vec<Point> {
    let centre = |shape: Mark| if let Mark::Disc(at, _, INK) = shape { Some(at) } else { None };
    chart.scene().marks.into_iter().filter_map(centre).skip(1).collect()
}

/// The middle of each piece of text that reads `label`.
pub(super) fn places(chart: &Chart, label: &str) -> Vec<Point> {
    let scene = chart.scene();
    scene.text_frames().into_iter().filter(|(text, _)| *text == label).map(|(_, frame)| frame.at(0.5, 0.5)).collect()
}

#[test]
fn a_point_is_the_mean_and_sample_deviation_over_seeds() {
    let fixture = Fixture::new(&format!("{WIDTHS}{FIGURE}"), by_seed);
    let chart = fixture.chart();
    let point = chart.panels[0].groups[0].point(Quantity::TestError).unwrap();
    assert!((point.mean - 0.05).abs() < 1e-12 && (point.deviation.unwrap() - 0.01).abs() < 1e-12);
    assert_eq!(chart.notes()[0], "Mean ± one deviation over 3 seeds.");
    assert_eq!(joins(&chart), 3);
}

#[test]
fn a_marker_lies_level_with_its_value_on_its_own_axis() {
    for (option, on_the_right) in [("", true), ("one_scale = true", false)] {
        let fixture =
            Fixture::new(&format!("model.width = [50, 100, 200, 800]\n{FIGURE}{option}"), |run| finished(run, 0.2));
        let chart = fixture.chart();
        let markers = markers(&chart);
        let ticks = places(&chart, "0.2");
        let tick = ticks.iter().find(|tick| (tick.0 > markers[0].0) == on_the_right).unwrap();
        assert!((markers[0].1 - tick.1).abs() < 1e-6);
        assert!((markers[2].0 - places(&chart, "200")[0].0).abs() < 1e-6);
        // On a log axis, 200 is midway between 50 and 800.
        assert!((2.0 * markers[2].0 - markers[0].0 - markers[3].0).abs() < 1e-6);
    }
}

#[test]
fn a_bar_reaches_one_deviation_each_way() {
    let toml = format!("train.seed = [0, 1, 2]\n{FIGURE}series = ['test-error']");
    let fixture = Fixture::new(&toml, |run| finished(run, [0.2, 0.3, 0.4][run.config.train.seed as usize]));
    let chart = fixture.chart();
    let x = markers(&chart)[0].0;
    let ends = ["0.2", "0.4"].map(|tick| (x, places(&chart, tick)[0].1));
    let is_near = |a: &Point, b: Point| (a.0 - b.0).hypot(a.1 - b.1) < 1e-6;
    let is_bar =
        |shape: &Mark| matches!(shape, Mark::Line(at, _) if is_near(&at[0], ends[0]) && is_near(&at[1], ends[1]));
    assert!(chart.scene().marks.iter().any(is_bar));
}

#[test]
fn a_series_moves_sideways_only_when_another_would_hide_it() {
    for (other, moves) in [("holdout", true), ("full", false)] {
        let fixture =
            Fixture::new(&format!("{WIDTHS}{FIGURE}series = ['{other}', 'test-error']\none_scale = true"), by_seed);
        let chart = fixture.chart();
        let shift = markers(&chart)[0].0 - places(&chart, "50")[0].0;
        assert!(if moves { (3.0..10.0).contains(&shift) } else { shift.abs() < 1e-6 }, "{shift}");
        assert_eq!(chart.notes().iter().any(|note| note.contains("sideways")), moves);
    }
}

#[test]
fn a_cell_without_a_result_is_marked_and_never_bridged() {
    for (state, word) in [(State::ToDo, "not run"), (State::Failed("diverged".to_owned()), "failed")] {
        let outcome = |run: &Run| if run.config.model.width == 100 { state.clone() } else { by_seed(run) };
        let fixture = Fixture::new(&format!("{WIDTHS}{FIGURE}"), outcome);
        let chart = fixture.chart();
        assert_eq!((markers(&chart).len(), joins(&chart)), (3, 1));
        assert!((places(&chart, word)[0].0 - places(&chart, "100")[0].0).abs() < 1e-6);
    }
}

#[test]
fn uneven_seeds_are_counted_and_failures_flagged() {
    let fixture =
        Fixture::new(&format!("{WIDTHS}{FIGURE}"), |run| match (run.config.model.width, run.config.train.seed) {
            (_, 2) | (400, 1) => State::ToDo,
            (50, 1) => State::Failed("diverged".to_owned()),
            _ => by_seed(run),
        });
    let chart = fixture.chart();
    assert!(chart.notes()[0].contains("1 to 2 seeds of the 3 declared"));
    assert!(words(&chart).windows(4).any(|tallies| tallies == ["1†", "2", "2", "1"]));
}

#[test]
fn another_varying_setting_splits_panels_unless_it_is_filtered() {
    let grid = format!("{WIDTHS}train.momentum = [0.9, 0.0]\n{FIGURE}");
    let outcome = |run: &Run| finished(run, if run.config.train.momentum > 0.0 { 0.1 } else { 0.3 });
    let fixture = Fixture::new(&grid, outcome);
    assert_eq!(titles(&fixture.chart()), ["momentum 0.9", "momentum 0"]);
    assert!(fixture.chart().panels.iter().flat_map(|panel| &panel.groups).all(|group| group.entries.len() == 3));

    let fixture = Fixture::new(&format!("{grid}filter.train.momentum = 0"), outcome);
    let chart = fixture.chart();
    assert_eq!(chart.panels.len(), 1);
    assert!((chart.panels[0].groups[0].point(Quantity::TestError).unwrap().mean - 0.3).abs() < 1e-12);
}

#[test]
fn a_setting_that_moves_with_x_is_named() {
    let cases = "[[case]]\nmodel.width = 50\nmodel.beta = 2\n[[case]]\nmodel.width = 100\nmodel.beta = 3\n";
    let fixture = Fixture::new(&format!("{cases}{FIGURE}"), by_seed);
    assert!(fixture.chart().notes().contains(&"Along the x axis these change too: β.".to_owned()));
}

#[test]
fn a_probe_is_given_no_width_and_no_activation() {
    let net = "model = { depth = [0, 1], activation = 'shel', width = [50, 100] }\ncertify.kinds = 'holdout'\n";
    let by_depth = Fixture::new(&format!("{net}[[figure]]\nname = 'a'\nx = 'model.depth'"), by_seed);
    let titles: Vec<String> = by_depth.chart().panels.into_iter().map(|panel| panel.title).collect();
    assert_eq!(titles, ["linear probe", "width 50", "width 100"]);
    let alone = Fixture::new("model.depth = 0\ncertify.kinds = 'holdout'", by_seed);
    assert_eq!(alone.chart().x.name, "hidden layers");
}

#[test]
fn an_axis_grows_to_hold_every_bar() {
    let fixture = Fixture::new(&format!("{WIDTHS}{FIGURE}"), |run| finished(run, 0.4));
    let chart = fixture.chart();
    let bound = chart.panels[0].groups[0].point(Quantity::Bound(Kind::Coupled)).unwrap().mean;
    assert!((1.5..2.0).contains(&bound));
    assert_eq!(places(&chart, "2.0").len(), 1);
}

#[test]
fn the_star_is_noted_exactly_where_a_bound_needs_it() {
    let is_starred = |settings: &str, series: &str| {
        let fixture = Fixture::new(&format!("{settings}\n{FIGURE}series = ['{series}']"), by_seed);
        words(&fixture.chart()).iter().filter(|text| text.contains('⋆')).count()
    };
    assert_eq!([is_starred("", "coupled"), is_starred("", "full"), is_starred("", "margin")], [2, 2, 0]);
    assert_eq!(is_starred("data.binary = true\nmodel.activation = 'shel'", "coupled"), 0);
}

#[test]
fn words_on_the_x_axis_are_all_labelled_and_not_joined() {
    let fixture =
        Fixture::new("data.source = ['mnist', 'fashion', 'a.csv']\n[[figure]]\nname = 'a'\nx = 'data.source'", by_seed);
    let chart = fixture.chart();
    assert!(words(&chart).windows(3).any(|labels| labels == ["MNIST", "Fashion-MNIST", "a.csv"]));
    assert_eq!((markers(&chart).len(), joins(&chart)), (3, 0));
}

#[test]
fn a_file_without_figures_gets_one_against_its_longest_axis() {
    let fixture = Fixture::new(&format!("{WIDTHS}model.beta = [2, 5]\ncertify.kinds = ['margin']"), by_seed);
    let chart = fixture.chart();
    assert_eq!((chart.figure.name.as_str(), chart.figure.x.as_str()), ("sweep", "model.width"));
    assert_eq!(
        (titles(&chart), &chart.series[..]),
        (vec!["β 2", "β 5"], &[Quantity::Bound(Kind::Margin), Quantity::TestError][..])
    );
}

#[test]
fn a_figure_that_does_not_fit_its_runs_says_why() {
    let grid =
        "data.shift = [-1, 0.5]\nmodel.beta = [1, 2, 3, 4, 5]\ncertify.kinds = ['margin']\n[[figure]]\nname = 'a'\n";
    for (figure, message) in [
        ("x = 'model.widht'", "did you mean `model.width`?"),
        ("x = 'model.width'\npanels = ['width']", "did you mean `model.width`?"),
        ("x = 'model.width'\npanels = ['model.width']", "appears twice"),
        ("x = 'model.width'\nfilter.model.beta = [1, 7]", "model.beta = 7, but the runs left have only 1, 2, 3, 4, 5"),
        ("x = 'data.shift'\nx_scale = 'log'", "-1 has no place on a log axis"),
        ("x = 'data.source'\nx_scale = 'linear'", "needs numbers"),
        ("x = 'model.width'\nseries = ['coupled']", "none of its runs has a coupled bound"),
        ("x = 'model.width'\nseries = ['margn']", "did you mean `margin`?"),
        ("x = 'margin.kapa'", "did you mean `margin.kappa`?"),
        ("x = 'coupled.kappa'", "none of its runs has `coupled.kappa`"),
        ("x = 'gap'\ny_scale = 'log'\ny_range = [0, 1]", "must start above 0"),
        ("x = 'model.width'\nseries = []", "`series` is empty"),
        ("x = 'model.width'\nnames.margn = 'a'", "did you mean `margin`?"),
        ("x = 'train.seed'", "would need 40 panels"),
        ("x = 'model.width'\n[[figure]]\nname = 'A'\nx = 'model.width'", "another figure has this name"),
    ] {
        let fixture = Fixture::new(&format!("model.width = [50, 100, 200, 400]\n{grid}{figure}"), |_| State::ToDo);
        let error = fixture.charts().err().unwrap().to_string();
        assert!(error.contains("sweep.toml: figure") && error.contains(message), "{error}");
    }
}

#[test]
fn no_text_overlaps_or_leaves_the_picture() {
    let long = "long-".repeat(30);
    let many = (1..=30).map(|step| (step * step * 37).to_string()).collect::<Vec<_>>().join(", ");
    let paths = format!("data.source = ['{long}1.csv', '{long}2.csv', 'mnist', 'fashion']\nmodel.beta = [1, 2]\n");
    let all = "series = ['full', 'coupled', 'margin', 'holdout', 'disagreement', 'test-error', 'train-error']\n";
    for toml in [
        format!("{WIDTHS}model.activation = ['gelu', 'shel']\ndata.source = ['mnist', 'fashion']\n{FIGURE}"),
        format!("model.width = [{many}]\nmodel.beta = [1, 2]\n{FIGURE}x_scale = 'linear'\n{all}"),
        format!("{paths}{FIGURE}title = '{long} {}'\n{all}", "word ".repeat(200)),
        format!("{WIDTHS}{FIGURE}y_name = '{long}'\nnames = {{ coupled = '{long}', model.width = '{long}' }}"),
        format!("{WIDTHS}model.beta = [1, 2]\n[[figure]]\nname = 'a'\nx = 'gap'\ny_scale = 'log'\n{all}"),
        format!("{WIDTHS}{FIGURE}series = ['full', 'full.kappa', 'full.kl-term', 'gap']\ny_range = [-0.1, 3]"),
        format!("{paths}[[figure]]\nname = 'a'\nx = 'data.source'"),
    ] {
        let fixture = Fixture::new(&toml, |run| match run.config.model.width % 3 {
            0 => State::Failed("diverged".to_owned()),
            1 => by_seed(run),
            _ => State::ToDo,
        });
        let scene = fixture.chart().scene();
        let frames = scene.text_frames();
        for (index, (text, a)) in frames.iter().enumerate() {
            assert!(a.left >= 0.0 && a.top >= 0.0 && a.right <= scene.width && a.bottom <= scene.height, "{text}");
            for (other, b) in &frames[..index] {
                let apart = a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
                assert!(apart, "{text:?} overlaps {other:?}");
            }
        }
    }
}

#[test]
fn the_users_names_replace_keys_values_and_series() {
    let names = "y_name = 'Risk'\n[figure.names]\nmodel.width = 'Units'\n'model.width=50' = 'few'\ncoupled = 'Theirs'\n\
                 train.stop_loss = 'Target'\n'data.source=spam.csv' = 'Spambase'";
    let grid = "data.source = ['d/spam.csv', 'mnist']\ntrain.stop_loss = [0.1, 0.2]\n";
    let fixture = Fixture::new(&format!("{WIDTHS}{grid}{FIGURE}{names}"), by_seed);
    let chart = fixture.chart();
    assert_eq!(titles(&chart)[1..3], ["Spambase, Target 0.2", "MNIST, Target 0.1"]);
    for word in ["Risk", "Units (log scale)", "few", "Theirs⋆ (left)"] {
        assert!(words(&chart).contains(&word.to_owned()), "{word}");
    }
}

#[test]
fn by_default_every_panel_shows_a_bound() {
    let bounds = |settings: &str| {
        let fixture = Fixture::new(&format!("{settings}\n{FIGURE}"), |_| State::ToDo);
        fixture
            .chart()
            .series
            .iter()
            .map(|series| series.to_string())
            .filter(|key| !key.ends_with("error"))
            .collect::<Vec<_>>()
    };
    assert_eq!(bounds("model.activation = ['gelu', 'shel']"), ["coupled"]);
    assert_eq!(bounds("model.activation = ['gelu', 'shel']\ndata.binary = true"), ["coupled", "margin"]);
    assert_eq!(bounds("certify.kinds = ['tangent', 'scout', 'coupled']"), ["coupled", "tangent"]);
}

#[test]
fn every_kind_can_be_drawn_and_looks_like_no_other() {
    let keys: Vec<&str> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    let fixture = Fixture::new(&format!("certify.kinds = {keys:?}\n{FIGURE}series = {keys:?}"), |_| State::ToDo);
    let chart = fixture.chart();
    let legend = |shape| if let Mark::Line(_, pen) = shape { (pen.width == 2.0).then_some(pen.colour) } else { None };
    let colours: std::collections::HashSet<_> = chart.scene().marks.into_iter().filter_map(legend).collect();
    assert_eq!(colours.len(), Kind::ALL.len());
    assert!(
        chart
            .notes()
            .join(" ")
            .contains("The scout bound is about a second net, which trained without the held-out rows.")
    );
}
