//! Reads the entries of a zip file into memory. No entry is extracted to disk, so an entry's name
//! cannot affect any file.

use std::io::{self, Read, Seek};
use std::sync::{Arc, Mutex, PoisonError};

use bytesize::ByteSize;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::escape::escape_control_characters;

/// Why a zip file cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ArchiveError {
    /// The zip file is corrupt or unsupported. The field is the zip library's message, with control
    /// characters escaped.
    #[error("{0}")]
    Invalid(String),
    /// Several entries have the same name.
    #[error("it has several entries with the same name")]
    DuplicateNames,
    /// The submission's zip files have too many entries in total. The field is the limit.
    #[error("the submission's zip files have more than {0} entries")]
    TooManyEntries(usize),
    /// The submission's zip files decompress to too many bytes in total. The field is the limit.
    #[error("the submission's zip files decompress to more than {0}")]
    TooLarge(ByteSize),
    /// Zip files are nested too deeply. The field is the maximum depth.
    #[error("zip files are nested more than {0} deep")]
    NestedTooDeeply(usize),
    /// An entry's path has too many components. The field is the limit.
    #[error("an entry's path has more than {0} components")]
    PathTooDeep(usize),
}

/// The source of a zip file, which is a file on disk or a buffer in memory.
trait ArchiveReader: Read + Seek + Send {}

impl<Reader: Read + Seek + Send> ArchiveReader for Reader {}

/// A file, directory or symbolic link in a zip file.
#[derive(Clone)]
pub struct ArchiveEntry {
    /// A relative path with `/` separators, and with no empty, `.` or `..` component.
    pub path: String,
    /// Whether the entry is a regular file.
    pub is_file: bool,
    /// Whether the entry is a directory.
    pub is_directory: bool,
    /// The decompressed size that the zip file declares. It may differ from the actual size.
    pub declared_size: ByteSize,
    archive: Arc<Mutex<ZipArchive<Box<dyn ArchiveReader>>>>,
    index: usize,
}

/// Lists the entries of the zip file in `reader`, sorted by path.
pub fn list_entries(
    reader: impl Read + Seek + Send + 'static,
) -> Result<Vec<ArchiveEntry>, ArchiveError> {
    let archive = ZipArchive::new(Box::new(reader) as Box<dyn ArchiveReader>)?;
    // The library keeps only the last entry of each name, which would silently lose a file.
    if archive.has_duplicate_names() {
        return Err(ArchiveError::DuplicateNames);
    }
    let metadata = archive.metadata();
    let archive = Arc::new(Mutex::new(archive));
    let mut entries = Vec::with_capacity(metadata.len());
    for index in 0..metadata.len() {
        let entry = metadata.entry(index)?;
        entries.push(ArchiveEntry {
            path: normalize_path(&entry.name()?),
            is_file: entry.is_file(),
            is_directory: entry.is_dir(),
            declared_size: ByteSize(entry.size()),
            archive: archive.clone(),
            index,
        });
    }
    entries.retain(|entry| !entry.path.is_empty());
    entries.sort_by(|left, right| left.path.cmp(&right.path));
    Ok(entries)
}

/// Converts an entry's name to the form of [`ArchiveEntry::path`]. `\` is also a separator, because
/// Windows PowerShell writes it.
fn normalize_path(name: &str) -> String {
    let components: Vec<_> = name
        .split(['/', '\\'])
        .filter(|component| !matches!(*component, "" | "." | ".."))
        .collect();
    components.join("/")
}

impl ArchiveEntry {
    /// Decompresses the entry, and stops after `max_byte_count` bytes.
    pub fn read(&self, max_byte_count: u64) -> io::Result<Vec<u8>> {
        let mut archive = self.archive.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = Vec::new();
        archive
            .by_index(self.index)?
            .take(max_byte_count)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl From<ZipError> for ArchiveError {
    fn from(error: ZipError) -> Self {
        Self::Invalid(escape_control_characters(&error.to_string()).into_owned())
    }
}
