//! Features: the properties of a grid with which a hint describes the grids that a solution fails.

use std::sync::{Arc, LazyLock};

use super::dead_end_features::{list_edge_features, list_mismatch_features};
use super::defect::list_subsets;
use super::grid_class::GridClass;
use super::step_features::list_step_features;
use super::walk_features::{list_cell_features, list_collision_features, list_walk_features};
use super::walk_summary::WalkSummary;
use crate::puzzle::{Direction, Street};

/// A boolean property of a grid.
#[derive(Clone)]
pub struct Feature {
    /// A clause that states the property, such as "the path moves left".
    pub text: String,
    /// A sentence that tells the student what to check if failures depend on this feature.
    pub advice: Option<&'static str>,
    predicate: Arc<dyn Fn(&WalkSummary<'_>) -> bool + Send + Sync>,
}

/// The features that have no threshold. If two features exclude equally many passed grids, the one
/// that is earlier in this list is reported.
pub static FEATURES: LazyLock<Vec<Feature>> = LazyLock::new(|| {
    [
        list_class_features(),
        list_step_features(),
        list_edge_features(),
        list_mismatch_features(),
        list_walk_features(),
        list_cell_features(),
        list_collision_features(),
    ]
    .concat()
});

impl Feature {
    pub fn new(
        text: impl Into<String>,
        predicate: impl Fn(&WalkSummary<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self {
            text: text.into(),
            advice: None,
            predicate: Arc::new(predicate),
        }
    }

    pub fn with_advice(self, advice: &'static str) -> Self {
        Self {
            advice: Some(advice),
            ..self
        }
    }

    pub fn holds(&self, summary: &WalkSummary<'_>) -> bool {
        (self.predicate)(summary)
    }
}

fn list_class_features() -> Vec<Feature> {
    let mut classes = Vec::from(GridClass::SHAPES);
    let mut street_sets = list_subsets(&Street::ALL, 1);
    for side in Direction::ALL {
        let mut streets = Street::ALL.to_vec();
        streets.retain(|street| street.opens(side));
        street_sets.push(streets);
    }
    for streets in street_sets {
        classes.push(GridClass::StartIsOneOf(streets.clone()));
        classes.push(GridClass::GoalIsOneOf(streets));
    }
    let to_feature = |class: GridClass| Feature {
        advice: class.get_advice(),
        ..Feature::new(class.to_string(), move |summary| {
            class.contains(summary.grid)
        })
    };
    let mut features: Vec<_> = classes.into_iter().map(to_feature).collect();
    features.extend([
        Feature::new("the grid has two rows", |summary| {
            summary.grid.row_count() == 2
        }),
        Feature::new("the grid has two columns", |summary| {
            summary.grid.column_count() == 2
        }),
    ]);
    features
}
