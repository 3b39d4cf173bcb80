//! Which folders of images are splits, which are classes, and which are neither.

use nonvac_data::{DataError, Dataset, NewRows, read_inputs_keeping};
use png::ColorType::Grayscale;

use crate::files::*;
use crate::images::png;

/// Ten images in each of `folders`, numbered throughout.
fn with_images(folders: &str) -> Folder {
    let folder = Folder::new();
    for (at, name) in folders.split(' ').enumerate() {
        for number in 10 * at..10 * at + 10 {
            folder.write(&format!("{name}/{number}.png"), png(2, Grayscale, &[number as u8, 1]));
        }
    }
    folder
}

fn read_folders(folders: &str) -> Result<Dataset, DataError> {
    read(&source(with_images(folders).path()))
}

fn to_label(folders: &str) -> NewRows {
    let task = in_file_order(read_folders("ash elm").unwrap());
    let data = read_folders("ash elm").unwrap();
    read_inputs_keeping(with_images(folders).path(), data.layout(), task.preprocessing(), None, &[]).unwrap()
}

#[test]
fn splits_and_deeper_folders_give_the_same_rows() {
    let expected = read_folders("ash elm").unwrap().facts();
    for folders in
        ["ash/images elm/images", "train/ash/a/b train/elm", "seg_train/seg_train/ash seg_train/seg_train/elm"]
    {
        assert_eq!(read_folders(folders).unwrap().facts(), expected, "{folders}");
    }
    assert_eq!(read_folders("my_train/ash my_train/elm my_test/ash").unwrap().facts().test_rows, 10);
    let folder = with_images("train/ash/images train/elm/images");
    folder.write("train/ash/boxes.txt", "0 0 1 1");
    assert_eq!(read(&source(folder.path())).unwrap().facts(), expected);
}

#[test]
fn folders_that_are_not_read_are_named() {
    for (other, name) in [("val/ash val/elm", "val"), ("test", "test"), ("test/unknown", "test"), ("extra", "extra")] {
        let data = read_folders(&format!("train/ash train/elm {other}")).unwrap();
        assert_eq!(data.facts(), read_folders("ash elm").unwrap().facts());
        assert_mentions(data.summary(), &[&format!("the images in \"{name}\" are not read")]);
    }
}

#[test]
fn a_class_may_be_named_like_a_split() {
    for folders in ["car train", "car/images train/images", "control test", "bullet_train test_tube"] {
        assert_eq!(read_folders(folders).unwrap().facts().classes, 2, "{folders}");
        assert_eq!(to_label(folders).inputs.len(), 20);
    }
}

#[test]
fn folders_that_may_be_no_classes_are_refused() {
    for (folders, cause) in [
        ("train test", "no class's folder"),
        ("val/ash val/elm test/ash test/elm", "no train/"),
        ("ash/train ash/test elm/train elm/test", "look like splits"),
        ("site1/ash site1/elm site2/ash site2/elm", "ambiguous"),
        ("car/old car/new train/steam train/diesel", "ambiguous"),
    ] {
        assert_mentions(read_folders(folders).unwrap_err(), &[cause]);
    }
}

#[test]
fn a_table_of_labels_is_named_unless_it_agrees_with_the_folders() {
    let with_table = |folders: &str, label: fn(usize) -> usize| {
        let folder = with_images(folders);
        folder.write("train.csv", table("file,label", |row| format!("{row}.png,{}", label(row))));
        read(&source(folder.path()))
    };
    for folders in ["train_images test_images", "train test", "images", "images_1 images_2", "monday tuesday"] {
        assert_mentions(with_table(folders, |row| row % 2).unwrap_err(), &["\"train.csv\"", "not their classes"]);
    }
    assert!(with_table("ash elm", |row| row / 10).is_ok() && with_table("ash elm", |row| row / 5).is_ok());
}

#[test]
fn images_to_label_come_with_their_files() {
    let new = to_label("train/ash train/elm test");
    assert_eq!(new.files.unwrap()[..2], ["test/20.png", "test/21.png"]);
    assert_mentions(new.unread.unwrap(), &["\"train\""]);
    assert_eq!(to_label("train/ash val/ash").inputs.len(), 20);
}
