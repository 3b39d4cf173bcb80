//! A published set's files: where they may be, and how they are checked.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, in_parallel};
use sha2::{Digest, Sha256};

use crate::formats::{self, Request, Tables, idx, refuse_foreign};
use crate::unpack::{self, Content};

const IDX_FILES: [&str; 4] = [
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
];
const CIFAR_FILE: &str = "cifar-10-binary.tar.gz";

#[derive(Clone, Copy)]
pub(super) enum Packing<'a> {
    /// The SHA-256 of each file once unpacked, since mirrors and packagers compress them again.
    Idx([&'a str; 4]),
    /// The SHA-256 of the archive itself.
    CifarArchive(&'a str),
    /// The SHA-256 of the test batch and of each training batch once unpacked, and the ending that their names have.
    CifarBatches([&'a str; 6], &'a str),
}

#[derive(Clone, Copy)]
pub(super) struct Release<'a> {
    pub url: &'a str,
    pub package_folder: Option<&'a str>,
    pub packing: Packing<'a>,
}

impl Release<'_> {
    /// Each file's name and checksum.
    fn files(&self) -> Vec<(String, &str)> {
        match self.packing {
            Packing::Idx(checksums) => IDX_FILES.map(String::from).into_iter().zip(checksums).collect(),
            Packing::CifarArchive(checksum) => vec![(CIFAR_FILE.into(), checksum)],
            Packing::CifarBatches(checksums, ending) => {
                let stems = ["test_batch".into()].into_iter().chain((1..).map(|number| format!("data_batch_{number}")));
                stems.map(|stem: String| format!("{stem}.bin{ending}")).zip(checksums).collect()
            }
        }
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        self.files().iter().all(|(name, _)| folder.join(name).is_file())
    }

    /// Reads the first sound copy: the cache's, the system package's, or a fresh download into the cache.
    pub fn obtain(
        &self,
        cache: Option<&Path>,
        mirror: Option<&str>,
        notify: &dyn Fn(&str),
    ) -> Result<(PathBuf, Tables), DataError> {
        for folder in cache.into_iter().chain(self.package_folder.map(Path::new)).filter(|folder| self.is_in(folder)) {
            match self.read(folder) {
                Ok(tables) => return Ok((folder.into(), tables)),
                Err(error) => notify(&format!("not using a damaged copy: {error}")),
            }
        }
        let cache = cache.ok_or_else(|| DataError::Unusable("there is no cache folder. Set NONVAC_CACHE".into()))?;
        let unwritable = |error| format!("cannot make the cache folder: {error}. Set NONVAC_CACHE to another");
        fs::create_dir_all(cache).map_err(unwritable).in_file(cache)?;
        for (name, checksum) in self.files() {
            let (path, check) = (cache.join(&name), |path: &Path| self.check(path, checksum).map(drop));
            if check(&path).is_err() {
                let url = format!("{}/{name}", mirror.unwrap_or(self.url).trim_end_matches('/'));
                download(&url, &path, check, notify)?;
            }
        }
        Ok((cache.into(), self.read(cache)?))
    }

    fn read(&self, folder: &Path) -> Result<Tables, DataError> {
        let check =
            |(name, checksum): &(String, &str)| self.check(&folder.join(name), checksum).in_file(&folder.join(name));
        let contents = in_parallel(&self.files(), check).into_iter().collect::<Result<Vec<_>, _>>()?;
        match self.packing {
            Packing::Idx(_) => idx_tables(contents.try_into().expect("one content for each file")).in_file(folder),
            Packing::CifarArchive(_) => formats::read(&folder.join(CIFAR_FILE), Request::default()),
            Packing::CifarBatches(..) => formats::cifar::parse_batches(contents).in_file(folder),
        }
    }

    /// Checks one file. But for an archive it returns the content, so that no file is unpacked twice.
    fn check(&self, path: &Path, checksum: &str) -> Parsed<Vec<u8>> {
        refuse_foreign(Content::open(path)?.head())?;
        let mut hasher = Sha256::new();
        let content = match self.packing {
            Packing::Idx(_) | Packing::CifarBatches(..) => {
                unpack::read(path).inspect(|content| hasher.update(content))?
            }
            Packing::CifarArchive(_) => {
                File::open(path)
                    .and_then(|mut file| io::copy(&mut file, &mut hasher))
                    .map_err(|error| error.to_string())?;
                Vec::new()
            }
        };
        let found = format!("{:x}", hasher.finalize());
        if found == checksum { Ok(content) } else { Err(format!("its SHA-256 checksum is {found}, not {checksum}")) }
    }
}

/// Reads the first of a set's `forms` that the cache has, or else the first that can be had at all. Only a mirror is
/// asked for any but the first.
pub(super) fn obtain_any(
    forms: &[Release],
    cache: Option<&Path>,
    mirror: Option<&str>,
    notify: &dyn Fn(&str),
) -> Result<(PathBuf, Tables), DataError> {
    let obtain = |form: &Release| form.obtain(cache, mirror, notify);
    if let Some(cached) = forms.iter().find(|form| cache.is_some_and(|cache| form.is_in(cache))) {
        return obtain(cached);
    }
    obtain(&forms[0])
        .or_else(|error| forms[1..].iter().find_map(|form| obtain(mirror.map(|_| form)?).ok()).ok_or(error))
}

#[cfg(feature = "download")]
fn download(url: &str, to: &Path, check: impl Fn(&Path) -> Parsed<()>, notify: &dyn Fn(&str)) -> Result<(), DataError> {
    notify(&format!("downloading {}", nonvac_core::reading::printable(url)));
    super::download::download(url, to, check, &super::network::Network::from_environment(), notify)
}

#[cfg(not(feature = "download"))]
fn download(url: &str, to: &Path, _: impl Fn(&Path) -> Parsed<()>, _: &dyn Fn(&str)) -> Result<(), DataError> {
    let cause = format!("this build lacks the feature `download`. Save the file as {}", nonvac_core::reading::show(to));
    Err(DataError::Download { url: url.into(), cause })
}

pub(super) fn idx_tables([images, labels, test_images, test_labels]: [Vec<u8>; 4]) -> Parsed<Tables> {
    Ok(Tables::new(idx::parse_pair(images, labels)?, Some(idx::parse_pair(test_images, test_labels)?)))
}
