//! Opens the formats that have columns.

use std::borrow::Cow;

use nonvac_core::reading::Parsed;

use super::archive::Archive;
use super::foreign::refuse_foreign;
use super::sheet::Sheet;
use super::table::Request;
use super::{arff, csv, text};

pub(super) fn is_parquet(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PAR1\x15") || (bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1"))
}

/// It may take the bytes.
#[cfg_attr(not(feature = "parquet"), allow(clippy::ptr_arg))]
pub(super) fn open_sheet<'a>(bytes: &'a mut Vec<u8>, request: Request) -> Parsed<Sheet<'a>> {
    if is_parquet(bytes) {
        #[cfg(feature = "parquet")]
        return super::parquet::open(std::mem::take(bytes), request);
        #[cfg(not(feature = "parquet"))]
        return Err("this is a Parquet file, and this build lacks the feature `parquet`. Save it as CSV".into());
    } else if Archive::open(bytes)?.is_some_and(|archive| archive.is_workbook()) {
        #[cfg(feature = "xlsx")]
        return super::workbook::open(bytes, request);
        #[cfg(not(feature = "xlsx"))]
        return Err("this is an Excel workbook, and this build lacks the feature `xlsx`. Save it as CSV".into());
    }
    refuse_foreign(bytes)?;
    open_text(text::decode(bytes)?.ok_or("this is no table with columns")?, request)
}

pub(super) fn open_text<'a>(text: Cow<'a, str>, request: Request) -> Parsed<Sheet<'a>> {
    if arff::is_arff(&text) { arff::open(text) } else { csv::open(text, None, request) }
}
