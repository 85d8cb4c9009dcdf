//! An open Parquet file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use parquet::column::page::Page;
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use super::workarounds::{NonEmptyPages, catch_decoder_panic};
use crate::corpus::FileError;
use crate::corpus::formats::PARQUET_MAGIC;

pub struct ParquetFile {
    reader: SerializedFileReader<File>,
    size: u64,
    row_count: u64,
}

impl ParquetFile {
    /// Reads the footer of the regular file at `path`.
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let file = File::open(path)?;
        let mut prefix = Vec::new();
        (&file)
            .take(PARQUET_MAGIC.len() as u64)
            .read_to_end(&mut prefix)?;
        if prefix != PARQUET_MAGIC {
            return Err(FileError::NotParquet);
        }
        let size = file.metadata()?.len();
        let reader = catch_decoder_panic(|| SerializedFileReader::new(file))?;
        let mut row_count: u64 = 0;
        for row_group in reader.metadata().row_groups() {
            if !is_external(row_group) {
                let group_size = u64::try_from(row_group.num_rows()).map_err(ParquetError::from)?;
                row_count = row_count.saturating_add(group_size);
            }
        }
        Ok(Self {
            reader,
            size,
            row_count,
        })
    }

    pub fn metadata(&self) -> &ParquetMetaData {
        self.reader.metadata()
    }

    pub fn schema(&self) -> &SchemaDescriptor {
        self.metadata().file_metadata().schema_descr()
    }

    pub fn row_count(&self) -> u64 {
        self.row_count
    }

    /// Estimates how many bytes of the file `row_count` rows occupy, from the average row size.
    pub fn estimate_size(&self, row_count: usize) -> u64 {
        self.size.saturating_mul(row_count as u64) / self.row_count.max(1)
    }

    /// Returns the first page of a column in a row group, which is its dictionary if it has one.
    pub fn read_first_page(
        &self,
        row_group_index: usize,
        column_index: usize,
    ) -> Result<Option<Page>> {
        let row_group = self.reader.get_row_group(row_group_index)?;
        row_group
            .get_column_page_reader(column_index)?
            .get_next_page()
    }

    /// Opens the columns `column_indices` of the row group `index`.
    pub fn open_row_group(
        &self,
        index: usize,
        column_indices: impl Iterator<Item = usize>,
    ) -> Result<RowGroup> {
        let row_group = self.reader.get_row_group(index)?;
        let open_column = |column_index| {
            let pages = catch_decoder_panic(|| row_group.get_column_page_reader(column_index))?;
            let descriptor = self.schema().column(column_index);
            Ok(get_column_reader(
                descriptor,
                Box::new(NonEmptyPages(pages)),
            ))
        };
        Ok(RowGroup {
            remaining_row_count: usize::try_from(row_group.metadata().num_rows())?,
            readers: column_indices.map(open_column).collect::<Result<_>>()?,
        })
    }
}

/// The unread part of a row group.
#[derive(Default)]
pub struct RowGroup {
    pub readers: Vec<ColumnReader>,
    pub remaining_row_count: usize,
}

/// Returns whether the rows are in another file. This is true in the `_metadata` file of Dask and
/// Spark, which repeats the footers of the shards next to it.
fn is_external(row_group: &RowGroupMetaData) -> bool {
    let mut file_paths = row_group.columns().iter().map(|column| column.file_path());
    file_paths.any(|path| path.is_some_and(|path| !path.is_empty()))
}

impl From<ParquetError> for FileError {
    fn from(error: ParquetError) -> Self {
        let message = match error {
            ParquetError::General(message)
            | ParquetError::NYI(message)
            | ParquetError::EOF(message) => message,
            ParquetError::External(source) => source.to_string(),
            other => other.to_string(),
        };
        Self::InvalidParquet { message }
    }
}
