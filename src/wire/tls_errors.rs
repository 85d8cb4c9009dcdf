//! Describes the rustls errors that a misconfiguration commonly causes.

use std::error::Error;
use std::{io, iter};

use tokio_rustls::rustls::{self, CertificateError, InconsistentKeys, InvalidMessage};

/// Returns the rustls error in the source chain of `error`, if there is one.
pub(crate) fn find_tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    // `io::Error::source` skips the error that the `io::Error` wraps, so use `get_ref` for it.
    let get_cause = |&error: &&'a (dyn Error + 'static)| match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as &dyn Error),
        None => error.source(),
    };
    iter::successors(Some(error), get_cause).find_map(|error| error.downcast_ref())
}

/// Formats `error`. If rustls would print only an identifier such as `UnknownIssuer`, an
/// explanation precedes it.
pub(crate) fn describe_tls_error(error: &rustls::Error) -> String {
    match explain_tls_error(error) {
        Some(explanation) => format!("{explanation} ({error})"),
        None => error.to_string(),
    }
}

fn explain_tls_error(error: &rustls::Error) -> Option<&'static str> {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => {
            Some("the certificate is not signed by a trusted CA")
        }
        rustls::Error::InvalidCertificate(CertificateError::Other(other)) => {
            explain_webpki_error(other.0.downcast_ref()?)
        }
        rustls::Error::InconsistentKeys(InconsistentKeys::KeyMismatch) => {
            Some("the private key does not match the certificate")
        }
        rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => {
            Some("the peer does not use TLS")
        }
        _ => None,
    }
}

fn explain_webpki_error(error: &webpki::Error) -> Option<&'static str> {
    match error {
        webpki::Error::CaUsedAsEndEntity => Some(
            "a CA certificate was used as the leaf certificate; use one with basicConstraints=CA:FALSE",
        ),
        webpki::Error::UnsupportedCertVersion => {
            Some("the certificate is X.509 version 1; reissue it with a subjectAltName")
        }
        _ => None,
    }
}
