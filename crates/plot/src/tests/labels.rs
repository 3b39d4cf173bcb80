//! Paths and numbers are as short as they can be while they still differ.

use nonvac_experiment::State;

use super::figures::{titles, words};
use super::{Fixture, by_seed, made_up};

fn against(x: &str, settings: &str) -> Fixture {
    Fixture::new(&format!("{settings}\n[[figure]]\nname = 'a'\nx = '{x}'"), by_seed)
}

#[test]
fn paths_show_the_shortest_ends_that_tell_them_apart() {
    let sources = "data.source = ['d/clip/train.npz', 'd/dino/train.npz', 'd/dino/more.npz']";
    let ends = ["clip/train.npz", "dino/train.npz", "more.npz"];
    assert_eq!(titles(&against("model.width", sources).chart()), ends);
    assert!(words(&against("data.source", sources).chart()).windows(3).any(|labels| labels == ends));
}

#[test]
fn long_paths_are_not_cut_where_they_differ() {
    for padding in ["embeddings".to_owned(), "embeddings".repeat(7)] {
        let [clip, dino] = ["CLIP", "DINO"].map(|name| format!("{padding}-{name}/{padding}/features/train.npz"));
        let sources = format!("data.source = ['{clip}', '{dino}']");
        let shown = words(&against("model.width", &sources).chart()).concat();
        assert!(shown.contains("CLIP") && shown.contains("DINO"), "{shown}");

        let shown = words(&against("data.source", &sources).chart());
        let ticks: Vec<&String> = shown.iter().filter(|text| text.ends_with("train.npz")).collect();
        assert!(ticks.len() == 2 && ticks[0] != ticks[1], "{ticks:?}");
    }
}

#[test]
fn numbers_show_the_fewest_digits_that_tell_them_apart() {
    let shares = "data.relabel = [0.0, 0.125, 0.30000000000000004]\nmodel.width = 8";
    assert_eq!(titles(&against("model.width", shares).chart())[2], "share of labels redrawn 0.3");
    assert!(words(&against("data.relabel", shares).chart()).windows(3).any(|labels| labels == ["0", "0.125", "0.3"]));
}

#[test]
fn a_reason_for_withholding_says_which_of_two_files_with_one_name_it_is_about() {
    let fixture = Fixture::new("data.source = ['clip/train.npz', 'dino/train.npz']", |run| {
        let mut record = made_up::record(run, 0.1);
        if run.config.data.source.contains("dino") {
            record.withhold_all("rows repeat");
        }
        State::Finished(Box::new(record))
    });
    assert!(fixture.chart().void_warnings()[0].starts_with("On dino/train.npz: WITHHELD"));
}
