//! Validates the server's certificate and key, and builds the TLS acceptor.

use std::fmt;
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::crypto::{CryptoProvider, aws_lc_rs};
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::server::danger::ClientCertVerifier;
use tokio_rustls::rustls::{self, RootCertStore, ServerConfig};
use x509_parser::time::ASN1Time;

use crate::wire::describe_tls_error;

/// The server's certificate and key, in PEM format. The `Debug` output omits every field.
pub struct Tls {
    /// The leaf certificate, followed by any intermediates.
    pub certificate: Vec<u8>,
    /// The private key of the leaf certificate.
    pub key: Vec<u8>,
    /// If set, clients must present a certificate that one of these authorities signed.
    pub client_ca: Option<Vec<u8>>,
}

/// The reason that a [`Tls`] cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TlsError {
    /// A field cannot be parsed as a PEM certificate or key.
    #[error("cannot parse the TLS {field}: {cause}")]
    Malformed {
        /// The name of the field: `certificate`, `key` or `client CA`.
        field: &'static str,
        /// The parser's error.
        cause: String,
    },
    /// A certificate in the chain has expired.
    #[error("the TLS certificate {subject:?} expired on {not_after}")]
    Expired {
        /// The certificate's subject.
        subject: String,
        /// The end of its validity period.
        not_after: String,
    },
    /// A certificate in the chain is not valid yet.
    #[error("the TLS certificate {subject:?} is not valid before {not_before}")]
    NotYetValid {
        /// The certificate's subject.
        subject: String,
        /// The start of its validity period.
        not_before: String,
    },
    /// rustls rejected the certificate or key, for example because they do not match.
    #[error("cannot use the TLS certificate and key: {}", describe_tls_error(.0))]
    Rejected(rustls::Error),
}

/// A validated [`Tls`].
#[derive(Clone)]
pub(super) struct ActiveTls {
    pub acceptor: TlsAcceptor,
    /// Whether clients must present a certificate.
    pub verifies_clients: bool,
    /// The earliest expiry time in the certificate chain, in seconds since the Unix epoch.
    pub expiry_timestamp: i64,
}

impl fmt::Debug for Tls {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Tls").finish_non_exhaustive()
    }
}

impl Tls {
    /// Validates the certificate chain and the key, and builds an acceptor that uses them.
    pub(super) fn activate(&self) -> Result<ActiveTls, TlsError> {
        let chain = parse_certificates(&self.certificate, "certificate")?;
        let mut expiry_timestamp = i64::MAX;
        for certificate in &chain {
            expiry_timestamp = expiry_timestamp.min(check_validity_period(certificate)?);
        }
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|error| make_parse_error("key", error))?;

        let provider = Arc::new(aws_lc_rs::default_provider());
        let verifier = match &self.client_ca {
            Some(client_ca) => build_client_verifier(client_ca, Arc::clone(&provider))?,
            None => WebPkiClientVerifier::no_client_auth(),
        };
        let mut config = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(TlsError::Rejected)?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(TlsError::Rejected)?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(ActiveTls {
            acceptor: Arc::new(config).into(),
            verifies_clients: self.client_ca.is_some(),
            expiry_timestamp,
        })
    }
}

/// Checks that the certificate is valid at the current time, and returns its expiry time as a Unix
/// timestamp.
fn check_validity_period(der: &CertificateDer<'_>) -> Result<i64, TlsError> {
    let (_, certificate) = x509_parser::parse_x509_certificate(der)
        .map_err(|error| make_parse_error("certificate", error))?;
    let validity = certificate.validity();
    let now = ASN1Time::now();
    if now > validity.not_after {
        return Err(TlsError::Expired {
            subject: certificate.subject().to_string(),
            not_after: validity.not_after.to_string(),
        });
    }
    if now < validity.not_before {
        return Err(TlsError::NotYetValid {
            subject: certificate.subject().to_string(),
            not_before: validity.not_before.to_string(),
        });
    }
    Ok(validity.not_after.timestamp())
}

fn build_client_verifier(
    client_ca: &[u8],
    provider: Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, TlsError> {
    const FIELD: &str = "client CA";
    let mut roots = RootCertStore::empty();
    for certificate in parse_certificates(client_ca, FIELD)? {
        roots
            .add(certificate)
            .map_err(|error| make_parse_error(FIELD, describe_tls_error(&error)))?;
    }
    WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
        .build()
        .map_err(|error| make_parse_error(FIELD, error))
}

fn parse_certificates(
    text: &[u8],
    field: &'static str,
) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    let certificates = CertificateDer::pem_slice_iter(text)
        .collect::<Result<Vec<_>, pem::Error>>()
        .map_err(|error| make_parse_error(field, error))?;
    if certificates.is_empty() {
        return Err(make_parse_error(field, "no PEM certificate found"));
    }
    Ok(certificates)
}

fn make_parse_error(field: &'static str, cause: impl fmt::Display) -> TlsError {
    let cause = cause.to_string();
    TlsError::Malformed { field, cause }
}
