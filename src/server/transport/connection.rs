//! Runs one HTTP/2 connection: accepts its streams, resizes its windows, and closes it gracefully.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use h2::server::SendResponse;
use h2::{FlowControl, RecvStream};
use http::Request;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tower::{Service, ServiceExt};

use super::flow_control::{self, StreamUsage, ThroughputMeter, WindowController};
use super::handshake::Io;
use super::http_endpoints;
use super::keepalive::{PingState, wait_for_keepalive_timeout};
use super::preface::PrefaceTracker;
use super::stream::{self, RequestBody};
use crate::server::call::{CallContext, ConnectionContext};
use crate::server::grpc::check_http_request;
use crate::server::layers::LayeredService;
use crate::server::resources::MemoryPermit;
use crate::server::state::ServerState;

const MAX_HEADER_BYTES: u32 = 16 << 10;
/// h2's limit on the memory overhead of small unread frames. h2 counts up to 256 bytes for each
/// frame, and closes a connection that exceeds the limit. The limit must allow a whole window of
/// tiny messages, each in its own frame.
const SMALL_FRAME_BUDGET: usize = 128 << 20;
/// The maximum frame size of a connection that gets a permit from the `large_frames` pool. Large
/// frames make a bulk stream about a third faster. They need a permit because h2 keeps a read
/// buffer of up to twice the frame size for the life of the connection.
const LARGE_FRAME_BYTES: u32 = 256 << 10;
/// The maximum frame size of a connection that gets no such permit.
const DEFAULT_FRAME_BYTES: u32 = 64 << 10;

/// Called with the bytes of each read from the socket.
type ReadObserver = Box<dyn FnMut(&[u8])>;

pub struct Connection<T> {
    http2: h2::server::Connection<InspectReader<T, ReadObserver>, Bytes>,
    ping_state: Rc<PingState>,
    dispatcher: StreamDispatcher,
    _large_frame_permit: Option<MemoryPermit>,
}

/// Starts a task for each new stream.
struct StreamDispatcher {
    state: Arc<ServerState>,
    service: LayeredService,
    context: Arc<ConnectionContext>,
    meter: Arc<ThroughputMeter>,
    streams: Rc<OpenStreams>,
}

struct OpenStreams {
    /// The receive window of each stream, keyed by stream id.
    flow_controls: RefCell<BTreeMap<u32, FlowControl>>,
    /// The number of open calls. It excludes health checks, so a connection that has only health
    /// checks counts as idle.
    call_count: Cell<usize>,
    last_call_ended_at: Cell<Instant>,
}

impl<T: Io> Connection<T> {
    /// Exchanges the HTTP/2 connection preface.
    pub async fn accept(io: T, peer: String, state: &Arc<ServerState>) -> io::Result<Self> {
        let limits = &state.resources.limits;
        let frame_pool = &state.resources.memory.large_frames;
        let large_frame_permit = frame_pool.try_acquire(2 * LARGE_FRAME_BYTES as usize);
        let frame_bytes = match large_frame_permit {
            Some(_) => LARGE_FRAME_BYTES,
            None => DEFAULT_FRAME_BYTES,
        };
        let ping_state = Rc::new(PingState::new());
        let preface = Rc::new(PrefaceTracker::default());
        let observer = create_read_observer(Rc::clone(&ping_state), Rc::clone(&preface));
        let mut http2 = h2::server::Builder::new()
            .initial_connection_window_size(flow_control::size_connection_window(limits, 0))
            .data_frame_budget(SMALL_FRAME_BUDGET)
            .max_frame_size(frame_bytes)
            .max_header_list_size(MAX_HEADER_BYTES)
            .max_concurrent_streams(limits.max_streams)
            .max_pending_accept_reset_streams(limits.max_resets)
            .max_local_error_reset_streams(Some(limits.max_resets))
            .handshake(InspectReader::new(io, observer))
            .await
            .map_err(io::Error::other)?;
        // Any streams that arrive with the preface stay queued in h2 until `serve` accepts them.
        let read_settings = poll_fn(|context| match http2.poll_closed(context) {
            Poll::Pending if preface.is_complete() => Poll::Ready(Ok(())),
            other => other,
        });
        read_settings.await.map_err(io::Error::other)?;
        Ok(Self {
            http2,
            ping_state,
            dispatcher: StreamDispatcher::new(peer, state),
            _large_frame_permit: large_frame_permit,
        })
    }

    /// Accepts streams and resizes the windows until the connection closes or times out.
    pub async fn serve(mut self) -> io::Result<()> {
        let state = Arc::clone(&self.dispatcher.state);
        let meter = Arc::clone(&self.dispatcher.meter);
        let streams = Rc::clone(&self.dispatcher.streams);
        let closing = self.dispatcher.context.closing.clone();
        let _close_on_return = closing.clone().drop_guard();

        let pings = self
            .http2
            .ping_pong()
            .expect("the ping handle is taken only once");
        let keepalive = state.resources.limits.keepalive;
        let mut timed_out = pin!(async {
            tokio::select! {
                () = wait_for_keepalive_timeout(pings, &self.ping_state, keepalive) => "keepalive timeout",
                () = close_when_idle(&state, &streams, &closing) => "the client ignored GOAWAY",
            }
        });
        let mut close_requested = pin!(closing.cancelled().fuse());
        let mut windows = WindowController::new(&state.resources);
        let mut next_sample = pin!(meter.take_sample(false, &self.ping_state));
        loop {
            tokio::select! {
                biased;
                accepted = self.http2.accept() => {
                    let Some(accepted) = accepted else { return Ok(()) };
                    let (request, responder) = accepted.map_err(io::Error::other)?;
                    self.dispatcher.spawn_stream(request, responder).await;
                }
                bytes_per_second = &mut next_sample => {
                    let usage = streams.measure_usage();
                    windows.update(bytes_per_second, usage, &self.ping_state, &mut self.http2);
                    next_sample.set(meter.take_sample(windows.is_enlarged(), &self.ping_state));
                }
                () = &mut close_requested => self.http2.graceful_shutdown(),
                cause = &mut timed_out => return Err(io::Error::new(io::ErrorKind::TimedOut, cause)),
            }
        }
    }
}

impl StreamDispatcher {
    fn new(peer: String, state: &Arc<ServerState>) -> Self {
        Self {
            state: Arc::clone(state),
            service: state.service.clone(),
            context: Arc::new(ConnectionContext {
                peer,
                closing: CancellationToken::new(),
                // A child token, so that calls on different connections share no lock.
                grace_expired: state.shutdown.grace_expired.child_token(),
            }),
            meter: Arc::default(),
            streams: Rc::new(OpenStreams {
                flow_controls: RefCell::default(),
                call_count: Cell::new(0),
                last_call_ended_at: Cell::new(Instant::now()),
            }),
        }
    }

    async fn spawn_stream(
        &mut self,
        mut request: Request<RecvStream>,
        responder: SendResponse<Bytes>,
    ) {
        let flow_control = request.body_mut().flow_control().clone();
        let meter = Arc::clone(&self.meter);
        let mut request = request.map(|stream| Body::new(RequestBody::new(stream, meter)));
        if let Err(status_code) = check_http_request(&request) {
            return http_endpoints::respond_over_http2(
                &request,
                status_code,
                &self.state,
                responder,
            );
        }

        let call = Arc::new(CallContext::new(&request, Arc::clone(&self.context)));
        request.extensions_mut().insert(Arc::clone(&call));
        let Ok(service) = self.service.ready().await;
        let response = service.call(request);

        let state = Arc::clone(&self.state);
        let streams = Rc::clone(&self.streams);
        let stream_id = responder.stream_id().as_u32();
        streams.insert(stream_id, flow_control, &call);
        tokio::task::spawn_local(async move {
            stream::send_response(response, responder, &call, &state.resources).await;
            streams.remove(stream_id, &call);
        });
    }
}

impl OpenStreams {
    fn insert(&self, stream_id: u32, flow_control: FlowControl, call: &CallContext) {
        self.flow_controls
            .borrow_mut()
            .insert(stream_id, flow_control);
        if !call.method.is_health() {
            self.call_count.update(|count| count + 1);
        }
    }

    fn remove(&self, stream_id: u32, call: &CallContext) {
        self.flow_controls.borrow_mut().remove(&stream_id);
        if !call.method.is_health() {
            self.call_count.update(|count| count - 1);
            self.last_call_ended_at.set(Instant::now());
        }
    }

    fn measure_usage(&self) -> StreamUsage {
        let flow_controls = self.flow_controls.borrow();
        StreamUsage {
            stream_count: flow_controls.len(),
            buffered_bytes: flow_controls.values().map(FlowControl::used_capacity).sum(),
        }
    }

    /// Completes once no call has been open for `duration`.
    async fn wait_until_idle_for(&self, duration: Duration) {
        loop {
            let deadline = self.last_call_ended_at.get() + duration;
            if self.call_count.get() > 0 {
                sleep(duration).await;
            } else if Instant::now() < deadline {
                sleep_until(deadline).await;
            } else {
                return;
            }
        }
    }
}

fn create_read_observer(ping_state: Rc<PingState>, preface: Rc<PrefaceTracker>) -> ReadObserver {
    Box::new(move |bytes| {
        ping_state.record_read();
        preface.record_read(bytes);
    })
}

/// Cancels `closing`, which sends GOAWAY, when the idle timeout expires or the server starts
/// draining. Calls that the client sent before it received GOAWAY continue.
///
/// The future completes only if the client then stays connected with no calls for the `grace`
/// period, and the caller then drops the connection.
async fn close_when_idle(state: &ServerState, streams: &OpenStreams, closing: &CancellationToken) {
    let limits = &state.resources.limits;
    let idle = streams.wait_until_idle_for(limits.idle_timeout);
    state.shutdown.draining.run_until_cancelled(idle).await;
    closing.cancel();
    sleep(limits.grace).await;
    streams.wait_until_idle_for(limits.grace).await;
}
