//! Extracts the code from a Jupyter notebook.

use regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::files::{SourceFile, normalize_text, sanitize_path};

/// The line that precedes each cell in the extracted code. The Python driver splits the code at
/// these lines.
const PYTHON_CELL_MARKER: &str = "# %% notebook cell\n";

/// Cell magics whose body is ordinary code.
const CODE_BODY_MAGICS: [&str; 4] = ["time", "timeit", "capture", "prun"];

/// The code that was extracted from a notebook.
pub struct NotebookCode {
    /// The kernel's language, in lower case.
    pub language: String,
    /// The code cells, in order.
    pub code: String,
    /// The files that `%%writefile` cells create.
    pub written_files: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
    #[serde(default)]
    metadata: Value,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: CellSource,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CellSource {
    Text(String),
    Lines(Vec<String>),
}

pub fn extract_code(file: &SourceFile) -> serde_json::Result<NotebookCode> {
    let notebook: Notebook = serde_json::from_str(&file.text)?;
    let language = ["/language_info/name", "/kernelspec/language"]
        .into_iter()
        .find_map(|pointer| notebook.metadata.pointer(pointer)?.as_str())
        .unwrap_or("python")
        .to_lowercase();
    let cell_marker = if language.starts_with("python") {
        PYTHON_CELL_MARKER
    } else {
        ""
    };

    let mut code = String::new();
    let mut written_files: Vec<SourceFile> = Vec::new();
    for cell in notebook
        .cells
        .into_iter()
        .filter(|cell| cell.cell_type == "code")
    {
        let source = normalize_text(&match cell.source {
            CellSource::Text(text) => text,
            CellSource::Lines(lines) => lines.concat(),
        });
        let magic = regex!(r"\A\s*%%(\w+) *(.*)\n?").captures(&source);
        let body = &source[magic.as_ref().map_or(0, |magic| magic[0].len())..];
        match magic {
            Some(magic) if matches!(&magic[1], "writefile" | "file") => {
                let name = magic[2].split_whitespace().next_back().unwrap_or("file");
                let path = sanitize_path(&format!("{}{name}", file.get_directory()));
                let appends = magic[2].starts_with('-');
                match written_files
                    .iter_mut()
                    .find(|written| written.path == path)
                {
                    Some(written) if appends => written.text += &format!("\n{body}"),
                    Some(written) => written.text = body.to_owned(),
                    None => written_files.push(SourceFile::new(path, body)),
                }
            }
            Some(magic) if !CODE_BODY_MAGICS.contains(&&magic[1]) => {}
            _ => code += &format!("{cell_marker}{body}\n"),
        }
    }
    Ok(NotebookCode {
        language,
        code,
        written_files,
    })
}
