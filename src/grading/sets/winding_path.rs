//! Generates a random path from the start to the goal that covers a given number of cells.

use super::grid_generator::GridGenerator;
use crate::puzzle::{Direction, Position};

#[derive(Clone, Copy, PartialEq, Eq)]
enum CellState {
    Free,
    /// The goal or a border cell. No detour may use it.
    Reserved,
    /// A cell of the path, with the direction in which the path leaves it.
    OnPath(Direction),
}

/// The cells of a grid in row-major order. A border of reserved cells surrounds them, so that
/// finding a cell's neighbour is one addition with no check for an edge.
struct PathMap {
    cells: Vec<CellState>,
    /// The length of a row, including its two border cells.
    row_stride: usize,
    goal: Position,
}

impl PathMap {
    fn new(row_count: usize, column_count: usize) -> Self {
        let row_stride = column_count + 2;
        let goal = Position {
            row: row_count - 1,
            column: column_count - 1,
        };
        let mut map = Self {
            cells: vec![CellState::Reserved; (row_count + 2) * row_stride],
            row_stride,
            goal,
        };
        for row in 0..row_count {
            let row_start = map.get_index(Position { row, column: 0 });
            map.cells[row_start..][..column_count].fill(CellState::Free);
        }
        let goal_index = map.get_index(goal);
        map.cells[goal_index] = CellState::Reserved;
        map
    }

    fn get_index(&self, cell: Position) -> usize {
        (cell.row + 1) * self.row_stride + cell.column + 1
    }

    fn get_neighbour(&self, index: usize, direction: Direction) -> usize {
        index.wrapping_add_signed(direction.to_offset(self.row_stride))
    }

    /// Returns whether the two cells on `side` of the move `forward` from `origin` are free.
    fn has_room_for_detour(&self, origin: usize, forward: Direction, side: Direction) -> bool {
        let first = self.get_neighbour(origin, side);
        let second = self.get_neighbour(first, forward);
        // `&` instead of `&&` avoids an unpredictable branch.
        (self.cells[first] == CellState::Free) & (self.cells[second] == CellState::Free)
    }

    /// Returns the cells of the path, from the start to the goal. `length` is their number.
    fn list_path_cells(&self, length: usize) -> Vec<Position> {
        let mut path = Vec::with_capacity(length);
        let mut cell = Position::START;
        while let CellState::OnPath(exit) = self.cells[self.get_index(cell)] {
            path.push(cell);
            cell = cell
                .neighbour(exit, self.goal)
                .expect("the path stays in the grid");
        }
        path.push(self.goal);
        path
    }
}

/// Generates a random shortest path, and then lengthens it by repeatedly replacing one move with a
/// detour through two free cells. It stops when the path has at least `target_length` cells or no
/// detour is possible.
pub(super) fn generate_winding_path(
    generator: &mut GridGenerator,
    row_count: usize,
    column_count: usize,
    target_length: usize,
) -> Vec<Position> {
    let mut map = PathMap::new(row_count, column_count);
    // The indices of the cells whose outgoing move has not yet been tried for a detour.
    let mut candidates = add_shortest_path(generator, &mut map);
    let mut length = row_count + column_count - 1;
    while length < target_length && !candidates.is_empty() {
        let origin = candidates.swap_remove(generator.random_in_range(0, candidates.len() - 1));
        let CellState::OnPath(forward) = map.cells[origin] else {
            unreachable!("every candidate is on the path");
        };
        let quarter_turns = 1 + 2 * generator.random_in_range(0, 1);
        let preferred_side = Direction::ALL[(forward as usize + quarter_turns) % 4];
        let side = if map.has_room_for_detour(origin, forward, preferred_side) {
            preferred_side
        } else if map.has_room_for_detour(origin, forward, preferred_side.opposite()) {
            preferred_side.opposite()
        } else {
            continue;
        };
        let mut index = origin;
        for exit in [side, forward, side.opposite()] {
            map.cells[index] = CellState::OnPath(exit);
            candidates.push(index);
            index = map.get_neighbour(index, exit);
        }
        length += 2;
    }
    map.list_path_cells(length)
}

/// Adds a path of random moves down and right, and returns the indices of its cells before the goal.
fn add_shortest_path(generator: &mut GridGenerator, map: &mut PathMap) -> Vec<usize> {
    let mut indices = Vec::new();
    let mut cell = Position::START;
    while cell != map.goal {
        let index = map.get_index(cell);
        let rows_to_goal = map.goal.row - cell.row;
        let columns_to_goal = map.goal.column - cell.column;
        if generator.random_in_range(1, rows_to_goal + columns_to_goal) <= rows_to_goal {
            map.cells[index] = CellState::OnPath(Direction::Down);
            cell.row += 1;
        } else {
            map.cells[index] = CellState::OnPath(Direction::Right);
            cell.column += 1;
        }
        indices.push(index);
    }
    indices
}
