//! Conformance to gRPC over HTTP/2, and the health and reflection services.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderValue, Method, StatusCode};
use prost::Message;
use streetgrid::wire::pb;
use tonic::Code;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use crate::harness::{
    CallResult, Http2Client, InProcessServer, frame_message, send_and_read_until_closed,
    with_timeout,
};
use crate::support::cases::{stream_request, text_case, unary_request};
use crate::support::raw::RawClient;

fn frame_valid_request() -> Bytes {
    frame_message(&unary_request(text_case("[[1]]")))
}

/// Sends a valid `Validate` request, after `modify` has changed its method, URI or headers.
async fn send_modified_request(
    modify: impl FnOnce(&mut http::Request<()>),
) -> http::Response<h2::RecvStream> {
    let server = InProcessServer::start().await;
    let mut head = Http2Client::build_request("Validate");
    modify(&mut head);
    let mut call = Http2Client::connect(&server.address)
        .await
        .send_head(head)
        .await;
    call.send_last(frame_valid_request());
    with_timeout(call.response).await.unwrap()
}

async fn send_with_header(
    name: &'static str,
    value: &'static str,
) -> http::Response<h2::RecvStream> {
    send_modified_request(|head| {
        _ = head
            .headers_mut()
            .insert(name, HeaderValue::from_static(value))
    })
    .await
}

#[tokio::test]
async fn http1_request_gets_505() {
    let server = InProcessServer::start().await;
    let response = send_and_read_until_closed(&server.address, b"GET / HTTP/1.1\r\n\r\n").await;
    assert!(response.starts_with(b"HTTP/1.1 505"));
}

#[tokio::test]
async fn only_protobuf_content_types_are_accepted() {
    for (content_type, expected) in [
        ("application/grpc+proto", StatusCode::OK),
        ("application/grpc; charset=utf-8", StatusCode::OK),
        ("application/grpc+json", StatusCode::UNSUPPORTED_MEDIA_TYPE),
        ("application/grpc-web", StatusCode::UNSUPPORTED_MEDIA_TYPE),
        ("application/json", StatusCode::UNSUPPORTED_MEDIA_TYPE),
    ] {
        let response = send_with_header("content-type", content_type).await;
        assert_eq!(response.status(), expected, "{content_type}");
    }
}

#[tokio::test]
async fn get_request_is_rejected_with_405() {
    let response = send_modified_request(|head| *head.method_mut() = Method::GET).await;
    assert_eq!(response.status(), StatusCode::METHOD_NOT_ALLOWED);
}

#[tokio::test]
async fn successful_response_lists_accepted_encodings() {
    let response = send_modified_request(|_| ()).await;
    assert_eq!(
        response.headers()["grpc-accept-encoding"],
        "identity,gzip,zstd"
    );
}

#[tokio::test]
async fn unsupported_encoding_is_unimplemented() {
    let response = send_with_header("grpc-encoding", "snappy").await;
    let code = Code::from_bytes(response.headers()["grpc-status"].as_bytes());
    assert_eq!(code, Code::Unimplemented);
}

#[tokio::test]
async fn unknown_method_is_unimplemented() {
    let server = InProcessServer::start().await;
    let call = Http2Client::connect(&server.address)
        .await
        .open_call("Missing")
        .await;
    assert_eq!(call.read_to_end().await.code, Code::Unimplemented);
}

#[tokio::test]
async fn second_message_on_a_unary_call_is_an_error() {
    let server = InProcessServer::start().await;
    let mut call = Http2Client::connect(&server.address)
        .await
        .open_call("Validate")
        .await;
    call.send(frame_valid_request());
    call.send_last(frame_valid_request());
    assert_eq!(
        call.read_to_end().await,
        CallResult {
            body_bytes: 0,
            code: Code::Internal
        }
    );
}

#[tokio::test]
async fn many_tiny_frames_do_not_close_the_connection() {
    const MESSAGE_COUNT: usize = 60_000;
    let server = InProcessServer::start().await;
    let mut call = Http2Client::connect(&server.address)
        .await
        .open_call("ValidateStream")
        .await;
    let request = frame_message(&stream_request(vec![text_case("[[1]]")]));
    for _ in 0..MESSAGE_COUNT {
        call.send(request.clone());
    }
    call.send_last(Bytes::new());

    let verdicts = vec![pb::Verdict {
        outcome: pb::Outcome::Path.into(),
        ..Default::default()
    }];
    let body_bytes = MESSAGE_COUNT * frame_message(&pb::ValidateStreamResponse { verdicts }).len();
    assert_eq!(
        call.read_to_end().await,
        CallResult {
            body_bytes,
            code: Code::Ok
        }
    );
}

#[tokio::test]
async fn healthz_supports_get_and_head() {
    let server = InProcessServer::start().await;
    let mut client = Http2Client::connect(&server.address).await;
    for (method, expected_body) in [(Method::GET, Some("SERVING\n")), (Method::HEAD, None)] {
        let head = http::Request::builder()
            .method(method)
            .uri("http://127.0.0.1/healthz");
        let (response, _) = client
            .sender
            .send_request(head.body(()).unwrap(), true)
            .unwrap();
        let mut response = with_timeout(response).await.unwrap();
        assert_eq!(response.status(), StatusCode::OK);
        let body = response.body_mut().data().await.transpose().unwrap();
        assert_eq!(body, expected_body.map(Bytes::from));
    }
}

#[tokio::test]
async fn health_check_of_an_unknown_service_is_not_found() {
    let server = InProcessServer::start().await;
    let request = HealthCheckRequest {
        service: "unknown".into(),
    };
    let result = HealthClient::new(server.open_channel().await)
        .check(request)
        .await;
    assert_eq!(result.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn health_list_reports_every_service() {
    #[derive(Message)]
    struct HealthListResponse {
        #[prost(btree_map = "string, message", tag = "1")]
        statuses: BTreeMap<String, HealthCheckResponse>,
    }

    let server = InProcessServer::start().await;
    let mut client = RawClient::new(server.open_channel().await);
    let response = client
        .call_unary("/grpc.health.v1.Health/List", Bytes::new())
        .await;
    let statuses = HealthListResponse::decode(response.unwrap())
        .unwrap()
        .statuses;
    for name in [
        "",
        "streetgrid.v1.GradingService",
        "streetgrid.v1.ValidationService",
    ] {
        assert_eq!(statuses[name].status(), ServingStatus::Serving);
    }
}

/// Defines the reflection tests for one protocol version. This is a macro because each version has
/// its own generated types.
macro_rules! test_reflection {
    ($version:ident) => {
        mod $version {
            use tonic_reflection::pb::$version::ServerReflectionRequest;
            use tonic_reflection::pb::$version::server_reflection_client::ServerReflectionClient;
            use tonic_reflection::pb::$version::server_reflection_request::MessageRequest;
            use tonic_reflection::pb::$version::server_reflection_response::MessageResponse;

            use crate::harness::InProcessServer;

            /// Sends `requests` on one stream, and returns the responses.
            async fn send_requests(requests: Vec<MessageRequest>) -> Vec<MessageResponse> {
                let server = InProcessServer::start().await;
                let requests = requests.into_iter().map(|request| ServerReflectionRequest {
                    host: String::new(),
                    message_request: Some(request),
                });
                let mut client = ServerReflectionClient::new(server.open_channel().await);
                let call = client.server_reflection_info(tokio_stream::iter(requests));
                let mut stream = call.await.unwrap().into_inner();
                let mut responses = Vec::new();
                while let Some(response) = stream.message().await.unwrap() {
                    responses.extend(response.message_response);
                }
                responses
            }

            #[tokio::test]
            async fn reflection_lists_the_services() {
                let responses =
                    send_requests(vec![MessageRequest::ListServices(String::new())]).await;
                let [MessageResponse::ListServicesResponse(list)] = &responses[..] else {
                    panic!("{responses:?}");
                };
                for name in ["streetgrid.v1.ValidationService", "grpc.health.v1.Health"] {
                    assert!(list.service.iter().any(|service| service.name == name));
                }
            }

            #[tokio::test]
            async fn reflection_continues_after_an_unknown_symbol() {
                let requests = ["unknown.Symbol", "streetgrid.v1.Verdict"]
                    .map(|symbol| MessageRequest::FileContainingSymbol(symbol.into()));
                std::assert_matches!(
                    &send_requests(requests.into()).await[..],
                    [MessageResponse::ErrorResponse(error), MessageResponse::FileDescriptorResponse(_)]
                        if error.error_code == tonic::Code::NotFound as i32
                );
            }
        }
    };
}

test_reflection!(v1);
test_reflection!(v1alpha);
