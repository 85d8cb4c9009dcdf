//! The features that compare a size with a threshold, which is chosen for each set of failures.

use super::feature::Feature;
use super::walk_summary::WalkSummary;

/// A number that is computed from a grid.
struct Measure {
    /// The subject of the clause "... has more than N ...".
    subject: &'static str,
    /// The plural noun that follows N in that clause.
    unit: &'static str,
    compute: fn(&WalkSummary<'_>) -> usize,
}

const MEASURES: [Measure; 6] = [
    Measure {
        subject: "a walk from the start",
        unit: "moves",
        compute: |summary| summary.get_max_move_count(),
    },
    Measure {
        subject: "the grid",
        unit: "rows",
        compute: |summary| summary.grid.row_count(),
    },
    Measure {
        subject: "the grid",
        unit: "columns",
        compute: |summary| summary.grid.column_count(),
    },
    Measure {
        subject: "the longer side of the grid",
        unit: "cells",
        compute: |summary| summary.grid.row_count().max(summary.grid.column_count()),
    },
    Measure {
        subject: "the grid",
        unit: "cells",
        compute: |summary| summary.grid.cell_count(),
    },
    Measure {
        subject: "a walk from the goal",
        unit: "moves",
        compute: |summary| summary.backward_move_count,
    },
];

/// For each measure, returns the feature with the highest threshold that all `targets` exceed. Each
/// threshold is the measure of one of `public_grids`, so that a hint does not reveal the size of a
/// secret test case.
pub fn list_threshold_features(
    targets: &[&WalkSummary<'_>],
    public_grids: &[&WalkSummary<'_>],
) -> Vec<Feature> {
    let to_feature = |measure: &Measure| {
        let Measure {
            subject,
            unit,
            compute,
        } = *measure;
        let min_value = targets.iter().map(|summary| compute(summary)).min()?;
        let public_values = public_grids.iter().map(|summary| compute(summary));
        let threshold = public_values
            .filter(|value| (2..min_value).contains(value))
            .max()?;
        let text = format!("{subject} has more than {threshold} {unit}");
        Some(Feature::new(text, move |summary| {
            compute(summary) > threshold
        }))
    };
    MEASURES.iter().filter_map(to_feature).collect()
}
