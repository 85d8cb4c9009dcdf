//! Distributes batches over the streams, and limits the total size of the batches in flight.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::JoinHandle;

use super::encoded_batch::EncodedBatch;
use super::stream_worker::{BatchResult, PendingBatch, StreamWorker};
use super::{ClientError, Remote};
use crate::puzzle::{GridSource, Verdict};
use crate::wire::pb;

/// The maximum total size, over all streams, of the batches that have been sent and whose verdicts
/// have not been consumed. It is enough for 1 GB/s at a round-trip time of 20 ms.
const MAX_IN_FLIGHT_BYTES: usize = 24 << 20;
/// The approximate memory that a case and its verdict use in addition to the grid's cells.
const CASE_OVERHEAD_BYTES: usize = 256;

/// Cases, and one verdict for each.
pub(super) type ValidatedBatch<Case> = (Vec<Case>, Vec<Verdict>);

/// Sends each batch to the next stream, round robin.
pub(super) struct Dispatcher {
    workers: VecDeque<mpsc::UnboundedSender<PendingBatch>>,
    in_flight_bytes: Arc<Semaphore>,
}

/// A batch that has been dispatched.
pub(super) struct InFlightBatch<Case> {
    cases: Vec<Case>,
    result: oneshot::Receiver<BatchResult>,
    permit: OwnedSemaphorePermit,
}

/// The result of a batch, as an iterator of at most two items: the cases that received a verdict,
/// and then the error if the batch failed.
pub(super) struct FinishedBatch<Case> {
    validated: Option<Result<ValidatedBatch<Case>, ClientError>>,
    error: Option<ClientError>,
    _permit: OwnedSemaphorePermit,
}

impl Dispatcher {
    /// Spawns a task for each stream. The tasks end after the dispatcher is dropped.
    pub fn start(remote: &Remote, runtime: &Handle) -> (Self, Vec<JoinHandle<()>>) {
        let mut workers = VecDeque::new();
        let mut tasks = Vec::new();
        for _ in 0..remote.streams.get() {
            let (sender, receiver) = mpsc::unbounded_channel();
            workers.push_back(sender);
            tasks.push(runtime.spawn(StreamWorker::new(remote.clone(), receiver).run()));
        }
        let dispatcher = Self {
            workers,
            in_flight_bytes: Arc::new(Semaphore::new(MAX_IN_FLIGHT_BYTES)),
        };
        (dispatcher, tasks)
    }

    /// Waits until `cases` fit within [`MAX_IN_FLIGHT_BYTES`], and sends those that have a grid.
    pub async fn dispatch_batch<Case: GridSource>(
        &mut self,
        cases: Vec<Case>,
    ) -> InFlightBatch<Case> {
        let size = estimate_size(&cases).min(MAX_IN_FLIGHT_BYTES);
        let permit = Arc::clone(&self.in_flight_bytes)
            .acquire_many_owned(size as u32)
            .await
            .expect("the semaphore is never closed");

        let encoded = EncodedBatch::new(cases.iter().flat_map(Case::grid));
        let (result_sender, result) = oneshot::channel();
        // If the worker has exited, the failed send drops `result_sender`, and
        // `InFlightBatch::wait` then reports `StreamClosed`.
        _ = self.workers[0].send(PendingBatch::new(encoded, result_sender));
        self.workers.rotate_left(1);
        InFlightBatch {
            cases,
            result,
            permit,
        }
    }
}

impl<Case: GridSource> InFlightBatch<Case> {
    pub async fn wait(self) -> FinishedBatch<Case> {
        let result = self.result.await.unwrap_or_else(|_| BatchResult {
            verdicts: Vec::new(),
            error: Some(ClientError::StreamClosed),
        });
        FinishedBatch {
            validated: match_verdicts(self.cases, result.verdicts).transpose(),
            error: result.error,
            _permit: self.permit,
        }
    }
}

impl<Case> Iterator for FinishedBatch<Case> {
    type Item = Result<ValidatedBatch<Case>, ClientError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.validated.take().or_else(|| self.error.take().map(Err))
    }
}

fn estimate_size(cases: &[impl GridSource]) -> usize {
    let grids = cases.iter().flat_map(GridSource::grid);
    let cell_count: usize = grids.map(|grid| grid.cell_count()).sum();
    cell_count + cases.len() * CASE_OVERHEAD_BYTES
}

/// Pairs `cases` with the `received` verdicts, and returns the longest prefix in which every case
/// has a verdict, or `None` if that prefix is empty. A case without a valid grid was not sent, so
/// its verdict is its own parse error.
fn match_verdicts<Case: GridSource>(
    mut cases: Vec<Case>,
    received: Vec<pb::Verdict>,
) -> Result<Option<ValidatedBatch<Case>>, ClientError> {
    let mut received = received.into_iter();
    let mut verdicts = Vec::with_capacity(cases.len());
    for case in &cases {
        if let Err(error) = case.grid() {
            verdicts.push(Err(error.clone()));
        } else if let Some(verdict) = received.next() {
            verdicts.push(convert_verdict(verdict)?);
        } else {
            break;
        }
    }
    cases.truncate(verdicts.len());
    Ok((!cases.is_empty()).then_some((cases, verdicts)))
}

fn convert_verdict(verdict: pb::Verdict) -> Result<Verdict, ClientError> {
    match (verdict.outcome(), verdict.error) {
        (pb::Outcome::Path, _) => Ok(Ok(true)),
        (pb::Outcome::NoPath, _) => Ok(Ok(false)),
        (pb::Outcome::InvalidGrid, Some(error)) => Ok(Err(error.into())),
        _ => Err(ClientError::Protocol("a verdict has an unknown outcome")),
    }
}
