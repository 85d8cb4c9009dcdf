//! Predicts the result of a solution with given defects on a grid.

use std::mem::discriminant;

use super::connections::{Connections, shift_street};
use super::defect::Defect;
use super::oracle::Observation;
use super::search::{Exploration, Search};
use crate::grading::marking::Outcome;
use crate::puzzle::{Direction, Grid, Position, Street, WalkEnd};

/// A simulated solution: a search with a combination of defects. With no defects, it is correct.
pub struct Model {
    pub defects: Vec<&'static Defect>,
    pub connections: Connections,
}

/// The possible results of one call. There can be several, because a model does not specify the
/// order of the search.
#[derive(Clone, Copy, PartialEq)]
pub struct Prediction {
    /// The answer if the call returns, or `None` if it cannot return.
    answer: Option<bool>,
    may_crash: bool,
    may_run_forever: bool,
}

impl Prediction {
    /// Returns whether the outcome of `observation` is one of the possible results.
    pub fn allows(self, observation: &Observation) -> bool {
        match observation.outcome {
            Outcome::Passed | Outcome::WrongAnswer => self.answer == observation.get_answer(),
            // Unbounded recursion ends in a crash.
            Outcome::Crash => self.may_crash || self.may_run_forever,
            Outcome::Timeout | Outcome::OutOfMemory => self.may_run_forever,
            _ => false,
        }
    }

    /// Returns whether no result is possible under both predictions.
    pub fn contradicts(self, other: Self) -> bool {
        let may_fail = |prediction: Self| prediction.may_crash || prediction.may_run_forever;
        self.answer != other.answer && !(may_fail(self) && may_fail(other))
    }
}

impl Model {
    pub fn new(defects: Vec<&'static Defect>) -> Self {
        Self {
            connections: Connections::new(&defects),
            defects,
        }
    }

    /// Returns a copy of this model without `defect`.
    pub fn remove_defect(&self, defect: &Defect) -> Self {
        let mut defects = self.defects.clone();
        defects.retain(|other| *other != defect);
        Self::new(defects)
    }

    pub fn has_defect(&self, defect: &Defect) -> bool {
        // Comparing the discriminants first avoids a call to `Defect::eq` in the innermost loop of
        // the search.
        let mut defects = self.defects.iter();
        defects.any(|other| discriminant(*other) == discriminant(defect) && *other == defect)
    }

    /// Returns whether the model's prediction allows the outcome of `observation`.
    pub fn explains(&self, observation: &Observation) -> bool {
        self.predict(&observation.grid).allows(observation)
    }

    pub fn predict(&self, grid: &Grid) -> Prediction {
        self.apply_shortcut(grid)
            .unwrap_or_else(|| self.predict_search(grid))
    }

    /// Returns the result of the first [`Defect::Shortcut`] that applies to `grid`.
    pub fn apply_shortcut(&self, grid: &Grid) -> Option<Prediction> {
        self.defects.iter().find_map(|defect| match **defect {
            Defect::Shortcut {
                ref class,
                answer,
                excludes_one_cell,
            } if class.contains(grid) && !(excludes_one_cell && grid.cell_count() == 1) => {
                Some(Prediction {
                    answer,
                    may_crash: answer.is_none(),
                    may_run_forever: false,
                })
            }
            _ => None,
        })
    }

    fn predict_search(&self, grid: &Grid) -> Prediction {
        let mut search = Search::new(self, grid);
        let explorations = Direction::ALL.map(|exit| {
            if self.skips_exit(grid, exit) {
                return Exploration::default();
            }
            search.explore(exit)
        });
        let any = |predicate: fn(&Exploration) -> bool| explorations.iter().any(predicate);
        let reaches_goal = any(|exploration| exploration.reaches_goal);
        let has_loop = any(|exploration| exploration.returns_to_start);
        let answer = search.is_start_the_goal()
            || reaches_goal && !self.stops_after_first_exit(grid, &explorations)
            || has_loop && self.has_defect(&Defect::TreatsLoopAsPath);

        let crashes_at_edge = any(|exploration| exploration.crashes_at_edge);
        let runs_forever = has_loop && self.has_defect(&Defect::NoLoopGuard)
            || any(|exploration| exploration.has_move) && self.has_defect(&Defect::NoVisitedSet)
            || any(|exploration| exploration.has_second_move)
                && self.has_defect(&Defect::MarksOnlyStart);
        // A search that can reach the goal may return before it reaches the crash or the cycle.
        let can_return = answer || !(crashes_at_edge || runs_forever);
        Prediction {
            answer: can_return.then_some(answer),
            may_crash: crashes_at_edge
                || any(|exploration| exploration.may_crash)
                || self.has_street_outside_table(grid),
            may_run_forever: runs_forever,
        }
    }

    /// Returns whether `grid` has a street whose index is outside the solution's street table.
    fn has_street_outside_table(&self, grid: &Grid) -> bool {
        self.defects.iter().any(|defect| match **defect {
            Defect::ShiftedTable { offset, .. } => Street::ALL.into_iter().any(|street| {
                shift_street(street, offset).is_none()
                    && grid.rows().any(|row| row.contains(&street.number()))
            }),
            _ => false,
        })
    }

    /// Returns whether the solution never leaves the start through `exit`.
    fn skips_exit(&self, grid: &Grid, exit: Direction) -> bool {
        self.defects.iter().any(|defect| match **defect {
            Defect::SingleStartDirection(direction) => exit != direction,
            Defect::TriesOneExit(direction) => exit != direction && has_two_exits(grid),
            _ => false,
        })
    }

    /// Returns whether the solution returns false before it tries the second exit of the start.
    fn stops_after_first_exit(&self, grid: &Grid, explorations: &[Exploration; 4]) -> bool {
        self.defects.iter().any(|defect| match **defect {
            Defect::NeverBacktracks { first_exit } => {
                let first = explorations[first_exit as usize];
                first.has_move && !first.reaches_goal
            }
            Defect::StopsAfterFirstWalk { first_exit, end } if has_two_exits(grid) => {
                let first = explorations[first_exit as usize];
                let has_ended = match end {
                    WalkEnd::Edge => first.meets_edge && first.has_move,
                    _ => first.meets_mismatch,
                };
                has_ended && !first.reaches_goal
            }
            _ => false,
        })
    }
}

/// Returns whether the start is street 4, the only street whose two exits both point into the grid.
fn has_two_exits(grid: &Grid) -> bool {
    grid.street(Position::START) == Street::RightDown
}
