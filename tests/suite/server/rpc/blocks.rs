//! Tests of the `ValidateBlocks` RPC.

use bytes::Bytes;
use http::uri::PathAndQuery;
use prost::Message;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::wire::RawCodec;
use streetgrid::wire::pb::{self, GridErrorReason as Reason};
use tonic::Code;

use crate::harness::{Host, HostedServices, test_on_both_hosts};
use crate::support::cases::to_outcome;
use crate::support::oracle;

const INVALID: u8 = pb::Outcome::InvalidGrid as u8;

test_on_both_hosts!(
    grids_of_mixed_sizes_match_the_oracle,
    single_shape_applies_to_every_grid,
    empty_request_gets_no_outcomes,
    empty_and_oversized_shapes_are_invalid_grids,
    shapes_that_do_not_match_the_cells_are_rejected,
    case_limit_counts_grids,
    messages_processed_in_one_batch_get_separate_responses,
    shapes_may_be_unpacked_repeated_fields,
);

fn build_request(
    cells: &[u8],
    row_counts: &[i32],
    column_counts: &[i32],
) -> pb::ValidateBlocksRequest {
    pb::ValidateBlocksRequest {
        cells: cells.into(),
        row_counts: row_counts.into(),
        column_counts: column_counts.into(),
    }
}

async fn validate_blocks(
    services: &HostedServices,
    request: pb::ValidateBlocksRequest,
) -> tonic::Result<pb::ValidateBlocksResponse> {
    let responses = services
        .client()
        .validate_blocks(tokio_stream::once(request))
        .await?;
    Ok(responses.into_inner().message().await?.unwrap())
}

async fn grids_of_mixed_sizes_match_the_oracle(host: Host) {
    const FIRST_INVALID_INDEX: usize = 3;
    let services = host.start().await;
    let mut generator = GridGenerator::new(5);
    // The 9000-grid requests are split among threads. In the last request, invalid grids are rare
    // enough that the errors of every chunk fit within the 100 that are reported.
    for (grid_count, invalid_interval) in [(40, 7), (9000, 7), (9000, 997)] {
        let mut request = pb::ValidateBlocksRequest::default();
        let mut expected = Vec::new();
        for index in 0..grid_count {
            let row_count = generator.random_in_range(2, 12);
            let column_count = generator.random_in_range(2, 12);
            let with_path = generator.generate_with_path(
                row_count,
                column_count,
                PathPattern::Winding { percent: 80 },
            );
            let grid = match index % 2 {
                0 => with_path.grid(),
                _ => generator.break_path(with_path, 0..=100),
            };
            request.cells.extend(grid.rows().flatten());
            request.row_counts.push(row_count as i32);
            request.column_counts.push(column_count as i32);
            if index % invalid_interval == FIRST_INVALID_INDEX {
                *request.cells.last_mut().unwrap() = index as u8 | 8;
                expected.push(INVALID);
            } else {
                expected.push(to_outcome(oracle::has_path(&grid)) as u8);
            }
        }
        let response = validate_blocks(&services, request).await.unwrap();
        assert_eq!(response.outcomes, expected);
        let invalid_indices =
            (FIRST_INVALID_INDEX as i32..grid_count as i32).step_by(invalid_interval);
        assert!(response.errors.into_keys().eq(invalid_indices.take(100)));
    }
}

async fn single_shape_applies_to_every_grid(host: Host) {
    let request = build_request(&[4, 1, 1, 2, 1, 0], &[1], &[2]);
    let response = validate_blocks(&host.start().await, request).await;
    assert_eq!(response.unwrap().outcomes, [1, 2, INVALID]);
}

async fn empty_request_gets_no_outcomes(host: Host) {
    let response = validate_blocks(&host.start().await, Default::default()).await;
    assert_eq!(response.unwrap(), Default::default());
}

async fn empty_and_oversized_shapes_are_invalid_grids(host: Host) {
    let services = host.start_with_limits(|limits| limits.max_side = 2).await;
    let request = build_request(&[1, 1, 1, 5], &[0, 1, 1], &[4, 3, 1]);
    let response = validate_blocks(&services, request).await.unwrap();
    assert_eq!(response.outcomes, [INVALID, INVALID, 1]);
    assert_eq!(response.errors[&0].reason(), Reason::Empty);
    assert_eq!(response.errors[&1].reason(), Reason::TooLarge);
}

async fn shapes_that_do_not_match_the_cells_are_rejected(host: Host) {
    let services = host.start().await;
    let shapes: [(&[i32], &[i32]); _] = [
        (&[1], &[3]),
        (&[1, 1], &[2]),
        (&[1, 3], &[2, 2]),
        (&[-2], &[-2]),
        (&[i32::MAX; 2], &[i32::MAX; 2]),
        (&[], &[]),
        (&[0], &[4]),
    ];
    for (row_counts, column_counts) in shapes {
        let request = build_request(&[1; 4], row_counts, column_counts);
        let status = validate_blocks(&services, request).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument, "{status}");
    }
}

async fn case_limit_counts_grids(host: Host) {
    let services = host.start_with_limits(|limits| limits.max_cases = 3).await;
    for sides in [&[1][..], &[1; 4]] {
        let result = validate_blocks(&services, build_request(&[1; 4], sides, sides)).await;
        assert_eq!(result.unwrap_err().code(), Code::ResourceExhausted);
    }
}

async fn messages_processed_in_one_batch_get_separate_responses(host: Host) {
    let mut generator = GridGenerator::new(6);
    let mut requests = Vec::new();
    let mut expected_outcomes = Vec::new();
    for valid_count in (0..4).cycle().take(300) {
        let mut cells = Vec::new();
        let mut outcomes = Vec::new();
        for _ in 0..valid_count {
            let grid = generator.generate_random(2, 2);
            cells.extend(grid.rows().flatten());
            outcomes.push(to_outcome(oracle::has_path(&grid)) as u8);
        }
        cells.extend([0; 4]);
        outcomes.push(INVALID);
        requests.push(build_request(&cells, &[2], &[2]));
        expected_outcomes.push(outcomes);
    }
    let services = host.start().await;
    let call = services
        .client()
        .validate_blocks(tokio_stream::iter(requests))
        .await;
    let mut responses = call.unwrap().into_inner();
    for expected in expected_outcomes {
        let response = responses.message().await.unwrap().unwrap();
        assert_eq!(response.outcomes, expected);
        assert!(response.errors.into_keys().eq([expected.len() as i32 - 1]));
    }
}

async fn shapes_may_be_unpacked_repeated_fields(host: Host) {
    // cells = [4, 1, 5], row_counts = 1, 1, column_counts = 2, 1
    let request = Bytes::from_static(b"\x0a\x03\x04\x01\x05\x10\x01\x10\x01\x18\x02\x18\x01");
    let path = PathAndQuery::from_static("/streetgrid.v1.ValidationService/ValidateBlocks");
    let services = host.start().await;
    let mut client = services.raw_client().0;
    client.ready().await.unwrap();
    let response = client
        .unary(tonic::Request::new(request), path, RawCodec)
        .await;
    let response = pb::ValidateBlocksResponse::decode(response.unwrap().into_inner());
    assert_eq!(response.unwrap().outcomes, [1, 1]);
}
