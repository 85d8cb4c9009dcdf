//! Decompresses a request message, and acquires memory from a pool as the output grows.

use std::io::{self, Read};

use http::HeaderMap;
use tonic::Status;

use crate::server::resources::MemoryPermit;

/// The number of bytes to decompress before yielding to other tasks. One step takes less than a
/// millisecond.
const STEP_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Gzip,
    Zstd,
}

impl Encoding {
    /// Parses the `grpc-encoding` header. Returns `None` if the call does not use compression.
    pub fn from_headers(headers: &HeaderMap) -> Result<Option<Self>, Status> {
        let Some(name) = headers.get("grpc-encoding") else {
            return Ok(None);
        };
        match name.as_bytes() {
            b"identity" => Ok(None),
            b"gzip" => Ok(Some(Self::Gzip)),
            b"zstd" => Ok(Some(Self::Zstd)),
            _ => Err(Status::unimplemented(
                "unsupported grpc-encoding; use gzip or zstd",
            )),
        }
    }

    /// Decompresses `compressed`, and fails if the output exceeds `max_bytes`.
    ///
    /// `permit` must be empty, and must have been created with a maximum of `max_bytes`. On
    /// success, it holds the size of the output.
    pub async fn decompress(
        self,
        compressed: &[u8],
        max_bytes: usize,
        permit: &mut MemoryPermit,
    ) -> Result<Vec<u8>, Status> {
        // Decompressing one byte more than the limit is enough to detect an oversized message.
        let max_output_bytes = max_bytes + 1;
        permit.grow(STEP_BYTES.min(max_output_bytes)).await;
        let mut output = Vec::with_capacity(permit.bytes());
        if !self.try_decompress_in_one_step(compressed, &mut output) {
            let mut decoder = self.create_decoder(compressed).map_err(to_status)?;
            loop {
                let step_bytes = permit.bytes() - output.len();
                output.reserve(step_bytes);
                let mut step = (&mut decoder).take(step_bytes as u64);
                step.read_to_end(&mut output).map_err(to_status)?;
                if output.len() < permit.bytes() || output.len() == max_output_bytes {
                    break;
                }
                tokio::task::yield_now().await;
                permit
                    .grow(STEP_BYTES.min(max_output_bytes - output.len()))
                    .await;
            }
        }
        if output.len() > max_bytes {
            return Err(Status::resource_exhausted(format!(
                "the decompressed message exceeds the limit of {max_bytes} bytes"
            )));
        }
        output.shrink_to_fit();
        permit.resize(output.len());
        Ok(output)
    }

    /// Decompresses a zstd message in one call, which is faster than the streaming decoder. Returns
    /// false, and leaves `output` empty, if the encoding is not zstd or the message is corrupt or
    /// exceeds the capacity of `output`.
    fn try_decompress_in_one_step(self, compressed: &[u8], output: &mut Vec<u8>) -> bool {
        matches!(self, Self::Zstd) && zstd::zstd_safe::decompress(output, compressed).is_ok()
    }

    fn create_decoder(self, compressed: &[u8]) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(compressed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(compressed)?),
        })
    }
}

fn to_status(error: io::Error) -> Status {
    Status::internal(format!("cannot decompress the message: {error}"))
}
