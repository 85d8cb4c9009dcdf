//! Reads the certificate, key and token files whose paths are given in flags.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};

use crate::wire::Token;

/// The environment variable that can hold a token. There is no equivalent flag, because other users
/// can read a process's command line.
const TOKEN_VARIABLE: &str = "STREETGRID_TOKEN";

/// Reads a text file, without its byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

/// Reads the tokens from the file at `path` or from [`TOKEN_VARIABLE`]. Returns an empty list if
/// neither is set, and fails if both are.
pub fn read_tokens(path: Option<&Path>) -> Result<Vec<Token>> {
    match (path, env::var_os(TOKEN_VARIABLE)) {
        (Some(_), Some(_)) => bail!("both --token-file and {TOKEN_VARIABLE} are set; choose one"),
        (Some(path), None) => {
            Token::parse_file(&read_text(path)?).with_context(|| path.display().to_string())
        }
        (None, Some(text)) => Token::parse_file(&text.to_string_lossy()).context(TOKEN_VARIABLE),
        (None, None) => Ok(Vec::new()),
    }
}
