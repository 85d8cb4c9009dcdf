//! Selects the findings that explain a solution's failures, and verifies them on every observation.
//!
//! A model is *exact* if it explains every observation on a small grid, and *partial* otherwise. A
//! pattern is exact if the solution passed no grid that matches it.

use super::defect::Defect;
use super::failure_group::{FailureGroup, Sample, group_failures};
use super::finding::{Finding, FindingKind};
use super::fit::{Fit, find_exact_model};
use super::model::Model;
use super::oracle::{Observation, find_smallest_public};
use super::walk_summary::WalkSummary;
use crate::grading::faults::{FaultCategory, MIN_OBSERVATION_COUNT, find_matching_fault};
use crate::grading::marking::Outcome;

/// Each defect of a partial model must explain at least this many failures that no pattern covers.
const MIN_PARTIAL_SUPPORT_COUNT: usize = 5;
/// The minimum number of observations for reporting a partial model.
const MIN_PARTIAL_OBSERVATION_COUNT: usize = 1000;
/// The maximum number of defects in a partial model.
const MAX_PARTIAL_DEFECT_COUNT: usize = 2;
/// A partial model must explain at least this many failures for each passed grid on which it
/// predicts a failure.
const MIN_FAILURES_PER_UNEXPLAINED_PASS: usize = 10;

/// Returns the best-supported findings. `fits` has the best fit for each number of defects.
pub fn explain_failures<'a>(fits: &[Fit], observations: &'a [Observation]) -> Vec<Finding<'a>> {
    if let Some(finding) =
        find_constant_crash(observations).or_else(|| find_constant_answer(observations))
    {
        return vec![finding];
    }
    let to_sample = |observation: &'a Observation| Sample {
        observation,
        summary: WalkSummary::new(&observation.grid),
    };
    let samples: Vec<_> = observations.iter().map(to_sample).collect();
    let exact_fit = fits.last().filter(|fit| fit.mismatch_count == 0);
    let explain_exactly = |max_defect_count: usize| {
        let fit = exact_fit.filter(|fit| fit.model.defects.len() <= max_defect_count)?;
        explain_with_model(&fit.model, &samples, 1)
    };
    if let Some(findings) = explain_exactly(1) {
        return findings;
    }
    if let Some(finding) = find_known_fault(observations) {
        return vec![finding];
    }

    let failures: Vec<_> = samples
        .iter()
        .filter(|sample| sample.observation.is_failure())
        .collect();
    let groups = group_failures(&failures, &samples);
    // A combination of defects can have the same outcomes as one unmodelled condition. If the
    // patterns are exact, a model is therefore reported only if it has no more defects than the
    // patterns have features.
    let are_patterns_exact = groups.iter().all(FailureGroup::is_exact);
    let max_defect_count = if are_patterns_exact {
        let patterns = groups.iter().map(|group| &group.pattern);
        patterns.map(|pattern| pattern.count_features()).sum()
    } else {
        usize::MAX
    };
    if let Some(findings) = explain_exactly(max_defect_count) {
        return findings;
    }
    // Exact patterns are preferred to a partial model from `fits`.
    let partial_fits = if are_patterns_exact { &[] } else { fits };
    explain_partially(partial_fits, &groups, &samples).unwrap_or_else(|| describe_groups(groups))
}

/// Explains some failures by a model and the others by patterns.
fn explain_partially<'a>(
    fits: &[Fit],
    groups: &[FailureGroup<'a>],
    samples: &[Sample<'a>],
) -> Option<Vec<Finding<'a>>> {
    if samples.len() < MIN_PARTIAL_OBSERVATION_COUNT {
        return None;
    }
    let explain = |model: &Model| {
        is_plausible_partial_model(model, samples)
            .then(|| explain_with_model(model, samples, MIN_PARTIAL_SUPPORT_COUNT))
            .flatten()
    };
    // A frequent failure that no defect models can prevent the beam search from finding a rarer
    // defect. The search is therefore repeated for each exact group, on the grids that do not match
    // the group's pattern.
    let explain_outside = |group: &FailureGroup<'a>| {
        let outside = samples
            .iter()
            .filter(|sample| !group.pattern.holds(&sample.summary));
        explain(&find_exact_model(outside.map(|sample| sample.observation))?)
    };
    let mut exact_groups = groups.iter().filter(|group| group.is_exact());
    fits.iter()
        .rev()
        .find_map(|fit| explain(&fit.model))
        .or_else(|| exact_groups.find_map(explain_outside))
}

/// Returns whether `model` probably describes a real bug of the solution, and does not merely
/// approximate another bug. An approximation has many defects, or predicts many failures on grids
/// that the solution passes.
fn is_plausible_partial_model(model: &Model, samples: &[Sample<'_>]) -> bool {
    let mut explained_failure_count = 0;
    let mut unexplained_pass_count = 0;
    for Sample { observation, .. } in samples {
        match (observation.is_failure(), model.explains(observation)) {
            (true, true) => explained_failure_count += 1,
            (false, false) => unexplained_pass_count += 1,
            _ => {}
        }
    }
    model.defects.len() <= MAX_PARTIAL_DEFECT_COUNT
        && unexplained_pass_count * MIN_FAILURES_PER_UNEXPLAINED_PASS <= explained_failure_count
}

fn find_constant_crash(observations: &[Observation]) -> Option<Finding<'_>> {
    let is_crash = |observation: &Observation| observation.outcome == Outcome::Crash;
    observations.iter().all(is_crash).then(|| Finding {
        text: "crashes on every grid that was tried.".to_owned(),
        advice: None,
        example: find_smallest_public(observations),
        kind: FindingKind::Cause,
    })
}

/// Detects a solution that gives one answer to all grids, apart from those of one cell.
fn find_constant_answer(observations: &[Observation]) -> Option<Finding<'_>> {
    let (one_cell, several_cells): (Vec<_>, Vec<_>) = observations
        .iter()
        .partition(|observation| observation.grid.cell_count() == 1);
    let answer = several_cells.first()?.get_answer()?;
    let is_constant = |observations: &[&Observation]| {
        let mut observations = observations.iter();
        observations.all(|observation| observation.get_answer() == Some(answer))
    };
    if observations.len() < MIN_OBSERVATION_COUNT || !is_constant(&several_cells) {
        return None;
    }
    let scope = if is_constant(&one_cell) {
        ""
    } else {
        " that has more than one cell"
    };
    let failures = several_cells.into_iter();
    Some(Finding {
        text: format!("answers {answer} to every grid{scope}."),
        advice: None,
        example: find_smallest_public(failures.filter(|observation| observation.is_failure())),
        kind: FindingKind::Cause,
    })
}

fn find_known_fault(observations: &[Observation]) -> Option<Finding<'_>> {
    let answers = observations
        .iter()
        .map(|observation| (&observation.grid, observation.get_answer()));
    // For a wrong special case, a pattern is more specific than the fault's description.
    let fault = find_matching_fault(answers.collect())
        .filter(|fault| fault.category() != FaultCategory::Shortcuts)?;
    let failures = observations
        .iter()
        .filter(|observation| observation.is_failure());
    Some(Finding {
        text: format!("gives the same answers as solutions that {fault}."),
        advice: None,
        example: find_smallest_public(failures),
        kind: FindingKind::Cause,
    })
}

/// Returns a finding for each defect of `model`, followed by a pattern for each group of failures
/// that `model` does not explain.
///
/// Returns `None` unless all of these conditions hold for the samples that match no such pattern:
/// `model` explains all of them, they are at least a quarter of `samples`, and each defect is
/// needed to explain at least `min_support_count` of their failures.
///
/// Returns `None` unless `model` explains every grid that matches none of those patterns, and each
/// defect is needed for `min_support_count` failures among such grids.
fn explain_with_model<'a>(
    model: &Model,
    samples: &[Sample<'a>],
    min_support_count: usize,
) -> Option<Vec<Finding<'a>>> {
    let (matches, mismatches): (Vec<_>, Vec<_>) = samples
        .iter()
        .partition(|sample| model.explains(sample.observation));
    let groups = group_failures(&mismatches, samples);
    let is_covered = |sample: &&Sample<'a>| {
        let mut patterns = groups.iter().map(|group| &group.pattern);
        patterns.any(|pattern| pattern.holds(&sample.summary))
    };
    let verified: Vec<_> = matches
        .into_iter()
        .filter(|sample| !is_covered(sample))
        .map(|sample| sample.observation)
        .collect();
    if !mismatches.iter().all(is_covered) || verified.len() < samples.len() / 4 {
        return None;
    }

    let to_finding = |&defect: &&'static Defect| {
        let reduced_model = model.remove_defect(defect);
        let support: Vec<_> = verified
            .iter()
            .copied()
            .filter(|observation| observation.is_failure() && !reduced_model.explains(observation))
            .collect();
        (support.len() >= min_support_count).then(|| Finding {
            text: describe_defect(defect, samples),
            advice: defect.get_advice(),
            example: find_smallest_public(support),
            kind: FindingKind::Cause,
        })
    };
    let mut findings: Vec<_> = model
        .defects
        .iter()
        .map(to_finding)
        .collect::<Option<_>>()?;
    findings.extend(describe_groups(groups));
    Some(findings)
}

/// Describes `defect`. The description of a shortcut makes a claim about every grid of its class, so
/// it is qualified if another bug takes precedence on some of them.
fn describe_defect(defect: &'static Defect, samples: &[Sample<'_>]) -> String {
    let model = Model::new(vec![defect]);
    let has_exception = samples.iter().any(|Sample { observation, .. }| {
        let prediction = model.apply_shortcut(&observation.grid);
        prediction.is_some_and(|prediction| !prediction.allows(observation))
    });
    let qualification = if has_exception {
        ", except where another failure in this hint occurs first"
    } else {
        ""
    };
    format!("{}{qualification}.", defect.describe())
}

/// Converts `groups` to findings. Uninformative groups are omitted unless all groups are
/// uninformative.
fn describe_groups(mut groups: Vec<FailureGroup<'_>>) -> Vec<Finding<'_>> {
    if groups.iter().any(FailureGroup::is_informative) {
        groups.retain(FailureGroup::is_informative);
    }
    groups.iter().map(FailureGroup::to_finding).collect()
}
