//! Parses the chunks of one file in parallel, and delivers their entries in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver};

use super::file_reader::EntrySink;
use super::{Entry, ReadError};

/// The minimum number of records for which a chunk is parsed on a worker thread. A chunk with fewer
/// has long records, and parsing those takes less time than moving them to the cache of another
/// core.
const MIN_RECORDS_FOR_WORKER: usize = 16;
const MAX_PENDING_TASKS: usize = 12;

/// A bounded queue of parsing tasks, whose results are delivered in submission order.
pub(super) struct TaskQueue<'a, 'scope> {
    scope: &'a rayon::Scope<'scope>,
    /// The results that have not been delivered, oldest first.
    pending_results: VecDeque<Receiver<Vec<Entry>>>,
    max_pending_count: usize,
}

impl<'a, 'scope> TaskQueue<'a, 'scope> {
    pub fn new(scope: &'a rayon::Scope<'scope>) -> Self {
        Self {
            scope,
            pending_results: VecDeque::new(),
            max_pending_count: MAX_PENDING_TASKS.min(rayon::current_num_threads() + 1),
        }
    }

    /// Starts `parse_chunk`, which parses `record_count` records. If the queue is then full, waits
    /// for the oldest task and delivers its entries.
    ///
    /// Returns `Break` after a fatal error or a disconnection.
    pub fn submit(
        &mut self,
        record_count: usize,
        parse_chunk: impl FnOnce() -> Vec<Entry> + Send + 'scope,
        sink: &mut EntrySink<'_>,
    ) -> ControlFlow<()> {
        let (result_sender, result_receiver) = mpsc::sync_channel(1);
        // A send error is ignored: the receiver has been dropped if reading stopped at an earlier
        // chunk.
        let task = move || _ = result_sender.send(parse_chunk());
        if record_count >= MIN_RECORDS_FOR_WORKER {
            self.scope.spawn(|_| task());
        } else {
            task();
        }
        self.pending_results.push_back(result_receiver);
        self.deliver_oldest(self.max_pending_count, sink)
    }

    /// Waits for all tasks and delivers their entries.
    pub fn flush(&mut self, sink: &mut EntrySink<'_>) -> ControlFlow<()> {
        self.deliver_oldest(0, sink)
    }

    /// Delivers results until at most `remaining_count` are pending.
    fn deliver_oldest(
        &mut self,
        remaining_count: usize,
        sink: &mut EntrySink<'_>,
    ) -> ControlFlow<()> {
        while self.pending_results.len() > remaining_count
            && let Some(result) = self.pending_results.pop_front()
        {
            let entries = result.recv().expect("the parser task does not panic");
            let has_fatal_error = matches!(entries.last(), Some(Err(ReadError::File { .. })));
            sink.push_all(entries);
            if has_fatal_error || sink.is_disconnected() {
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}
