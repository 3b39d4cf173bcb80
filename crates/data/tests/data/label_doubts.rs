//! A label column that is in doubt, and features that restate the label.

use nonvac_data::Source;

use crate::files::*;

/// 300 rows. Each letter of `kinds` is a column: a measure, text, a bit, a bit that is sorted, or the label as a number
/// or a word.
fn table_of(header: &str, kinds: &str) -> String {
    let random = noise(300 * 8, 1);
    let line = |(row, random): (usize, &[u8])| {
        let cell = |(column, kind): (usize, char)| match kind {
            'm' => format!("{}.5", random[column]),
            't' => ["one", "two", "three"][usize::from(random[column] % 3)].to_owned(),
            'b' => (random[column] % 2).to_string(),
            's' => (row / 250).to_string(),
            'L' => (random[7] % 3).to_string(),
            'W' => ["oak", "ash", "elm"][usize::from(random[7] % 3)].to_owned(),
            _ => u8::from(random[7] % 3 == 0).to_string(),
        };
        kinds.chars().enumerate().map(cell).collect::<Vec<_>>().join(",") + "\n"
    };
    format!("{header}\n{}", random.chunks(8).enumerate().map(line).collect::<String>())
}

#[test]
fn a_guessed_label_with_a_rival_is_refused_until_it_is_given() {
    for (header, kinds, rival) in [
        ("height,sex,age,ill", "mtmb", "ill"),
        ("height,sex,age,ill", "mtms", "ill"),
        ("ill,height,age,sex", "bmmt", "ill"),
        ("height,ward,ill,age", "mtbm", "ill"),
        ("class,fare,age,saved", "tmmb", "saved"),
        ("Survived,fare,age,class", "bmmt", "Survived"),
        ("fare,survived,age,deck", "mbmb", "survived"),
    ] {
        let folder = Folder::new();
        let file = source(folder.write("table", table_of(header, kinds)));
        assert_mentions(read(&file).unwrap_err(), &["ambiguous", &format!("\"{rival}\") also"), "--label"]);
        assert_eq!(read(&Source { label: Some(rival.into()), ..file }).unwrap().facts().classes, 2);
    }
}

#[test]
fn ordinary_tables_need_no_label() {
    for (header, kinds, label) in [
        ("a,b,c,species", "bmbt", "species"),
        ("species,a,b,c", "tmbm", "species"),
        ("class,a,b,c", "tbmm", "class"),
        ("a,b,c,Class", "btbt", "Class"),
        ("class,p1,p2,p3", "tbbb", "class"),
        ("label,a,b,c", "tmmb", "label"),
        ("pitch,loudness,gender", "mmt", "gender"),
    ] {
        assert_mentions(read_content(table_of(header, kinds)).unwrap().summary(), &[&format!("column \"{label}\"")]);
    }
}

#[test]
fn a_column_that_restates_the_label_must_be_dropped() {
    for (header, kinds, column) in [
        ("a,label,label_text", "mLW", "label_text"),
        ("a,target,tree", "mLW", "tree"),
        ("a,label_oak,label", "mOW", "label_oak"),
    ] {
        let folder = Folder::new();
        let file = source(folder.write("table", table_of(header, kinds)));
        assert_mentions(read(&file).unwrap_err(), &[&format!("\"{column}\") restates the label"), "--drop"]);
        assert_eq!(read(&Source { drop: vec![column.into()], ..file }).unwrap().facts().features, 1);
    }
    // One class may well be the only one with some trait.
    assert!(read_content(table_of("a,has_acorns,label", "mOW")).is_ok());
}
