//! The depth-first search that simulates a [`Model`]. It visits every cell that the modelled
//! solution can reach.

use super::defect::{Defect, EdgeBehaviour, GoalTest};
use super::model::Model;
use crate::puzzle::{Direction, Grid, Position, Street};

/// The events that occurred in the search through one exit of the start.
#[derive(Clone, Copy, Default)]
pub struct Exploration {
    /// Whether the search moved from the start into another cell.
    pub has_move: bool,
    /// Whether the search moved on from a cell other than the start.
    pub has_second_move: bool,
    pub reaches_goal: bool,
    pub returns_to_start: bool,
    /// Whether a street led off the grid.
    pub meets_edge: bool,
    /// Whether a street led to a cell that the search could not enter.
    pub meets_mismatch: bool,
    pub crashes_at_edge: bool,
    /// Whether a negative index was less than minus the row or column count. A solution crashes on
    /// such an index unless it checks for one.
    pub may_crash: bool,
}

/// A position whose coordinates may be outside the grid.
#[derive(Clone, Copy, PartialEq)]
struct Cell {
    row: isize,
    column: isize,
}

const START: Cell = Cell { row: 0, column: 0 };

impl Cell {
    fn get_neighbour(self, direction: Direction) -> Self {
        let (row_delta, column_delta) = direction.delta();
        Self {
            row: self.row + row_delta,
            column: self.column + column_delta,
        }
    }
}

/// The state of a model's search on one grid.
pub struct Search<'a> {
    model: &'a Model,
    grid: &'a Grid,
    goal: Cell,
    /// For each cell, a bit for each direction in which the current exploration has entered it.
    entry_masks: Vec<u8>,
    /// The cells that the search has entered but not left, each with the direction of its entry.
    stack: Vec<(Cell, Direction)>,
    exploration: Exploration,
}

impl<'a> Search<'a> {
    pub fn new(model: &'a Model, grid: &'a Grid) -> Self {
        let goal = Cell {
            row: grid.goal().row.cast_signed(),
            column: grid.goal().column.cast_signed(),
        };
        Self {
            model,
            grid,
            goal,
            // A cell has four pairs of coordinates, because its row and its column can each also be
            // reached through a negative index.
            entry_masks: vec![0; 4 * grid.cell_count()],
            stack: Vec::new(),
            exploration: Exploration::default(),
        }
    }

    pub fn is_start_the_goal(&self) -> bool {
        self.is_goal(START)
    }

    /// Visits every cell that can be reached through `exit` of the start.
    pub fn explore(&mut self, exit: Direction) -> Exploration {
        self.try_move(START, exit, false);
        self.exploration.has_move = !self.stack.is_empty();
        while let Some((cell, direction)) = self.stack.pop() {
            let previous_length = self.stack.len();
            self.leave_cell(cell, direction);
            self.exploration.has_second_move |= self.stack.len() > previous_length;
            if self.is_goal(cell) {
                let is_missed = self.stack.len() > previous_length
                    && self.model.has_defect(&Defect::WalksThroughGoal);
                self.exploration.reaches_goal |= !is_missed;
            }
        }
        if self.exploration.has_move {
            self.entry_masks.fill(0);
        }
        std::mem::take(&mut self.exploration)
    }

    /// Tries each move from `cell`, which was entered by a move in `direction`.
    fn leave_cell(&mut self, cell: Cell, direction: Direction) {
        let mut skipped_side = Some(direction.opposite());
        for defect in &self.model.defects {
            match **defect {
                Defect::WrongTurn {
                    street,
                    direction: entry,
                    exit,
                } if entry == direction && street == self.get_street(cell) => {
                    return self.try_move(cell, exit, true);
                }
                // With `WrongMoves`, the entry side need not lead back to the previous cell, so it
                // is tried too.
                Defect::WrongMoves(_) => skipped_side = None,
                _ => {}
            }
        }
        for side in Direction::ALL {
            if Some(side) != skipped_side {
                self.try_move(cell, side, false);
            }
        }
    }

    /// Moves from `cell` through `side` if the solution would. If `is_forced`, the street of `cell`
    /// need not open on `side`.
    fn try_move(&mut self, cell: Cell, side: Direction, is_forced: bool) {
        let model = self.model;
        let connections = &model.connections;
        let street = self.get_street(cell);
        let is_start = cell == START;
        let is_forced = is_forced || is_start && model.has_defect(&Defect::UncheckedStartExit);
        let can_leave = is_forced || connections.can_leave(street, side);

        let Some(target) = self.find_target(cell, side, can_leave) else {
            return;
        };
        let next_street = self.get_street(target);
        let skips_entry_check = is_start && model.has_defect(&Defect::UncheckedFirstEntry)
            || target == self.goal && model.has_defect(&Defect::UncheckedGoalEntry);
        let is_connected = connections.can_move(street, side, next_street)
            || is_forced && connections.can_enter(next_street, side)
            || can_leave && skips_entry_check;
        if !is_connected {
            self.exploration.meets_mismatch |= can_leave;
        } else if !self.is_move_blocked(cell, side, target) {
            self.enter_cell(target, side);
        }
    }

    fn enter_cell(&mut self, cell: Cell, direction: Direction) {
        if cell == START {
            self.exploration.returns_to_start = true;
            return;
        }
        let row_index = cell.row + self.goal.row + 1;
        let column_index = cell.column + self.goal.column + 1;
        let index = row_index * 2 * (self.goal.column + 1) + column_index;
        let entry_mask = &mut self.entry_masks[index.cast_unsigned()];
        let direction_bit = 1 << direction as u8;
        if *entry_mask & direction_bit == 0 {
            *entry_mask |= direction_bit;
            self.stack.push((cell, direction));
        }
    }

    /// Returns the cell that the solution reads as the neighbour of `cell` on `side`, or `None` if
    /// it reads none.
    fn find_target(&mut self, cell: Cell, side: Direction, can_leave: bool) -> Option<Cell> {
        let mut direction = side;
        for defect in &self.model.defects {
            if let Defect::WrongMoves(moves) = defect {
                direction = moves[side as usize];
            }
        }
        let target = cell.get_neighbour(direction);
        if self.is_in_grid(target) {
            return Some(target);
        }
        if !can_leave {
            return None;
        }
        self.exploration.meets_edge = true;
        self.cross_edge(target)
    }

    /// Applies the solution's edge behaviour to `target`, which is outside the grid. Returns the
    /// cell at which the search continues, if there is one.
    fn cross_edge(&mut self, target: Cell) -> Option<Cell> {
        let Cell { row, column } = target;
        let row_count = self.goal.row + 1;
        let column_count = self.goal.column + 1;
        let edge = match target {
            _ if column >= column_count => Direction::Right,
            _ if row >= row_count => Direction::Down,
            _ if column < 0 => Direction::Left,
            _ => Direction::Up,
        };
        let behaviour = self.model.defects.iter().find_map(|defect| match defect {
            Defect::WrongEdge(sides, behaviour) if sides.contains(&edge) => Some(*behaviour),
            _ => None,
        })?;
        match behaviour {
            EdgeBehaviour::Crashes => self.exploration.crashes_at_edge = true,
            EdgeBehaviour::ReturnsTrue => self.exploration.reaches_goal = true,
            EdgeBehaviour::WrapsAround => {
                return Some(Cell {
                    row: row.rem_euclid(row_count),
                    column: column.rem_euclid(column_count),
                });
            }
            EdgeBehaviour::ChangesRow => {
                let cell = Cell {
                    row: row + column.div_euclid(column_count),
                    column: column.rem_euclid(column_count),
                };
                return self.is_in_grid(cell).then_some(cell);
            }
            EdgeBehaviour::UsesNegativeIndex if row >= -row_count && column >= -column_count => {
                return Some(target);
            }
            EdgeBehaviour::UsesNegativeIndex => self.exploration.may_crash = true,
        }
        None
    }

    /// Returns whether a defect prevents the move between two connected cells through `side`.
    fn is_move_blocked(&self, from: Cell, side: Direction, to: Cell) -> bool {
        self.model.defects.iter().any(|defect| match **defect {
            Defect::BlockedBorder(ref borders, kind) => borders.iter().any(|&border| {
                kind.matches(
                    self.is_in_border(from, border),
                    self.is_in_border(to, border),
                )
            }),
            Defect::ExclusiveSides { street, first_side } => {
                let is_ignored = |cell: Cell, side: Direction| {
                    let neighbour = cell.get_neighbour(first_side);
                    side != first_side
                        && self.get_street(cell) == street
                        && self.is_in_grid(neighbour)
                        && self.model.connections.can_move(
                            street,
                            first_side,
                            self.get_street(neighbour),
                        )
                };
                is_ignored(from, side) || is_ignored(to, side.opposite())
            }
            Defect::OneSidePerStreet { order } => {
                let mut earlier_sides = order.iter().take_while(|&&other| other != side);
                earlier_sides.any(|&other| {
                    self.model
                        .connections
                        .can_leave(self.get_street(from), other)
                        && (from != START || !self.is_in_grid(from.get_neighbour(other)))
                })
            }
            _ => false,
        })
    }

    fn is_in_border(&self, cell: Cell, side: Direction) -> bool {
        match side {
            Direction::Right => cell.column == self.goal.column,
            Direction::Down => cell.row == self.goal.row,
            Direction::Left => cell.column == 0,
            Direction::Up => cell.row == 0,
        }
    }

    fn is_goal(&self, cell: Cell) -> bool {
        let row_distance = self.goal.row - cell.row;
        let column_distance = self.goal.column - cell.column;
        let wrong_test = self.model.defects.iter().find_map(|defect| match defect {
            Defect::WrongGoal(test) => Some(*test),
            _ => None,
        });
        match wrong_test {
            None => cell == self.goal,
            Some(GoalTest::LastRow) => row_distance == 0,
            Some(GoalTest::LastColumn) => column_distance == 0,
            Some(GoalTest::LastRowOrColumn) => row_distance == 0 || column_distance == 0,
            Some(GoalTest::GoalOrItsNeighbour) => row_distance + column_distance <= 1,
            Some(GoalTest::UpperRightCell) => cell.row == 0 && column_distance == 0,
            Some(GoalTest::LowerLeftCell) => row_distance == 0 && cell.column == 0,
            Some(GoalTest::Offset(rows, columns)) => {
                row_distance == rows && column_distance == columns
            }
        }
    }

    fn is_in_grid(&self, cell: Cell) -> bool {
        (0..=self.goal.row).contains(&cell.row) && (0..=self.goal.column).contains(&cell.column)
    }

    /// Returns the street of `cell`. A negative coordinate counts from the end.
    fn get_street(&self, cell: Cell) -> Street {
        let resolve = |index: isize, last_index: isize| match index {
            0.. => index.cast_unsigned(),
            _ => (index + last_index + 1).cast_unsigned(),
        };
        self.grid.street(Position {
            row: resolve(cell.row, self.goal.row),
            column: resolve(cell.column, self.goal.column),
        })
    }
}
