//! `streetgrid serve`

mod logging;
mod security;

use anyhow::{Context, Result, anyhow};
use tokio::sync::mpsc;
use tracing_appender::non_blocking::ErrorCounter;

use self::logging::LogArgs;
use self::security::SecurityArgs;
use super::limit_flags::LimitFlags;
use super::{ExitStatus, signal};
use crate::server::{Config, LimitError, Listener, StartError, bind_tcp, serve};

/// Run the gRPC server
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  streetgrid serve\n  \
    streetgrid serve --listen unix:/tmp/streetgrid.sock\n  \
    streetgrid serve --listen 0.0.0.0:50051 --tls-cert cert.pem --tls-key key.pem --token-file token\n\n\
    SIGHUP reloads the certificate and the tokens.")]
pub struct Args {
    /// The address to listen on, as HOST:PORT or unix:PATH; port 0 selects a free port
    #[arg(
        long,
        env = "STREETGRID_LISTEN",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:50051"
    )]
    listen: String,

    /// Also serve Prometheus metrics at http://ADDRESS/metrics
    #[arg(long, env = "STREETGRID_METRICS_LISTEN", value_name = "ADDRESS")]
    metrics_listen: Option<String>,

    #[command(flatten)]
    log: LogArgs,

    #[command(flatten)]
    security: SecurityArgs,

    #[command(flatten)]
    limits: LimitFlags,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let logger = self.log.start_logger();
        raise_descriptor_limit();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let result = runtime.block_on(self.serve(logger.dropped_lines.clone()));
        // `serve` has already waited for the grace period, so this does not wait for remaining tasks.
        runtime.shutdown_background();
        logger.flush_with_timeout();
        result.map(|()| ExitStatus::Success)
    }

    async fn serve(self, dropped_log_lines: ErrorCounter) -> Result<()> {
        let describe_bind_error = |address| format!("cannot listen on {address}");
        let metrics = match &self.metrics_listen {
            Some(address) => Some(
                bind_tcp(address)
                    .await
                    .context(describe_bind_error(address))?,
            ),
            None => None,
        };
        let (update_sender, updates) = mpsc::unbounded_channel();
        let config = Config {
            limits: self.limits.resolve_limits(),
            credentials: self.security.read_credentials()?,
            credential_updates: Some(updates),
            allow_anonymous: self.security.allow_anonymous,
            allow_cleartext_token: self.security.allow_cleartext_token,
            metrics,
            dropped_log_lines: Some(dropped_log_lines),
        };
        signal::on_hangup(move || self.security.reload_credentials(&update_sender))?;
        let shutdown = signal::listen_for_stop_signal()?;
        let listener = Listener::bind(&self.listen).await;
        let listener = listener.context(describe_bind_error(&self.listen))?;
        match serve(listener, config, shutdown).await {
            Err(StartError::Limits(errors)) => Err(describe_limit_errors(&errors)),
            result => Ok(result?),
        }
    }
}

/// Combines `errors` into one error that names each limit by its flag instead of its field.
fn describe_limit_errors(errors: &[LimitError]) -> anyhow::Error {
    let describe =
        |error: &LimitError| format!("--{} {}", error.name.replace('_', "-"), error.cause);
    let messages: Vec<_> = errors.iter().map(describe).collect();
    anyhow!("invalid limits: {}", messages.join("; "))
}

/// Raises the soft limit on open files to the hard limit. The default soft limit is low only for
/// compatibility with `select`, which the server does not use.
fn raise_descriptor_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};

        let mut limit = getrlimit(Resource::Nofile);
        limit.current = limit.maximum;
        _ = setrlimit(Resource::Nofile, limit);
    }
}
