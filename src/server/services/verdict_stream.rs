//! The response stream of `ValidateStream` and `ValidateBlocks`.
//!
//! The stream reads requests only when it is polled, and reads at most a few batches ahead of its
//! consumer. This applies backpressure to a client that does not read its responses.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{self, Either, Ready};
use futures_util::stream::BoxStream;
use tokio_stream::{Stream, StreamExt};
use tonic::Status;

use super::batch::{Batch, BatchOutput, Placement};
use crate::server::grpc::Messages;
use crate::server::resources::{CallResources, JobClass, JobHandle};
use crate::wire::methods::ValidationMethod;

/// A stream has one job slot for each worker, plus this many. Results are yielded in order, so
/// without the extra slots, workers would be idle while the oldest job is unfinished.
const EXTRA_JOB_SLOT_COUNT: usize = 2;
/// A batch occupies one more job slot for each multiple of this size, so that one stream of large
/// messages does not fill a memory pool.
const MAX_BYTES_PER_JOB_SLOT: usize = 4 << 20;

/// A stream that groups requests into batches, runs each batch as a job, and yields the responses
/// in order.
///
/// If no job is running, a request starts immediately. Otherwise requests accumulate in
/// `next_batch`, which starts when it is full or when a job finishes.
pub struct VerdictStream {
    method: ValidationMethod,
    resources: CallResources,
    /// The incoming requests, or `None` after the last request or an error.
    requests: Option<BoxStream<'static, Result<Batch, Status>>>,
    next_batch: Batch,
    /// The started jobs whose output has not been yielded, oldest first.
    jobs: VecDeque<Job>,
    /// The error that ends the stream, which is yielded after the output of all `jobs`.
    error: Option<Status>,
}

struct Job {
    /// `Left` holds the result of a batch that ran inline, and `Right` awaits a worker.
    output: Either<Ready<Result<BatchOutput, Status>>, JobHandle<BatchOutput>>,
    /// The number of the stream's job slots that this job occupies.
    slot_count: usize,
}

impl VerdictStream {
    pub fn new(
        method: ValidationMethod,
        requests: impl Stream<Item = Result<Messages, Status>> + Send + 'static,
        resources: CallResources,
    ) -> Self {
        let shared_resources = Arc::clone(&resources);
        let requests = requests.then(move |messages| {
            let resources = Arc::clone(&shared_resources);
            async move { Ok(Batch::reserve(method, messages?, &resources).await) }
        });
        Self {
            method,
            resources,
            requests: Some(Box::pin(requests)),
            next_batch: Batch::default(),
            jobs: VecDeque::new(),
            error: None,
        }
    }

    /// Returns whether the stream may read another request. With nothing in progress it always may;
    /// otherwise it needs a free job slot and enough free memory.
    fn can_read(&self) -> bool {
        if self.jobs.is_empty() && self.next_batch.is_empty() {
            return true;
        }
        let used_slots: usize = self.jobs.iter().map(|job| job.slot_count).sum();
        used_slots < self.resources.limits.threads + EXTRA_JOB_SLOT_COUNT
            && self.resources.memory.allows_read_ahead()
    }

    fn read_ready_requests(&mut self, context: &mut Context<'_>) {
        while self.can_read()
            && let Some(requests) = &mut self.requests
            && let Poll::Ready(item) = requests.as_mut().poll_next(context)
        {
            match item.transpose() {
                Ok(Some(batch)) => self.next_batch.append(batch),
                end => {
                    self.error = end.err();
                    self.requests = None;
                }
            }
            if self.next_batch.is_full() || self.requests.is_none() {
                self.start_next_batch();
            }
        }
    }

    fn start_next_batch(&mut self) {
        if self.next_batch.is_empty() {
            return;
        }
        let batch = std::mem::take(&mut self.next_batch);
        let slot_count = 1 + batch.byte_count() / MAX_BYTES_PER_JOB_SLOT;
        let is_server_idle = self.jobs.is_empty() && self.resources.is_only_call();
        let output = match batch.choose_placement(is_server_idle) {
            Placement::Inline => Either::Left(future::ok(batch.run(self.method, &self.resources))),
            Placement::Worker => {
                Either::Right(batch.spawn(self.method, JobClass::Bulk, &self.resources))
            }
        };
        self.jobs.push_back(Job { output, slot_count });
    }

    /// Discards all later requests, and ends the stream with `status`.
    fn abort(&mut self, status: Status) {
        self.requests = None;
        self.next_batch = Batch::default();
        self.jobs.clear();
        self.error = Some(status);
    }
}

impl Stream for VerdictStream {
    type Item = Result<Bytes, Status>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.read_ready_requests(context);
        if self.jobs.is_empty() {
            self.start_next_batch();
        }
        let Some(oldest_job) = self.jobs.front_mut() else {
            return match self.requests {
                Some(_) => Poll::Pending,
                None => Poll::Ready(self.error.take().map(Err)),
            };
        };
        let output =
            ready!(oldest_job.output.poll_unpin(context)).unwrap_or_else(|status| BatchOutput {
                responses: Bytes::new(),
                error: Some(status),
            });
        // Start the next batch before yielding. A batch holds memory for its largest possible
        // responses until it has run, and the consumer may not poll again for a long time.
        self.start_next_batch();
        self.jobs.pop_front();
        if let Some(status) = output.error {
            self.abort(status);
        }
        if output.responses.is_empty() {
            return Poll::Ready(self.error.take().map(Err));
        }
        Poll::Ready(Some(Ok(output.responses)))
    }
}
