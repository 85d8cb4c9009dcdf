//! Writes results to standard output and messages to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};

use crate::escape::escape_control_characters;
use crate::puzzle::render::Viewport;

const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

pub fn print_error(message: impl Display) {
    print_stderr(format_args!(
        "{RED}error:{RED:#} {}",
        escape_control_characters(&message.to_string())
    ));
}

/// Prints the first line of `message` as an error, and the other lines below it.
pub fn print_error_with_details(message: &str) {
    let mut lines = message.trim_end().lines();
    print_error(lines.next().unwrap_or_default());
    for line in lines {
        print_stderr(escape_control_characters(line));
    }
}

pub fn print_warning(message: impl Display) {
    print_stderr(format_args!(
        "{YELLOW}warning:{YELLOW:#} {}",
        escape_control_characters(&message.to_string())
    ));
}

/// Writes a line to standard error. A write error is ignored, because it cannot be reported.
pub fn print_stderr(message: impl Display) {
    _ = writeln!(anstream::stderr(), "{message}");
}

/// Joins `count` and `noun`, such as "1 case" or "2 cases".
pub fn pluralize(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Returns the terminal's size, or a default size if standard output is not a terminal.
pub fn get_viewport() -> Viewport {
    let size = terminal_size::terminal_size_of(io::stdout());
    size.map_or_else(Viewport::default, |(width, height)| Viewport {
        width: width.0.into(),
        height: height.0.into(),
    })
}

/// Buffered standard output. Once the pipe is closed it discards further output, so that a closed
/// pipe causes no error and does not change the exit code.
pub struct Output {
    writer: BufWriter<Stdout>,
    is_closed: bool,
    /// The style in which findings are printed. It has no effect unless colour is enabled for
    /// standard output.
    finding_style: Style,
}

impl Output {
    pub fn new() -> Self {
        let has_colour = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        let writer = BufWriter::with_capacity(64 << 10, io::stdout());
        Self {
            writer,
            is_closed: false,
            finding_style: if has_colour { RED } else { Style::new() },
        }
    }

    /// Returns whether the reader of standard output has closed the pipe.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Writes one line that reports `finding` at `location`.
    pub fn write_finding(
        &mut self,
        location: impl Display,
        finding: impl Display,
    ) -> io::Result<()> {
        let finding_style = self.finding_style;
        writeln!(
            self,
            "{location}: {finding_style}{finding}{finding_style:#}"
        )
    }

    #[inline]
    fn ignore_broken_pipe(&mut self, result: io::Result<()>) -> io::Result<()> {
        result.or_else(|error| {
            self.is_closed = error.kind() == io::ErrorKind::BrokenPipe;
            if self.is_closed { Ok(()) } else { Err(error) }
        })
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        let result = if self.is_closed {
            Ok(())
        } else {
            self.writer.write_all(bytes)
        };
        self.ignore_broken_pipe(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.writer.flush();
        self.ignore_broken_pipe(result)
    }
}
