//! Configures the server's log. A separate thread writes it, so logging never blocks a call.

use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};

use anstream::{AutoStream, ColorChoice};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// The capacity of the log queue. While the queue is full, new lines are dropped and counted.
const MAX_QUEUED_LINES: usize = 2048;
const FLUSH_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct LogArgs {
    /// The format of the log on stderr
    #[arg(
        long,
        env = "STREETGRID_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text"
    )]
    log_format: LogFormat,

    /// One of off, error, warn, info (failed calls) and debug (every call)
    #[arg(
        long,
        env = "STREETGRID_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info"
    )]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub struct Logger {
    pub dropped_lines: ErrorCounter,
    guard: WorkerGuard,
}

impl LogArgs {
    /// Installs the global subscriber.
    pub fn start_logger(&self) -> Logger {
        let (writer, guard) = NonBlockingBuilder::default()
            .buffered_lines_limit(MAX_QUEUED_LINES)
            .finish(io::stderr());
        let dropped_lines = writer.error_counter();
        let layer = tracing_subscriber::fmt::layer()
            .with_writer(writer)
            .with_target(false)
            .log_internal_errors(false);
        let use_color = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let layer = match self.log_format {
            LogFormat::Text => layer.with_ansi(use_color).boxed(),
            LogFormat::Json => layer.json().flatten_event(true).boxed(),
        };
        // Events from libraries are excluded, because they may contain headers and payloads.
        let filter = Targets::new().with_target("streetgrid", self.log_level);
        tracing_subscriber::registry()
            .with(layer)
            .with(filter)
            .init();
        Logger {
            dropped_lines,
            guard,
        }
    }
}

impl Logger {
    /// Flushes the log, waiting for at most [`FLUSH_TIMEOUT`]. Dropping the guard performs the
    /// flush and can block if stderr is a full pipe, so the guard is dropped on another thread.
    pub fn flush_with_timeout(self) {
        let (sender, flushed) = mpsc::channel::<()>();
        thread::spawn(move || {
            drop(self.guard);
            drop(sender);
        });
        _ = flushed.recv_timeout(FLUSH_TIMEOUT);
    }
}
