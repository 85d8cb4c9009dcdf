//! Handlers for the signals that stop the process or reload its configuration.

use std::io;

use crate::grading::temp_directory;

/// A shell's exit code for a command that Ctrl-C interrupted.
const INTERRUPTED_EXIT_CODE: i32 = 130;

/// Installs a handler for Ctrl-C, SIGTERM, SIGQUIT and SIGHUP. The handler removes incomplete
/// output and temporary directories, and then exits the process. Each program that is being graded
/// is killed by its supervisor process.
pub fn clean_up_on_interrupt() -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    let runtime_guard = runtime.enter();
    let stop_signal = listen_for_stop_signal()?;
    if !is_hangup_ignored() {
        on_hangup(|| clean_up_and_exit())?;
    }
    drop(runtime_guard);
    std::thread::spawn(move || {
        runtime.block_on(stop_signal);
        clean_up_and_exit()
    });
    Ok(())
}

fn clean_up_and_exit() -> ! {
    let _cleanup_guard = temp_directory::remove_all();
    std::process::exit(INTERRUPTED_EXIT_CODE)
}

/// Returns whether the process was started with SIGHUP ignored, as `nohup` does. Installing a
/// SIGHUP handler would override that disposition.
#[cfg(target_os = "linux")]
fn is_hangup_ignored() -> bool {
    const SIGHUP_MASK: u64 = 1;
    procfs::process::Process::myself()
        .and_then(|process| process.status())
        .is_ok_and(|status| status.sigign & SIGHUP_MASK != 0)
}

/// Assumes that SIGHUP is ignored, because its disposition cannot be read on this platform. This
/// keeps `nohup` working.
#[cfg(not(target_os = "linux"))]
fn is_hangup_ignored() -> bool {
    true
}

/// Installs the signal handlers, and returns a future that completes on Ctrl-C, SIGTERM or SIGQUIT.
#[cfg(unix)]
pub fn listen_for_stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut quit = signal(SignalKind::quit())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = quit.recv() => {}
        }
    })
}

/// Installs the signal handler, and returns a future that completes on Ctrl-C.
#[cfg(not(unix))]
pub fn listen_for_stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// Calls `callback` on each SIGHUP. It does nothing on systems other than Unix.
pub fn on_hangup(callback: impl Fn() + Send + 'static) -> io::Result<()> {
    #[cfg(unix)]
    {
        let mut hangups = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
        tokio::spawn(async move {
            while hangups.recv().await.is_some() {
                callback();
            }
        });
    }
    Ok(())
}
