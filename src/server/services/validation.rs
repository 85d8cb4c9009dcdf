//! The implementation of `streetgrid.v1.ValidationService`.

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;
use tower::Service;

use super::batch::{Batch, Placement};
use super::verdict_stream::VerdictStream;
use crate::server::Resources;
use crate::server::grpc::{self, MessageReader, ResponseFuture, ResponseStream};
use crate::server::resources::{CallResources, JobClass};
use crate::wire::methods::ValidationMethod;

/// The tonic service for `streetgrid.v1.ValidationService`. See the [module example](crate::server).
#[derive(Clone)]
pub struct ValidationService {
    resources: Arc<Resources>,
}

impl ValidationService {
    /// Creates a service that applies the message and memory limits of `resources`.
    pub fn new(resources: Arc<Resources>) -> Self {
        Self { resources }
    }
}

impl NamedService for ValidationService {
    const NAME: &str = ValidationMethod::SERVICE_NAME;
}

impl Service<Request<Body>> for ValidationService {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> ResponseFuture {
        use ValidationMethod::{Validate, ValidateBatch, ValidateBlocks, ValidateStream};

        let Some(method) = ValidationMethod::from_path(request.uri().path()) else {
            return grpc::reject_unknown_method();
        };
        let resources = self.resources.open_call();
        let max_bytes = resources.limits.max_request_bytes;
        grpc::serve_call(request, &self.resources, max_bytes, |reader| async move {
            match method {
                Validate | ValidateBatch => validate_unary(method, reader, resources).await,
                ValidateStream | ValidateBlocks => {
                    let verdicts = VerdictStream::new(method, reader.into_stream(), resources);
                    Ok(Box::pin(verdicts) as ResponseStream)
                }
            }
        })
    }
}

async fn validate_unary(
    method: ValidationMethod,
    reader: MessageReader,
    resources: CallResources,
) -> Result<ResponseStream, Status> {
    let request = reader.read_single_message().await?;
    let class = JobClass::for_unary_request(request.byte_count());
    let batch = Batch::reserve(method, request, &resources).await;
    let output = match batch.choose_placement(resources.is_only_call()) {
        Placement::Inline => batch.run(method, &resources),
        Placement::Worker => batch.spawn(method, class, &resources).await?,
    };
    match output.error {
        Some(status) => Err(status),
        None => Ok(grpc::make_single_response(output.responses)),
    }
}
