//! Implements [`Program`] for a built solution, so that a diagnosis can run the solution again.

use super::RunLimits;
use super::build::{BuildOptions, BuildOutcome, BuiltSolution, try_each_plan};
use super::diagnosis::Program;
use super::session::{DriverSession, Session, TestRun};
use super::submission::{Solution, SourceFile};
use super::supervisor::CrashLocation;
use super::toolchain::Toolchain;
use crate::escape::escape_control_characters;
use crate::grading::sets::TestCase;

/// The maximum length of the source line that a crash location quotes.
const MAX_QUOTED_CHARACTER_COUNT: usize = 120;

pub struct BuiltProgram<'a> {
    pub toolchain: Toolchain<'a>,
    pub solution: &'a Solution,
    pub built: &'a BuiltSolution,
    pub limits: RunLimits,
}

impl Program for BuiltProgram<'_> {
    fn start_session(&self) -> Box<dyn Session + '_> {
        Box::new(DriverSession::new(self.toolchain, self.built, self.limits))
    }

    fn start_probing_session(&self) -> Box<dyn Session + '_> {
        let mut session = DriverSession::new(self.toolchain, self.built, self.limits);
        session.catches_exceptions = true;
        Box::new(session)
    }

    fn locate_crash(&self, run: &TestRun) -> Option<String> {
        describe_location(run.crash_location.as_ref()?, self.solution)
    }

    fn locate_memory_error(&self, test: &TestCase) -> Option<String> {
        if !self.toolchain.language.supports_memory_checks {
            return None;
        }
        let options = BuildOptions {
            limits: self.limits,
            cache: None,
            checks_memory: true,
        };
        // This build fails if the compiler was installed without its sanitizers.
        let BuildOutcome::Built(built) =
            try_each_plan(self.toolchain, self.solution, options).ok()?
        else {
            return None;
        };
        // Memory checks make the program slower, so the call gets the load timeout, which is at
        // least as long as a test case's timeout.
        let limits = RunLimits {
            timeout: self.limits.get_load_timeout(),
            ..self.limits
        };
        let mut session = DriverSession::new(self.toolchain, &built, limits);
        self.locate_crash(&session.run_test(test).ok()?)
    }
}

/// Formats `location` as the student's file name, the line number and the quoted line. Returns
/// `None` if the file has no such line.
fn describe_location(location: &CrashLocation, solution: &Solution) -> Option<String> {
    // The build may have renamed the main file, so any unknown name refers to the main file.
    let has_name = |file: &&SourceFile| file.get_name() == location.file_name;
    let mut files = std::iter::once(&solution.main_file).chain(&solution.other_files);
    let file = files.find(has_name).unwrap_or(&solution.main_file);
    let line_number = location.line_number;
    let code = file.text.lines().nth(line_number.checked_sub(1)?)?.trim();
    // For a notebook or a Markdown file, the line number refers to the extracted code, and not to
    // the file.
    let scope = match file.get_extension().as_str() {
        "ipynb" | "md" => "the code in ",
        _ => "",
    };
    let description = format!(
        "at line {line_number} of {scope}{} (`{code:.MAX_QUOTED_CHARACTER_COUNT$}`)",
        file.path
    );
    Some(escape_control_characters(&description).into_owned())
}
