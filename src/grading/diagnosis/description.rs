//! The sentence that describes each defect in a hint.

use super::defect::Defect::{self, *};
use super::defect::{EdgeBehaviour, GoalTest, Lookup};
use super::grid_class::GridClass;
use super::phrases::{BOUNDS_ADVICE, format_edges, join_words};
use crate::puzzle::{Direction, Street, WalkEnd};

impl Defect {
    /// Returns a sentence that tells the student what to check in the code.
    pub fn get_advice(&self) -> Option<&'static str> {
        match self {
            Shortcut { class, .. } => class.get_advice(),
            WrongEdge(..) | BlockedBorder(..) => Some(BOUNDS_ADVICE),
            OneSidePerStreet { .. } => Some("Check for a `break` or `return` in that loop."),
            NoLoopGuard | NoVisitedSet | MarksOnlyStart => {
                Some("Check what it does when it reaches a cell a second time.")
            }
            _ => None,
        }
    }

    /// Describes the defect as the rest of a sentence that begins with "Your solution". The
    /// description covers behaviour and not code, because different code can have the same
    /// behaviour.
    pub fn describe(&self) -> String {
        let clause = match self {
            Shortcut {
                class,
                answer,
                excludes_one_cell,
            } => return describe_shortcut(class, *answer, *excludes_one_cell),
            WrongEdge(sides, behaviour) => return describe_edge_behaviour(sides, *behaviour),
            // A crash is also consistent with these three defects, so none claims an endless loop.
            NoLoopGuard => {
                return "gives no answer when it follows a loop back to the start".into();
            }
            MarksOnlyStart => return "gives no answer when it can make two moves from the start but there is no path".into(),
            NoVisitedSet => {
                return "gives no answer when it can leave the start but there is no path".into();
            }
            TreatsLoopAsPath => "a loop back to the start is a path",
            OneSidePerStreet { .. } => {
                "its loop over the two sides of a street ends early: it can pass through each \
                 street in only one direction"
            }
            ExclusiveSides { street, first_side } => &format!(
                "street {street} does not connect through its other side once it connects {first_side}"
            ),
            WrongSides {
                street,
                sides,
                lookup,
            } => {
                let openings = match &sides[..] {
                    [] => "on no side".to_owned(),
                    [side] => format!("only {side}"),
                    _ => join_words(sides, "and"),
                };
                &format!(
                    "street {street} opens {openings}{}, but that street opens {}",
                    describe_lookup(*lookup),
                    join_words(street.exits(), "and")
                )
            }
            SwappedStreets([first, second], lookup) => &format!(
                "streets {first} and {second} are swapped{}",
                describe_lookup(*lookup)
            ),
            CopiedSide {
                side,
                source,
                lookup,
            } => &format!(
                "the streets that open {side} are {}{}, but they are {}",
                format_streets_that_open(*source),
                describe_lookup(*lookup),
                format_streets_that_open(*side)
            ),
            ShiftedTable { offset, lookup } => &format!(
                "the index into its street table is too {} by one{}",
                if *offset > 0 { "large" } else { "small" },
                describe_lookup(*lookup)
            ),
            WrongPair {
                from,
                direction,
                to,
                is_symmetric,
            } => &format!(
                "it {} move {direction} from street {from} into street {to}{}",
                if from.connects_to(*to, *direction) {
                    "cannot"
                } else {
                    "can"
                },
                if *is_symmetric {
                    ", and likewise in reverse"
                } else {
                    ""
                }
            ),
            WrongTurn {
                street,
                direction,
                exit,
            } => &format!(
                "it continues {exit} after moving {direction} into street {street}, but that street \
                 opens {}",
                join_words(street.exits(), "and")
            ),
            WrongEntrySides(sides) => {
                let elements = list_wrong_elements(sides, Direction::opposite).into_iter();
                let phrases = elements.map(|(direction, side)| {
                    format!(
                        "{side} instead of {} after a move {direction}",
                        direction.opposite()
                    )
                });
                &format!(
                    "it requires the next cell to open {}",
                    join_words(phrases, "and")
                )
            }
            WrongMoves(moves) => {
                let elements = list_wrong_elements(moves, |side| side).into_iter();
                let phrases = elements
                    .map(|(side, direction)| format!("{direction} where a street opens {side}"));
                &format!("it moves {}", join_words(phrases, "and"))
            }
            UncheckedEntry(directions) if directions.len() == 4 => {
                "it does not check that the next cell opens toward the current cell"
            }
            UncheckedEntry(directions) => &format!(
                "it does not check that the next cell opens toward the current cell when it moves {}",
                join_words(directions, "or")
            ),
            ChecksOnlyEntryAxis => {
                "it may enter a cell that opens on the far side, and not toward the current cell"
            }
            UncheckedFirstEntry => "it does not check that the second cell opens toward the start",
            UncheckedGoalEntry => "it does not check that the goal opens toward the previous cell",
            UncheckedExit => "it does not check that the current cell opens toward the next cell",
            UncheckedStartExit => "it leaves the start without checking where that street opens",
            RequiresOnlyOneOpening => {
                "two cells connect when only one of them opens toward the other"
            }
            NeverMoves(directions) => &format!("it never moves {}", join_words(directions, "or")),
            BlockedBorder(sides, kind) => &format!("it never moves {}", kind.describe(sides)),
            WrongGoal(test) => &format!("the goal is {}", describe_goal(*test)),
            WalksThroughGoal => "it does not stop at the goal when the street continues from there",
            SingleStartDirection(direction) => {
                &format!("it can leave the start only by moving {direction}")
            }
            TriesOneExit(direction) => &format!(
                "it leaves a starting street 4 only by moving {direction}, and never tries the other exit"
            ),
            NeverBacktracks { .. } => {
                "it follows the first exit of the start that connects, and never tries the other exit"
            }
            StopsAfterFirstWalk { end, .. } => &format!(
                "it returns false {}, without trying the other exit of the start",
                match end {
                    WalkEnd::Edge => "where a street leads off the grid",
                    _ => "where two streets do not connect",
                }
            ),
        };
        format!("behaves as if {clause}")
    }
}

fn describe_shortcut(class: &GridClass, answer: Option<bool>, excludes_one_cell: bool) -> String {
    let action = match answer {
        Some(answer) => &format!("returns {answer}"),
        None => "crashes",
    };
    let exception = if excludes_one_cell {
        ", unless the grid has one cell"
    } else {
        ""
    };
    format!("{action} whenever {class}{exception}")
}

/// Lists each direction whose element in `mapping` differs from `get_correct_element(direction)`,
/// together with that element.
///
/// If the element for right or down is wrong, left and up are omitted. Such a solution rarely gets
/// far enough to move left or up, so the observations may not determine those two elements.
///
/// If the element for right or down is wrong, left and up are omitted. The solution then rarely
/// reaches a move left or up, so the observations may not determine those elements.
fn list_wrong_elements(
    mapping: &[Direction; 4],
    get_correct_element: fn(Direction) -> Direction,
) -> Vec<(Direction, Direction)> {
    let elements = Direction::ALL.into_iter().zip(*mapping);
    let (forward, backward): (Vec<_>, Vec<_>) = elements
        .filter(|&(direction, element)| element != get_correct_element(direction))
        .partition(|(direction, _)| matches!(direction, Direction::Right | Direction::Down));
    if forward.is_empty() {
        backward
    } else {
        forward
    }
}

fn format_streets_that_open(side: Direction) -> String {
    join_words(
        Street::ALL.iter().filter(|street| street.opens(side)),
        "and",
    )
}

fn describe_lookup(lookup: Lookup) -> &'static str {
    match lookup {
        Lookup::Both => "",
        Lookup::Leaving => " in the lookup for the current cell",
        Lookup::Entering => " in the lookup for the next cell",
    }
}

fn describe_edge_behaviour(sides: &[Direction], behaviour: EdgeBehaviour) -> String {
    let action = match behaviour {
        EdgeBehaviour::Crashes => "crashes",
        EdgeBehaviour::ReturnsTrue => "returns true",
        EdgeBehaviour::WrapsAround => "continues at the opposite edge",
        EdgeBehaviour::ChangesRow => "continues in the adjacent row",
        EdgeBehaviour::UsesNegativeIndex => {
            "continues at the opposite edge, as a negative index does,"
        }
    };
    format!(
        "{action} when it follows a street off {} of the grid",
        format_edges(sides)
    )
}

fn describe_goal(test: GoalTest) -> &'static str {
    match test {
        GoalTest::LastRow => "any cell of the last row",
        GoalTest::LastColumn => "any cell of the last column",
        GoalTest::LastRowOrColumn => "any cell of the last row or the last column",
        GoalTest::GoalOrItsNeighbour => {
            "reached from any cell next to it, whatever the streets are"
        }
        GoalTest::UpperRightCell => "the upper-right cell",
        GoalTest::LowerLeftCell => "the lower-left cell",
        GoalTest::Offset(0, _) => "one column to the left of the lower-right cell",
        GoalTest::Offset(_, 0) => "one row above the lower-right cell",
        GoalTest::Offset(..) => "one row above and one column to the left of the lower-right cell",
    }
}
