//! The flags that configure a connection to a server.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use tonic::codec::CompressionEncoding;
use tonic::transport::{Certificate, Identity};

use super::duration;
use super::read_file::{read_text, read_tokens};
use crate::client::{Connection, Engine, Remote};

#[derive(clap::Args)]
pub struct TlsArgs {
    /// Trust this certificate authority (PEM) instead of the system's
    #[arg(long, env = "STREETGRID_CA_CERT", value_name = "FILE")]
    ca_cert: Option<PathBuf>,

    /// The name to verify the server's certificate against [default: the URL's host]
    #[arg(long, env = "STREETGRID_SERVER_NAME", value_name = "NAME")]
    server_name: Option<String>,

    /// The client's certificate (PEM), for mutual TLS
    #[arg(
        long,
        env = "STREETGRID_CLIENT_CERT",
        value_name = "FILE",
        requires = "client_key"
    )]
    client_cert: Option<PathBuf>,

    /// The private key of --client-cert (PEM)
    #[arg(
        long,
        env = "STREETGRID_CLIENT_KEY",
        value_name = "FILE",
        requires = "client_cert"
    )]
    client_key: Option<PathBuf>,
}

impl TlsArgs {
    pub fn build_connection(&self, url: String) -> Result<Connection> {
        let ca = self.ca_cert.as_deref().map(read_text).transpose()?;
        let identity = match (&self.client_cert, &self.client_key) {
            (Some(certificate), Some(key)) => {
                Some(Identity::from_pem(read_text(certificate)?, read_text(key)?))
            }
            _ => None,
        };
        Ok(Connection {
            ca: ca.map(Certificate::from_pem),
            identity,
            server_name: self.server_name.clone(),
            ..Connection::new(url)
        })
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Compression {
    Gzip,
    Zstd,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// Get verdicts from this server (http://HOST:PORT, https://HOST:PORT or unix:PATH) instead of the embedded engine
    #[arg(long, env = "STREETGRID_SERVER", value_name = "URL")]
    server: Option<String>,

    /// Send the bearer token that this file contains; alternatively, set STREETGRID_TOKEN to the token itself
    #[arg(long, env = "STREETGRID_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Allow sending the token without TLS to a non-loopback address
    #[arg(long, env = "STREETGRID_ALLOW_CLEARTEXT_TOKEN")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    allow_cleartext_token: bool,

    #[command(flatten)]
    tls: TlsArgs,

    /// Spread the cases over this many streams, each on its own connection
    #[arg(
        long,
        env = "STREETGRID_STREAMS",
        value_name = "N",
        default_value_t = 1
    )]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=64))]
    streams: u8,

    /// Retry for this long after a connection failure; a verdict resets the period
    #[arg(long, env = "STREETGRID_RETRY_FOR", value_name = "TIME", default_value = duration::format_duration(Remote::RETRY_FOR))]
    #[arg(value_parser = duration::parse_duration)]
    retry_for: Duration,

    /// Reconnect if the next verdict does not arrive within this time
    #[arg(long, env = "STREETGRID_VERDICT_TIMEOUT", value_name = "TIME", default_value = duration::format_duration(Remote::VERDICT_TIMEOUT))]
    #[arg(value_parser = duration::parse_timeout)]
    verdict_timeout: Duration,

    /// Compress requests, which helps on a slow network
    #[arg(long, env = "STREETGRID_COMPRESS", value_name = "METHOD")]
    compress: Option<Compression>,
}

impl ConnectionArgs {
    /// Returns a remote engine if `--server` is set, and otherwise the embedded engine.
    pub fn build_engine(self) -> Result<Engine> {
        let Some(url) = self.server else {
            return Ok(Engine::Embedded);
        };
        let mut tokens = read_tokens(self.token_file.as_deref())?;
        ensure!(
            tokens.len() <= 1,
            "the token file has several tokens; a client must have exactly one"
        );
        let connection = Connection {
            token: tokens.pop(),
            allow_cleartext_token: self.allow_cleartext_token,
            compression: self.compress.map(|method| match method {
                Compression::Gzip => CompressionEncoding::Gzip,
                Compression::Zstd => CompressionEncoding::Zstd,
            }),
            ..self.tls.build_connection(url)?
        };
        let streams = NonZeroUsize::try_from(usize::from(self.streams))?;
        Ok(Engine::Remote(Box::new(Remote {
            connection,
            streams,
            retry_for: self.retry_for,
            verdict_timeout: self.verdict_timeout,
        })))
    }
}
