//! The gRPC services, and the router that selects one by request path.

mod batch;
mod grading;
mod health;
mod reflection;
mod validation;
mod verdict_stream;

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tower::Service;

pub use grading::GradingService;
pub use validation::ValidationService;

use self::health::HealthService;
use self::reflection::ReflectionService;
use super::Resources;
use super::call::{CallContext, Method};
use super::grpc::{ResponseFuture, reject_unknown_method};

/// The size limit for health and reflection requests. It is small because such a request holds only
/// one name, and because clients can send health checks without a token.
const MAX_NAME_REQUEST_BYTES: usize = 4 << 10;

#[derive(Clone)]
pub(super) struct Router {
    validation: ValidationService,
    grading: GradingService,
    health: HealthService,
    reflection: ReflectionService,
}

impl Router {
    pub fn new(resources: &Arc<Resources>, shutdown_requested: CancellationToken) -> Self {
        Self {
            validation: ValidationService::new(Arc::clone(resources)),
            grading: GradingService::new(Arc::clone(resources)),
            health: HealthService::new(Arc::clone(resources), shutdown_requested),
            reflection: ReflectionService::new(Arc::clone(resources)),
        }
    }
}

impl Service<Request<Body>> for Router {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> ResponseFuture {
        match CallContext::from_request(&request).method {
            Method::Validation(_) => self.validation.call(request),
            Method::Grading(_) => self.grading.call(request),
            Method::Health(method) => self.health.serve(method, request),
            Method::Reflection => self.reflection.serve(request),
            Method::Unknown => reject_unknown_method(),
        }
    }
}
