//! Checks a program's files against the disk limits.

use std::path::Path;

use walkdir::WalkDir;

use crate::grading::runner::limits::{MAX_DISK_BYTES, MAX_FILE_COUNT};
use crate::grading::runner::sandbox::WRITABLE_DIRECTORIES;

/// The maximum directory depth. A deeper path could exceed the system's limit on path length, and
/// its files would then not be counted.
const MAX_DEPTH: usize = 100;

/// Returns whether `directory` exceeds the limit on bytes, files or depth. The kernel enforces none
/// of them for a directory of the host.
pub fn is_directory_over_limit(directory: &Path) -> bool {
    let mut byte_count = 0;
    let mut file_count = 0;
    for entry in WalkDir::new(directory).into_iter().flatten() {
        byte_count += entry.metadata().map_or(0, |metadata| metadata.len());
        file_count += 1;
        if byte_count > MAX_DISK_BYTES || file_count > MAX_FILE_COUNT || entry.depth() > MAX_DEPTH {
            return true;
        }
    }
    false
}

/// Returns whether the sandbox of the process `pid` has too many files. The kernel limits the bytes
/// in the sandbox's directories, but not the number of files, each of which uses kernel memory.
#[cfg(unix)]
pub fn is_sandbox_over_limit(pid: i32) -> bool {
    use std::os::unix::fs::MetadataExt;

    WRITABLE_DIRECTORIES.into_iter().any(|directory| {
        let Ok(opened) = std::fs::File::open(format!("/proc/{pid}/root{directory}")) else {
            return false;
        };
        // Until bubblewrap has set up the sandbox, the path leads to the host's directory.
        let host_device = std::fs::metadata(directory)
            .ok()
            .map(|metadata| metadata.dev());
        let is_in_sandbox = opened
            .metadata()
            .is_ok_and(|metadata| Some(metadata.dev()) != host_device);
        is_in_sandbox
            && rustix::fs::fstatvfs(&opened)
                .is_ok_and(|usage| usage.f_files - usage.f_ffree > MAX_FILE_COUNT)
    })
}

#[cfg(not(unix))]
pub fn is_sandbox_over_limit(_pid: i32) -> bool {
    false
}
