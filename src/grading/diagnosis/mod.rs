//! Infers why a solution fails, by running it on public grids called *probes*.
//!
//! This module accesses the solution only through an [`Oracle`], so it starts no process and reads
//! no clock. A grid is *public* if the student may see it, and *secret* if it is a hidden test
//! case. docs/hints.md describes the hints that the module produces.
//!
//! | Step | Modules | Job |
//! |---|---|---|
//! | 1 | [`small_probes`], [`shrink`] | Collect outcomes on small grids. |
//! | 2 | [`state`] | Checks that the outcome on a grid is repeatable. |
//! | 3 | [`fit`], [`model`], [`defect`] | Find a combination of defects that predicts those outcomes. |
//! | 4 | [`failure_group`], [`pattern`], [`feature`] | Describe the failures that no model explains. |
//! | 5 | [`large_probes`] | Finds the size at which failures on large grids begin. |
//! | 6 | [`explanation`], [`finding`] | Verify the findings and write the hint. |

mod border;
mod connections;
mod dead_end_features;
mod defect;
mod description;
mod explanation;
mod failure_group;
mod feature;
mod finding;
mod fit;
mod grid_class;
mod large_probes;
mod model;
mod oracle;
mod pattern;
mod phrases;
mod search;
mod shrink;
mod small_probes;
mod state;
mod step_features;
#[cfg(test)]
mod tests;
mod threshold;
mod walk_features;
mod walk_summary;

pub use oracle::{Observation, Oracle, is_small};
pub use state::INCONSISTENCY_HINT;

use crate::grading::marking::Outcome;
use crate::puzzle::Grid;
use explanation::explain_failures;
use finding::{Finding, FindingKind, format_hint};
use oracle::{Prober, find_smallest_public};

/// The explanation of a solution's failures.
pub struct Diagnosis {
    /// Sentences for the student, on one line.
    pub hint: String,
    pub kind: DiagnosisKind,
    /// A failure that `hint` explains.
    pub counterexample: Option<Counterexample>,
}

/// The kind of evidence on which a hint is based.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DiagnosisKind {
    /// A model of one or more bugs predicts every observed outcome.
    Cause,
    /// The hint describes the grids of some failures, because their cause is unknown.
    Pattern,
    /// The outcome on a grid differs between calls.
    Inconsistency,
}

/// A public grid that the solution fails, and its outcome on that grid.
pub struct Counterexample {
    pub grid: Grid,
    pub outcome: Outcome,
    /// A grid that must be run first, in the same process, for the failure to occur.
    pub previous_grid: Option<Grid>,
}

impl From<&Observation> for Counterexample {
    fn from(observation: &Observation) -> Self {
        Self {
            grid: observation.grid.clone(),
            outcome: observation.outcome,
            previous_grid: None,
        }
    }
}

/// Diagnoses the solution that `oracle` runs. `observations` has the solution's outcomes on the
/// test set, all of which must be secret except the smallest failure. Returns `None` if no failure
/// is public.
pub fn diagnose(oracle: &mut dyn Oracle, observations: Vec<Observation>) -> Option<Diagnosis> {
    let failures = observations.iter().filter(|test| test.is_failure());
    let test_failure = find_smallest_public(failures)?.clone();
    let test_count = observations.len();
    let mut prober = Prober {
        oracle,
        observations,
    };
    let has_failed_probe = |prober: &Prober<'_>| {
        let mut probes = prober.observations[test_count..].iter();
        probes.any(Observation::is_failure)
    };

    small_probes::run_small_probes(&mut prober);
    if let Some(diagnosis) = state::find_inconsistency(prober.oracle, &prober.observations) {
        return Some(diagnosis);
    }
    let fits = fit::select_fits(&mut prober);
    let findings = explain_failures(&fits, &prober.observations);
    let mut diagnosis = build_diagnosis(&findings);

    let needs_large_probes = findings
        .iter()
        .any(|finding| finding.kind == FindingKind::LargeGridPattern);
    let previous_count = prober.observations.len();
    if needs_large_probes {
        large_probes::run_large_probes(&mut prober);
    }
    if !has_failed_probe(&prober) {
        shrink::shrink_failure(&mut prober, &test_failure);
    }
    if prober.observations.len() > previous_count {
        diagnosis = build_diagnosis(&explain_failures(&fits, &prober.observations));
    }
    Some(diagnosis)
}

/// Returns the smallest grid that was found to have the same outcome as `failure`.
pub fn find_counterexample(oracle: &mut dyn Oracle, failure: &Observation) -> Counterexample {
    let mut prober = Prober {
        oracle,
        observations: Vec::new(),
    };
    Counterexample {
        grid: shrink::shrink_failure(&mut prober, failure),
        outcome: failure.outcome,
        previous_grid: None,
    }
}

fn build_diagnosis(findings: &[Finding<'_>]) -> Diagnosis {
    let has_only_causes = findings
        .iter()
        .all(|finding| finding.kind == FindingKind::Cause);
    // A crash is preferred, because it also gives the student a line number.
    let example = findings
        .iter()
        .filter_map(|finding| finding.example)
        .min_by_key(|example| example.outcome != Outcome::Crash);
    Diagnosis {
        hint: format_hint(findings),
        kind: if has_only_causes {
            DiagnosisKind::Cause
        } else {
            DiagnosisKind::Pattern
        },
        counterexample: example.map(Counterexample::from),
    }
}
