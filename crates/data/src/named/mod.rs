//! Finds, downloads and reads the published data sets.

#[cfg(feature = "download")]
mod download;
#[cfg(feature = "download")]
mod network;
mod release;

use std::env;
use std::path::{Path, PathBuf};

use nonvac_core::reading::show;
use nonvac_core::{DataError, Named};

use self::release::{Packing, Release, obtain_any};
use crate::formats::{PACKED_ENDINGS, Tables};

/// The published SHA-256 of the archive.
const CIFAR10_ARCHIVE: &str = Named::Cifar10.hash();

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
    packing: Packing::CifarArchive(CIFAR10_ARCHIVE),
};

/// Where a published set is: "built in", the folder that holds it, or `None` if it would have to be downloaded. No file is read.
pub fn location(set: Named) -> Option<String> {
    if is_built_in(set) {
        return Some(BUILT_IN.into());
    }
    let forms = forms(set);
    let mut folders = cache(set).into_iter().chain(forms[0].package_folder.map(PathBuf::from));
    folders.find(|folder| forms.iter().any(|form| form.is_in(folder))).map(|folder| show(&folder))
}

/// Downloads a published set unless a sound copy is at hand, and returns its location.
/// With `NONVAC_MIRROR` set, it fills the cache even if a system package has the set.
pub fn fetch(set: Named, notify: &dyn Fn(&str)) -> Result<String, DataError> {
    if is_built_in(set) {
        return Ok(BUILT_IN.into());
    }
    let mirror = mirror();
    let mut forms = forms(set);
    forms[0].package_folder.take_if(|_| mirror.is_some());
    obtain_any(&forms, cache(set).as_deref(), mirror.as_deref(), notify).map(|(folder, _)| show(&folder))
}

pub(crate) fn read(set: Named, notify: &dyn Fn(&str)) -> Result<Tables, DataError> {
    #[cfg(feature = "mnist")]
    if is_built_in(set) {
        let files = nonvac_mnist::idx_files().map_err(|error| error.to_string());
        return files.and_then(release::idx_tables).map_err(|cause| DataError::Unusable(format!("mnist: {cause}")));
    }
    obtain_any(&forms(set), cache(set).as_deref(), mirror().as_deref(), notify).map(|(_, tables)| tables)
}

fn is_built_in(set: Named) -> bool {
    set == Named::Mnist && cfg!(feature = "mnist")
}

/// The published files first.
fn forms(set: Named) -> Vec<Release<'static>> {
    let batches = |ending| Release { packing: Packing::CifarBatches(CIFAR10_BATCHES, ending), ..CIFAR10 };
    match set {
        Named::Mnist => vec![MNIST],
        Named::Fashion => vec![FASHION],
        Named::Cifar10 => [CIFAR10, batches("")].into_iter().chain(PACKED_ENDINGS.map(batches)).collect(),
    }
}

fn cache(set: Named) -> Option<PathBuf> {
    let given = env::var_os("NONVAC_CACHE").filter(|folder| !folder.is_empty());
    let root = given.map(|folder| Path::new(&folder).into()).or_else(|| Some(dirs::cache_dir()?.join("nonvac")));
    root.map(|root| root.join(set.name()))
}

fn mirror() -> Option<String> {
    env::var("NONVAC_MIRROR").ok().filter(|url| !url.is_empty())
}

#[cfg(all(test, feature = "download"))]
mod download_tests;
#[cfg(all(test, feature = "download"))]
mod tests;
