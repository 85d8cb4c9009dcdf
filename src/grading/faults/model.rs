//! Computes the answer of a solution that has a given fault.
//!
//! Most answers are derived from the correct walk. The others need a
//! [faulty search](super::search). That search runs only on grids where its answer could be wrong,
//! so that an audit of large grids stays fast.

use super::kind::FaultKind::{self, *};
use super::kind::{LinePart, LineShortcut, MoveLimit, VisitedKey};
use super::search::run_faulty_search;
use super::{AnalyzedGrid, Fault};
use crate::puzzle::Direction::{self, Down, Right};
use crate::puzzle::{Grid, Position, Street, WalkEnd};

/// The longest side whose coordinates fit in 8 bits.
const MAX_BYTE_SIDE: usize = 256;

impl Fault {
    /// Returns the answer of a solution with this fault, or `None` if it hangs or crashes.
    pub fn answer(self, analyzed: &AnalyzedGrid<'_>) -> Option<bool> {
        if !self.is_from_goal {
            return compute_answer(self.kind, analyzed);
        }
        // Reversing a grid is expensive, so skip it where the fault cannot change the answer.
        let goal_has_two_exits = analyzed.grid.street(analyzed.grid.goal()) == Street::LeftUp;
        let may_hit_move_limit = matches!(self.kind, LimitsMoves { .. }) && !analyzed.has_path;
        if goal_has_two_exits || may_hit_move_limit {
            compute_answer(self.kind, &analyzed.analyze_reversed())
        } else {
            Some(analyzed.has_path)
        }
    }

    /// Returns whether a solution with this fault fails on the grid.
    pub fn is_detected_by(self, analyzed: &AnalyzedGrid<'_>) -> bool {
        self.answer(analyzed) != Some(analyzed.has_path)
    }
}

fn compute_answer(kind: FaultKind, analyzed: &AnalyzedGrid<'_>) -> Option<bool> {
    let AnalyzedGrid { grid, has_path, .. } = *analyzed;
    let start_street = grid.street(Position::START);
    let move_count = analyzed.move_count();
    let answer = match kind {
        RejectsStartingStreet5 if start_street == Street::LeftUp => false,
        _ if grid.cell_count() == 1 => kind != MovesBeforeTestingGoal,
        NoLoopGuard if analyzed.has_loop() => return None,
        RecursionLimit(depth) if move_count > depth => return None,
        StopsAfterFirstWalk { first_exit, end }
            if has_path && start_street == Street::RightDown =>
        {
            let (first_walk, _) = grid.trace_walk(first_exit);
            // The modelled solution skips an exit that leads directly out of the grid.
            let is_skipped = first_walk.end == WalkEnd::Edge && first_walk.move_count == 0;
            first_walk.end != end || is_skipped
        }
        TreatsLoopAsPath => has_path || analyzed.has_loop(),
        LimitsMoves { limit, answer } if move_count > limit.compute_max_moves(grid) => answer,
        ChecksOnlyPathEnds(limit) => {
            has_path || (move_count > limit && analyzed.analyze_reversed().move_count() > limit)
        }
        ByteCoordinates => has_path && grid.row_count().max(grid.column_count()) <= MAX_BYTE_SIDE,
        FixedSweepCount(sweep_count) => has_path && count_required_sweeps(grid) <= sweep_count,
        CollidingVisitedKey(key) => has_path && !key.collides_on_path(analyzed),
        WrongUnionFindStride(direction) => has_path || stride_connects_corners(grid, direction),
        WrongLineShortcut(direction, shortcut) => {
            shortcut.compute_answer(grid, direction).unwrap_or(has_path)
        }
        _ if needs_faulty_search(kind, analyzed) => run_faulty_search(grid, kind),
        _ => has_path,
    };
    Some(answer)
}

/// Returns whether a search with this fault could be wrong on the grid.
///
/// A fault that only adds moves is correct on every grid that has a path. A fault that only removes
/// moves is correct on every grid that has none.
fn needs_faulty_search(kind: FaultKind, analyzed: &AnalyzedGrid<'_>) -> bool {
    let AnalyzedGrid { grid, has_path, .. } = *analyzed;
    match kind {
        TriesOneExit(_) | NeverBacktracks { .. } | MarksBeforeEntering { .. } => {
            has_path && grid.street(Position::START) == Street::RightDown
        }
        WalksThroughGoal => has_path && grid.street(grid.goal()) == Street::LeftUp,
        NeverMoves(_) => has_path,
        SwapsStreets(..) => true,
        WrongTableEntry { street, side, .. } => has_path == street.opens(side),
        IgnoresStartStreet | IgnoresEntry | IgnoresExit | IgnoresFirstEntry | IgnoresGoalEntry => {
            !has_path
        }
        WrapsAround(_) | FlatIndex(_) | NegativeIndex => {
            !has_path && grid.walks().any(|walk| walk.end == WalkEnd::Edge)
        }
        _ => false,
    }
}

/// Returns the minimum number of alternating sweeps that reaches the goal, or 0 if there is no
/// path. A forward sweep follows moves right and down, and a backward sweep follows moves left and
/// up.
fn count_required_sweeps(grid: &Grid) -> usize {
    let is_forward = |direction: &Direction| matches!(direction, Right | Down);
    let count_sweeps = |exit| {
        let (walk, moves) = grid.trace_walk(exit);
        let runs = moves.chunk_by(|left, right| is_forward(left) == is_forward(right));
        (walk.end == WalkEnd::Goal).then_some(runs.count())
    };
    // A loop through the start and the goal contains two paths, so both exits are considered.
    let exits = grid.street(Position::START).exits();
    exits
        .into_iter()
        .filter_map(count_sweeps)
        .min()
        .unwrap_or(0)
}

impl MoveLimit {
    fn compute_max_moves(self, grid: &Grid) -> usize {
        match self {
            Self::Perimeter => 2 * (grid.row_count() + grid.column_count()),
            Self::HalfCellCount => (grid.cell_count() / 2).max(100),
            Self::Constant(move_count) => move_count,
        }
    }
}

impl VisitedKey {
    fn compute_key(self, grid: &Grid, Position { row, column }: Position) -> usize {
        match self {
            Self::RowCountStride => row * grid.row_count() + column,
            Self::ConstantStride(stride) => row * stride + column,
            Self::Sum => row + column,
            Self::ConcatenatedDigits => {
                let column_digit_count = column.max(1).ilog10() + 1;
                let number = row * 10_usize.pow(column_digit_count) + column;
                // The low bit records a leading zero, because the strings "011" and "11" differ.
                2 * number + usize::from(row == 0)
            }
        }
    }

    /// Returns whether two cells of the path have the same key.
    fn collides_on_path(self, analyzed: &AnalyzedGrid<'_>) -> bool {
        let grid = analyzed.grid;
        let max_key = self.compute_key(grid, grid.goal()) + 1;
        let mut is_used = vec![false; max_key + 1];
        for &cell in analyzed.get_path() {
            let key = self.compute_key(grid, cell);
            if is_used[key] {
                return true;
            }
            is_used[key] = true;
        }
        false
    }
}

impl LineShortcut {
    /// Returns the shortcut's answer, or `None` if the shortcut does not apply. It applies to a
    /// grid of one row if `direction` is `Right`, and to a grid of one column if `direction` is
    /// `Down`.
    fn compute_answer(self, grid: &Grid, direction: Direction) -> Option<bool> {
        // Converts between grid positions and positions in a line that is viewed as a row.
        let orient = |position: Position| match direction {
            Right => position,
            _ => position.transposed(),
        };
        let last = orient(grid.goal());
        if last.row != 0 {
            return None;
        }
        let accepts_cell = |column: usize| {
            let street = grid.street(orient(Position { row: 0, column }));
            let opens_backward = street.opens(direction.opposite());
            let opens_forward = street.opens(direction);
            let (part, is_connected) = match column {
                0 => (LinePart::First, opens_forward),
                _ if column == last.column => (LinePart::Last, opens_backward),
                _ => (LinePart::Middle, opens_backward && opens_forward),
            };
            match self {
                Self::Constant(answer) => answer,
                Self::RequiresAllStraight => opens_backward && opens_forward,
                Self::Ignores(ignored_part) => is_connected || part == ignored_part,
                Self::Misjudges(..) if self == Self::Misjudges(part, street) => !is_connected,
                Self::Misjudges(..) => is_connected,
            }
        };
        Some((0..=last.column).all(accepts_cell))
    }
}

/// Returns whether colliding indices put the start and the goal in one set of a union-find that has
/// the fault [`WrongUnionFindStride`].
fn stride_connects_corners(grid: &Grid, direction: Direction) -> bool {
    let (wrong_stride, correct_stride) = match direction {
        Right => (grid.row_count(), grid.column_count()),
        _ => (grid.column_count(), grid.row_count()),
    };
    if wrong_stride >= correct_stride {
        return false;
    }
    let to_index = |Position { row, column }| match direction {
        Right => row * wrong_stride + column,
        _ => column * wrong_stride + row,
    };
    let goal = grid.goal();
    let mut parents: Vec<usize> = (0..=to_index(goal)).collect();
    for row in 0..grid.row_count() {
        for column in 0..grid.column_count() {
            let cell = Position { row, column };
            for side in [Right, Down] {
                if let Some(neighbour) = cell.neighbour(side, goal)
                    && grid.street(cell).connects_to(grid.street(neighbour), side)
                {
                    let cell_root = find_root(&mut parents, to_index(cell));
                    parents[cell_root] = find_root(&mut parents, to_index(neighbour));
                }
            }
        }
    }
    find_root(&mut parents, 0) == find_root(&mut parents, to_index(goal))
}

/// Returns the root of the union-find set that contains `index`, with path halving.
fn find_root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grading::faults::kind::TableLookup;
    use crate::grading::sets::small_cases::SMALL_CASES;

    fn compute_answer_for(kind: FaultKind, literal: &str) -> Option<bool> {
        let grid: Grid = literal.parse().unwrap();
        Fault::from(kind).answer(&AnalyzedGrid::new(&grid))
    }

    #[test]
    fn faulty_search_is_skipped_only_where_it_would_be_correct() {
        for test in SMALL_CASES.iter().filter(|test| test.grid.cell_count() > 1) {
            let analyzed = AnalyzedGrid::new(&test.grid);
            for &Fault { kind, .. } in Fault::all() {
                if !needs_faulty_search(kind, &analyzed) {
                    let answer = run_faulty_search(&test.grid, kind);
                    assert_eq!(answer, test.expected, "{kind:?} on {}", test.grid);
                }
            }
        }
    }

    #[test]
    fn models_reject_known_grids_that_have_a_path() {
        let first_exit = Right;
        let stops_after = |end| StopsAfterFirstWalk { first_exit, end };
        for (kind, literal) in [
            (TriesOneExit(Down), "[[4,1]]"),
            (NeverBacktracks { first_exit }, "[[4,1],[6,1]]"),
            (stops_after(WalkEnd::Edge), "[[4,1],[6,1]]"),
            (stops_after(WalkEnd::Mismatch), "[[4,2],[6,1]]"),
            (RejectsStartingStreet5, "[[5]]"),
            (MovesBeforeTestingGoal, "[[5]]"),
            (WalksThroughGoal, "[[1,3],[1,5]]"),
            (MarksBeforeEntering { first_exit }, "[[4,3],[6,1]]"),
        ] {
            assert_eq!(compute_answer_for(kind, literal), Some(false), "{kind:?}");
        }
    }

    #[test]
    fn models_accept_known_grids_that_have_no_path() {
        let street_4_opens_up = WrongTableEntry {
            street: Street::RightDown,
            side: Direction::Up,
            lookup: TableLookup::Both,
        };
        let accepts_any_column = WrongLineShortcut(Down, LineShortcut::Constant(true));
        for (kind, literal) in [
            (IgnoresEntry, "[[1,4,1]]"),
            (street_4_opens_up, "[[2],[4]]"),
            (IgnoresFirstEntry, "[[3],[1]]"),
            (accepts_any_column, "[[1],[1]]"),
            (WrongUnionFindStride(Right), "[[1,3,3],[1,5,2]]"),
        ] {
            assert_eq!(compute_answer_for(kind, literal), Some(true), "{kind:?}");
        }
    }

    #[test]
    fn missing_loop_guard_has_no_answer_for_a_loop() {
        for literal in ["[[4,3,1],[6,5,1]]", "[[4,3,3],[6,5,2]]"] {
            assert_eq!(compute_answer_for(NoLoopGuard, literal), None);
        }
    }

    #[test]
    fn single_sweep_uses_either_path_of_a_loop() {
        // The path through the right exit moves left, but the path through the lower exit does not.
        let literal = "[[4,1,3],[2,4,5],[2,6,3],[6,1,5]]";
        assert_eq!(compute_answer_for(FixedSweepCount(1), literal), Some(true));
    }
}
