//! Making a written file last through a power cut.

use std::fs::File;
use std::io::{self, ErrorKind};

/// Apple's `ENOTTY` and `ENOTSUP`, with which an SMB share declines a full sync. They have no [`ErrorKind`].
const DECLINED_ON_APPLE: [i32; 2] = [25, 45];

/// Waits until the file is on the disk, where its file system offers that. A failure to write is still an error.
pub fn sync_if_supported(file: &File) -> io::Result<()> {
    file.sync_all()
        .or_else(|error| if is_declined(&error, cfg!(target_vendor = "apple")) { Ok(()) } else { Err(error) })
}

fn is_declined(error: &io::Error, is_apple: bool) -> bool {
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
        || is_apple && error.raw_os_error().is_some_and(|code| DECLINED_ON_APPLE.contains(&code))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_synced_is_no_error_and_a_failing_disk_is() {
        let file = File::create("/dev/null").unwrap();
        assert!(file.sync_all().is_err() && sync_if_supported(&file).is_ok());
        // ENOTSUP, and then EIO and ENOSPC.
        let declined = [45, 5, 28].map(|code| is_declined(&io::Error::from_raw_os_error(code), true));
        assert_eq!(declined, [true, false, false]);
    }
}
