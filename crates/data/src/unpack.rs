//! Opens files, and undoes their compression whatever their names say.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use nonvac_core::reading::Parsed;

use crate::guards::{check_size, reserve};

const HEAD_BYTES: u64 = 8192;
/// `xz -9` needs a quarter of this to unpack.
const MAX_XZ_MEMORY_KIB: u32 = 256 << 10;

/// A file's unpacked content, of which only the start has been read.
pub struct Content {
    head: Vec<u8>,
    rest: Box<dyn Read>,
    size_on_disk: u64,
}

impl Content {
    pub fn open(path: &Path) -> Parsed<Self> {
        let file = File::open(path).map_err(|error| format!("cannot open it: {error}"))?;
        let size_on_disk = file.metadata().map_err(|error| error.to_string())?.len();
        let packed = Rc::new(Cell::new(0));
        check_size(size_on_disk, size_on_disk)?;
        let mut content =
            Self::peek(Limited { inner: file, read: packed.clone(), packed: packed.clone() }, size_on_disk)?;
        // Twice, because web servers sometimes compress a .gz file again.
        for _ in 0..2 {
            let Some((name, unpack)) = packing(&content.head) else { break };
            let decoder = unpack(Box::new(content.into_reader())).map_err(|error| error.to_string())?;
            let inner = Unpacking { decoder, name };
            content = Self::peek(Limited { inner, read: Rc::default(), packed: packed.clone() }, size_on_disk)?;
        }
        if content.head.is_empty() { Err("the file is empty".into()) } else { Ok(content) }
    }

    fn peek(mut reader: impl Read + 'static, size_on_disk: u64) -> Parsed<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(|error| error.to_string())?;
        Ok(Self { head, rest: Box::new(reader), size_on_disk })
    }

    /// Enough of the start to tell the format.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn into_reader(self) -> impl Read {
        Cursor::new(self.head).chain(self.rest)
    }

    pub fn into_bytes(self) -> Parsed<Vec<u8>> {
        let mut bytes = reserve(self.size_on_disk as usize)?;
        let mut reader = self.into_reader();
        // Small pieces, because `read_to_end` zeroes spare capacity and so makes it resident.
        let mut piece = vec![0; 1 << 18];
        loop {
            match reader.read(&mut piece) {
                Ok(0) => return Ok(bytes),
                Ok(count) => {
                    bytes.try_reserve(count).map_err(|_| "there is not enough memory to read it")?;
                    bytes.extend_from_slice(&piece[..count]);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.to_string()),
            }
        }
    }
}

pub fn read(path: &Path) -> Parsed<Vec<u8>> {
    Content::open(path)?.into_bytes()
}

/// Stops as soon as it has given too much for the bytes taken from the disk so far.
struct Limited<R> {
    inner: R,
    read: Rc<Cell<u64>>,
    packed: Rc<Cell<u64>>,
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.read.set(self.read.get() + count as u64);
        check_size(self.packed.get(), self.read.get())
            .map_err(|cause| io::Error::new(io::ErrorKind::FileTooLarge, cause))?;
        Ok(count)
    }
}

type Decoder = fn(Box<dyn Read>) -> io::Result<Box<dyn Read>>;

/// The packing's name and its decoder. Each reads on through streams that were joined, as parallel compressors write them.
fn packing(head: &[u8]) -> Option<(&'static str, Decoder)> {
    Some(match head {
        [0x1f, 0x8b, 0x08, ..] => ("gzip", |packed| Ok(Box::new(MultiGzDecoder::new(packed)))),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..] => {
            ("bzip2", |packed| Ok(Box::new(MultiBzDecoder::new(packed))))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", |packed| Ok(Box::new(XzReader::new_mem_limit(BufReader::new(packed), true, MAX_XZ_MEMORY_KIB))))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("Zstandard", |packed| Ok(Box::new(zstd::Decoder::new(packed)?))),
        _ => return None,
    })
}

/// Words the decoder's errors for users.
struct Unpacking {
    decoder: Box<dyn Read>,
    name: &'static str,
}

impl Read for Unpacking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::Interrupted => error,
            _ => io::Error::other(format!("the {} data is truncated or damaged ({error})", self.name)),
        })
    }
}
