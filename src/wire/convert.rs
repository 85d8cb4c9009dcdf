//! Conversions between the types of [`puzzle`](crate::puzzle) and the protobuf messages.

use super::pb;
use crate::puzzle::{Direction, Grid, GridError, Position, Reason, Walk, WalkEnd};

/// Creates a case in the `packed` form, which is the smallest and fastest.
impl From<&Grid> for pb::TestCase {
    fn from(grid: &Grid) -> Self {
        let mut cells = Vec::with_capacity(grid.cell_count());
        for row in grid.rows() {
            cells.extend_from_slice(row);
        }
        let packed = pb::PackedGrid {
            column_count: saturate_to_i32(grid.column_count()),
            cells,
        };
        Self {
            input: Some(pb::test_case::Input::Packed(packed)),
            ..Self::default()
        }
    }
}

/// Converts `true` to `Path`, and `false` to `NoPath`.
impl From<bool> for pb::Outcome {
    fn from(has_path: bool) -> Self {
        if has_path { Self::Path } else { Self::NoPath }
    }
}

impl From<Walk> for pb::Walk {
    fn from(walk: Walk) -> Self {
        let end = match walk.end {
            WalkEnd::Goal => pb::WalkEnd::Goal,
            WalkEnd::Edge => pb::WalkEnd::Edge,
            WalkEnd::Mismatch => pb::WalkEnd::Mismatch,
            WalkEnd::Loop => pb::WalkEnd::Loop,
        };
        Self {
            first_exit: pb::Direction::from(walk.first_exit).into(),
            end: end.into(),
            last_cell: Some(walk.last_cell.into()),
            blocked: walk
                .blocked
                .map_or(pb::Direction::Unspecified, Into::into)
                .into(),
            move_count: saturate_to_i32(walk.move_count),
            moves: String::new(),
        }
    }
}

impl From<Direction> for pb::Direction {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Right => Self::Right,
            Direction::Down => Self::Down,
            Direction::Left => Self::Left,
            Direction::Up => Self::Up,
        }
    }
}

impl From<Position> for pb::Position {
    fn from(Position { row, column }: Position) -> Self {
        Self {
            row: saturate_to_i32(row),
            column: saturate_to_i32(column),
        }
    }
}

const REASON_PAIRS: [(Reason, pb::GridErrorReason); 6] = [
    (Reason::Empty, pb::GridErrorReason::Empty),
    (Reason::Ragged, pb::GridErrorReason::Ragged),
    (Reason::UnknownStreet, pb::GridErrorReason::UnknownStreet),
    (Reason::TooLarge, pb::GridErrorReason::TooLarge),
    (Reason::Syntax, pb::GridErrorReason::Syntax),
    (Reason::IdTooLong, pb::GridErrorReason::IdTooLong),
];

impl From<Reason> for pb::GridErrorReason {
    fn from(reason: Reason) -> Self {
        REASON_PAIRS
            .into_iter()
            .find(|&(candidate, _)| candidate == reason)
            .map_or(Self::Unspecified, |(_, wire_reason)| wire_reason)
    }
}

impl From<GridError> for pb::GridError {
    fn from(error: GridError) -> Self {
        Self {
            reason: pb::GridErrorReason::from(error.reason).into(),
            message: error.message,
            position: error.position.map(Into::into),
        }
    }
}

/// An unknown reason, from a newer server, becomes [`Reason::Syntax`]. The message is kept.
impl From<pb::GridError> for GridError {
    fn from(error: pb::GridError) -> Self {
        let reason = REASON_PAIRS
            .into_iter()
            .find(|&(_, candidate)| candidate == error.reason())
            .map_or(Reason::Syntax, |(reason, _)| reason);
        let position = error.position.map(|position| Position {
            row: position.row.try_into().unwrap_or(0),
            column: position.column.try_into().unwrap_or(0),
        });
        Self {
            reason,
            message: error.message,
            position,
        }
    }
}

fn saturate_to_i32(count: usize) -> i32 {
    i32::try_from(count).unwrap_or(i32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grid_error_survives_a_round_trip() {
        for (reason, _) in REASON_PAIRS {
            let error =
                GridError::new(reason, "message").with_position(Position { row: 2, column: 3 });
            assert_eq!(GridError::from(pb::GridError::from(error.clone())), error);
        }
    }

    #[test]
    fn proto_reason_names_match_json_keys() {
        for (reason, wire_reason) in REASON_PAIRS {
            let expected = format!("GRID_ERROR_REASON_{}", reason.key().to_uppercase());
            assert_eq!(wire_reason.as_str_name(), expected);
        }
    }
}
