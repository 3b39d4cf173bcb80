use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;
use nonvac_core::reading;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;

const IMAGES: &[u8] = &[0, 0, 8, 2, 0, 0, 0, 2, 0, 0, 0, 1, 7, 9];
const LABELS: &[u8] = &[0, 0, 8, 1, 0, 0, 0, 2, 0, 1];
const LAST_FILE: &str = "t10k-labels-idx1-ubyte.gz";

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

fn checksum(content: &[u8]) -> String {
    format!("{:x}", Sha256::digest(content))
}

fn idx_files() -> HashMap<&'static str, Vec<u8>> {
    let names = ["train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz", "t10k-images-idx3-ubyte.gz", LAST_FILE];
    names.into_iter().zip([gzip(IMAGES), gzip(LABELS), IMAGES.into(), gzip(LABELS)]).collect()
}

/// Serves `files` on loopback, and returns the address. Each answer lacks its last `withheld` bytes.
fn serve(files: HashMap<&'static str, Vec<u8>>, withheld: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let found = files.get(&request[0].split(' ').nth(1).unwrap()[1..]);
            let (status, body) = found.map_or(("404 Not Found", &[][..]), |body| ("200 OK", body));
            write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body[..body.len() - withheld]).unwrap();
        }
    });
    url
}

/// Obtains the small IDX set from `mirror`, and returns the folder and what was reported on the way.
fn obtain(cache: &Path, package: Option<&Path>, mirror: &str) -> Result<(PathBuf, Vec<String>), DataError> {
    let (images, labels, heard) = (checksum(IMAGES), checksum(LABELS), RefCell::new(Vec::new()));
    let packing = Packing::Idx([&images, &labels, &images, &labels]);
    let release = Release { url: "", package_folder: package.and_then(Path::to_str), packing };
    let (folder, tables) = release.obtain(Some(cache), Some(mirror), &|line| heard.borrow_mut().push(line.into()))?;
    assert_eq!([0, 1].map(|row| tables.main.cells.matrix.row(row).get(0)), [7.0, 9.0]);
    Ok((folder, heard.into_inner()))
}

#[test]
fn a_set_is_downloaded_once_and_a_damaged_file_again() {
    let (cache, mirror) = (TempDir::new().unwrap(), serve(idx_files(), 0));
    assert_eq!(obtain(cache.path(), None, &mirror).unwrap().1.len(), 4);
    assert_eq!(obtain(cache.path(), None, &mirror).unwrap().1, [""; 0]);
    fs::write(cache.path().join(LAST_FILE), IMAGES).unwrap();
    let heard = obtain(cache.path(), None, &mirror).unwrap().1;
    assert!(heard[0].contains("damaged") && heard[0].contains(LAST_FILE), "{heard:?}");
    assert_eq!(heard[1..], [format!("downloading {mirror}{LAST_FILE}")]);

    let empty = TempDir::new().unwrap();
    assert_eq!(obtain(empty.path(), Some(cache.path()), &mirror).unwrap(), (cache.path().into(), vec![]));
}

#[test]
fn a_failed_download_leaves_nothing_behind() {
    let cases: [(Option<&[u8]>, _, _, _); 4] = [
        (Some(IMAGES), 0, "checksum", 3),
        (Some(b"<html>Please log in</html>"), 0, "HTML", 3),
        (None, 0, "404", 3),
        (Some(LABELS), 1, "train-images", 0),
    ];
    for (content, withheld, cause, sound_files) in cases {
        let (cache, mut files) = (TempDir::new().unwrap(), idx_files());
        files.remove(LAST_FILE);
        files.extend(content.map(|content| (LAST_FILE, content.into())));
        let message = obtain(cache.path(), None, &serve(files, withheld)).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("NONVAC_MIRROR"), "{message}");
        assert_eq!(cache.path().read_dir().unwrap().count(), sound_files);
    }
}

#[test]
fn a_cifar_archive_is_downloaded_checked_and_read() {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(3073);
    builder.append_data(&mut header, "cifar-10-batches-bin/data_batch_1.bin", &[3; 3073][..]).unwrap();
    let archive = gzip(&builder.into_inner().unwrap());
    let (cache, url) = (TempDir::new().unwrap(), serve([("cifar-10-binary.tar.gz", archive.clone())].into(), 0));
    let obtain =
        |packing| Release { url: &url, package_folder: None, packing }.obtain(Some(cache.path()), None, &|_| {});
    assert!(obtain(CIFAR10.packing).is_err_and(|error| error.to_string().contains(CIFAR10_ARCHIVE)));
    assert_eq!(
        obtain(Packing::CifarArchive(&checksum(&archive))).unwrap().1.main.cells.matrix.row(0).to_vec(),
        [3.0; 3072]
    );
}

#[test]
fn cifar_batches_serve_from_a_mirror_or_the_cache_by_their_own_checksums() {
    let names = [
        "test_batch.bin.gz",
        "data_batch_1.bin.gz",
        "data_batch_2.bin.gz",
        "data_batch_3.bin.gz",
        "data_batch_4.bin.gz",
        "data_batch_5.bin.gz",
    ];
    let batches = [0, 1, 2, 3, 4, 5].map(|number| [number; 3073]);
    let checksums = batches.map(|batch| checksum(&batch));
    let mirror = serve(names.into_iter().zip(batches.map(|batch| gzip(&batch))).collect(), 0);
    let packings = [CIFAR10.packing, Packing::CifarBatches(checksums.each_ref().map(String::as_str), ".gz")];
    let forms = packings.map(|packing| Release { url: &mirror, package_folder: None, packing });
    let cache = TempDir::new().unwrap();
    let obtain = |mirror| obtain_any(&forms, Some(cache.path()), mirror, &|_| {});
    assert!(obtain(None).is_err_and(|error| error.to_string().contains("404")));
    for mirror in [Some(mirror.as_str()), None] {
        assert_eq!(obtain(mirror).unwrap().1.main.cells.matrix.row(4).to_vec(), [5.0; 3072]);
    }
    fs::write(cache.path().join(names[2]), gzip(&batches[3])).unwrap();
    assert_eq!(obtain(None).unwrap().1.main.cells.matrix.row(1).to_vec(), [2.0; 3072]);
}

#[test]
fn the_constant_facts_are_those_of_the_sets_at_hand() {
    let is_installed = |form: &Release| form.package_folder.is_some_and(|folder| form.is_in(folder.as_ref()));
    let at_hand = |set: Named| is_built_in(set) || super::forms(set).iter().any(is_installed);
    for set in Named::ALL {
        assert_eq!(Named::from_name(set.name()), Some(set));
        if at_hand(set) {
            // `load` would take the hash from the constant.
            let Tables { mut main, test, .. } = super::read(set, &|_| {}).unwrap();
            let (labels, test) = (main.labels.take().unwrap(), test.unwrap());
            let mut data = reading::dataset(main, &labels).unwrap();
            reading::set_test(&mut data, test.cells, &test.labels.unwrap()).unwrap();
            assert_eq!(data.facts(), set.facts());
        }
    }
}

#[cfg(feature = "mnist")]
#[test]
fn the_built_in_mnist_has_the_published_checksums() {
    let found = nonvac_mnist::idx_files().unwrap().map(|file| checksum(&file));
    assert!(matches!(MNIST.packing, Packing::Idx(published) if found == published));
}
