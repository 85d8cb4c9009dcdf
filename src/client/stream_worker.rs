//! Sends batches on one `ValidateStream` call, and reopens the call when it fails.

use std::collections::VecDeque;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use bytes::Bytes;
use http::uri::PathAndQuery;
use prost::Message;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::client::Grpc;
use tonic::{Code, Request, Streaming};

use super::encoded_batch::EncodedBatch;
use super::{ClientError, Remote};
use crate::wire::{RawCodec, pb};

const METHOD_PATH: &str = "/streetgrid.v1.ValidationService/ValidateStream";
const MAX_CASES_PER_MESSAGE: usize = 1024;
/// `cases_per_message` is divided by this each time that the server rejects a message as too large.
const MESSAGE_SHRINK_FACTOR: usize = 4;
/// The delays between reconnection attempts. Jitter makes each delay up to twice as long.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(15))
    .with_max_delay(Duration::from_millis(500))
    .without_max_times()
    .with_jitter();

/// The verdicts of a batch. If `error` is set, they cover only a prefix of the batch.
#[derive(Default)]
pub(super) struct BatchResult {
    pub verdicts: Vec<pb::Verdict>,
    pub error: Option<ClientError>,
}

/// A batch that has not received all of its verdicts.
pub(super) struct PendingBatch {
    cases: EncodedBatch,
    verdicts: Vec<pb::Verdict>,
    result_sender: oneshot::Sender<BatchResult>,
}

impl PendingBatch {
    pub fn new(cases: EncodedBatch, result_sender: oneshot::Sender<BatchResult>) -> Self {
        Self {
            cases,
            verdicts: Vec::new(),
            result_sender,
        }
    }

    fn count_missing_verdicts(&self) -> usize {
        self.cases.case_count() - self.verdicts.len()
    }

    /// Queues requests on `sender` for the cases that have no verdict yet.
    fn send_requests(&self, sender: &mpsc::UnboundedSender<Bytes>, cases_per_message: usize) {
        let first_index = self.verdicts.len();
        for request in self.cases.split_requests(first_index, cases_per_message) {
            // If the call has ended, its response stream reports the reason.
            _ = sender.send(request);
        }
    }

    fn finish(self, error: Option<ClientError>) {
        let verdicts = self.verdicts;
        _ = self.result_sender.send(BatchResult { verdicts, error });
    }
}

/// A period in which calls have failed and no verdict has arrived.
struct Outage {
    started_at: Instant,
    backoff: ExponentialBackoff,
}

/// The task that owns one stream: it sends batches, collects their verdicts, and retries. Its
/// channels can be unbounded because `Dispatcher` limits the bytes in flight.
pub(super) struct StreamWorker {
    remote: Remote,
    new_batches: mpsc::UnboundedReceiver<PendingBatch>,
    /// The batches that are waiting for verdicts, oldest first.
    pending_batches: VecDeque<PendingBatch>,
    cases_per_message: usize,
    outage: Option<Outage>,
}

impl StreamWorker {
    pub fn new(remote: Remote, new_batches: mpsc::UnboundedReceiver<PendingBatch>) -> Self {
        Self {
            remote,
            new_batches,
            pending_batches: VecDeque::new(),
            cases_per_message: MAX_CASES_PER_MESSAGE,
            outage: None,
        }
    }

    /// Processes batches until `new_batches` is closed and the call has ended, or until a permanent
    /// error occurs.
    pub async fn run(mut self) {
        while self.wait_for_batch().await
            && let Err(error) = self.run_call().await
        {
            if !self.prepare_retry(&error).await
                && let Some(batch) = self.pending_batches.pop_front()
            {
                return batch.finish(Some(error));
            }
        }
    }

    /// Waits until at least one batch is pending. Returns false if none is pending and
    /// `new_batches` is closed.
    async fn wait_for_batch(&mut self) -> bool {
        if self.pending_batches.is_empty() {
            self.pending_batches.extend(self.new_batches.recv().await);
            self.outage = None;
        }
        !self.pending_batches.is_empty()
    }

    /// Sleeps after a connection failure, or reduces the message size after `RESOURCE_EXHAUSTED`.
    /// Returns false if `error` is permanent or the `retry_for` period has expired.
    async fn prepare_retry(&mut self, error: &ClientError) -> bool {
        match error {
            ClientError::Unreachable { .. } => {
                let outage = self.outage.get_or_insert_with(|| Outage {
                    started_at: Instant::now(),
                    backoff: BACKOFF.build(),
                });
                if outage.started_at.elapsed() >= self.remote.retry_for {
                    return false;
                }
                sleep(outage.backoff.next().unwrap_or_default()).await;
                true
            }
            ClientError::Status(status)
                if status.code() == Code::ResourceExhausted && self.cases_per_message > 1 =>
            {
                self.cases_per_message = self.cases_per_message.div_ceil(MESSAGE_SHRINK_FACTOR);
                true
            }
            _ => false,
        }
    }

    /// Opens a call and sends batches on it, until there are no more or the call fails.
    async fn run_call(&mut self) -> Result<(), ClientError> {
        let (request_sender, requests) = mpsc::unbounded_channel();
        for batch in &self.pending_batches {
            batch.send_requests(&request_sender, self.cases_per_message);
        }
        let mut waiting_since = Instant::now();
        let connection = &self.remote.connection;
        let mut responses = connection
            .with_timeout(self.remote.verdict_timeout, self.open_call(requests))
            .await?;

        // Dropping the sender ends the request stream.
        let mut request_sender = Some(request_sender);
        loop {
            // The timeout applies to verdicts instead of pings, because a proxy can answer pings
            // for a server that has hung.
            let time_left = if self.pending_batches.is_empty() {
                Duration::MAX
            } else {
                let elapsed = waiting_since.elapsed();
                self.remote.verdict_timeout.saturating_sub(elapsed)
            };
            tokio::select! {
                batch = self.new_batches.recv(), if request_sender.is_some() => {
                    let (Some(batch), Some(sender)) = (batch, &request_sender) else {
                        request_sender = None;
                        continue;
                    };
                    if self.pending_batches.is_empty() {
                        waiting_since = Instant::now();
                    }
                    batch.send_requests(sender, self.cases_per_message);
                    self.pending_batches.push_back(batch);
                }
                response = timeout(time_left, responses.message()) => {
                    let connection = &self.remote.connection;
                    let is_finished = request_sender.is_none() && self.pending_batches.is_empty();
                    let response = response
                        .map_err(|_| connection.make_timeout_error(self.remote.verdict_timeout))?
                        .map_err(|status| connection.classify_error(&status))?;
                    match response {
                        Some(response) => self.record_response(response)?,
                        None if is_finished => return Ok(()),
                        None => return Err(connection.make_unreachable_error("the stream ended early")),
                    }
                    waiting_since = Instant::now();
                }
            }
        }
    }

    async fn open_call(
        &self,
        requests: mpsc::UnboundedReceiver<Bytes>,
    ) -> Result<Streaming<Bytes>, ClientError> {
        let connection = &self.remote.connection;
        let mut client = Grpc::new(connection.open_channel().await?);
        if let Some(encoding) = connection.compression {
            client = client.send_compressed(encoding);
        }
        let call = async {
            client.ready().await.map_err(tonic::Status::from_error)?;
            let request = Request::new(UnboundedReceiverStream::new(requests));
            let path = PathAndQuery::from_static(METHOD_PATH);
            client.streaming(request, path, RawCodec).await
        };
        let response = call
            .await
            .map_err(|status| connection.classify_open_error(&status))?;
        Ok(response.into_inner())
    }

    /// Adds the verdicts in `response` to the oldest pending batch, and finishes that batch if it
    /// is complete.
    fn record_response(&mut self, response: Bytes) -> Result<(), ClientError> {
        let verdicts = pb::ValidateStreamResponse::decode(response)
            .map_err(|_| ClientError::Protocol("the message is not valid protobuf"))?
            .verdicts;
        let batch = self
            .pending_batches
            .front_mut()
            .filter(|batch| verdicts.len() <= batch.count_missing_verdicts())
            .ok_or(ClientError::Protocol("more verdicts than cases"))?;
        if batch.verdicts.is_empty() {
            batch.verdicts = verdicts;
        } else {
            batch.verdicts.extend(verdicts);
        }
        self.outage = None;

        let is_complete = |batch: &mut PendingBatch| batch.count_missing_verdicts() == 0;
        if let Some(batch) = self.pending_batches.pop_front_if(is_complete) {
            batch.finish(None);
        }
        Ok(())
    }
}
