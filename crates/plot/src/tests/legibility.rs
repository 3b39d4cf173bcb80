//! Text that a format cannot show rightly draws a warning.

use super::{Fixture, by_seed};
use crate::{FigureFormat, text_warning, text_warnings};

const FIGURE: &str = "[[figure]]\nname = 'a'\nx = 'model.width'\n";

fn warnings(toml: &str, formats: &[FigureFormat]) -> Vec<String> {
    let fixture = Fixture::new(toml, by_seed);
    text_warnings(&fixture.experiment, &fixture.results, formats).unwrap()
}

#[test]
fn backward_and_missing_letters_are_named_wherever_they_stand() {
    for (word, fault) in [("שלום", "backwards"), ("خطأ", "backwards"), ("数据", "boxes"), ("डेटा", "boxes")]
    {
        for toml in [
            format!("{FIGURE}title = 'On {word}'"),
            format!("{FIGURE}y_name = '{word}'"),
            format!("{FIGURE}names.coupled = '{word}'"),
            format!("data.source = ['{word}', 'mnist']\n{FIGURE}"),
        ] {
            let warning = warnings(&toml, FigureFormat::ALL).concat();
            assert!(warning.starts_with("in a.png and a.pdf, "), "{toml}");
            assert!(warning.contains(&format!("{fault} (\"{word}")), "{warning}");
        }
    }
}

#[test]
fn an_svg_and_scripts_that_the_font_sets_draw_no_warning() {
    assert!(warnings(&format!("{FIGURE}title = 'שלום 数据'"), &[FigureFormat::Svg]).is_empty());
    assert!(warnings(&format!("{FIGURE}title = 'σ ≤ 1, Größe, ошибка'"), FigureFormat::ALL).is_empty());
}

#[test]
fn an_undeclared_figure_gets_the_same_warning() {
    let toml = format!("{FIGURE}title = 'שלום'");
    let Fixture { experiment, results, .. } = &Fixture::new(&toml, by_seed);
    let warning = text_warning(experiment, experiment.figures()[0].clone(), results).unwrap();
    assert_eq!([warning.unwrap()], warnings(&toml, FigureFormat::ALL)[..]);
}
