//! Sends a scenario's requests through the minimal HTTP/2 client.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;

use crate::support::client::Client;
use crate::support::workload::Request;

/// The minimum size of a write to a stream. Small messages are joined up to this size, as tonic's
/// client does, so that the load resembles that of a real client.
const MIN_WRITE_BYTES: usize = 32 << 10;

/// The requests are compressed and framed in advance, so that a round does not measure that work.
#[derive(Clone)]
pub struct MinimalCaller {
    client: Client,
    /// Each request with its gRPC message prefix.
    frames: Arc<[Bytes]>,
    /// The bytes of `frames`, joined into writes of at least [`MIN_WRITE_BYTES`] for a streaming
    /// call. The last write may be shorter.
    writes: Arc<[Bytes]>,
}

impl MinimalCaller {
    pub fn new(client: Client, requests: &[Request]) -> Self {
        let frames: Arc<[Bytes]> = requests
            .iter()
            .map(|request| client.frame_message(&request.bytes))
            .collect();
        let mut remaining = Bytes::from(frames.concat());
        let mut writes = Vec::new();
        let mut length = 0;
        for frame in frames.iter() {
            length += frame.len();
            if length >= MIN_WRITE_BYTES || length == remaining.len() {
                writes.push(remaining.split_to(length));
                length = 0;
            }
        }
        Self {
            client,
            frames,
            writes: writes.into(),
        }
    }

    /// Sends all requests repeatedly on one stream until `deadline`, and passes each response to
    /// `receive`. Returns the number of passes over the requests.
    pub async fn stream_until(
        &mut self,
        path: &'static str,
        deadline: Instant,
        receive: impl FnMut(Bytes),
    ) -> usize {
        let (mut sender, responses) = self.client.open_call(path).await;
        let send = async {
            let mut pass_count = 0;
            while Instant::now() < deadline {
                for bytes in self.writes.iter() {
                    sender.send(bytes.clone()).await;
                }
                pass_count += 1;
            }
            sender.finish(Bytes::new());
            pass_count
        };
        let (pass_count, ()) = tokio::join!(send, responses.for_each(receive));
        pass_count
    }

    /// Sends the request at `request_index`, and returns its response.
    pub async fn call_unary(&mut self, path: &'static str, request_index: usize) -> Bytes {
        let (sender, responses) = self.client.open_call(path).await;
        sender.finish(self.frames[request_index].clone());
        let mut only_response = None;
        responses
            .for_each(|response| assert!(only_response.replace(response).is_none()))
            .await;
        only_response.expect("a unary call has a response")
    }
}
