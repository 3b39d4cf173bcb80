//! The published data sets that can be asked for by name.

#[cfg(feature = "download")]
mod download;
#[cfg(feature = "download")]
mod network;
mod release;

use std::env;
use std::path::{Path, PathBuf};

use nonvac_core::reading::show;
use nonvac_core::{DataError, Facts};

use self::release::{Packing, Release};
use crate::formats::Tables;

const MNIST_HASH: &str = "9f7a6cc352eb59ee1401b63e1ab2e6dd3aedddd695b29d65f7fe0b5a6b393973";
const FASHION_HASH: &str = "3d43cbb9ea7d1a8047c743f1c5b519ad029ed9a4bc6a40d4aefc81ec75fccbc6";
/// The published SHA-256 of the archive, which fixes the content just as well.
const CIFAR10_HASH: &str = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd";

const BUILT_IN: &str = "built in";

const MNIST: Release = Release {
    url: "https://ossci-datasets.s3.amazonaws.com/mnist",
    package_folder: None,
    packing: Packing::Idx([
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ]),
};

const FASHION: Release = Release {
    url: "https://storage.googleapis.com/tensorflow/tf-keras-datasets",
    package_folder: Some("/usr/share/datasets/fashion-mnist"),
    packing: Packing::Idx([
        "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
    ]),
};

const CIFAR10: Release = Release {
    url: "https://www.cs.toronto.edu/~kriz",
    package_folder: None,
    packing: Packing::CifarArchive(CIFAR10_HASH),
};

/// A published data set, checked against its checksums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Named {
    /// Handwritten digits.
    Mnist,
    /// Fashion-MNIST's pictures of clothes.
    Fashion,
    /// CIFAR-10's colour photographs.
    Cifar10,
}

impl Named {
    /// Every set.
    pub const ALL: [Self; 3] = [Self::Mnist, Self::Fashion, Self::Cifar10];

    /// The set that has this [name](Named::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|set| set.name() == name)
    }

    /// As `data.source` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mnist => "mnist",
            Self::Fashion => "fashion",
            Self::Cifar10 => "cifar10",
        }
    }

    /// What the loaded set's facts will be. No file is read.
    pub fn facts(self) -> Facts {
        let (hash, rows, features) = match self {
            Self::Mnist => (MNIST_HASH, 60_000, 784),
            Self::Fashion => (FASHION_HASH, 60_000, 784),
            Self::Cifar10 => (CIFAR10_HASH, 50_000, 3072),
        };
        Facts { hash: hash.into(), rows, features, classes: 10, test_rows: 10_000, unlabelled_rows: 0, encoded: false }
    }

    /// "built in", the folder that holds the set, or `None` if it would have to be downloaded. No file is read.
    pub fn location(self) -> Option<String> {
        if self.is_built_in() {
            return Some(BUILT_IN.into());
        }
        let release = self.release();
        let mut folders = self.cache().into_iter().chain(release.package_folder.map(PathBuf::from));
        folders.find(|folder| release.is_in(folder)).map(|folder| show(&folder))
    }

    /// Downloads the set unless a sound copy is at hand, and returns its location.
    /// With `NONVAC_MIRROR` set, it fills the cache even if a system package has the set.
    pub fn fetch(self, notify: &dyn Fn(&str)) -> Result<String, DataError> {
        if self.is_built_in() {
            return Ok(BUILT_IN.into());
        }
        let (release, mirror) = (self.release(), mirror());
        let release = Release { package_folder: release.package_folder.filter(|_| mirror.is_none()), ..release };
        release.obtain(self.cache().as_deref(), mirror.as_deref(), notify).map(|(folder, _)| show(&folder))
    }

    pub(crate) fn read(self, notify: &dyn Fn(&str)) -> Result<Tables, DataError> {
        #[cfg(feature = "mnist")]
        if self.is_built_in() {
            let files = nonvac_mnist::idx_files().map_err(|error| error.to_string());
            return files.and_then(release::idx_tables).map_err(|cause| DataError::Unusable(format!("mnist: {cause}")));
        }
        self.release().obtain(self.cache().as_deref(), mirror().as_deref(), notify).map(|(_, tables)| tables)
    }

    fn is_built_in(self) -> bool {
        self == Self::Mnist && cfg!(feature = "mnist")
    }

    fn release(self) -> Release<'static> {
        match self {
            Self::Mnist => MNIST,
            Self::Fashion => FASHION,
            Self::Cifar10 => CIFAR10,
        }
    }

    fn cache(self) -> Option<PathBuf> {
        let given = env::var_os("NONVAC_CACHE").filter(|folder| !folder.is_empty());
        let root = given.map(|folder| Path::new(&folder).into()).or_else(|| Some(dirs::cache_dir()?.join("nonvac")));
        root.map(|root| root.join(self.name()))
    }
}

fn mirror() -> Option<String> {
    env::var("NONVAC_MIRROR").ok().filter(|url| !url.is_empty())
}

#[cfg(all(test, feature = "download"))]
mod download_tests;
#[cfg(all(test, feature = "download"))]
mod tests;
