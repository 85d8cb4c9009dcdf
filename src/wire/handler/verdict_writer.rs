//! Walks grids, and encodes their verdicts as protobuf.

use std::ops::AddAssign;

use prost::Message;
use rayon::prelude::*;

use super::field_reader::DecodeError;
use super::request::RawCase;
use crate::puzzle::{BatchWalker, Direction, Grid, GridBuilder, GridError};
use crate::wire::pb;

// Each one-byte protobuf key is `field_number << 3 | wire_type`. Wire type 2 is length-delimited,
// and 0 is varint.
const VERDICT_KEY: u8 = 1 << 3 | 2;
const ID_KEY: u8 = 1 << 3 | 2;
const OUTCOME_KEY: u8 = 2 << 3;
const MATCHES_EXPECTED_KEY: u8 = 3 << 3;
/// The size of a key with a one-byte value or length.
const SHORT_FIELD_BYTES: usize = 2;
/// With an id shorter than this, the length of a verdict without walks fits in one byte.
const SHORT_ID_BYTES: usize = 120;

/// A request must be larger than this to be split among threads.
const MIN_PARALLEL_BYTES: usize = 256 << 10;
/// The minimum size of a parallel chunk. The interleaved walker is effective only if a chunk has
/// several large grids.
const MIN_CHUNK_BYTES: usize = 128 << 10;
/// The approximate maximum size of a parallel chunk, which bounds the time for which the chunk
/// occupies a thread.
const MAX_CHUNK_BYTES: usize = 2 << 20;

/// Totals for the metrics.
#[derive(Clone, Copy, Debug, Default)]
pub struct CaseCounts {
    pub path_count: u64,
    pub no_path_count: u64,
    pub invalid_count: u64,
    pub cell_count: u64,
}

impl CaseCounts {
    #[inline]
    fn record_valid_grid(&mut self, has_path: bool) {
        self.path_count += u64::from(has_path);
        self.no_path_count += u64::from(!has_path);
    }
}

impl AddAssign for CaseCounts {
    fn add_assign(&mut self, other: Self) {
        self.path_count += other.path_count;
        self.no_path_count += other.no_path_count;
        self.invalid_count += other.invalid_count;
        self.cell_count += other.cell_count;
    }
}

/// Encodes verdicts, reusing its buffers between cases.
///
/// Most verdicts are written with a placeholder outcome while their grids are queued in the
/// interleaved walker. [`finish`](Self::finish) fills in the placeholders.
pub(super) struct VerdictWriter {
    /// The output: a sequence of encoded `verdicts` fields, which is valid in several response
    /// types because they use the same field number. For `ValidateBlocks`, it holds that method's
    /// responses instead.
    pub encoded: Vec<u8>,
    pub builder: GridBuilder,
    counts: CaseCounts,
    walker: BatchWalker,
    /// One entry for each grid in `walker`. An entry is `None` if the grid's request was rolled
    /// back.
    pending_outcomes: Vec<Option<PendingOutcome>>,
}

/// A placeholder in `encoded` that is waiting for the result of a queued walk.
#[derive(Clone, Copy)]
struct PendingOutcome {
    /// The offset of the placeholder in `encoded`.
    offset: usize,
    expected: Option<bool>,
}

/// The state that [`VerdictWriter::roll_back`] restores if a request fails.
pub(super) struct Checkpoint {
    counts: CaseCounts,
    pending_count: usize,
}

pub(super) struct EncodedVerdicts {
    pub bytes: Vec<u8>,
    pub counts: CaseCounts,
}

impl VerdictWriter {
    pub fn new(max_side: usize) -> Self {
        Self {
            encoded: Vec::with_capacity(256),
            builder: GridBuilder::new(max_side),
            counts: CaseCounts::default(),
            walker: BatchWalker::default(),
            pending_outcomes: Vec::new(),
        }
    }

    /// Decodes the `TestCase` in `message` and appends its verdict. If no detail is requested and
    /// the id is short, the walk is queued and the outcome is a placeholder.
    #[inline]
    pub fn add_encoded_case(
        &mut self,
        message: &[u8],
        detail: pb::Detail,
    ) -> Result<(), DecodeError> {
        let mut case = RawCase::default();
        case.merge(message, &mut self.builder)?;
        if detail != pb::Detail::Unspecified || case.id().len() >= SHORT_ID_BYTES {
            self.add_full_verdict(&case, detail);
            return Ok(());
        }
        match case.build_grid(&mut self.builder) {
            Ok(grid) => {
                self.counts.cell_count += grid.cell_count() as u64;
                self.walker.push(grid);
                self.encode_placeholder_verdict(case.id(), case.expected);
            }
            Err(error) => self.encode_verdict(&build_verdict(&case, Err(error), detail)),
        }
        Ok(())
    }

    /// Walks the grid of `case` immediately and appends its verdict. For a single grid, this is
    /// faster than the interleaved walker. `case` must have been decoded with `self.builder`.
    pub fn add_full_verdict(&mut self, case: &RawCase<'_>, detail: pb::Detail) {
        let grid = case.build_grid(&mut self.builder);
        self.counts.cell_count += grid.as_ref().map_or(0, |grid| grid.cell_count() as u64);
        let verdict = build_verdict(case, grid, detail);
        self.encode_verdict(&verdict);
    }

    /// Adds the single byte that `ValidateBlocks` returns for a grid.
    #[inline]
    pub fn add_outcome_byte(&mut self, column_count: usize, cells: &[u8]) -> Result<(), GridError> {
        let offset = self.encoded.len();
        // `finish` overwrites this byte if the grid is valid.
        self.encoded.push(pb::Outcome::InvalidGrid as u8);
        self.builder.clear();
        self.builder.push_packed(column_count, cells);
        match self.builder.finish() {
            Ok(grid) => self.walker.push(grid),
            Err(error) => {
                self.counts.invalid_count += 1;
                return Err(error);
            }
        }
        self.counts.cell_count += cells.len() as u64;
        self.pending_outcomes.push(Some(PendingOutcome {
            offset,
            expected: None,
        }));
        Ok(())
    }

    /// Splits `items` into `chunk_count` chunks, runs `add_chunk` on them in parallel, and appends
    /// their verdicts in order. `add_chunk` also receives the index of the chunk's first item.
    pub fn add_in_parallel<Item: Sync, Output: Send>(
        &mut self,
        items: &[Item],
        chunk_count: usize,
        add_chunk: impl Fn(&mut Self, usize, &[Item]) -> Output + Sync,
    ) -> Vec<Output> {
        if chunk_count.min(items.len()) <= 1 {
            return vec![add_chunk(self, 0, items)];
        }
        let chunk_size = items.len().div_ceil(chunk_count);
        let max_side = self.builder.max_side();
        let process_chunk = |(chunk_index, items)| {
            let mut writer = Self::new(max_side);
            let output = add_chunk(&mut writer, chunk_index * chunk_size, items);
            (output, writer.finish())
        };
        let chunks = items.par_chunks(chunk_size).enumerate();
        let (outputs, verdicts): (Vec<_>, Vec<_>) = chunks.map(process_chunk).unzip();
        for chunk in verdicts {
            self.encoded.extend(chunk.bytes);
            self.counts += chunk.counts;
        }
        outputs
    }

    pub fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint {
            counts: self.counts,
            pending_count: self.pending_outcomes.len(),
        }
    }

    /// Discards the counts and pending outcomes of the cases added since `checkpoint`. Their bytes
    /// remain in `encoded`, and the caller must exclude them from its responses.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.counts = checkpoint.counts;
        self.pending_outcomes[checkpoint.pending_count..].fill(None);
    }

    /// Completes the queued walks, and writes their outcomes over the placeholders.
    pub fn finish(mut self) -> EncodedVerdicts {
        for (pending, has_path) in self.pending_outcomes.into_iter().zip(self.walker.finish()) {
            let Some(PendingOutcome { offset, expected }) = pending else {
                continue;
            };
            self.counts.record_valid_grid(has_path);
            self.encoded[offset] = pb::Outcome::from(has_path) as u8;
            if let Some(expected) = expected {
                self.encoded[offset + SHORT_FIELD_BYTES] = (expected == has_path).into();
            }
        }
        EncodedVerdicts {
            bytes: self.encoded,
            counts: self.counts,
        }
    }

    /// Appends a verdict whose `outcome` and `matches_expected` values are placeholders, and
    /// records their offset for [`finish`](Self::finish).
    #[inline]
    fn encode_placeholder_verdict(&mut self, id: &str, expected: Option<bool>) {
        let has_id = !id.is_empty();
        let field_count = 1 + usize::from(has_id) + usize::from(expected.is_some());
        let length = field_count * SHORT_FIELD_BYTES + id.len();
        self.encoded.extend_from_slice(&[VERDICT_KEY, length as u8]);
        if has_id {
            self.encoded.extend_from_slice(&[ID_KEY, id.len() as u8]);
            self.encoded.extend_from_slice(id.as_bytes());
        }
        self.encoded.extend_from_slice(&[OUTCOME_KEY, 0]);
        let offset = self.encoded.len() - 1;
        self.pending_outcomes
            .push(Some(PendingOutcome { offset, expected }));
        if expected.is_some() {
            self.encoded.extend_from_slice(&[MATCHES_EXPECTED_KEY, 0]);
        }
    }

    fn encode_verdict(&mut self, verdict: &pb::Verdict) {
        match verdict.outcome() {
            pb::Outcome::InvalidGrid => self.counts.invalid_count += 1,
            outcome => self.counts.record_valid_grid(outcome == pb::Outcome::Path),
        }
        self.encoded.push(VERDICT_KEY);
        verdict
            .encode_length_delimited(&mut self.encoded)
            .expect("a Vec has unlimited capacity");
    }
}

/// Decodes the case in an `ExplainRequest`. Returns its verdict, including the walks, and its grid
/// if the grid is valid.
pub fn explain_case(
    request: &[u8],
    max_side: usize,
) -> Result<(pb::Verdict, Option<Grid>), DecodeError> {
    let mut builder = GridBuilder::new(max_side);
    let case = RawCase::decode_singular(request, &mut builder)?;
    let grid = case.build_grid(&mut builder);
    let verdict = build_verdict(&case, grid.clone(), pb::Detail::Walks);
    Ok((verdict, grid.ok().cloned()))
}

fn build_verdict(
    case: &RawCase<'_>,
    grid: Result<&Grid, GridError>,
    detail: pb::Detail,
) -> pb::Verdict {
    let mut verdict = pb::Verdict {
        id: case.id().to_owned(),
        ..pb::Verdict::default()
    };
    match grid {
        Ok(grid) => {
            let has_path = walk_grid(grid, detail, &mut verdict.walks);
            verdict.matches_expected = case.expected.map(|expected| expected == has_path);
            verdict.set_outcome(has_path.into());
        }
        Err(error) => {
            verdict.error = Some(error.into());
            verdict.set_outcome(pb::Outcome::InvalidGrid);
        }
    }
    verdict
}

/// Returns whether `grid` has a path. If `detail` requests walks or moves, appends them to `walks`.
fn walk_grid(grid: &Grid, detail: pb::Detail, walks: &mut Vec<pb::Walk>) -> bool {
    let mut record_walk = |(walk, moves)| {
        walks.push(pb::Walk {
            moves: String::from_utf8(moves).expect("moves are ASCII letters"),
            ..pb::Walk::from(walk)
        });
        walk
    };
    let append_moves = |moves: &mut Vec<u8>, direction: Direction, move_count| {
        moves.resize(moves.len() + move_count, direction.letter() as u8);
    };
    match detail {
        pb::Detail::Unspecified => grid.has_path(),
        pb::Detail::Walks => {
            grid.has_path_from_walks(grid.walks().map(|walk| record_walk((walk, Vec::new()))))
        }
        pb::Detail::Moves => {
            grid.has_path_from_walks(grid.record_walks(append_moves).map(record_walk))
        }
    }
}

/// Returns the number of parallel chunks for a request of `request_bytes`. The result is 1 if the
/// request is small or the current thread is not in a rayon pool.
pub(super) fn compute_chunk_count(request_bytes: usize) -> usize {
    if request_bytes <= MIN_PARALLEL_BYTES || rayon::current_thread_index().is_none() {
        return 1;
    }
    rayon::current_num_threads().clamp(
        request_bytes / MAX_CHUNK_BYTES,
        request_bytes / MIN_CHUNK_BYTES,
    )
}
