//! The kinds of bug that are modelled, with their parameters.

use crate::puzzle::{Direction, Street, WalkEnd};

/// A bug in a solution, independent of whether the search begins at the start or at the goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// Leaves a starting street 4 only in this direction.
    TriesOneExit(Direction),
    /// Follows the first exit that connects, and never tries the other.
    NeverBacktracks { first_exit: Direction },
    /// Marks a cell as visited before checking that it can be entered.
    MarksBeforeEntering { first_exit: Direction },
    /// Returns false if the walk through `first_exit` ends with `end`.
    StopsAfterFirstWalk { first_exit: Direction, end: WalkEnd },
    /// Returns false if the first street is street 5, even in a grid of one cell.
    RejectsStartingStreet5,
    /// Moves before testing whether the start is the goal.
    MovesBeforeTestingGoal,
    /// Leaves the start in any direction.
    IgnoresStartStreet,
    /// Does not check that the next cell opens toward the current cell.
    IgnoresEntry,
    /// Does not check that the current cell opens toward the next cell.
    IgnoresExit,
    /// Like `IgnoresEntry`, but only for the first move.
    IgnoresFirstEntry,
    /// Like `IgnoresEntry`, but only for the move into the goal.
    IgnoresGoalEntry,
    /// Treats `side` of `street` as open if it is closed, or as closed if it is open.
    WrongTableEntry {
        street: Street,
        side: Direction,
        lookup: TableLookup,
    },
    /// Treats each of two streets as the other.
    SwapsStreets(Street, Street),
    /// Does not terminate on a loop.
    NoLoopGuard,
    /// Returns true for a loop through the start.
    TreatsLoopAsPath,
    /// Tests for the goal only when it cannot move.
    WalksThroughGoal,
    /// Never moves in this direction.
    NeverMoves(Direction),
    /// Propagates reachability in only this many passes over the grid, alternately forward and
    /// backward.
    FixedSweepCount(usize),
    /// Re-enters on the opposite side when it leaves the grid in this direction.
    WrapsAround(Direction),
    /// Uses a flat index with no column check, so a move in this direction can change the row.
    FlatIndex(Direction),
    /// Has no lower bound check in a language where a negative index counts from the end.
    NegativeIndex,
    /// Numbers cells in a union-find with the wrong stride: `row * row_count + column` for `Right`,
    /// and `column * column_count + row` for `Down`.
    WrongUnionFindStride(Direction),
    /// Identifies visited cells by a key that is not unique.
    CollidingVisitedKey(VisitedKey),
    /// Has a wrong special case for grids of one row (`Right`) or one column (`Down`).
    WrongLineShortcut(Direction, LineShortcut),
    /// Returns `answer` when the move count exceeds `limit`.
    LimitsMoves { limit: MoveLimit, answer: bool },
    /// Returns true if the walks from the start and from the goal both exceed this many moves.
    ChecksOnlyPathEnds(usize),
    /// Stores coordinates in 8 bits.
    ByteCoordinates,
    /// Overflows the stack beyond this recursion depth.
    RecursionLimit(usize),
}

/// A use of the table of open sides: to check that a cell can be entered, to list its exits, or
/// both. In [`FaultKind::WrongTableEntry`], it selects the uses that read the wrong entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableLookup {
    Entering,
    Leaving,
    Both,
}

/// A formula for the key of a visited cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VisitedKey {
    /// `row * row_count + column`
    RowCountStride,
    /// `row * stride + column`
    ConstantStride(usize),
    /// `row + column`
    Sum,
    /// The decimal digits of `row` and `column`, concatenated without a separator.
    ConcatenatedDigits,
}

/// A wrong rule for a grid of one row or one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineShortcut {
    /// Always returns this answer.
    Constant(bool),
    /// Requires a straight street in every cell, including the first and last.
    RequiresAllStraight,
    /// Accepts any street in this part of the line.
    Ignores(LinePart),
    /// Inverts the check for one street in this part of the line.
    Misjudges(LinePart, Street),
}

/// The position of a cell in a grid of one row or one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinePart {
    First,
    Middle,
    Last,
}

/// The maximum number of moves that a solution makes before it returns a fixed answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MoveLimit {
    /// `2 * (row_count + column_count)`
    Perimeter,
    /// Half of the cell count, but at least 100, because a solution with a lower limit would fail
    /// the puzzle's own examples.
    HalfCellCount,
    Constant(usize),
}
