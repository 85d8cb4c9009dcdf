//! Connects to a server: its address, TLS settings and token.

use std::error::Error;
use std::iter;
use std::net::IpAddr;
use std::time::Duration;

use http::Uri;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{self, CertificateError};
use tonic::codec::CompressionEncoding;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::{ClientError, GrpcChannel};
use crate::wire::pb::validation_service_client::ValidationServiceClient;
use crate::wire::{Token, describe_tls_error, find_tls_error, parse_unix_address};

/// The timeout of [`Connection::connect`] and [`Connection::is_serving`].
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// The time that a host has to accept a TCP connection. hyper divides it among the host's
/// addresses, so an unresponsive address is skipped before [`REQUEST_TIMEOUT`] expires.
const TCP_CONNECT_TIMEOUT: Duration = Duration::from_secs(9);
/// The idle time before TCP keepalive probes start, which detect a dead server. HTTP/2 pings are
/// not used, because a ping could queue behind a slow upload and time out.
const TCP_KEEPALIVE: Duration = Duration::from_secs(10);
/// The receive window of a stream: the maximum number of response bytes in flight or unread.
const STREAM_WINDOW_BYTES: u32 = 8 << 20;
/// The receive window of the connection, set to the HTTP/2 maximum. h2 derives its budget for small
/// unread frames from this value, and closes a connection that exceeds that budget.
const CONNECTION_WINDOW_BYTES: u32 = i32::MAX as u32;
/// The status codes that are retried. If a replica dies during a call, a proxy may report that with
/// any of these codes.
const RETRYABLE_CODES: [Code; 5] = [
    Code::Unavailable,
    Code::Cancelled,
    Code::DeadlineExceeded,
    Code::Internal,
    Code::Unknown,
];

/// The generated gRPC client, on a channel that sends the token with each call.
pub type Client = ValidationServiceClient<GrpcChannel>;

/// The address of a server and the credentials for it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Connection {
    /// `https://HOST:PORT` for TLS, `http://HOST:PORT` or `HOST:PORT` for clear text, or
    /// `unix:PATH` for a Unix domain socket.
    pub url: String,
    /// The bearer token to send with each call.
    pub token: Option<Token>,
    /// Allows sending the token without TLS to an address that is not loopback.
    pub allow_cleartext_token: bool,
    /// The certificate authority to trust instead of the system's.
    pub ca: Option<Certificate>,
    /// The name to verify the server's certificate against, if it is not the URL's host.
    pub server_name: Option<String>,
    /// The client's certificate and key, for mutual TLS.
    pub identity: Option<Identity>,
    /// The compression to apply to requests.
    pub compression: Option<CompressionEncoding>,
}

impl Connection {
    /// Creates settings for `url` with no token and the system's certificate authorities.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            ..Self::default()
        }
    }

    /// Connects once, with no retry and a timeout of 10 seconds.
    pub async fn connect(&self) -> Result<Client, ClientError> {
        let channel = self
            .with_timeout(REQUEST_TIMEOUT, self.open_channel())
            .await?;
        let client = ValidationServiceClient::new(channel);
        Ok(match self.compression {
            Some(encoding) => client.send_compressed(encoding),
            None => client,
        })
    }

    /// Queries the server's health service, with a timeout of 10 seconds. The token is not sent.
    pub async fn is_serving(&self) -> Result<bool, ClientError> {
        let anonymous = Self {
            token: None,
            ..self.clone()
        };
        let check = async {
            let mut client = HealthClient::new(anonymous.open_channel().await?);
            let result = client.check(HealthCheckRequest::default()).await;
            result.map_err(|status| self.classify_open_error(&status))
        };
        let response = self
            .with_timeout(REQUEST_TIMEOUT, check)
            .await?
            .into_inner();
        Ok(response.status() == ServingStatus::Serving)
    }

    pub(super) async fn open_channel(&self) -> Result<GrpcChannel, ClientError> {
        let result = self.build_endpoint()?.connect().await;
        Ok(GrpcChannel {
            channel: result.map_err(|error| self.classify_error(&error))?,
            token: self.token.clone(),
        })
    }

    /// Awaits `operation`, and reports the server as unreachable if that exceeds `duration`.
    pub(super) async fn with_timeout<T>(
        &self,
        duration: Duration,
        operation: impl Future<Output = Result<T, ClientError>>,
    ) -> Result<T, ClientError> {
        tokio::time::timeout(duration, operation)
            .await
            .map_err(|_| self.make_timeout_error(duration))?
    }

    /// Classifies the failure of a call that has received no response headers.
    pub(super) fn classify_open_error(&self, status: &Status) -> ClientError {
        let mut error = self.classify_error(status);
        // A TLS server closes a clear-text connection, which causes one of several transport errors.
        if let ClientError::Unreachable { cause, .. } = &mut error
            && status.source().is_some()
            && !self.uses_tls()
        {
            cause.push_str("; if the server uses TLS, begin the address with https://");
        }
        error
    }

    /// Converts a transport error or a status to a [`ClientError`]. A failure that a retry may fix
    /// becomes `Unreachable`, and a rejection by the server becomes `Status`.
    pub(super) fn classify_error(&self, error: &(dyn Error + 'static)) -> ClientError {
        match find_tls_error(error) {
            Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
                let url = self.url.clone();
                return ClientError::UnknownIssuer { url };
            }
            Some(error) => return self.make_unreachable_error(describe_tls_error(error)),
            None => {}
        }
        let root_cause = iter::successors(Some(error), |&error| error.source())
            .last()
            .unwrap_or(error);
        // If the root cause is a `Status`, it came from the server or a proxy, not from the
        // transport.
        let cause = match root_cause.downcast_ref::<Status>() {
            Some(status) if RETRYABLE_CODES.contains(&status.code()) => status.message().to_owned(),
            Some(status) => return ClientError::Status(status.clone()),
            None => root_cause.to_string(),
        };
        self.make_unreachable_error(cause)
    }

    pub(super) fn make_unreachable_error(&self, cause: impl Into<String>) -> ClientError {
        ClientError::Unreachable {
            url: self.url.clone(),
            cause: cause.into(),
        }
    }

    pub(super) fn make_timeout_error(&self, duration: Duration) -> ClientError {
        self.make_unreachable_error(format!("no response in {duration:?}"))
    }

    fn make_config_error(&self, cause: impl Into<String>) -> ClientError {
        ClientError::Config {
            url: self.url.clone(),
            cause: cause.into(),
        }
    }

    fn uses_tls(&self) -> bool {
        self.url
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("https"))
    }

    fn build_endpoint(&self) -> Result<Endpoint, ClientError> {
        let endpoint = if parse_unix_address(&self.url).is_some() {
            Endpoint::from_shared(self.url.clone())
                .map_err(|error| self.make_config_error(error.to_string()))?
        } else {
            self.build_tcp_endpoint()?
        };
        let endpoint = endpoint
            .initial_stream_window_size(STREAM_WINDOW_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW_BYTES);
        if self.uses_tls() {
            return endpoint
                .tls_config(self.build_tls_config()?)
                .map_err(|error| {
                    let cause = error.source().unwrap_or(&error);
                    self.make_config_error(format!("invalid TLS settings: {cause}"))
                });
        }
        if self.ca.is_some() || self.identity.is_some() || self.server_name.is_some() {
            return Err(self.make_config_error("certificates need a URL that begins with https://"));
        }
        Ok(endpoint)
    }

    fn build_tcp_endpoint(&self) -> Result<Endpoint, ClientError> {
        let uri = parse_server_uri(&self.url).ok_or_else(|| {
            self.make_config_error(
                "expected a host and a port, as in http://127.0.0.1:50051, or unix:PATH",
            )
        })?;
        let may_send_token = self.uses_tls() || self.allow_cleartext_token || is_loopback(&uri);
        if self.token.is_some() && !may_send_token {
            let url = self.url.clone();
            return Err(ClientError::CleartextToken { url });
        }
        Ok(Endpoint::from(uri)
            .connect_timeout(TCP_CONNECT_TIMEOUT)
            .tcp_keepalive(Some(TCP_KEEPALIVE)))
    }

    fn build_tls_config(&self) -> Result<ClientTlsConfig, ClientError> {
        let mut config = match &self.ca {
            // tonic would silently treat data that is not PEM as an empty set of trusted
            // certificates.
            Some(ca) if CertificateDer::from_pem_slice(ca.get_ref()).is_err() => {
                return Err(self.make_config_error(
                    "the CA certificate is not PEM; `openssl x509 -inform der` converts DER to PEM",
                ));
            }
            Some(ca) => ClientTlsConfig::new().ca_certificate(ca.clone()),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some(name) = &self.server_name {
            config = config.domain_name(name);
        }
        if let Some(identity) = &self.identity {
            config = config.identity(identity.clone());
        }
        Ok(config)
    }
}

/// Parses `url`, with `http://` as the default scheme. Returns `None` if the scheme is not HTTP or
/// HTTPS, or if a required port is missing or malformed.
fn parse_server_uri(url: &str) -> Option<Uri> {
    let uri: Uri = if url.contains("://") {
        url.parse().ok()?
    } else {
        format!("http://{url}").parse().ok()?
    };
    let authority = uri.authority()?;
    let is_valid = match (uri.scheme_str()?, uri.port()) {
        ("http" | "https", Some(_)) => true,
        // Only HTTPS may omit the port. `Uri::port` also returns `None` for a malformed port, so
        // check that the authority is only a host.
        ("https", None) => authority.as_str() == authority.host(),
        _ => false,
    };
    is_valid.then_some(uri)
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
