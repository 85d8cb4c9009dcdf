//! The in-memory form of a submission's files, and the rules for their names and text.

use std::path::Path;

use bytesize::ByteSize;

use crate::escape::escape_control_characters;

/// A text file of a submission or of a build.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// A relative path with `/` separators. It is safe to print and to put in a string literal.
    pub path: String,
    pub text: String,
}

/// The files of one submission, after they have been read.
#[derive(Default)]
pub struct SubmittedFiles {
    pub text_files: Vec<SourceFile>,
    /// The paths of all files, including binary and oversized ones.
    pub all_paths: Vec<String>,
    pub oversized_files: Vec<OversizedFile>,
}

/// A file whose content was not kept, because it is larger than `limit`.
pub struct OversizedFile {
    pub path: String,
    pub limit: ByteSize,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
        }
    }

    /// Returns the directory with its trailing `/`, or an empty string.
    pub fn get_directory(&self) -> &str {
        &self.path[..self.path.rfind('/').map_or(0, |index| index + 1)]
    }

    pub fn get_name(&self) -> &str {
        &self.path[self.get_directory().len()..]
    }

    /// Returns the file name up to its first dot.
    pub fn get_stem(&self) -> &str {
        self.get_name().split('.').next().unwrap_or_default()
    }

    pub fn get_extension(&self) -> String {
        get_extension(&self.path)
    }
}

/// Returns the text after the last dot of the file name, in lower case, or an empty string.
pub fn get_extension(path: &str) -> String {
    let extension = Path::new(path).extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Returns whether `name` is that of a hidden file or directory, or of one that an editor, archiver
/// or package manager creates.
pub fn is_ignored_name(name: &str) -> bool {
    const NAMES: [&str; 6] = [
        "__MACOSX",
        "__pycache__",
        "node_modules",
        "site-packages",
        "Thumbs.db",
        "desktop.ini",
    ];
    let is_editor_backup = name.ends_with('~') || name.starts_with('#') && name.ends_with('#');
    name.starts_with('.') || is_editor_backup || NAMES.contains(&name)
}

/// Makes `path` satisfy the rules of [`SourceFile::path`].
pub fn sanitize_path(path: &str) -> String {
    // The usual limit of a file name is 255 bytes. The remainder is reserved for an extension.
    const MAX_COMPONENT_BYTES: usize = 240;
    let components = path
        .split('/')
        .filter(|component| !matches!(*component, "" | "." | ".."));
    let components = components.map(|component| {
        let text = escape_control_characters(component).replace(['\\', '"', '@'], "_");
        let excess = text.len().saturating_sub(MAX_COMPONENT_BYTES);
        text[text.ceil_char_boundary(excess)..].to_owned()
    });
    components.collect::<Vec<_>>().join("/")
}

/// Converts line endings to `\n` and non-breaking spaces to spaces, and removes the invisible
/// characters that copying from a web page adds.
pub fn normalize_text(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
        .replace(['\u{200b}', '\u{feff}', '\u{1a}'], "")
}
