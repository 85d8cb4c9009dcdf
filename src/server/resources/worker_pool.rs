//! Runs CPU-bound jobs on worker threads, so that they do not block the I/O threads. The job
//! classes share the workers equally.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};

use tokio::sync::oneshot;
use tonic::Status;

/// The scheduling class of a job. Each class has its own FIFO queue, so a backlog in one class does
/// not delay the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobClass {
    /// A small unary request.
    Interactive,
    /// A batch from a stream, or a large unary request.
    Bulk,
    /// A request that generates a test set.
    TestSet,
}

const CLASS_COUNT: usize = 3;
/// The largest unary request in [`JobClass::Interactive`].
const MAX_INTERACTIVE_BYTES: usize = 384 << 10;

impl JobClass {
    pub fn for_unary_request(request_bytes: usize) -> Self {
        if request_bytes <= MAX_INTERACTIVE_BYTES {
            Self::Interactive
        } else {
            Self::Bulk
        }
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// A thread pool with one job queue for each [`JobClass`]. The queues need no bound of their own,
/// because each queued job holds memory permits.
pub struct WorkerPool {
    threads: rayon::ThreadPool,
    scheduler: Arc<Mutex<Scheduler>>,
}

#[derive(Default)]
struct Scheduler {
    queues: [ClassQueue; CLASS_COUNT],
    /// The number of jobs started so far, which serves as a logical clock.
    started_count: u64,
}

#[derive(Default)]
struct ClassQueue {
    jobs: VecDeque<Job>,
    running_count: usize,
    /// The value of `Scheduler::started_count` when this class last started a job.
    last_start_sequence: u64,
}

/// A future for the output of a job. Dropping it cancels the job if the job has not started.
pub struct JobHandle<T>(oneshot::Receiver<T>);

impl WorkerPool {
    pub fn new(thread_count: usize) -> io::Result<Self> {
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(thread_count)
            .thread_name(|index| format!("worker-{index}"))
            .build()
            .map_err(io::Error::other)?;
        Ok(Self {
            threads,
            scheduler: Arc::default(),
        })
    }

    pub fn spawn<T: Send + 'static>(
        &self,
        class: JobClass,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> JobHandle<T> {
        let (sender, receiver) = oneshot::channel();
        let job = Box::new(move || {
            if !sender.is_closed() {
                _ = sender.send(job());
            }
        });
        lock(&self.scheduler).queues[class as usize]
            .jobs
            .push_back(job);
        let scheduler = Arc::clone(&self.scheduler);
        self.threads.spawn_fifo(move || run_next_job(&scheduler));
        JobHandle(receiver)
    }
}

impl Scheduler {
    /// Dequeues a job from the class that has the fewest running jobs, and returns the class's
    /// index and the job. A tie goes to the class that started a job least recently.
    fn start_next_job(&mut self) -> (usize, Job) {
        let (class_index, queue) = (0..)
            .zip(&mut self.queues)
            .filter(|(_, queue)| !queue.jobs.is_empty())
            .min_by_key(|(_, queue)| (queue.running_count, queue.last_start_sequence))
            .expect("each rayon task has a queued job");
        self.started_count += 1;
        queue.last_start_sequence = self.started_count;
        queue.running_count += 1;
        let job = queue.jobs.pop_front().expect("the queue is not empty");
        (class_index, job)
    }
}

fn run_next_job(scheduler: &Mutex<Scheduler>) {
    let (class_index, job) = lock(scheduler).start_next_job();
    if catch_unwind(AssertUnwindSafe(job)).is_err() {
        tracing::error!("a job panicked");
    }
    lock(scheduler).queues[class_index].running_count -= 1;
}

fn lock(scheduler: &Mutex<Scheduler>) -> MutexGuard<'_, Scheduler> {
    scheduler.lock().expect("the lock is not poisoned")
}

impl<T> Future for JobHandle<T> {
    type Output = Result<T, Status>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0)
            .poll(context)
            .map_err(|_| Status::internal("the job panicked"))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn interactive_job_overtakes_a_backlog() {
        let pool = WorkerPool::new(1).unwrap();
        let (order_sender, order) = mpsc::channel();
        let (unblock, blocked) = mpsc::channel::<()>();
        let started = order_sender.clone();
        let _blocker = pool.spawn(JobClass::TestSet, move || {
            started.send(JobClass::TestSet).unwrap();
            blocked.recv()
        });
        order.recv().unwrap();

        let classes = [JobClass::TestSet, JobClass::TestSet, JobClass::Interactive];
        let _handles = classes.map(|class| {
            let order_sender = order_sender.clone();
            pool.spawn(class, move || order_sender.send(class))
        });
        drop(unblock);
        assert_eq!(order.recv().unwrap(), JobClass::Interactive);
    }

    #[tokio::test]
    async fn panicking_job_fails_only_its_own_call() {
        let pool = WorkerPool::new(1).unwrap();
        let result = pool
            .spawn::<()>(JobClass::Bulk, || panic!("expected"))
            .await;
        assert_eq!(result.unwrap_err().code(), tonic::Code::Internal);
        assert_eq!(pool.spawn(JobClass::Bulk, || 7).await.unwrap(), 7);
    }
}
