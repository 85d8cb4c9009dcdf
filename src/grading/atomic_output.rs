//! Writes a file or directory atomically, so that incomplete output is never visible.
//!
//! Output is written inside a private temporary directory on the same file system, and then
//! renamed to its destination. Only [`replace_file`] overwrites an existing file.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind};
use std::path::Path;

use super::temp_directory::{self, TempDirectory};

/// The name of the output inside the temporary directory.
const STAGED_NAME: &str = "staged";

/// The permissions of the output.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// The default permissions, as determined by the umask.
    Default,
    /// No permissions for the group or for other users.
    OwnerOnly,
}

/// Creates the new file `path` with the bytes that `write` produces.
pub fn write_file<T, Error: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<T, Error>,
) -> Result<T, Error> {
    write_file_with_access(path, Access::Default, write)
}

/// Like [`write_file`], but on Unix only the owner can access the file.
pub fn write_private_file<T>(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<T>,
) -> io::Result<T> {
    write_file_with_access(path, Access::OwnerOnly, write)
}

/// Atomically creates or replaces the file `path` with `content`.
#[cfg(feature = "runner")]
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let temp_directory = TempDirectory::new_in(get_parent_directory(path))?;
    let staged_path = temp_directory.path().join(STAGED_NAME);
    let mut file = File::create(&staged_path)?;
    io::Write::write_all(&mut file, content)?;
    file.sync_all()?;

    let _cleanup_lock = temp_directory::lock_cleanup();
    fs::rename(staged_path, path)
}

/// On Unix, removes the permissions of the group and of other users from `path`.
#[cfg(feature = "runner")]
pub fn restrict_to_owner(path: &Path) -> io::Result<()> {
    Access::OwnerOnly.apply(path)
}

/// Calls `write` with a staging directory, and moves its contents to the new or empty directory
/// `path`.
pub fn write_directory<T, Error: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<T, Error>,
) -> Result<T, Error> {
    write_directory_with_access(path, Access::Default, write)
}

/// Like [`write_directory`], but on Unix only the owner can access the contents.
///
/// If `path` is new, it gets mode 0700. If `path` exists, it keeps its mode, and each top-level
/// entry that is moved into it gets owner-only permissions instead. Nested entries keep the default
/// permissions.
pub fn write_private_directory<T, Error: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<T, Error>,
) -> Result<T, Error> {
    write_directory_with_access(path, Access::OwnerOnly, write)
}

fn write_file_with_access<T, Error: From<io::Error>>(
    path: &Path,
    access: Access,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<T, Error>,
) -> Result<T, Error> {
    if path.symlink_metadata().is_ok() {
        let message = "the file already exists, and nothing was overwritten; choose a new path";
        return Err(io::Error::new(ErrorKind::AlreadyExists, message).into());
    }
    let temp_directory = TempDirectory::new_in(get_parent_directory(path))?;
    let staged_path = temp_directory.path().join(STAGED_NAME);
    let mut writer = BufWriter::new(File::create(&staged_path)?);
    let result = write(&mut writer)?;
    writer.into_inner().map_err(io::Error::from)?.sync_all()?;
    access.apply(&staged_path)?;

    let _cleanup_lock = temp_directory::lock_cleanup();
    tempfile::TempPath::try_from_path(staged_path)?
        .persist_noclobber(path)
        .map_err(io::Error::from)?;
    Ok(result)
}

fn write_directory_with_access<T, Error: From<io::Error>>(
    path: &Path,
    access: Access,
    write: impl FnOnce(&Path) -> Result<T, Error>,
) -> Result<T, Error> {
    // Move the entries into an existing directory instead of replacing it, because it may be a
    // mount point or a working directory.
    let exists = path.exists();
    let temp_parent = if exists {
        check_directory_is_empty(path)?;
        path
    } else {
        get_parent_directory(path)
    };
    fs::create_dir_all(temp_parent)?;
    let temp_directory = TempDirectory::new_in(temp_parent)?;
    let staged_path = temp_directory.path().join(STAGED_NAME);
    fs::create_dir(&staged_path)?;
    let result = write(&staged_path)?;

    let _cleanup_lock = temp_directory::lock_cleanup();
    if exists {
        let entries: Vec<_> = fs::read_dir(&staged_path)?.collect::<io::Result<_>>()?;
        for entry in entries {
            access.apply(&entry.path())?;
            fs::rename(entry.path(), path.join(entry.file_name()))?;
        }
    } else {
        access.apply(&staged_path)?;
        fs::rename(staged_path, path)?;
    }
    Ok(result)
}

/// Fails unless `path` is empty, apart from temporary directories that a killed process left behind.
pub fn check_directory_is_empty(path: &Path) -> io::Result<()> {
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name();
        if !name.to_string_lossy().starts_with(temp_directory::PREFIX) {
            let message = "the directory is not empty, and nothing was overwritten; \
                           choose a new or empty directory";
            return Err(io::Error::new(ErrorKind::DirectoryNotEmpty, message));
        }
    }
    Ok(())
}

fn get_parent_directory(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

impl Access {
    #[cfg(unix)]
    fn apply(self, path: &Path) -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        const GROUP_AND_OTHER_BITS: u32 = 0o077;

        if self == Self::OwnerOnly {
            let mode = fs::metadata(path)?.permissions().mode() & !GROUP_AND_OTHER_BITS;
            fs::set_permissions(path, fs::Permissions::from_mode(mode))?;
        }
        Ok(())
    }

    #[cfg(not(unix))]
    fn apply(self, _path: &Path) -> io::Result<()> {
        Ok(())
    }
}
