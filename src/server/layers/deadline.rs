//! Ends a call at its `grpc-timeout`, or at the end of a shutdown's grace period.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::HeaderMap;
use tokio::time::{Sleep, sleep_until};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::Status;

use super::{CallGuard, CallPolicy};
use crate::server::call::CallContext;

#[derive(Clone)]
pub struct DeadlinePolicy;

/// A guard that ends its call when the deadline or the grace period expires. It creates its two
/// futures on the first poll, because most unary calls finish before the guard is polled.
pub struct DeadlineGuard {
    call: Arc<CallContext>,
    deadline_timer: Option<Pin<Box<Sleep>>>,
    grace_expired: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
}

impl CallPolicy for DeadlinePolicy {
    type Guard = DeadlineGuard;

    fn admit(
        &self,
        call: &Arc<CallContext>,
        _: &HeaderMap,
    ) -> Result<Option<DeadlineGuard>, Status> {
        Ok(Some(DeadlineGuard {
            call: Arc::clone(call),
            deadline_timer: None,
            grace_expired: None,
        }))
    }
}

impl CallGuard for DeadlineGuard {
    fn poll_abort(&mut self, context: &mut Context<'_>) -> Poll<Status> {
        if let Some(deadline) = self.call.deadline {
            let timer = self
                .deadline_timer
                .get_or_insert_with(|| Box::pin(sleep_until(deadline)));
            if timer.as_mut().poll(context).is_ready() {
                return Poll::Ready(make_deadline_status());
            }
        }
        let token = &self.call.connection.grace_expired;
        let grace_expired = self
            .grace_expired
            .get_or_insert_with(|| Box::pin(token.clone().cancelled_owned()));
        grace_expired.as_mut().poll(context).map(|()| {
            Status::unavailable(
                "the server is shutting down; resend the cases that have no verdict",
            )
        })
    }
}

pub fn make_deadline_status() -> Status {
    Status::deadline_exceeded("the call's deadline has passed")
}
