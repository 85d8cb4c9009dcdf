//! Temporary directories that are removed on drop, and also when the command is interrupted.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// The prefix of each temporary directory's name. The leading dot hides the directory, so that one
/// left behind by a killed process is never read as a corpus.
pub(crate) const PREFIX: &str = ".streetgrid-";

/// The path of every [`TempDirectory`] that has not been dropped, for [`remove_all`].
static EXISTING_DIRECTORIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// A temporary directory that is removed on drop or by [`remove_all`].
pub(crate) struct TempDirectory(PathBuf);

impl TempDirectory {
    /// Creates a directory in `parent` that only the current user can access.
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let mut directories = lock_cleanup();
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = builder
            .prefix(PREFIX)
            .tempdir_in(parent.canonicalize()?)?
            .keep();
        directories.push(path.clone());
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempDirectory {
    fn drop(&mut self) {
        _ = remove_tree(&self.0);
        lock_cleanup().retain(|path| *path != self.0);
    }
}

/// Blocks [`remove_all`] until the guard is dropped.
pub(crate) fn lock_cleanup() -> MutexGuard<'static, Vec<PathBuf>> {
    EXISTING_DIRECTORIES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
}

/// Removes every temporary directory before the process exits. While the returned guard is held, no
/// other thread can create a temporary directory or rename output to its destination.
pub fn remove_all() -> impl Drop {
    let directories = lock_cleanup();
    for path in directories.iter() {
        // Rename the directory before removing it, because another thread may still be creating
        // files under the old path.
        let renamed_path = path.with_extension("removing");
        _ = fs::rename(path, &renamed_path).and_then(|()| remove_tree(&renamed_path));
    }
    directories
}

/// Removes a directory tree that a graded program may have written.
///
/// `fs::remove_dir_all` overflows the stack on a very deep tree, and fails on an unreadable
/// directory. This function instead makes each subdirectory accessible, and moves it directly under
/// `root` before emptying it.
fn remove_tree(root: &Path) -> io::Result<()> {
    let mut pending_directories = vec![root.to_owned()];
    let mut moved_count = 0_u64;
    while let Some(directory) = pending_directories.pop() {
        for entry in fs::read_dir(&directory)?.collect::<io::Result<Vec<_>>>()? {
            if !entry.file_type()?.is_dir() {
                fs::remove_file(entry.path())?;
                continue;
            }
            #[cfg(unix)]
            fs::set_permissions(
                entry.path(),
                std::os::unix::fs::PermissionsExt::from_mode(0o700),
            )?;
            moved_count += 1;
            let moved_path = root.join(format!("{PREFIX}{moved_count}"));
            fs::rename(entry.path(), &moved_path)?;
            pending_directories.push(moved_path);
        }
        if directory != root {
            fs::remove_dir(directory)?;
        }
    }
    fs::remove_dir(root)
}
