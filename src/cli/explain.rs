//! The `streetgrid explain` command.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::ExitStatus;
use super::findings::render_finding;
use super::input::{CorpusArgs, InputFailure};
use super::terminal::{self, Output};
use crate::corpus::{self, Case, Corpus, ReadError};
use crate::puzzle::Grid;
use crate::puzzle::render::Explanation;
use crate::validation::ValidatedCase;

/// The start of every image that this command writes.
const SVG_PREFIX: &[u8] = b"<svg ";

/// Draw a grid, and explain why it has or does not have a path
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  streetgrid explain '[[1,1,2]]'\n  \
    streetgrid explain tests.jsonl --id case-7 --svg case-7.svg")]
pub struct Args {
    /// A grid literal, a file, a directory, or - for standard input
    #[arg(value_name = "GRID|PATH")]
    literal_or_path: PathBuf,

    /// The id, FILE:LINE or file name of the case to draw [default: the first case]
    #[arg(long)]
    id: Option<String>,

    /// Also write an SVG image to FILE; with -, write the image to stdout instead of the text
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,

    #[command(flatten)]
    corpus_args: CorpusArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let mut output = Output::new();
        let argument = self.literal_or_path.as_os_str().as_encoded_bytes();
        let has_brackets = argument.iter().any(|byte| b"[{".contains(byte));
        let status = if has_brackets && !self.literal_or_path.exists() {
            self.explain_literal(argument, &mut output)?
        } else {
            self.explain_case(&mut output)?
        };
        output.flush()?;
        Ok(status)
    }

    fn explain_literal(&self, literal: &[u8], output: &mut Output) -> Result<ExitStatus> {
        ensure!(
            self.id.is_none(),
            "--id selects a case in a file, but the argument is a grid literal"
        );
        match corpus::parse_grid(literal, self.corpus_args.max_side()) {
            Ok(grid) => {
                draw_grid(&grid, self.svg.as_deref(), output)?;
                Ok(ExitStatus::Success)
            }
            Err(error) => {
                output.write_finding("invalid grid", error.message)?;
                Ok(ExitStatus::Finding)
            }
        }
    }

    fn explain_case(self, output: &mut Output) -> Result<ExitStatus> {
        let corpus = self.corpus_args.read_corpus(vec![self.literal_or_path]);
        let mut status = ExitStatus::Success;
        let Some(case) = find_case(corpus, self.id.as_deref(), &mut status) else {
            if status != ExitStatus::Success {
                // The read errors have been printed, and they explain why there is no case.
                return Ok(ExitStatus::Error);
            }
            bail!(
                "no case has the id {:?}; --id takes an id, a file name, or FILE:LINE as `validate` prints it",
                self.id.unwrap_or_default()
            );
        };
        if let Ok(grid) = &case.grid {
            if self.svg.as_deref() != Some(Path::new("-")) {
                writeln!(output, "{case}")?;
            }
            draw_grid(grid, self.svg.as_deref(), output)?;
        }
        let verdict = case.grid.as_ref().map(Grid::has_path).map_err(Clone::clone);
        let validated = ValidatedCase { case, verdict };
        if let Some(finding) = validated.get_finding() {
            output.write_finding(&validated.case, render_finding(finding))?;
            status = status.max(ExitStatus::Finding);
        }
        Ok(status)
    }
}

/// Returns the case that matches `id`, or the first case if `id` is `None`. Prints each read error
/// that it encounters, and sets `status` to the most severe status so far.
fn find_case(corpus: Corpus, id: Option<&str>, status: &mut ExitStatus) -> Option<Case> {
    let mut selected_case = None;
    for entry in corpus.flatten() {
        match (entry, id) {
            (Err(error), _) => {
                *status = (*status).max(match error {
                    ReadError::UnassociatedData { .. } => ExitStatus::Finding,
                    _ => ExitStatus::Error,
                });
                InputFailure::from_error(error).print();
            }
            (Ok(case), Some(id)) if case.matches_name(id) => return Some(case),
            (Ok(_), Some(_)) => {}
            (Ok(case), None) if selected_case.is_none() => selected_case = Some(case),
            (Ok(_), None) => {
                terminal::print_stderr("This is the first case; select another with --id.");
                break;
            }
        }
    }
    selected_case
}

/// Writes the text drawing of `grid` to `output`, and an SVG image to `svg_path`. If `svg_path` is
/// `-`, the image is written to `output` instead of the text.
fn draw_grid(grid: &Grid, svg_path: Option<&Path>, output: &mut Output) -> Result<()> {
    let explanation = Explanation::new(grid);
    if let Some(path) = svg_path {
        if path == "-" {
            return Ok(output.write_all(explanation.to_svg().as_bytes())?);
        }
        write_svg_file(path, &explanation.to_svg())?;
    }
    let text = explanation.to_text(terminal::get_viewport());
    Ok(output.write_all(text.as_bytes())?)
}

/// Writes `svg` to `path`. An existing file is overwritten only if it is empty or is an SVG image.
fn write_svg_file(path: &Path, svg: &str) -> Result<()> {
    let name = path.display();
    ensure!(
        path.extension()
            .is_none_or(|extension| extension.eq_ignore_ascii_case("svg")),
        "--svg {name}: the extension must be .svg"
    );
    if path.is_file() {
        let mut prefix = Vec::new();
        File::open(path)
            .and_then(|file| file.take(SVG_PREFIX.len() as u64).read_to_end(&mut prefix))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(
            prefix.is_empty() || prefix == SVG_PREFIX,
            "--svg {name}: the file exists and is not an SVG image, so it was not overwritten"
        );
    }
    fs::write(path, svg).with_context(|| format!("cannot write {name}"))
}
