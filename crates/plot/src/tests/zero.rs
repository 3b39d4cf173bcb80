//! A logarithmic x axis has a place for 0.

use super::figures::{joins, markers, places, words};
use super::{Fixture, by_seed, finished};

fn decays(values: &str, options: &str) -> Fixture {
    let figure = "[[figure]]\nname = 'a'\nx = 'train.weight_decay'";
    Fixture::new(&format!("train.weight_decay = {values}\n{figure}\n{options}"), by_seed)
}

#[test]
fn zero_stands_before_a_break_that_no_line_crosses() {
    let fixture = decays("[0, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1]", "");
    let chart = fixture.chart();
    let labels = ["0", "0.00001", "0.0001", "0.001", "0.01", "0.1"];
    assert!(words(&chart).windows(6).any(|shown| shown == labels));
    let across: Vec<f64> = chart.x.ticks.iter().map(|tick| tick.0).collect();
    assert!(across.windows(2).all(|pair| (pair[1] - pair[0] - 1.0 / 6.0).abs() < 1e-9), "{across:?}");
    assert!((across[0]..across[1]).contains(&chart.x.break_at.unwrap()));
    assert_eq!((markers(&chart).len(), joins(&chart)), (6, 4));
}

#[test]
fn with_a_zero_the_axis_is_logarithmic_only_on_request_or_if_values_would_pile_up() {
    for (values, options, is_log, is_broken) in [
        ("[0, 0.001, 0.1, 0.2, 0.3]", "", true, true),
        ("[0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]", "", false, false),
        ("[0, 0.5, 0.9, 0.99]", "", false, false),
        ("[0, 0.1]", "", false, false),
        ("[0, 1e-5, 0.1]", "x_scale = 'linear'", false, false),
        ("[0, 0.1]", "x_scale = 'log'", true, true),
        ("[0]", "x_scale = 'log'", true, false),
        ("[1e-5, 0.1]", "", true, false),
    ] {
        let fixture = decays(values, options);
        let x = fixture.chart().x;
        assert_eq!((x.is_log, x.break_at.is_some()), (is_log, is_broken), "{values} {options}");
        assert!(x.positions.iter().all(|position| (0.0..1.0).contains(&position.unwrap())), "{values} {options}");
    }
}

#[test]
fn a_measured_zero_has_its_place_too() {
    let toml = "model.width = [1, 2, 3, 4]\n[[figure]]\nname = 'a'\nx = 'test-error'\nseries = ['test-error']";
    let with_errors = |errors: [f64; 4]| Fixture::new(toml, |run| finished(run, errors[run.config.model.width - 1]));
    assert!(!with_errors([0.0, 0.01, 0.2, 0.3]).chart().x.is_log);

    let fixture = with_errors([0.0, 0.001, 0.01, 0.4]);
    let chart = fixture.chart();
    assert!(chart.x.is_log && chart.x.break_at.is_some());
    for (marker, label) in markers(&chart).into_iter().zip(["0", "0.001", "0.01"]) {
        assert!((marker.0 - places(&chart, label)[0].0).abs() < 1e-6, "{label}");
    }
}
