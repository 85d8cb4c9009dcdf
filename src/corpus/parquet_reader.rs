//! Reads the cases of a Parquet file.
//!
//! The reader thread decodes the columns in chunks of bounded size, so memory does not depend on
//! the size of a row group. Worker threads convert the chunks to cases.

use std::ops::ControlFlow;

use super::file_reader::EntrySink;
use super::formats::ParserOptions;
use super::formats::parquet::{ChunkDecoder, ParquetFile, Schema};
use super::locator::Locator;
use super::task_queue::TaskQueue;
use super::{FileError, Progress};

/// Sends the entries of `file` to `sink`. Returns `Break` if it stopped before the last row.
pub(super) fn read_rows(
    file: &ParquetFile,
    file_name: &str,
    options: &ParserOptions,
    progress: &Progress,
    sink: &mut EntrySink<'_>,
) -> Result<ControlFlow<()>, FileError> {
    if file.row_count() == 0 {
        return Ok(ControlFlow::Continue(()));
    }
    let schema = &Schema::new(file.schema(), &options.keys)?;
    let mut decoder = ChunkDecoder::new(file, schema);
    rayon::in_place_scope(|scope| {
        let mut tasks = TaskQueue::new(scope);
        let decode_result = loop {
            let chunk = match decoder.decode_chunk() {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break Ok(()),
                Err(error) => break Err(error),
            };
            let row_count = chunk.row_count();
            progress.add_bytes_read(file.estimate_size(row_count));
            let parse_chunk = move || {
                let mut locator = Locator::new(file_name, options.reads_labels);
                let mut entries = Vec::with_capacity(row_count);
                chunk.parse(schema, options, |item| {
                    entries.extend(locator.attach_location(item));
                });
                entries
            };
            if tasks.submit(row_count, parse_chunk, sink).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        };
        // The rows before a corrupt page are delivered before the error.
        let flow = tasks.flush(sink);
        decode_result?;
        Ok(flow)
    })
}
