//! The error type for invalid grids.

use super::Position;

/// The reason why a case is invalid. If the case has several errors, this describes the first.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct GridError {
    /// The kind of error.
    pub reason: Reason,
    /// A human-readable description of the cause and location. Its wording may change.
    pub message: String,
    /// The cell at which the error occurs, if it concerns one cell.
    pub position: Option<Position>,
}

/// The kinds of [`GridError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The grid has no cells.
    Empty,
    /// The rows differ in length.
    Ragged,
    /// A cell is not in `1..=6`.
    UnknownStreet,
    /// The number of rows or columns exceeds the limit.
    TooLarge,
    /// The text is not a grid literal.
    Syntax,
    /// The case's id exceeds the length limit of the gRPC API.
    IdTooLong,
}

impl Reason {
    /// Returns the name used in JSON reports, which is the protobuf enum value in lower case.
    pub fn key(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Ragged => "ragged",
            Self::UnknownStreet => "unknown_street",
            Self::TooLarge => "too_large",
            Self::Syntax => "syntax",
            Self::IdTooLong => "id_too_long",
        }
    }
}

impl GridError {
    /// Creates an error that has no position.
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self {
            reason,
            message: message.into(),
            position: None,
        }
    }

    /// Sets the cell at which the error occurs.
    pub fn with_position(self, position: Position) -> Self {
        Self {
            position: Some(position),
            ..self
        }
    }
}
