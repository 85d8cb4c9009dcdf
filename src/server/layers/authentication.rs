//! Rejects a call that has no valid bearer token, and ends an open call if its token is revoked.
//! Health checks need no token.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::HeaderMap;
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::Status;

use super::{CallGuard, CallPolicy};
use crate::server::Resources;
use crate::server::call::CallContext;
use crate::server::credentials::{Authentication, CredentialStore};
use crate::server::metrics::RejectionReason;

#[derive(Clone)]
pub struct Authenticator {
    resources: Arc<Resources>,
    credentials: Arc<CredentialStore>,
}

/// A guard that ends its call with `UNAUTHENTICATED` when the call's token is revoked.
pub struct RevocationGuard(Pin<Box<WaitForCancellationFutureOwned>>);

impl Authenticator {
    pub fn new(resources: &Arc<Resources>, credentials: &Arc<CredentialStore>) -> Self {
        Self {
            resources: Arc::clone(resources),
            credentials: Arc::clone(credentials),
        }
    }
}

impl CallPolicy for Authenticator {
    type Guard = RevocationGuard;

    fn admit(
        &self,
        call: &Arc<CallContext>,
        headers: &HeaderMap,
    ) -> Result<Option<RevocationGuard>, Status> {
        if call.method.is_health() {
            return Ok(None);
        }
        match self.credentials.authenticate(headers) {
            Authentication::NotRequired => Ok(None),
            Authentication::Accepted(caller) => {
                _ = call.token_name.set(caller.token_name);
                Ok(Some(RevocationGuard(Box::pin(
                    caller.revoked.cancelled_owned(),
                ))))
            }
            Authentication::Rejected => {
                let metrics = &self.resources.metrics;
                metrics.record_rejection(RejectionReason::Unauthenticated);
                Err(Status::unauthenticated(
                    "the token is missing or invalid; send \"authorization: Bearer TOKEN\"",
                ))
            }
        }
    }
}

impl CallGuard for RevocationGuard {
    fn poll_abort(&mut self, context: &mut Context<'_>) -> Poll<Status> {
        let revoked = self.0.as_mut().poll(context);
        revoked.map(|()| Status::unauthenticated("the token was revoked"))
    }
}
