//! The HTTP/2 channel that the generated gRPC client uses.

use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{Request, Response, header};
use tonic::Status;
use tonic::body::Body;
use tonic::transport::Channel;
use tower::{BoxError, Service};

use crate::wire::Token;

/// A tonic channel that sends a token with each call, and reports a response that is not gRPC,
/// such as a proxy's error page, as `UNAVAILABLE`.
#[derive(Clone, Debug)]
pub struct GrpcChannel {
    pub(super) channel: Channel,
    pub(super) token: Option<Token>,
}

impl Service<Request<Body>> for GrpcChannel {
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Response<Body>, BoxError>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.channel.poll_ready(context).map_err(Into::into)
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        if let Some(token) = &self.token {
            token.insert_into(request.headers_mut());
        }
        let response = self.channel.call(request);
        Box::pin(async { Ok(check_content_type(response.await?)?) })
    }
}

fn check_content_type(response: Response<Body>) -> Result<Response<Body>, Status> {
    match response.headers().get(header::CONTENT_TYPE) {
        Some(content_type) if !content_type.as_bytes().starts_with(b"application/grpc") => {
            Err(Status::unavailable(format!(
                "the response was HTTP {}, not gRPC; a proxy may have no healthy backend",
                response.status()
            )))
        }
        _ => Ok(response),
    }
}
