//! Finds a pattern: a condition that holds for all grids of one set, the *targets*, and for few
//! grids of another set. The grids of the other set for which it holds are its *exceptions*.

use std::fmt;

use super::feature::{FEATURES, Feature};
use super::phrases::join_words;
use super::threshold::list_threshold_features;
use super::walk_summary::WalkSummary;

const MAX_CLAUSE_COUNT: usize = 3;
/// The minimum information gain of a feature, in bits. There are about 2⁹ features, so one of them
/// could have a lower gain by chance.
const BITS_PER_FEATURE: f64 = 10.0;

/// A conjunction of clauses. With no clauses, it holds for every grid.
pub struct Pattern {
    /// Each clause is a disjunction of one or two features.
    clauses: Vec<Vec<Feature>>,
    /// The number of grids that match the pattern but are not targets.
    pub exception_count: usize,
}

/// A clause that holds for every target.
struct Candidate<'a> {
    features: Vec<&'a Feature>,
    exception_count: usize,
}

impl Pattern {
    /// Returns a pattern that holds for all `targets`. Clauses are added greedily while they
    /// exclude a significant share of `others`. The thresholds of size features are measured on
    /// `public_grids`.
    pub fn find(
        targets: &[&WalkSummary<'_>],
        others: &[&WalkSummary<'_>],
        public_grids: &[&WalkSummary<'_>],
    ) -> Self {
        let thresholds = list_threshold_features(targets, public_grids);
        let features: Vec<_> = FEATURES.iter().chain(&thresholds).collect();
        let target_values = evaluate_features(&features, targets);
        let mut exceptions = others.to_vec();
        let mut clauses: Vec<Vec<Feature>> = Vec::new();
        while clauses.len() < MAX_CLAUSE_COUNT {
            let allows_disjunction = clauses.iter().all(|clause| clause.len() == 1);
            let Some(clause) =
                select_clause(&features, &target_values, &exceptions, allows_disjunction)
            else {
                break;
            };
            exceptions.retain(|summary| clause.iter().any(|feature| feature.holds(summary)));
            clauses.push(clause);
        }
        Self {
            clauses,
            exception_count: exceptions.len(),
        }
    }

    pub fn holds(&self, summary: &WalkSummary<'_>) -> bool {
        let mut clauses = self.clauses.iter();
        clauses.all(|clause| clause.iter().any(|feature| feature.holds(summary)))
    }

    pub fn count_features(&self) -> usize {
        self.clauses.iter().map(Vec::len).sum()
    }

    /// Returns the advice of the most selective clause, if that clause is a single feature.
    pub fn get_advice(&self) -> Option<&'static str> {
        match &self.clauses.first()?[..] {
            [feature] => feature.advice,
            _ => None,
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut clauses: Vec<_> = self.clauses.iter().collect();
        // A disjunction comes last, so that the scope of "either ... or" is unambiguous.
        clauses.sort_by_key(|clause| clause.len());
        let texts = clauses.iter().map(|clause| match &clause[..] {
            [first, second] => format!("either {} or {}", first.text, second.text),
            _ => clause[0].text.clone(),
        });
        formatter.write_str(&join_words(texts, "and"))
    }
}

/// Returns one row for each feature, with the feature's value for each grid.
fn evaluate_features(features: &[&Feature], grids: &[&WalkSummary<'_>]) -> Vec<Vec<bool>> {
    let evaluate = |feature: &&Feature| grids.iter().map(|grid| feature.holds(grid)).collect();
    features.iter().map(evaluate).collect()
}

/// Returns the clause that holds for every target and for the fewest `exceptions`, or `None` if no
/// clause is significant. `target_values` has the value of each feature for each target.
fn select_clause(
    features: &[&Feature],
    target_values: &[Vec<bool>],
    exceptions: &[&WalkSummary<'_>],
    allows_disjunction: bool,
) -> Option<Vec<Feature>> {
    let target_count = target_values[0].len();
    let exception_values = evaluate_features(features, exceptions);
    let is_common: Vec<_> = target_values
        .iter()
        .map(|values| !values.contains(&false))
        .collect();
    let build_candidate = |first: usize, second: usize| {
        let values = exception_values[first]
            .iter()
            .zip(&exception_values[second]);
        let mut indices = vec![first, second];
        indices.dedup();
        Candidate {
            features: indices.into_iter().map(|index| features[index]).collect(),
            exception_count: values.filter(|(left, right)| **left || **right).count(),
        }
    };
    let covers_targets = |first: usize, second: usize| {
        let mut values = target_values[first].iter().zip(&target_values[second]);
        values.all(|(left, right)| *left || *right)
    };

    let (common_indices, other_indices): (Vec<_>, Vec<_>) =
        (0..features.len()).partition(|&index| is_common[index]);
    let best_single = common_indices
        .into_iter()
        .map(|index| build_candidate(index, index))
        .min_by_key(|candidate| candidate.exception_count);
    let best_pair = other_indices
        .iter()
        .filter(|_| allows_disjunction)
        .flat_map(|&second| {
            let earlier_indices = other_indices
                .iter()
                .take_while(move |&&first| first < second);
            earlier_indices.map(move |&first| (first, second))
        })
        .filter(|&(first, second)| covers_targets(first, second))
        .map(|(first, second)| build_candidate(first, second))
        .min_by_key(|candidate| candidate.exception_count);

    // The best single feature must be a significant improvement on having no clause. A disjunction
    // must be a significant improvement on whichever of those two was selected.
    let mut exception_count = exceptions.len();
    let mut selected = None;
    for candidate in [best_single, best_pair].into_iter().flatten() {
        if candidate.is_significant(target_count, exception_count) {
            exception_count = candidate.exception_count;
            selected = Some(candidate.features.into_iter().cloned().collect());
        }
    }
    selected
}

impl Candidate<'_> {
    /// Returns whether the clause excludes at least a third of `previous_exception_count` grids, or
    /// two thirds if it is a disjunction, and is unlikely to hold for all targets by chance.
    fn is_significant(&self, target_count: usize, previous_exception_count: usize) -> bool {
        let feature_count = self.features.len();
        let max_exception_count = previous_exception_count * (3 - feature_count) / 3;
        let saved_bits = compute_selection_bits(target_count, previous_exception_count)
            - compute_selection_bits(target_count, self.exception_count);
        self.exception_count <= max_exception_count
            && saved_bits >= BITS_PER_FEATURE * feature_count as f64
    }
}

/// Returns the number of bits that identify the targets among the targets and the exceptions: the
/// base-2 logarithm of the binomial coefficient C(targets + exceptions, targets).
fn compute_selection_bits(target_count: usize, exception_count: usize) -> f64 {
    let factors = (1..=target_count).map(|index| (exception_count + index) as f64 / index as f64);
    factors.map(f64::log2).sum()
}
