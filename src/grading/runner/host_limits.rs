//! Limits of the host that can make a correct program fail.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::limits::{MAX_DISK_BYTES, MAX_TASK_COUNT, STACK_BYTES};

/// A restriction of the host that may have made a program fail. The grader did not set it and
/// cannot remove it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum HostLimit {
    /// An inherited hard limit is lower than a program may need.
    #[error(
        "the program failed under this host's hard limit on {resource} (ulimit {ulimit_flag}), \
         which may be the cause; raise that limit and grade again"
    )]
    ResourceLimit {
        /// The name of the limited resource.
        resource: &'static str,
        /// The flag of `ulimit` that sets the limit.
        ulimit_flag: &'static str,
    },

    /// The temporary directory has too little free space for a build.
    #[error(
        "{} has only {available} free; free some space or set TMPDIR, and grade again",
        directory.display()
    )]
    DiskFull {
        /// The temporary directory.
        directory: PathBuf,
        /// The free space in `directory`.
        available: ByteSize,
    },

    /// The program received a SIGKILL that the grader did not send.
    #[error(
        "the program was killed by a SIGKILL that the grader did not send, which usually means \
         that the host or container ran out of memory; lower --memory or --jobs and grade again"
    )]
    Killed,

    /// The program received too little CPU time either to finish or to reach its time limit.
    #[error(
        "the program was not given enough CPU time to finish; grade again when the host is less busy"
    )]
    CpuStarvation,
}

/// Fails if the hard limit of `kind` is below `required`. `resource` and `ulimit_flag` identify the
/// limit in the error.
#[cfg(unix)]
fn check_hard_limit(
    kind: rustix::process::Resource,
    required: u64,
    resource: &'static str,
    ulimit_flag: &'static str,
) -> Result<(), HostLimit> {
    match rustix::process::getrlimit(kind).maximum {
        Some(maximum) if maximum < required => Err(HostLimit::ResourceLimit {
            resource,
            ulimit_flag,
        }),
        _ => Ok(()),
    }
}

/// Fails if an inherited hard limit could explain a crash or a failed build.
pub fn check_resource_limits() -> Result<(), HostLimit> {
    #[cfg(unix)]
    {
        use rustix::process::Resource;

        // Runtimes reserve much more address space than they use.
        const REQUIRED_ADDRESS_SPACE_BYTES: u64 = 16 << 30;
        const REQUIRED_CPU_SECONDS: u64 = 600;

        check_hard_limit(
            Resource::As,
            REQUIRED_ADDRESS_SPACE_BYTES,
            "address space",
            "-v",
        )?;
        check_hard_limit(
            Resource::Data,
            REQUIRED_ADDRESS_SPACE_BYTES,
            "data size",
            "-d",
        )?;
        check_hard_limit(Resource::Cpu, REQUIRED_CPU_SECONDS, "CPU time", "-t")?;
        check_hard_limit(Resource::Fsize, MAX_DISK_BYTES, "file size", "-f")?;
        check_hard_limit(
            Resource::Nproc,
            2 * MAX_TASK_COUNT as u64,
            "processes",
            "-u",
        )?;
    }
    Ok(())
}

/// Fails if the hard limit on a main thread's stack size is below [`STACK_BYTES`]. The drivers do
/// not depend on this limit, because they call the solution on a separate thread.
pub fn check_stack_limit() -> Result<(), HostLimit> {
    #[cfg(unix)]
    check_hard_limit(
        rustix::process::Resource::Stack,
        STACK_BYTES,
        "stack size",
        "-s",
    )?;
    Ok(())
}

/// Fails if `directory` has too little free space for a build.
pub fn check_free_space(directory: &Path) -> Result<(), HostLimit> {
    const REQUIRED_BYTES: u64 = 64 << 20;

    #[cfg(unix)]
    if let Ok(file_system) = rustix::fs::statvfs(directory) {
        let available = ByteSize(file_system.f_bavail.saturating_mul(file_system.f_frsize));
        if available.as_u64() < REQUIRED_BYTES {
            return Err(HostLimit::DiskFull {
                directory: directory.to_owned(),
                available,
            });
        }
    }
    Ok(())
}
