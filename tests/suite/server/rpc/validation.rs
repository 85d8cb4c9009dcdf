//! `Validate`, `ValidateBatch` and `ValidateStream`.

use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::Grid;
use streetgrid::wire::pb::{self, Direction, GridErrorReason as Reason, Outcome, WalkEnd};
use tonic::Code;
use tonic::codec::CompressionEncoding;

use crate::harness::{BidiStream, Host, test_on_both_hosts};
use crate::support::cases::{
    batch_request, packed_case, rows_case, text_case, to_outcome, to_rows_case, unary_request,
    with_id,
};

test_on_both_hosts!(
    every_grid_form_gets_the_same_verdict,
    id_of_any_allowed_length_is_echoed,
    overlong_id_is_truncated_at_a_character_boundary,
    invalid_grid_gets_a_reason_and_a_position,
    detail_adds_walks_and_moves,
    max_side_option_lowers_the_limit_for_its_message_only,
    max_side_option_applies_to_a_batch_that_is_split_among_threads,
    empty_message_gets_an_empty_response,
    invalid_options_are_rejected,
    batch_keeps_its_order_across_threads,
    stream_keeps_its_order_across_threads,
    compressed_requests_keep_their_order,
);

/// Returns the verdicts of `cases`, after asserting that all three RPCs agree on them.
async fn validate_with_every_rpc(
    host: Host,
    cases: Vec<pb::TestCase>,
    detail: pb::Detail,
) -> Vec<pb::Verdict> {
    let services = host.start().await;
    let mut client = services.client();
    let options = Some(pb::Options {
        detail: detail.into(),
        max_side: 0,
    });
    let request = pb::ValidateBatchRequest {
        cases: cases.clone(),
        options,
    };
    let verdicts = client
        .validate_batch(request)
        .await
        .unwrap()
        .into_inner()
        .verdicts;
    assert_eq!(verdicts.len(), cases.len());

    let mut stream = services.open_stream().await;
    for (case, verdict) in cases.into_iter().zip(&verdicts) {
        let request = pb::ValidateRequest {
            test_case: Some(case.clone()),
            options,
        };
        let response = client.validate(request).await.unwrap().into_inner();
        assert_eq!(response.verdict.as_ref(), Some(verdict));

        // Receiving each response before sending the next request also shows that the server does
        // not wait for the end of the request stream.
        stream.send_request(pb::ValidateStreamRequest {
            cases: vec![case],
            options,
        });
        assert_eq!(
            stream.receive().await.unwrap(),
            std::slice::from_ref(verdict)
        );
    }
    stream.finish().await;
    verdicts
}

fn with_max_side(max_side: i32) -> Option<pb::Options> {
    Some(pb::Options {
        detail: 0,
        max_side,
    })
}

fn build_verdict(id: impl ToString, has_path: bool) -> pb::Verdict {
    pb::Verdict {
        id: id.to_string(),
        outcome: to_outcome(has_path).into(),
        ..Default::default()
    }
}

async fn every_grid_form_gets_the_same_verdict(host: Host) {
    let mut cases = Vec::new();
    let mut expected_verdicts = Vec::new();
    for (literal, has_path) in [
        ("[[2,4,3],[6,5,2]]", true),
        ("[[1,1,2]]", false),
        ("[[5]]", true),
    ] {
        let grid: Grid = literal.parse().unwrap();
        for case in [to_rows_case(&grid), (&grid).into(), text_case(literal)] {
            for expected in [None, Some(true), Some(false)] {
                let id = cases.len();
                cases.push(pb::TestCase {
                    expected,
                    ..with_id(id, case.clone())
                });
                expected_verdicts.push(pb::Verdict {
                    matches_expected: expected.map(|label| label == has_path),
                    ..build_verdict(id, has_path)
                });
            }
        }
    }
    let verdicts = validate_with_every_rpc(host, cases, pb::Detail::Unspecified).await;
    assert_eq!(verdicts, expected_verdicts);
}

async fn id_of_any_allowed_length_is_echoed(host: Host) {
    let ids = (0..=256).map(|length| "x".repeat(length));
    let cases = ids.clone().map(|id| pb::TestCase {
        expected: Some(true),
        ..with_id(id, text_case("[[1]]"))
    });
    let expected = ids.map(|id| pb::Verdict {
        matches_expected: Some(true),
        ..build_verdict(id, true)
    });
    let verdicts = validate_with_every_rpc(host, cases.collect(), pb::Detail::Unspecified).await;
    assert_eq!(verdicts, expected.collect::<Vec<_>>());
}

async fn overlong_id_is_truncated_at_a_character_boundary(host: Host) {
    let case = with_id("€".repeat(86), text_case("[[1]]"));
    let verdict = validate_with_every_rpc(host, vec![case], pb::Detail::Unspecified)
        .await
        .remove(0);
    assert_eq!(verdict.id, "€".repeat(85));
    assert_eq!(verdict.error.unwrap().reason(), Reason::IdTooLong);
}

async fn invalid_grid_gets_a_reason_and_a_position(host: Host) {
    let at = |row, column| Some(pb::Position { row, column });
    let long_literal = format!("[{:?}]", [1; 2001]);
    let table = [
        (pb::TestCase::default(), Reason::Empty, None),
        (rows_case(&[]), Reason::Empty, None),
        (rows_case(&[&[]]), Reason::Empty, None),
        (packed_case(0, &[1]), Reason::Empty, None),
        (packed_case(-3, &[1]), Reason::Empty, None),
        (packed_case(2, &[]), Reason::Empty, None),
        (rows_case(&[&[1, 1], &[1]]), Reason::Ragged, at(1, 1)),
        (packed_case(2, &[1, 1, 1]), Reason::Ragged, at(1, 1)),
        (packed_case(3, &[1, 1]), Reason::Ragged, at(0, 2)),
        (
            rows_case(&[&[1, 3], &[7, 2]]),
            Reason::UnknownStreet,
            at(1, 0),
        ),
        (rows_case(&[&[1, 257]]), Reason::UnknownStreet, at(0, 1)),
        (rows_case(&[&[-1]]), Reason::UnknownStreet, at(0, 0)),
        (packed_case(1, b"1"), Reason::UnknownStreet, at(0, 0)),
        (rows_case(&[&[1; 2001]]), Reason::TooLarge, None),
        (packed_case(1, &[2; 2001]), Reason::TooLarge, None),
        (text_case(&long_literal), Reason::TooLarge, None),
        (text_case("[[1,x]]"), Reason::Syntax, at(0, 1)),
    ];
    let cases = table.iter().map(|(case, ..)| pb::TestCase {
        expected: Some(false),
        ..case.clone()
    });
    let cases = cases.chain([text_case("[[1]]")]).collect();
    let mut verdicts = validate_with_every_rpc(host, cases, pb::Detail::Unspecified).await;
    assert_eq!(verdicts.pop().unwrap().outcome(), Outcome::Path);
    for ((_, reason, position), verdict) in table.into_iter().zip(verdicts) {
        assert_eq!(verdict.outcome(), Outcome::InvalidGrid);
        assert_eq!(verdict.matches_expected, None);
        let error = verdict.error.unwrap();
        assert_eq!(
            (error.reason(), error.position),
            (reason, position),
            "{error:?}"
        );
        assert!(!error.message.is_empty());
    }
}

async fn detail_adds_walks_and_moves(host: Host) {
    use Direction::{Down, Left, Right, Unspecified, Up};

    let cases = ["[[3]]", "[[4,3],[6,1]]", "[[4,3,1],[6,5,1]]", "[[5,1]]"].map(text_case);
    for detail in [pb::Detail::Walks, pb::Detail::Moves] {
        let build_walk = |first_exit: Direction,
                          end: WalkEnd,
                          (row, column),
                          blocked: Direction,
                          moves: &str| pb::Walk {
            first_exit: first_exit.into(),
            end: end.into(),
            last_cell: Some(pb::Position { row, column }),
            blocked: blocked.into(),
            move_count: moves.len() as i32,
            moves: if detail == pb::Detail::Moves {
                moves
            } else {
                ""
            }
            .to_owned(),
        };
        let expected_walks = [
            vec![],
            vec![
                build_walk(Right, WalkEnd::Mismatch, (0, 1), Down, "R"),
                build_walk(Down, WalkEnd::Goal, (1, 1), Unspecified, "DR"),
            ],
            vec![build_walk(
                Right,
                WalkEnd::Loop,
                (0, 0),
                Unspecified,
                "RDLU",
            )],
            vec![
                build_walk(Left, WalkEnd::Edge, (0, 0), Left, ""),
                build_walk(Up, WalkEnd::Edge, (0, 0), Up, ""),
            ],
        ];
        let verdicts = validate_with_every_rpc(host, cases.to_vec(), detail).await;
        let outcomes: Vec<_> = verdicts.iter().map(pb::Verdict::outcome).collect();
        let walks: Vec<_> = verdicts.into_iter().map(|verdict| verdict.walks).collect();
        assert_eq!(outcomes, [true, true, false, false].map(to_outcome));
        assert_eq!(walks, expected_walks);
    }
}

async fn max_side_option_lowers_the_limit_for_its_message_only(host: Host) {
    let services = host.start().await;
    let mut stream = services.open_stream().await;
    for (max_side, column_count, expected) in [
        (300, 300, Outcome::Path),
        (300, 301, Outcome::InvalidGrid),
        (0, 301, Outcome::Path),
        (5000, 2001, Outcome::InvalidGrid),
    ] {
        stream.send_request(pb::ValidateStreamRequest {
            cases: vec![rows_case(&[&vec![1; column_count]])],
            options: with_max_side(max_side),
        });
        assert_eq!(stream.receive().await.unwrap()[0].outcome(), expected);
    }
}

async fn max_side_option_applies_to_a_batch_that_is_split_among_threads(host: Host) {
    let request = pb::ValidateBatchRequest {
        cases: vec![packed_case(301, &[1; 301]); 2000],
        options: with_max_side(300),
    };
    let services = host.start().await;
    let verdicts = services
        .client()
        .validate_batch(request)
        .await
        .unwrap()
        .into_inner()
        .verdicts;
    let outcomes: Vec<_> = verdicts.iter().map(pb::Verdict::outcome).collect();
    assert_eq!(outcomes, [Outcome::InvalidGrid; 2000]);
}

async fn empty_message_gets_an_empty_response(host: Host) {
    let services = host.start().await;
    let mut stream = services.open_stream().await;
    assert_eq!(stream.send_and_receive(Vec::new()).await.unwrap(), []);
}

async fn invalid_options_are_rejected(host: Host) {
    let services = host.start().await;
    for options in [
        Some(pb::Options {
            detail: 3,
            max_side: 0,
        }),
        with_max_side(-1),
    ] {
        let request = pb::ValidateRequest {
            options,
            ..unary_request(text_case("[[1]]"))
        };
        let status = services.client().validate(request).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument);
    }
}

/// Returns cases whose processing times differ widely, and their verdicts.
fn generate_mixed_cases(case_count: usize) -> (Vec<pb::TestCase>, Vec<pb::Verdict>) {
    let mut generator = GridGenerator::new(2);
    let winding = generator.generate_with_path(300, 300, PathPattern::Winding { percent: 100 });
    let grids = [
        (winding.grid(), true),
        (generator.break_path(winding, 0..=100), false),
        ("[[4,1]]".parse().unwrap(), true),
    ];
    let choose_case = |id| {
        let (grid, has_path) = &grids[generator.random_in_range(0, 2)];
        (with_id(id, grid.into()), build_verdict(id, *has_path))
    };
    (0..case_count).map(choose_case).unzip()
}

async fn batch_keeps_its_order_across_threads(host: Host) {
    let (cases, expected) = generate_mixed_cases(100);
    let services = host.start().await;
    let response = services.client().validate_batch(batch_request(cases)).await;
    assert_eq!(response.unwrap().into_inner().verdicts, expected);
}

async fn stream_keeps_its_order_across_threads(host: Host) {
    let (cases, expected) = generate_mixed_cases(300);
    let services = host.start().await;
    let mut stream = services.open_stream().await;
    for cases_per_message in [1, 7] {
        for cases in cases.chunks(cases_per_message) {
            stream.send(cases.to_vec());
        }
        for expected in expected.chunks(cases_per_message) {
            assert_eq!(stream.receive().await.unwrap(), expected);
        }
    }
}

async fn compressed_requests_keep_their_order(host: Host) {
    let services = host.start().await;
    // One 256 KiB decompression step holds 131 rows of 2000 cells, but not 132.
    let row_counts = [1, 40, 131, 132, 600, 2, 2000, 1];
    for encoding in [CompressionEncoding::Gzip, CompressionEncoding::Zstd] {
        let mut client = services.client().send_compressed(encoding);
        let mut stream = BidiStream::open(&mut client).await.unwrap();
        for row_count in row_counts {
            stream.send(vec![with_id(
                row_count,
                packed_case(2000, &vec![1; 2000 * row_count]),
            )]);
        }
        for row_count in row_counts {
            assert_eq!(
                stream.receive().await.unwrap(),
                [build_verdict(row_count, row_count == 1)]
            );
        }
    }
}
