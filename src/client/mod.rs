//! Gets verdicts from a remote server or from the in-process walker.
//!
//! [`Connection::connect`] returns the generated gRPC client, for calling the RPCs directly.
//! [`Engine`] validates a whole corpus in order, and if a stream fails, resends the cases that have
//! no verdict.
//!
//! ```
//! use streetgrid::client::Engine;
//! use streetgrid::puzzle::Grid;
//!
//! let batch = ["[[4,1]]", "[[1,1,2]]", "[[7]]"].map(str::parse::<Grid>);
//! let mut has_paths = Vec::new();
//! Engine::Embedded.answer([batch.to_vec()].into_iter(), |_cases, verdicts| {
//!     has_paths.extend(verdicts.into_iter().map(Result::ok));
//!     Ok::<(), streetgrid::client::ClientError>(())
//! })?;
//! assert_eq!(has_paths, [Some(true), Some(false), None]);
//! # Ok::<(), streetgrid::client::ClientError>(())
//! ```

mod channel;
mod connection;
mod dispatcher;
mod encoded_batch;
mod engine;
mod error;
mod remote;
mod stream_worker;

pub use channel::GrpcChannel;
pub use connection::{Client, Connection};
pub use engine::Engine;
pub use error::ClientError;
pub use remote::Remote;
