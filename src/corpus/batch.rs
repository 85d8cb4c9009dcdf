//! A bounded channel that carries entries from the reader thread to the consumer in batches.
//!
//! The entries of a regular file are sent when a batch is full. A read from a pipe may block
//! indefinitely, and the process that writes to the pipe may be waiting for a verdict. Pipes
//! therefore use streaming mode: a batch is sent as soon as it has one entry, and the reader thread
//! appends to that batch until the consumer takes it.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Entry;
use crate::puzzle::CELLS_TO_FILL_LANES;

const MAX_BATCH_ENTRIES: usize = 1024;
/// A vector with at least this many entries is sent as a batch of its own, without copying.
const MIN_DIRECT_BATCH_ENTRIES: usize = MAX_BATCH_ENTRIES / 4;
const MAX_QUEUED_BATCHES: usize = 4;
/// The maximum time that the consumer waits for a streaming batch to fill before taking it.
const MAX_BATCH_DELAY: Duration = Duration::from_micros(500);

pub(super) fn create_channel() -> (BatchSender, BatchReceiver) {
    let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED_BATCHES);
    let batch_sender = BatchSender {
        sender,
        mode: Mode::Buffered(Batch::default()),
        entry_count: 0,
        is_disconnected: false,
    };
    let batch_receiver = BatchReceiver {
        receiver,
        next_batch: None,
    };
    (batch_sender, batch_receiver)
}

#[derive(Default)]
struct Batch {
    entries: Vec<Entry>,
    /// The total size of the grids and ids.
    payload_bytes: usize,
    /// Whether the batch was sent before it was complete.
    is_streaming: bool,
}

impl Batch {
    fn with_capacity(entry_count: usize) -> Self {
        Self {
            entries: Vec::with_capacity(entry_count),
            ..Self::default()
        }
    }

    #[inline(always)]
    fn push(&mut self, entry: Entry) {
        if let Ok(case) = &entry {
            self.payload_bytes += case.grid.as_ref().map_or(0, |grid| grid.cell_count());
            self.payload_bytes += case.id.as_ref().map_or(0, |id| id.len());
        }
        self.entries.push(entry);
    }

    fn is_full(&self) -> bool {
        self.entries.len() >= MAX_BATCH_ENTRIES || self.payload_bytes >= CELLS_TO_FILL_LANES
    }
}

/// A batch that the reader thread and the consumer share. The `Option` is `None` after the consumer
/// has taken the batch.
#[derive(Clone, Default)]
struct SharedBatch(Arc<Mutex<Option<Batch>>>);

impl SharedBatch {
    fn new(batch: Batch) -> Self {
        Self(Arc::new(Mutex::new(Some(batch))))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Batch>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum Mode {
    /// The current batch is private to the sender, and is sent when it is full or flushed.
    Buffered(Batch),
    /// The current batch has already been sent, and entries are appended to it under its lock.
    Streaming(SharedBatch),
}

pub(super) struct BatchSender {
    sender: SyncSender<SharedBatch>,
    mode: Mode,
    entry_count: usize,
    is_disconnected: bool,
}

impl BatchSender {
    /// Returns the number of entries pushed so far.
    pub fn entry_count(&self) -> usize {
        self.entry_count
    }

    /// Returns whether the receiver has been dropped, in which case reading should stop.
    pub fn is_disconnected(&self) -> bool {
        self.is_disconnected
    }

    /// Enables or disables streaming mode, in which each pushed entry is available to the receiver
    /// immediately.
    pub fn set_streaming(&mut self, is_streaming: bool) {
        if is_streaming {
            self.flush();
            self.mode = Mode::Streaming(SharedBatch::default());
        } else if matches!(self.mode, Mode::Streaming(_)) {
            self.mode = Mode::Buffered(Batch::default());
        }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.entry_count += 1;
        match &mut self.mode {
            Mode::Buffered(batch) => {
                batch.push(entry);
                if batch.is_full() {
                    self.flush();
                }
            }
            Mode::Streaming(shared_batch) => {
                if let Some(batch) = shared_batch.lock().as_mut()
                    && !batch.is_full()
                {
                    batch.push(entry);
                    return;
                }
                self.start_shared_batch(entry);
            }
        }
    }

    pub fn push_all(&mut self, entries: Vec<Entry>) {
        if entries.len() < MIN_DIRECT_BATCH_ENTRIES || matches!(self.mode, Mode::Streaming(_)) {
            for entry in entries {
                self.push(entry);
            }
            return;
        }
        self.flush();
        self.entry_count += entries.len();
        self.send(SharedBatch::new(Batch {
            entries,
            ..Batch::default()
        }));
    }

    /// Sends the buffered entries, if there are any.
    pub fn flush(&mut self) {
        if let Mode::Buffered(batch) = &mut self.mode
            && !batch.entries.is_empty()
        {
            let next_batch = Batch::with_capacity(batch.entries.len());
            let full_batch = std::mem::replace(batch, next_batch);
            self.send(SharedBatch::new(full_batch));
        }
    }

    /// Sends a new streaming batch that contains `first_entry`, and makes it the current batch.
    #[cold]
    fn start_shared_batch(&mut self, first_entry: Entry) {
        let mut batch = Batch::with_capacity(MAX_BATCH_ENTRIES);
        batch.is_streaming = true;
        batch.push(first_entry);
        let shared_batch = SharedBatch::new(batch);
        self.mode = Mode::Streaming(shared_batch.clone());
        self.send(shared_batch);
    }

    fn send(&mut self, batch: SharedBatch) {
        self.is_disconnected = self.sender.send(batch).is_err();
    }
}

pub(super) struct BatchReceiver {
    receiver: Receiver<SharedBatch>,
    /// A batch that arrived while `receive` was waiting for the previous batch to fill.
    next_batch: Option<SharedBatch>,
}

impl BatchReceiver {
    /// Waits for the next batch. Returns `None` after the sender has been dropped.
    pub fn receive(&mut self) -> Option<Vec<Entry>> {
        let shared_batch = match self.next_batch.take() {
            Some(batch) => batch,
            None => self.receiver.recv().ok()?,
        };
        // Wait for a streaming batch to fill; otherwise a fast pipe would give tiny batches, each
        // with a thread wake-up. A batch of one entry is not delayed, because the process that
        // writes to the pipe may be waiting for that entry's verdict.
        let is_growing = |batch: &Batch| batch.is_streaming && batch.entries.len() > 1;
        if shared_batch.lock().as_ref().is_some_and(is_growing) {
            // The arrival of the next batch ends the wait early, because it means that this batch
            // is full.
            self.next_batch = self.receiver.recv_timeout(MAX_BATCH_DELAY).ok();
        }
        let batch = shared_batch.lock().take();
        Some(batch.expect("each batch is sent once").entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::ReadError;

    fn push_keys(sender: &mut BatchSender, keys: &[&str]) {
        for &key in keys {
            sender.push(Err(ReadError::KeyNotFound { key: key.into() }));
        }
    }

    fn receive_keys(receiver: &mut BatchReceiver) -> Vec<String> {
        let get_key = |entry| match entry {
            Err(ReadError::KeyNotFound { key }) => key,
            other => panic!("unexpected entry {other:?}"),
        };
        let entries = receiver.receive().unwrap();
        entries.into_iter().map(get_key).collect()
    }

    #[test]
    fn streaming_entries_are_received_without_a_flush() {
        let (mut sender, mut receiver) = create_channel();
        sender.set_streaming(true);
        push_keys(&mut sender, &["a", "b"]);
        assert_eq!(receive_keys(&mut receiver), ["a", "b"]);
        push_keys(&mut sender, &["c"]);
        assert_eq!(receive_keys(&mut receiver), ["c"]);
    }

    #[test]
    fn order_is_preserved_when_the_mode_changes() {
        let (mut sender, mut receiver) = create_channel();
        let keys = ["a", "b", "c", "d"];
        for (key, is_streaming) in keys.into_iter().zip([false, true, false, true]) {
            sender.set_streaming(is_streaming);
            push_keys(&mut sender, &[key]);
        }
        for key in keys {
            assert_eq!(receive_keys(&mut receiver), [key]);
        }
    }

    #[test]
    fn streaming_batch_does_not_exceed_the_entry_limit() {
        let (mut sender, mut receiver) = create_channel();
        sender.set_streaming(true);
        push_keys(&mut sender, &["a"; MAX_BATCH_ENTRIES + 1]);
        assert_eq!(receive_keys(&mut receiver).len(), MAX_BATCH_ENTRIES);
    }
}
