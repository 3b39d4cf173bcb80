//! Test files, unlabelled files and inputs to predict are read as the training file was.

use nonvac_data::{DataError, Dataset, Layout, Preparation, Preprocessing, Source, Task, read_inputs};

use crate::files::*;

const TRAIN: &str = "a,kind,b\n1,cat,2.5\n3,ant,4.5\n5,bee,6.5\n";

fn with_test(train: &str, test: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    let folder = Folder::new();
    read(&Source { test: Some(folder.write("test", test)), ..source(folder.write("train", train)) })
}

#[test]
fn test_columns_and_classes_follow_the_training_file() {
    let train = read_content(TRAIN).unwrap();
    let expected = train.with_test(vec![7.0, 8.0, 9.0, 0.0], &["cat", "bee"]).unwrap().facts();
    let tests = [
        "b;a;kind\n8;7;cat\n0;9;bee\n",
        "7,cat,8\n9,bee,0\n",
        "b,truth,a\n8,cat,7\n0,bee,9\n",
        "cat 1:7 2:8\nbee 1:9\n",
    ];
    for test in tests {
        assert_eq!(with_test(TRAIN, test).unwrap().facts(), expected, "{test}");
    }
}

#[test]
fn a_test_file_with_one_class_keeps_that_class_number() {
    let (sample, folder) = (Sample::floats(1), Folder::new());
    let test = Some(folder.write("test", "1.5,2,3,4,2\n"));
    let data = read(&Source { test, ..source(folder.write("train", sample.csv())) }).unwrap();
    assert_eq!(in_file_order(data).test().unwrap().labels(), [2]);
}

#[test]
fn test_files_that_do_not_match_are_refused() {
    let cases = [
        ("a,kind,b\n1,dog,2\n", "row 1: the label \"dog\" is not among"),
        ("a,kind,c\n1,cat,2\n", "column \"b\" is missing"),
        ("a,kind,b,id\n1,cat,2,3\n", "column \"id\" is not in the training file"),
        ("a,b\n1,2\n", "no labels"),
        ("cat 3:1\n", "indices run from 1 to 3"),
    ];
    for (test, cause) in cases {
        assert_mentions(with_test(TRAIN, test).unwrap_err(), &["test: ", cause]);
    }
}

#[test]
fn libsvm_files_share_their_width_and_first_index() {
    let expected = |train: [f32; 6], test: [f32; 3]| {
        Dataset::from_arrays(train.into(), 3, &[0, 1]).unwrap().with_test(test.into(), &[1]).unwrap().facts()
    };
    let found = |train, test: &str| with_test(train, test).unwrap().facts();
    assert_eq!(found("-1 1:5\n+1 3:6\n", "1 2:7\n"), expected([5., 0., 0., 0., 0., 6.], [0., 7., 0.]));
    assert_eq!(found("-1 0:5\n+1 2:6\n", "1 1:7\n"), expected([5., 0., 0., 0., 0., 6.], [0., 7., 0.]));
    assert_eq!(found("-1 1:5\n+1 1:6\n", "1 0:7 2:8\n"), expected([0., 5., 0., 0., 6., 0.], [7., 0., 8.]));
}

#[test]
fn inputs_are_read_alike_in_every_form_with_or_without_labels() {
    let (train, fresh, folder) = (Sample::floats(1), Sample::floats(2), Folder::new());
    let path = folder.write("train", format!("a,b,c,d,label\n{}", train.csv()));
    let bare = fresh.text(|_, row, _| row.join(","));
    let data = read(&Source { unlabelled: Some(folder.write("unlabelled", &bare)), ..source(path) }).unwrap();
    assert_eq!(data.facts(), train.dataset().with_unlabelled(fresh.values.clone()).unwrap().facts());

    let layout: Layout = serde_json::from_str(&serde_json::to_string(data.layout()).unwrap()).unwrap();
    let preparation = Preparation { standardise: true, constant_feature: true, ..Preparation::default() };
    let task = Task::new(data.into(), &preparation).unwrap();
    let stored: Preprocessing = serde_json::from_str(&serde_json::to_string(task.preprocessing()).unwrap()).unwrap();
    let inputs = |content: Vec<u8>| read_inputs(folder.write("inputs", content), &layout, &stored);

    let expected = unit_rows(&task.unlabelled().unwrap());
    let texts = [
        format!("a,b,c,d\n{bare}"),
        format!("a,b,c,d,label\n{}", bare.replace('\n', ",\n")),
        format!("label,d,a,b,c\n{}", fresh.text(|_, row, _| format!("?,{},{}", row[3], row[..3].join(",")))),
        fresh.csv(),
        fresh.libsvm(1, |_| String::new()),
        bare,
    ];
    let images = idx(0x0d, &[30, 4], &encode(&fresh.values, f32::to_be_bytes));
    for content in texts.map(String::into_bytes).into_iter().chain([fresh.npy_values(), fresh.npz(), images]) {
        assert_eq!(unit_rows(&inputs(content).unwrap()), expected);
    }
    let one_row = npy("<f4", &[4], &encode(&fresh.values[..4], f32::to_le_bytes));
    assert_eq!(unit_rows(&inputs(one_row).unwrap()), expected[..1]);
    assert_mentions(inputs("1.5,2,3\n".into()).unwrap_err(), &["inputs: ", "3 features", "have 4"]);

    let mut damaged = stored.clone();
    damaged.standardisation.as_mut().unwrap().deviation[0] = 0.0;
    assert_mentions(
        read_inputs(folder.write("inputs", fresh.csv()), &layout, &damaged).unwrap_err(),
        &["standardisation"],
    );
}

fn members() -> Dataset {
    read_content(table("plan,visits,label", |row| {
        format!("{},{},{}", ["basic", "plus"][row % 2], row % 3 + 1, row % 2)
    }))
    .unwrap()
}

#[test]
fn a_row_of_empty_cells_is_a_row_to_predict() {
    let (plus, empty) = (vec![0.0, 1.0, 3.0], vec![0.0, 0.0, 2.0]);
    let expected = [&empty, &plus, &empty, &plus, &empty].map(Vec::clone);
    let texts = [
        "plan,visits\n,\nplus,3\n\n,\nplus,3\n,\n",
        "Members,\n,\nplan,visits\n\"\",\"\"\nplus,3\n#N/A,#N/A\nplus,3\n , \n",
        "plan\tvisits\r\n\t\r\nplus\t3\r\n\t\r\nplus\t3\r\n\t\r\n",
        ",\nplus,3\n,\nplus,3\n,\n",
    ];
    for text in texts {
        assert_eq!(inputs_for(&members(), text).unwrap(), expected, "{text}");
    }
}

#[test]
fn what_may_be_no_row_is_neither_answered_nor_dropped_in_silence() {
    let summed = table("plan,visits", |_| "plus,3".into()) + "Total,90\n";
    assert_mentions(inputs_for(&members(), summed).unwrap_err(), &["line 32", "summary"]);
    assert_mentions(inputs_for(&members(), "gold,\nplus,3\nbasic,2\n").unwrap_err(), &["line 1", "a title or a row"]);
}

#[test]
fn an_empty_line_in_a_single_column_is_ambiguous() {
    let data = read_content(table("plan,label", |row| format!("{},{}", ["basic", "plus"][row % 2], row % 2))).unwrap();
    assert_eq!(inputs_for(&data, "plan\nplus\n\"\"\nbasic\n\n").unwrap(), [[0.0, 1.0], [0.0, 0.0], [1.0, 0.0]]);
    assert_mentions(inputs_for(&data, "plan\nplus\n\nbasic\n").unwrap_err(), &["line 3", "ambiguous"]);
}

#[test]
fn names_are_matched_in_any_case_and_near_misses_are_named() {
    for text in ["VISITS,Plan,LABEL\n3,plus,0\n", "PLAN,VISITS\nplus,3\n"] {
        assert_eq!(inputs_for(&members(), text).unwrap(), [[0.0, 1.0, 3.0]]);
    }
    let misspelt = inputs_for(&members(), "plan,Visit\nplus,3\nbasic,2\n");
    assert_mentions(misspelt.unwrap_err(), &["\"visits\" is missing", "If it is \"Visit\""]);
}
