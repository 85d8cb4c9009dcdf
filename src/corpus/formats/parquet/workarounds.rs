//! Works around two defects of the `parquet` crate.

use std::panic::{self, AssertUnwindSafe};

use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};

/// Runs `decode` and converts a panic to an error, because some decoders of the crate panic on
/// corrupt data. After an error, the caller must not use the readers that `decode` used.
pub(super) fn catch_decoder_panic<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(ParquetError::General("the decoder panicked".to_owned())))
}

/// A page reader that skips data pages without values. pyarrow can write such pages, and the column
/// reader of the crate would treat one as the end of the column.
pub(super) struct NonEmptyPages(pub Box<dyn PageReader>);

impl PageReader for NonEmptyPages {
    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        loop {
            match self.0.peek_next_page()? {
                Some(page) if page.num_levels == Some(0) => self.0.skip_next_page()?,
                next_page => return Ok(next_page),
            }
        }
    }

    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.peek_next_page()?;
        self.0.get_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.peek_next_page()?;
        self.0.skip_next_page()
    }
}

impl Iterator for NonEmptyPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}
