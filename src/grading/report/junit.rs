//! JUnit XML, in the subset that every CI system reads.

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::time::Duration;

use super::feedback::{Section, list_sections};
use crate::escape::escape_control_characters;
use crate::grading::marking::Grade;

/// The result of one JUnit test case, with its message.
#[derive(Clone, Copy, Debug)]
pub enum JunitResult<'a> {
    /// The test case passed.
    Passed,
    /// The test case failed.
    Failed(&'a str),
    /// The test case could not be evaluated.
    Error(&'a str),
}

/// Builds a JUnit report. The totals precede the test cases in the XML, so the test cases must be
/// buffered. They are buffered in a temporary file to keep memory use constant.
pub struct JunitWriter {
    buffered_cases: BufWriter<File>,
    test_count: u64,
    failure_count: u64,
    error_count: u64,
    total_time: Duration,
}

impl JunitWriter {
    /// Creates an empty report, and the temporary file that buffers its test cases.
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            buffered_cases: BufWriter::new(tempfile::tempfile()?),
            test_count: 0,
            failure_count: 0,
            error_count: 0,
            total_time: Duration::ZERO,
        })
    }

    /// Adds a test case with a duration of zero. Each pair of `name` and `class_name` must be
    /// unique.
    pub fn add(&mut self, name: &str, class_name: &str, result: JunitResult<'_>) -> io::Result<()> {
        self.add_with_time(name, class_name, Duration::ZERO, result)
    }

    fn add_with_time(
        &mut self,
        name: &str,
        class_name: &str,
        time: Duration,
        result: JunitResult<'_>,
    ) -> io::Result<()> {
        self.test_count += 1;
        self.total_time += time;
        write!(
            self.buffered_cases,
            r#"    <testcase name="{}" classname="{}" time="{}""#,
            escape_xml(name),
            escape_xml(class_name),
            format_seconds(time)
        )?;
        match result {
            JunitResult::Passed => writeln!(self.buffered_cases, "/>"),
            JunitResult::Failed(message) => {
                self.failure_count += 1;
                self.close_case_with_message("failure", message)
            }
            JunitResult::Error(message) => {
                self.error_count += 1;
                self.close_case_with_message("error", message)
            }
        }
    }

    /// Writes `message` both as an attribute and as the element's body, because CI systems differ
    /// in which of the two they show.
    fn close_case_with_message(&mut self, tag: &str, message: &str) -> io::Result<()> {
        let lines: Vec<_> = message.lines().map(escape_xml).collect();
        let first_line = lines.first().map_or("", String::as_str);
        let body = lines.join("\n");
        writeln!(
            self.buffered_cases,
            r#"><{tag} message="{first_line}">{body}</{tag}></testcase>"#
        )
    }

    /// Writes a student's report, with a test case for each group. A test case for each grid would
    /// reveal the expected answers. The message of each failure ends with `feedback`.
    pub fn write_grade(grade: &Grade, feedback: &str, output: &mut impl Write) -> io::Result<()> {
        let mut writer = Self::new()?;
        for Section { grade, failure } in list_sections(grade) {
            let message = failure.map(|failure| format!("{failure}\n\n{feedback}"));
            let result = message
                .as_deref()
                .map_or(JunitResult::Passed, JunitResult::Failed);
            writer.add_with_time(&grade.name, "streetgrid", grade.total_wall_time, result)?;
        }
        writer.finish(grade.score, output)
    }

    /// Writes the whole report, with `score` as a property.
    pub fn finish(self, score: Option<f64>, output: &mut impl Write) -> io::Result<()> {
        let Self {
            buffered_cases,
            test_count,
            failure_count,
            error_count,
            total_time,
        } = self;
        let seconds = format_seconds(total_time);
        let attributes = format!(
            r#"name="streetgrid" tests="{test_count}" failures="{failure_count}" errors="{error_count}" time="{seconds}""#
        );
        writeln!(output, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(output, "<testsuites {attributes}>")?;
        writeln!(output, r#"  <testsuite {attributes} skipped="0">"#)?;
        if let Some(score) = score {
            writeln!(
                output,
                r#"    <properties><property name="score" value="{score}"/></properties>"#
            )?;
        }
        let mut cases_file = buffered_cases.into_inner()?;
        cases_file.rewind()?;
        io::copy(&mut cases_file, output)?;
        writeln!(output, "  </testsuite>\n</testsuites>")
    }
}

/// Formats `time` as seconds with three decimal places.
fn format_seconds(time: Duration) -> impl fmt::Display {
    fmt::from_fn(move |formatter| {
        write!(formatter, "{}.{:03}", time.as_secs(), time.subsec_millis())
    })
}

/// Escapes `text` for XML character data or an attribute value.
pub fn escape_xml(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&escape_control_characters(text)).into_owned()
}
