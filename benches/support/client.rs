//! The gRPC client that sends load to streetgrid and to the peers. It uses h2 directly, and sends
//! messages that were framed in advance.
//!
//! The client shares the CPU with the server, so it does minimal work. For a small call, tonic's
//! client needs more CPU time than any of the servers, so it is measured in separate rows.

use std::io::Write;
use std::sync::Arc;

use bytes::{Buf, Bytes, BytesMut};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

#[derive(Clone)]
pub struct Client {
    sender: h2::client::SendRequest<Bytes>,
    /// The compression of requests: "gzip", "zstd", or `None` for no compression.
    pub encoding: Option<&'static str>,
}

impl Client {
    /// Connects to `address`. If `ca_path` is set, it uses TLS and trusts the CA certificate in
    /// that file.
    pub async fn connect(address: &str, ca_path: Option<String>) -> Self {
        let socket = TcpStream::connect(address).await.unwrap();
        socket.set_nodelay(true).unwrap();
        let Some(ca_path) = ca_path else {
            return Self::handshake(socket).await;
        };
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(ca_path).unwrap())
            .unwrap();
        let config =
            ClientConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap();
        let connector = TlsConnector::from(Arc::new(
            config.with_root_certificates(roots).with_no_client_auth(),
        ));
        Self::handshake(
            connector
                .connect("127.0.0.1".try_into().unwrap(), socket)
                .await
                .unwrap(),
        )
        .await
    }

    async fn handshake(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> Self {
        let mut builder = h2::client::Builder::new();
        builder
            .initial_window_size(2 << 20)
            .initial_connection_window_size(1 << 30);
        let (sender, connection) = builder.handshake(socket).await.unwrap();
        tokio::spawn(connection);
        Self {
            sender,
            encoding: None,
        }
    }

    /// Returns `message` with the 5-byte gRPC message prefix. If `encoding` is set, it first
    /// compresses `message` at the default level.
    pub fn frame_message(&self, message: &[u8]) -> Bytes {
        let payload = match self.encoding {
            Some("zstd") => zstd::encode_all(message, 3).unwrap(),
            Some(_) => {
                let mut gzip =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(6));
                gzip.write_all(message)
                    .and_then(|()| gzip.finish())
                    .unwrap()
            }
            None => message.to_vec(),
        };
        let length = u32::try_from(payload.len()).unwrap().to_be_bytes();
        [&[self.encoding.is_some().into()][..], &length, &payload]
            .concat()
            .into()
    }

    pub async fn open_call(&mut self, path: &str) -> (RequestSender, Responses) {
        let uri = format!("http://127.0.0.1{path}");
        let mut request = http::Request::post(uri)
            .header("content-type", "application/grpc")
            .header("te", "trailers");
        if let Some(encoding) = self.encoding {
            request = request.header("grpc-encoding", encoding);
        }
        std::future::poll_fn(|cx| self.sender.poll_ready(cx))
            .await
            .unwrap();
        let (response, body) = self
            .sender
            .send_request(request.body(()).unwrap(), false)
            .unwrap();
        (RequestSender(body), Responses(response))
    }
}

pub struct RequestSender(h2::SendStream<Bytes>);

impl RequestSender {
    /// Waits for flow-control capacity, then sends `bytes`.
    pub async fn send(&mut self, bytes: Bytes) {
        self.0.reserve_capacity(bytes.len());
        while self.0.capacity() == 0 {
            std::future::poll_fn(|cx| self.0.poll_capacity(cx))
                .await
                .unwrap()
                .unwrap();
        }
        self.0.send_data(bytes, false).unwrap();
    }

    /// Sends `last_bytes`, which may be empty, and ends the request stream.
    pub fn finish(mut self, last_bytes: Bytes) {
        self.0.send_data(last_bytes, true).unwrap();
    }
}

pub struct Responses(h2::client::ResponseFuture);

impl Responses {
    /// Passes each message to `receive`. Panics unless the call ends with OK.
    pub async fn for_each(self, mut receive: impl FnMut(Bytes)) {
        let mut body = self.0.await.unwrap().into_body();
        let mut buffer = BytesMut::new();
        while let Some(data) = body.data().await.transpose().unwrap() {
            body.flow_control().release_capacity(data.len()).unwrap();
            buffer.extend_from_slice(&data);
            // Each message has a 5-byte prefix: a compression flag and a big-endian length.
            while let Some(&[_, ref length @ ..]) = buffer.first_chunk::<5>()
                && let length = u32::from_be_bytes(*length) as usize
                && buffer.len() >= 5 + length
            {
                buffer.advance(5);
                receive(buffer.split_to(length).freeze());
            }
        }
        assert_eq!(body.trailers().await.unwrap().unwrap()["grpc-status"], "0");
    }
}
