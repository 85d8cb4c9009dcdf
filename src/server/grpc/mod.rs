//! gRPC message framing, between an HTTP body and a service's handlers.
//!
//! This module replaces `tonic::server::Grpc`, whose buffers cannot be kept within a memory limit:
//! they never shrink, so an idle stream retains a buffer the size of its largest message. The test
//! `tonic_streaming_retains_its_buffer` demonstrates that behaviour.

mod decompress;
mod message_reader;
mod response;
mod stall_timer;

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{HeaderName, HeaderValue, Method, Request, Response, StatusCode, header};
use tonic::Status;
use tonic::body::Body;

pub use message_reader::{MessageReader, Messages};
pub use response::{
    ResponseStream, frame_message, frame_messages, make_single_response, make_trailers,
};
pub use stall_timer::{StallTimer, StalledOperation};

use self::response::ResponseBody;
use super::Resources;

/// The size of a message's prefix: a compression flag, and then a big-endian `u32` length.
const PREFIX_BYTES: usize = 5;
const ACCEPT_ENCODING: HeaderName = HeaderName::from_static("grpc-accept-encoding");

pub type ResponseFuture = BoxFuture<'static, Result<Response<Body>, Infallible>>;

/// Checks that `request` is a gRPC call with protobuf messages. The error is the HTTP status to
/// respond with.
pub fn check_http_request<B>(request: &Request<B>) -> Result<(), StatusCode> {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let media_type = content_type.and_then(|value| value.as_bytes().split(|&b| b == b';').next());
    if !matches!(
        media_type,
        Some(b"application/grpc" | b"application/grpc+proto")
    ) {
        return Err(StatusCode::UNSUPPORTED_MEDIA_TYPE);
    }
    if request.method() != Method::POST {
        return Err(StatusCode::METHOD_NOT_ALLOWED);
    }
    Ok(())
}

/// Passes the messages of `request` to `handler`, and converts its result to an HTTP response.
pub fn serve_call<F>(
    request: Request<Body>,
    resources: &Arc<Resources>,
    max_message_bytes: usize,
    handler: impl FnOnce(MessageReader) -> F,
) -> ResponseFuture
where
    F: Future<Output = Result<ResponseStream, Status>> + Send + 'static,
{
    if let Err(status_code) = check_http_request(&request) {
        let mut response = Response::new(Body::empty());
        *response.status_mut() = status_code;
        return Box::pin(async { Ok(response) });
    }
    let call = MessageReader::new(request, Arc::clone(resources), max_message_bytes).map(handler);
    Box::pin(async move {
        let result = match call {
            Ok(call) => call.await,
            Err(status) => Err(status),
        };
        Ok(build_response(result))
    })
}

/// Ends a call with `status` and no messages.
pub fn reject_call(status: Status) -> ResponseFuture {
    Box::pin(async { Ok(build_response(Err(status))) })
}

pub fn reject_unknown_method() -> ResponseFuture {
    reject_call(Status::unimplemented("unknown method"))
}

/// Builds the HTTP response of a call. An error becomes a response that has the status in its
/// headers and no body.
pub fn build_response(result: Result<ResponseStream, Status>) -> Response<Body> {
    let mut response = match result {
        Ok(frames) => Response::new(Body::new(ResponseBody::new(frames))),
        Err(status) => status.into_http(),
    };
    let headers = response.headers_mut();
    headers.insert(
        header::CONTENT_TYPE,
        const { HeaderValue::from_static("application/grpc") },
    );
    headers.insert(
        ACCEPT_ENCODING,
        const { HeaderValue::from_static("identity,gzip,zstd") },
    );
    response
}
