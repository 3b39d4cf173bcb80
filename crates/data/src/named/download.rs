//! Downloads one file, so that it appears whole and checked or not at all.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;

use crate::error::{DataError, InFile, Parsed, printable, show};

/// The largest file of any named set has 170 MB.
const MAX_BYTES: u64 = 256 << 20;

pub(super) fn download(url: &str, to: &Path, check: impl Fn(&Path) -> Parsed<()>) -> Result<(), DataError> {
    let folder = to.parent().unwrap_or(to);
    // `File::create_new` keeps the usual permissions, so that a cache can be shared.
    let mut partial =
        tempfile::Builder::new().prefix(".partial-").make_in(folder, |path| File::create_new(path)).in_file(folder)?;
    copy(url, partial.as_file_mut()).and_then(|()| check(partial.path())).map_err(|cause| DataError::Download {
        url: url.into(),
        cause: format!(
            "{}. Set NONVAC_MIRROR to a server that has the file, or put it in {}",
            printable(&cause),
            show(folder)
        ),
    })?;
    partial.persist(to).map(drop).in_file(to)
}

fn copy(url: &str, file: &mut File) -> Parsed<()> {
    let uri: Uri = url.parse().map_err(|error| format!("this is not a URL ({error})"))?;
    let seconds = |count| Some(Duration::from_secs(count));
    let mut config = Agent::config_builder()
        .timeout_resolve(seconds(30))
        .timeout_connect(seconds(30))
        .timeout_recv_response(seconds(60))
        .timeout_recv_body(seconds(3600));
    if matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        config = config.proxy(None);
    }
    let response = config.build().new_agent().get(uri).call().map_err(|error| error.to_string())?;
    let mut body = response.into_body().into_with_config().limit(MAX_BYTES).reader();
    io::copy(&mut body, file).and_then(|_| file.sync_all()).map_err(|error| error.to_string())
}
