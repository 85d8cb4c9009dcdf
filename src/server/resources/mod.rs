//! The memory, worker threads and metrics that all calls share.

mod memory_budget;
mod memory_pool;
mod worker_pool;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(super) use memory_budget::MemoryBudget;
pub(super) use memory_pool::MemoryPermit;
pub(super) use worker_pool::{JobClass, JobHandle, WorkerPool};

use super::metrics::Metrics;
use super::{Limits, StartError};

/// The memory pools and worker threads of [`ValidationService`](super::ValidationService) and
/// [`GradingService`](super::GradingService).
pub struct Resources {
    pub(super) limits: Limits,
    pub(super) memory: MemoryBudget,
    pub(super) workers: WorkerPool,
    pub(super) metrics: Metrics,
    /// The number of live [`CallResources`] handles.
    open_call_count: AtomicUsize,
}

/// One call's handle to the [`Resources`]. The call counts as open until the handle is dropped.
pub(super) struct CallResources(Arc<Resources>);

impl Resources {
    /// Starts the worker threads.
    ///
    /// # Errors
    ///
    /// If `limits` is invalid or a thread cannot be started.
    pub fn new(limits: Limits) -> Result<Arc<Self>, StartError> {
        limits.validate().map_err(StartError::Limits)?;
        Ok(Arc::new(Self {
            limits,
            memory: MemoryBudget::new(limits.max_buffered_bytes),
            workers: WorkerPool::new(limits.threads)?,
            metrics: Metrics::new(),
            open_call_count: AtomicUsize::new(0),
        }))
    }

    pub(super) fn open_call(self: &Arc<Self>) -> CallResources {
        self.open_call_count.fetch_add(1, Ordering::Relaxed);
        CallResources(Arc::clone(self))
    }
}

impl CallResources {
    /// Returns whether no other call is using the resources.
    pub fn is_only_call(&self) -> bool {
        self.open_call_count.load(Ordering::Relaxed) == 1
    }
}

impl std::ops::Deref for CallResources {
    type Target = Arc<Resources>;

    fn deref(&self) -> &Arc<Resources> {
        &self.0
    }
}

impl Drop for CallResources {
    fn drop(&mut self) {
        self.open_call_count.fetch_sub(1, Ordering::Relaxed);
    }
}
