//! Suggests the flags that fix a client or server error. The library's own messages cannot name
//! them, because the library is independent of the command line.

use tonic::Code;

use crate::client::ClientError;
use crate::server::StartError;

/// Returns a sentence to print after `error`, if a flag would fix that error.
pub fn suggest_flags(error: &anyhow::Error) -> Option<&'static str> {
    if let Some(error) = error.downcast_ref() {
        return suggest_client_flags(error);
    }
    suggest_server_flags(error.downcast_ref()?)
}

fn suggest_client_flags(error: &ClientError) -> Option<&'static str> {
    match error {
        ClientError::Status(status) if status.code() == Code::Unauthenticated => {
            Some("The token comes from --token-file or STREETGRID_TOKEN.")
        }
        ClientError::UnknownIssuer { .. } => Some("Pass the CA certificate with --ca-cert."),
        ClientError::CleartextToken { .. } => Some("Or pass --allow-cleartext-token."),
        _ => None,
    }
}

fn suggest_server_flags(error: &StartError) -> Option<&'static str> {
    match error {
        StartError::CleartextToken(_) => {
            Some("Pass --tls-cert and --tls-key, or --allow-cleartext-token.")
        }
        StartError::AuthenticationRequired(_) => {
            Some("Pass --token-file or --tls-client-ca, or --allow-anonymous.")
        }
        _ => None,
    }
}
