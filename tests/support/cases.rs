//! Builds a `TestCase` with each form of grid, and the requests that carry cases.

use streetgrid::puzzle::Grid;
use streetgrid::wire::pb::{self, test_case::Input};

pub fn rows_case(rows: &[&[i32]]) -> pb::TestCase {
    let rows = rows.iter().map(|row| pb::Row {
        cells: row.to_vec(),
    });
    build_case(Input::Grid(pb::Grid {
        rows: rows.collect(),
    }))
}

pub fn packed_case(column_count: i32, cells: &[u8]) -> pb::TestCase {
    build_case(Input::Packed(pb::PackedGrid {
        column_count,
        cells: cells.to_vec(),
    }))
}

pub fn text_case(text: &str) -> pb::TestCase {
    build_case(Input::Text(text.to_owned()))
}

/// Converts `grid` to a case whose input is a list of rows.
pub fn to_rows_case(grid: &Grid) -> pb::TestCase {
    let rows = grid.rows().map(|row| pb::Row {
        cells: row.iter().map(|&cell| cell.into()).collect(),
    });
    build_case(Input::Grid(pb::Grid {
        rows: rows.collect(),
    }))
}

pub fn with_id(id: impl ToString, case: pb::TestCase) -> pb::TestCase {
    let id = id.to_string();
    pb::TestCase { id, ..case }
}

/// Converts `has_path` to an outcome. It does not use the library's conversion, so that tests can
/// detect a bug there.
pub fn to_outcome(has_path: bool) -> pb::Outcome {
    if has_path {
        pb::Outcome::Path
    } else {
        pb::Outcome::NoPath
    }
}

pub fn unary_request(case: pb::TestCase) -> pb::ValidateRequest {
    pb::ValidateRequest {
        test_case: Some(case),
        options: None,
    }
}

pub fn batch_request(cases: Vec<pb::TestCase>) -> pb::ValidateBatchRequest {
    pb::ValidateBatchRequest {
        cases,
        options: None,
    }
}

pub fn stream_request(cases: Vec<pb::TestCase>) -> pb::ValidateStreamRequest {
    pb::ValidateStreamRequest {
        cases,
        options: None,
    }
}

fn build_case(input: Input) -> pb::TestCase {
    pb::TestCase {
        input: Some(input),
        ..Default::default()
    }
}
