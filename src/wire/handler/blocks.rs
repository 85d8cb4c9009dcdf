//! Handles `ValidateBlocks`, whose request has the cells of many grids in one byte string, and
//! whose response has one outcome byte for each grid.

use std::iter;

use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};
use tonic::Status;

use super::field_reader::{FieldReader, decode_int32};
use super::make_case_limit_error;
use super::verdict_writer::VerdictWriter;
use crate::wire::pb;

/// The maximum number of entries in `ValidateBlocksResponse.errors`.
pub(super) const MAX_REPORTED_ERRORS: usize = 100;

// Field numbers from the proto.
const REQUEST_CELLS: u32 = 1;
const REQUEST_ROW_COUNTS: u32 = 2;
const REQUEST_COLUMN_COUNTS: u32 = 3;
const RESPONSE_OUTCOMES: u32 = 1;

/// A `ValidateBlocksRequest` that borrows its cells.
#[derive(Default)]
struct RawRequest<'a> {
    cells: &'a [u8],
    row_counts: Vec<usize>,
    column_counts: Vec<usize>,
}

/// One grid of a request.
struct Block<'a> {
    cells: &'a [u8],
    column_count: usize,
}

/// Validates the grids of an encoded `ValidateBlocksRequest` in `chunk_count` parallel chunks, and
/// appends the encoded response to `writer`.
pub(super) fn handle_request(
    request: &[u8],
    max_cases: usize,
    chunk_count: usize,
    writer: &mut VerdictWriter,
) -> Result<(), Status> {
    let blocks = RawRequest::decode(request, max_cases)?.split_blocks(max_cases)?;
    if !blocks.is_empty() {
        let output = &mut writer.encoded;
        encode_key(RESPONSE_OUTCOMES, WireType::LengthDelimited, output);
        encode_varint(blocks.len() as u64, output);
    }
    let chunk_errors = writer.add_in_parallel(&blocks, chunk_count, add_outcomes);
    let errors = chunk_errors.into_iter().flatten().take(MAX_REPORTED_ERRORS);
    let remaining_fields = pb::ValidateBlocksResponse {
        outcomes: Vec::new(),
        errors: errors.collect(),
    };
    remaining_fields
        .encode(&mut writer.encoded)
        .expect("a Vec has unlimited capacity");
    Ok(())
}

/// Appends an outcome byte for each block. Returns up to [`MAX_REPORTED_ERRORS`] errors, each with
/// its grid's index in the request; `first_index` is the index of `blocks[0]`.
fn add_outcomes(
    writer: &mut VerdictWriter,
    first_index: usize,
    blocks: &[Block<'_>],
) -> Vec<(i32, pb::GridError)> {
    let mut errors = Vec::new();
    for (index, block) in (first_index as i32..).zip(blocks) {
        if let Err(error) = writer.add_outcome_byte(block.column_count, block.cells)
            && errors.len() < MAX_REPORTED_ERRORS
        {
            errors.push((index, error.into()));
        }
    }
    errors
}

impl<'a> RawRequest<'a> {
    fn decode(message: &'a [u8], max_cases: usize) -> Result<Self, Status> {
        let mut request = Self::default();
        let mut reader = FieldReader::new(message);
        while let Some(field_number) = reader.next_field()? {
            match field_number {
                REQUEST_CELLS => request.cells = reader.read_bytes()?,
                REQUEST_ROW_COUNTS => read_sides(&mut reader, &mut request.row_counts, max_cases)?,
                REQUEST_COLUMN_COUNTS => {
                    read_sides(&mut reader, &mut request.column_counts, max_cases)?;
                }
                _ => reader.skip()?,
            }
        }
        Ok(request)
    }

    /// Splits `cells` into one block for each grid. Fails if the shapes do not match the length of
    /// `cells`, or if there are more than `max_cases` grids.
    fn split_blocks(&self, max_cases: usize) -> Result<Vec<Block<'a>>, Status> {
        let grids_per_shape = self.count_grids_per_shape()?;
        if grids_per_shape > max_cases {
            return Err(make_case_limit_error(grids_per_shape, max_cases));
        }
        let mut blocks = Vec::with_capacity(grids_per_shape * self.row_counts.len());
        let mut remaining = self.cells;
        for (&row_count, &column_count) in iter::zip(&self.row_counts, &self.column_counts) {
            for _ in 0..grids_per_shape {
                let cells = remaining
                    .split_off(..row_count * column_count)
                    .ok_or_else(|| self.make_length_error())?;
                blocks.push(Block {
                    cells,
                    column_count,
                });
            }
        }
        if !remaining.is_empty() {
            return Err(self.make_length_error());
        }
        Ok(blocks)
    }

    /// Returns the number of grids that each shape (a row count and a column count) describes. If
    /// the request has only one shape, it applies to every grid. Otherwise each shape describes one
    /// grid.
    fn count_grids_per_shape(&self) -> Result<usize, Status> {
        match (&self.row_counts[..], &self.column_counts[..]) {
            (&[row_count], &[column_count]) if row_count * column_count > 0 => {
                Ok(self.cells.len() / (row_count * column_count))
            }
            (row_counts, column_counts) if row_counts.len() == column_counts.len() => Ok(1),
            (row_counts, column_counts) => Err(Status::invalid_argument(format!(
                "row_counts has {} entries, but column_counts has {}",
                row_counts.len(),
                column_counts.len()
            ))),
        }
    }

    fn make_length_error(&self) -> Status {
        let actual = self.cells.len();
        let expected: u128 = iter::zip(&self.row_counts, &self.column_counts)
            .map(|(&row_count, &column_count)| row_count as u128 * column_count as u128)
            .sum();
        let formula = if self.row_counts.len() == 1 {
            "a multiple of row_counts[0] * column_counts[0]"
        } else {
            "the sum of row_counts[i] * column_counts[i]"
        };
        Status::invalid_argument(format!(
            "`cells` has {actual} bytes; expected {formula} = {expected}"
        ))
    }
}

/// Reads one occurrence of `row_counts` or `column_counts`, in packed or unpacked encoding, and
/// appends its values to `sides`.
fn read_sides(
    reader: &mut FieldReader<'_>,
    sides: &mut Vec<usize>,
    max_cases: usize,
) -> Result<(), Status> {
    if !reader.is_length_delimited() {
        return push_side(reader.read_int32()?, sides, max_cases);
    }
    let mut packed = reader.read_bytes()?;
    while !packed.is_empty() {
        push_side(decode_int32(&mut packed)?, sides, max_cases)?;
    }
    Ok(())
}

#[inline]
fn push_side(side: i32, sides: &mut Vec<usize>, max_cases: usize) -> Result<(), Status> {
    let side = usize::try_from(side).map_err(|_| {
        Status::invalid_argument(format!(
            "a row or column count is {side}; it must not be negative"
        ))
    })?;
    if sides.len() == max_cases {
        let case_count = format_args!("more than {max_cases}");
        return Err(make_case_limit_error(case_count, max_cases));
    }
    sides.push(side);
    Ok(())
}
