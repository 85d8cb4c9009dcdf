//! Sends a scenario's requests through tonic's client, with its default settings.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use bytes::Bytes;

use crate::support::raw::RawClient;
use crate::support::workload::Request;

#[derive(Clone)]
pub struct TonicCaller {
    client: RawClient,
    /// The encoded requests. tonic frames and copies each one when it is sent.
    messages: Arc<[Bytes]>,
}

impl TonicCaller {
    pub async fn connect(address: &str, requests: &[Request]) -> Self {
        Self {
            client: RawClient::connect(format!("http://{address}")).await,
            messages: requests
                .iter()
                .map(|request| request.bytes.clone())
                .collect(),
        }
    }

    /// Sends all requests repeatedly on one stream until `deadline`, and passes each response to
    /// `receive`. Returns the number of passes over the requests.
    pub async fn stream_until(
        &mut self,
        path: &'static str,
        deadline: Instant,
        mut receive: impl FnMut(Bytes),
    ) -> usize {
        // tonic moves the request stream to its connection task, so the counter is shared.
        let pass_count = Arc::new(AtomicUsize::new(0));
        let shared_pass_count = Arc::clone(&pass_count);
        let passes = std::iter::repeat(Arc::clone(&self.messages))
            .take_while(move |_| Instant::now() < deadline)
            .inspect(move |_| _ = shared_pass_count.fetch_add(1, Ordering::Relaxed));
        let messages = passes
            .flat_map(|messages| (0..messages.len()).map(move |index| messages[index].clone()));

        let call = self
            .client
            .call_streaming(path, tokio_stream::iter(messages));
        let mut responses = call.await.unwrap();
        while let Some(response) = responses.message().await.unwrap() {
            receive(response);
        }
        pass_count.load(Ordering::Relaxed)
    }

    /// Sends the request at `request_index`, and returns its response.
    pub async fn call_unary(&mut self, path: &'static str, request_index: usize) -> Bytes {
        let request = self.messages[request_index].clone();
        self.client.call_unary(path, request).await.unwrap()
    }
}
