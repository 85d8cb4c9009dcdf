//! Summarizes the correct walks of a grid, from which features are computed.

use crate::grading::faults::AnalyzedGrid;
use crate::puzzle::{Direction, Grid, Position, Street, Walk, WalkEnd};

/// A move between two connected cells, without their coordinates.
#[derive(Clone, Copy, PartialEq)]
pub struct Step {
    pub from: Street,
    pub direction: Direction,
    pub to: Street,
    /// Whether the move leaves the start.
    pub is_first: bool,
    pub enters_goal: bool,
    /// For each side of the grid, whether the move starts in the outermost row or column on that
    /// side.
    pub starts_in_border: [bool; 4],
    /// For each side of the grid, whether the move ends in the outermost row or column on that
    /// side.
    pub ends_in_border: [bool; 4],
}

/// A walk with the cells and moves that it consists of.
pub struct TracedWalk {
    pub walk: Walk,
    /// The visited cells, from the start.
    pub cells: Vec<Position>,
    /// The distinct steps, which are few even in a long walk.
    pub steps: Vec<Step>,
}

/// A grid with the derived data that features read.
pub struct WalkSummary<'a> {
    pub grid: &'a Grid,
    pub has_path: bool,
    pub analyzed: AnalyzedGrid<'a>,
    /// The walk through each exit of the start.
    pub walks: [TracedWalk; 2],
    /// The number of moves in the longest walk that begins at the goal.
    pub backward_move_count: usize,
}

impl<'a> WalkSummary<'a> {
    pub fn new(grid: &'a Grid) -> Self {
        let exits = grid.street(Position::START).exits();
        let reversed_grid = grid.reversed();
        let backward_move_counts = reversed_grid.walks().map(|walk| walk.move_count);
        Self {
            grid,
            backward_move_count: backward_move_counts.max().unwrap_or(0),
            has_path: grid.has_path(),
            analyzed: AnalyzedGrid::new(grid),
            walks: exits.map(|exit| TracedWalk::new(grid, exit)),
        }
    }

    /// Returns the first walk that reaches the goal.
    pub fn get_path(&self) -> Option<&TracedWalk> {
        let mut walks = self.walks.iter();
        walks.find(|traced| traced.walk.end == WalkEnd::Goal)
    }

    pub fn has_walk(&self, predicate: impl Fn(&Walk) -> bool) -> bool {
        self.walks.iter().any(|traced| predicate(&traced.walk))
    }

    /// Returns whether a walk visits a cell that satisfies `predicate`.
    pub fn visits(&self, predicate: impl Fn(Position) -> bool) -> bool {
        let mut cells = self.walks.iter().flat_map(|traced| &traced.cells);
        cells.any(|&cell| predicate(cell))
    }

    /// Returns whether a walk ends at a cell whose street does not open toward the walk, and
    /// `predicate` accepts that walk and that cell.
    pub fn is_blocked(&self, predicate: impl Fn(&Walk, Position) -> bool) -> bool {
        self.has_walk(|walk| {
            let next_cell = walk
                .blocked
                .and_then(|side| walk.last_cell.neighbour(side, self.grid.goal()));
            next_cell.is_some_and(|cell| predicate(walk, cell))
        })
    }

    pub fn get_max_move_count(&self) -> usize {
        let [first, second] = &self.walks;
        first.walk.move_count.max(second.walk.move_count)
    }
}

impl TracedWalk {
    fn new(grid: &Grid, exit: Direction) -> Self {
        let (walk, moves) = grid.trace_walk(exit);
        let cells: Vec<_> = grid.follow_moves(&moves).collect();
        let goal = grid.goal();
        let find_borders =
            |cell: Position| Direction::ALL.map(|side| cell.neighbour(side, goal).is_none());
        let mut steps = Vec::new();
        for (&[from, to], direction) in cells.array_windows().zip(moves) {
            let step = Step {
                from: grid.street(from),
                direction,
                to: grid.street(to),
                is_first: from == Position::START,
                enters_goal: to == goal,
                starts_in_border: find_borders(from),
                ends_in_border: find_borders(to),
            };
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
        Self { walk, cells, steps }
    }
}
