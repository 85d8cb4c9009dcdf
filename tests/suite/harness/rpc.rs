//! Test servers, and gRPC clients at two levels: tonic streams and raw HTTP/2 frames.

use std::io;
use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use hyper_util::rt::TokioIo;
use prost::Message;
use streetgrid::server::{Config, GradingService, Limits, Resources, ValidationService, serve};
use streetgrid::wire::pb;
use streetgrid::wire::pb::validation_service_client::ValidationServiceClient;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::client::GrpcService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Streaming};

use crate::support::cases::stream_request;
use crate::support::process::Server;
use crate::support::raw::RawClient;

/// The client's HTTP/2 connection preface, with empty settings.
pub const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

pub type ValidationClient = ValidationServiceClient<Channel>;

/// Awaits `future`, and panics after 30 seconds so that a test fails instead of hanging. The
/// timeout is generous because it is not meant to check speed.
pub async fn with_timeout<T>(future: impl Future<Output = T>) -> T {
    let result = tokio::time::timeout(Duration::from_secs(30), future).await;
    result.expect("the test timed out")
}

/// The kind of server that hosts the gRPC services in a test.
#[derive(Clone, Copy)]
pub enum Host {
    /// A stock tonic server, on an in-memory pipe.
    Tonic,
    /// A `streetgrid serve` process.
    Binary,
}

/// For each listed `async fn(Host)`, defines a module of the same name with one test for each
/// [`Host`].
macro_rules! test_on_both_hosts {
    ($($name:ident),+ $(,)?) => {
        $(mod $name {
            #[tokio::test]
            async fn on_tonic() {
                super::$name($crate::harness::Host::Tonic).await;
            }

            #[tokio::test]
            async fn on_binary() {
                super::$name($crate::harness::Host::Binary).await;
            }
        })+
    };
}
pub(crate) use test_on_both_hosts;

/// A connection to the services on a [`Host`].
pub struct HostedServices {
    pub channel: Channel,
    _process: Option<Server>,
}

impl Host {
    pub async fn start(self) -> HostedServices {
        self.start_with_limits(|_| ()).await
    }

    /// Starts the services with the limits that `configure` sets. It may change only `max_side`,
    /// `max_cases`, `max_request_bytes` and `max_response_bytes`, because only those are passed to
    /// the binary.
    pub async fn start_with_limits(self, configure: impl FnOnce(&mut Limits)) -> HostedServices {
        let mut limits = Limits::default();
        configure(&mut limits);
        match self {
            Self::Tonic => HostedServices {
                channel: start_tonic_server(limits).await,
                _process: None,
            },
            Self::Binary => {
                let process = Server::start(&[
                    &format!("--max-side={}", limits.max_side),
                    &format!("--max-cases={}", limits.max_cases),
                    &format!("--max-request-bytes={}", limits.max_request_bytes),
                    &format!("--max-response-bytes={}", limits.max_response_bytes),
                ]);
                HostedServices {
                    channel: open_channel(&process.address).await,
                    _process: Some(process),
                }
            }
        }
    }
}

impl HostedServices {
    pub fn client(&self) -> ValidationClient {
        ValidationClient::new(self.channel.clone())
    }

    pub fn raw_client(&self) -> RawClient {
        RawClient::new(self.channel.clone())
    }

    pub async fn open_stream(&self) -> BidiStream {
        BidiStream::open(&mut self.client()).await.unwrap()
    }
}

async fn start_tonic_server(limits: Limits) -> Channel {
    let (client_end, server_end) = tokio::io::duplex(1 << 20);
    let resources = Resources::new(limits).unwrap();
    // tonic stops when its stream of connections ends, so `pending` keeps the stream open.
    let incoming = tokio_stream::once(io::Result::Ok(server_end)).chain(tokio_stream::pending());
    let server = tonic::transport::Server::builder()
        .add_service(ValidationService::new(resources.clone()))
        .add_service(GradingService::new(resources))
        .serve_with_incoming(incoming);
    tokio::spawn(server);

    let client_end = Mutex::new(Some(TokioIo::new(client_end)));
    let connector = tower::service_fn(move |_| {
        let pipe = client_end.lock().unwrap().take();
        std::future::ready(pipe.ok_or(io::Error::from(io::ErrorKind::NotConnected)))
    });
    let endpoint = Endpoint::from_static("http://pipe");
    endpoint.connect_with_connector(connector).await.unwrap()
}

pub async fn open_channel(address: &str) -> Channel {
    let endpoint = Endpoint::new(format!("http://{address}")).unwrap();
    endpoint.connect().await.unwrap()
}

/// A server that runs the library's [`serve`] in a task of the test process, on a loopback port.
pub struct InProcessServer {
    pub address: String,
    /// Dropping this sender requests a shutdown.
    shutdown: Option<oneshot::Sender<()>>,
    task: JoinHandle<()>,
}

impl InProcessServer {
    pub async fn start() -> Self {
        Self::start_with_limits(|_| ()).await
    }

    pub async fn start_with_limits(configure: impl FnOnce(&mut Limits)) -> Self {
        let mut config = Config::default();
        config.limits.stop_notice = Duration::ZERO;
        configure(&mut config.limits);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let (shutdown, shutdown_requested) = oneshot::channel();
        let server = serve(listener, config, async { _ = shutdown_requested.await });
        Self {
            address,
            shutdown: Some(shutdown),
            task: tokio::spawn(async { server.await.unwrap() }),
        }
    }

    pub async fn open_channel(&self) -> Channel {
        open_channel(&self.address).await
    }

    /// Opens a new connection.
    pub async fn connect(&self) -> ValidationClient {
        ValidationClient::new(self.open_channel().await)
    }

    /// Opens a stream on a new connection.
    pub async fn open_stream(&self) -> BidiStream {
        BidiStream::open(&mut self.connect().await).await.unwrap()
    }

    pub fn request_shutdown(&mut self) {
        self.shutdown = None;
    }

    pub async fn wait_for_exit(self) {
        with_timeout(self.task).await.unwrap();
    }
}

/// An open `ValidateStream` call.
#[derive(Debug)]
pub struct BidiStream {
    requests: mpsc::UnboundedSender<pb::ValidateStreamRequest>,
    responses: Streaming<pb::ValidateStreamResponse>,
}

impl BidiStream {
    pub async fn open<T>(client: &mut ValidationServiceClient<T>) -> tonic::Result<Self>
    where
        T: GrpcService<tonic::body::Body, ResponseBody = tonic::body::Body>,
    {
        let (requests, receiver) = mpsc::unbounded_channel();
        let call = client.validate_stream(UnboundedReceiverStream::new(receiver));
        let responses = with_timeout(call).await?.into_inner();
        Ok(Self {
            requests,
            responses,
        })
    }

    pub fn send_request(&self, request: pb::ValidateStreamRequest) {
        // If the call has ended, `receive` returns its status.
        _ = self.requests.send(request);
    }

    pub fn send(&self, cases: Vec<pb::TestCase>) {
        self.send_request(stream_request(cases));
    }

    pub async fn receive(&mut self) -> tonic::Result<Vec<pb::Verdict>> {
        let response = with_timeout(self.responses.message()).await?;
        Ok(response.expect("the stream ended with OK").verdicts)
    }

    pub async fn send_and_receive(
        &mut self,
        cases: Vec<pb::TestCase>,
    ) -> tonic::Result<Vec<pb::Verdict>> {
        self.send(cases);
        self.receive().await
    }

    /// Closes the request stream, and asserts that the call then ends with OK and no more
    /// responses.
    pub async fn finish(mut self) {
        drop(self.requests);
        assert_eq!(with_timeout(self.responses.message()).await.unwrap(), None);
    }
}

/// An HTTP/2 connection on which a test controls each frame.
pub struct Http2Client {
    pub sender: SendRequest<Bytes>,
}

/// The two halves of one HTTP/2 stream of an [`Http2Client`].
pub struct Http2Call {
    pub response: ResponseFuture,
    pub request: h2::SendStream<Bytes>,
}

/// The size of a call's response body, and its gRPC status code.
#[derive(Debug, PartialEq)]
pub struct CallResult {
    pub body_bytes: usize,
    pub code: Code,
}

impl Http2Client {
    pub async fn connect(address: &str) -> Self {
        let socket = TcpStream::connect(address).await.unwrap();
        // h2 derives its budget for small unread frames from the connection window, so a large
        // window lets it buffer many of them. The stream windows keep their default of 64 KiB.
        let handshake = h2::client::Builder::new()
            .initial_connection_window_size(1 << 30)
            .handshake(socket);
        let (sender, connection) = handshake.await.unwrap();
        tokio::spawn(connection);
        Self { sender }
    }

    /// Returns a request with no body, and with the URI and headers of a valid call to `method` of
    /// `ValidationService`.
    pub fn build_request(method: &str) -> http::Request<()> {
        http::Request::post(format!(
            "http://127.0.0.1/streetgrid.v1.ValidationService/{method}"
        ))
        .header("content-type", "application/grpc")
        .body(())
        .unwrap()
    }

    pub async fn open_call(&self, method: &str) -> Http2Call {
        self.send_head(Self::build_request(method)).await
    }

    /// Opens a stream by sending the headers in `head`. The request body stays open.
    pub async fn send_head(&self, head: http::Request<()>) -> Http2Call {
        let mut sender = self.sender.clone().ready().await.unwrap();
        let (response, request) = sender.send_request(head, false).unwrap();
        Http2Call { response, request }
    }
}

impl Http2Call {
    pub fn send(&mut self, data: Bytes) {
        self.request.send_data(data, false).unwrap();
    }

    /// Sends `data` and ends the request body.
    pub fn send_last(&mut self, data: Bytes) {
        self.request.send_data(data, true).unwrap();
    }

    pub async fn read_to_end(self) -> CallResult {
        let (head, mut body) = with_timeout(self.response).await.unwrap().into_parts();
        let mut body_bytes = 0;
        while let Some(data) = with_timeout(body.data()).await {
            let length = data.unwrap().len();
            body_bytes += length;
            body.flow_control().release_capacity(length).unwrap();
        }
        let trailers = body.trailers().await.unwrap().unwrap_or(head.headers);
        let code = Code::from_bytes(trailers["grpc-status"].as_bytes());
        CallResult { body_bytes, code }
    }
}

/// Encodes `message` after the five-byte gRPC prefix.
pub fn frame_message(message: &impl Message) -> Bytes {
    let length = u32::try_from(message.encoded_len()).unwrap().to_be_bytes();
    [&[0][..], &length, &message.encode_to_vec()]
        .concat()
        .into()
}

/// Sends `bytes` on a new TCP connection, and returns every byte that the server sends before it
/// closes the connection.
pub async fn send_and_read_until_closed(address: &str, bytes: &[u8]) -> Vec<u8> {
    let mut socket = TcpStream::connect(address).await.unwrap();
    let mut received = Vec::new();
    _ = socket.write_all(bytes).await;
    _ = with_timeout(socket.read_to_end(&mut received)).await;
    received
}
