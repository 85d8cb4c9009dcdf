//! `streetgrid health`

use anyhow::Result;

use super::connection_args::TlsArgs;
use super::{ExitStatus, print_stdout};

/// Check whether a server is serving, for example in a container's health probe
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  streetgrid health --server http://127.0.0.1:50051\n\n\
    Exits 0 if the server is serving, 1 if it reports NOT_SERVING, and 2 if it does not respond in 10 seconds."
)]
pub struct Args {
    /// The server to check
    #[arg(long, env = "STREETGRID_SERVER", value_name = "URL")]
    #[arg(default_value = "http://127.0.0.1:50051")]
    server: String,

    #[command(flatten)]
    tls: TlsArgs,
}

impl Args {
    pub fn run(self) -> Result<ExitStatus> {
        let connection = self.tls.build_connection(self.server)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let is_serving = runtime.block_on(connection.is_serving())?;
        print_stdout(if is_serving {
            b"SERVING\n"
        } else {
            b"NOT_SERVING\n"
        })?;
        Ok(ExitStatus::from_findings(!is_serving))
    }
}
