//! The reasons why a test set or a file of answers cannot give a score.

use crate::puzzle::GridError;

/// A defect in the test set or in the answers that prevents scoring, because any score could be too
/// high or too low.
///
/// Control characters are escaped in any text that comes from the input.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoScore {
    /// The test set is empty.
    #[error("no score: the test set contains no case")]
    NoCases,
    /// A numbered set has missing or repeated cases.
    #[error("no score: {0}")]
    IncompleteSet(IncompleteSet),
    /// A test case has no valid grid.
    #[error("no score: {case}: {error}")]
    InvalidGrid {
        /// The case's location and id.
        case: String,
        /// What is wrong with the grid.
        error: GridError,
    },
    /// The server rejected a valid grid, for example because of its size limit.
    #[error("no score: the server rejected {case}: {error}")]
    RejectedGrid {
        /// The case's location and id.
        case: String,
        /// The server's reason.
        error: GridError,
    },
    /// All test cases have the same expected answer.
    #[error(
        "no score: every case has the answer {answer}, so a constant answer would pass; \
         at least one case with each answer is required"
    )]
    SingleAnswer {
        /// The expected answer of every case.
        answer: bool,
    },
    /// The answer file has no answer that can be read.
    #[error(
        "no score: the file contains no answers; expected true or false on each line, \
         JSON records with an id and an answer, or CSV with the header id,answer"
    )]
    NoAnswers,
    /// The answer file ends inside a list or an answer.
    #[error("no score: the answer file is truncated")]
    TruncatedAnswers,
    /// Only some answers have an id.
    #[error(
        "no score: {count} of the answers are malformed or have no id, and the others have one; \
         the first is on line {first_line}"
    )]
    AnswersWithoutId {
        /// The number of answers without an id.
        count: usize,
        /// The line of the first such answer.
        first_line: u32,
    },
    /// The answers have no ids, and their number differs from the number of test cases.
    #[error(
        "no score: there are {answer_count} answers for {case_count} cases, \
         so they cannot be matched by position{}",
        malformed_line.map_or_else(String::new, |line| format!("; line {line} is neither true nor false"))
    )]
    WrongAnswerCount {
        /// The number of answers.
        answer_count: usize,
        /// The number of test cases.
        case_count: usize,
        /// The line of the first answer that is neither true nor false.
        malformed_line: Option<u32>,
    },
    /// An answer has an id that no test case has.
    #[error("no score: the id \"{id:.80}\" is not in the test set{}", format_line(*line))]
    UnknownId {
        /// The id of the answer.
        id: String,
        /// The line of the answer, if it is from a file.
        line: Option<u32>,
    },
    /// Several answers have the same id.
    #[error("no score: the id \"{id:.80}\" is answered twice{}", format_line(*line))]
    RepeatedId {
        /// The id of the answers.
        id: String,
        /// The line of the second answer, if it is from a file.
        line: Option<u32>,
    },
}

fn format_line(line: Option<u32>) -> String {
    line.map_or_else(String::new, |line| format!(" (line {line})"))
}

/// A mismatch between the ids of a numbered set and the cases that were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IncompleteSet {
    /// The number of cases is not a multiple of the declared size.
    #[error(
        "incomplete test set: the ids declare {set_size} cases, but {case_count} were read; \
         to use a subset, renumber it with `streetgrid convert`"
    )]
    WrongCount {
        /// The size that the ids declare.
        set_size: u64,
        /// The number of cases that were read.
        case_count: u64,
    },
    /// The case count is correct, but some test numbers are missing and others are repeated.
    #[error(
        "incomplete test set: the ids declare {set_size} cases, but some are missing and others \
         repeated; to use a subset, renumber it with `streetgrid convert`"
    )]
    WrongNumbers {
        /// The size that the ids declare.
        set_size: u64,
    },
}
