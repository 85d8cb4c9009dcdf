//! The flags that configure TLS and tokens.

use std::path::PathBuf;

use anyhow::Result;
use tokio::sync::mpsc;

use crate::cli::read_file::{read_text, read_tokens};
use crate::server::{CredentialUpdate, Credentials, Tls};

#[derive(clap::Args)]
#[command(next_help_heading = "Security")]
pub struct SecurityArgs {
    /// Serve TLS with this certificate chain (PEM)
    #[arg(
        long,
        env = "STREETGRID_TLS_CERT",
        value_name = "FILE",
        requires = "tls_key"
    )]
    tls_cert: Option<PathBuf>,

    /// The private key of --tls-cert (PEM)
    #[arg(
        long,
        env = "STREETGRID_TLS_KEY",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    tls_key: Option<PathBuf>,

    /// Require client certificates signed by this certificate authority (PEM)
    #[arg(
        long,
        env = "STREETGRID_TLS_CLIENT_CA",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    tls_client_ca: Option<PathBuf>,

    /// Require a bearer token from this file, which has one token or a `NAME TOKEN` line for each caller; STREETGRID_TOKEN can hold one token instead
    #[arg(long, env = "STREETGRID_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Allow listening on a non-loopback address with neither a token nor client certificates
    #[arg(long, env = "STREETGRID_ALLOW_ANONYMOUS")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    pub allow_anonymous: bool,

    /// Allow tokens without TLS on a non-loopback address, for example behind a proxy that terminates TLS
    #[arg(long, env = "STREETGRID_ALLOW_CLEARTEXT_TOKEN")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    pub allow_cleartext_token: bool,
}

impl SecurityArgs {
    fn read_tls(&self) -> Result<Option<Tls>> {
        let (Some(certificate), Some(key)) = (&self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        let client_ca = self.tls_client_ca.as_deref().map(read_text).transpose()?;
        Ok(Some(Tls {
            certificate: read_text(certificate)?.into(),
            key: read_text(key)?.into(),
            client_ca: client_ca.map(String::into_bytes),
        }))
    }

    pub fn read_credentials(&self) -> Result<Credentials> {
        Ok(Credentials {
            tls: self.read_tls()?,
            tokens: read_tokens(self.token_file.as_deref())?,
        })
    }

    /// Reloads the tokens and the certificate separately, so an error in one does not block the other.
    pub fn reload_credentials(&self, updates: &mpsc::UnboundedSender<CredentialUpdate>) {
        let send_update = |subject: &str, update: Result<CredentialUpdate>| match update {
            Ok(update) => _ = updates.send(update),
            Err(error) => tracing::error!(subject, reason = format!("{error:#}"), "reload failed"),
        };
        if let Some(path) = &self.token_file {
            send_update(
                "tokens",
                read_tokens(Some(path)).map(CredentialUpdate::Tokens),
            );
        }
        if let Some(tls) = self.read_tls().transpose() {
            send_update("certificate", tls.map(CredentialUpdate::Tls));
        }
    }
}
