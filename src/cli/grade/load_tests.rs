//! Reads the test cases that `grade` scores against.

use anyhow::{Result, bail, ensure};

use crate::cli::findings::{render_diagnostic, render_finding};
use crate::cli::input::{Input, Visitor};
use crate::cli::{ExitStatus, terminal};
use crate::client::Engine;
use crate::corpus::{Diagnostic, SourceLocation};
use crate::grading::sets::{CompletenessCheck, TestCase};
use crate::validation::ValidatedCase;

/// The maximum number of warnings about wrong labels. More would scroll the score off the screen.
const MAX_LABEL_WARNING_COUNT: u64 = 5;

/// Reads a test set from `input`, and computes its expected answers with `engine`.
pub struct TestLoader {
    pub engine: Engine,
    pub input: Input,
    /// Whether warnings omit the case that has a wrong label. It is set when students can read
    /// standard error, because the details would reveal an expected answer.
    pub hides_label_details: bool,
}

/// A [`Visitor`] that converts each validated case to a [`TestCase`] and passes it to `on_test`.
struct TestCollector<OnTest> {
    completeness: CompletenessCheck,
    on_test: OnTest,
    hides_label_details: bool,
    label_problem_count: u64,
}

impl TestLoader {
    pub fn load_all(self) -> Result<Vec<TestCase>> {
        let mut tests = Vec::new();
        self.for_each(|test| {
            tests.push(test);
            Ok(())
        })?;
        Ok(tests)
    }

    /// Calls `on_test` with each test case. Fails if any input is unreadable or the set is incomplete.
    pub fn for_each(mut self, on_test: impl FnMut(TestCase) -> Result<()>) -> Result<()> {
        let mut collector = TestCollector {
            completeness: CompletenessCheck::default(),
            on_test,
            hides_label_details: self.hides_label_details,
            label_problem_count: 0,
        };
        let read_status = self.input.visit(&self.engine, &mut collector)?;
        ensure!(
            read_status == ExitStatus::Success,
            "no score: some test files could not be read"
        );
        Ok(collector.completeness.finish()?)
    }
}

impl<OnTest> TestCollector<OnTest> {
    fn warn_about_label(&mut self, validated: &ValidatedCase, problem: &str) {
        self.label_problem_count += 1;
        if self.label_problem_count > MAX_LABEL_WARNING_COUNT {
            return;
        }
        let details = match self.hides_label_details {
            true => "a label is wrong".to_owned(),
            false => format!("{}: {problem}", validated.case),
        };
        terminal::print_warning(format_args!(
            "error in the test set, which does not affect the score: {details}"
        ));
    }
}

impl<OnTest: FnMut(TestCase) -> Result<()>> Visitor for TestCollector<OnTest> {
    fn on_case(&mut self, validated: ValidatedCase) -> Result<()> {
        if let (Ok(_), Some(finding)) = (&validated.verdict, validated.get_finding()) {
            self.warn_about_label(&validated, &render_finding(finding));
        }
        (self.on_test)(self.completeness.add_case(validated)?)
    }

    fn on_diagnostic(&mut self, location: SourceLocation, diagnostic: Diagnostic) -> Result<()> {
        bail!("no score: {location}: {}", render_diagnostic(&diagnostic))
    }
}
