//! Files that are no data, or in a format that is not read.

use nonvac_core::reading::Parsed;

const PICKLE: &str = "a Python pickle. Save its arrays as .npz. Of CIFAR-10 and CIFAR-100, the binary version is read";

/// Names the wrong files that people are likely to pass.
pub(crate) fn refuse_foreign(head: &[u8]) -> Parsed<()> {
    const SIGNATURES: [(&[u8], &str); 15] = [
        (b"<!doctype html", "an HTML page, not data. The download probably failed"),
        (b"<html", "an HTML page, not data. The download probably failed"),
        (b"<head", "an HTML page, not data. The download probably failed"),
        (b"<?xml", "an XML or HTML page, not data. The download probably failed"),
        (b"version https://git-lfs", "a Git LFS pointer. Run `git lfs pull`"),
        (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook. Save it as .xlsx or CSV"),
        (b"ARROW1\0", "an Arrow or Feather file. Save it as Parquet or CSV"),
        (b"\xff\xff\xff\xff", "an Arrow stream, as Hugging Face's save_to_disk writes. Save it by to_parquet"),
        (b"\x80\x02", PICKLE),
        (b"\x80\x03", PICKLE),
        (b"\x80\x04", PICKLE),
        (b"\x80\x05", PICKLE),
        (b"SQLite format 3\0", "an SQLite database. Export the table as CSV"),
        (b"\x89HDF", "an HDF5 file. Save its arrays as .npz"),
        (b"{\"", "JSON. Save it as CSV"),
    ];
    let start = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let begins = |signature: &[u8]| start.get(..signature.len()).is_some_and(|s| s.eq_ignore_ascii_case(signature));
    SIGNATURES
        .iter()
        .find(|(signature, _)| begins(signature))
        .map_or(Ok(()), |(_, what)| Err(format!("this is {what}")))
}
