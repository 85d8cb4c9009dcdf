//! The list of known faults, and their categories.

use std::sync::LazyLock;

use super::kind::FaultKind::{self, *};
use super::kind::{LinePart, LineShortcut, MoveLimit, TableLookup, VisitedKey};
use crate::puzzle::Direction::{self, Down, Left, Right, Up};
use crate::puzzle::{Street, WalkEnd};

/// A model of one bug in a solution.
///
/// It displays as a phrase that completes "solutions that ...", such as "never move left".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(super) kind: FaultKind,
    /// Whether the solution searches from the goal to the start.
    pub(super) is_from_goal: bool,
}

/// The part of a solution in which a fault occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FaultCategory {
    /// Leaving the first cell.
    Start,
    /// Testing whether two cells connect.
    Connections,
    /// The table of each street's open sides.
    StreetTables,
    /// The order or termination of the search.
    Search,
    /// A search from the goal to the start.
    FromTheGoal,
    /// Bounds checks and index arithmetic.
    Edges,
    /// A special case for one row or one column.
    Shortcuts,
    /// Limits that only long paths or large grids exceed.
    Size,
}

/// The modelled recursion depths: Python's default limit, the capacity of a small thread stack, and
/// that of an 8 MiB stack at about 100 bytes per frame.
const RECURSION_LIMITS: [usize; 3] = [1000, 10_000, 85_000];

/// The fault of a solution that returns true once a walk exceeds 10,000 moves.
const ASSUMES_PATH_AFTER_MOVE_LIMIT: FaultKind = LimitsMoves {
    limit: MoveLimit::Constant(10_000),
    answer: true,
};

static ALL_FAULTS: LazyLock<Vec<Fault>> = LazyLock::new(|| {
    let forward_kinds = [
        list_start_faults(),
        list_connection_and_search_faults(),
        list_index_faults(),
        list_size_faults(),
        list_shortcut_faults(),
        list_table_faults(),
    ];
    let mut faults: Vec<Fault> = forward_kinds
        .concat()
        .into_iter()
        .map(Fault::from)
        .collect();
    faults.extend(list_backward_faults().into_iter().map(Fault::from_goal));
    faults
});

impl From<FaultKind> for Fault {
    fn from(kind: FaultKind) -> Self {
        Self {
            kind,
            is_from_goal: false,
        }
    }
}

impl Fault {
    /// Returns every modelled fault. Faults with the same description are adjacent.
    pub fn all() -> &'static [Self] {
        &ALL_FAULTS
    }

    /// Creates the fault `kind` in a solution that searches from the goal to the start.
    pub(crate) fn from_goal(kind: FaultKind) -> Self {
        Self {
            kind,
            is_from_goal: true,
        }
    }

    /// Returns whether the search can leave the grid and re-enter it at another cell.
    pub(crate) fn wraps_around(self) -> bool {
        matches!(self.kind, WrapsAround(_) | FlatIndex(_) | NegativeIndex)
    }

    /// Returns the fault's category.
    pub fn category(self) -> FaultCategory {
        match self.kind {
            LimitsMoves { .. }
            | ChecksOnlyPathEnds(_)
            | ByteCoordinates
            | RecursionLimit(_)
            | CollidingVisitedKey(VisitedKey::ConstantStride(_) | VisitedKey::ConcatenatedDigits) => {
                FaultCategory::Size
            }
            _ if self.is_from_goal => FaultCategory::FromTheGoal,
            TriesOneExit(_)
            | NeverBacktracks { .. }
            | MarksBeforeEntering { .. }
            | StopsAfterFirstWalk { .. }
            | RejectsStartingStreet5
            | MovesBeforeTestingGoal
            | IgnoresStartStreet => FaultCategory::Start,
            IgnoresEntry | IgnoresExit | IgnoresFirstEntry | IgnoresGoalEntry => {
                FaultCategory::Connections
            }
            WrongTableEntry { .. } | SwapsStreets(..) => FaultCategory::StreetTables,
            NoLoopGuard | TreatsLoopAsPath | WalksThroughGoal | NeverMoves(_)
            | FixedSweepCount(_) => FaultCategory::Search,
            WrapsAround(_)
            | FlatIndex(_)
            | NegativeIndex
            | WrongUnionFindStride(_)
            | CollidingVisitedKey(_) => FaultCategory::Edges,
            WrongLineShortcut(..) => FaultCategory::Shortcuts,
        }
    }
}

fn list_start_faults() -> Vec<FaultKind> {
    const EXITS: [Direction; 2] = [Right, Down];
    let mut kinds = vec![
        RejectsStartingStreet5,
        MovesBeforeTestingGoal,
        IgnoresStartStreet,
    ];
    kinds.extend(EXITS.map(TriesOneExit));
    kinds.extend(EXITS.map(|first_exit| NeverBacktracks { first_exit }));
    kinds.extend(EXITS.map(|first_exit| MarksBeforeEntering { first_exit }));
    for end in [WalkEnd::Edge, WalkEnd::Mismatch] {
        kinds.extend(EXITS.map(|first_exit| StopsAfterFirstWalk { first_exit, end }));
    }
    kinds
}

fn list_connection_and_search_faults() -> Vec<FaultKind> {
    vec![
        IgnoresEntry,
        IgnoresExit,
        IgnoresFirstEntry,
        IgnoresGoalEntry,
        NoLoopGuard,
        TreatsLoopAsPath,
        WalksThroughGoal,
        NeverMoves(Left),
        NeverMoves(Up),
        FixedSweepCount(1),
        FixedSweepCount(2),
    ]
}

fn list_index_faults() -> Vec<FaultKind> {
    let mut kinds = vec![FlatIndex(Right), FlatIndex(Left), NegativeIndex];
    kinds.extend(Direction::ALL.map(WrapsAround));
    kinds.extend([Right, Down].map(WrongUnionFindStride));
    let visited_keys = [
        VisitedKey::RowCountStride,
        VisitedKey::Sum,
        VisitedKey::ConcatenatedDigits,
        VisitedKey::ConstantStride(10),
        VisitedKey::ConstantStride(100),
        VisitedKey::ConstantStride(256),
    ];
    kinds.extend(visited_keys.map(CollidingVisitedKey));
    kinds
}

fn list_size_faults() -> Vec<FaultKind> {
    let move_limits = [
        MoveLimit::Perimeter,
        MoveLimit::HalfCellCount,
        MoveLimit::Constant(u8::MAX.into()),
        MoveLimit::Constant(u16::MAX.into()),
    ];
    let mut kinds = vec![ByteCoordinates];
    kinds.extend(move_limits.map(|limit| LimitsMoves {
        limit,
        answer: false,
    }));
    kinds.extend([ASSUMES_PATH_AFTER_MOVE_LIMIT, ChecksOnlyPathEnds(10_000)]);
    kinds.extend(RECURSION_LIMITS.map(RecursionLimit));
    kinds
}

fn list_shortcut_faults() -> Vec<FaultKind> {
    let mut shortcuts = vec![
        LineShortcut::Constant(true),
        LineShortcut::Constant(false),
        LineShortcut::RequiresAllStraight,
    ];
    for part in [LinePart::First, LinePart::Middle, LinePart::Last] {
        shortcuts.push(LineShortcut::Ignores(part));
        shortcuts.extend(Street::ALL.map(|street| LineShortcut::Misjudges(part, street)));
    }
    let mut kinds = Vec::new();
    for direction in [Right, Down] {
        for &shortcut in &shortcuts {
            kinds.push(WrongLineShortcut(direction, shortcut));
        }
    }
    kinds
}

fn list_table_faults() -> Vec<FaultKind> {
    const LOOKUPS: [TableLookup; 3] = [
        TableLookup::Both,
        TableLookup::Entering,
        TableLookup::Leaving,
    ];
    let mut kinds = Vec::new();
    for street in Street::ALL {
        for side in Direction::ALL {
            kinds.extend(LOOKUPS.map(|lookup| WrongTableEntry {
                street,
                side,
                lookup,
            }));
        }
    }
    for (index, &first) in Street::ALL.iter().enumerate() {
        for &second in &Street::ALL[index + 1..] {
            kinds.push(SwapsStreets(first, second));
        }
    }
    kinds
}

/// Lists the faults that are also modelled for a search from the goal. Their directions refer to
/// the grid rotated by 180 degrees.
fn list_backward_faults() -> Vec<FaultKind> {
    let mut kinds = vec![NoLoopGuard, ASSUMES_PATH_AFTER_MOVE_LIMIT];
    kinds.extend([Right, Down].map(TriesOneExit));
    kinds.extend([Right, Down].map(|first_exit| NeverBacktracks { first_exit }));
    kinds
}
