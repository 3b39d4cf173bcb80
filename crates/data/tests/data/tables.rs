//! Tables as they come: text, gaps, ids, and labels in unusual forms.

use nonvac_data::{Coding, Column, Dataset, Inputs, Preparation, Source, Task, read_inputs};

use crate::files::*;

pub const SOILS: [&str; 3] = ["sand", "clay, wet", "loam"];

/// 30 rows of a name, a number, a category, a number with gaps, and the label.
pub fn trees(edit: impl Fn(usize, &mut [String; 5])) -> String {
    let rows = (0..30).map(|row| {
        let mass = if row % 6 == 1 { ["", "NA", "?", "NaN", ""][row / 6].into() } else { (row % 6).to_string() };
        let soil = format!("\"{}\"", SOILS[row % 3]);
        let mut cells = [format!("tree {row}"), format!("{row}.5"), soil, mass, ["ash", "elm"][row % 2].into()];
        edit(row, &mut cells);
        cells.join(",") + "\n"
    });
    format!("tag,girth,soil,mass,class\n{}", rows.collect::<String>())
}

pub fn plain_task(data: Dataset, standardise: bool) -> Task {
    // The made-up values rise through the file.
    let preparation =
        Preparation { shuffle: false, unit_length: false, standardise, independent: true, ..Preparation::default() };
    Task::new(data.into(), &preparation).unwrap()
}

pub fn rows(inputs: &Inputs) -> Vec<Vec<f64>> {
    (0..inputs.len()).map(|row| inputs.row_f64(row)).collect()
}

#[test]
fn text_is_one_hot_gaps_are_filled_and_flagged_and_names_are_dropped() {
    let data = read_content(trees(|_, _| {})).unwrap();
    assert!(data.facts().encoded);
    assert_mentions(data.summary(), &["30 rows, 6 features", "\"soil\" as 3", "flagged (\"mass\")", "empty (\"tag\")"]);
    let task = plain_task(data, false);
    let mean = f64::from(14.0_f32 / 5.0);
    let expected = [[0.5, 0., 0., 1., 0., 0.], [1.5, 1., 0., 0., mean, 1.], [2.5, 0., 1., 0., 2., 0.]];
    assert_eq!(rows(task.train().inputs())[..3], expected);
    assert!(task.fits_on_prefix());
    assert_eq!(task.warning_texts(), [""; 0]);
}

#[test]
fn standardising_only_centres_categories_and_flags() {
    let task = plain_task(read_content(trees(|_, _| {})).unwrap(), true);
    let fitted = task.preprocessing().standardisation.clone().unwrap();
    assert_eq!([1, 2, 3, 5].map(|feature| fitted.deviation[feature]), [1.0; 4]);
    assert_eq!([fitted.mean[1], fitted.mean[5]], [1.0 / 3.0, 1.0 / 6.0]);
    // The girths of the prefix are 18 numbers in steps of 1.
    assert!((fitted.deviation[0] - ((18.0 * 18.0 - 1.0) / 12.0_f64).sqrt()).abs() < 1e-12);
}

#[test]
fn rows_after_the_prefix_change_nothing_that_is_fitted() {
    type Edit = fn(usize, &mut [String; 5]);
    let edits: [Edit; 5] = [
        |_, cells| cells[0] = "the same".into(),
        |_, cells| cells[1] = String::new(),
        |_, cells| cells[2] = "bog".into(),
        |_, cells| cells[2] = "NA".into(),
        |row, cells| cells[3] = if row % 2 == 0 { "many" } else { "7" }.into(),
    ];
    for standardise in [false, true] {
        let original = plain_task(read_content(trees(|_, _| {})).unwrap(), standardise);
        for edit in edits {
            let edited = trees(|row, cells| {
                if row >= 18 {
                    edit(row, cells)
                }
            });
            let task = plain_task(read_content(edited).unwrap(), standardise);
            assert_eq!(task.preprocessing(), original.preprocessing());
            assert_eq!(rows(task.prefix().rows().inputs()), rows(original.prefix().rows().inputs()));
            let [found, expected] = [&task, &original].map(|task| task.prefix_dataset().unwrap());
            assert_eq!((found.facts(), found.layout()), (expected.facts(), expected.layout()));
        }
    }
    let numbers = |last: &str| {
        let csv = Sample::floats(1).csv();
        plain_task(read_content(format!("{csv}1.5,{last},2,3,0\n")).unwrap(), true)
    };
    let (whole, holed) = (numbers("4"), numbers(""));
    assert_eq!(whole.preprocessing(), holed.preprocessing());
    assert!(holed.train().inputs().row_f64(30)[1].abs() < 1e-6);
}

#[test]
fn later_rows_get_the_stored_encoding_from_files_and_from_memory() {
    let (folder, data) = (Folder::new(), read_content(trees(|_, _| {})).unwrap());
    let task = plain_task(data.clone(), false);
    let layout = serde_json::from_str(&serde_json::to_string(data.layout()).unwrap()).unwrap();
    let stored = serde_json::from_str(&serde_json::to_string(task.preprocessing()).unwrap()).unwrap();
    let expected = [[9., 0., 0., 0., 1., 0.], [9., 0., 1., 0., f64::from(2.8_f32), 1.]];
    for text in ["mass,soil,tag,girth\n1,bog,a,\n,loam,b,9\n", "a,NA,bog,1\nb,9,loam,?\n", "a,,7,1,?\nb,9,loam,,?\n"] {
        assert_eq!(rows(&read_inputs(folder.write("new", text), &layout, &stored).unwrap()), expected, "{text}");
    }
    let text = |words: [&str; 2]| Column::Text(words.map(|word| Some(word.into())).into());
    let columns = [
        ("girth".into(), Column::Numbers(vec![f64::NAN, 9.0])),
        ("mass".into(), Column::Numbers(vec![1.0, f64::NAN])),
        ("soil".into(), text(["bog", "loam"])),
        ("tag".into(), text(["a", "b"])),
    ];
    assert_eq!(rows(&Inputs::from_columns(&columns, &layout, &stored).unwrap()), expected);
    let typo = read_inputs(folder.write("new", "a,1,bog,1\nb,9o,loam,2\n"), &layout, &stored);
    assert_mentions(typo.unwrap_err(), &["line 2, column 2", "\"9o\""]);

    let whole = Sample::floats(1).dataset();
    let unfilled = Inputs::from_arrays(vec![1.0, f32::NAN, 2.0, 3.0], 4, whole.layout(), &Default::default());
    assert_mentions(unfilled.unwrap_err(), &["row 1, feature 2", "missing"]);
}

#[test]
fn columns_in_memory_are_the_same_data_as_in_a_file() {
    let each = |cell: fn(usize) -> f64| Column::Numbers((0..30).map(cell).collect());
    let columns = [
        ("tag".into(), Column::Text((0..30).map(|row| Some(format!("tree {row}"))).collect())),
        ("girth".into(), each(|row| row as f64 + 0.5)),
        ("soil".into(), Column::Text((0..30).map(|row| Some(SOILS[row % 3].into())).collect())),
        ("mass".into(), each(|row| if row % 6 == 1 { f64::NAN } else { (row % 6) as f64 })),
    ];
    let data = Dataset::from_columns(&columns, &["ash", "elm"].repeat(15)).unwrap();
    let folder = Folder::new();
    let path = folder.write("trees", trees(|_, _| {}));
    assert_eq!(data.facts(), read(&source(&path)).unwrap().facts());
    let tested = data.with_test_columns(&columns, &["ash", "elm"].repeat(15)).unwrap();
    assert_eq!(tested.facts(), read(&Source { test: Some(path.clone()), ..source(path) }).unwrap().facts());
    let coded = [("zone".into(), Column::Categories((0..30).map(|row| Some((row % 3).to_string())).collect()))];
    assert_eq!(Dataset::from_columns(&coded, &[0, 1].repeat(15)).unwrap().facts().features, 3);
}

#[test]
fn numbers_with_a_flaw_are_refused_and_codes_are_categories() {
    let with_mass = |mass: fn(usize) -> String| read_content(trees(|row, cells| cells[3] = mass(row)));
    assert_mentions(with_mass(|row| ["4", "4o"][usize::from(row == 9)].into()).unwrap_err(), &["line 11", "\"4o\""]);
    assert_mentions(
        with_mass(|row| if row % 3 > 0 { "-".into() } else { format!("{row}.1") }).unwrap_err(),
        &["\"-\""],
    );
    assert_mentions(with_mass(|row| format!("${row}")).unwrap_err(), &["\"$0\"", "currencies"]);
    assert_mentions(with_mass(|row| format!("{row} kg")).unwrap_err(), &["units"]);
    assert_mentions(with_mass(|row| format!("1 {row:03}")).unwrap_err(), &["thousands"]);
    let doors = plain_task(with_mass(|row| ["2", "4.0", "5more"][row % 3].into()).unwrap(), false);
    let coding = Coding::Categories { names: ["2", "4", "5more"].map(String::from).into(), flag: false };
    assert_eq!(doors.preprocessing().encoding.as_ref().unwrap().columns[3], coding);
}

#[test]
fn no_row_is_lost_or_invented_among_texts() {
    let colours =
        trees(|row, cells| cells[..4].clone_from_slice(&["#f00", "a", "b", "c"].map(|c| format!("{c}{}", row % 3))));
    let headless = colours.split_once('\n').unwrap().1;
    let folder = Folder::new();
    for text in [&colours.replace("class", "kind"), headless] {
        let data = read(&Source { label: Some("last".into()), ..source(folder.write("a", text)) }).unwrap();
        assert_eq!((data.facts().rows, data.facts().features), (30, 12));
    }
    let open_quote = trees(|row, cells| {
        cells[2] = "loam".into();
        cells[0].insert_str(0, if row == 4 || row == 8 { "\"" } else { "" });
    });
    assert_mentions(read_content(open_quote).unwrap_err(), &["line 6", "quote"]);
    assert_mentions(read_content(colours.repeat(2)).unwrap_err(), &["line 32", "header is repeated"]);
    assert_mentions(read_content(trees(|_, _| {}) + "Total,450,,70,ash\n").unwrap_err(), &["line 32", "summary"]);
    let shouted = read_content(trees(|row, cells| cells[2] = ["loam", "LOAM"][usize::from(row == 3)].into()));
    assert_mentions(&shouted.unwrap().warning_texts()[0], &["\"LOAM\" and \"loam\"", "two categories"]);
    let words = read_content(&colours).unwrap();
    let stored = plain_task(words.clone(), false).preprocessing().clone();
    for one_row in ["#f001,a1,b1,c1\n", "mass,soil,girth,tag\nc1,b1,a1,#f001\n"] {
        let inputs = read_inputs(folder.write("new", one_row), words.layout(), &stored).unwrap();
        assert_eq!(rows(&inputs), [[0.0, 1.0, 0.0].repeat(4)]);
    }
    let rows = Sample::floats(1).text(|_, row, label| format!("{},{}", row.join(","), ["ant", "bee", "y"][label]));
    for first in ["NA,NA,NA,NA,bee", ",,,,ant", "1.5,,,,ant", "?,7,3,4,y"] {
        assert_eq!(read_content(format!("{first}\n{rows}")).unwrap().facts().rows, 31, "{first}");
    }
}

#[test]
fn dropped_columns_are_dropped_from_every_file() {
    let (sample, folder) = (Sample::floats(1), Folder::new());
    let rows = sample.text(|index, row, label| format!("{},{label},note {index},{}", row[0], row[1..].join(",")));
    let expected = sample.dataset().with_test(sample.values.clone(), &sample.labels).unwrap();
    let expected = expected.with_unlabelled(sample.values.clone()).unwrap().facts();
    let unlabelled = Some(folder.write("new", sample.text(|_, row, _| format!("{},x,{}", row[0], row[1..].join(",")))));
    for (header, drop) in [("a,label,note,b,c,d\n", "Note"), ("", "3")] {
        let (test, train) =
            (Some(folder.write("test", &rows)), source(folder.write("train", [header, &rows].concat())));
        let source =
            Source { label: Some("2".into()), drop: vec![drop.into()], test, unlabelled: unlabelled.clone(), ..train };
        let data = read(&source).unwrap();
        assert_eq!(data.facts(), expected);
        assert_mentions(data.summary(), &["column 3", "dropped"]);
        assert_mentions(read(&Source { drop: vec!["nite".into()], ..source }).unwrap_err(), &["data.drop", "no such"]);
    }
    let arrays = Source { drop: vec!["1".into()], ..source(folder.write("arrays", sample.npz())) };
    assert_mentions(read(&arrays).unwrap_err(), &["data.drop applies to tables"]);
}

#[test]
fn a_numeric_id_is_dropped_only_from_a_table_that_needs_encoding() {
    let numbered = trees(|row, cells| cells[0] = (7 * row).to_string()).replace("tag", "TreeId");
    assert_mentions(read_content(numbered).unwrap().summary(), &["6 features", "(\"TreeId\")"]);
    let serial =
        Sample::floats(1).text(|index, row, label| format!("{},{},{label}", 8000 + index.pow(3), row.join(",")));
    let data = read_content(serial).unwrap();
    assert_eq!(data.facts().features, 5);
    assert_mentions(&data.warning_texts()[0], &["feature 1 looks like an id"]);
}

#[test]
fn labels_in_unusual_forms() {
    let (sample, folder) = (Sample::floats(1), Folder::new());
    let hot = |label| [0, 1, 2].map(|class| u8::from(class == label).to_string()).join(",");
    let last = sample.text(|_, row, label| format!("{},{}", row.join(","), hot(label)));
    let headed = format!("a,b,c,d,kind_ash,kind_elm,kind_oak\n{last}");
    let accented = |index: usize, label: usize| ["a", ["e\u{301}", "é"][index % 2], "ü"][label];
    let forms = [
        last.clone(),
        headed.clone(),
        sample.text(|_, row, label| format!("{},{}", hot(label), row.join(","))),
        sample.text(|_, row, label| format!("'{}','{}'", row.join("','"), label as i32 - 1)),
        sample.text(|index, row, label| format!("{},{}", row.join(","), accented(index, label))),
        format!("30,4,low,high\n{}", sample.csv()),
        format!("30,4,ash,elm,oak\n{}", sample.csv()),
        format!("30 4 3\n{}", sample.csv().replace(',', " ")),
    ];
    for text in forms {
        assert_eq!(read_content(&text).unwrap().facts(), sample.dataset().facts(), "{text}");
    }
    let train = source(folder.write("train", &headed));
    let stopped = sample.text(|_, row, label| format!("{},{}.", row.join(","), ["ash", "elm", "oak"][label]));
    let expected = sample.dataset().with_test(sample.values.clone(), &sample.labels).unwrap().facts();
    for (label, test) in [("kind", &headed), ("5-7", &last), ("kind_*", &stopped)] {
        let data = read(&Source { label: Some(label.into()), test: Some(folder.write("test", test)), ..train.clone() });
        assert_eq!(data.as_ref().unwrap().class_names(), ["ash", "elm", "oak"]);
        assert_eq!(data.unwrap().facts(), expected);
    }
    let one_of_them = read(&Source { label: Some("last".into()), ..train });
    assert_mentions(one_of_them.unwrap_err(), &["give it away", "\"5-7\""]);
    let two_of_them = sample.text(|_, row, label| format!("{},{}", row.join(","), &hot(label)[2..]));
    let two_of_them = read_content(format!("a,b,c,d,kind_elm,kind_oak\n{two_of_them}"));
    assert_mentions(two_of_them.unwrap_err(), &["never 1 together", "kind_elm"]);
    let both_ends = sample.text(|index, row, label| format!("{},{},{}", index % 2, row.join(","), hot(label)));
    assert_mentions(read_content(both_ends).unwrap_err(), &["ambiguous", "\"6-8\""]);
}

#[test]
fn the_only_text_is_the_label_unless_a_name_says_otherwise() {
    let rows = Sample::floats(1).text(|index, row, label| format!("{},{},{label}", row[0], ["m", "f"][index % 2]));
    assert_eq!(read_content(format!("age,sex,y\n{rows}")).unwrap().facts().classes, 3);
    let doubtful = read_content(format!("age,sex,stage\n{rows}"));
    assert_mentions(doubtful.unwrap_err(), &["(\"sex\") would be taken as the label", "(\"stage\")"]);
    let several = trees(|_, _| {}).replace("class", "kind");
    assert_mentions(
        read_content(several).unwrap_err(),
        &["(\"soil\"), column 5 (\"kind\") all hold text", "data.label"],
    );
}
