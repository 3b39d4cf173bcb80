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

use self::release::{Packing, Release, obtain_any};
use crate::formats::{PACKED_ENDINGS, Tables};

const MNIST_HASH: &str = "9f7a6cc352eb59ee1401b63e1ab2e6dd3aedddd695b29d65f7fe0b5a6b393973";
const FASHION_HASH: &str = "3d43cbb9ea7d1a8047c743f1c5b519ad029ed9a4bc6a40d4aefc81ec75fccbc6";
/// The published SHA-256 of the archive, which fixes the content just as well.
const CIFAR10_HASH: &str = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd";

const CIFAR10_BATCHES: [&str; 6] = [
    "8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b",
    "cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5",
    "a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed",
    "bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67",
    "014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48",
    "755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add",
];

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
        let (hash, rows, axes) = match self {
            Self::Mnist => (MNIST_HASH, 60_000, vec![28, 28]),
            Self::Fashion => (FASHION_HASH, 60_000, vec![28, 28]),
            Self::Cifar10 => (CIFAR10_HASH, 50_000, vec![3, 32, 32]),
        };
        Facts {
            groups: None,
            hash: hash.into(),
            rows,
            features: axes.iter().product(),
            classes: 10,
            test_rows: 10_000,
            unlabelled_rows: 0,
            encoded: false,
            axes,
        }
    }

    /// "built in", the folder that holds the set, or `None` if it would have to be downloaded. No file is read.
    pub fn location(self) -> Option<String> {
        if self.is_built_in() {
            return Some(BUILT_IN.into());
        }
        let forms = self.forms();
        let mut folders = self.cache().into_iter().chain(forms[0].package_folder.map(PathBuf::from));
        folders.find(|folder| forms.iter().any(|form| form.is_in(folder))).map(|folder| show(&folder))
    }

    /// Downloads the set unless a sound copy is at hand, and returns its location.
    /// With `NONVAC_MIRROR` set, it fills the cache even if a system package has the set.
    pub fn fetch(self, notify: &dyn Fn(&str)) -> Result<String, DataError> {
        if self.is_built_in() {
            return Ok(BUILT_IN.into());
        }
        let mirror = mirror();
        let mut forms = self.forms();
        forms[0].package_folder.take_if(|_| mirror.is_some());
        obtain_any(&forms, self.cache().as_deref(), mirror.as_deref(), notify).map(|(folder, _)| show(&folder))
    }

    pub(crate) fn read(self, notify: &dyn Fn(&str)) -> Result<Tables, DataError> {
        #[cfg(feature = "mnist")]
        if self.is_built_in() {
            let files = nonvac_mnist::idx_files().map_err(|error| error.to_string());
            return files.and_then(release::idx_tables).map_err(|cause| DataError::Unusable(format!("mnist: {cause}")));
        }
        obtain_any(&self.forms(), self.cache().as_deref(), mirror().as_deref(), notify).map(|(_, tables)| tables)
    }

    fn is_built_in(self) -> bool {
        self == Self::Mnist && cfg!(feature = "mnist")
    }

    /// The published files first.
    fn forms(self) -> Vec<Release<'static>> {
        let batches = |ending| Release { packing: Packing::CifarBatches(CIFAR10_BATCHES, ending), ..CIFAR10 };
        match self {
            Self::Mnist => vec![MNIST],
            Self::Fashion => vec![FASHION],
            Self::Cifar10 => [CIFAR10, batches("")].into_iter().chain(PACKED_ENDINGS.map(batches)).collect(),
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
