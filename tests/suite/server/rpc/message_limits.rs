//! The limits on request and response messages.

use bytes::Bytes;
use prost::Message;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::wire::pb;
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::harness::{Host, test_on_both_hosts};
use crate::support::cases::{
    batch_request, packed_case, rows_case, stream_request, text_case, unary_request, with_id,
};

test_on_both_hosts!(
    rejected_message_ends_the_stream_after_earlier_verdicts,
    millions_of_empty_rows_are_one_invalid_case,
    request_limit_applies_after_decompression,
    batch_response_may_equal_but_not_exceed_the_limit,
    stream_response_is_split_at_the_limit,
    default_client_accepts_responses_split_at_the_default_limit,
    moves_of_the_largest_grid_fit_one_response,
    single_verdict_over_the_response_limit_is_rejected,
);

/// Returns `count` cases whose verdicts each take `verdict_bytes` in a response.
fn build_cases(count: usize, verdict_bytes: usize) -> Vec<pb::TestCase> {
    const VERDICT_OVERHEAD_BYTES: usize = 6;
    let id = "x".repeat(verdict_bytes - VERDICT_OVERHEAD_BYTES);
    vec![with_id(id, text_case("[[1]]")); count]
}

fn build_largest_moves_request() -> pb::ValidateRequest {
    let grid = GridGenerator::new(0)
        .generate_with_path(2000, 2000, PathPattern::RowSweep)
        .grid();
    let mut request = unary_request((&grid).into());
    request
        .options
        .get_or_insert_default()
        .set_detail(pb::Detail::Moves);
    request
}

async fn rejected_message_ends_the_stream_after_earlier_verdicts(host: Host) {
    let services = host.start().await;
    let valid = Bytes::from(stream_request(vec![text_case("[[1]]")]).encode_to_vec());
    let too_many_cases = b"\x0a\x00".repeat(2_000_000);
    let too_many_bytes = vec![0; (16 << 20) + 1];
    let truncated = b"\x0a\x00\x0a\x05".to_vec();
    for (invalid, code) in [
        (too_many_cases, Code::ResourceExhausted),
        (too_many_bytes, Code::ResourceExhausted),
        (truncated, Code::Internal),
    ] {
        let requests =
            tokio_stream::iter([valid.clone(), valid.clone(), invalid.into(), valid.clone()]);
        let mut responses = services
            .raw_client()
            .validate_stream(requests)
            .await
            .unwrap();
        assert!(responses.message().await.unwrap().is_some());
        assert!(responses.message().await.unwrap().is_some());
        assert_eq!(responses.message().await.unwrap_err().code(), code);
    }
}

async fn millions_of_empty_rows_are_one_invalid_case(host: Host) {
    let services = host.start().await;
    let request = unary_request(rows_case(&vec![&[][..]; 2_000_000]));
    let response = services
        .client()
        .validate(request)
        .await
        .unwrap()
        .into_inner();
    let error = response.verdict.unwrap().error.unwrap();
    assert_eq!(error.reason(), pb::GridErrorReason::TooLarge);
}

async fn request_limit_applies_after_decompression(host: Host) {
    for limit in [1000, 16 << 20] {
        let services = host
            .start_with_limits(|limits| limits.max_request_bytes = limit)
            .await;
        let build_request = |cell_count| unary_request(packed_case(1, &vec![1; cell_count]));
        let overhead = build_request(limit).encoded_len() - limit;
        for encoding in [CompressionEncoding::Gzip, CompressionEncoding::Zstd] {
            let mut client = services.client().send_compressed(encoding);
            client
                .validate(build_request(limit - overhead))
                .await
                .unwrap();
            let status = client
                .validate(build_request(limit - overhead + 1))
                .await
                .unwrap_err();
            assert_eq!(status.code(), Code::ResourceExhausted);
        }
    }
}

async fn batch_response_may_equal_but_not_exceed_the_limit(host: Host) {
    let services = host
        .start_with_limits(|limits| limits.max_response_bytes = 1024)
        .await;
    let mut client = services.client();
    let response = client
        .validate_batch(batch_request(build_cases(16, 64)))
        .await;
    assert_eq!(response.unwrap().into_inner().encoded_len(), 1024);
    let response = client
        .validate_batch(batch_request(build_cases(25, 41)))
        .await;
    assert_eq!(response.unwrap_err().code(), Code::ResourceExhausted);
}

async fn stream_response_is_split_at_the_limit(host: Host) {
    let services = host
        .start_with_limits(|limits| limits.max_response_bytes = 1024)
        .await;
    let mut stream = services.open_stream().await;
    stream.send(build_cases(3, 64));
    stream.send(build_cases(33, 64));
    stream.send(build_cases(25, 41));
    for verdict_count in [3, 16, 16, 1, 24, 1] {
        assert_eq!(stream.receive().await.unwrap().len(), verdict_count);
    }
}

async fn default_client_accepts_responses_split_at_the_default_limit(host: Host) {
    let ids = (0..50_000).map(|index| format!("{index:0200}"));
    let services = host.start().await;
    let mut stream = services.open_stream().await;
    stream.send(
        ids.clone()
            .map(|id| with_id(id, text_case("[[1]]")))
            .collect(),
    );
    let mut verdicts = Vec::new();
    while verdicts.len() < ids.len() {
        verdicts.extend(stream.receive().await.unwrap());
    }
    assert!(verdicts.into_iter().map(|verdict| verdict.id).eq(ids));
}

async fn moves_of_the_largest_grid_fit_one_response(host: Host) {
    let services = host.start().await;
    let response = services
        .client()
        .validate(build_largest_moves_request())
        .await;
    let walks = response.unwrap().into_inner().verdict.unwrap().walks;
    assert_eq!(walks.last().unwrap().moves.len(), 2000 * 2000 - 2);
}

async fn single_verdict_over_the_response_limit_is_rejected(host: Host) {
    let services = host
        .start_with_limits(|limits| limits.max_response_bytes = 1 << 20)
        .await;
    let response = services
        .client()
        .validate(build_largest_moves_request())
        .await;
    assert_eq!(response.unwrap_err().code(), Code::ResourceExhausted);
}
