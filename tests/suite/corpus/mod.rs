//! Tests of corpus reading, and of the `validate`, `clean` and `explain` commands.
//!
//! The parser of each format also has unit tests, in `src/corpus/formats`.

mod advice;
mod answer_files;
mod clean;
mod corruption;
mod directories;
mod encodings;
mod explain;
mod fixtures;
mod help;
mod input_options;
mod large_inputs;
#[cfg(feature = "parquet")]
mod parquet;
mod pipes;
mod reading;
mod summary;
mod templates;
mod validate;
