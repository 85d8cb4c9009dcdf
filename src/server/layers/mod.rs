//! The tower layers around the services, outermost first: metrics and logs, authentication, the
//! limit on open calls, and deadlines.
//!
//! An ordinary tower layer is finished once the response headers are ready, but a streaming call
//! continues long after that. Each layer here is therefore a [`CallPolicy`], which returns a
//! [`CallGuard`] that lives as long as the response body and can end the call.

mod authentication;
mod call_limit;
mod deadline;
mod recorder;

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use tonic::Status;
use tonic::body::Body;
use tower::util::BoxCloneSyncService;
use tower::{Layer, Service, ServiceBuilder};

use super::Resources;
use super::call::CallContext;
use super::credentials::CredentialStore;
use super::grpc::{self, ResponseFuture};
use super::services::Router;

pub type LayeredService = BoxCloneSyncService<Request<Body>, Response<Body>, Infallible>;

pub fn apply_layers(
    router: Router,
    resources: &Arc<Resources>,
    credentials: &Arc<CredentialStore>,
) -> LayeredService {
    let service = ServiceBuilder::new()
        .layer(PolicyLayer(recorder::Recorder::new(resources)))
        .layer(PolicyLayer(authentication::Authenticator::new(
            resources,
            credentials,
        )))
        .layer(PolicyLayer(call_limit::CallLimiter::new(resources)))
        .layer(PolicyLayer(deadline::DeadlinePolicy))
        .service(router);
    BoxCloneSyncService::new(service)
}

/// The logic of one layer, which runs at the start of each call.
trait CallPolicy: Clone {
    type Guard: CallGuard;

    /// Rejects the call, or admits it with an optional guard.
    fn admit(
        &self,
        call: &Arc<CallContext>,
        headers: &HeaderMap,
    ) -> Result<Option<Self::Guard>, Status>;
}

/// The state that a layer keeps for one call. It is dropped when the call ends.
trait CallGuard: Send + Unpin + 'static {
    /// Returns `Poll::Ready` with a status if the call must end immediately with that status.
    fn poll_abort(&mut self, _context: &mut Context<'_>) -> Poll<Status> {
        Poll::Pending
    }

    /// Inspects or modifies the response headers before they are sent, and later the trailers.
    fn on_metadata(&mut self, _metadata: &mut HeaderMap) {}
}

/// Adapts a [`CallPolicy`] to tower's `Layer` trait.
struct PolicyLayer<Policy>(Policy);

impl<Policy: CallPolicy, Inner> Layer<Inner> for PolicyLayer<Policy> {
    type Service = PolicyService<Policy, Inner>;

    fn layer(&self, inner: Inner) -> Self::Service {
        let policy = self.0.clone();
        PolicyService { policy, inner }
    }
}

#[derive(Clone)]
struct PolicyService<Policy, Inner> {
    policy: Policy,
    inner: Inner,
}

impl<Policy, Inner> Service<Request<Body>> for PolicyService<Policy, Inner>
where
    Policy: CallPolicy,
    Inner: Service<Request<Body>, Error = Infallible, Future = ResponseFuture>,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<Body>) -> ResponseFuture {
        let call = CallContext::from_request(&request);
        match self.policy.admit(call, request.headers()) {
            Ok(Some(guard)) => Box::pin(guard_response(self.inner.call(request), guard)),
            Ok(None) => self.inner.call(request),
            Err(status) => grpc::reject_call(status),
        }
    }
}

/// Awaits `response` unless `guard` aborts the call first, and then moves `guard` into the response
/// body.
async fn guard_response(
    response: ResponseFuture,
    mut guard: impl CallGuard,
) -> Result<Response<Body>, Infallible> {
    let mut response = tokio::select! {
        biased;
        response = response => response?,
        status = poll_fn(|context| guard.poll_abort(context)) => grpc::build_response(Err(status)),
    };
    guard.on_metadata(response.headers_mut());
    Ok(response.map(|body| {
        Body::new(GuardedBody {
            body,
            guard,
            has_sent_data: false,
        })
    }))
}

/// A response body that ends early, with an error status in its trailers, if `guard` aborts the
/// call.
struct GuardedBody<Guard> {
    body: Body,
    guard: Guard,
    has_sent_data: bool,
}

impl<Guard: CallGuard> http_body::Body for GuardedBody<Guard> {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let mut next = Pin::new(&mut self.body).poll_frame(context);
        let should_poll_guard = match &mut next {
            Poll::Pending => true,
            Poll::Ready(Some(Ok(frame))) => match frame.trailers_mut() {
                Some(trailers) => {
                    self.guard.on_metadata(trailers);
                    false
                }
                // The guard is also polled after data frames, so that a body that is never pending
                // can be aborted. The first frame is exempt, so that a unary call avoids the cost
                // of registering wakers.
                None => std::mem::replace(&mut self.has_sent_data, true),
            },
            Poll::Ready(_) => false,
        };
        if should_poll_guard && let Poll::Ready(status) = self.guard.poll_abort(context) {
            self.body = Body::empty();
            return Poll::Ready(Some(grpc::make_trailers(&status)));
        }
        next
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
