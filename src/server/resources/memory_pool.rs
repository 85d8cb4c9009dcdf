//! A memory pool, which counts the bytes in use and makes callers wait when it is full. It
//! allocates nothing itself.
//!
//! A message acquires memory as its bytes arrive, so a slow upload holds only what it has sent.
//! Partly received messages could then fill the pool and deadlock. The banker's algorithm prevents
//! that: each permit declares its maximum size, and grows only while the pool has room for that
//! maximum. The permit that grew last can therefore always reach its maximum and then be released.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::oneshot;

/// A permit whose maximum size is at most this never waits, although its bytes are counted.
/// `max_calls` bounds the total size of such permits.
const MAX_UNTHROTTLED_BYTES: usize = 8 << 10;

pub struct MemoryPool {
    capacity: usize,
    state: Mutex<PoolState>,
}

#[derive(Default)]
struct PoolState {
    used_bytes: usize,
    /// The requests that are waiting for memory, oldest first.
    waiters: VecDeque<Waiter>,
}

/// A request to grow a permit.
#[derive(Clone, Copy)]
struct Growth {
    held_bytes: usize,
    added_bytes: usize,
    max_bytes: usize,
}

/// A queued request to grow a permit. The task that releases memory grants the request and sends
/// the bytes through `sender`, so a waiter whose task is not being polled does not block the queue.
struct Waiter {
    growth: Growth,
    sender: oneshot::Sender<MemoryPermit>,
}

/// A reservation of bytes in a pool, which is released on drop.
pub struct MemoryPermit {
    pool: Arc<MemoryPool>,
    bytes: usize,
    max_bytes: usize,
}

impl MemoryPool {
    pub fn new(capacity: usize) -> Arc<Self> {
        Arc::new(Self {
            capacity,
            state: Mutex::default(),
        })
    }

    /// Creates an empty permit that can grow to `max_bytes`. If that exceeds the capacity, the
    /// permit grows only while it is the pool's sole user.
    pub fn create_permit(self: &Arc<Self>, max_bytes: usize) -> MemoryPermit {
        MemoryPermit {
            pool: Arc::clone(self),
            bytes: 0,
            max_bytes,
        }
    }

    /// Waits until `bytes` are available, and returns a permit that holds them.
    pub async fn acquire(self: &Arc<Self>, bytes: usize) -> MemoryPermit {
        let mut permit = self.create_permit(bytes);
        permit.grow(bytes).await;
        permit
    }

    /// Returns a permit that holds `bytes`, or `None` if the pool has no room for them.
    pub fn try_acquire(self: &Arc<Self>, bytes: usize) -> Option<MemoryPermit> {
        let mut permit = self.create_permit(bytes);
        permit.resize_with(|available| if bytes <= available { bytes } else { 0 });
        (permit.bytes == bytes).then_some(permit)
    }

    pub fn is_half_full(&self) -> bool {
        self.lock().used_bytes > self.capacity / 2
    }

    pub fn has_waiters(&self) -> bool {
        !self.lock().waiters.is_empty()
    }

    /// Returns whether `growth` may proceed now.
    ///
    /// An empty permit does not overtake an earlier waiter, so that large messages are not starved.
    /// A permit that already holds memory may overtake, because the waiter may be unable to proceed
    /// until that permit finishes and is released.
    fn can_grant(&self, growth: Growth, used_bytes: usize, is_behind_waiter: bool) -> bool {
        if is_behind_waiter && growth.held_bytes == 0 {
            return false;
        }
        let used_by_others = used_bytes.saturating_sub(growth.held_bytes);
        used_by_others == 0 || used_by_others + growth.max_bytes <= self.capacity
    }

    /// Grants every queued request that can now proceed, oldest first, and removes cancelled ones.
    fn wake_waiters(self: &Arc<Self>, mut state: MutexGuard<'_, PoolState>) {
        let mut granted = Vec::new();
        for waiter in std::mem::take(&mut state.waiters) {
            if waiter.sender.is_closed() {
                continue;
            }
            if self.can_grant(waiter.growth, state.used_bytes, !state.waiters.is_empty()) {
                state.used_bytes += waiter.growth.added_bytes;
                granted.push(waiter);
            } else {
                state.waiters.push_back(waiter);
            }
        }
        // Unlock before sending: a failed send drops its permit, and that locks the state again.
        drop(state);
        for Waiter { growth, sender } in granted {
            let mut permit = self.create_permit(growth.max_bytes);
            permit.bytes = growth.added_bytes;
            _ = sender.send(permit);
        }
    }

    fn lock(&self) -> MutexGuard<'_, PoolState> {
        self.state.lock().expect("the lock is not poisoned")
    }
}

impl MemoryPermit {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Waits until the pool has room, and then adds `added_bytes` to the permit. This method is
    /// cancel safe.
    pub async fn grow(&mut self, added_bytes: usize) {
        let Some(receiver) = self.grow_or_enqueue(added_bytes) else {
            return;
        };
        let mut pending = PendingGrowth {
            pool: &self.pool,
            receiver,
        };
        let mut granted = (&mut pending.receiver)
            .await
            .expect("a waiter's sender is dropped only after its receiver closes");
        self.bytes += std::mem::take(&mut granted.bytes);
    }

    /// Sets the size without waiting, even if that exceeds the pool's capacity.
    pub fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes {
            self.resize_with(|_| bytes);
        }
    }

    /// Sets the size to the result of `choose_size`, without waiting. The argument of `choose_size`
    /// is the pool's capacity minus the bytes that other permits hold.
    pub fn resize_with(&mut self, choose_size: impl FnOnce(usize) -> usize) {
        let mut state = self.pool.lock();
        let used_by_others = state.used_bytes - self.bytes;
        self.bytes = choose_size(self.pool.capacity.saturating_sub(used_by_others));
        state.used_bytes = used_by_others + self.bytes;
        if !state.waiters.is_empty() {
            self.pool.wake_waiters(state);
        }
    }

    /// Grows the permit immediately and returns `None`, or else queues the request and returns the
    /// channel on which the bytes will be granted.
    fn grow_or_enqueue(&mut self, added_bytes: usize) -> Option<oneshot::Receiver<Self>> {
        let growth = Growth {
            held_bytes: self.bytes,
            added_bytes,
            max_bytes: self.max_bytes,
        };
        let mut state = self.pool.lock();
        let has_waiters = !state.waiters.is_empty();
        if self.max_bytes <= MAX_UNTHROTTLED_BYTES
            || self.pool.can_grant(growth, state.used_bytes, has_waiters)
        {
            state.used_bytes += added_bytes;
            self.bytes += added_bytes;
            return None;
        }
        let (sender, receiver) = oneshot::channel();
        state.waiters.push_back(Waiter { growth, sender });
        Some(receiver)
    }
}

impl Drop for MemoryPermit {
    fn drop(&mut self) {
        self.resize(0);
    }
}

/// A guard for a queued request. If it is dropped before the request is granted, it removes the
/// request from the queue, which may unblock later waiters.
struct PendingGrowth<'a> {
    pool: &'a Arc<MemoryPool>,
    receiver: oneshot::Receiver<MemoryPermit>,
}

impl Drop for PendingGrowth<'_> {
    fn drop(&mut self) {
        if !self.receiver.is_terminated() {
            self.receiver.close();
            self.pool.wake_waiters(self.pool.lock());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures_util::FutureExt;

    use super::*;

    const MIB: usize = 1 << 20;

    /// Returns a permit that holds `bytes`, or `None` if growing it would wait.
    fn try_grow(pool: &Arc<MemoryPool>, max_bytes: usize, bytes: usize) -> Option<MemoryPermit> {
        let mut permit = pool.create_permit(max_bytes);
        permit.grow(bytes).now_or_never()?;
        Some(permit)
    }

    #[test]
    fn declared_maximum_reserves_nothing() {
        let pool = MemoryPool::new(10 * MIB);
        let permits: Option<Vec<_>> = (0..100).map(|_| try_grow(&pool, 8 * MIB, 100)).collect();
        assert!(permits.is_some());
        assert!(try_grow(&pool, 9 * MIB, 9 * MIB).is_some());
    }

    #[test]
    fn last_permit_to_grow_can_reach_its_maximum() {
        let pool = MemoryPool::new(10 * MIB);
        let mut first = try_grow(&pool, 6 * MIB, 3 * MIB).unwrap();
        let mut second = try_grow(&pool, 6 * MIB, 5 * MIB).unwrap();
        let mut first_growth = pin!(first.grow(MIB));
        assert!(first_growth.as_mut().now_or_never().is_none());
        assert!(second.grow(MIB).now_or_never().is_some());
        drop(second);
        assert!(first_growth.now_or_never().is_some());
    }

    #[test]
    fn new_permit_waits_until_an_earlier_waiter_is_cancelled() {
        let pool = MemoryPool::new(10 * MIB);
        let _holder = try_grow(&pool, 5 * MIB, 5 * MIB);
        let mut large = pool.create_permit(8 * MIB);
        let mut large_growth = Box::pin(large.grow(MIB));
        assert!(large_growth.as_mut().now_or_never().is_none());

        let mut small = pool.create_permit(MIB);
        let mut small_growth = pin!(small.grow(MIB));
        assert!(small_growth.as_mut().now_or_never().is_none());
        drop(large_growth);
        assert!(small_growth.now_or_never().is_some());
    }

    #[test]
    fn memory_granted_to_a_cancelled_waiter_is_released() {
        let pool = MemoryPool::new(MIB);
        let holder = try_grow(&pool, MIB, MIB);
        let mut permit = pool.create_permit(MIB);
        let mut growth = Box::pin(permit.grow(MIB));
        assert!(growth.as_mut().now_or_never().is_none());
        drop(holder);
        drop(growth);
        assert!(pool.try_acquire(MIB).is_some());
    }

    #[test]
    fn permit_larger_than_the_pool_grows_only_when_the_pool_is_otherwise_empty() {
        let pool = MemoryPool::new(MIB);
        let holder = try_grow(&pool, 100, 100);
        assert!(try_grow(&pool, 2 * MIB, 2 * MIB).is_none());
        drop(holder);
        assert!(try_grow(&pool, 2 * MIB, 2 * MIB).is_some());
    }

    #[test]
    fn small_permit_does_not_wait_for_a_full_pool() {
        let pool = MemoryPool::new(MIB);
        let _holder = try_grow(&pool, MIB, MIB);
        assert!(try_grow(&pool, MAX_UNTHROTTLED_BYTES, MAX_UNTHROTTLED_BYTES).is_some());
    }
}
