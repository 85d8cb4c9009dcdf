//! Encodes a batch of grids once, so that any range of its cases can be sent or resent as a slice
//! of the same buffer.

use bytes::Bytes;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint, key_len};

use crate::puzzle::Grid;

/// `ValidateStreamRequest.cases`
const CASES_FIELD: u32 = 1;
/// `TestCase.packed`
const PACKED_FIELD: u32 = 3;
/// `PackedGrid.column_count`
const COLUMN_COUNT_FIELD: u32 = 1;
/// `PackedGrid.cells`
const CELLS_FIELD: u32 = 2;
/// An upper bound on the size of the keys and lengths that precede a grid's cells.
const MAX_HEADER_BYTES: usize = 24;

/// A sequence of encoded `cases` fields. Any contiguous range of them is a valid
/// `ValidateStreamRequest`.
pub(super) struct EncodedBatch {
    bytes: Bytes,
    /// The offset of each case, followed by the total length.
    offsets: Vec<usize>,
}

impl EncodedBatch {
    pub fn new<'a>(grids: impl Iterator<Item = &'a Grid> + Clone) -> Self {
        let sizes = grids
            .clone()
            .map(|grid| MAX_HEADER_BYTES + grid.cell_count());
        let mut bytes = Vec::with_capacity(sizes.sum());
        let mut offsets = vec![0];
        for grid in grids {
            encode_packed_case(grid, &mut bytes);
            offsets.push(bytes.len());
        }
        Self {
            bytes: bytes.into(),
            offsets,
        }
    }

    pub fn case_count(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Yields the cases that start at `first_index`, as requests of at most `cases_per_message`
    /// cases. A batch without cases yields one empty request, so that an unreachable server is
    /// still reported.
    pub fn split_requests(
        &self,
        first_index: usize,
        cases_per_message: usize,
    ) -> impl Iterator<Item = Bytes> {
        let starts = (first_index..self.case_count().max(1)).step_by(cases_per_message);
        starts.map(move |start| {
            let end = self.case_count().min(start + cases_per_message);
            self.bytes.slice(self.offsets[start]..self.offsets[end])
        })
    }
}

/// Appends a `cases` field with the same bytes that prost would encode for
/// `pb::TestCase::from(grid)`, but without copying the cells into an intermediate message.
fn encode_packed_case(grid: &Grid, output: &mut Vec<u8>) {
    let column_count = grid.column_count() as u64;
    let packed_length = key_len(COLUMN_COUNT_FIELD)
        + encoded_len_varint(column_count)
        + compute_field_length(CELLS_FIELD, grid.cell_count());
    let case_length = compute_field_length(PACKED_FIELD, packed_length);

    encode_field_header(CASES_FIELD, case_length, output);
    encode_field_header(PACKED_FIELD, packed_length, output);
    encode_key(COLUMN_COUNT_FIELD, WireType::Varint, output);
    encode_varint(column_count, output);
    encode_field_header(CELLS_FIELD, grid.cell_count(), output);
    for row in grid.rows() {
        output.extend_from_slice(row);
    }
}

fn compute_field_length(field_number: u32, payload_length: usize) -> usize {
    key_len(field_number) + encoded_len_varint(payload_length as u64) + payload_length
}

fn encode_field_header(field_number: u32, payload_length: usize, output: &mut Vec<u8>) {
    encode_key(field_number, WireType::LengthDelimited, output);
    encode_varint(payload_length as u64, output);
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::wire::pb;

    #[test]
    fn requests_match_the_prost_encoding() {
        let grids = [1, 2, 127, 128, 300].map(|side| {
            let literal = format!("{:?}", vec![vec![4; side]; side]);
            literal.parse::<Grid>().unwrap()
        });
        let expected = grids[1..].chunks(3).map(|grids| {
            let cases = grids.iter().map(Into::into).collect();
            let options = None;
            pb::ValidateStreamRequest { cases, options }.encode_to_vec()
        });
        let batch = EncodedBatch::new(grids.iter());
        assert!(batch.split_requests(1, 3).eq(expected));
    }
}
