//! The flags that set a server's limits.

use std::convert::identity;
use std::sync::LazyLock;
use std::time::Duration;

use bytesize::ByteSize;

use super::duration;
use crate::server::Limits;

static DEFAULTS: LazyLock<Limits> = LazyLock::new(Limits::default);

/// Declares an optional flag, and its environment variable, for each listed field of [`Limits`].
///
/// Each entry is the help text as a doc comment, followed by
/// `field: Type = "VARIABLE_SUFFIX", "VALUE_NAME", parser, default_value_formatter;`.
macro_rules! limit_flags {
    ($(#[doc = $help:literal] $field:ident: $type:ty = $variable:literal, $value:literal, $parser:expr, $format:expr;)+) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "Limits")]
        pub struct LimitFlags {
            $(
                #[arg(help = format!("{} [default: {}]", $help.trim_start(), $format(DEFAULTS.$field)))]
                #[arg(long, env = concat!("STREETGRID_", $variable))]
                #[arg(value_name = $value, value_parser = $parser)]
                $field: Option<$type>,
            )+
        }

        impl LimitFlags {
            /// Returns the defaults for the memory limit, overridden by the flags that are set.
            pub fn resolve_limits(&self) -> Limits {
                let mut limits = self.max_buffered_bytes.map_or_else(Limits::default, Limits::with_memory_limit);
                $(limits.$field = self.$field.unwrap_or(limits.$field);)+
                if self.stop_notice.is_none() {
                    limits.stop_notice = limits.stop_notice.min(limits.grace / 2);
                }
                limits
            }
        }
    };
}

limit_flags! {
    /// The server's memory limit; the defaults marked * scale with it
    max_buffered_bytes: usize = "MAX_BUFFERED_BYTES", "SIZE", parse_size, format_size;
    /// The maximum number of rows or columns in a grid
    max_side: usize = "MAX_SIDE", "N", str::parse::<usize>, identity;
    /// The maximum number of cases in one message
    max_cases: usize = "MAX_CASES", "N", str::parse::<usize>, identity;
    /// The maximum size of a request message, after decompression *
    max_request_bytes: usize = "MAX_REQUEST_BYTES", "SIZE", parse_size, format_size;
    /// The maximum size of a response message *
    max_response_bytes: usize = "MAX_RESPONSE_BYTES", "SIZE", parse_size, format_size;
    /// The maximum number of open connections *
    max_connections: usize = "MAX_CONNECTIONS", "N", str::parse::<usize>, identity;
    /// The maximum number of open calls on all connections, excluding health checks *
    max_calls: usize = "MAX_CALLS", "N", str::parse::<usize>, identity;
    /// The maximum number of open HTTP/2 streams on one connection; clients queue further calls
    max_streams: u32 = "MAX_STREAMS", "N", str::parse::<u32>, identity;
    /// Close a connection if more than this many of its streams are reset by the client before the server accepts them, or fail with a protocol error
    max_resets: usize = "MAX_RESETS", "N", str::parse::<usize>, identity;
    /// The number of worker threads, one per core by default; up to four more threads do network I/O *
    threads: usize = "THREADS", "N", str::parse::<usize>, identity;
    /// The total time for a new connection to complete TLS and begin HTTP/2
    handshake_timeout: Duration = "HANDSHAKE_TIMEOUT", "TIME", duration::parse_duration, duration::format_duration;
    /// The time after which a connection with no calls except health checks is closed
    idle_timeout: Duration = "IDLE_TIMEOUT", "TIME", duration::parse_duration, duration::format_duration;
    /// The time in which a partly transferred request or response must advance by 16 KiB or finish
    stall_timeout: Duration = "STALL_TIMEOUT", "TIME", duration::parse_duration, duration::format_duration;
    /// Ping a client that has sent nothing for this long, and close its connection if the same time passes again without data
    keepalive: Duration = "KEEPALIVE", "TIME", duration::parse_duration, duration::format_duration;
    /// The time after a stop signal in which the server reports NOT_SERVING but still accepts connections; the default is at most half of --grace
    stop_notice: Duration = "STOP_NOTICE", "TIME", duration::parse_duration, duration::format_duration;
    /// The time from a stop signal to the exit
    grace: Duration = "GRACE", "TIME", duration::parse_duration, duration::format_duration;
}

fn parse_size(text: &str) -> Result<usize, String> {
    let size: ByteSize = text
        .parse()
        .map_err(|_| "expected a size such as 65536 or 16MiB")?;
    Ok(usize::try_from(size.as_u64()).unwrap_or(usize::MAX))
}

fn format_size(bytes: usize) -> String {
    format!("{}MiB", bytes >> 20)
}
