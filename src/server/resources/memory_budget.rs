//! Divides `max_buffered_bytes` into pools, so that one kind of traffic cannot block another.
//!
//! A call acquires from the pools in the order of [`MemoryBudget`]'s fields, which rules out
//! circular waits. The pools total about three quarters of the limit. The remainder is left for
//! each connection's buffers, each call's default HTTP/2 window, and the working memory of running
//! jobs.

use std::sync::Arc;

use super::memory_pool::{MemoryPermit, MemoryPool};

/// Pool sizes are given in units of `max_buffered_bytes / UNIT_COUNT`. One unit is 1 MiB with the
/// default limit.
const UNIT_COUNT: usize = 384;

pub struct MemoryBudget {
    /// The pool for enlarging HTTP/2 receive windows beyond their default size.
    pub windows: Arc<MemoryPool>,
    /// The pool for the read buffers of connections that allow large HTTP/2 frames.
    pub large_frames: Arc<MemoryPool>,
    /// The pools for request messages as they are received, before any decompression.
    pub requests: SizeClasses,
    pub decompressed_requests: Arc<MemoryPool>,
    pub responses: SizeClasses,
    /// The pool for the test sets that `GenerateTests` returns.
    pub test_sets: Arc<MemoryPool>,
}

/// Separate pools for small and large messages.
pub struct SizeClasses {
    max_small_bytes: usize,
    small: Arc<MemoryPool>,
    large: Arc<MemoryPool>,
}

impl MemoryBudget {
    pub fn new(max_buffered_bytes: usize) -> Self {
        let unit = max_buffered_bytes / UNIT_COUNT;
        let create_pool = |unit_count: usize| MemoryPool::new(unit_count * unit);
        Self {
            windows: create_pool(96),
            large_frames: create_pool(16),
            requests: SizeClasses {
                // With the default limit, this is 384 KiB: enough for a 300 x 300 grid in any form.
                max_small_bytes: unit * 3 / 8,
                small: create_pool(24),
                large: create_pool(48),
            },
            decompressed_requests: create_pool(32),
            responses: SizeClasses {
                max_small_bytes: unit,
                small: create_pool(32),
                large: create_pool(24),
            },
            test_sets: create_pool(12),
        }
    }

    /// Returns whether a stream that already has a batch in progress may read more requests.
    /// Read-ahead stops when either small pool is half full, which leaves the other half for calls
    /// that have nothing in progress.
    pub fn allows_read_ahead(&self) -> bool {
        !self.requests.small.is_half_full() && !self.responses.small.is_half_full()
    }

    /// Whether any call is waiting for memory.
    pub fn has_waiters(&self) -> bool {
        let pools = [
            &self.requests.small,
            &self.requests.large,
            &self.decompressed_requests,
            &self.responses.small,
            &self.responses.large,
            &self.test_sets,
        ];
        pools.iter().any(|pool| pool.has_waiters())
    }
}

impl SizeClasses {
    pub fn select_pool(&self, message_bytes: usize) -> &Arc<MemoryPool> {
        if message_bytes <= self.max_small_bytes {
            &self.small
        } else {
            &self.large
        }
    }

    pub async fn acquire(&self, bytes: usize) -> MemoryPermit {
        self.select_pool(bytes).acquire(bytes).await
    }
}
