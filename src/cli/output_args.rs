//! The flags that select where and in which format `generate` and `convert` write a test set.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::signal;
use super::terminal::{self, Output, pluralize};
use crate::corpus::Layout;
use crate::escape::escape_control_characters;
use crate::grading::sets::TestCase;
use crate::grading::sets::export::{self, Audience};

#[derive(clap::Args)]
pub struct OutputArgs {
    /// The output format
    #[arg(long, default_value = "jsonl")]
    pub format: OutputFormat,

    /// A new file, or a new or empty directory for pairs and kattis; only its owner can read it, unless --blind is given [default: stdout]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,

    /// Write the students' copy, which has no answers and no group names
    #[arg(long)]
    pub blind: bool,

    /// The layout of the grid in each .in file of --format pairs [default: rows]
    #[arg(long, value_parser = super::layout_flag::build_parser())]
    layout: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OutputFormat {
    /// JSON Lines with the keys id, grid and expected
    Jsonl,
    /// The files ID.in and ID.out for each case
    Pairs,
    /// A Kattis problem package
    Kattis,
}

impl OutputArgs {
    /// Returns the equivalent of `--format jsonl --out PATH`.
    pub fn for_json_lines(path: PathBuf) -> Self {
        Self {
            format: OutputFormat::Jsonl,
            out: Some(path),
            blind: false,
            layout: None,
        }
    }

    /// Rejects incompatible combinations of flags.
    pub fn validate(&self) -> Result<()> {
        ensure!(
            self.layout.is_none() || self.format == OutputFormat::Pairs,
            "--layout applies only to --format pairs"
        );
        ensure!(
            !self.blind || self.format != OutputFormat::Kattis,
            "--blind cannot be used with --format kattis, because a package needs its answers"
        );
        ensure!(
            self.get_output_path().is_some() || self.format == OutputFormat::Jsonl,
            "--format pairs and --format kattis write a directory; name it with --out"
        );
        Ok(())
    }

    /// Writes `tests` in the selected format, to the `--out` path or else to stdout.
    pub fn write_tests(&self, tests: impl IntoIterator<Item = TestCase>) -> Result<()> {
        let Some(path) = self.get_output_path() else {
            return self.write_to_stdout(tests);
        };
        signal::clean_up_on_interrupt()?;
        let test_count = self
            .write_to_path(path, tests)
            .with_context(|| format!("cannot write {}", path.display()))?;
        terminal::print_stderr(format_args!(
            "wrote {} to {}",
            pluralize(test_count, "case"),
            escape_control_characters(&path.to_string_lossy())
        ));
        Ok(())
    }

    fn write_to_stdout(&self, tests: impl IntoIterator<Item = TestCase>) -> Result<()> {
        let mut stdout = Output::new();
        for test in tests {
            export::write_json_line(&mut stdout, &test, self.get_audience())?;
            if stdout.is_closed() {
                break;
            }
        }
        Ok(stdout.flush()?)
    }

    /// Writes `tests` to `path`, and returns the number of tests written.
    fn write_to_path(&self, path: &Path, tests: impl IntoIterator<Item = TestCase>) -> Result<u64> {
        let audience = self.get_audience();
        let layout = self.layout.unwrap_or(Layout::Rows);
        Ok(match self.format {
            OutputFormat::Jsonl => export::write_json_lines(path, tests, audience)?,
            OutputFormat::Pairs => export::write_pairs(path, tests, audience, layout)?,
            OutputFormat::Kattis => export::write_kattis_package(path, tests)?,
        })
    }

    /// Returns the path given with `--out`, or `None` if the output goes to stdout.
    fn get_output_path(&self) -> Option<&Path> {
        self.out.as_deref().filter(|&path| path != "-")
    }

    fn get_audience(&self) -> Audience {
        if self.blind {
            Audience::Students
        } else {
            Audience::Staff
        }
    }
}
