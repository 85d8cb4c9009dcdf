//! Carries calls between sockets and the service stack.
//!
//! A call passes through `listener`, `acceptor`, `handshake`, `connection` and `stream`, in that
//! order. `flow_control` and `keepalive` run concurrently with each connection.
//!
//! This module uses h2 directly, because hyper can neither size a connection's windows from a
//! shared memory budget nor reset a stream whose client has stopped reading.

mod acceptor;
mod connection;
mod flow_control;
mod handshake;
mod http_endpoints;
mod keepalive;
mod listener;
mod preface;
mod stream;
#[cfg(test)]
mod tests;

pub use acceptor::Acceptor;
pub use handshake::IoThreads;
pub(super) use http_endpoints::serve_metrics;
pub use listener::{Listener, bind_tcp};
