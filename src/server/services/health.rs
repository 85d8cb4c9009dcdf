//! The standard health checking service, `grpc.health.v1.Health`.

use std::sync::Arc;

use futures_util::stream;
use http::Request;
use prost::Message;
use tokio_stream::StreamExt;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::body::Body;

use self::pb::health_check_response::ServingStatus;
use super::MAX_NAME_REQUEST_BYTES;
use crate::server::Resources;
use crate::server::call::CallContext;
use crate::server::grpc::{self, ResponseFuture, ResponseStream, frame_message};
use crate::wire::handler::DecodeError;
use crate::wire::methods::{GradingMethod, HealthMethod, ValidationMethod};

mod pb {
    tonic::include_proto!("grpc.health.v1");
}

pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("grpc.health.v1");

/// The services whose status a client can query. The empty name means the whole server.
const SERVICE_NAMES: [&str; 4] = [
    "",
    ValidationMethod::SERVICE_NAME,
    GradingMethod::SERVICE_NAME,
    HealthMethod::SERVICE_NAME,
];

#[derive(Clone)]
pub struct HealthService {
    resources: Arc<Resources>,
    shutdown_requested: CancellationToken,
}

impl HealthService {
    pub fn new(resources: Arc<Resources>, shutdown_requested: CancellationToken) -> Self {
        Self {
            resources,
            shutdown_requested,
        }
    }

    pub fn serve(&self, method: HealthMethod, request: Request<Body>) -> ResponseFuture {
        let service = self.clone();
        let call = Arc::clone(CallContext::from_request(&request));
        let max_bytes = MAX_NAME_REQUEST_BYTES;
        grpc::serve_call(request, &self.resources, max_bytes, |reader| async move {
            let request = reader.read_single_message().await?;
            let decode_name = || {
                let request = pb::HealthCheckRequest::decode(request.first())?;
                Ok::<_, DecodeError>(request.service)
            };
            match method {
                HealthMethod::Check => service.check(&decode_name()?),
                HealthMethod::List => {
                    pb::HealthListRequest::decode(request.first()).map_err(DecodeError::from)?;
                    Ok(service.list())
                }
                HealthMethod::Watch => {
                    Ok(service.watch(&decode_name()?, call.connection.closing.clone()))
                }
            }
        })
    }

    fn check(&self, name: &str) -> Result<ResponseStream, Status> {
        match self.get_status(name) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("unknown service")),
            status => Ok(grpc::make_single_response(frame_message(&to_response(
                status,
            )))),
        }
    }

    fn list(&self) -> ResponseStream {
        let statuses = SERVICE_NAMES.map(|name| (name.into(), to_response(self.get_status(name))));
        let statuses = statuses.into();
        grpc::make_single_response(frame_message(&pb::HealthListResponse { statuses }))
    }

    /// Streams the current status of the service `name`, and NOT_SERVING when a shutdown begins.
    /// The call ends when its connection starts to close, so that it does not delay a shutdown.
    fn watch(self, name: &str, connection_closing: CancellationToken) -> ResponseStream {
        let initial_status = self.get_status(name);
        let later_statuses = stream::unfold(initial_status, move |status| {
            let shutdown_requested = self.shutdown_requested.clone();
            let connection_closing = connection_closing.clone();
            async move {
                tokio::select! {
                    biased;
                    () = shutdown_requested.cancelled(), if status == ServingStatus::Serving => {
                        Some((ServingStatus::NotServing, ServingStatus::NotServing))
                    }
                    () = connection_closing.cancelled() => None,
                }
            }
        });
        let final_status =
            Status::unavailable("the connection is closing; call Watch again on a new connection");
        let responses = tokio_stream::once(initial_status)
            .chain(later_statuses)
            .map(|status| Ok(frame_message(&to_response(status))))
            .chain(tokio_stream::once(Err(final_status)));
        Box::pin(responses)
    }

    fn get_status(&self, name: &str) -> ServingStatus {
        if !SERVICE_NAMES.contains(&name) {
            ServingStatus::ServiceUnknown
        } else if self.shutdown_requested.is_cancelled() {
            ServingStatus::NotServing
        } else {
            ServingStatus::Serving
        }
    }
}

fn to_response(status: ServingStatus) -> pb::HealthCheckResponse {
    let status = status.into();
    pb::HealthCheckResponse { status }
}
