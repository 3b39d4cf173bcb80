//! NumPy's `.npz` archives.

use std::io::{Cursor, Read};

use nonvac_core::reading::{FileLayout, Matrix, Parsed, SparseRows, quote};
use zip::ZipArchive;

use super::array::Array;
use super::npy::{Header, parse_header, parse_npy};
use crate::guards::{FREE_EXPANSION_BYTES, MAX_FILE_BYTES, check_size, reserve};

/// A large array that packs better than this is probably mostly zeros.
const SPARSE_EXPANSION: u64 = 20;
const PIECE_BYTES: u64 = 1 << 16;

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

pub struct Npz<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    size: u64,
    pub names: Vec<String>,
}

impl<'a> Npz<'a> {
    pub fn open(bytes: &'a [u8]) -> Parsed<Self> {
        let archive = ZipArchive::new(Cursor::new(bytes));
        let archive = archive.map_err(|error| format!("the zip archive is truncated or damaged ({error})"))?;
        let files: Vec<String> = archive.file_names().flatten().map(String::from).collect();
        let names: Vec<_> = files.iter().filter_map(|name| name.strip_suffix(".npy")).map(String::from).collect();
        let holds = |end| files.iter().any(|name| name.ends_with(end));
        if holds("data.pkl") {
            Err("this is a PyTorch pickle. Save it with safetensors.torch.save_file or numpy.savez".into())
        } else if holds("model.weights.h5") {
            Err("this is a Keras model. Save its weights by numpy.savez(path, *model.get_weights())".into())
        } else if holds("workbook.xml") || holds("content.xml") {
            Err("this is a spreadsheet workbook. Save it as CSV".into())
        } else if names.is_empty() {
            Err("the zip archive has no NumPy arrays or tables that are read. Unpack it first".into())
        } else {
            Ok(Self { archive, size: bytes.len() as u64, names })
        }
    }

    /// Reads an array and converts it. An error from either step names the array.
    pub fn read<T>(&mut self, name: &str, convert: impl FnOnce(Array) -> Parsed<T>) -> Parsed<T> {
        let read = || {
            let entry = self.archive.by_name(&format!("{name}.npy")).map_err(|error| error.to_string())?;
            let size = entry.size();
            check_size(self.size, size)?;
            let mut bytes = reserve(size as usize + 1)?;
            // One byte more than declared, so that the entry's end and its checksum are reached.
            entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| format!("it is damaged ({error})"))?;
            convert(parse_npy(bytes)?)
        };
        read().map_err(|cause| format!("array {}: {cause}", quote(name)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// Refuses to hold this many bytes for an archive of this size.
    pub fn check_unpacked(&self, bytes: usize) -> Parsed<()> {
        check_size(self.size, bytes as u64)
    }

    pub fn read_matrix(&mut self, name: &str, like: Option<&FileLayout>) -> Parsed<Matrix> {
        // If that fails, the plain way says what is wrong.
        self.read_mostly_zeros(name).map_or_else(|| self.read(name, |array| array.into_matrix(like)), Ok)
    }

    /// Unpacks an array piece by piece and keeps what is not zero. Only that counts against the limit on expansion.
    fn read_mostly_zeros(&mut self, name: &str) -> Option<Matrix> {
        let mut entry = self.archive.by_name(&format!("{name}.npy")).ok()?;
        let size = entry.size();
        if size <= FREE_EXPANSION_BYTES.max(SPARSE_EXPANSION * self.size) || size > MAX_FILE_BYTES {
            return None;
        }
        let mut piece = Vec::new();
        entry.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).ok()?;
        let Header { length, shape, element, column_major } = parse_header(&piece).ok()?;
        let (&rows, rest) = shape.split_first()?;
        let columns = rest.iter().try_fold(1, |product: usize, &size| product.checked_mul(size))?;
        let cells = rows.checked_mul(columns)?;
        let is_whole = cells.checked_mul(element.size)?.checked_add(length)? as u64 == size;
        if !is_whole || element.is_text() || (column_major && shape.len() > 2) {
            return None;
        }
        check_size(self.size, rows as u64 * size_of::<usize>() as u64).ok()?;

        let mut values = Cursor::new(piece.split_off(length)).chain(entry);
        let (mut triples, mut done) = (Vec::new(), 0);
        loop {
            piece.clear();
            if values.by_ref().take(PIECE_BYTES).read_to_end(&mut piece).ok()? == 0 || done >= cells {
                break;
            }
            for (index, value) in element.not_zero(&piece).map(|(offset, value)| (done + offset, value)) {
                let place =
                    if column_major { (index % rows, index / rows) } else { (index / columns, index % columns) };
                triples.push((place.0, place.1, value));
            }
            done += piece.len() / element.size;
            check_size(self.size, size_of_val(&triples[..]) as u64).ok()?;
        }
        (done == cells && piece.is_empty()).then_some(())?;
        let matrix = Matrix::from_sparse(SparseRows::from_triples([rows, columns], triples).ok()?, columns).ok()?;
        Some(matrix.with_axes(rest.to_vec()))
    }
}
