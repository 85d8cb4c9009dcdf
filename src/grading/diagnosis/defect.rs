//! The defects from which a model of a wrong solution is composed.
//!
//! A [`Fault`](crate::grading::faults::Fault) models a whole solution with one bug. A defect changes
//! one part of a search, so several defects can be combined.

use std::sync::LazyLock;

use super::border::BorderMove;
use super::grid_class::GridClass;
use crate::puzzle::Direction::{self, Down, Left, Right, Up};
use crate::puzzle::{Street, WalkEnd};

/// One difference between a solution and a correct search.
#[derive(Clone, Debug, PartialEq)]
pub enum Defect {
    /// Returns `answer` for every grid of `class`, or crashes if `answer` is `None`.
    Shortcut {
        class: GridClass,
        answer: Option<bool>,
        /// Whether grids of one cell are answered correctly before the shortcut applies.
        excludes_one_cell: bool,
    },
    /// Has `sides` as the open sides of `street`.
    WrongSides {
        street: Street,
        sides: Vec<Direction>,
        lookup: Lookup,
    },
    /// Treats each of the two streets as the other.
    SwappedStreets([Street; 2], Lookup),
    /// Tests whether a street opens on `side` by looking it up in the list of streets that open on
    /// `source`.
    CopiedSide {
        side: Direction,
        source: Direction,
        lookup: Lookup,
    },
    /// Reads the street table at the street's number plus `offset`.
    ShiftedTable { offset: isize, lookup: Lookup },
    /// Inverts whether street `from` connects to street `to` for a move in `direction`.
    WrongPair {
        from: Street,
        direction: Direction,
        to: Street,
        /// Whether the move in the opposite direction is affected too.
        is_symmetric: bool,
    },
    /// Leaves `street` toward `exit` after entering it by a move in `direction`.
    WrongTurn {
        street: Street,
        direction: Direction,
        exit: Direction,
    },
    /// After a move in `direction`, requires the next cell to open on the side in element
    /// `direction as usize`. The correct side is the opposite of `direction`.
    WrongEntrySides([Direction; 4]),
    /// Enters a cell by a move in one of these directions without checking its street.
    UncheckedEntry(Vec<Direction>),
    /// Enters a cell that opens toward the current cell or on the opposite side.
    ChecksOnlyEntryAxis,
    /// Does not check that the second cell opens toward the start.
    UncheckedFirstEntry,
    /// Does not check that the goal opens toward the previous cell.
    UncheckedGoalEntry,
    /// Does not check that the current cell opens toward the next cell.
    UncheckedExit,
    /// Leaves the start in any direction.
    UncheckedStartExit,
    /// Moves if either of the two cells opens toward the other.
    RequiresOnlyOneOpening,
    /// Never moves in any of these directions.
    NeverMoves(Vec<Direction>),
    /// Tries the open sides of a street in `order`, and exits that loop at the first side that
    /// leads off the grid or back to the previous cell.
    OneSidePerStreet { order: [Direction; 4] },
    /// Ignores the other side of `street` wherever `first_side` connects, as if the two sides were
    /// tested with `if` and `else if`.
    ExclusiveSides {
        street: Street,
        first_side: Direction,
    },
    /// When it leaves through `side`, moves in the direction in element `side as usize`.
    WrongMoves([Direction; 4]),
    /// Never makes this kind of move at the borders on these sides of the grid.
    BlockedBorder(Vec<Direction>, BorderMove),
    /// Mishandles a street that leads off the grid toward one of these sides.
    WrongEdge(Vec<Direction>, EdgeBehaviour),
    /// Accepts the wrong cells as the goal.
    WrongGoal(GoalTest),
    /// Accepts the goal only if no further move from it is possible.
    WalksThroughGoal,
    /// Leaves the start only in this direction.
    SingleStartDirection(Direction),
    /// Leaves a starting street 4 only in this direction.
    TriesOneExit(Direction),
    /// Follows the first exit of the start that connects, and never tries the other.
    NeverBacktracks { first_exit: Direction },
    /// Returns false if the walk through `first_exit` of a starting street 4 ends with `end`.
    StopsAfterFirstWalk { first_exit: Direction, end: WalkEnd },
    /// Follows a loop through the start forever.
    NoLoopGuard,
    /// Returns true for a loop through the start.
    TreatsLoopAsPath,
    /// Does not record visited cells, so it moves back and forth between connected cells forever.
    NoVisitedSet,
    /// Records only the start as visited, so it moves back and forth between later cells forever.
    MarksOnlyStart,
}

impl Defect {
    /// Returns whether the two defects are equal or redefine the same street, in which case one
    /// would override the other.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let other_streets = other.list_redefined_streets();
        let mut streets = self.list_redefined_streets().iter();
        self == other || streets.any(|street| other_streets.contains(street))
    }

    fn list_redefined_streets(&self) -> &[Street] {
        match self {
            Self::WrongSides { street, .. } => std::slice::from_ref(street),
            Self::SwappedStreets(streets, _) => streets,
            Self::ShiftedTable { .. } => &Street::ALL,
            _ => &[],
        }
    }
}

/// The lookups in the street table that a defect affects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    Both,
    Leaving,
    Entering,
}

impl Lookup {
    pub fn includes(self, other: Self) -> bool {
        self == Self::Both || self == other
    }
}

/// The behaviour of a solution when a street leads off the grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EdgeBehaviour {
    Crashes,
    ReturnsTrue,
    /// Continues at the opposite edge.
    WrapsAround,
    /// Continues in the adjacent row, because the cells have a flat index.
    ChangesRow,
    /// Continues with a negative coordinate, which counts from the end as in Python.
    UsesNegativeIndex,
}

/// The cells that a solution accepts as the goal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GoalTest {
    LastRow,
    LastColumn,
    LastRowOrColumn,
    GoalOrItsNeighbour,
    UpperRightCell,
    LowerLeftCell,
    /// The cell that is above the goal by the first field's row count, and to its left by the
    /// second field's column count.
    Offset(isize, isize),
}

/// Every defect. If two defects have the same behaviour, the one that is earlier in this list is
/// reported.
pub static DEFECTS: LazyLock<Vec<Defect>> = LazyLock::new(|| {
    [
        list_shape_shortcuts(),
        list_search_defects(),
        list_street_shortcuts(),
        list_table_defects(),
        list_edge_defects(),
        list_direction_defects(),
        list_pair_defects(),
    ]
    .concat()
});

/// Lists the subsets of `items` that have from 1 to `max_length` members, shortest first.
pub fn list_subsets<T: Copy>(items: &[T], max_length: usize) -> Vec<Vec<T>> {
    let select_members = |mask: usize| -> Vec<T> {
        let indices = (0..items.len()).filter(|index| mask >> index & 1 == 1);
        indices.map(|index| items[index]).collect()
    };
    let mut subsets: Vec<_> = (1..1 << items.len()).map(select_members).collect();
    subsets.retain(|subset| subset.len() <= max_length);
    subsets.sort_by_key(Vec::len);
    subsets
}

fn list_shortcuts(class: &GridClass, answer: Option<bool>) -> [Defect; 2] {
    [false, true].map(|excludes_one_cell| Defect::Shortcut {
        class: class.clone(),
        answer,
        excludes_one_cell,
    })
}

fn list_shape_shortcuts() -> Vec<Defect> {
    let mut defects = Vec::new();
    for class in &GridClass::SHAPES {
        for answer in [Some(false), Some(true), None] {
            defects.extend(list_shortcuts(class, answer));
        }
    }
    defects
}

fn list_street_shortcuts() -> Vec<Defect> {
    let mut defects = Vec::new();
    for streets in list_subsets(&Street::ALL, 4) {
        let start_class = GridClass::StartIsOneOf(streets.clone());
        defects.extend(list_shortcuts(&start_class, Some(false)));
        let goal_class = GridClass::GoalIsOneOf(streets);
        defects.extend(list_shortcuts(&goal_class, Some(false)));
    }
    defects
}

fn list_search_defects() -> Vec<Defect> {
    let mut defects = vec![
        Defect::UncheckedEntry(Direction::ALL.into()),
        Defect::ChecksOnlyEntryAxis,
        Defect::UncheckedFirstEntry,
        Defect::UncheckedGoalEntry,
        Defect::UncheckedExit,
        Defect::UncheckedStartExit,
        Defect::RequiresOnlyOneOpening,
        Defect::WalksThroughGoal,
        Defect::NoLoopGuard,
        Defect::TreatsLoopAsPath,
        Defect::NoVisitedSet,
        Defect::MarksOnlyStart,
    ];
    for directions in list_subsets(&Direction::ALL, 2) {
        defects.push(Defect::NeverMoves(directions.clone()));
        defects.push(Defect::UncheckedEntry(directions));
    }
    for first_exit in [Right, Down] {
        defects.extend([
            Defect::TriesOneExit(first_exit),
            Defect::SingleStartDirection(first_exit),
            Defect::NeverBacktracks { first_exit },
        ]);
        for end in [WalkEnd::Edge, WalkEnd::Mismatch] {
            defects.push(Defect::StopsAfterFirstWalk { first_exit, end });
        }
    }
    for street in [Street::RightDown, Street::LeftUp] {
        let to_defect = |first_side| Defect::ExclusiveSides { street, first_side };
        defects.extend(street.exits().map(to_defect));
    }
    let goal_tests = [
        GoalTest::LastRow,
        GoalTest::LastColumn,
        GoalTest::LastRowOrColumn,
        GoalTest::GoalOrItsNeighbour,
        GoalTest::UpperRightCell,
        GoalTest::LowerLeftCell,
        GoalTest::Offset(0, 1),
        GoalTest::Offset(1, 0),
        GoalTest::Offset(1, 1),
    ];
    defects.extend(goal_tests.map(Defect::WrongGoal));
    defects
}

fn list_table_defects() -> Vec<Defect> {
    let mut defects = Vec::new();
    let mut side_sets = list_subsets(&Direction::ALL, 4);
    side_sets.push(Vec::new());
    for lookup in [Lookup::Both, Lookup::Leaving, Lookup::Entering] {
        for (index, street) in Street::ALL.into_iter().enumerate() {
            // Sort the sets by their number of wrong sides. If the observations do not determine a
            // side, the set with fewer wrong sides is then reported.
            side_sets.sort_by_key(|sides| {
                let is_wrong = |side: &&Direction| sides.contains(side) != street.opens(**side);
                Direction::ALL.iter().filter(is_wrong).count()
            });
            for sides in side_sets.iter().filter(|sides| **sides != street.exits()) {
                defects.push(Defect::WrongSides {
                    street,
                    sides: sides.clone(),
                    lookup,
                });
            }
            for &other_street in &Street::ALL[index + 1..] {
                defects.push(Defect::SwappedStreets([street, other_street], lookup));
            }
        }
        for side in Direction::ALL {
            let sources = Direction::ALL.into_iter().filter(|&source| source != side);
            defects.extend(sources.map(|source| Defect::CopiedSide {
                side,
                source,
                lookup,
            }));
        }
        defects.extend([1, -1].map(|offset| Defect::ShiftedTable { offset, lookup }));
    }
    defects
}

fn list_edge_defects() -> Vec<Defect> {
    let mut defects = Vec::new();
    for sides in list_subsets(&Direction::ALL, 4) {
        let mut behaviours = vec![
            EdgeBehaviour::Crashes,
            EdgeBehaviour::ReturnsTrue,
            EdgeBehaviour::WrapsAround,
        ];
        if sides.iter().all(|side| matches!(side, Left | Right)) {
            behaviours.push(EdgeBehaviour::ChangesRow);
        }
        if sides.iter().all(|side| matches!(side, Left | Up)) {
            behaviours.push(EdgeBehaviour::UsesNegativeIndex);
        }
        for behaviour in behaviours {
            defects.push(Defect::WrongEdge(sides.clone(), behaviour));
        }
    }
    for sides in list_subsets(&Direction::ALL, 2) {
        defects.extend(BorderMove::ALL.map(|kind| Defect::BlockedBorder(sides.clone(), kind)));
    }
    defects
}

/// Lists the defects whose parameter maps each direction to a direction. Each mapping is a
/// permutation, or differs from the identity in one element.
fn list_direction_defects() -> Vec<Defect> {
    let mut defects = Vec::new();
    // Each base-4 digit of `digits` selects one element of the mapping.
    for digits in 0..4_usize.pow(4) {
        let mapping = [0, 2, 4, 6].map(|shift| Direction::ALL[digits >> shift & 3]);
        let is_permutation = Direction::ALL.iter().all(|side| mapping.contains(side));
        let is_wrong = |direction: &&Direction| mapping[**direction as usize] != **direction;
        let wrong_count = Direction::ALL.iter().filter(is_wrong).count();
        if is_permutation {
            defects.push(Defect::OneSidePerStreet { order: mapping });
        }
        if wrong_count == 1 || wrong_count > 1 && is_permutation {
            defects.push(Defect::WrongEntrySides(mapping.map(Direction::opposite)));
            defects.push(Defect::WrongMoves(mapping));
        }
    }
    defects
}

fn list_pair_defects() -> Vec<Defect> {
    let mut defects = Vec::new();
    for street in Street::ALL {
        for direction in Direction::ALL {
            for to in Street::ALL {
                defects.extend([false, true].map(|is_symmetric| Defect::WrongPair {
                    from: street,
                    direction,
                    to,
                    is_symmetric,
                }));
            }
            let Some(correct_exit) = street.turn(direction) else {
                continue;
            };
            for exit in Direction::ALL {
                if exit != correct_exit {
                    defects.push(Defect::WrongTurn {
                        street,
                        direction,
                        exit,
                    });
                }
            }
        }
    }
    defects
}
