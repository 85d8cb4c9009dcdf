//! The state that all connections of one server share.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tracing_appender::non_blocking::ErrorCounter;

use super::credentials::CredentialStore;
use super::layers::{LayeredService, apply_layers};
use super::services::Router;
use super::{Config, Resources, StartError};

pub struct ServerState {
    pub resources: Arc<Resources>,
    pub credentials: Arc<CredentialStore>,
    /// The router with all layers applied, which handles every gRPC call.
    pub service: LayeredService,
    pub shutdown: ShutdownSignals,
    dropped_log_lines: Option<ErrorCounter>,
}

/// The phases of a shutdown, in order. Each token is cancelled when its phase begins.
#[derive(Default)]
pub struct ShutdownSignals {
    /// Health checks report NOT_SERVING, but the server still accepts connections and calls.
    pub requested: CancellationToken,
    /// The listener is closed, and connections receive GOAWAY.
    pub draining: CancellationToken,
    /// The remaining calls end with UNAVAILABLE.
    pub grace_expired: CancellationToken,
}

impl ServerState {
    pub fn new(config: &Config, public_address: Option<SocketAddr>) -> Result<Self, StartError> {
        let resources = Resources::new(config.limits)?;
        let credentials = Arc::new(CredentialStore::new(config, public_address)?);
        let shutdown = ShutdownSignals::default();
        let router = Router::new(&resources, shutdown.requested.clone());
        Ok(Self {
            service: apply_layers(router, &resources, &credentials),
            resources,
            credentials,
            shutdown,
            dropped_log_lines: config.dropped_log_lines.clone(),
        })
    }

    /// Returns the metrics in the Prometheus text format.
    pub fn encode_metrics(&self) -> String {
        let metrics = &self.resources.metrics;
        if let Some(tls) = self.credentials.get_tls() {
            metrics.set_certificate_expiry(tls.expiry_timestamp);
        }
        if let Some(counter) = &self.dropped_log_lines {
            let exported = &metrics.dropped_log_lines;
            exported.inc_by((counter.dropped_lines() as u64).saturating_sub(exported.get()));
        }
        metrics.encode_text()
    }
}
