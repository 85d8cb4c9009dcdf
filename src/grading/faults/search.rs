//! A depth-first search that can simulate each fault that changes which cells are visited.

use super::kind::FaultKind::{self, *};
use super::kind::TableLookup;
use crate::puzzle::{Direction, Grid, Position, Street};

/// A set of sides, with bit `side as u8` set for each member.
type SideMask = u8;

const ALL_SIDES: SideMask = 0b1111;

/// The open sides of each street, indexed by street number.
type StreetTable = [SideMask; 7];

/// A position whose coordinates may be negative under the fault [`NegativeIndex`].
#[derive(Clone, Copy, PartialEq)]
struct SignedPosition {
    row: isize,
    column: isize,
}

const START: SignedPosition = SignedPosition { row: 0, column: 0 };

/// An entry of the search's stack.
#[derive(Clone, Copy)]
struct Move {
    target: SignedPosition,
    direction: Direction,
    is_from_start: bool,
}

struct Search<'a> {
    kind: FaultKind,
    grid: &'a Grid,
    row_count: isize,
    column_count: isize,
    /// The sides through which the faulty solution leaves each street.
    exit_table: StreetTable,
    /// The sides through which the faulty solution enters each street.
    entry_table: StreetTable,
}

/// Returns whether a search with the fault `kind` reaches the goal. `grid` must have more than one
/// cell.
pub(super) fn run_faulty_search(grid: &Grid, kind: FaultKind) -> bool {
    let search = Search {
        kind,
        grid,
        row_count: grid.row_count().cast_signed(),
        column_count: grid.column_count().cast_signed(),
        exit_table: build_street_table(kind, TableLookup::Leaving),
        entry_table: build_street_table(kind, TableLookup::Entering),
    };
    search.run()
}

/// Builds the table of open sides that a solution with the fault `kind` reads for `purpose`.
fn build_street_table(kind: FaultKind, purpose: TableLookup) -> StreetTable {
    let is_open = |street: Street, side: Direction| match kind {
        WrongTableEntry {
            street: wrong_street,
            side: wrong_side,
            lookup,
        } if street == wrong_street && side == wrong_side => {
            let is_inverted = lookup == purpose || lookup == TableLookup::Both;
            street.opens(side) != is_inverted
        }
        SwapsStreets(first, second) if street == first => second.opens(side),
        SwapsStreets(first, second) if street == second => first.opens(side),
        IgnoresEntry if purpose == TableLookup::Entering => true,
        IgnoresExit if purpose == TableLookup::Leaving => true,
        NeverMoves(direction) if purpose == TableLookup::Leaving && side == direction => false,
        _ => street.opens(side),
    };
    let mut table = StreetTable::default();
    for street in Street::ALL {
        for side in Direction::ALL {
            if is_open(street, side) {
                table[street as usize] |= to_mask(side);
            }
        }
    }
    table
}

fn to_mask(side: Direction) -> SideMask {
    1 << side as u8
}

/// Converts `index` to an offset in a sequence of `length` elements. A negative `index` counts from
/// the end, as in Python.
#[inline]
fn resolve_index(index: isize, length: isize) -> usize {
    let resolved = if index < 0 { index + length } else { index };
    resolved.cast_unsigned()
}

impl Search<'_> {
    fn run(&self) -> bool {
        // A solution stores visited cells by their coordinates, so it treats a negative position
        // and the cell that the position refers to as distinct. Under `NegativeIndex`, `is_visited`
        // therefore needs twice the range in each dimension.
        let range_factor = if self.kind == NegativeIndex { 2 } else { 1 };
        let height = range_factor * self.row_count;
        let width = range_factor * self.column_count;
        let to_visited_index = |cell: SignedPosition| {
            resolve_index(cell.row, height) * width.cast_unsigned()
                + resolve_index(cell.column, width)
        };
        let mut is_visited = vec![false; (height * width).cast_unsigned()];
        is_visited[to_visited_index(START)] = true;

        let goal = SignedPosition {
            row: self.row_count - 1,
            column: self.column_count - 1,
        };
        let mut stack = self.list_first_moves();
        while let Some(next_move) = stack.pop() {
            let cell = next_move.target;
            let visited_index = to_visited_index(cell);
            if is_visited[visited_index] {
                continue;
            }
            let street = self.get_street(cell) as usize;
            let entry_side = to_mask(next_move.direction.opposite());
            let can_enter = self.entry_table[street] & entry_side != 0
                || (next_move.is_from_start && self.kind == IgnoresFirstEntry)
                || (cell == goal && self.kind == IgnoresGoalEntry);
            is_visited[visited_index] =
                can_enter || matches!(self.kind, MarksBeforeEntering { .. });
            if !can_enter {
                continue;
            }
            if matches!(self.kind, NeverBacktracks { .. }) {
                stack.clear();
            }
            let previous_length = stack.len();
            self.push_moves(cell, self.exit_table[street] & !entry_side, &mut stack);
            if cell == goal && !self.continues_past_goal(&stack[previous_length..]) {
                return true;
            }
        }
        false
    }

    /// Returns the initial stack. The last move is tried first.
    fn list_first_moves(&self) -> Vec<Move> {
        let exits = match (self.kind, self.get_street(START)) {
            (TriesOneExit(exit), Street::RightDown) => to_mask(exit),
            (IgnoresStartStreet, _) => ALL_SIDES,
            (_, street) => self.exit_table[street as usize],
        };
        let mut stack = Vec::new();
        self.push_moves(START, exits, &mut stack);
        if let NeverBacktracks { first_exit } | MarksBeforeEntering { first_exit } = self.kind
            && first_exit == Direction::Right
        {
            stack.reverse();
        }
        stack
    }

    /// Returns whether the fault [`WalksThroughGoal`] makes the search leave the goal by one of
    /// `moves_from_goal`.
    fn continues_past_goal(&self, moves_from_goal: &[Move]) -> bool {
        let can_enter = |next_move: &Move| {
            self.get_street(next_move.target)
                .opens(next_move.direction.opposite())
        };
        self.kind == WalksThroughGoal && moves_from_goal.iter().any(can_enter)
    }

    /// Pushes a move from `cell` through each side in `exits` that passes the bounds check.
    #[inline]
    fn push_moves(&self, cell: SignedPosition, mut exits: SideMask, stack: &mut Vec<Move>) {
        while exits != 0 {
            // `% 4` does not change the index, but it lets the compiler remove the bounds check.
            let direction = Direction::ALL[exits.trailing_zeros() as usize % 4];
            exits &= exits - 1;
            if let Some(target) = self.find_neighbour(cell, direction) {
                stack.push(Move {
                    target,
                    direction,
                    is_from_start: cell == START,
                });
            }
        }
    }

    /// Returns the cell that the solution moves to from `cell` in `direction`, or `None` if the
    /// solution's bounds check rejects the move.
    #[inline]
    fn find_neighbour(&self, cell: SignedPosition, direction: Direction) -> Option<SignedPosition> {
        let (row_delta, column_delta) = direction.delta();
        let row = cell.row + row_delta;
        let column = cell.column + column_delta;
        let neighbour = SignedPosition { row, column };
        match self.kind {
            _ if self.is_in_grid(neighbour) => Some(neighbour),
            WrapsAround(wrapping) if wrapping == direction => Some(SignedPosition {
                row: row.rem_euclid(self.row_count),
                column: column.rem_euclid(self.column_count),
            }),
            FlatIndex(wrapping) if wrapping == direction => {
                let wrapped = SignedPosition {
                    row: row + column.div_euclid(self.column_count),
                    column: column.rem_euclid(self.column_count),
                };
                self.is_in_grid(wrapped).then_some(wrapped)
            }
            NegativeIndex => {
                let is_valid_index = (-self.row_count..self.row_count).contains(&row)
                    && (-self.column_count..self.column_count).contains(&column);
                is_valid_index.then_some(neighbour)
            }
            _ => None,
        }
    }

    #[inline]
    fn is_in_grid(&self, cell: SignedPosition) -> bool {
        (0..self.row_count).contains(&cell.row) && (0..self.column_count).contains(&cell.column)
    }

    #[inline]
    fn get_street(&self, cell: SignedPosition) -> Street {
        self.grid.street(Position {
            row: resolve_index(cell.row, self.row_count),
            column: resolve_index(cell.column, self.column_count),
        })
    }
}
