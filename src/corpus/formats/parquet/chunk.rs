//! Decodes consecutive rows of a file, and converts them to items.

use std::slice::IterMut;

use parquet::errors::Result;

use super::column::{ColumnData, ReadSize};
use super::cursor::ColumnCursor;
use super::file::{ParquetFile, RowGroup};
use super::schema::{Column, Field, FieldContent, Schema};
use crate::corpus::formats::record::{Member, RecordReader, Value};
use crate::corpus::formats::{Item, ParserOptions};
use crate::puzzle::GridBuilder;

const MAX_CHUNK_ROWS: usize = 2048;
/// The size at which a chunk ends, as measured by [`ColumnData::measure_length`]. A chunk of this
/// size stays in the CPU cache.
const TARGET_CHUNK_LENGTH: usize = 64 << 10;

/// Decodes a file sequentially, one [`Chunk`] at a time.
pub struct ChunkDecoder<'a> {
    file: &'a ParquetFile,
    columns: Vec<&'a Column>,
    row_group: RowGroup,
    next_row_group_index: usize,
    /// The one-based number of the next row in the file.
    next_row_number: u64,
    read_size: ReadSize,
    /// The number of entries in each column of the previous chunk, which is used to size the next
    /// allocation.
    previous_level_counts: Vec<usize>,
}

impl<'a> ChunkDecoder<'a> {
    pub fn new(file: &'a ParquetFile, schema: &'a Schema) -> Self {
        let columns = schema.list_columns();
        Self {
            file,
            previous_level_counts: vec![0; columns.len()],
            columns,
            row_group: RowGroup::default(),
            next_row_group_index: 0,
            next_row_number: 1,
            read_size: ReadSize::default(),
        }
    }

    /// Decodes the next chunk. Returns `None` at the end of the file.
    pub fn decode_chunk(&mut self) -> Result<Option<Chunk>> {
        while self.row_group.remaining_row_count == 0 {
            let index = self.next_row_group_index;
            if index == self.file.metadata().num_row_groups() {
                return Ok(None);
            }
            let column_indices = self.columns.iter().map(|column| column.index);
            self.row_group = self.file.open_row_group(index, column_indices)?;
            self.next_row_group_index += 1;
        }
        let mut chunk = self.allocate_chunk();
        let max_row_count = self.row_group.remaining_row_count.min(MAX_CHUNK_ROWS);
        let mut length = 0;
        while chunk.row_count < max_row_count && length < TARGET_CHUNK_LENGTH {
            let row_count = self
                .read_size
                .row_count()
                .min(max_row_count - chunk.row_count);
            for (data, reader) in chunk.columns.iter_mut().zip(&mut self.row_group.readers) {
                data.decode_rows(reader, row_count)?;
            }
            let new_length: usize = chunk.columns.iter().map(ColumnData::measure_length).sum();
            self.read_size.update(row_count, new_length - length);
            chunk.row_count += row_count;
            length = new_length;
        }
        self.row_group.remaining_row_count -= chunk.row_count;
        self.next_row_number += chunk.row_count as u64;
        self.previous_level_counts = chunk.columns.iter().map(ColumnData::level_count).collect();
        Ok(Some(chunk))
    }

    fn allocate_chunk(&self) -> Chunk {
        let columns = self.columns.iter().zip(&self.previous_level_counts);
        Chunk {
            first_row_number: self.next_row_number,
            row_count: 0,
            columns: columns
                .map(|(column, &level_count)| {
                    ColumnData::with_capacity(&column.descriptor, level_count + level_count / 8)
                })
                .collect(),
        }
    }
}

/// Consecutive rows of one row group.
pub struct Chunk {
    first_row_number: u64,
    row_count: usize,
    /// The data of each column, in the order of [`Schema::list_columns`].
    columns: Vec<ColumnData>,
}

impl Chunk {
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Passes the items of each row to `on_item`. The line number of an item is its row number.
    pub fn parse(self, schema: &Schema, options: &ParserOptions, mut on_item: impl FnMut(Item)) {
        let columns = schema.list_columns().into_iter().zip(&self.columns);
        let mut cursors: Vec<_> = columns
            .map(|(column, data)| ColumnCursor::new(column, data))
            .collect();
        let mut record_reader = RecordReader::new(options);
        let mut members = Vec::new();
        for row_number in (self.first_row_number..).take(self.row_count) {
            let builder = &mut record_reader.builder;
            read_members(
                &schema.fields,
                &mut cursors.iter_mut(),
                builder,
                &mut members,
            );
            record_reader.read_record(row_number, &mut members, true);
            while let Some(item) = record_reader.items.pop_front() {
                on_item(item);
            }
        }
    }
}

/// Appends the next row of `fields` to `members`. `cursors` has one element for each leaf column of
/// `fields`.
fn read_members(
    fields: &[Field],
    cursors: &mut IterMut<'_, ColumnCursor<'_>>,
    builder: &mut GridBuilder,
    members: &mut Vec<Member>,
) {
    for field in fields {
        let value = match &field.content {
            FieldContent::Column(_) => {
                let cursor = cursors.next().expect("each column has a cursor");
                cursor.read_row(builder)
            }
            FieldContent::Struct(nested_fields) => {
                let mut nested_members = Vec::with_capacity(nested_fields.len());
                read_members(nested_fields, cursors, builder, &mut nested_members);
                Value::Object(nested_members)
            }
        };
        members.push(Member {
            key: field.name.clone(),
            key_match: field.key_match,
            value,
        });
    }
}
