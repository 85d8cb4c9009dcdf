//! The gRPC reflection service. It serves both v1 and v1alpha, whose messages have the same
//! encoding.
//!
//! tonic-reflection performs the lookups, but it ends the stream when a lookup fails, whereas the
//! protocol requires an `ErrorResponse`. This service therefore makes a separate in-process call to
//! tonic-reflection for each request.

use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{TryStreamExt, stream};
use http::{Request, Response};
use prost::Message;
use tonic::Status;
use tonic::body::Body;
use tonic_reflection::pb::v1::server_reflection_client::ServerReflectionClient;
use tonic_reflection::pb::v1::server_reflection_response::MessageResponse;
use tonic_reflection::pb::v1::{ErrorResponse, ServerReflectionRequest, ServerReflectionResponse};
use tonic_reflection::pb::v1alpha;
use tower::util::BoxCloneSyncService;

use super::{MAX_NAME_REQUEST_BYTES, health};
use crate::server::Resources;
use crate::server::grpc::{self, Messages, ResponseFuture, ResponseStream};
use crate::wire::handler::DecodeError;

type LookupClient =
    ServerReflectionClient<BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>>;

#[derive(Clone)]
pub struct ReflectionService {
    resources: Arc<Resources>,
    client: LookupClient,
}

impl ReflectionService {
    pub fn new(resources: Arc<Resources>) -> Self {
        let lookup_service = tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(crate::wire::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(health::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(v1alpha::FILE_DESCRIPTOR_SET)
            .build_v1()
            .expect("the descriptors are generated at build time");
        let client = ServerReflectionClient::new(BoxCloneSyncService::new(lookup_service));
        Self { resources, client }
    }

    pub fn serve(&self, request: Request<Body>) -> ResponseFuture {
        let client = self.client.clone();
        let max_bytes = MAX_NAME_REQUEST_BYTES;
        grpc::serve_call(request, &self.resources, max_bytes, |reader| async move {
            let responses = reader
                .into_stream()
                .map_ok(|messages| stream::iter(decode_requests(&messages)))
                .try_flatten()
                .and_then(move |request| run_lookup(client.clone(), request));
            Ok(Box::pin(responses) as ResponseStream)
        })
    }
}

fn decode_requests(messages: &Messages) -> Vec<Result<ServerReflectionRequest, Status>> {
    let decode = |message| Ok(Message::decode(message).map_err(DecodeError::from)?);
    messages.iter().map(decode).collect()
}

/// Sends `request` to tonic-reflection and returns the framed response. A failed lookup becomes an
/// `ErrorResponse`.
async fn run_lookup(
    mut client: LookupClient,
    request: ServerReflectionRequest,
) -> Result<Bytes, Status> {
    let call = client.server_reflection_info(tokio_stream::once(request.clone()));
    let response = match call.await?.into_inner().message().await {
        Ok(response) => response.unwrap_or_default(),
        Err(status) => ServerReflectionResponse {
            valid_host: request.host.clone(),
            original_request: Some(request),
            message_response: Some(MessageResponse::ErrorResponse(ErrorResponse {
                error_code: status.code().into(),
                error_message: status.message().to_owned(),
            })),
        },
    };
    Ok(grpc::frame_message(&response))
}
