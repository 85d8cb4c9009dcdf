//! Preserves the categories of a categorical column, which Arrow calls a dictionary array.
//!
//! A file stores the categories, in their order, only as the dictionary page of the column. The
//! writer of the `parquet` crate orders a dictionary by first use and omits unused values, which
//! would change the result of a comparison such as `difficulty < "hard"`. This module therefore
//! encodes the two pages of such a column itself.

use std::collections::HashMap;
use std::fs::File;

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::corpus::formats::parquet::{Levels, ParquetFile};

/// Returns the strings of a column's dictionary page, in order.
pub(super) fn read_categories(
    file: &ParquetFile,
    row_group_index: usize,
    column_index: usize,
) -> Result<Vec<ByteArray>> {
    let mut categories = Vec::new();
    let first_page = file.read_first_page(row_group_index, column_index)?;
    if let Some(Page::DictionaryPage { buf, .. }) = first_page {
        // Each string is preceded by its length.
        let mut remaining = &buf[..];
        while let Some((length, after_length)) = remaining.split_first_chunk()
            && let Some((category, after_category)) =
                after_length.split_at_checked(u32::from_le_bytes(*length) as usize)
        {
            categories.push(category.to_vec().into());
            remaining = after_category;
        }
    }
    Ok(categories)
}

/// Encodes one column chunk of strings as an uncompressed dictionary page and one data page.
#[derive(Default)]
pub(super) struct CategoricalEncoder {
    /// The content of the dictionary page.
    dictionary: Vec<u8>,
    category_indices: HashMap<Vec<u8>, u32>,
    /// The definition levels, which a required top-level column does not have.
    definition_levels: Vec<u32>,
    /// The repetition levels, which only a column in a list has.
    repetition_levels: Vec<u32>,
    /// The category index of each value.
    value_indices: Vec<u32>,
}

impl CategoricalEncoder {
    pub fn new(categories: &[ByteArray]) -> Self {
        let mut encoder = Self::default();
        for category in categories {
            encoder.find_or_insert_category(category.data());
        }
        encoder
    }

    pub fn push_rows(&mut self, levels: &Levels, values: &[ByteArray]) {
        let definition_levels = levels.definition.iter().map(|&level| level as u32);
        self.definition_levels.extend(definition_levels);
        let repetition_levels = levels.repetition.iter().map(|&level| level as u32);
        self.repetition_levels.extend(repetition_levels);
        for value in values {
            let index = self.find_or_insert_category(value.data());
            self.value_indices.push(index);
        }
    }

    /// Writes the rows as the next column of `group`.
    pub fn append_to(
        self,
        group: &mut SerializedRowGroupWriter<'_, File>,
        descriptor: &ColumnDescPtr,
    ) -> Result<()> {
        let level_count = self.definition_levels.len().max(self.value_indices.len());
        // A repetition level other than 0 continues a row.
        let continuations = self.repetition_levels.iter().filter(|&&level| level != 0);
        let row_count = level_count - continuations.count();
        let data_page = Page::DataPage {
            buf: self.encode_data_page(descriptor).into(),
            num_values: level_count as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let dictionary_page = Page::DictionaryPage {
            buf: self.dictionary.into(),
            num_values: self.category_indices.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let mut buffer = TrackedWrite::new(Vec::new());
        write_page(dictionary_page, &mut buffer)?;
        let data_page_offset = buffer.bytes_written();
        write_page(data_page, &mut buffer)?;
        let chunk = Bytes::from(buffer.into_inner()?);

        let metadata = ColumnChunkMetaData::builder(descriptor.clone())
            .set_encodings(vec![
                Encoding::PLAIN,
                Encoding::RLE,
                Encoding::RLE_DICTIONARY,
            ])
            .set_num_values(level_count as i64)
            .set_total_compressed_size(chunk.len() as i64)
            .set_total_uncompressed_size(chunk.len() as i64)
            .set_dictionary_page_offset(Some(0))
            .set_data_page_offset(data_page_offset as i64)
            .build()?;
        let close_result = ColumnCloseResult {
            bytes_written: chunk.len() as u64,
            rows_written: row_count as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        group.append_column(&chunk, close_result)
    }

    fn find_or_insert_category(&mut self, category: &[u8]) -> u32 {
        if let Some(&index) = self.category_indices.get(category) {
            return index;
        }
        let index = self.category_indices.len() as u32;
        self.category_indices.insert(category.to_vec(), index);
        self.dictionary
            .extend((category.len() as u32).to_le_bytes());
        self.dictionary.extend(category);
        index
    }

    fn encode_data_page(&self, descriptor: &ColumnDescPtr) -> Vec<u8> {
        let mut page = Vec::new();
        for (levels, max_level) in [
            (&self.repetition_levels, descriptor.max_rep_level()),
            (&self.definition_levels, descriptor.max_def_level()),
        ] {
            if max_level > 0 {
                let encoded_levels = encode_runs(levels, max_level.ilog2() + 1);
                page.extend((encoded_levels.len() as u32).to_le_bytes());
                page.extend(encoded_levels);
            }
        }
        let index_bit_width = self.category_indices.len().max(1).ilog2() + 1;
        page.push(index_bit_width as u8);
        page.extend(encode_runs(&self.value_indices, index_bit_width));
        page
    }
}

fn write_page(page: Page, buffer: &mut TrackedWrite<Vec<u8>>) -> Result<()> {
    let size = page.buffer().len();
    SerializedPageWriter::new(buffer).write_page(CompressedPage::new(page, size))?;
    Ok(())
}

/// Applies Parquet's run-length encoding. Each run is encoded as a varint that equals twice the run
/// length, followed by the repeated value in `bit_width` bits, padded to whole little-endian bytes.
fn encode_runs(values: &[u32], bit_width: u32) -> Vec<u8> {
    /// The maximum run length whose varint fits in one byte.
    const MAX_RUN_LENGTH: usize = 63;
    let value_byte_count = bit_width.div_ceil(u8::BITS) as usize;
    let mut encoded = Vec::new();
    for run in values
        .chunk_by(PartialEq::eq)
        .flat_map(|run| run.chunks(MAX_RUN_LENGTH))
    {
        encoded.push(2 * run.len() as u8);
        encoded.extend(&run[0].to_le_bytes()[..value_byte_count]);
    }
    encoded
}
