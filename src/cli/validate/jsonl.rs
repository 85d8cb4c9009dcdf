//! Writes the lines of `validate --format jsonl`.

use std::io::{self, Write};

use crate::cli::findings::{render_diagnostic, render_label_error};
use crate::corpus::{Diagnostic, SourceLocation};
use crate::puzzle::{GridError, Position};
use crate::validation::ValidatedCase;

/// Writes the JSON line for one case. Nearly every line is an id followed by constant text, so the
/// constant parts are written as byte strings instead of being serialized.
pub fn write_case(validated: &ValidatedCase, output: &mut impl Write) -> io::Result<()> {
    let case = &validated.case;
    write_string_field(r#"{"id":"#, &case.name(), output)?;
    match (&validated.verdict, &case.record_error) {
        (Ok(true), _) => output.write_all(br#","outcome":"path""#)?,
        (Ok(false), _) => output.write_all(br#","outcome":"no_path""#)?,
        (Err(error), None) => write_error_fields(&error.message, error, output)?,
        (Err(error), Some(cause)) => write_error_fields(&render_diagnostic(cause), error, output)?,
    }
    match validated.matches_label() {
        Some(true) => output.write_all(br#","matches_expected":true"#)?,
        Some(false) => output.write_all(br#","matches_expected":false"#)?,
        None => {}
    }
    if let Some(error) = case.label.error() {
        write_string_field(r#","label_error":"#, &render_label_error(error), output)?;
    }
    if validated.get_finding().is_some() {
        write_string_field(r#","place":"#, &case.location.to_string(), output)?;
    }
    output.write_all(b"}\n")
}

/// Writes a finding that belongs to no case, with the same fields as an invalid grid.
pub fn write_diagnostic(
    location: &SourceLocation,
    diagnostic: &Diagnostic,
    output: &mut impl Write,
) -> io::Result<()> {
    let location = location.to_string();
    write_string_field(r#"{"id":"#, &location, output)?;
    write_error_fields(&render_diagnostic(diagnostic), &diagnostic.into(), output)?;
    write_string_field(r#","place":"#, &location, output)?;
    output.write_all(b"}\n")
}

fn write_error_fields(message: &str, error: &GridError, output: &mut impl Write) -> io::Result<()> {
    write_string_field(r#","outcome":"invalid_grid","error":"#, message, output)?;
    write_string_field(r#","reason":"#, error.reason.key(), output)?;
    if let Some(Position { row, column }) = error.position {
        write!(output, r#","position":{{"row":{row},"column":{column}}}"#)?;
    }
    Ok(())
}

/// Writes `prefix` verbatim, and then `value` as a JSON string.
#[inline]
fn write_string_field(prefix: &str, value: &str, output: &mut impl Write) -> io::Result<()> {
    output.write_all(prefix.as_bytes())?;
    Ok(serde_json::to_writer(output, value)?)
}
