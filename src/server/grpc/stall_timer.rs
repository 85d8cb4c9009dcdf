//! Enforces `stall_timeout` while a message is being received or sent.

use tokio::time::{Instant, sleep_until};
use tonic::Status;

use crate::server::Resources;
use crate::server::metrics::RejectionReason;

/// The number of transferred bytes that restarts the timer. If a single byte were enough, a very
/// slow client could hold memory indefinitely.
const MIN_PROGRESS_BYTES: usize = 16 << 10;

/// The transfer that a [`StallTimer`] monitors, which selects the error message.
#[derive(Clone, Copy)]
pub enum StalledOperation {
    ReceiveRequest,
    SendResponse,
}

/// A timer that expires if a transfer advances by less than [`MIN_PROGRESS_BYTES`] within
/// `stall_timeout`.
pub struct StallTimer {
    operation: StalledOperation,
    /// The time at which the transfer first had to wait. It is set lazily, so that a transfer that
    /// never waits does not read the clock.
    started_at: Option<Instant>,
    transferred_bytes: usize,
}

impl StallTimer {
    pub fn new(operation: StalledOperation) -> Self {
        Self {
            operation,
            started_at: None,
            transferred_bytes: 0,
        }
    }

    pub fn record_progress(&mut self, bytes: usize) {
        self.transferred_bytes += bytes;
        if self.transferred_bytes >= MIN_PROGRESS_BYTES {
            *self = Self::new(self.operation);
        }
    }

    /// Awaits `future`, unless the timer expires first.
    pub async fn run<T>(
        &mut self,
        resources: &Resources,
        future: impl Future<Output = T>,
    ) -> Result<T, Status> {
        // The timer is boxed when it is first polled, so that it does not enlarge the future of
        // every call.
        let expiry = async { Box::pin(self.wait_for_expiry(resources)).await };
        tokio::select! {
            biased;
            output = future => Ok(output),
            status = expiry => Err(status),
        }
    }

    async fn wait_for_expiry(&mut self, resources: &Resources) -> Status {
        let timeout = resources.limits.stall_timeout;
        sleep_until(*self.started_at.get_or_insert_with(Instant::now) + timeout).await;
        resources.metrics.record_rejection(RejectionReason::Stalled);
        let cause = match self.operation {
            StalledOperation::ReceiveRequest => "the client did not finish sending its request",
            StalledOperation::SendResponse => {
                "the client did not read responses; read them concurrently with sending"
            }
        };
        Status::deadline_exceeded(format!("stall timeout ({timeout:?}): {cause}"))
    }
}
