//! A tonic client that sends and receives already-encoded messages.

use bytes::Bytes;
use http::uri::PathAndQuery;
use streetgrid::wire::RawCodec;
use tokio_stream::Stream;
use tonic::client::Grpc;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Result, Streaming};

pub const VALIDATE_STREAM_PATH: &str = "/streetgrid.v1.ValidationService/ValidateStream";

#[derive(Clone)]
pub struct RawClient(pub Grpc<Channel>);

impl RawClient {
    pub fn new(channel: Channel) -> Self {
        Self(Grpc::new(channel))
    }

    pub async fn connect(url: String) -> Self {
        Self::new(Endpoint::new(url).unwrap().connect().await.unwrap())
    }

    pub async fn validate(&mut self, request: Bytes) -> Result<Bytes> {
        self.call_unary("/streetgrid.v1.ValidationService/Validate", request)
            .await
    }

    pub async fn validate_batch(&mut self, request: Bytes) -> Result<Bytes> {
        self.call_unary("/streetgrid.v1.ValidationService/ValidateBatch", request)
            .await
    }

    pub async fn validate_stream(
        &mut self,
        requests: impl Stream<Item = Bytes> + Send + 'static,
    ) -> Result<Streaming<Bytes>> {
        self.call_streaming(VALIDATE_STREAM_PATH, requests).await
    }

    pub async fn call_streaming(
        &mut self,
        path: &'static str,
        requests: impl Stream<Item = Bytes> + Send + 'static,
    ) -> Result<Streaming<Bytes>> {
        let path = PathAndQuery::from_static(path);
        self.0.ready().await.unwrap();
        let call = self.0.streaming(Request::new(requests), path, RawCodec);
        Ok(call.await?.into_inner())
    }

    pub async fn call_unary(&mut self, path: &'static str, request: Bytes) -> Result<Bytes> {
        let path = PathAndQuery::from_static(path);
        self.0.ready().await.unwrap();
        let call = self.0.unary(Request::new(request), path, RawCodec);
        Ok(call.await?.into_inner())
    }
}
