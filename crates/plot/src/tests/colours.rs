//! Markers that are coloured by a setting, and measures on the axes.

use std::collections::HashSet;

use nonvac_experiment::{Quantity, Run, State};
use plotters::style::{RGBColor, WHITE};

use super::figures::words;
use super::{Fixture, made_up};
use crate::figure::Chart;
use crate::scene::{MUTED, Mark};

const GRID: &str = "model.width = [1, 2]\ntrain.max_epochs = [30, 3, 10]\ncertify.measures = ['distance']\n\
                    [[figure]]\nname = 'a'\n";

fn measured(run: &Run) -> State {
    let mut record = made_up::record(run, 0.01 * f64::from(run.config.train.max_epochs));
    record.measures.insert("distance".to_owned(), Some(1e-6 * run.config.model.width as f64));
    State::Finished(Box::new(record))
}

/// The colour of each of the test error's markers, from the lowest in the panel. The legend's is grey.
fn colours_upwards(chart: &Chart) -> Vec<RGBColor> {
    let disc = |mark| if let Mark::Disc((_, y), _, colour) = mark { Some((y, colour)) } else { None };
    let mut discs: Vec<(f64, RGBColor)> = chart.scene().marks.into_iter().filter_map(disc).collect();
    discs.retain(|(_, colour)| ![WHITE, MUTED].contains(colour));
    discs.sort_by(|a, b| b.0.total_cmp(&a.0));
    discs.into_iter().map(|(_, colour)| colour).collect()
}

#[test]
fn each_value_has_its_own_colour_from_dark_to_light_and_shares_the_panel() {
    for x in ["distance", "model.width"] {
        let toml = format!("{GRID}x = '{x}'\nseries = ['test-error']\ncolour = 'train.max_epochs'");
        let fixture = Fixture::new(&toml, measured);
        let chart = fixture.chart();
        assert_eq!(chart.panels.len(), 1);

        // The error rises with the epochs, and both widths have the same.
        let colours = colours_upwards(&chart);
        let shades = &chart.colouring.as_ref().unwrap().shades;
        assert_eq!(shades.iter().map(|shade| shade.0.as_str()).collect::<Vec<_>>(), ["3", "10", "30"]);
        assert_eq!(colours, shades.iter().flat_map(|shade| [shade.1; 2]).collect::<Vec<_>>());
        assert!(colours.iter().map(|colour| colour.1).is_sorted() && HashSet::<_>::from_iter(&colours).len() == 3);

        let joins =
            |mark: &&Mark| matches!(mark, Mark::Line(_, pen) if pen.dash.is_some() && colours.contains(&pen.colour));
        assert_eq!(chart.scene().marks.iter().filter(joins).count(), if x == "distance" { 0 } else { 3 });
    }
}

#[test]
fn a_measure_has_an_axis_of_its_own_at_its_own_size() {
    let toml = format!("{GRID}x = 'model.width'\nseries = ['coupled', 'distance']\nfilter.train.max_epochs = 3");
    let fixture = Fixture::new(&toml, measured);
    let chart = fixture.chart();
    assert!(matches!(chart.series[1], Quantity::Measure(_)));
    let shown = words(&chart);
    assert!(["distance (right)", "distance"].iter().all(|word| shown.contains(&(*word).to_owned())), "{shown:?}");
    // The measure reaches 2e-6, so no tick is as large as the usual axis's 0.001.
    assert!(!shown.contains(&"0.001".to_owned()) && shown.iter().any(|word| word.parse() == Ok(2e-6)), "{shown:?}");
}

#[test]
fn mistakes_name_what_there_is() {
    for (keys, message) in [
        ("x = 'distance'\ncolour = 'train.epochs'", "did you mean `train.max_epochs`?"),
        ("x = 'model.width'\ncolor = 'model.width'", "appears twice"),
        ("x = 'flatness'", "add it to certify.measures"),
        ("x = 'model.width'\nseries = ['sharp']", "prior-epoch, distance, KIND.kappa"),
    ] {
        let error = Fixture::new(&format!("{GRID}{keys}"), measured).charts().err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}
