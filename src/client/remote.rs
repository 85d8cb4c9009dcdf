//! Streams a corpus through a server, with retries, and returns the verdicts in order.

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::time::Duration;
use std::{panic, thread};

use futures_util::future::join_all;
use futures_util::{Stream, StreamExt, stream};
use tokio::runtime::{self, Handle};
use tokio::time::timeout;

use super::dispatcher::{Dispatcher, InFlightBatch, ValidatedBatch};
use super::{ClientError, Connection};
use crate::puzzle::{GridSource, Verdict};

/// The maximum number of batches in flight. Only small batches reach this limit; large ones reach
/// the dispatcher's limit on bytes first.
const MAX_IN_FLIGHT_BATCHES: usize = 1024;
/// How long to wait, after the last verdict, for the calls to end normally.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(1);

/// A server, and the settings for streaming a corpus through it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remote {
    /// The server's address and credentials.
    pub connection: Connection,
    /// The number of streams. Each has its own connection, which a load balancer may route to a
    /// different replica.
    pub streams: NonZeroUsize,
    /// How long after a failure to keep starting new attempts. A verdict resets this period.
    pub retry_for: Duration,
    /// How long to wait for the next verdict, including the time to connect, before reconnecting.
    pub verdict_timeout: Duration,
}

impl Remote {
    /// The default of [`retry_for`](Self::retry_for).
    pub const RETRY_FOR: Duration = Duration::from_secs(5);
    /// The default of [`verdict_timeout`](Self::verdict_timeout).
    pub const VERDICT_TIMEOUT: Duration = Duration::from_secs(60);

    /// Creates settings with one stream and the default timeouts.
    pub fn new(connection: Connection) -> Self {
        Self {
            connection,
            streams: NonZeroUsize::MIN,
            retry_for: Self::RETRY_FOR,
            verdict_timeout: Self::VERDICT_TIMEOUT,
        }
    }

    /// Yields each batch once and in order, with a verdict for each case.
    ///
    /// If a stream fails, the cases that have no verdict are resent. At most about 24 MiB of cases
    /// are read ahead of the consumer. If a batch fails permanently, the cases at its start that
    /// did receive verdicts are yielded before the error.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// use streetgrid::client::{Connection, Remote};
    /// use streetgrid::puzzle::Grid;
    /// use tokio_stream::StreamExt;
    ///
    /// let remote = Remote::new(Connection::new("127.0.0.1:50051"));
    /// let batches = tokio_stream::iter([vec!["[[4,1]]".parse::<Grid>()]]);
    /// let mut results = std::pin::pin!(remote.stream(batches));
    /// while let Some((cases, verdicts)) = results.try_next().await? {
    ///     assert_eq!(cases.len(), verdicts.len());
    /// }
    /// # Ok(()) }
    /// ```
    ///
    /// # Panics
    ///
    /// If called outside a Tokio runtime.
    pub fn stream<Case: GridSource>(
        &self,
        batches: impl Stream<Item = Vec<Case>>,
    ) -> impl Stream<Item = Result<ValidatedBatch<Case>, ClientError>> {
        let (dispatcher, _tasks) = Dispatcher::start(self, &Handle::current());
        let state = (dispatcher, Box::pin(batches));
        let dispatched = stream::unfold(state, async |(mut dispatcher, mut batches)| {
            let batch = dispatcher.dispatch_batch(batches.next().await?).await;
            Some((batch, (dispatcher, batches)))
        });
        // Boxed so that the result is `Unpin`.
        Box::pin(dispatched)
            .map(InFlightBatch::wait)
            .buffered(MAX_IN_FLIGHT_BATCHES)
            .flat_map(stream::iter)
    }

    /// The blocking equivalent of [`stream`](Self::stream). It reads `batches` on another thread.
    pub(super) fn validate_blocking<Case: GridSource, Error: From<ClientError>>(
        &self,
        batches: impl Iterator<Item = Vec<Case>> + Send + 'static,
        mut receive: impl FnMut(Vec<Case>, Vec<Verdict>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .map_err(|error| ClientError::Runtime(error.to_string()))?;
        let handle = runtime.handle().clone();
        let (mut dispatcher, tasks) = Dispatcher::start(self, &handle);

        // The thread is not scoped, so that this function can return an error while the thread is
        // still blocked on reading `batches`.
        let (sender, dispatched) = mpsc::sync_channel(MAX_IN_FLIGHT_BATCHES);
        let dispatch_thread = thread::spawn(move || {
            for cases in batches {
                let batch = handle.block_on(dispatcher.dispatch_batch(cases));
                if sender.send(batch).is_err() {
                    break;
                }
            }
        });
        for batch in dispatched {
            for result in runtime.block_on(batch.wait()) {
                let (cases, verdicts) = result?;
                receive(cases, verdicts)?;
            }
        }
        if let Err(payload) = dispatch_thread.join() {
            panic::resume_unwind(payload);
        }
        // Without this wait, the server would record the calls as cancelled.
        _ = runtime.block_on(async { timeout(SHUTDOWN_TIMEOUT, join_all(tasks)).await });
        Ok(())
    }
}
