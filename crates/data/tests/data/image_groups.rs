//! Images that come in groups, by their names or their folders.

use nonvac_data::{DataError, Dataset, Source};
use png::ColorType::Grayscale;

use crate::files::*;
use crate::images::png;

/// 60 images in two classes. In a pattern, `N` is an image's number, `G` that of its group of three, `W` a word for that
/// group, `K` its place in the group, and `C` its class. Patterns between bars take turns.
fn write_named(folder: &Folder, start: &str, patterns: &str) {
    let patterns: Vec<&str> = patterns.split('|').collect();
    for number in 0..60_u8 {
        let (class, group) = (["cat", "dog"][usize::from(number / 30)], number / 3);
        let name = (patterns[usize::from(number) % patterns.len()])
            .replace('N', &number.to_string())
            .replace('G', &group.to_string())
            .replace('K', &(number % 3).to_string())
            .replace('W', &format!("ann{}", char::from(b'a' + group)))
            .replace('C', class);
        folder.write(&format!("{start}{class}/{name}.png"), png(2, Grayscale, &[number, 1]));
    }
}

fn read_named(patterns: &str, group: Option<&str>) -> Result<Dataset, DataError> {
    let folder = Folder::new();
    write_named(&folder, "", patterns);
    read(&Source { group: group.map(String::from), ..source(folder.path()) })
}

/// What speaks against the independence of images with such names, if anything.
fn evidence(patterns: &str) -> String {
    read_named(patterns, None).unwrap().dependence().map(|found| found.to_string()).unwrap_or_default()
}

#[test]
fn copies_and_ids_are_noticed_and_grouped() {
    for (patterns, group) in [
        ("leafG_png.rf.abN", "name"),
        ("W_jpg.rf.abN", "name"),
        ("img_G|img_G_augK|img_GaugK", "name"),
        ("W|W (copy)|W - copy (2)", "name"),
        ("C.G|aug_C.G|flip_C.G", "name"),
        ("aug_G_N", "name"),
        ("patientG_K", "name"),
        ("pG_visitK_sliceN", "name"),
        ("G_left|G_right|G_both", "name"),
        ("study7_pG_K", "name"),
        ("W_K", "name"),
        ("pG/K", "folder"),
        ("images/pG/visitK/0", "folder"),
    ] {
        let warnings = evidence(patterns);
        assert!(warnings.contains(&format!("which --group {group} takes")), "{patterns}: {warnings}");
        let grouped = read_named(patterns, Some(group)).unwrap();
        assert_eq!(grouped.facts().groups, Some(20), "{patterns}");
        assert_eq!(grouped.dependence(), None);
    }
    assert_mentions(
        evidence("leafG_png.rf.abN"),
        &["the start of the images' names (such as \"leaf0\", which --group name takes)"],
    );
}

#[test]
fn ordinary_names_show_no_groups() {
    for patterns in [
        "C.N",
        "img_00N",
        "C_N",
        "N",
        "n0144_N",
        "images (N)",
        "C_crop_N",
        "N_png.rf.abN",
        "img_N|dsc_N|photo-N",
        "img_2024011K_1200N",
        "images/N",
    ] {
        let warnings = evidence(patterns);
        assert!(!warnings.contains("--group"), "{patterns}: {warnings}");
    }
}

#[test]
fn groups_that_cannot_be_found_or_that_reach_the_test_set_are_refused() {
    assert_mentions(read_named("C_N", Some("name")).unwrap_err(), &["finds no id"]);
    assert_mentions(read_named("C_N", Some("folder")).unwrap_err(), &["cat_0.png", "no folder inside"]);
    assert_mentions(read_named("C_N", Some("patient")).unwrap_err(), &["\"name\"", "\"folder\""]);
    let folder = Folder::new();
    write_named(&folder, "train/", "pG_K");
    folder.write("test/cat/p3_9.png", png(2, Grayscale, &[99, 1]));
    for (path, test) in [("", None), ("train", Some(folder.path().join("test")))] {
        let grouped = Source { group: Some("name".into()), test, ..source(folder.path().join(path)) };
        assert_mentions(read(&grouped).unwrap_err(), &["\"p3\"", "in the training rows too"]);
    }
}
