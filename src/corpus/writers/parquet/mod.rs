//! Copies Parquet. The schema, the key-value metadata and the compression codecs are preserved.
//!
//! Each column is copied as physical values with their definition and repetition levels, so the
//! copier need not interpret its logical type.

mod arrow_schema;
mod categorical;
mod column;
mod frame_metadata;

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;

use self::arrow_schema::ArrowField;
use self::column::{ColumnCopier, OutputGroups};
use self::frame_metadata::FrameMetadata;
use super::{CopyError, OutputFile, RejectsWriter, RowAction, RowCopier};
use crate::corpus::KeyTable;
use crate::corpus::formats::parquet::{ParquetFile, RowGroup, Schema, is_encoded_number};
use crate::corpus::keys::select_label_keys;

/// The maximum size of an output row group. A larger input row group is split, because the writer
/// keeps the pages of a column in memory until it has written the dictionary that precedes them.
const MAX_ROW_GROUP_BYTES: u64 = 32 << 20;
const MAX_ROW_GROUP_ROWS: usize = 1 << 20;

type ParquetWriter = SerializedFileWriter<File>;

/// A rejects file, which has the schema and the metadata of the first input file.
pub struct ParquetRejects {
    writer: ParquetWriter,
    column_types: ColumnTypes,
}

impl ParquetRejects {
    pub(super) fn finish(self) -> Result<(), CopyError> {
        finish_writer(self.writer)
    }
}

/// The properties that must be equal in all input files that share a rejects file. Otherwise, a
/// reader would interpret the values of one file with the types of another.
#[derive(PartialEq)]
struct ColumnTypes {
    parquet_fields: Vec<TypePtr>,
    arrow_fields: Vec<ArrowField>,
    range_index_name: Option<String>,
    /// The categories of each column that has fixed categories.
    fixed_categories: Vec<Vec<ByteArray>>,
}

impl ColumnTypes {
    fn read(input: &ParquetFile, metadata: &FrameMetadata) -> Result<Self, ParquetError> {
        let row_groups = input.metadata().row_groups();
        let row_group_index = row_groups.iter().position(|group| group.num_rows() > 0);
        let mut fixed_categories = Vec::new();
        for column in &metadata.categorical_columns {
            if column.has_fixed_categories
                && let Some(row_group_index) = row_group_index
            {
                let categories =
                    categorical::read_categories(input, row_group_index, column.index)?;
                fixed_categories.push(categories);
            }
        }
        Ok(Self {
            parquet_fields: input.schema().root_schema().get_fields().to_vec(),
            arrow_fields: metadata.arrow_fields.clone(),
            range_index_name: metadata.range_index_name.clone(),
            fixed_categories,
        })
    }
}

pub(super) struct ParquetCopier {
    input: ParquetFile,
    output: ParquetWriter,
    rejects: Option<Box<ParquetRejects>>,
    label_column_indices: Vec<usize>,
    frame_metadata: FrameMetadata,
    row_group: RowGroup,
    next_row_group_index: usize,
    /// The actions for the rows of the next output row group.
    pending_actions: Vec<RowAction>,
    /// The number of actions at which the next output row group is written.
    target_action_count: usize,
}

impl ParquetCopier {
    pub fn open(
        input_path: &Path,
        keys: &KeyTable,
        output: OutputFile,
        rejects: Option<RejectsWriter>,
    ) -> Result<Self, CopyError> {
        let input = ParquetFile::open(input_path)?;
        let frame_metadata = FrameMetadata::read(&input)?;
        let column_types = ColumnTypes::read(&input, &frame_metadata)?;
        let rejects = match rejects {
            None => None,
            Some(RejectsWriter::Unused(file)) => Some(Box::new(ParquetRejects {
                writer: create_writer(&input, file)?,
                column_types,
            })),
            Some(RejectsWriter::Parquet(rejects)) if rejects.column_types == column_types => {
                Some(rejects)
            }
            Some(_) => return Err(CopyError::RejectsMismatch),
        };
        Ok(Self {
            output: create_writer(&input, output)?,
            rejects,
            label_column_indices: list_label_columns(&Schema::new(input.schema(), keys)?),
            frame_metadata,
            input,
            row_group: RowGroup::default(),
            next_row_group_index: 0,
            pending_actions: Vec::new(),
            target_action_count: 0,
        })
    }

    /// Opens the next input row group if necessary, and sets the size of the next output row group.
    fn start_output_group(&mut self) -> Result<(), CopyError> {
        while self.row_group.remaining_row_count == 0 {
            let column_indices = 0..self.input.schema().num_columns();
            let index = self.next_row_group_index;
            self.row_group = self.input.open_row_group(index, column_indices)?;
            self.next_row_group_index += 1;
        }
        let metadata = self
            .input
            .metadata()
            .row_group(self.next_row_group_index - 1);
        let row_bytes = (metadata.total_byte_size() / metadata.num_rows()).max(1) as u64;
        let max_row_count = (MAX_ROW_GROUP_BYTES / row_bytes) as usize;
        self.target_action_count = max_row_count
            .clamp(1, MAX_ROW_GROUP_ROWS)
            .min(self.row_group.remaining_row_count);
        Ok(())
    }

    /// Copies the rows of `self.pending_actions`, one column at a time.
    fn write_output_group(&mut self) -> Result<(), CopyError> {
        let actions = &self.pending_actions[..];
        let mut groups = OutputGroups::default();
        if actions.iter().any(|action| !action.is_rejection()) {
            groups.kept = Some(self.output.next_row_group()?);
        }
        if let Some(rejects) = &mut self.rejects
            && actions.iter().any(|action| action.is_rejection())
        {
            groups.rejected = Some(rejects.writer.next_row_group()?);
        }

        let mut corrected_count = 0;
        for (index, reader) in self.row_group.readers.iter_mut().enumerate() {
            let mut categorical_columns = self.frame_metadata.categorical_columns.iter();
            let categorical_column = categorical_columns.find(|column| column.index == index);
            let mut categories = None;
            if categorical_column.is_some() {
                let row_group_index = self.next_row_group_index - 1;
                categories = Some(categorical::read_categories(
                    &self.input,
                    row_group_index,
                    index,
                )?);
            }
            let copier = ColumnCopier {
                descriptor: self.input.schema().column(index),
                actions,
                is_label_column: self.label_column_indices.contains(&index),
                categories,
                has_fixed_categories: categorical_column
                    .is_some_and(|column| column.has_fixed_categories),
            };
            corrected_count += copier.copy_rows(reader, &mut groups)?;
        }
        for group in [groups.kept, groups.rejected].into_iter().flatten() {
            group.close()?;
        }

        let is_correction = |action: &&RowAction| matches!(action, RowAction::SetLabel(_));
        if corrected_count < actions.iter().filter(is_correction).count() {
            return Err(CopyError::LabelNotFound);
        }
        self.row_group.remaining_row_count -= actions.len();
        self.pending_actions.clear();
        Ok(())
    }
}

impl RowCopier for ParquetCopier {
    /// The row number `_line` is unused: every Parquet row gives at least one entry, so each call
    /// is for the next row.
    fn copy_row(&mut self, _line: u64, action: RowAction) -> Result<(), CopyError> {
        if action.is_rejection() && self.frame_metadata.has_custom_range_index {
            return Err(CopyError::RangeIndex);
        }
        if self.pending_actions.is_empty() {
            self.start_output_group()?;
        }
        self.pending_actions.push(action);
        if self.pending_actions.len() == self.target_action_count {
            self.write_output_group()?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Option<RejectsWriter>, CopyError> {
        finish_writer(self.output)?;
        Ok(self.rejects.map(RejectsWriter::Parquet))
    }
}

/// Returns the indices of the columns in which a wrong label is corrected.
fn list_label_columns(schema: &Schema) -> Vec<usize> {
    let mut columns = schema.list_columns();
    let keys: Vec<_> = columns.iter().filter_map(|column| column.key).collect();
    let label_keys = select_label_keys(&keys);
    columns.retain(|column| {
        column.key.is_some_and(|key| label_keys.contains(&key))
            && !is_encoded_number(&column.descriptor)
    });
    columns.iter().map(|column| column.index).collect()
}

/// Creates a writer that has the schema, the key-value metadata and the compression codecs of
/// `input`.
fn create_writer(input: &ParquetFile, output: OutputFile) -> Result<ParquetWriter, ParquetError> {
    let key_values = input.metadata().file_metadata().key_value_metadata();
    let mut properties = WriterProperties::builder().set_key_value_metadata(key_values.cloned());
    let first_row_group = input.metadata().row_groups().first();
    for column in first_row_group.iter().flat_map(|group| group.columns()) {
        let path = column.column_path().clone();
        properties = properties.set_column_compression(path, column.compression());
    }
    let schema = input.schema().root_schema_ptr();
    SerializedFileWriter::new(output.file, schema, Arc::new(properties.build()))
}

/// Writes the footer, and waits until the file is on disk.
fn finish_writer(writer: ParquetWriter) -> Result<(), CopyError> {
    Ok(writer.into_inner()?.sync_all()?)
}

impl From<ParquetError> for CopyError {
    fn from(error: ParquetError) -> Self {
        match error {
            // This is an error of the operating system, such as a full disk.
            ParquetError::External(source) => Self::Io(io::Error::other(source)),
            decoding_error => Self::Input(decoding_error.into()),
        }
    }
}
