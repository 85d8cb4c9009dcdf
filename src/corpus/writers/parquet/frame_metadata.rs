//! Interprets the key-value metadata in which data frame libraries describe a Parquet file.

use parquet::basic::Type as PhysicalType;
use parquet::errors::{ParquetError, Result};
use serde_json::Value;

use super::arrow_schema::{self, ArrowField};
use crate::corpus::formats::parquet::ParquetFile;

/// The properties of a file that are not in its Parquet schema, but that a copy must respect.
pub(super) struct FrameMetadata {
    /// The fields of the Arrow schema. The vector is empty if the file has no such schema.
    pub arrow_fields: Vec<ArrowField>,
    pub categorical_columns: Vec<CategoricalColumn>,
    /// Whether pandas stored a named or non-default `RangeIndex`. The file has only the bounds of
    /// such an index, so pandas discards it if the row count changes.
    pub has_custom_range_index: bool,
    pub range_index_name: Option<String>,
}

/// A string column whose dictionary page lists its categories.
pub(super) struct CategoricalColumn {
    pub index: usize,
    /// See [`ArrowField::has_fixed_categories`].
    pub has_fixed_categories: bool,
}

impl FrameMetadata {
    pub fn read(file: &ParquetFile) -> Result<Self> {
        let arrow_fields = match find_metadata_value(file, "ARROW:schema") {
            Some(encoded_schema) => {
                arrow_schema::parse_fields(encoded_schema).ok_or_else(|| {
                    ParquetError::General("the ARROW:schema metadata is malformed".to_owned())
                })?
            }
            None => Vec::new(),
        };
        let pandas_metadata: Value = find_metadata_value(file, "pandas")
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let index = &pandas_metadata["index_columns"][0];
        let is_range_index = index["kind"] == "range";
        let is_default_index = index["name"].is_null() && index["start"] == 0 && index["step"] == 1;
        Ok(Self {
            categorical_columns: list_categorical_columns(file, &arrow_fields, &pandas_metadata),
            arrow_fields,
            has_custom_range_index: is_range_index && !is_default_index,
            range_index_name: index["name"].as_str().map(str::to_owned),
        })
    }
}

fn find_metadata_value<'a>(file: &'a ParquetFile, key: &str) -> Option<&'a str> {
    let entries = file.metadata().file_metadata().key_value_metadata()?;
    let entry = entries.iter().find(|entry| entry.key == key)?;
    entry.value.as_deref()
}

/// Returns the string columns that the Arrow schema or the pandas metadata declares as categorical.
/// fastparquet writes only the pandas metadata.
fn list_categorical_columns(
    file: &ParquetFile,
    arrow_fields: &[ArrowField],
    pandas_metadata: &Value,
) -> Vec<CategoricalColumn> {
    let pandas_names: Vec<_> = pandas_metadata["columns"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|column| column["pandas_type"] == "categorical")
        .filter_map(|column| column["field_name"].as_str())
        .collect();
    let mut leaf_fields = arrow_fields.iter().filter(|field| field.is_leaf);
    let mut columns = Vec::new();
    for (index, descriptor) in file.schema().columns().iter().enumerate() {
        let arrow_field = leaf_fields.next();
        let is_categorical = arrow_field.is_some_and(|field| field.is_dictionary)
            || matches!(descriptor.path().parts(), [name] if pandas_names.contains(&name.as_str()));
        if is_categorical && descriptor.physical_type() == PhysicalType::BYTE_ARRAY {
            columns.push(CategoricalColumn {
                index,
                has_fixed_categories: arrow_field.is_some_and(ArrowField::has_fixed_categories),
            });
        }
    }
    columns
}
