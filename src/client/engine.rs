//! A common interface to the in-process walker and a remote server.

use super::{ClientError, Remote};
use crate::puzzle::{GridSource, Verdict, has_paths};

/// The source of verdicts.
#[derive(Clone, Debug)]
pub enum Engine {
    /// Computes verdicts in this process, on the calling thread.
    Embedded,
    /// Requests verdicts from a server.
    Remote(Box<Remote>),
}

impl Engine {
    /// Passes each batch to `receive` once and in order, with a verdict for each case.
    ///
    /// This method blocks; async code can use [`Remote::stream`]. Memory use does not grow with
    /// the number of batches.
    pub fn answer<Case: GridSource, Error: From<ClientError>>(
        &self,
        mut batches: impl Iterator<Item = Vec<Case>> + Send + 'static,
        mut receive: impl FnMut(Vec<Case>, Vec<Verdict>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self {
            Self::Embedded => batches.try_for_each(|cases| {
                let verdicts = compute_verdicts(&cases);
                receive(cases, verdicts)
            }),
            Self::Remote(remote) => remote.validate_blocking(batches, receive),
        }
    }
}

fn compute_verdicts(cases: &[impl GridSource]) -> Vec<Verdict> {
    let mut results = has_paths(cases.iter().flat_map(GridSource::grid)).into_iter();
    let verdicts = cases.iter().map(|case| match case.grid() {
        Ok(_) => Ok(results.next().expect("each grid has a result")),
        Err(error) => Err(error.clone()),
    });
    verdicts.collect()
}
