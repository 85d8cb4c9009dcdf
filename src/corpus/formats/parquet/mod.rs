//! Parses Parquet. Each row is a record, whose keys are the column names.
//!
//! A column is a sequence of entries, and each entry is a scalar, a null or an empty list. The
//! low-level readers of the `parquet` crate return three arrays for each column:
//!
//! | Array | Content |
//! |---|---|
//! | Values | The scalars that are not null. |
//! | Definition levels | For each entry, the number of optional or repeated fields on its path that are present. |
//! | Repetition levels | For each entry, the one-based depth of the list in which it starts a new element, or 0 if it starts a table row. |
//!
//! A grid is built directly from these arrays, with no intermediate lists.
//!
//! | Module | Responsibility |
//! |---|---|
//! | `file` | Opens the file and its columns. |
//! | `schema` | Matches the column names with keys, and selects the columns to read. |
//! | `chunk` | Decodes consecutive rows, and converts them to cases. |
//! | `column` | Decodes the arrays of one column. |
//! | `cursor` | Converts those arrays to one value for each row. |
//! | `workarounds` | Skips empty pages, and converts decoder panics to errors. |

mod chunk;
mod column;
mod cursor;
mod file;
mod schema;
mod workarounds;

pub use chunk::ChunkDecoder;
pub use column::{Levels, ReadSize, is_encoded_number};
pub use file::{ParquetFile, RowGroup};
pub use schema::Schema;
