//! Decodes the levels and values of one column.

use std::fmt::Display;
use std::io::Write;

use compact_str::{CompactString, ToCompactString};
use parquet::basic::{ConvertedType, LogicalType, Type as PhysicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::record::Field;
use parquet::schema::types::ColumnDescPtr;
use uuid::Uuid;

use super::workarounds::catch_decoder_panic;
use crate::corpus::formats::json::decode_utf8;
use crate::puzzle::literal;

/// The number of rows to request in one read.
///
/// The size of a row is unknown until it has been decoded, so the number starts at 1 and adapts to
/// the size of the previous rows. It is capped, which bounds memory use when large rows follow
/// small ones.
pub struct ReadSize(usize);

impl Default for ReadSize {
    fn default() -> Self {
        Self(1)
    }
}

impl ReadSize {
    const MAX_ROW_COUNT: usize = 32;
    const TARGET_LENGTH: usize = 16 << 10;

    pub fn row_count(&self) -> usize {
        self.0
    }

    /// Sets the size of the next read, given that the last read of `row_count` rows returned as
    /// much data as `length` scalars.
    pub fn update(&mut self, row_count: usize, length: usize) {
        let fitting_row_count = Self::TARGET_LENGTH * row_count / length.max(1);
        self.0 = fitting_row_count.clamp(1, Self::MAX_ROW_COUNT.min(2 * self.0));
    }
}

/// The definition and repetition levels of consecutive rows. An array is empty if its maximum level
/// in the column is 0.
#[derive(Default)]
pub struct Levels {
    pub definition: Vec<i16>,
    pub repetition: Vec<i16>,
}

impl Levels {
    /// Appends the levels of the next `row_count` rows to `self`, and their scalars to `values`.
    pub fn decode_rows<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        row_count: usize,
        values: &mut Vec<T::T>,
    ) -> Result<()> {
        let definition = Some(&mut self.definition);
        let repetition = Some(&mut self.repetition);
        let (decoded_count, ..) =
            catch_decoder_panic(|| reader.read_records(row_count, definition, repetition, values))?;
        if decoded_count < row_count {
            let message = "a column has fewer rows than its row group";
            return Err(ParquetError::General(message.to_owned()));
        }
        Ok(())
    }
}

/// Consecutive rows of one column.
pub(super) struct ColumnData {
    descriptor: ColumnDescPtr,
    pub levels: Levels,
    pub values: Values,
}

/// The scalars that are not null.
pub(super) enum Values {
    Boolean(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    /// Strings and binary values, and the text form of decimals, 16-bit floats and UUIDs.
    Text(TextValues),
}

/// Strings that are copied into one contiguous buffer. A [`ByteArray`] would share the reference
/// count of its page with the reader thread, and contention on that count costs more than the copy.
#[derive(Default)]
pub(super) struct TextValues {
    bytes: Vec<u8>,
    end_offsets: Vec<usize>,
}

impl TextValues {
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.end_offsets[previous]);
        &self.bytes[start..self.end_offsets[index]]
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.end_offsets.push(self.bytes.len());
    }

    fn push_formatted(&mut self, value: impl Display) -> Result<()> {
        write!(self.bytes, "{value}")?;
        self.end_offsets.push(self.bytes.len());
        Ok(())
    }

    fn push_byte_array(&mut self, descriptor: &ColumnDescPtr, value: ByteArray) -> Result<()> {
        if is_encoded_number(descriptor) {
            return self.push_formatted(Field::convert_byte_array(descriptor, value)?);
        }
        if matches!(descriptor.logical_type_ref(), Some(LogicalType::Uuid))
            && let Ok(uuid) = Uuid::from_slice(value.data())
        {
            return self.push_formatted(uuid);
        }
        self.push_bytes(value.data());
        Ok(())
    }
}

/// Returns whether the column has decimals or 16-bit floats, whose physical values must be decoded
/// to get the numbers.
pub fn is_encoded_number(descriptor: &ColumnDescPtr) -> bool {
    descriptor.converted_type() == ConvertedType::DECIMAL
        || matches!(descriptor.logical_type_ref(), Some(LogicalType::Float16))
}

impl ColumnData {
    pub fn with_capacity(descriptor: &ColumnDescPtr, level_count: usize) -> Self {
        let values = match descriptor.physical_type() {
            _ if is_encoded_number(descriptor) => Values::Text(TextValues::default()),
            PhysicalType::BOOLEAN => Values::Boolean(Vec::with_capacity(level_count)),
            PhysicalType::INT32 => Values::Int32(Vec::with_capacity(level_count)),
            PhysicalType::INT64 => Values::Int64(Vec::with_capacity(level_count)),
            PhysicalType::FLOAT => Values::Float(Vec::with_capacity(level_count)),
            PhysicalType::DOUBLE => Values::Double(Vec::with_capacity(level_count)),
            _ => Values::Text(TextValues::default()),
        };
        Self {
            descriptor: descriptor.clone(),
            levels: Levels {
                definition: Vec::with_capacity(level_count),
                repetition: Vec::with_capacity(level_count),
            },
            values,
        }
    }

    /// Appends the next `row_count` rows of `reader`.
    pub fn decode_rows(&mut self, reader: &mut ColumnReader, row_count: usize) -> Result<()> {
        use ColumnReader::*;
        let levels = &mut self.levels;
        let descriptor = &self.descriptor;
        match (reader, &mut self.values) {
            (BoolColumnReader(reader), Values::Boolean(values)) => {
                levels.decode_rows(reader, row_count, values)
            }
            (Int32ColumnReader(reader), Values::Int32(values)) => {
                levels.decode_rows(reader, row_count, values)
            }
            (Int64ColumnReader(reader), Values::Int64(values)) => {
                levels.decode_rows(reader, row_count, values)
            }
            (FloatColumnReader(reader), Values::Float(values)) => {
                levels.decode_rows(reader, row_count, values)
            }
            (DoubleColumnReader(reader), Values::Double(values)) => {
                levels.decode_rows(reader, row_count, values)
            }
            (Int32ColumnReader(reader), Values::Text(text)) => {
                decode_each(reader, row_count, levels, |value| {
                    text.push_formatted(Field::convert_int32(descriptor, value))
                })
            }
            (Int64ColumnReader(reader), Values::Text(text)) => {
                decode_each(reader, row_count, levels, |value| {
                    text.push_formatted(Field::convert_int64(descriptor, value))
                })
            }
            (ByteArrayColumnReader(reader), Values::Text(text)) => {
                decode_each(reader, row_count, levels, |value| {
                    text.push_byte_array(descriptor, value)
                })
            }
            (FixedLenByteArrayColumnReader(reader), Values::Text(text)) => {
                decode_each(reader, row_count, levels, |value| {
                    text.push_byte_array(descriptor, value.into())
                })
            }
            _ => Err(ParquetError::General(format!(
                "column {} has an unsupported type",
                descriptor.path()
            ))),
        }
    }

    /// Returns the number of entries, including nulls and empty lists.
    pub fn level_count(&self) -> usize {
        self.levels.definition.len().max(self.value_count())
    }

    /// Returns the number of scalars that are not null.
    pub fn value_count(&self) -> usize {
        match &self.values {
            Values::Boolean(values) => values.len(),
            Values::Int32(values) => values.len(),
            Values::Int64(values) => values.len(),
            Values::Float(values) => values.len(),
            Values::Double(values) => values.len(),
            Values::Text(text) => text.end_offsets.len(),
        }
    }

    /// Estimates the memory use of the rows, in units of one scalar. Text counts as the number of
    /// scalars that would use the same memory.
    pub fn measure_length(&self) -> usize {
        // A scalar and its levels take about this many times the memory of one byte of text.
        const TEXT_BYTES_PER_SCALAR: usize = 8;
        match &self.values {
            Values::Text(text) => self.level_count() + text.bytes.len() / TEXT_BYTES_PER_SCALAR,
            _ => self.level_count(),
        }
    }

    /// Returns the scalar at `index` as it would be written in JSON, but without quotes.
    #[inline(always)]
    pub fn format_value(&self, index: usize) -> CompactString {
        let is_unsigned = || {
            let converted_type = self.descriptor.converted_type();
            matches!(
                converted_type,
                ConvertedType::UINT_32 | ConvertedType::UINT_64
            )
        };
        match &self.values {
            Values::Boolean(values) => values[index].to_compact_string(),
            Values::Int32(values) if is_unsigned() => {
                values[index].cast_unsigned().to_compact_string()
            }
            Values::Int64(values) if is_unsigned() => {
                values[index].cast_unsigned().to_compact_string()
            }
            Values::Int32(values) => values[index].to_compact_string(),
            Values::Int64(values) => values[index].to_compact_string(),
            Values::Float(values) => values[index].to_compact_string(),
            Values::Double(values) => values[index].to_compact_string(),
            Values::Text(text) => decode_utf8(text.get(index)),
        }
    }

    /// Returns whether the scalar at `index` is blank text or NaN, which both mean a missing value.
    #[inline(always)]
    pub fn is_missing(&self, index: usize) -> bool {
        match &self.values {
            Values::Float(values) => values[index].is_nan(),
            Values::Double(values) => values[index].is_nan(),
            Values::Text(text) => text.get(index).trim_ascii().is_empty(),
            _ => false,
        }
    }

    /// Converts each scalar to a byte. A scalar that is not a whole number in the range of `u8`
    /// becomes 0.
    pub fn convert_to_cells(&self) -> Vec<u8> {
        fn convert_all<T: Copy>(values: &[T], convert: impl Fn(T) -> Option<u8>) -> Vec<u8> {
            values
                .iter()
                .map(|&value| convert(value).unwrap_or(0))
                .collect()
        }
        let convert_float = |value: f64| Some(value as u8).filter(|&cell| f64::from(cell) == value);
        match &self.values {
            Values::Boolean(values) => vec![0; values.len()],
            Values::Int32(values) => convert_all(values, |value| value.try_into().ok()),
            Values::Int64(values) => convert_all(values, |value| value.try_into().ok()),
            Values::Float(values) => convert_all(values, |value| convert_float(value.into())),
            Values::Double(values) => convert_all(values, convert_float),
            Values::Text(text) => (0..self.value_count())
                .map(
                    |index| match literal::parse_integer_prefix(text.get(index)) {
                        Some((value, [])) => value.try_into().unwrap_or(0),
                        _ => 0,
                    },
                )
                .collect(),
        }
    }
}

/// Appends the levels of the next `row_count` rows to `levels`, and calls `on_value` for each scalar.
fn decode_each<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    row_count: usize,
    levels: &mut Levels,
    on_value: impl FnMut(T::T) -> Result<()>,
) -> Result<()> {
    let mut values = Vec::new();
    levels.decode_rows(reader, row_count, &mut values)?;
    values.into_iter().try_for_each(on_value)
}
