//! The features that describe which moves a walk contains.

use std::sync::Arc;

use super::border::BorderMove;
use super::defect::list_subsets;
use super::feature::Feature;
use super::phrases::join_words;
use super::walk_summary::Step;
use crate::puzzle::Direction::{self, Down, Right};
use crate::puzzle::Street;

/// Lists two features for each kind of move: that the path contains it, and that any walk from the
/// start contains it.
pub fn list_step_features() -> Vec<Feature> {
    let mut features = Vec::new();
    let mut add = |text: String, predicate: Arc<dyn Fn(&Step) -> bool + Send + Sync>| {
        let path_predicate = predicate.clone();
        features.push(Feature::new(format!("the path {text}"), move |summary| {
            let path = summary.get_path();
            path.is_some_and(|path| path.steps.iter().any(&*path_predicate))
        }));
        let walk_text = format!("a walk from the start {text}");
        features.push(Feature::new(walk_text, move |summary| {
            let mut steps = summary.walks.iter().flat_map(|walk| &walk.steps);
            steps.any(&*predicate)
        }));
    };
    for directions in list_subsets(&Direction::ALL, 2) {
        let text = format!("moves {}", join_words(&directions, "or"));
        add(
            text,
            Arc::new(move |step| directions.contains(&step.direction)),
        );
    }
    for direction in [Right, Down] {
        add(
            format!("begins by moving {direction}"),
            Arc::new(move |step| step.is_first && step.direction == direction),
        );
        add(
            format!("enters the goal by moving {direction}"),
            Arc::new(move |step| step.enters_goal && step.direction == direction),
        );
    }
    for street in Street::ALL {
        add(
            format!("uses street {street}"),
            Arc::new(move |step| step.from == street || step.to == street),
        );
        add(
            format!("passes through street {street}"),
            Arc::new(move |step| step.from == street && !step.is_first),
        );
        for side in street.exits() {
            let entry = side.opposite();
            add(
                format!("moves {entry} into street {street}"),
                Arc::new(move |step| step.to == street && step.direction == entry),
            );
            add(
                format!("moves {side} out of street {street}"),
                Arc::new(move |step| step.from == street && step.direction == side),
            );
            for next in Street::ALL.into_iter().filter(|next| next.opens(entry)) {
                add(
                    format!("moves {side} from street {street} into street {next}"),
                    Arc::new(move |step| {
                        (step.from, step.direction, step.to) == (street, side, next)
                    }),
                );
            }
        }
    }
    add(
        "passes through a curved street".to_owned(),
        Arc::new(|step| !step.is_first && step.from.turn(step.direction) != Some(step.direction)),
    );
    add(
        "moves between two equal streets".to_owned(),
        Arc::new(|step| step.from == step.to),
    );
    for side in Direction::ALL {
        for kind in [BorderMove::Into, BorderMove::OutOf, BorderMove::Along] {
            let index = side as usize;
            add(
                format!("moves {}", kind.describe(&[side])),
                Arc::new(move |step| {
                    kind.matches(step.starts_in_border[index], step.ends_in_border[index])
                }),
            );
        }
    }
    features
}
