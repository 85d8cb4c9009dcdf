//! Frames response messages, and ends the response body with the call's status.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{BufMut, Bytes};
use futures_util::stream::BoxStream;
use http::{HeaderMap, HeaderValue};
use http_body::{Body, Frame};
use prost::Message;
use tonic::Status;

use super::PREFIX_BYTES;
use crate::server::resources::MemoryPermit;

/// The response messages of a call. Each item is one or more complete messages with their prefixes.
/// The first error ends the call.
pub type ResponseStream = BoxStream<'static, Result<Bytes, Status>>;

/// Framed messages and the permits for their memory. The permits are released when the transport
/// drops the last `Bytes` that refers to this buffer.
struct ResponseBuffer {
    bytes: Vec<u8>,
    _permits: Vec<MemoryPermit>,
}

impl AsRef<[u8]> for ResponseBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub fn make_single_response(frames: Bytes) -> ResponseStream {
    Box::pin(tokio_stream::once(Ok(frames)))
}

/// Concatenates `messages`, each after its gRPC prefix. `permits`, which were acquired for an
/// estimated size, are resized to the actual size and held until the result is dropped.
pub fn frame_messages<'a>(
    messages: impl Iterator<Item = &'a [u8]> + Clone,
    mut permits: Vec<MemoryPermit>,
) -> Bytes {
    let sizes = messages.clone().map(|message| PREFIX_BYTES + message.len());
    let mut bytes = Vec::with_capacity(sizes.sum());
    for message in messages {
        bytes.put_u8(0);
        bytes.put_u32(message.len() as u32);
        bytes.put_slice(message);
    }
    resize_permits(&mut permits, bytes.len());
    Bytes::from_owner(ResponseBuffer {
        bytes,
        _permits: permits,
    })
}

/// Frames a message that is too small to need a memory permit.
pub fn frame_message(message: &impl Message) -> Bytes {
    frame_messages([&message.encode_to_vec()[..]].into_iter(), Vec::new())
}

/// Resizes `permits` so that they hold `total_bytes` together, and drops any that are not needed.
fn resize_permits(permits: &mut Vec<MemoryPermit>, total_bytes: usize) {
    let mut remaining = total_bytes;
    permits.retain_mut(|permit| {
        let is_needed = remaining > 0;
        permit.resize(permit.bytes().min(remaining));
        remaining -= permit.bytes();
        is_needed
    });
    if let Some(last) = permits.last_mut() {
        last.resize(last.bytes() + remaining);
    }
}

/// An HTTP body that yields the response messages, and then trailers with the call's status.
pub(super) struct ResponseBody {
    /// The remaining messages, or `None` after the trailers have been yielded.
    frames: Option<ResponseStream>,
}

impl ResponseBody {
    pub fn new(frames: ResponseStream) -> Self {
        Self {
            frames: Some(frames),
        }
    }
}

impl Body for ResponseBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Some(frames) = &mut self.frames else {
            return Poll::Ready(None);
        };
        let trailers = match ready!(frames.as_mut().poll_next(context)) {
            Some(Ok(data)) => return Poll::Ready(Some(Ok(Frame::data(data)))),
            Some(Err(status)) => make_trailers(&status),
            None => Ok(make_ok_trailers()),
        };
        self.frames = None;
        Poll::Ready(Some(trailers))
    }

    fn is_end_stream(&self) -> bool {
        self.frames.is_none()
    }
}

fn make_ok_trailers() -> Frame<Bytes> {
    let mut trailers = HeaderMap::with_capacity(1);
    trailers.insert(Status::GRPC_STATUS, const { HeaderValue::from_static("0") });
    Frame::trailers(trailers)
}

pub fn make_trailers(status: &Status) -> Result<Frame<Bytes>, Status> {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers)?;
    Ok(Frame::trailers(trailers))
}
