//! The descriptions of faults that appear in hints and audit reports.

use std::fmt;

use super::kind::FaultKind::*;
use super::kind::{MoveLimit, VisitedKey};
use super::{Fault, FaultCategory};
use crate::puzzle::{Direction, WalkEnd};

/// Writes the fault's description. Faults that need the same fix have the same description.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_from_goal {
            f.write_str("search from the goal, and ")?;
        }
        let description = match self.kind {
            TriesOneExit(_) if self.is_from_goal => "try only one exit of street 5 there",
            TriesOneExit(exit) => &format!("leave a starting street 4 only by its {exit}ward exit"),
            NeverBacktracks { .. } => "take the first exit that connects, and never try the other",
            MarksBeforeEntering { .. } => {
                "mark a cell as visited before checking that it can be entered"
            }
            StopsAfterFirstWalk {
                end: WalkEnd::Edge, ..
            } => "return false at the edge of the grid, without trying the other exit",
            StopsAfterFirstWalk { .. } => {
                "return false where two streets do not connect, without trying the other exit"
            }
            RejectsStartingStreet5 => {
                "return false for a starting street 5, even when the start is the goal"
            }
            MovesBeforeTestingGoal => "miss that the start is the goal in a grid of one cell",
            IgnoresStartStreet => "leave the start without checking which way its street opens",
            IgnoresEntry => "do not check that the next cell opens toward the current cell",
            IgnoresExit => "do not check that the current cell opens toward the next cell",
            IgnoresFirstEntry => "do not check that the second cell opens toward the start",
            IgnoresGoalEntry => {
                "do not check that the goal's street opens toward the previous cell"
            }
            WrongTableEntry { street, side, .. } if street.opens(side) => {
                &format!("assume that street {street} does not open {side}")
            }
            WrongTableEntry { street, side, .. } => {
                &format!("assume that street {street} opens {side}")
            }
            SwapsStreets(first, second) => &format!("swap streets {first} and {second}"),
            NoLoopGuard => "have no guard against a loop, and follow it forever",
            TreatsLoopAsPath => "treat a loop back to the start as a path",
            WalksThroughGoal => {
                "test for the goal only when no move is possible, and so walk through it"
            }
            NeverMoves(direction) => &format!("never move {direction}"),
            FixedSweepCount(1) => "move only right and down",
            FixedSweepCount(_) => {
                "sweep the grid a fixed number of times, which is too few for a winding path"
            }
            WrapsAround(direction) => &format!("wrap around the edge when moving {direction}"),
            FlatIndex(direction) => {
                &format!("continue into the adjacent row when moving {direction} past the edge")
            }
            NegativeIndex => "let a negative index count from the end",
            WrongUnionFindStride(_) | CollidingVisitedKey(VisitedKey::RowCountStride) => {
                "compute a cell's index from the wrong dimension, so that two cells share an index"
            }
            CollidingVisitedKey(_) => "identify visited cells by a key that two cells can share",
            WrongLineShortcut(Direction::Right, _) => "mishandle grids of one row",
            WrongLineShortcut(..) => "mishandle grids of one column",
            LimitsMoves { limit, answer } => &format!("return {answer} after {limit}"),
            ChecksOnlyPathEnds(move_count) => {
                &format!("check only {move_count} moves from each end")
            }
            ByteCoordinates => "store coordinates in 8 bits",
            RecursionLimit(depth) => &format!("overflow the stack after {depth} recursive calls"),
        };
        f.write_str(description)
    }
}

impl fmt::Display for MoveLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Perimeter => f.write_str("2(m + n) moves"),
            Self::HalfCellCount => f.write_str("max(100, m * n / 2) moves"),
            Self::Constant(move_count) => write!(f, "{move_count} moves"),
        }
    }
}

impl fmt::Display for FaultCategory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "start",
            Self::Connections => "connections",
            Self::StreetTables => "street tables",
            Self::Search => "search",
            Self::FromTheGoal => "search from the goal",
            Self::Edges => "edges and indexes",
            Self::Shortcuts => "shortcuts",
            Self::Size => "size",
        })
    }
}
