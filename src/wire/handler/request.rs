//! Decodes cases directly into a [`GridBuilder`], with no allocation per case.
//!
//! prost's generated decoder would build a vector for each row, one value at a time, before any
//! limit is checked. This decoder accepts the same input as prost. That includes a singular field
//! that occurs several times, whose occurrences protobuf merges.

use prost::Message;

use super::field_reader::{DecodeError, FieldReader, ITEM_FIELD, decode_int32, for_each_item};
use crate::puzzle::{Grid, GridBuilder, GridError, Reason, literal};
use crate::wire::pb;

pub(super) const MAX_ID_BYTES: usize = 256;

// Field numbers from the proto. Every request type that has cases uses the same numbers.
const REQUEST_OPTIONS: u32 = 2;
const CASE_ID: u32 = 1;
const CASE_GRID: u32 = 2;
const CASE_PACKED: u32 = 3;
const CASE_TEXT: u32 = 4;
const CASE_EXPECTED: u32 = 5;
const PACKED_COLUMN_COUNT: u32 = 1;
const PACKED_CELLS: u32 = 2;
const ROW_CELLS: u32 = 1;

/// The number of bytes that precede the cells of a row whose lengths fit in one byte: the row's key
/// and length, and then the key and length of its `cells` field.
const SHORT_ROW_HEADER_BYTES: usize = 4;

/// The top-level fields of a request.
#[derive(Default)]
pub(super) struct RequestSummary {
    pub options: pb::Options,
    pub case_count: usize,
}

impl RequestSummary {
    /// Reads the options and counts the cases without decoding them. Stops early once `case_count`
    /// exceeds `max_cases`.
    pub fn read(request: &[u8], max_cases: usize) -> Result<Self, DecodeError> {
        let mut summary = Self::default();
        let mut reader = FieldReader::new(request);
        while summary.case_count <= max_cases
            && let Some(field_number) = reader.next_field()?
        {
            match field_number {
                ITEM_FIELD => {
                    reader.read_bytes()?;
                    summary.case_count += 1;
                }
                REQUEST_OPTIONS => summary.options.merge(reader.read_bytes()?)?,
                _ => reader.skip()?,
            }
        }
        Ok(summary)
    }
}

/// A `TestCase` that borrows from its request.
#[derive(Default)]
pub(super) struct RawCase<'a> {
    id: &'a str,
    input: RawInput<'a>,
    pub expected: Option<bool>,
}

/// The `input` oneof of a `TestCase`.
#[derive(Default)]
enum RawInput<'a> {
    #[default]
    Missing,
    /// The `grid` field, whose rows have already been pushed to the `GridBuilder`.
    Rows,
    Packed(RawPackedGrid<'a>),
    Text(&'a str),
}

#[derive(Clone, Copy, Default)]
struct RawPackedGrid<'a> {
    column_count: i32,
    cells: &'a [u8],
}

impl<'a> RawCase<'a> {
    /// Decodes the singular `test_case` field of `request`. If the field occurs several times, the
    /// occurrences are merged.
    pub fn decode_singular(
        request: &'a [u8],
        builder: &mut GridBuilder,
    ) -> Result<Self, DecodeError> {
        let mut case = Self::default();
        for_each_item(request, |message| case.merge(message, builder))?;
        Ok(case)
    }

    /// Merges the encoded `TestCase` in `message` into `self`. The rows of a `grid` field are
    /// pushed directly to `builder`.
    #[inline]
    pub fn merge(
        &mut self,
        message: &'a [u8],
        builder: &mut GridBuilder,
    ) -> Result<(), DecodeError> {
        let mut reader = FieldReader::new(message);
        while let Some(field_number) = reader.next_field()? {
            match field_number {
                CASE_ID => self.id = reader.read_string()?,
                CASE_GRID => {
                    if !matches!(self.input, RawInput::Rows) {
                        builder.clear();
                        self.input = RawInput::Rows;
                    }
                    push_rows(reader.read_bytes()?, builder)?;
                }
                CASE_PACKED => {
                    let mut packed = match self.input {
                        RawInput::Packed(packed) => packed,
                        _ => RawPackedGrid::default(),
                    };
                    packed.merge(reader.read_bytes()?)?;
                    self.input = RawInput::Packed(packed);
                }
                CASE_TEXT => self.input = RawInput::Text(reader.read_string()?),
                CASE_EXPECTED => self.expected = Some(reader.read_bool()?),
                _ => reader.skip()?,
            }
        }
        Ok(())
    }

    /// Returns the id for the case's verdict, truncated to [`MAX_ID_BYTES`].
    pub fn id(&self) -> &'a str {
        &self.id[..self.id.floor_char_boundary(MAX_ID_BYTES)]
    }

    /// Validates the case and returns its grid. `builder` must be the builder that was passed to
    /// [`merge`](Self::merge).
    #[inline]
    pub fn build_grid<'b>(&self, builder: &'b mut GridBuilder) -> Result<&'b Grid, GridError> {
        if self.id.len() > MAX_ID_BYTES {
            let length = self.id.len();
            let message = format!("the id has {length} bytes; the limit is {MAX_ID_BYTES}");
            return Err(GridError::new(Reason::IdTooLong, message));
        }
        match self.input {
            RawInput::Rows => builder.finish(),
            RawInput::Text(text) => literal::parse(text.as_bytes(), builder),
            RawInput::Packed(packed) if packed.column_count < 1 => {
                let column_count = packed.column_count;
                let message = format!("column_count is {column_count}; it must be at least 1");
                Err(GridError::new(Reason::Empty, message))
            }
            RawInput::Packed(packed) => {
                builder.clear();
                builder.push_packed(packed.column_count as usize, packed.cells);
                builder.finish()
            }
            RawInput::Missing => Err(GridError::new(
                Reason::Empty,
                "the case has no grid, packed or text field",
            )),
        }
    }
}

impl<'a> RawPackedGrid<'a> {
    fn merge(&mut self, message: &'a [u8]) -> Result<(), DecodeError> {
        let mut reader = FieldReader::new(message);
        while let Some(field_number) = reader.next_field()? {
            match field_number {
                PACKED_COLUMN_COUNT => self.column_count = reader.read_int32()?,
                PACKED_CELLS => self.cells = reader.read_bytes()?,
                _ => reader.skip()?,
            }
        }
        Ok(())
    }
}

/// Pushes the rows of an encoded `Grid` message to `builder`.
#[inline(always)]
fn push_rows(grid: &[u8], builder: &mut GridBuilder) -> Result<(), DecodeError> {
    if let Some(width) = detect_uniform_short_rows(grid) {
        let stride = SHORT_ROW_HEADER_BYTES + width;
        builder.push_rows(&grid[SHORT_ROW_HEADER_BYTES..], width, stride);
        return Ok(());
    }
    builder.reserve(grid.len());
    for_each_item(grid, |row| push_row(row, builder))
}

/// Returns the column count if the encoded `grid` has a fixed stride: every row has the same
/// four-byte header, and every cell takes one byte. Protobuf libraries encode a valid grid of up to
/// 125 columns this way.
#[inline]
fn detect_uniform_short_rows(grid: &[u8]) -> Option<usize> {
    let header = grid.first_chunk::<SHORT_ROW_HEADER_BYTES>()?;
    // 0x0a is the key of a length-delimited field 1, which both `rows` and `cells` are.
    let &[0x0a, row_length, 0x0a, width @ 1..=125] = header else {
        return None;
    };
    let mut rows = grid.chunks_exact(SHORT_ROW_HEADER_BYTES + usize::from(width));
    let is_uniform = row_length == width + 2
        && rows.remainder().is_empty()
        && rows.all(|row| row.starts_with(header));
    (is_uniform && grid.is_ascii()).then_some(width.into())
}

#[inline(always)]
fn push_row(row: &[u8], builder: &mut GridBuilder) -> Result<(), DecodeError> {
    let mut reader = FieldReader::new(row);
    while let Some(field_number) = reader.next_field()? {
        match field_number {
            ROW_CELLS if reader.is_length_delimited() => {
                push_varints(reader.read_bytes()?, builder)?;
            }
            ROW_CELLS => builder.push_cell(reader.read_int32()?.into()),
            _ => reader.skip()?,
        }
    }
    builder.end_row();
    Ok(())
}

#[inline(always)]
fn push_varints(mut varints: &[u8], builder: &mut GridBuilder) -> Result<(), DecodeError> {
    // A value below 128 is encoded as itself, so a row of such values is copied directly.
    if varints.is_ascii() {
        builder.push_cells(varints);
        return Ok(());
    }
    while !varints.is_empty() {
        builder.push_cell(decode_int32(&mut varints)?.into());
    }
    Ok(())
}
