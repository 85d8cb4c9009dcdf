//! Parses and formats the durations in flags.

use std::time::Duration;

use anyhow::{Result, ensure};

/// Parses a number of seconds, or a number with a unit such as `500ms`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    Ok(match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    })
}

/// Parses a duration that must be greater than zero.
pub fn parse_timeout(text: &str) -> Result<Duration> {
    let timeout = parse_duration(text)?;
    ensure!(!timeout.is_zero(), "the timeout must be greater than zero");
    Ok(timeout)
}

pub fn format_duration(duration: Duration) -> String {
    humantime::format_duration(duration).to_string()
}
