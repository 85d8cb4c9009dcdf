//! Turns encoded validation requests into encoded responses, with no I/O.

mod blocks;
mod field_reader;
mod request;
mod verdict_writer;

use std::ops::Range;

use tonic::Status;

pub use field_reader::{DecodeError, count_field};
pub use verdict_writer::{CaseCounts, explain_case};

use self::field_reader::{compute_item_size, for_each_item};
use self::request::{RawCase, RequestSummary};
use self::verdict_writer::{VerdictWriter, compute_chunk_count};
use super::methods::ValidationMethod;
use super::pb;

/// An upper bound on the encoded size of a verdict, excluding its id and moves.
const MAX_VERDICT_OVERHEAD_BYTES: usize = 224;

/// The limits that apply to each message.
#[derive(Clone, Copy, Debug)]
pub struct MessageLimits {
    pub max_side: usize,
    pub max_cases: usize,
    pub max_response_bytes: usize,
}

/// Encoded response messages, in order.
pub struct Responses {
    buffer: Vec<u8>,
    ranges: Vec<Range<usize>>,
    pub counts: CaseCounts,
}

impl Responses {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.ranges.iter().map(|range| &self.buffer[range.clone()])
    }
}

/// Handles a sequence of requests to one method, and walks the grids of all of them together.
pub struct RequestHandler {
    method: ValidationMethod,
    limits: MessageLimits,
    /// Whether to split a large request among the threads of the current rayon pool.
    allow_parallel: bool,
    writer: VerdictWriter,
    /// The range of each response in `writer.encoded`.
    response_ranges: Vec<Range<usize>>,
}

impl RequestHandler {
    pub fn new(method: ValidationMethod, limits: MessageLimits, allow_parallel: bool) -> Self {
        Self {
            method,
            limits,
            allow_parallel,
            writer: VerdictWriter::new(limits.max_side),
            response_ranges: Vec::new(),
        }
    }

    /// Handles one encoded request and adds its responses. On an error, it adds no response.
    pub fn handle_request(&mut self, request: &[u8]) -> Result<(), Status> {
        let start = self.writer.encoded.len();
        let response_count = self.response_ranges.len();
        let checkpoint = self.writer.create_checkpoint();
        let result = self
            .add_verdicts(request)
            .and_then(|()| self.split_responses(start));
        if result.is_err() {
            self.response_ranges.truncate(response_count);
            self.writer.roll_back(checkpoint);
        }
        result
    }

    /// Completes the queued walks, and returns the responses to every request that succeeded.
    pub fn finish(self) -> Responses {
        let verdicts = self.writer.finish();
        Responses {
            buffer: verdicts.bytes,
            ranges: self.response_ranges,
            counts: verdicts.counts,
        }
    }

    fn add_verdicts(&mut self, request: &[u8]) -> Result<(), Status> {
        let max_cases = self.limits.max_cases;
        let chunk_count = if self.allow_parallel {
            compute_chunk_count(request.len())
        } else {
            1
        };
        if self.method == ValidationMethod::ValidateBlocks {
            return blocks::handle_request(request, max_cases, chunk_count, &mut self.writer);
        }

        let summary = RequestSummary::read(request, usize::MAX)?;
        let detail = parse_detail(summary.options)?;
        let max_side = resolve_max_side(summary.options, self.limits.max_side)?;
        let writer = &mut self.writer;
        writer.builder.reset_with_max_side(max_side);

        if self.method == ValidationMethod::Validate {
            let case = RawCase::decode_singular(request, &mut writer.builder)?;
            writer.add_full_verdict(&case, detail);
        } else if summary.case_count > max_cases {
            return Err(make_case_limit_error(summary.case_count, max_cases));
        } else if chunk_count > 1 {
            add_cases_in_parallel(writer, request, chunk_count, detail)?;
        } else {
            for_each_item(request, |case| writer.add_encoded_case(case, detail))?;
        }
        Ok(())
    }

    /// Divides the bytes of `writer.encoded` from offset `start` into as few responses as the size
    /// limit allows. `ValidateBatch` and `ValidateBlocks` return exactly one response for each
    /// request, so they fail if it exceeds the limit.
    fn split_responses(&mut self, mut start: usize) -> Result<(), Status> {
        let encoded = &self.writer.encoded;
        let limit = self.limits.max_response_bytes;
        let total_size = encoded.len() - start;
        match self.method {
            ValidationMethod::ValidateBatch => {
                check_response_size(total_size, limit, "use ValidateStream")?;
            }
            ValidationMethod::ValidateBlocks => {
                check_response_size(total_size, limit, "send fewer grids in a message")?;
            }
            _ if total_size <= limit => {}
            _ => {
                let mut end = start;
                for_each_item(&encoded[start..], |verdict| {
                    let size = compute_item_size(verdict.len());
                    check_response_size(size, limit, "ask for less detail")?;
                    if end - start + size > limit {
                        self.response_ranges.push(start..end);
                        start = end;
                    }
                    end += size;
                    Ok::<_, Status>(())
                })?;
            }
        }
        self.response_ranges.push(start..encoded.len());
        Ok(())
    }
}

/// Returns an upper bound on the size of the responses to `request`, without decoding its cases.
pub fn estimate_response_bytes(
    method: ValidationMethod,
    request: &[u8],
    max_cases: usize,
) -> usize {
    if method == ValidationMethod::ValidateBlocks {
        // Each grid takes at least one byte of the request, and one byte of the response.
        let grid_count = request.len().min(max_cases);
        let error_count = grid_count.min(blocks::MAX_REPORTED_ERRORS);
        return grid_count + (error_count + 1) * MAX_VERDICT_OVERHEAD_BYTES;
    }
    let Ok(summary) = RequestSummary::read(request, max_cases) else {
        return 0;
    };
    let case_count = summary.case_count.max(1);
    // A verdict copies its id from the request, and has at most one move for each cell. If the
    // request has too many cases, `summary` is incomplete and may lack the options.
    let may_have_moves = summary.options.detail() == pb::Detail::Moves || case_count > max_cases;
    let copied_bytes = if may_have_moves {
        request.len()
    } else {
        request.len().min(case_count * request::MAX_ID_BYTES)
    };
    copied_bytes + case_count * MAX_VERDICT_OVERHEAD_BYTES
}

fn add_cases_in_parallel(
    writer: &mut VerdictWriter,
    request: &[u8],
    chunk_count: usize,
    detail: pb::Detail,
) -> Result<(), DecodeError> {
    let mut cases = Vec::new();
    for_each_item(request, |case| {
        cases.push(case);
        Ok::<_, DecodeError>(())
    })?;
    let results = writer.add_in_parallel(&cases, chunk_count, |writer, _, cases| {
        cases
            .iter()
            .try_for_each(|case| writer.add_encoded_case(case, detail))
    });
    results.into_iter().collect()
}

fn parse_detail(options: pb::Options) -> Result<pb::Detail, Status> {
    let detail = options.detail;
    detail.try_into().map_err(|_| {
        Status::invalid_argument(format!("options.detail is {detail}; it must be 0, 1 or 2"))
    })
}

/// Returns the smaller of the request's `max_side` and the server's. A requested value of 0 means
/// the server's.
fn resolve_max_side(options: pb::Options, server_max_side: usize) -> Result<usize, Status> {
    let max_side = options.max_side;
    match usize::try_from(max_side) {
        Ok(0) => Ok(server_max_side),
        Ok(requested) => Ok(requested.min(server_max_side)),
        Err(_) => Err(Status::invalid_argument(format!(
            "options.max_side is {max_side}; it must not be negative"
        ))),
    }
}

/// Fails with `RESOURCE_EXHAUSTED` if `size` exceeds `limit`. The error message ends with `advice`.
pub fn check_response_size(size: usize, limit: usize, advice: &str) -> Result<(), Status> {
    if size > limit {
        return Err(Status::resource_exhausted(format!(
            "the response needs {size} bytes; the limit is {limit}: {advice}"
        )));
    }
    Ok(())
}

pub fn make_case_limit_error(case_count: impl std::fmt::Display, limit: usize) -> Status {
    Status::resource_exhausted(format!(
        "the message has {case_count} cases; the limit is {limit}"
    ))
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::wire::pb::test_case::Input;

    const LIMITS: MessageLimits = MessageLimits {
        max_side: 300,
        max_cases: 1000,
        max_response_bytes: usize::MAX,
    };

    fn assert_estimate_is_upper_bound(method: ValidationMethod, request: impl Message) {
        let request = request.encode_to_vec();
        let mut handler = RequestHandler::new(method, LIMITS, false);
        handler.handle_request(&request).unwrap();
        let actual: usize = handler.finish().iter().map(<[u8]>::len).sum();
        let estimate = estimate_response_bytes(method, &request, LIMITS.max_cases);
        assert!(actual <= estimate, "{actual} > {estimate}");
    }

    #[test]
    fn estimate_bounds_the_largest_verdicts() {
        let long_row = format!("[{:?}]", [1; 300]);
        let long_number = format!("[[{}]]", "9".repeat(5000));
        let long_word = format!("[[\"{}\"]]", "€".repeat(5000));
        let literals = [&long_row, &long_number, &long_word, "[[4,3],[6,1]]", "["];
        let inputs = literals.map(|literal| Some(Input::Text(literal.to_owned())));
        for input in inputs.into_iter().chain([None]) {
            for detail in [pb::Detail::Walks, pb::Detail::Moves] {
                for id_length in [0, 256, 257] {
                    let case = pb::TestCase {
                        id: "x".repeat(id_length),
                        input: input.clone(),
                        expected: Some(true),
                    };
                    let request = pb::ValidateStreamRequest {
                        cases: vec![case; 10],
                        options: Some(pb::Options {
                            detail: detail.into(),
                            max_side: 0,
                        }),
                    };
                    assert_estimate_is_upper_bound(ValidationMethod::ValidateStream, request);
                }
            }
        }
    }

    #[test]
    fn estimate_bounds_blocks_of_invalid_grids() {
        let request = pb::ValidateBlocksRequest {
            cells: vec![255; 1000],
            row_counts: vec![1],
            column_counts: vec![1],
        };
        assert_estimate_is_upper_bound(ValidationMethod::ValidateBlocks, request);
    }
}
