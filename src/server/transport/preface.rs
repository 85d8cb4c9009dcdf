//! Detects the end of a client's HTTP/2 connection preface, which h2 does not report.
//!
//! The preface is a 24-byte magic string followed by a SETTINGS frame. h2's handshake completes
//! after the magic string alone.

use std::cell::{Cell, RefCell};

const MAGIC_BYTES: usize = 24;
/// A frame header starts with the length of the payload, as a big-endian integer of this size.
const LENGTH_FIELD_BYTES: usize = 3;
const FRAME_HEADER_BYTES: usize = 9;

/// Observes the bytes that are read from a client, to determine when its whole preface has arrived.
#[derive(Default)]
pub struct PrefaceTracker {
    /// The bytes received, up to the end of the first frame's length field.
    prefix: RefCell<Vec<u8>>,
    received_byte_count: Cell<usize>,
}

impl PrefaceTracker {
    pub fn record_read(&self, bytes: &[u8]) {
        let mut prefix = self.prefix.borrow_mut();
        let missing_byte_count = MAGIC_BYTES + LENGTH_FIELD_BYTES - prefix.len();
        prefix.extend(bytes.iter().take(missing_byte_count));
        self.received_byte_count
            .update(|count| count.saturating_add(bytes.len()));
    }

    pub fn is_complete(&self) -> bool {
        let Some(&[high, middle, low]) = self.prefix.borrow().get(MAGIC_BYTES..) else {
            return false;
        };
        let payload_length = u32::from_be_bytes([0, high, middle, low]) as usize;
        self.received_byte_count.get() >= MAGIC_BYTES + FRAME_HEADER_BYTES + payload_length
    }
}
