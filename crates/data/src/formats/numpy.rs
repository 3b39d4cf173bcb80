//! NumPy's `.npy` arrays, and `.npz` archives of them.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::array::{Array, Element, Kind};
use super::{Request, Table, Tables};
use crate::error::{Parsed, quote, quote_list};
use crate::limits::{check_size, reserve};

pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

pub(super) fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}

/// The header is a Python dict with three fixed keys. Reading just those spares us a recursive parser.
pub(super) fn parse_npy(bytes: Vec<u8>) -> Parsed<Array> {
    let (start, length) = match *bytes.strip_prefix(b"\x93NUMPY").ok_or("this is not a NumPy array")? {
        [1, _, a, b, ..] => (10, usize::from(u16::from_le_bytes([a, b]))),
        [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => return Err("the NumPy header is truncated, or of an unknown version".into()),
    };
    let header = bytes[start..].get(..length).ok_or("the file is truncated inside its header")?;
    let header = String::from_utf8_lossy(header).replace('"', "'").replace(' ', "");
    let after = |key: &str| header.split_once(key).map(|(_, rest)| rest);
    if after("'descr':[").is_some() {
        return Err("the array is structured. Save a plain numeric array".into());
    }
    let fields = || {
        let sizes = after("'shape':(")?.split_once(')')?.0.split_terminator(',');
        let shape = sizes.map(|size| size.trim_end_matches('L').parse().ok()).collect::<Option<Vec<usize>>>()?;
        let column_major = after("'fortran_order':True").is_some();
        let ordered = column_major || after("'fortran_order':False").is_some();
        (ordered && shape.len() <= 64).then_some((after("'descr':'")?.split_once('\'')?.0, shape, column_major))
    };
    let (descr, shape, column_major) = fields().ok_or("the NumPy header is damaged")?;
    Array::new(bytes, start + length, shape, element(descr)?, column_major)
}

fn element(descr: &str) -> Parsed<Element> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let (kind, size) = match code.split_at_checked(1).map(|(letter, size)| (letter, size.parse::<u16>())) {
        Some(("u" | "b", Ok(size @ (1 | 2 | 4 | 8)))) => (Kind::Unsigned, size.into()),
        Some(("i", Ok(size @ (1 | 2 | 4 | 8)))) => (Kind::Signed, size.into()),
        Some(("f", Ok(size @ (2 | 4 | 8)))) => (Kind::Float, size.into()),
        Some(("S", Ok(size))) => (Kind::Utf8, size.into()),
        Some(("U", Ok(size))) => (Kind::Utf32, 4 * usize::from(size)),
        Some(("O", _)) => {
            return Err("the array holds pickled objects. Convert it by astype(float) or astype(str)".into());
        }
        _ => return Err(format!("the type {} is not read. Convert it by astype(float)", quote(descr))),
    };
    Ok(Element { kind, size, big_endian: descr.starts_with('>') })
}

pub(crate) struct Npz<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    size: u64,
    pub names: Vec<String>,
}

impl<'a> Npz<'a> {
    pub fn open(bytes: &'a [u8]) -> Parsed<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes));
        let archive = archive.map_err(|error| format!("the zip archive is truncated or damaged ({error})"))?;
        let names: Vec<_> =
            archive.file_names().filter_map(|name| name.strip_suffix(".npy")).map(String::from).collect();
        let holds = |end| archive.file_names().any(|name| name.ends_with(end));
        if holds("data.pkl") {
            Err("this is a PyTorch pickle. Save it with safetensors.torch.save_file or numpy.savez".into())
        } else if holds("model.weights.h5") {
            Err("this is a Keras model. Save its weights by numpy.savez(path, *model.get_weights())".into())
        } else if holds("workbook.xml") || holds("content.xml") {
            Err("this is a spreadsheet workbook. Save it as CSV".into())
        } else if names.is_empty() {
            Err("the zip archive has no NumPy arrays. Unpack it first".into())
        } else {
            Ok(Self { archive, size: bytes.len() as u64, names })
        }
    }

    /// Reads an array and converts it. An error from either step names the array.
    pub fn read<T>(&mut self, name: &str, convert: impl FnOnce(Array) -> Parsed<T>) -> Parsed<T> {
        let read = || {
            let entry = self.archive.by_name(&format!("{name}.npy")).map_err(|error| error.to_string())?;
            let size = entry.size();
            check_size(entry.compressed_size().min(self.size), size)?;
            let mut bytes = reserve(size as usize + 1)?;
            // One byte more than declared, so that the entry's end and its checksum are reached.
            entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| format!("it is damaged ({error})"))?;
            convert(parse_npy(bytes)?)
        };
        read().map_err(|cause| format!("array {}: {cause}", quote(name)))
    }

    /// The names of the features and the labels of the part `train`, `test`, or "" for arrays with plain names.
    fn find(&self, part: &str) -> Parsed<Option<(String, Option<String>)>> {
        let find = |words: &[&str]| {
            let is_match = |name: &&String| {
                let name = name.to_lowercase().replace(['_', '-'], "");
                name.strip_prefix(part).or(name.strip_suffix(part)).is_some_and(|word| words.contains(&word))
            };
            match self.names.iter().filter(is_match).collect::<Vec<_>>()[..] {
                [] => Ok(None),
                [name] => Ok(Some(name.clone())),
                ref several => Err(format!("the arrays {} are ambiguous. Keep one", quote_list(several))),
            }
        };
        match (find(&["x", "images", "features", "data"])?, find(&["y", "labels", "target", "targets"])?) {
            (None, Some(labels)) => Err(format!("the labels {} have no features beside them", quote(&labels))),
            (features, labels) => Ok(features.map(|features| (features, labels))),
        }
    }
}

pub(super) fn read_npz(bytes: &[u8], request: Request) -> Parsed<Tables> {
    let mut npz = Npz::open(bytes)?;
    let names = quote_list(&npz.names);
    let unknown = || format!("expected the arrays x and y, or x_train and y_train, but found {names}");
    let train = match (npz.find("train")?, npz.find("")?, &npz.names[..]) {
        (Some(_), Some(_), _) => return Err(format!("both x and x_train could be the training rows: found {names}")),
        (None, None, [only]) => Some((only.clone(), None)),
        (named, plain, _) => named.or(plain),
    };
    let tables = Tables::choose(train, npz.find("test")?, request, |(features, labels)| {
        let matrix = npz.read(&features, |array| array.into_matrix(request.like))?;
        if request.ignore_labels {
            return Ok(Table::new(matrix, None));
        }
        let labels = labels.ok_or_else(|| format!("{} has no labels: {}", quote(&features), unknown()))?;
        let labels = npz.read(&labels, |array| array.into_labels(matrix.rows()))?;
        Parsed::Ok(Table::new(matrix, Some(labels)))
    });
    tables?.ok_or_else(unknown)
}
