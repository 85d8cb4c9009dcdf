//! A batch of validation requests, whose grids are walked together in one job.

use std::sync::Arc;

use bytes::Bytes;
use tonic::Status;

use crate::puzzle::CELLS_TO_FILL_LANES;
use crate::server::Resources;
use crate::server::grpc::{Messages, frame_messages};
use crate::server::resources::{JobClass, JobHandle, MemoryPermit};
use crate::wire::handler::{RequestHandler, estimate_response_bytes};
use crate::wire::methods::ValidationMethod;

/// The size at which a batch is full. It is large enough to fill every lane of the interleaved
/// walker.
const FULL_BATCH_BYTES: usize = CELLS_TO_FILL_LANES;
/// The size that each [`Messages`] value adds to a batch beyond its own bytes, so that many tiny
/// HTTP/2 frames also fill a batch.
const GROUP_OVERHEAD_BYTES: usize = 128;
/// The largest batch that runs on the I/O thread while the server has other work. Such a batch
/// takes about as long as waking a worker thread would.
const MAX_INLINE_BYTES: usize = 8 << 10;
/// The largest batch that runs on the I/O thread when there is no other work to delay. It is enough
/// for one 300 x 300 grid.
const MAX_INLINE_BYTES_WHEN_IDLE: usize = 192 << 10;

/// Request messages, and the memory that is reserved for their responses.
#[derive(Default)]
pub struct Batch {
    requests: Vec<Messages>,
    response_permits: Vec<MemoryPermit>,
    byte_count: usize,
}

pub struct BatchOutput {
    /// Framed responses to the requests that precede the first invalid one.
    pub responses: Bytes,
    /// The error of the first invalid request, if there is one.
    pub error: Option<Status>,
}

/// The thread that runs a batch.
pub enum Placement {
    /// The I/O thread that received it.
    Inline,
    Worker,
}

impl Batch {
    /// Creates a batch from `requests`, after waiting for enough memory to hold their largest
    /// possible responses.
    pub async fn reserve(
        method: ValidationMethod,
        requests: Messages,
        resources: &Resources,
    ) -> Self {
        let max_cases = resources.limits.max_cases;
        let response_bytes = requests
            .iter()
            .map(|request| estimate_response_bytes(method, request, max_cases))
            .sum();
        let permit = resources.memory.responses.acquire(response_bytes).await;
        Self {
            byte_count: requests.byte_count(),
            requests: vec![requests],
            response_permits: vec![permit],
        }
    }

    pub fn append(&mut self, other: Self) {
        self.requests.extend(other.requests);
        self.response_permits.extend(other.response_permits);
        self.byte_count += other.byte_count;
    }

    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.byte_count + self.requests.len() * GROUP_OVERHEAD_BYTES >= FULL_BATCH_BYTES
    }

    pub fn byte_count(&self) -> usize {
        self.byte_count
    }

    /// Chooses the thread that runs the batch, from its size. `is_server_idle` must be true only if
    /// the server has no other call or job.
    pub fn choose_placement(&self, is_server_idle: bool) -> Placement {
        let max_inline_bytes = if is_server_idle {
            MAX_INLINE_BYTES_WHEN_IDLE
        } else {
            MAX_INLINE_BYTES
        };
        if self.byte_count <= max_inline_bytes {
            Placement::Inline
        } else {
            Placement::Worker
        }
    }

    /// Queues [`run`](Self::run) on the worker pool.
    pub fn spawn(
        self,
        method: ValidationMethod,
        class: JobClass,
        resources: &Arc<Resources>,
    ) -> JobHandle<BatchOutput> {
        let job_resources = Arc::clone(resources);
        let job = move || self.run(method, &job_resources);
        resources.workers.spawn(class, job)
    }

    /// Handles the requests on the current thread, and stops at the first invalid one.
    pub fn run(self, method: ValidationMethod, resources: &Resources) -> BatchOutput {
        // Only a single message is split among threads. A batch of several messages is small, so it
        // runs on one thread, in parallel with other batches.
        let allow_parallel = matches!(&self.requests[..], [group] if group.message_count() == 1);
        let limits = resources.limits.to_message_limits();
        let mut handler = RequestHandler::new(method, limits, allow_parallel);
        let result = self
            .requests
            .iter()
            .flat_map(Messages::iter)
            .try_for_each(|request| handler.handle_request(request));
        drop(self.requests);

        let responses = handler.finish();
        resources.metrics.record_cases(&responses.counts);
        BatchOutput {
            responses: frame_messages(responses.iter(), self.response_permits),
            error: result.err(),
        }
    }
}
