//! `streetgrid grade`

mod class;
mod load_tests;
mod report;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::input::CorpusArgs;
use super::{ExitStatus, connection_args, duration, signal};
use crate::corpus::{self, Layout};
use crate::grading::marking::{Answers, Grade, Sheet};
use crate::grading::runner::{
    ExternalCommand, Grader, Isolation, RunLimits, Sandbox, SubmissionResult, SubmittedPath,
    Toolchains,
};
use crate::grading::sets::TestCase;
use class::ClassArgs;
use load_tests::TestLoader;
use report::{Format, Report, ReportArgs};

const STDIN_PATH: &str = "-";

/// Score a solution, a class of solutions, a program, or a file of answers
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
#[command(
    after_help = "Examples:\n  streetgrid grade tests.jsonl --solution solution.py\n  \
    streetgrid grade tests.jsonl --class submissions.zip --gradebook export.csv --out results\n  \
    streetgrid grade tests.jsonl --format score -- ./program\n  \
    streetgrid grade tests/ --answers answers.txt --format junit"
)]
pub struct Args {
    #[command(flatten)]
    grading: GradingArgs,

    #[command(flatten)]
    corpus: CorpusArgs,

    #[command(flatten)]
    server: connection_args::ConnectionArgs,
}

#[derive(clap::Args)]
#[group(skip)]
struct GradingArgs {
    /// The test set: files, directories, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Build and run a LeetCode-style solution in a sandbox: a file, a directory, a zip file, or - for standard input
    #[arg(long, value_name = "PATH", group = "subject", conflicts_with = "jobs")]
    solution: Option<PathBuf>,

    /// Grade a directory or zip file with a submission for each student, such as a Canvas or Moodle download
    #[arg(long, value_name = "PATH", group = "subject", requires = "out")]
    #[arg(conflicts_with_all = ["fail_fast", "reveal"])]
    class: Option<PathBuf>,

    #[command(flatten)]
    class_args: ClassArgs,

    /// Score a file of answers: true or false on each line, or JSON records with an id and an answer
    #[arg(long, value_name = "FILE", group = "subject")]
    #[arg(conflicts_with_all = ["timeout", "memory", "jobs", "unprivileged"])]
    answers: Option<PathBuf>,

    /// A command to run once for each case, without a sandbox; it must read the grid from standard input and print true or false
    #[arg(last = true, group = "subject")]
    command: Vec<OsString>,

    /// The format of the grid that COMMAND reads
    #[arg(long, value_parser = super::layout_flag::build_parser(), default_value = "literal")]
    #[arg(conflicts_with_all = ["solution", "class", "answers"])]
    layout: Layout,

    #[command(flatten)]
    run: RunArgs,

    /// Stop at the first failed case, and report it instead of a score
    #[arg(long, conflicts_with = "answers")]
    fail_fast: bool,

    /// Give students no hint and no counterexample, as in an exam
    #[arg(long)]
    no_hints: bool,

    #[command(flatten)]
    report: ReportArgs,
}

#[derive(clap::Args)]
#[group(skip)]
struct RunArgs {
    /// The CPU time limit for one case, in seconds or with a unit
    #[arg(long, value_name = "TIME", default_value = "2s", value_parser = duration::parse_timeout)]
    timeout: Duration,

    /// The resident memory limit for one program
    #[arg(long, value_name = "SIZE", default_value = "1GiB")]
    memory: ByteSize,

    /// The number of cases (with COMMAND) or students (with --class) to grade concurrently [default: one case or two students per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Run solutions without a sandbox, with all of your permissions
    #[arg(long, conflicts_with_all = ["answers", "command", "unprivileged"])]
    unconfined: bool,

    /// Run programs as the user nobody instead of in a sandbox; requires root
    #[arg(long)]
    unprivileged: bool,

    /// Score a build failure as 0 even if the toolchain is older than LeetCode's
    #[arg(long, conflicts_with_all = ["answers", "command"])]
    allow_old_toolchain: bool,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let grading = self.grading;
        grading.validate()?;
        let id_key = self.corpus.id_key.clone();
        let loader = TestLoader {
            engine: self.server.build_engine()?,
            input: self.corpus.open(grading.paths.clone()),
            hides_label_details: grading.report.is_stderr_public() && grading.class.is_none(),
        };
        match &grading.answers {
            Some(path) => grading.grade_answers(path, id_key, loader),
            None => grading.grade_programs(&loader.load_all()?),
        }
    }
}

impl GradingArgs {
    /// Grades a class, a solution or a command.
    fn grade_programs(&self, tests: &[TestCase]) -> Result<ExitStatus> {
        let grader = Grader {
            tests,
            limits: RunLimits {
                timeout: self.run.timeout,
                memory_bytes: self.run.memory.as_u64(),
            },
            gives_hints: !self.no_hints,
            allows_old_toolchain: self.run.allow_old_toolchain,
            stops_at_first_failure: self.fail_fast,
        };
        signal::clean_up_on_interrupt()?;
        if let Some(class_path) = &self.class {
            return class::grade_class(self, &grader, class_path);
        }
        let result = match &self.solution {
            Some(path) => self.grade_solution(&grader, path)?,
            None => self.grade_command(&grader)?,
        };
        Report::new(self.report).write_submission(&grader, result)
    }

    /// Rejects the combinations of flags that depend on a flag's value, which clap cannot express.
    fn validate(&self) -> Result<()> {
        self.report.validate()?;
        let format = self.report.format;
        ensure!(
            !(self.fail_fast && matches!(format, Format::Score | Format::Gradescope)),
            "--fail-fast gives no score for a failed solution, but this --format requires a score"
        );
        ensure!(
            self.class.is_none() || matches!(format, Format::Text | Format::Json),
            "--class accepts only --format text or json; each student's feedback is written to the --out directory"
        );
        let reads_tests_from_stdin = self.paths.iter().any(|path| path == STDIN_PATH);
        let reads_solution_from_stdin = self
            .solution
            .as_ref()
            .is_some_and(|path| path == STDIN_PATH);
        ensure!(
            !(reads_tests_from_stdin && reads_solution_from_stdin),
            "the test set and --solution cannot both be read from standard input"
        );
        Ok(())
    }

    fn grade_solution(&self, grader: &Grader<'_>, path: &Path) -> Result<SubmissionResult> {
        let submitted_path = if path == STDIN_PATH {
            SubmittedPath::from_reader(std::io::stdin())
        } else {
            path.metadata()
                .map(|_| SubmittedPath::from_path(path.to_owned()))
        };
        let submitted_path =
            submitted_path.with_context(|| format!("cannot read {}", path.display()))?;
        let private_paths = self.paths.iter().cloned().chain([path.to_owned()]);
        let toolchains = Toolchains::new(self.run.build_isolation(private_paths)?);
        Ok(grader.grade_submission(&[submitted_path], &toolchains))
    }

    fn grade_command(&self, grader: &Grader<'_>) -> Result<SubmissionResult> {
        let pool = self.run.build_pool(1)?;
        let evaluation =
            ExternalCommand::new(self.command.clone(), self.layout, self.run.unprivileged)
                .and_then(|command| pool.install(|| grader.grade_command(&command)));
        Ok(SubmissionResult {
            language: None,
            evaluation,
        })
    }

    /// Grades the answer file at `path`. Only one test case is in memory at a time, because a set
    /// may have millions of cases.
    fn grade_answers(
        &self,
        path: &Path,
        id_key: Option<String>,
        loader: TestLoader,
    ) -> Result<ExitStatus> {
        let text =
            corpus::read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut answers = Answers::parse(&text, id_key)?;
        drop(text);
        let mut report = Report::new(self.report);
        let mut scorecard = Sheet::default();
        loader.for_each(|test| {
            let result = answers.mark(&test);
            scorecard.add(&test, &result);
            Ok(report.add_result(&test, &result)?)
        })?;
        answers.finish()?;
        let max_score = self.report.get_max_score();
        let grade = if self.no_hints {
            Grade::from_scorecard(&scorecard, max_score)
        } else {
            Grade::from_answers(&scorecard, max_score)
        };
        report.finish(&scorecard, grade)
    }
}

impl RunArgs {
    /// Selects the isolation that the flags request. A sandbox hides `private_paths` from
    /// solutions.
    fn build_isolation(&self, private_paths: impl Iterator<Item = PathBuf>) -> Result<Isolation> {
        if self.unconfined {
            return Ok(Isolation::Unconfined);
        }
        if self.unprivileged {
            #[cfg(unix)]
            ensure!(
                rustix::process::geteuid().is_root(),
                "--unprivileged requires running as root"
            );
            return Ok(Isolation::Unprivileged);
        }
        Ok(Isolation::Sandboxed(Sandbox::new(private_paths)?))
    }

    fn build_class_pool(&self) -> Result<ThreadPool> {
        if !self.unprivileged {
            // Two jobs run on each core, because a program that sleeps leaves its core idle.
            return self.build_pool(2);
        }
        ensure!(
            self.jobs.is_none_or(|job_count| job_count.get() == 1),
            "--class --unprivileged grades one student at a time, because programs of the same \
             user can interfere with each other; remove --jobs"
        );
        Ok(ThreadPoolBuilder::new().num_threads(1).build()?)
    }

    fn build_pool(&self, default_jobs_per_core: usize) -> Result<ThreadPool> {
        let core_count = std::thread::available_parallelism()?.get();
        let job_count = self
            .jobs
            .map_or(default_jobs_per_core * core_count, usize::from);
        Ok(ThreadPoolBuilder::new().num_threads(job_count).build()?)
    }
}
