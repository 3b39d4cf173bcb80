//! Measured numbers on either axis, the y range and scale, and bars.

use nonvac_experiment::{Run, State};

use super::figures::{joins, markers, places, words};
use super::{Fixture, by_seed, finished, made_up};
use crate::scene::{INK, Mark, Point};

const FIGURE: &str = "[[figure]]\nname = 'a'\n";

fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

/// Test errors of 0.01, 0.1 and 0.4 at the widths 1, 2 and 3.
fn by_width(run: &Run) -> State {
    finished(run, [0.01, 0.1, 0.4][run.config.model.width - 1])
}

#[test]
fn along_a_measured_number_each_finished_run_is_one_marker_at_its_values() {
    let toml = format!("model.width = [1, 2]\ntrain.seed = [0, 1]\n{FIGURE}x = 'epochs'\nseries = ['test-error']");
    let fixture = Fixture::new(&toml, |run| {
        let number = 2 * (run.config.model.width - 1) + run.config.train.seed as usize;
        let Some(&(epochs, error)) = [(30, 0.1), (10, 0.3), (20, 0.2)].get(number) else { return State::ToDo };
        State::Finished(Box::new(nonvac_experiment::Record { epochs, ..made_up::record(run, error) }))
    });
    let chart = fixture.chart();
    assert_eq!((chart.panels.len(), markers(&chart).len(), joins(&chart)), (1, 3, 0));
    for (marker, (x, y)) in markers(&chart).into_iter().zip([("30", "0.1"), ("10", "0.3"), ("20", "0.2")]) {
        assert_near(marker.0, places(&chart, x)[0].0);
        assert_near(marker.1, places(&chart, y)[0].1);
    }
    let notes = chart.notes().join(" ");
    assert_eq!(
        notes,
        "Each marker is one run. Left out: 1 run with no result, or no epochs. The runs of a panel differ in width."
    );
}

#[test]
fn a_bound_on_the_x_axis_keeps_its_assumption_and_needs_no_finished_run() {
    let toml = format!("{FIGURE}x = 'coupled'\nseries = ['gap']\ny_scale = 'log'");
    let shown = words(&Fixture::new(&toml, by_seed).chart());
    assert!(shown.contains(&"coupled bound⋆".to_owned()) && shown.join(" ").contains("at most twice"), "{shown:?}");
    assert!(words(&Fixture::new(&toml, |_| State::ToDo).chart()).join(" ").contains("No run has finished"));
}

#[test]
fn kappa_takes_the_right_axis_beside_rates() {
    let fixture =
        Fixture::new(&format!("{FIGURE}x = 'model.width'\nseries = ['coupled.kappa', 'test-error']"), by_seed);
    let chart = fixture.chart();
    assert!(["coupled κ (right)", "test error (left)", "κ"].iter().all(|word| places(&chart, word).len() == 1));
    // The last polygon is the hollow of κ's marker, a triangle whose corners average to its centre.
    let corners = |shape| if let Mark::Polygon(corners, _) = shape { Some(corners) } else { None };
    let marker = chart.scene().marks.into_iter().filter_map(corners).next_back().unwrap();
    assert_near(marker.iter().map(|corner| corner.1).sum::<f64>() / 3.0, places(&chart, "700")[0].1);
}

#[test]
fn a_log_axis_gives_equal_ratios_equal_room() {
    let toml = format!("model.width = [1, 2, 3]\n{FIGURE}x = 'model.width'\nseries = ['test-error']\ny_scale = 'log'");
    let fixture = Fixture::new(&toml, by_width);
    let chart = fixture.chart();
    let [low, middle, high] = markers(&chart)[..] else { panic!("there are three widths") };
    assert_near(middle.1, places(&chart, "0.1")[0].1);
    assert_near((high.1 - middle.1) / (middle.1 - low.1), 4_f64.log10());
}

#[test]
fn a_range_cuts_lines_at_its_ends_and_counts_what_it_hides() {
    let figure = "x = 'model.width'\nseries = ['test-error']\ny_range = [0.05, 0.25]";
    let fixture = Fixture::new(&format!("model.width = [1, 2, 3]\n{FIGURE}{figure}"), by_width);
    let chart = fixture.chart();
    assert_eq!(markers(&chart).len(), 1);
    assert!(chart.notes().contains(&"Beyond the y axis, and not drawn: 2 points.".to_owned()));
    let dotted = |shape| match shape {
        Mark::Line(points, pen) if pen.colour == INK && pen.dash.is_some() => Some(points),
        _ => None,
    };
    let lines: Vec<Vec<Point>> = chart.scene().marks.into_iter().filter_map(dotted).skip(1).collect();
    assert_near(lines[0][0].1, places(&chart, "0.05")[0].1);
    assert_near(lines[1][1].1, places(&chart, "0.25")[0].1);
    // From 0.1 to 0.4, the line leaves halfway.
    assert_near(lines[1][1].0, (places(&chart, "2")[0].0 + places(&chart, "3")[0].0) / 2.0);
}

#[test]
fn a_bar_shorter_than_its_marker_lies_on_top_and_sticks_out() {
    let toml = format!("train.seed = [0, 1]\n{FIGURE}x = 'model.width'\nseries = ['test-error']");
    let fixture = Fixture::new(&toml, |run| finished(run, 0.2 + 0.001 * run.config.train.seed as f64));
    let marks = fixture.chart().scene().marks;
    let at = marks.iter().rposition(|shape| matches!(shape, Mark::Disc(_, _, INK))).unwrap();
    let Mark::Disc((x, y), radius, _) = marks[at] else { unreachable!() };
    let is_cap = |shape: &&Mark| {
        matches!(shape, Mark::Line(ends, _)
            if (ends[0].1 - y).abs() < 1.0 && ends[0].0 < x - radius - 2.0 && ends[1].0 > x + radius + 2.0)
    };
    assert_eq!(marks[at..].iter().filter(is_cap).count(), 2);
}
