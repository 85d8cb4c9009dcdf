//! Property tests that compare the server's request decoder with prost's generated one.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use prost::Message;
use prost::encoding::WireType;
use streetgrid::puzzle::Grid;
use streetgrid::wire::pb::{self, test_case::Input};
use tonic::Code;

use crate::harness::{Host, build_proptest_config};
use crate::support::cases::to_outcome;
use crate::support::oracle;

const MAX_VARINT_BYTES: usize = 10;
/// Encodings of field 9, which the request messages do not define, with each wire type.
const UNKNOWN_FIELDS: &[&[u8]] = &[
    b"\x48\x01",
    b"\x4912345678",
    b"\x4a\x02\x0a\x00",
    b"\x4b\x08\x01\x4c",
    b"\x4d1234",
];

/// A strategy that generates encoded protobuf bytes.
type BytesStrategy = BoxedStrategy<Vec<u8>>;

/// Encodes `value` with up to `padding` more bytes than it needs.
fn encode_varint(value: u64, padding: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::encode_varint(value, &mut bytes);
    for _ in 0..padding.min(MAX_VARINT_BYTES - bytes.len()) {
        *bytes.last_mut().unwrap() |= 0x80;
        bytes.push(0);
    }
    bytes
}

fn any_padding() -> impl Strategy<Value = usize> {
    prop_oneof![6 => Just(0), 1 => 1..MAX_VARINT_BYTES]
}

fn any_varint(values: impl Strategy<Value = i64> + 'static) -> BytesStrategy {
    (values, any_padding())
        .prop_map(|(value, padding)| encode_varint(value.cast_unsigned(), padding))
        .boxed()
}

fn any_field(field_number: u64, wire_type: WireType, payload: BytesStrategy) -> BytesStrategy {
    let key = field_number << 3 | wire_type as u64;
    (any_padding(), payload)
        .prop_map(move |(padding, payload)| [encode_varint(key, padding), payload].concat())
        .boxed()
}

fn any_varint_field(
    field_number: u64,
    values: impl Strategy<Value = i64> + 'static,
) -> BytesStrategy {
    any_field(field_number, WireType::Varint, any_varint(values))
}

fn any_bytes_field(field_number: u64, content: BytesStrategy) -> BytesStrategy {
    let payload = (any_padding(), content).prop_map(|(padding, content)| {
        [encode_varint(content.len() as u64, padding), content].concat()
    });
    any_field(field_number, WireType::LengthDelimited, payload.boxed())
}

fn any_string_field(field_number: u64, choices: &'static [&str]) -> BytesStrategy {
    let content = select(choices).prop_map(|text| text.as_bytes().to_vec());
    any_bytes_field(field_number, content.boxed())
}

/// Generates a message of up to `max_fields` fields. Most come from `known_fields`, in any order
/// and with repetitions, and the rest are unknown fields.
fn any_message(
    known_fields: impl Strategy<Value = Vec<u8>> + 'static,
    max_fields: usize,
) -> BytesStrategy {
    let field =
        prop_oneof![8 => known_fields, 1 => select(UNKNOWN_FIELDS).prop_map(<[u8]>::to_vec)];
    vec(field, 0..=max_fields)
        .prop_map(|fields| fields.concat())
        .boxed()
}

fn any_request() -> BytesStrategy {
    let cell = || prop_oneof![30 => 1..=6_i64, 1 => select(&[0, 7, -1, 257, (1 << 32) + 1][..])];
    let packed_cells = vec(any_varint(cell()), 0..3).prop_map(|cells| cells.concat());
    let row_field = prop_oneof![
        any_bytes_field(1, packed_cells.boxed()),
        any_varint_field(1, cell())
    ];
    let grid_field = any_bytes_field(1, any_message(row_field, 2));
    let packed_field = prop_oneof![
        any_varint_field(1, -1..3_i64),
        any_bytes_field(2, vec(1..=7_u8, 0..5).boxed())
    ];
    let case_field = prop_oneof![
        1 => any_string_field(1, &["", "a", "é"]),
        3 => any_bytes_field(2, any_message(grid_field, 2)),
        2 => any_bytes_field(3, any_message(packed_field, 3)),
        1 => any_string_field(4, &["[[4,1]]", "[[1],[1]]", "[", ""]),
        1 => any_varint_field(5, select(&[0, 1, 1 << 32][..])),
    ];
    let options_field = prop_oneof![any_varint_field(1, 0..3_i64), any_varint_field(2, 0..3_i64)];
    let request_field = prop_oneof![
        4 => any_bytes_field(1, any_message(case_field, 4)),
        1 => any_bytes_field(2, any_message(options_field, 2)),
    ];
    any_message(request_field, 3)
}

fn compute_expected_outcome(case: &pb::TestCase, options: Option<pb::Options>) -> pb::Outcome {
    let grid = match &case.input {
        Some(Input::Grid(grid)) => Grid::from_rows(grid.rows.iter().map(|row| &row.cells)).ok(),
        Some(Input::Packed(packed)) => usize::try_from(packed.column_count)
            .ok()
            .and_then(|column_count| Grid::from_packed(column_count, &packed.cells).ok()),
        Some(Input::Text(text)) => text.parse().ok(),
        None => None,
    };
    let max_side = options.map_or(0, |options| options.max_side) as usize;
    match grid {
        Some(grid) if max_side == 0 || grid.row_count().max(grid.column_count()) <= max_side => {
            to_outcome(oracle::has_path(&grid))
        }
        _ => pb::Outcome::InvalidGrid,
    }
}

fn decode_with_prost(bytes: &[u8], is_batch: bool) -> Option<pb::ValidateBatchRequest> {
    if is_batch {
        return pb::ValidateBatchRequest::decode(bytes).ok();
    }
    let request = pb::ValidateRequest::decode(bytes).ok()?;
    Some(pb::ValidateBatchRequest {
        cases: vec![request.test_case.unwrap_or_default()],
        options: request.options,
    })
}

/// Asserts that the server responds to each request as it does to prost's re-encoding of that
/// request, and rejects each request that prost cannot decode. Both hosts use the same decoder, so
/// only `Host::Tonic` is tested.
fn assert_agreement_with_prost(requests: impl Strategy<Value = Vec<u8>>) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let services = runtime.block_on(Host::Tonic.start());
    let call = |bytes: Vec<u8>, is_batch: bool| {
        let mut client = services.raw_client();
        let result = if is_batch {
            runtime.block_on(client.validate_batch(bytes.into()))
        } else {
            runtime.block_on(client.validate(bytes.into()))
        };
        match result {
            Ok(bytes) => Ok(pb::ValidateBatchResponse::decode(bytes).unwrap().verdicts),
            Err(status) => Err(status.code()),
        }
    };
    let check_request = |(bytes, is_batch): (Vec<u8>, bool)| {
        let canonical = decode_with_prost(&bytes, is_batch);
        let result = call(bytes, is_batch);
        let Some(canonical) = canonical else {
            prop_assert!(
                matches!(result, Err(Code::Internal | Code::InvalidArgument)),
                "{result:?}"
            );
            return Ok(());
        };
        prop_assert_eq!(&result, &call(canonical.encode_to_vec(), true));
        prop_assert_ne!(&result, &Err(Code::Internal));
        if let Ok(verdicts) = result {
            prop_assert_eq!(verdicts.len(), canonical.cases.len());
            for (verdict, case) in verdicts.iter().zip(&canonical.cases) {
                prop_assert_eq!(&verdict.id, &case.id);
                prop_assert_eq!(
                    verdict.outcome(),
                    compute_expected_outcome(case, canonical.options)
                );
            }
        }
        Ok(())
    };
    let mut runner = TestRunner::new(build_proptest_config(3000));
    runner
        .run(&(requests, any::<bool>()), check_request)
        .unwrap();
}

#[test]
fn decoder_agrees_with_prost_on_unusual_valid_encodings() {
    assert_agreement_with_prost(any_request());
}

#[test]
fn decoder_agrees_with_prost_on_corrupted_encodings() {
    let corrupt = |(mut bytes, index, replacement): (Vec<u8>, Index, Option<u8>)| {
        let index = index.index(bytes.len() + 1);
        match (bytes.get_mut(index), replacement) {
            (Some(byte), Some(replacement)) => *byte = replacement,
            _ => bytes.truncate(index),
        }
        bytes
    };
    assert_agreement_with_prost(
        (any_request(), any::<Index>(), any::<Option<u8>>()).prop_map(corrupt),
    );
}

#[test]
fn decoder_agrees_with_prost_on_random_bytes() {
    // Bytes below 0x2c include the keys of every known field.
    assert_agreement_with_prost(vec(prop_oneof![0..0x2c_u8, any::<u8>()], 0..12));
}
