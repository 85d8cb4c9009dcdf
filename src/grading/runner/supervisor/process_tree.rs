//! Measures and kills the descendants of this process, through Linux's /proc. On other systems no
//! descendants are visible, so a program always counts as sleeping, and the limit on sleeping time
//! is the only measured limit that applies.

use std::time::Duration;

#[cfg(target_os = "linux")]
pub use linux::{kill_descendants, measure_descendants, read_peak_memory};

/// The combined resource usage of this process's descendants.
#[derive(Clone, Copy, Default)]
pub struct TreeUsage {
    /// The total CPU time so far, including that of processes which have exited.
    pub cpu_time: Duration,
    /// The current total of resident memory, or the peak of a single process if that is greater.
    pub memory_bytes: u64,
    /// The number of threads in all processes.
    pub task_count: usize,
    /// Whether some thread is running, or is waiting for a core or a disk.
    pub is_runnable: bool,
    /// The process with the most resident memory.
    pub largest_pid: Option<i32>,
    /// The deepest descendant that has resident memory. If there is a sandbox, this process is
    /// inside it.
    pub innermost_pid: Option<i32>,
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::VecDeque;
    use std::time::Duration;

    use procfs::process::Process;
    use rustix::process::{Pid, Signal, kill_process};

    use super::TreeUsage;

    /// Measures the usage of all descendants. Stops early once it has counted more than
    /// `task_limit` threads.
    pub fn measure_descendants(task_limit: usize, memory_limit_bytes: u64) -> TreeUsage {
        let mut usage = TreeUsage::default();
        let own_stat = Process::myself().and_then(|process| process.stat());
        let mut cpu_ticks = own_stat.map_or(0, |stat| (stat.cutime + stat.cstime).cast_unsigned());
        let mut resident_bytes = 0;
        let mut largest_resident_bytes = 0;
        // Any read can fail, because a process can exit at any moment.
        for process in iterate_descendants() {
            let (Ok(stat), Ok(status)) = (process.stat(), process.status()) else {
                continue;
            };
            cpu_ticks += stat.utime + stat.stime + (stat.cutime + stat.cstime).cast_unsigned();
            usage.task_count += status.threads as usize;
            usage.is_runnable = usage.is_runnable || has_runnable_thread(&process);
            usage.memory_bytes = usage.memory_bytes.max(status.vmhwm.unwrap_or(0) << 10);
            let process_bytes = status.vmrss.unwrap_or(0) << 10;
            resident_bytes += process_bytes;
            if process_bytes > 0 {
                usage.innermost_pid = Some(process.pid);
            }
            if process_bytes > largest_resident_bytes {
                largest_resident_bytes = process_bytes;
                usage.largest_pid = Some(process.pid);
            }
            if usage.task_count > task_limit {
                break;
            }
        }
        // The sum of resident set sizes counts a shared page once for each process. Proportional
        // set sizes are exact but slower to read, so they are read only if that sum exceeds the
        // limit.
        if resident_bytes > memory_limit_bytes && usage.task_count <= task_limit {
            resident_bytes = iterate_descendants()
                .filter_map(|process| read_proportional_memory(&process))
                .sum();
        }
        usage.memory_bytes = usage.memory_bytes.max(resident_bytes);
        usage.cpu_time = Duration::from_millis(cpu_ticks * 1000 / procfs::ticks_per_second());
        usage
    }

    /// Returns the peak resident memory of the process `pid`, in bytes.
    pub fn read_peak_memory(pid: i32) -> Option<u64> {
        let status = Process::new(pid).ok()?.status().ok()?;
        Some(status.vmhwm? << 10)
    }

    /// Kills all descendants, parents before their children. Returns whether any descendant was
    /// found.
    pub fn kill_descendants() -> bool {
        let mut found_any = false;
        for pid in iterate_descendants().filter_map(|process| Pid::from_raw(process.pid)) {
            found_any = true;
            _ = kill_process(pid, Signal::KILL);
        }
        found_any
    }

    /// Iterates over the descendants of this process in breadth-first order.
    fn iterate_descendants() -> impl Iterator<Item = Process> {
        let mut queue: VecDeque<_> = Process::myself().iter().flat_map(list_children).collect();
        std::iter::from_fn(move || {
            loop {
                if let Ok(process) = Process::new(queue.pop_front()?.cast_signed()) {
                    queue.extend(list_children(&process));
                    return Some(process);
                }
            }
        })
    }

    fn list_children(process: &Process) -> Vec<u32> {
        let threads = process.tasks().into_iter().flatten().flatten();
        threads
            .flat_map(|thread| thread.children().unwrap_or_default())
            .collect()
    }

    fn has_runnable_thread(process: &Process) -> bool {
        let mut threads = process.tasks().into_iter().flatten().flatten();
        threads.any(|thread| {
            thread
                .stat()
                .is_ok_and(|stat| matches!(stat.state, 'R' | 'D'))
        })
    }

    /// Returns the proportional set size of `process`: its resident memory, with each shared page
    /// divided among the processes that share it.
    fn read_proportional_memory(process: &Process) -> Option<u64> {
        let rollup = process.smaps_rollup().ok()?.memory_map_rollup;
        rollup.0.first()?.extension.map.get("Pss").copied()
    }
}

#[cfg(not(target_os = "linux"))]
pub fn measure_descendants(_task_limit: usize, _memory_limit_bytes: u64) -> TreeUsage {
    TreeUsage::default()
}

#[cfg(not(target_os = "linux"))]
pub fn read_peak_memory(_pid: i32) -> Option<u64> {
    None
}

/// Does nothing, because no descendants are visible on this system.
#[cfg(not(target_os = "linux"))]
pub fn kill_descendants() -> bool {
    false
}
