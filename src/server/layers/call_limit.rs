//! Enforces `max_calls` across all connections.

use std::sync::Arc;

use http::HeaderMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::Status;

use super::{CallGuard, CallPolicy};
use crate::server::Resources;
use crate::server::call::{CallContext, Method};
use crate::server::metrics::RejectionReason;
use crate::wire::methods::HealthMethod;

#[derive(Clone)]
pub struct CallLimiter {
    resources: Arc<Resources>,
    /// Limits all open calls, except those to the health service, to `max_calls`.
    calls: CallSemaphore,
    /// Limits grading calls to half of `max_calls`, so that they cannot exclude validation calls. A
    /// grading call needs a permit from both this semaphore and `calls`.
    grading_calls: CallSemaphore,
    /// Limits `Health.Watch` calls separately. They need no token, so an anonymous client could
    /// otherwise exhaust the permits of `calls`.
    health_watches: CallSemaphore,
}

#[derive(Clone)]
struct CallSemaphore {
    permits: Arc<Semaphore>,
    limit: usize,
    /// The kind of call, for the error message.
    description: &'static str,
}

/// A guard that holds a call's semaphore permits until the call ends.
pub struct CallPermits {
    _permit: OwnedSemaphorePermit,
    _grading_permit: Option<OwnedSemaphorePermit>,
}

impl CallGuard for CallPermits {}

impl CallLimiter {
    pub fn new(resources: &Arc<Resources>) -> Self {
        let max_calls = resources.limits.max_calls;
        let create_semaphore = |limit, description| CallSemaphore {
            permits: Arc::new(Semaphore::new(limit)),
            limit,
            description,
        };
        Self {
            resources: Arc::clone(resources),
            calls: create_semaphore(max_calls, "calls"),
            grading_calls: create_semaphore(max_calls.div_ceil(2), "grading calls"),
            health_watches: create_semaphore(max_calls, "health watches"),
        }
    }

    fn try_acquire_permit(
        &self,
        semaphore: &CallSemaphore,
    ) -> Result<OwnedSemaphorePermit, Status> {
        Arc::clone(&semaphore.permits)
            .try_acquire_owned()
            .map_err(|_| {
                self.resources
                    .metrics
                    .record_rejection(RejectionReason::TooManyCalls);
                Status::unavailable(format!(
                    "too many concurrent {} (limit {}); retry later",
                    semaphore.description, semaphore.limit
                ))
            })
    }
}

impl CallPolicy for CallLimiter {
    type Guard = CallPermits;

    fn admit(&self, call: &Arc<CallContext>, _: &HeaderMap) -> Result<Option<CallPermits>, Status> {
        let semaphore = match call.method {
            Method::Health(HealthMethod::Watch) => &self.health_watches,
            Method::Health(_) | Method::Unknown => return Ok(None),
            _ => &self.calls,
        };
        let grading_permit = match call.method {
            Method::Grading(_) => Some(self.try_acquire_permit(&self.grading_calls)?),
            _ => None,
        };
        Ok(Some(CallPermits {
            _permit: self.try_acquire_permit(semaphore)?,
            _grading_permit: grading_permit,
        }))
    }
}
