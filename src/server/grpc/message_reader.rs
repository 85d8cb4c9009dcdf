//! Splits a request body into messages, and acquires memory for each message as its bytes arrive.
//!
//! While the reader waits for memory, it does not poll the body, so HTTP/2 flow control pauses the
//! client. Between messages, the reader holds no memory.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use futures_util::stream;
use http::Request;
use http_body::Body as _;
use tokio_stream::Stream;
use tonic::Status;
use tonic::body::Body;

use super::decompress::Encoding;
use super::{PREFIX_BYTES, StallTimer, StalledOperation};
use crate::server::Resources;
use crate::server::resources::MemoryPermit;

/// A chunk of a message that is shorter than this is copied. Keeping the chunk itself would prevent
/// the much larger read buffer that it points into from being freed.
const MIN_RETAINED_CHUNK_BYTES: usize = 16 << 10;
/// The number of bytes to copy before yielding to other tasks.
const COPY_STEP_BYTES: usize = 1 << 20;

/// One or more complete, uncompressed messages, and the permit for the memory that they occupy.
pub struct Messages {
    buffer: Bytes,
    /// The range of each message in `buffer`, excluding its prefix.
    ranges: Vec<Range<usize>>,
    _permit: MemoryPermit,
}

impl Messages {
    fn from_single(message: Vec<u8>, permit: MemoryPermit) -> Self {
        Self {
            ranges: std::iter::once(0..message.len()).collect(),
            buffer: message.into(),
            _permit: permit,
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.ranges.iter().map(|range| &self.buffer[range.clone()])
    }

    pub fn first(&self) -> &[u8] {
        &self.buffer[self.ranges[0].clone()]
    }

    pub fn message_count(&self) -> usize {
        self.ranges.len()
    }

    pub fn byte_count(&self) -> usize {
        self.buffer.len()
    }
}

/// The five bytes that precede each gRPC message.
#[derive(Clone, Copy)]
struct Prefix {
    compression_flag: u8,
    length: usize,
}

impl Prefix {
    fn parse([compression_flag, length @ ..]: [u8; PREFIX_BYTES]) -> Self {
        Self {
            compression_flag,
            length: u32::from_be_bytes(length) as usize,
        }
    }
}

/// Reads the gRPC messages in the request body of one call.
pub struct MessageReader {
    body: Body,
    resources: Arc<Resources>,
    max_message_bytes: usize,
    encoding: Option<Encoding>,
    /// The unread part of the last HTTP/2 frame.
    frame: Bytes,
    stall_timer: StallTimer,
}

impl MessageReader {
    pub(super) fn new(
        request: Request<Body>,
        resources: Arc<Resources>,
        max_message_bytes: usize,
    ) -> Result<Self, Status> {
        Ok(Self {
            encoding: Encoding::from_headers(request.headers())?,
            body: request.into_body(),
            resources,
            max_message_bytes,
            frame: Bytes::new(),
            stall_timer: StallTimer::new(StalledOperation::ReceiveRequest),
        })
    }

    /// Reads the request of a method that is not client-streaming.
    pub async fn read_single_message(mut self) -> Result<Messages, Status> {
        if !self.fill_frame_with_timeout().await? {
            return Err(Status::internal("the call has no request message"));
        }
        let messages = self.read_messages().await?;
        if messages.message_count() > 1 || self.fill_frame_with_timeout().await? {
            return Err(Status::internal(
                "the call has more than one request message",
            ));
        }
        Ok(messages)
    }

    /// Converts the reader to a stream that yields messages as they arrive. The stall timeout
    /// applies only within a message, not between messages.
    pub fn into_stream(self) -> impl Stream<Item = Result<Messages, Status>> + Send {
        stream::try_unfold(self, |mut reader| async move {
            if !fill_frame(&mut reader.frame, &mut reader.body).await? {
                return Ok(None);
            }
            reader.stall_timer = StallTimer::new(StalledOperation::ReceiveRequest);
            let messages = reader.read_messages().await?;
            Ok(Some((messages, reader)))
        })
    }

    /// Returns the complete messages at the start of `self.frame` without copying them. If the
    /// first message is incomplete or compressed, reads and returns only that message.
    async fn read_messages(&mut self) -> Result<Messages, Status> {
        let ranges = self.find_complete_messages();
        let Some(&Range { end, .. }) = ranges.last() else {
            // This future is boxed so that it does not enlarge the future of the zero-copy path.
            return Box::pin(self.assemble_message()).await;
        };
        let permit = self.resources.memory.requests.acquire(end).await;
        Ok(Messages {
            buffer: self.frame.split_to(end),
            ranges,
            _permit: permit,
        })
    }

    /// Returns the ranges of the messages at the start of `self.frame`, up to the first message
    /// that is incomplete, compressed or too large.
    fn find_complete_messages(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut offset = 0;
        while let Some(&prefix) = self.frame[offset..].first_chunk() {
            let prefix = Prefix::parse(prefix);
            let start = offset + PREFIX_BYTES;
            let max_length = self.max_message_bytes.min(self.frame.len() - start);
            if prefix.compression_flag != 0 || prefix.length > max_length {
                break;
            }
            offset = start + prefix.length;
            ranges.push(start..offset);
        }
        ranges
    }

    /// Reads one message, which may span several frames, into a new buffer, and decompresses it if
    /// necessary.
    async fn assemble_message(&mut self) -> Result<Messages, Status> {
        let prefix = self.read_prefix().await?;
        let encoding = self.check_prefix(prefix)?;

        let pool = self.resources.memory.requests.select_pool(prefix.length);
        let mut permit = pool.create_permit(prefix.length);
        let chunks = self.read_payload(prefix.length, &mut permit).await?;
        let message = concatenate_chunks(chunks, prefix.length).await;
        let Some(encoding) = encoding else {
            return Ok(Messages::from_single(message, permit));
        };

        let max_bytes = self.max_message_bytes;
        let pool = &self.resources.memory.decompressed_requests;
        let mut output_permit = pool.create_permit(max_bytes);
        let output = encoding
            .decompress(&message, max_bytes, &mut output_permit)
            .await?;
        Ok(Messages::from_single(output, output_permit))
    }

    /// Reads the `length` bytes of a message as a list of chunks, and grows `permit` as they
    /// arrive.
    ///
    /// A buffer of the full length is not allocated in advance: the allocator reuses pages, so the
    /// whole buffer could be resident in memory before `permit` accounts for it.
    async fn read_payload(
        &mut self,
        length: usize,
        permit: &mut MemoryPermit,
    ) -> Result<Vec<Bytes>, Status> {
        let mut chunks = Vec::new();
        let mut copied_bytes = Vec::new();
        while permit.bytes() < length {
            let chunk = self.read_chunk(length - permit.bytes()).await?;
            permit.grow(chunk.len()).await;
            if chunk.len() < MIN_RETAINED_CHUNK_BYTES && permit.bytes() < length {
                copied_bytes.extend_from_slice(&chunk);
            } else {
                chunks.extend([std::mem::take(&mut copied_bytes).into(), chunk]);
            }
        }
        Ok(chunks)
    }

    async fn read_prefix(&mut self) -> Result<Prefix, Status> {
        let mut prefix = [0; PREFIX_BYTES];
        let mut length = 0;
        while length < PREFIX_BYTES {
            let chunk = self.read_chunk(PREFIX_BYTES - length).await?;
            prefix[length..][..chunk.len()].copy_from_slice(&chunk);
            length += chunk.len();
        }
        Ok(Prefix::parse(prefix))
    }

    /// Validates the length and the compression flag in `prefix`. Returns the message's encoding,
    /// or `None` if the message is not compressed.
    fn check_prefix(&self, prefix: Prefix) -> Result<Option<Encoding>, Status> {
        if prefix.length > self.max_message_bytes {
            return Err(Status::resource_exhausted(format!(
                "the message has {} bytes; the limit is {}",
                prefix.length, self.max_message_bytes
            )));
        }
        match (prefix.compression_flag, self.encoding) {
            (0, _) => Ok(None),
            (1, Some(encoding)) => Ok(Some(encoding)),
            (1, None) => Err(Status::internal(
                "the message is compressed, but the call has no grpc-encoding",
            )),
            (flag, _) => Err(Status::internal(format!(
                "the compression flag is {flag}; it must be 0 or 1"
            ))),
        }
    }

    /// Reads from 1 to `max_bytes` bytes of the current message.
    async fn read_chunk(&mut self, max_bytes: usize) -> Result<Bytes, Status> {
        if !self.fill_frame_with_timeout().await? {
            return Err(Status::internal("the request ended inside a message"));
        }
        let length = max_bytes.min(self.frame.len());
        self.stall_timer.record_progress(length);
        Ok(self.frame.split_to(length))
    }

    /// Calls [`fill_frame`], and fails if the stall timer expires first.
    async fn fill_frame_with_timeout(&mut self) -> Result<bool, Status> {
        let fill = fill_frame(&mut self.frame, &mut self.body);
        self.stall_timer.run(&self.resources, fill).await?
    }
}

async fn concatenate_chunks(chunks: Vec<Bytes>, length: usize) -> Vec<u8> {
    let mut message = Vec::with_capacity(length);
    let mut next_yield_length = COPY_STEP_BYTES;
    for chunk in chunks {
        if message.len() >= next_yield_length {
            tokio::task::yield_now().await;
            next_yield_length += COPY_STEP_BYTES;
        }
        message.extend_from_slice(&chunk);
    }
    message
}

/// Reads the next non-empty data frame of `body` into `frame`, unless `frame` still has unread
/// bytes. Returns false at the end of `body`.
async fn fill_frame(frame: &mut Bytes, body: &mut Body) -> Result<bool, Status> {
    while !frame.has_remaining() {
        // Even an empty `Bytes` keeps its allocation alive, so it is replaced before waiting.
        *frame = Bytes::new();
        match poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await {
            Some(next) => *frame = next?.into_data().unwrap_or_default(),
            None => return Ok(false),
        }
    }
    Ok(true)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio_stream::StreamExt;
    use tonic::{Code, Streaming};

    use super::*;
    use crate::server::Limits;
    use crate::server::grpc::response::ResponseBody;
    use crate::wire::RawCodec;

    const THREE_MESSAGES: &[u8] = b"\0\0\0\0\x03one\0\0\0\0\0\0\0\0\0\x05three";

    fn build_body(frames: impl Stream<Item = Bytes> + Send + 'static) -> Body {
        Body::new(ResponseBody::new(Box::pin(frames.map(Ok))))
    }

    fn build_reader(frames: impl Stream<Item = Bytes> + Send + 'static) -> MessageReader {
        let resources = Resources::new(Limits::default()).unwrap();
        MessageReader::new(Request::new(build_body(frames)), resources, 100).unwrap()
    }

    #[tokio::test]
    async fn frame_boundaries_do_not_affect_messages() {
        for frame_bytes in 1..=THREE_MESSAGES.len() {
            let frames = THREE_MESSAGES.chunks(frame_bytes).map(Bytes::from_static);
            let stream = build_reader(tokio_stream::iter(frames)).into_stream();
            let groups: Vec<_> = stream.map(Result::unwrap).collect().await;
            let messages: Vec<_> = groups.iter().flat_map(Messages::iter).collect();
            assert_eq!(messages, [&b"one"[..], b"", b"three"]);
        }
    }

    #[tokio::test]
    async fn malformed_unary_body_is_an_internal_error() {
        let truncated = &THREE_MESSAGES[..7];
        let bodies = [
            b"",
            truncated,
            THREE_MESSAGES,
            b"\x01\0\0\0\0",
            b"\x02\0\0\0\0",
        ];
        for body in bodies {
            let reader = build_reader(tokio_stream::once(Bytes::from_static(body)));
            let status = reader.read_single_message().await.err().unwrap();
            assert_eq!(status.code(), Code::Internal, "{body:?}");
        }
    }

    #[tokio::test]
    async fn idle_reader_retains_no_buffer() {
        let frame = Bytes::from(THREE_MESSAGES.to_vec());
        let frames = tokio_stream::once(frame.clone()).chain(tokio_stream::pending());
        let mut stream = Box::pin(build_reader(frames).into_stream());
        drop(stream.next().await);
        assert!(stream.next().now_or_never().is_none());
        assert!(frame.is_unique());
    }

    /// This test shows why `MessageReader` exists. If it fails, tonic now frees its buffer, and
    /// `tonic::Streaming` may be able to replace `MessageReader`.
    #[tokio::test]
    async fn tonic_streaming_retains_its_buffer() {
        let frame = Bytes::from_static(&THREE_MESSAGES[..8]);
        let body = build_body(tokio_stream::once(frame).chain(tokio_stream::pending()));
        let mut stream = Streaming::new_request(RawCodec, body, None, None);
        let message = stream.next().await.unwrap().unwrap();
        assert!(stream.next().now_or_never().is_none());
        assert!(!message.is_unique());
        drop(stream);
        assert!(message.is_unique());
    }
}
