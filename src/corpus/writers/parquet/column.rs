//! Copies consecutive rows of one Parquet column to the output file and the rejects file.

use std::fs::File;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{AsBytes, ByteArray, ByteArrayType, DataType};
use parquet::file::writer::SerializedRowGroupWriter;
use parquet::schema::types::ColumnDescPtr;

use super::categorical::CategoricalEncoder;
use crate::corpus::formats::parquet::{Levels, ReadSize};
use crate::corpus::writers::label_text::correct_label_text;
use crate::corpus::writers::{CopyError, RowAction};

/// One value for each of the two output files. A value is `None` if its file gets no rows.
pub(super) struct Outputs<T> {
    pub kept: Option<T>,
    pub rejected: Option<T>,
}

impl<T> Default for Outputs<T> {
    fn default() -> Self {
        Self {
            kept: None,
            rejected: None,
        }
    }
}

impl<T> Outputs<T> {
    fn select(&mut self, action: RowAction) -> Option<&mut T> {
        if action.is_rejection() {
            self.rejected.as_mut()
        } else {
            self.kept.as_mut()
        }
    }
}

/// The open row groups of the output file and the rejects file.
pub(super) type OutputGroups<'a> = Outputs<SerializedRowGroupWriter<'a, File>>;

/// A function that takes a stored value and the correct label. It returns the value that represents
/// the correct label, or `None` if the stored value does not represent the opposite boolean.
type CorrectLabel<T> = fn(&T, bool) -> Option<T>;

/// Copies the rows of one column for one output row group.
pub(super) struct ColumnCopier<'a> {
    pub descriptor: ColumnDescPtr,
    /// One action for each row to copy.
    pub actions: &'a [RowAction],
    pub is_label_column: bool,
    /// The dictionary of the column, if it is categorical.
    pub categories: Option<Vec<ByteArray>>,
    /// Whether a corrected label must be one of `categories`.
    pub has_fixed_categories: bool,
}

impl ColumnCopier<'_> {
    /// Copies one row from `reader` for each action, as the next column of `groups`. Returns the
    /// number of corrected labels.
    pub fn copy_rows(
        &self,
        reader: &mut ColumnReader,
        groups: &mut OutputGroups<'_>,
    ) -> Result<usize, CopyError> {
        use ColumnReader::*;
        match reader {
            BoolColumnReader(reader) => self.copy_typed(reader, groups, correct_number),
            Int32ColumnReader(reader) => self.copy_typed(reader, groups, correct_number),
            Int64ColumnReader(reader) => self.copy_typed(reader, groups, correct_number),
            FloatColumnReader(reader) => self.copy_typed(reader, groups, correct_number),
            DoubleColumnReader(reader) => self.copy_typed(reader, groups, correct_number),
            ByteArrayColumnReader(reader) => match &self.categories {
                Some(categories) => self.copy_categorical(reader, groups, categories),
                None => self.copy_typed(reader, groups, correct_string),
            },
            Int96ColumnReader(reader) => self.copy_typed(reader, groups, |_, _| None),
            FixedLenByteArrayColumnReader(reader) => self.copy_typed(reader, groups, |_, _| None),
        }
    }

    fn copy_typed<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        groups: &mut OutputGroups<'_>,
        correct_label: CorrectLabel<T::T>,
    ) -> Result<usize, CopyError> {
        let mut writers = Outputs::default();
        if let Some(group) = &mut groups.kept {
            writers.kept = group.next_column()?;
        }
        if let Some(group) = &mut groups.rejected {
            writers.rejected = group.next_column()?;
        }
        let corrected_count = self.read_runs(reader, correct_label, |action, levels, values| {
            if let Some(writer) = writers.select(action) {
                let definition = Some(&levels.definition[..]).filter(|levels| !levels.is_empty());
                let repetition = Some(&levels.repetition[..]).filter(|levels| !levels.is_empty());
                writer
                    .typed::<T>()
                    .write_batch(values, definition, repetition)?;
            }
            Ok(())
        })?;
        for writer in [writers.kept, writers.rejected].into_iter().flatten() {
            writer.close()?;
        }
        Ok(corrected_count)
    }

    fn copy_categorical(
        &self,
        reader: &mut ColumnReaderImpl<ByteArrayType>,
        groups: &mut OutputGroups<'_>,
        categories: &[ByteArray],
    ) -> Result<usize, CopyError> {
        let mut kept = CategoricalEncoder::new(categories);
        let mut rejected = CategoricalEncoder::new(categories);
        let corrected_count =
            self.read_runs(reader, correct_string, |action, levels, values| {
                if matches!(action, RowAction::SetLabel(_))
                    && self.is_label_column
                    && self.has_fixed_categories
                    && let Some(label) = values.iter().find(|value| !categories.contains(value))
                {
                    return Err(CopyError::LabelNotInCategories {
                        column: self.descriptor.path().string(),
                        label: String::from_utf8_lossy(label.data()).into_owned(),
                    });
                }
                match action.is_rejection() {
                    true => rejected.push_rows(levels, values),
                    false => kept.push_rows(levels, values),
                }
                Ok(())
            })?;
        if let Some(group) = &mut groups.kept {
            kept.append_to(group, &self.descriptor)?;
        }
        if let Some(group) = &mut groups.rejected {
            rejected.append_to(group, &self.descriptor)?;
        }
        Ok(corrected_count)
    }

    /// Reads runs of rows that have the same action, corrects their labels and passes them to
    /// `on_run`. Returns the number of corrected labels.
    fn read_runs<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        correct_label: CorrectLabel<T::T>,
        mut on_run: impl FnMut(RowAction, &Levels, &[T::T]) -> Result<(), CopyError>,
    ) -> Result<usize, CopyError> {
        let mut levels = Levels::default();
        let mut values = Vec::new();
        let mut read_size = ReadSize::default();
        let mut corrected_count = 0;
        let mut remaining_actions = self.actions;
        while let Some(&action) = remaining_actions.first() {
            let row_count = remaining_actions
                .iter()
                .take(read_size.row_count())
                .take_while(|&&next_action| next_action == action)
                .count();
            remaining_actions = &remaining_actions[row_count..];

            levels.definition.clear();
            levels.repetition.clear();
            values.clear();
            levels.decode_rows(reader, row_count, &mut values)?;
            let first_value_bytes = values.first().map_or(0, |value| value.as_bytes().len());
            read_size.update(row_count, values.len() + first_value_bytes);

            if let (RowAction::SetLabel(label), true) = (action, self.is_label_column) {
                for value in &mut values {
                    if let Some(corrected_value) = correct_label(value, label) {
                        *value = corrected_value;
                        corrected_count += 1;
                    }
                }
            }
            on_run(action, &levels, &values)?;
        }
        Ok(corrected_count)
    }
}

fn correct_number<T: PartialEq + From<bool>>(value: &T, label: bool) -> Option<T> {
    (*value == T::from(!label)).then(|| T::from(label))
}

fn correct_string(value: &ByteArray, label: bool) -> Option<ByteArray> {
    correct_label_text(value.data(), label).map(ByteArray::from)
}
