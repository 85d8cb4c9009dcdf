//! The moves between adjacent streets that a solution with given defects allows.

use super::defect::{Defect, Lookup};
use crate::puzzle::{Direction, Street};

/// A value for each side of a cell, indexed by `Direction as usize`.
type BySide<T> = [T; 4];
/// A value for each street, indexed by street number. Index 0 is unused.
type ByStreet<T> = [T; 7];

/// Lookup tables of the moves that a solution with a given set of defects allows.
pub struct Connections {
    /// Whether the solution tries to leave a street through a side.
    can_leave: ByStreet<BySide<bool>>,
    /// Whether the solution enters a street by a move in a direction.
    can_enter: ByStreet<BySide<bool>>,
    /// Whether the solution moves from a street, through a side, into another street.
    can_move: ByStreet<BySide<ByStreet<bool>>>,
}

impl Connections {
    pub fn new(defects: &[&Defect]) -> Self {
        let mut connections = Self {
            can_leave: build_street_table(defects, Lookup::Leaving),
            can_enter: Default::default(),
            can_move: Default::default(),
        };
        let entry_table = build_street_table(defects, Lookup::Entering);
        for street in Street::ALL {
            let open_sides = entry_table[street as usize];
            connections.can_enter[street as usize] =
                Direction::ALL.map(|direction| accepts_entry(defects, open_sides, direction));
        }
        for from in Street::ALL {
            for side in Direction::ALL {
                for to in Street::ALL {
                    connections.can_move[from as usize][side as usize][to as usize] =
                        connections.allows_move(defects, from, side, to);
                }
            }
        }
        connections
    }

    pub fn can_leave(&self, street: Street, side: Direction) -> bool {
        self.can_leave[street as usize][side as usize]
    }

    pub fn can_enter(&self, street: Street, direction: Direction) -> bool {
        self.can_enter[street as usize][direction as usize]
    }

    pub fn can_move(&self, from: Street, side: Direction, to: Street) -> bool {
        self.can_move[from as usize][side as usize][to as usize]
    }

    fn allows_move(&self, defects: &[&Defect], from: Street, side: Direction, to: Street) -> bool {
        let mut is_allowed = self.can_leave(from, side) && self.can_enter(to, side);
        for defect in defects {
            match **defect {
                Defect::RequiresOnlyOneOpening => {
                    is_allowed = self.can_leave(from, side) || self.can_enter(to, side);
                }
                Defect::WrongPair {
                    from: first,
                    direction,
                    to: second,
                    is_symmetric,
                } => {
                    let pair = (first, direction, second);
                    let is_reverse = is_symmetric && pair == (to, side.opposite(), from);
                    if pair == (from, side, to) || is_reverse {
                        is_allowed = !from.connects_to(to, side);
                    }
                }
                _ => {}
            }
        }
        is_allowed
    }
}

/// Returns the open sides of each street as a solution with `defects` sees them in lookups for
/// `purpose`.
fn build_street_table(defects: &[&Defect], purpose: Lookup) -> ByStreet<BySide<bool>> {
    let applies = |lookup: &Lookup| lookup.includes(purpose);
    let get_open_sides = |street: Street| Direction::ALL.map(|side| street.opens(side));
    let mut table: ByStreet<BySide<bool>> = Default::default();
    for street in Street::ALL {
        let mut open_sides = get_open_sides(street);
        for defect in defects {
            open_sides = match defect {
                Defect::WrongSides {
                    street: wrong_street,
                    sides,
                    lookup,
                } if *wrong_street == street && applies(lookup) => {
                    Direction::ALL.map(|side| sides.contains(&side))
                }
                Defect::SwappedStreets([first, other] | [other, first], lookup)
                    if *first == street && applies(lookup) =>
                {
                    get_open_sides(*other)
                }
                Defect::ShiftedTable { offset, lookup } if applies(lookup) => {
                    shift_street(street, *offset).map_or([false; 4], get_open_sides)
                }
                _ => open_sides,
            };
        }
        table[street as usize] = Direction::ALL.map(|side| {
            find_side_override(defects, purpose, street, side).unwrap_or(open_sides[side as usize])
        });
    }
    table
}

/// Returns whether `side` of `street` counts as open, if one of `defects` overrides that side for
/// all streets. Returns `None` if none does.
fn find_side_override(
    defects: &[&Defect],
    purpose: Lookup,
    street: Street,
    side: Direction,
) -> Option<bool> {
    let overrides = defects.iter().filter_map(|defect| match **defect {
        Defect::UncheckedExit if purpose == Lookup::Leaving => Some(true),
        Defect::NeverMoves(ref directions)
            if purpose == Lookup::Leaving && directions.contains(&side) =>
        {
            Some(false)
        }
        Defect::CopiedSide {
            side: wrong_side,
            source,
            lookup,
        } if wrong_side == side && lookup.includes(purpose) => Some(street.opens(source)),
        _ => None,
    });
    // If the overrides disagree, the side is closed, because `false < true`.
    overrides.min()
}

/// Returns the street whose number is that of `street` plus `offset`, if there is one.
pub fn shift_street(street: Street, offset: isize) -> Option<Street> {
    let index = (street as usize - 1).checked_add_signed(offset)?;
    Street::ALL.get(index).copied()
}

/// Returns whether a move in `direction` may enter a street that has `open_sides`.
fn accepts_entry(defects: &[&Defect], open_sides: BySide<bool>, direction: Direction) -> bool {
    let is_open = |side: Direction| open_sides[side as usize];
    let wrong_result = defects.iter().find_map(|defect| match defect {
        Defect::WrongEntrySides(sides) if sides[direction as usize] != direction.opposite() => {
            Some(is_open(sides[direction as usize]))
        }
        Defect::UncheckedEntry(directions) if directions.contains(&direction) => Some(true),
        Defect::ChecksOnlyEntryAxis => Some(is_open(direction) || is_open(direction.opposite())),
        _ => None,
    });
    wrong_result.unwrap_or(is_open(direction.opposite()))
}
