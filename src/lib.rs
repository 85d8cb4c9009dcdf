//! A gRPC batch validator and grading toolkit for the street-grid puzzle (LeetCode 1391).
//!
//! ```
//! let grid: streetgrid::puzzle::Grid = "[[2,4,3],[6,5,2]]".parse()?;
//! assert!(grid.has_path());
//! # Ok::<(), streetgrid::puzzle::GridError>(())
//! ```
//!
//! Each module imports only from those listed before it. All but `puzzle` and `validation` are cargo
//! features of the same name, and are enabled by default. The feature `parquet` extends `corpus`,
//! `runner` extends `grading`, and `scoring` is the part of `grading` that reads no files.
//!
//! | Module | Job |
//! |---|---|
//! | [`puzzle`] | Streets, grids, grid literals, the walkers and rendering. |
//! | [`wire`] | The protobuf types, and the conversion of a request to its verdicts. |
//! | [`client`] | Obtains verdicts from a server or from the embedded engine. |
//! | [`corpus`] | Reads cases from files. |
//! | [`validation`] | Compares verdicts with labels. It belongs to the feature `corpus`. |
//! | [`grading`] | Test sets, known faults and scores. |
//! | [`server`] | The services on a listener: limits, TLS, metrics and shutdown. |

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "client")]
pub mod client;
#[cfg(feature = "corpus")]
pub mod corpus;
#[cfg(any(feature = "corpus", feature = "scoring"))]
mod escape;
#[cfg(feature = "scoring")]
pub mod grading;
pub mod puzzle;
#[cfg(feature = "server")]
pub mod server;
#[cfg(any(feature = "corpus", feature = "scoring"))]
mod source_location;
#[cfg(feature = "corpus")]
pub mod validation;
#[cfg(feature = "wire")]
pub mod wire;
