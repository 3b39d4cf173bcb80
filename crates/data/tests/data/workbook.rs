//! Excel's workbooks.

use crate::files::*;

/// Each sheet is lines of cells between commas. `'` starts a text, `@` a day's number, and `=` a formula's stored
/// value. A last line such as `merge B2:B4 B5:B7` gives merged cells.
fn workbook(sheets: &[&str]) -> Vec<u8> {
    let cell = |place: String, cell: &str| match cell.split_at_checked(1) {
        None => String::new(),
        Some(("'", text)) => format!("<c r='{place}' t='inlineStr'><is><t>{text}</t></is></c>"),
        Some(("@", day)) => format!("<c r='{place}' s='1'><v>{day}</v></c>"),
        Some(("=", stored)) => format!("<c r='{place}'><f>1+1</f><v>{stored}</v></c>"),
        Some(_) => format!("<c r='{place}'><v>{cell}</v></c>"),
    };
    let row = |(row, line): (usize, &str)| {
        let cells: String =
            ('B'..).zip(line.split(',')).map(|(column, text)| cell(format!("{column}{row}"), text)).collect();
        format!("<row r='{row}'>{cells}</row>")
    };
    let each = |entry: fn(usize) -> String| (0..sheets.len()).map(entry).collect::<String>();
    let links = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let listed = each(|at| format!("<sheet name='Sheet{at}' sheetId='{at}' r:id='r{at}'/>"));
    let targets = each(|at| format!("<Relationship Id='r{at}' Type='LINKS/worksheet' Target='worksheets/{at}.xml'/>"));
    let book = "<Relationship Id='r' Type='LINKS/officeDocument' Target='xl/workbook.xml'/>";
    let mut files = vec![
        ("_rels/.rels".into(), format!("<Relationships>{book}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!("<workbook xmlns:r='LINKS'><sheets>{listed}</sheets><calcPr fullCalcOnLoad='1'/></workbook>"),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{targets}</Relationships>")),
        (
            "xl/styles.xml".into(),
            "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></styleSheet>".into(),
        ),
    ];
    for (at, sheet) in sheets.iter().enumerate() {
        let (sheet, merged) = sheet.split_once("merge ").unwrap_or((sheet, ""));
        let rows: String = (1..).zip(sheet.lines()).map(row).collect();
        let merged: String = merged.split_whitespace().map(|range| format!("<mergeCell ref='{range}'/>")).collect();
        let content = format!("<worksheet><sheetData>{rows}</sheetData><mergeCells>{merged}</mergeCells></worksheet>");
        files.push((format!("xl/worksheets/{at}.xml"), content));
    }
    zip(files.into_iter().map(|(name, content)| (name, content.replace("LINKS", links).into())))
}

#[test]
fn a_sheet_is_the_same_data_as_csv() {
    let labels = ["3.1", "3.10", "NA"];
    let sheet = table("'Survey\n\n'day,'a,'b,'label", |row| {
        format!("@{},{row}.5,'{row}.25,'{}", 45000 + row % 2, labels[row % 3])
    });
    let expected = read_content(table("a,b,label", |row| format!("{row}.5,{row}.25,{}", row % 3))).unwrap();
    let data = read_content(workbook(&["", &sheet, "'Notes"])).unwrap();
    assert_eq!((data.facts(), data.class_names()), (expected.facts(), &labels.map(String::from)[..]));
    assert_mentions(data.summary(), &["(\"day\") left out as dates", "sheet \"Sheet1\" read, and not \"Sheet2\""]);
}

#[test]
fn an_empty_row_of_a_sheet_is_a_row_to_predict() {
    let data = read_content(crate::tables::trees(|_, _| {})).unwrap();
    let sheet = "'tag,'girth,'soil,'mass\n'a,1,'loam,2\n\n'b,3,'sand,4";
    let csv = "tag,girth,soil,mass\na,1,loam,2\nNA,NA,NA,NA\nb,3,sand,4";
    assert_eq!(inputs_for(&data, workbook(&[sheet])).unwrap(), inputs_for(&data, csv).unwrap());
}

#[test]
fn bad_workbooks() {
    let sheet = table("'a,'label", |row| if row == 7 { "'1.5x,0".into() } else { format!("{row}.5,{}", row % 2) });
    assert_mentions(read_content(workbook(&[&sheet])).unwrap_err(), &["row 9", "(\"a\")", "not a number"]);
    assert_mentions(read_content(workbook(&[""])).unwrap_err(), &["no visible sheet"]);
    assert_mentions(read_content(zip([("xl/workbook.xml".into(), vec![1])])).unwrap_err(), &["workbook", "damaged"]);
}

#[test]
fn merged_cells_have_their_value_and_a_merged_title_is_skipped() {
    let site = |row: usize| ["'north", "'south", "'east"][row / 10];
    let line = |row: usize, site: &str| format!("{site},{row}.5,{}", row % 2);
    let merged = table("'Survey\n'site,'a,'label", |row| line(row, if row % 10 == 0 { site(row) } else { "" }));
    let in_full = table("'site,'a,'label", |row| line(row, site(row)));
    let data = read_content(workbook(&[&format!("{merged}merge B1:D1 B3:B12 B13:B22 B23:B1000000")])).unwrap();
    assert_eq!(data.facts(), read_content(workbook(&[&in_full])).unwrap().facts());
}

#[test]
fn formulas_without_stored_values_are_named_or_dropped() {
    let sheet = |stored: &str| workbook(&[&table("'a,'ratio,'label", |row| format!("{row}.5,={stored},{}", row % 2))]);
    assert_eq!(read_content(sheet("2")).unwrap().facts().features, 2);
    for stored in ["", "0"] {
        assert_mentions(read_content(sheet(stored)).unwrap_err(), &["(\"ratio\")", "formula", "C2"]);
    }
    let folder = Folder::new();
    let dropping = nonvac_data::Source { drop: vec!["ratio".into()], ..source(folder.write("book", sheet(""))) };
    assert_eq!(read(&dropping).unwrap().facts().features, 1);
}

#[test]
fn a_long_text_in_many_cells_is_refused_before_it_fills_the_memory() {
    let rows: String = (0..4000).map(|row| format!(",{}\n", row % 2)).collect();
    let sheet = format!("'a,'label\n'{},1\n{rows}merge B2:B4002", "x".repeat(32_000));
    assert_mentions(read_content(workbook(&[&sheet])).unwrap_err(), &["repeat so much text"]);
}
