//! Bearer tokens, and the file format that lists them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use sha2::{Digest, Sha256};

const DEFAULT_NAME: &str = "default";

/// A bearer token: a shared secret, and a name that identifies it in the logs. The `Debug` output
/// omits the secret.
///
/// Two tokens are equal if their secrets are equal. Parsing trims surrounding whitespace.
#[derive(Clone)]
pub struct Token {
    name: Arc<str>,
    /// The value of the `authorization` header: `Bearer SECRET`.
    authorization: HeaderValue,
    /// The SHA-256 digest of the secret. Comparisons use the digest, so that their duration reveals
    /// nothing about the secret.
    digest: [u8; 32],
}

/// The text is not a valid token.
#[derive(Debug, thiserror::Error)]
#[error("a token must be one word of printable ASCII")]
pub struct ParseTokenError;

/// A token file is invalid.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TokenFileError {
    /// The file has only blank lines and comments.
    #[error("no token found")]
    Empty,
    /// A line is malformed.
    #[error(
        "line {line_number}: expected `NAME TOKEN`, each one word of printable ASCII; \
         NAME is optional only if the file has one token"
    )]
    InvalidLine {
        /// The number of the line, counted from 1.
        line_number: usize,
    },
}

impl FromStr for Token {
    type Err = ParseTokenError;

    fn from_str(text: &str) -> Result<Self, ParseTokenError> {
        let secret = text.trim_start_matches('\u{feff}').trim();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ParseTokenError);
        }
        let mut authorization =
            HeaderValue::try_from(format!("Bearer {secret}")).map_err(|_| ParseTokenError)?;
        authorization.set_sensitive(true);
        Ok(Self {
            name: DEFAULT_NAME.into(),
            authorization,
            digest: Sha256::digest(secret).into(),
        })
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(..)")
    }
}

impl Token {
    /// Parses a file that has either one token, or a `NAME TOKEN` line for each caller. Blank
    /// lines and lines that start with `#` are ignored.
    ///
    /// # Errors
    ///
    /// If a line is malformed or the file has no token.
    pub fn parse_file(text: &str) -> Result<Vec<Self>, TokenFileError> {
        let lines: Vec<(usize, &str)> = (1..)
            .zip(text.lines().map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .collect();
        if lines.is_empty() {
            return Err(TokenFileError::Empty);
        }
        // A single word is accepted only if it is the file's only entry. Otherwise it might be a
        // name whose token was omitted by mistake.
        let is_name_optional = lines.len() == 1;
        let parse_line = |(line_number, line)| {
            Self::parse_line(line, is_name_optional)
                .ok_or(TokenFileError::InvalidLine { line_number })
        };
        lines.into_iter().map(parse_line).collect()
    }

    fn parse_line(line: &str, is_name_optional: bool) -> Option<Self> {
        match line.split_once([' ', '\t']) {
            Some((name, secret)) => Some(Self {
                name: name.into(),
                ..secret.parse().ok()?
            }),
            None if is_name_optional => line.parse().ok(),
            None => None,
        }
    }

    /// The name from the token file, or `default`.
    pub fn name(&self) -> &Arc<str> {
        &self.name
    }

    /// Sets the `authorization` header to this token.
    pub fn insert_into(&self, headers: &mut HeaderMap) {
        headers.insert(AUTHORIZATION, self.authorization.clone());
    }

    /// Returns the index in `tokens` of the token in the `authorization` header, or `None` if the
    /// header is absent or matches no token.
    pub fn find_in_headers<'a>(
        tokens: impl IntoIterator<Item = &'a Self>,
        headers: &HeaderMap,
    ) -> Option<usize> {
        let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        if !scheme.eq_ignore_ascii_case("bearer") {
            return None;
        }
        let digest = Sha256::digest(secret.trim());
        tokens.into_iter().position(|token| digest == token.digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_names(text: &str) -> Result<Vec<String>, TokenFileError> {
        let tokens = Token::parse_file(text)?;
        Ok(tokens.iter().map(|token| token.name.to_string()).collect())
    }

    #[test]
    fn comment_lines_are_ignored() {
        let names = parse_names("one secret\n#two secret\n  # three secret\n");
        assert_eq!(names.unwrap(), ["one"]);
    }

    #[test]
    fn single_token_needs_no_name() {
        assert_eq!(parse_names("# Comment\nsecret\n").unwrap(), ["default"]);
    }

    #[test]
    fn file_without_tokens_is_rejected() {
        assert_eq!(parse_names("#secret\n"), Err(TokenFileError::Empty));
    }

    #[test]
    fn malformed_line_is_reported_by_number() {
        for (text, line_number) in [("one two words\n", 1), ("one secret\ntwo \n", 2)] {
            let expected = TokenFileError::InvalidLine { line_number };
            assert_eq!(parse_names(text), Err(expected));
        }
    }

    #[test]
    fn debug_output_omits_the_secret() {
        let token: Token = "secret".parse().unwrap();
        assert_eq!(format!("{token:?}"), "Token(..)");
    }
}
