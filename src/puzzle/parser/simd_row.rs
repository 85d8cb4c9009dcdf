//! A SIMD parser for rows of single digits with a uniform separator.
//!
//! Nearly all real rows have this form. The caller must parse any other row itself. The parser
//! XORs 64 bytes of text with the text of a row of zeros, which leaves only the cell values:
//!
//! ```text
//! text        4 , _ 1 , _ 6 ]    `_` is a space
//! zero row    0 , _ 0 , _ 0 ,
//! XOR         4 0 0 1 0 0 6 ?    inside the row, a digit must give at most 7 and a separator 0
//! gathered    4 1 6
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::puzzle::GridBuilder;

const VECTOR_BYTES: usize = 64;

/// A row format in which each cell and its separator occupy `CELL_BYTES` bytes.
pub struct RowFormat<const CELL_BYTES: usize> {
    /// The text of a row of zeros.
    zero_row: [u8; VECTOR_BYTES],
}

impl<const CELL_BYTES: usize> RowFormat<CELL_BYTES> {
    const CELLS_PER_VECTOR: usize = VECTOR_BYTES / CELL_BYTES;

    /// The largest accepted XOR result at each byte: 7 for a digit and 0 for a separator. The
    /// digits 0 and 7 pass this check, and [`GridBuilder`] rejects them later.
    const MAX_XOR_VALUES: [u8; VECTOR_BYTES] = {
        let mut cell = [0; CELL_BYTES];
        cell[0] = 7;
        repeat_pattern(&cell)
    };

    /// The shuffle indices that move the digits to the start of a vector and omit the separators.
    const DIGIT_INDICES: [u8; VECTOR_BYTES] = {
        let mut indices = [0; VECTOR_BYTES];
        let mut cell_index = 0;
        while cell_index < Self::CELLS_PER_VECTOR {
            indices[cell_index] = (cell_index * CELL_BYTES) as u8;
            cell_index += 1;
        }
        indices
    };

    /// Creates a format from the text of a zero cell and its separator, such as `b"0, "`.
    pub const fn new(zero_cell: &[u8; CELL_BYTES]) -> Self {
        Self {
            zero_row: repeat_pattern(zero_cell),
        }
    }

    /// Pushes up to `max_row_count` lines of `text` as rows, and returns the number of bytes consumed.
    ///
    /// Parsing stops before the first line that does not match this format, or whose length or
    /// trailing whitespace differs from that of the first line.
    pub fn push_lines(
        &self,
        text: &[u8],
        max_row_count: usize,
        builder: &mut GridBuilder,
    ) -> usize {
        let Some(newline_index) = memchr::memchr(b'\n', text) else {
            return 0;
        };
        let row_bytes = text[..newline_index].trim_ascii_end().len();
        let mut remaining = text;
        dispatch!(Level::new(), simd => for _ in 0..max_row_count {
            let has_same_terminator = remaining
                .get(row_bytes..=newline_index)
                .is_some_and(|terminator| terminator.iter().eq(&text[row_bytes..=newline_index]));
            if !(has_same_terminator && self.try_push_cells(simd, remaining, row_bytes, builder)) {
                break;
            }
            builder.end_row();
            remaining = &remaining[newline_index + 1..];
        });
        text.len() - remaining.len()
    }

    /// Pushes the cells in `text[..row_bytes]` and returns true. If those bytes do not match this
    /// format or exceed the builder's size limit, pushes nothing and returns false.
    #[inline(always)]
    pub(super) fn try_push_cells<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        row_bytes: usize,
        builder: &mut GridBuilder,
    ) -> bool {
        let cell_count = row_bytes / CELL_BYTES + 1;
        let ends_with_digit = row_bytes % CELL_BYTES == 1;
        let Some(cells) = builder
            .reserve_row_cells(cell_count)
            .filter(|_| ends_with_digit)
        else {
            return false;
        };
        let start_index = cells.len();
        let mut text_offset = 0;
        let mut invalid_mask = 0;
        while text_offset < row_bytes {
            let values = load_padded(simd, &text[text_offset..])
                ^ u8x64::load_array_ref(simd, &self.zero_row);
            // The mask selects the bytes of this vector that belong to the row.
            let row_mask = u64::MAX >> VECTOR_BYTES.saturating_sub(row_bytes - text_offset);
            let is_too_large = values.simd_gt(u8x64::load_array(simd, Self::MAX_XOR_VALUES));
            invalid_mask |= is_too_large.to_bitmask() & row_mask;
            let digits = values.swizzle_dyn(u8x64::load_array(simd, Self::DIGIT_INDICES));
            cells.extend_from_slice(&digits.as_array()[..Self::CELLS_PER_VECTOR]);
            text_offset += Self::CELLS_PER_VECTOR * CELL_BYTES;
        }
        let is_valid = invalid_mask == 0;
        builder.commit_row_cells(start_index, if is_valid { cell_count } else { 0 });
        is_valid
    }
}

/// Loads the first 64 bytes of `text`, padded with zeros if it is shorter.
#[inline(always)]
fn load_padded<S: Simd>(simd: S, text: &[u8]) -> u8x64<S> {
    if let Some(vector) = text.first_chunk() {
        return u8x64::load_array_ref(simd, vector);
    }
    let mut padded = [0; VECTOR_BYTES];
    padded[..text.len()].copy_from_slice(text);
    u8x64::load_array(simd, padded)
}

/// Fills a vector with repetitions of `pattern`.
const fn repeat_pattern(pattern: &[u8]) -> [u8; VECTOR_BYTES] {
    let mut vector = [0; VECTOR_BYTES];
    let mut index = 0;
    while index < VECTOR_BYTES {
        vector[index] = pattern[index % pattern.len()];
        index += 1;
    }
    vector
}

/// Callers fall back to a scalar parser when this parser rejects a row, so only these tests would
/// fail if it rejected valid rows.
#[cfg(test)]
mod tests {
    use super::*;

    const MAX_SIDE: usize = 100;
    const MAX_ROW_COUNT: usize = 3;
    const SEPARATORS: [&str; 2] = [",", ", "];

    fn build_row(width: usize) -> Vec<u8> {
        (1..=6).cycle().take(width).collect()
    }

    fn format_line(row: &[u8], separator: &str) -> Vec<u8> {
        let digits: Vec<String> = row.iter().map(u8::to_string).collect();
        format!("{} \n", digits.join(separator)).into_bytes()
    }

    /// Returns the number of bytes consumed, and the rows that were pushed.
    fn parse_lines(text: &[u8], separator: &str) -> (usize, Vec<Vec<u8>>) {
        let mut builder = GridBuilder::new(MAX_SIDE);
        let consumed_bytes = match separator {
            "," => RowFormat::new(b"0,").push_lines(text, MAX_ROW_COUNT, &mut builder),
            _ => RowFormat::new(b"0, ").push_lines(text, MAX_ROW_COUNT, &mut builder),
        };
        let rows = builder.finish().into_iter().flat_map(|grid| grid.rows());
        (consumed_bytes, rows.map(<[u8]>::to_vec).collect())
    }

    #[test]
    fn parses_up_to_max_row_count_rows_of_any_width() {
        for separator in SEPARATORS {
            for row in (1..=MAX_SIDE).map(build_row) {
                let line = format_line(&row, separator);
                let actual = parse_lines(&line.repeat(MAX_ROW_COUNT + 1), separator);
                let expected = (MAX_ROW_COUNT * line.len(), vec![row; MAX_ROW_COUNT]);
                assert_eq!(actual, expected);
            }
        }
    }

    #[test]
    fn stops_before_a_line_with_an_unexpected_byte_at_any_offset() {
        for separator in SEPARATORS {
            for row in (1..=MAX_SIDE).map(build_row) {
                let line = format_line(&row, separator);
                for offset in 0..line.len() {
                    let mut text = line.repeat(MAX_ROW_COUNT);
                    text[line.len() + offset] = b'8';
                    let expected = (line.len(), vec![row.clone()]);
                    assert_eq!(parse_lines(&text, separator), expected);
                }
            }
        }
    }

    #[test]
    fn consumes_nothing_if_the_row_exceeds_the_size_limit() {
        for separator in SEPARATORS {
            let line = format_line(&build_row(MAX_SIDE + 1), separator);
            assert_eq!(parse_lines(&line, separator), (0, Vec::new()));
        }
    }
}
