//! Seeded grids, and the encoded requests that carry them.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use bytes::Bytes;
use prost::Message;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::Grid;
use streetgrid::wire::pb;

use super::{cases, oracle};

/// The seed of all benchmark grids. It differs in each run unless the variable `SEED` is set, so
/// that no code can be tuned to one set of grids.
pub static SEED: LazyLock<u64> = LazyLock::new(|| {
    let seed = match std::env::var("SEED") {
        Ok(seed) => seed.parse().expect("SEED must be a number"),
        Err(_) => UNIX_EPOCH.elapsed().unwrap().as_secs() % 1_000_000,
    };
    eprintln!("seed {seed}");
    seed
});

const WINDING: Option<PathPattern> = Some(PathPattern::Winding { percent: 100 });
const ALL_PATTERNS: &[Option<PathPattern>] = &[
    Some(PathPattern::RowSweep),
    Some(PathPattern::ColumnSweep),
    WINDING,
    None,
];

/// Describes a set of grids.
#[derive(Clone)]
pub struct GridSpec {
    row_counts: RangeInclusive<usize>,
    column_counts: RangeInclusive<usize>,
    /// The path patterns, each of which is used for an equal share of the grids. `None` stands for
    /// a grid of random streets.
    patterns: &'static [Option<PathPattern>],
    grid_count: usize,
}

// `LARGE` and `SMALL` each contain too much data for the CPU cache to hold or for the branch
// predictor to learn.
pub const LARGE: GridSpec = GridSpec {
    row_counts: 240..=300,
    column_counts: 240..=300,
    patterns: ALL_PATTERNS,
    grid_count: 256,
};
pub const SMALL: GridSpec = GridSpec {
    row_counts: 6..=14,
    column_counts: 6..=14,
    patterns: ALL_PATTERNS,
    grid_count: 32_768,
};

impl GridSpec {
    pub fn with_size(row_count: usize, column_count: usize, grid_count: usize) -> Self {
        Self {
            row_counts: row_count..=row_count,
            column_counts: column_count..=column_count,
            patterns: ALL_PATTERNS,
            grid_count,
        }
    }

    pub fn only_winding(self) -> Self {
        Self {
            patterns: &[WINDING],
            ..self
        }
    }

    /// Returns the grids in random order, each with its answer from the independent union-find
    /// solver.
    pub fn generate(&self) -> Vec<(Grid, bool)> {
        let mut generator = GridGenerator::new(*SEED);
        let mut grids = Vec::new();
        let patterns = self.patterns.iter().cycle().take(self.grid_count);
        for (index, &pattern) in patterns.enumerate() {
            let [row_count, column_count] = [&self.row_counts, &self.column_counts]
                .map(|range| generator.random_in_range(*range.start(), *range.end()));
            let grid = match pattern {
                Some(pattern) => generator
                    .generate_with_path(row_count, column_count, pattern)
                    .grid(),
                None => generator.generate_random(row_count, column_count),
            };
            let has_path = oracle::has_path(&grid);
            grids.push((grid, has_path));
            grids.swap(index, generator.random_in_range(0, index));
        }
        grids
    }
}

/// The way in which a request encodes its grids.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Rows,
    Packed,
    Text,
    /// Text with a space after each comma and a line for each row.
    SpacedText,
    /// Like `Rows`, but the last cell of the grid is 7, which makes the grid invalid.
    Invalid,
    /// The concatenated cells of all grids, as `ValidateBlocks` takes them.
    Blocks,
}

impl Form {
    fn build_case(self, grid: &Grid) -> pb::TestCase {
        match self {
            Self::Rows => cases::to_rows_case(grid),
            Self::Packed | Self::Blocks => grid.into(),
            Self::Text => cases::text_case(&grid.to_string()),
            Self::SpacedText => {
                cases::text_case(&grid.to_string().replace(',', ", ").replace("], ", "],\n "))
            }
            Self::Invalid => {
                let mut case = cases::to_rows_case(grid);
                if let Some(pb::test_case::Input::Grid(grid)) = &mut case.input {
                    *grid.rows.last_mut().unwrap().cells.last_mut().unwrap() = 7;
                }
                case
            }
        }
    }
}

/// An encoded request, and the verdicts that it must receive.
pub struct Request {
    /// The encoded message. For [`Form::Blocks`] it is a request for `ValidateBlocks`. For any
    /// other form, the same bytes are a valid request for `Validate`, `ValidateBatch` and
    /// `ValidateStream`.
    pub bytes: Bytes,
    /// The expected verdicts, in which only the id and the outcome are set.
    pub verdicts: Vec<pb::Verdict>,
    /// The usual encoding of the correct response. A response with exactly these bytes is accepted
    /// without being decoded.
    expected_response: Vec<u8>,
}

impl Request {
    pub fn encode_all(
        grids: &[(Grid, bool)],
        form: Form,
        grids_per_message: usize,
        detail: pb::Detail,
    ) -> Vec<Self> {
        let chunks = grids.chunks(grids_per_message).enumerate();
        chunks
            .map(|(index, grids)| Self::encode(grids, index * grids_per_message, form, detail))
            .collect()
    }

    fn encode(grids: &[(Grid, bool)], first_index: usize, form: Form, detail: pb::Detail) -> Self {
        let mut request = cases::stream_request(Vec::new());
        let mut response = pb::ValidateStreamResponse::default();
        for (index, (grid, has_path)) in (first_index..).zip(grids) {
            let id = format!("case-{index}");
            let outcome = match form {
                Form::Invalid => pb::Outcome::InvalidGrid,
                _ => cases::to_outcome(*has_path),
            };
            request
                .cases
                .push(cases::with_id(&id, form.build_case(grid)));
            response.verdicts.push(pb::Verdict {
                id,
                outcome: outcome.into(),
                ..Default::default()
            });
        }
        if form == Form::Blocks {
            return Self::encode_blocks(grids, response.verdicts);
        }
        if detail != pb::Detail::Unspecified {
            request.options.get_or_insert_default().set_detail(detail);
        }
        Self {
            bytes: request.encode_to_vec().into(),
            expected_response: response.encode_to_vec(),
            verdicts: response.verdicts,
        }
    }

    fn encode_blocks(grids: &[(Grid, bool)], verdicts: Vec<pb::Verdict>) -> Self {
        let mut request = pb::ValidateBlocksRequest::default();
        for (grid, _) in grids {
            request.cells.extend(grid.rows().flatten());
            request.row_counts.push(grid.row_count() as i32);
            request.column_counts.push(grid.column_count() as i32);
        }
        let response = pb::ValidateBlocksResponse {
            outcomes: verdicts
                .iter()
                .map(|verdict| verdict.outcome as u8)
                .collect(),
            ..Default::default()
        };
        Self {
            bytes: request.encode_to_vec().into(),
            expected_response: response.encode_to_vec(),
            verdicts,
        }
    }

    /// Checks `response` and returns the number of its verdicts. Panics if any verdict is wrong.
    pub fn check_response(&self, response: Bytes) -> usize {
        if response != self.expected_response {
            let actual = pb::ValidateStreamResponse::decode(response)
                .unwrap()
                .verdicts;
            assert_eq!(actual.len(), self.verdicts.len());
            for (actual, expected) in actual.iter().zip(&self.verdicts) {
                assert_eq!(
                    (&actual.id, actual.outcome),
                    (&expected.id, expected.outcome)
                );
            }
        }
        self.verdicts.len()
    }
}
