//! Adapts one h2 stream to the HTTP bodies that a tower service uses.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use h2::server::SendResponse;
use h2::{Reason, RecvStream, SendStream};
use http::Response;
use http_body::{Body as _, Frame};
use tokio::runtime::Handle;
use tonic::Status;
use tonic::body::Body;

use super::flow_control::ThroughputMeter;
use crate::server::Resources;
use crate::server::call::CallContext;
use crate::server::grpc::{StallTimer, StalledOperation};

/// After a call ends early, the rest of its request is read and discarded for up to this long
/// before the stream is reset. With an immediate reset, a proxy could report CANCELLED instead of
/// the call's status.
const DISCARD_TIMEOUT: Duration = Duration::from_secs(1);

/// The request body of an h2 stream. It releases flow-control capacity as its frames are consumed.
pub struct RequestBody {
    /// This is `None` only after `drop` has taken the stream.
    stream: Option<RecvStream>,
    /// The length of the most recent frame. These bytes count against the flow-control window until
    /// the reader polls for the next frame.
    unreleased_bytes: usize,
    meter: Arc<ThroughputMeter>,
}

impl RequestBody {
    pub fn new(stream: RecvStream, meter: Arc<ThroughputMeter>) -> Self {
        Self {
            stream: Some(stream),
            unreleased_bytes: 0,
            meter,
        }
    }
}

impl http_body::Body for RequestBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let body = self.get_mut();
        let stream = body
            .stream
            .as_mut()
            .expect("the stream is taken only on drop");
        release_window(stream, std::mem::take(&mut body.unreleased_bytes));
        let Some(data) = ready!(stream.poll_data(context)) else {
            return Poll::Ready(None);
        };
        let data = data.map_err(to_cancelled_status)?;
        body.unreleased_bytes = data.len();
        body.meter.record_bytes(data.len());
        Poll::Ready(Some(Ok(Frame::data(data))))
    }
}

impl Drop for RequestBody {
    fn drop(&mut self) {
        if let Some(mut stream) = self.stream.take()
            && !stream.is_end_stream()
            && let Ok(runtime) = Handle::try_current()
        {
            release_window(&mut stream, self.unreleased_bytes);
            runtime.spawn(tokio::time::timeout(
                DISCARD_TIMEOUT,
                discard_request(stream),
            ));
        }
    }
}

async fn discard_request(mut stream: RecvStream) {
    while let Some(Ok(data)) = stream.data().await {
        release_window(&mut stream, data.len());
    }
}

fn release_window(stream: &mut RecvStream, bytes: usize) {
    if bytes > 0 {
        // This fails only after a reset, which the next read reports.
        _ = stream.flow_control().release_capacity(bytes);
    }
}

/// Sends the service's response. If the client resets the stream or stalls, records the reason in
/// `call` and drops the response, which cancels the call.
pub async fn send_response(
    mut response: impl Future<Output = Result<Response<Body>, Infallible>> + Unpin,
    mut responder: SendResponse<Bytes>,
    call: &CallContext,
    resources: &Resources,
) {
    let record_error = |status| _ = call.transport_error.set(status);
    let response = run_until_reset(&mut response, |context| responder.poll_reset(context)).await;
    let (head, mut body) = match response {
        Ok(Ok(response)) => response.into_parts(),
        Err(status) => return record_error(status),
    };
    let is_complete = body.is_end_stream();
    let mut stream = match responder.send_response(Response::from_parts(head, ()), is_complete) {
        Ok(stream) => stream,
        Err(error) => return record_error(to_cancelled_status(error)),
    };
    if let Err(status) = send_body(&mut body, &mut stream, resources).await {
        // Reset the stream, because trailers cannot follow a partly sent message.
        stream.send_reset(Reason::CANCEL);
        record_error(status);
    }
}

async fn send_body(
    body: &mut Body,
    stream: &mut SendStream<Bytes>,
    resources: &Resources,
) -> Result<(), Status> {
    loop {
        let next = poll_fn(|context| Pin::new(&mut *body).poll_frame(context));
        let Some(frame) = run_until_reset(next, |context| stream.poll_reset(context)).await? else {
            return Ok(());
        };
        match frame?.into_data() {
            Ok(data) => send_data(data, stream, resources).await?,
            Err(frame) => {
                let trailers = frame.into_trailers().unwrap_or_default();
                return stream.send_trailers(trailers).map_err(to_cancelled_status);
            }
        }
    }
}

/// Sends `data` in chunks, waiting for flow-control capacity before each one. h2 would otherwise
/// buffer all of `data`, and the stall timer could not detect a client that has stopped reading.
async fn send_data(
    mut data: Bytes,
    stream: &mut SendStream<Bytes>,
    resources: &Resources,
) -> Result<(), Status> {
    let mut stall_timer = StallTimer::new(StalledOperation::SendResponse);
    while !data.is_empty() {
        stream.reserve_capacity(data.len());
        while stream.capacity() == 0 {
            let capacity = poll_fn(|context| stream.poll_capacity(context));
            let capacity = stall_timer.run(resources, capacity).await?;
            capacity
                .unwrap_or(Err(Reason::CANCEL.into()))
                .map_err(to_cancelled_status)?;
        }
        let chunk = data.split_to(stream.capacity().min(data.len()));
        stall_timer.record_progress(chunk.len());
        stream
            .send_data(chunk, false)
            .map_err(to_cancelled_status)?;
    }
    Ok(())
}

/// Awaits `future`, or fails with `CANCELLED` if `poll_reset` reports a stream reset first.
async fn run_until_reset<T>(
    future: impl Future<Output = T>,
    poll_reset: impl FnMut(&mut Context<'_>) -> Poll<Result<Reason, h2::Error>>,
) -> Result<T, Status> {
    tokio::select! {
        biased;
        output = future => Ok(output),
        reset = poll_fn(poll_reset) => {
            Err(to_cancelled_status(reset.map_or_else(|error| error, h2::Error::from)))
        }
    }
}

fn to_cancelled_status(error: h2::Error) -> Status {
    Status::cancelled(format!(
        "the client cancelled the call or disconnected: {error}"
    ))
}
