//! Downloads one file, so that it appears whole and checked or not at all.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::thread;
use std::time::Instant;

use nonvac_core::DataError;
use nonvac_core::reading::{InFile, Parsed, printable, show};
use ureq::Agent;
use ureq::http::Uri;

use super::network::Network;

/// The largest file of any named set has 170 MB.
const MAX_BYTES: u64 = 256 << 20;
/// So many attempts in a row may fail without getting any further.
const MAX_FRUITLESS: u32 = 5;

pub(super) fn download(
    url: &str,
    to: &Path,
    check: impl Fn(&Path) -> Parsed<()>,
    network: &Network,
    notify: &dyn Fn(&str),
) -> Result<(), DataError> {
    let folder = to.parent().unwrap_or(to);
    // `File::create_new` keeps the usual permissions, so that a cache can be shared.
    let mut partial =
        tempfile::Builder::new().prefix(".partial-").make_in(folder, |path| File::create_new(path)).in_file(folder)?;
    let copied = copy(url, partial.as_file_mut(), network, notify);
    copied.and_then(|()| check(partial.path())).map_err(|cause| DataError::Download {
        url: url.into(),
        cause: format!(
            "{}. Set NONVAC_MIRROR to a server that has the file, or put it in {}",
            printable(&cause),
            show(folder)
        ),
    })?;
    partial.persist(to).map(drop).in_file(to)
}

fn copy(url: &str, file: &mut File, network: &Network, notify: &dyn Fn(&str)) -> Parsed<()> {
    let uri: Uri = url.parse().map_err(|error| format!("this is not a URL ({error})"))?;
    let (agent, route) = network.agent(&uri)?;
    let mut transfer = Transfer { agent, uri, file, received: 0, network, notify, reported: Instant::now() };
    let (mut furthest, mut fruitless) = (0, 0);
    loop {
        let cause = match transfer.attempt() {
            Ok(()) => return nonvac_core::sync_if_supported(transfer.file).map_err(|error| error.to_string()),
            Err(Failure::Lasting(cause)) => return Err(cause + &route),
            Err(Failure::Passing(cause)) => cause,
        };
        fruitless = if transfer.received > furthest { 0 } else { fruitless + 1 };
        furthest = furthest.max(transfer.received);
        if fruitless == MAX_FRUITLESS {
            return Err(format!("{cause}, {MAX_FRUITLESS} times in a row{route}"));
        }
        notify(&format!("trying again after {}: {}", megabytes(transfer.received), printable(&cause)));
        thread::sleep(network.first_pause * (1 << fruitless));
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

enum Failure {
    /// Another attempt may succeed.
    Passing(String),
    Lasting(String),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, StatusCode, Timeout};
        match error {
            Timeout(_) => Self::Passing("the connection stalled".into()),
            // This is how rustls reports a certificate that it does not trust.
            Io(error) if error.kind() == io::ErrorKind::InvalidData => {
                Self::Lasting(format!("{error}. To trust another authority, set SSL_CERT_FILE to its certificate"))
            }
            Io(_) | Protocol(_) | ConnectionFailed | HostNotFound | StatusCode(408 | 429 | 500..) => {
                Self::Passing(error.to_string())
            }
            _ => Self::Lasting(error.to_string()),
        }
    }
}

struct Transfer<'a> {
    agent: Agent,
    uri: Uri,
    file: &'a mut File,
    received: u64,
    network: &'a Network,
    notify: &'a dyn Fn(&str),
    reported: Instant,
}

impl Transfer<'_> {
    /// Asks for the rest of the file. The checksum shows later whether the pieces belong together.
    fn attempt(&mut self) -> Result<(), Failure> {
        let unwritable = |error: io::Error| Failure::Lasting(format!("cannot write it: {error}"));
        let mut request = self.agent.get(&self.uri);
        if self.received > 0 {
            request = request.header("Range", format!("bytes={}-", self.received));
        }
        let response = match request.call() {
            Err(ureq::Error::StatusCode(416)) => {
                self.received = 0;
                return Err(Failure::Passing("the server cannot resume".into()));
            }
            response => response?,
        };
        let range = response.headers().get("Content-Range").and_then(|range| range.to_str().ok());
        if !range.is_some_and(|range| range.starts_with(&format!("bytes {}-", self.received))) {
            self.received = 0;
            self.file.set_len(0).and_then(|()| self.file.rewind()).map_err(unwritable)?;
        }
        let total = response.body().content_length().map(|rest| rest.saturating_add(self.received));
        let (mut body, mut piece) = (response.into_body().into_reader(), vec![0; 1 << 16]);
        loop {
            let count = body.read(&mut piece).map_err(ureq::Error::from)?;
            if count == 0 {
                return Ok(());
            }
            self.received += count as u64;
            if self.received > MAX_BYTES {
                return Err(Failure::Lasting(format!("it is past the limit of {}", megabytes(MAX_BYTES))));
            }
            self.file.write_all(&piece[..count]).map_err(unwritable)?;
            self.report(total);
        }
    }

    fn report(&mut self, total: Option<u64>) {
        if self.reported.elapsed() >= self.network.report_every {
            self.reported = Instant::now();
            let of = total.map_or(String::new(), |total| format!(" of {}", megabytes(total)));
            (self.notify)(&format!("downloaded {}{of}", megabytes(self.received)));
        }
    }
}
