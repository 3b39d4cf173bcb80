//! ARFF, Parquet, other packings, and arrays in several files.

use std::io::Write;

use nonvac_data::Source;

use crate::files::*;

pub fn arff() -> String {
    let rows = Sample::floats(1).text(|index, row, label| match index % 2 {
        0 => format!("{}, 'it\\'s {label}' % a remark", row.join(",")),
        _ => format!("{{0 {}, 1 {}, 2 {}, 3 {}, 4 \"it's {label}\"}}", row[0], row[1], row[2], row[3]),
    });
    let header = "% 1. Trees, made up\n@RELATION trees\n\n@attribute 'a b' REAL\n@attribute b numeric\n\
                  @Attribute c\tinteger\n@attribute d real [0, 9]\n@attribute kind{\"it's 0\", 'it\\'s 1',\"it's 2\"}\n";
    format!("{header}@DATA\n{rows}")
}

#[test]
fn arff_in_full_and_sparse() {
    let data = read_content(arff()).unwrap();
    assert_eq!((data.facts(), &data.class_names()[1][..]), (Sample::floats(1).dataset().facts(), "it's 1"));
    let table = |rows: &str| {
        read_content(format!(
            "@relation r\n@attribute a {{3,1,2}}\n@attribute b real\n@attribute c {{x,y}}\n@data\n{rows}"
        ))
    };
    let sparse = table(&"{}\n{0 1, 1 ?, 2 y}\n{0 2, 1 5}\n".repeat(2)).unwrap().facts();
    assert_eq!((sparse.features, &sparse), (5, &table(&"3,0,x\n1,?,y\n2,5,x\n".repeat(2)).unwrap().facts()));
    let flaws = [
        ("4,1,x", "not among the values"),
        ("1,z,x", "not a number"),
        ("1,1", "2 values"),
        ("1,1,x,{2}", "row weights"),
        ("{3 1}", "no attribute"),
        ("1,1,'x", "quote"),
    ];
    for (row, cause) in flaws {
        assert_mentions(table(&format!("1,2,y\n{row}\n")).unwrap_err(), &["line 7", cause]);
    }
}

pub fn packings(content: &[u8]) -> [Vec<u8>; 3] {
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(content).unwrap();
    let mut xz = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    xz.write_all(content).unwrap();
    [bzip2.finish().unwrap(), xz.finish().unwrap(), zstd::encode_all(content, 1).unwrap()]
}

#[test]
fn bzip2_xz_and_zstandard_whole_joined_and_cut() {
    let (sample, csv) = (Sample::floats(1), Sample::floats(1).csv());
    let (start, end) = csv.as_bytes().split_at(100);
    for (start, end) in packings(start).into_iter().zip(packings(end)) {
        let joined = [start, end].concat();
        assert_eq!(read_content(&joined).unwrap().facts(), sample.dataset().facts());
        assert_mentions(read_content(&joined[..joined.len() - 9]).unwrap_err(), &["truncated"]);
    }
    let bomb = zstd::encode_all(&vec![b'0'; 1 << 20][..], 1).unwrap().repeat(9000);
    assert_mentions(read_content(bomb).unwrap_err(), &["limit of 250 times"]);
}

#[test]
fn arrays_in_a_file_each() {
    let (train, test) = (Sample::floats(1), Sample::floats(2));
    let expected = train.dataset().with_test(test.values.clone(), &test.labels).unwrap().facts();
    let arrays = [train.npy_values(), train.npy_labels(), test.npy_values(), test.npy_labels()];
    let names = [
        ["k-train-imgs.npz", "k-train-labels.npz", "k-test-imgs.npz", "k-test-labels.npz"],
        ["X_train.npy", "y_train.npy", "X_test.npy", "y_test.npy"],
    ];
    for names in names {
        let folder = Folder::new();
        for (name, array) in names.iter().zip(arrays.clone()) {
            folder.write(name, if name.ends_with('z') { npz(&[("arr_0", array)]) } else { array });
        }
        let first = source(folder.path().join(names[0]));
        let named_test = Source { test: Some(folder.path().join(names[2])), ..first.clone() };
        for source in [source(folder.path()), first, named_test] {
            assert_eq!(read(&source).unwrap().facts(), expected);
        }
    }
}

#[test]
fn idx_labels_with_the_class_first() {
    let (sample, folder) = (Sample::bytes(30, 4, 1), Folder::new());
    folder.write("images", sample.idx_images());
    folder.write("labels", idx(8, &[30, 3], &encode(&sample.labels, |label| [label, 200, 1])));
    assert_eq!(facts_without_axes(&read(&source(folder.path())).unwrap()), sample.dataset().facts());
}

/// The rows of [`crate::tables::trees`].
#[cfg(feature = "parquet")]
pub fn parquet(compression: parquet::basic::Compression) -> Vec<u8> {
    use parquet::data_type::{ByteArrayType, DataType, FloatType, Int64Type};
    use parquet::file::properties::WriterProperties;
    use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};

    fn column<T: DataType>(group: &mut SerializedRowGroupWriter<Vec<u8>>, cell: impl Fn(usize) -> Option<T::T>) {
        let cells: Vec<_> = (0..30).map(cell).collect();
        let levels: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
        let mut writer = group.next_column().unwrap().unwrap();
        writer.typed::<T>().write_batch(&Vec::from_iter(cells.into_iter().flatten()), Some(&levels), None).unwrap();
        writer.close().unwrap();
    }
    let schema = "message m { optional binary tag (STRING); optional float girth; optional binary soil (STRING); \
                  optional int64 mass; optional binary class (STRING); optional int64 __index_level_0__; }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap().into();
    let properties = WriterProperties::builder().set_compression(compression).build().into();
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    let mut group = file.next_row_group().unwrap();
    column::<ByteArrayType>(&mut group, |row| Some(format!("tree {row}").as_str().into()));
    column::<FloatType>(&mut group, |row| Some(row as f32 + 0.5));
    column::<ByteArrayType>(&mut group, |row| Some(crate::tables::SOILS[row % 3].into()));
    column::<Int64Type>(&mut group, |row| Some(row as i64 % 6).filter(|&mass| mass != 1));
    column::<ByteArrayType>(&mut group, |row| Some(["ash", "elm"][row % 2].into()));
    column::<Int64Type>(&mut group, |row| Some(row as i64));
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_is_the_same_data_as_csv() {
    use parquet::basic::Compression::{GZIP, LZ4_RAW, SNAPPY, UNCOMPRESSED, ZSTD};

    let expected = read_content(crate::tables::trees(|_, _| {})).unwrap().facts();
    for compression in [UNCOMPRESSED, SNAPPY, LZ4_RAW, GZIP(Default::default()), ZSTD(Default::default())] {
        let file = parquet(compression);
        assert_eq!(read_content(&file).unwrap().facts(), expected);
        assert_mentions(read_content(&file[..file.len() - 20]).unwrap_err(), &["Parquet", "truncated"]);
    }
}
