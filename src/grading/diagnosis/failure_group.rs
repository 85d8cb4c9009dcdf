//! Groups the failures that a model does not explain, and describes each group by a pattern.

use super::finding::{Finding, FindingKind};
use super::oracle::{Observation, find_smallest_public, is_small};
use super::pattern::Pattern;
use super::walk_summary::WalkSummary;
use crate::grading::marking::Outcome;

/// An observation and the summary of its grid's walks.
pub struct Sample<'a> {
    pub observation: &'a Observation,
    pub summary: WalkSummary<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum FailureKind {
    Crash,
    Timeout,
    OutOfMemory,
    BadOutput,
    /// The solution returned false for a grid that has a path.
    FalseNegative,
    /// The solution returned true for a grid that has no path.
    FalsePositive,
}

/// Failures of one kind, and the pattern that their grids match.
pub struct FailureGroup<'a> {
    kind: FailureKind,
    /// Whether every failure is on a large grid.
    pub is_large: bool,
    /// The smallest public failure of the group.
    example: Option<&'a Observation>,
    pub pattern: Pattern,
    /// A pattern that all passed grids match. It is computed only if `pattern` has exceptions and
    /// there are fewer passed grids than failures.
    pass_pattern: Option<Pattern>,
}

impl FailureKind {
    const ALL: [Self; 6] = [
        Self::Crash,
        Self::Timeout,
        Self::OutOfMemory,
        Self::BadOutput,
        Self::FalseNegative,
        Self::FalsePositive,
    ];

    fn from_observation(observation: &Observation) -> Option<Self> {
        match observation.outcome {
            Outcome::Crash => Some(Self::Crash),
            Outcome::Timeout => Some(Self::Timeout),
            Outcome::OutOfMemory => Some(Self::OutOfMemory),
            Outcome::BadOutput => Some(Self::BadOutput),
            Outcome::WrongAnswer if observation.has_path => Some(Self::FalseNegative),
            Outcome::WrongAnswer => Some(Self::FalsePositive),
            _ => None,
        }
    }

    /// Returns whether the grid of `observation` could have a failure of this kind.
    fn is_possible_for(self, observation: &Observation) -> bool {
        match self {
            Self::FalseNegative => observation.has_path,
            Self::FalsePositive => !observation.has_path,
            _ => true,
        }
    }

    /// Returns the verb phrase that describes this kind of failure in a hint.
    fn get_action(self) -> &'static str {
        match self {
            Self::Crash => "crashes on",
            Self::Timeout => "does not finish in time on",
            Self::OutOfMemory => "exceeds the memory limit on",
            Self::BadOutput => "gives an answer that is neither true nor false for",
            Self::FalseNegative => "returns false for",
            Self::FalsePositive => "returns true for",
        }
    }

    /// Returns the noun phrase for the grids that could have a failure of this kind.
    fn get_grid_noun(self) -> &'static str {
        match self {
            Self::FalseNegative => "grids that have a path",
            Self::FalsePositive => "grids that have no path",
            _ => "grids",
        }
    }

    fn get_large_grid_advice(self) -> &'static str {
        match self {
            Self::Timeout | Self::OutOfMemory => {
                "Look for an operation on each cell whose cost grows with the grid, such as a copy \
                 or a search through a list."
            }
            Self::Crash => "Check the sizes of your arrays and the depth of your recursion.",
            _ => "Look for a fixed limit, a narrow integer type, or a key that two cells share.",
        }
    }
}

/// Groups `failures` by kind. Failures on large grids form a separate group, unless the pattern of
/// the small grids covers them. `samples` has every observation.
pub fn group_failures<'a>(
    failures: &[&Sample<'a>],
    samples: &[Sample<'a>],
) -> Vec<FailureGroup<'a>> {
    let mut groups = Vec::new();
    for kind in FailureKind::ALL {
        let (small_failures, mut large_failures): (Vec<&Sample<'a>>, Vec<_>) = failures
            .iter()
            .filter(|sample| FailureKind::from_observation(sample.observation) == Some(kind))
            .partition(|sample| is_small(&sample.observation.grid));
        if !small_failures.is_empty() {
            let group = FailureGroup::new(kind, &small_failures, samples);
            large_failures.retain(|sample| !group.pattern.holds(&sample.summary));
            groups.push(group);
        }
        if !large_failures.is_empty() {
            groups.push(FailureGroup::new(kind, &large_failures, samples));
        }
    }
    groups
}

impl<'a> FailureGroup<'a> {
    fn new(kind: FailureKind, failures: &[&Sample<'a>], samples: &[Sample<'a>]) -> Self {
        let select_grids = |predicate: &dyn Fn(&Observation) -> bool| -> Vec<_> {
            let selected = samples
                .iter()
                .filter(|sample| predicate(sample.observation));
            selected.map(|sample| &sample.summary).collect()
        };
        let public_grids = select_grids(&|observation| !observation.is_secret);
        let passed_grids = select_grids(&|observation| {
            !observation.is_failure() && kind.is_possible_for(observation)
        });
        let failed_grids: Vec<_> = failures.iter().map(|sample| &sample.summary).collect();

        let pattern = Pattern::find(&failed_grids, &passed_grids, &public_grids);
        let usually_fails = pattern.exception_count > 0 && passed_grids.len() < failed_grids.len();
        let pass_pattern = usually_fails
            .then(|| Pattern::find(&passed_grids, &failed_grids, &public_grids))
            .filter(|pattern| pattern.count_features() > 0);
        Self {
            kind,
            is_large: !is_small(&failures[0].observation.grid),
            example: find_smallest_public(failures.iter().map(|sample| sample.observation)),
            pattern,
            pass_pattern,
        }
    }

    /// Returns whether the solution passed no grid that matches the pattern.
    pub fn is_exact(&self) -> bool {
        self.pattern.exception_count == 0
    }

    /// Returns whether the group's finding is more specific than "some grids get a wrong answer".
    pub fn is_informative(&self) -> bool {
        self.pattern.count_features() > 0
            || self.pass_pattern.is_some()
            || self.is_exact()
            || self.is_large
            || !matches!(
                self.kind,
                FailureKind::FalseNegative | FailureKind::FalsePositive
            )
    }

    pub fn to_finding(&self) -> Finding<'a> {
        let action = self.kind.get_action();
        let grids = self.kind.get_grid_noun();
        let size = if self.is_large { "large " } else { "" };
        let mut text = format!("{action} some {size}{grids}.");
        if self.pattern.count_features() > 0 {
            text += &format!(" In all of them, {}.", self.pattern);
            if self.is_exact() {
                text += " It passed no such grid.";
            }
        } else if self.is_exact() {
            text += &format!(" It passed none of the {grids}.");
        }
        if let Some(pattern) = &self.pass_pattern {
            text += &format!(" Of the {grids}, it passed only ones in which {pattern}.");
        }
        let (kind, advice) = if self.is_large {
            let advice = self.kind.get_large_grid_advice();
            (FindingKind::LargeGridPattern, Some(advice))
        } else {
            (FindingKind::Pattern, self.pattern.get_advice())
        };
        Finding {
            text,
            advice,
            example: self.example,
            kind,
        }
    }
}
