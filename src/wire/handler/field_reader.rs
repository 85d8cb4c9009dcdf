//! Reads protobuf fields without copying, using prost's encoding primitives.
//!
//! prost does not document those primitives, so its version is pinned, and a property test
//! compares this reader with prost's generated decoder.

use prost::encoding::{self, DecodeContext, WireType};
use tonic::Status;

/// The field number that a request's cases, a grid's rows and a response's verdicts all have.
pub(super) const ITEM_FIELD: u32 = 1;

/// The bytes are not a valid protobuf message of the expected type.
#[derive(Debug)]
pub struct DecodeError(&'static str);

impl From<prost::DecodeError> for DecodeError {
    fn from(_: prost::DecodeError) -> Self {
        Self("a field is truncated or malformed")
    }
}

impl From<DecodeError> for Status {
    fn from(DecodeError(cause): DecodeError) -> Self {
        // The gRPC specification assigns INTERNAL to a request that cannot be parsed.
        Self::internal(format!("the request is not valid protobuf: {cause}"))
    }
}

/// A cursor over one message. After each [`next_field`](Self::next_field), exactly one of the
/// `read_*` methods or [`skip`](Self::skip) must consume the value.
pub(super) struct FieldReader<'a> {
    remaining: &'a [u8],
    field_number: u32,
    wire_type: WireType,
}

impl<'a> FieldReader<'a> {
    pub fn new(message: &'a [u8]) -> Self {
        Self {
            remaining: message,
            field_number: 0,
            wire_type: WireType::Varint,
        }
    }

    /// Returns the number of the next field, or `None` at the end of the message.
    #[inline(always)]
    pub fn next_field(&mut self) -> Result<Option<u32>, DecodeError> {
        match self.remaining {
            [] => return Ok(None),
            // Fast path: a one-byte key whose wire type, in the low three bits, is 0 or 2.
            [key @ 8..0x80, remaining @ ..] if key & 0b101 == 0 => {
                self.remaining = remaining;
                self.field_number = (key >> 3).into();
                self.wire_type = if key & 0b010 == 0 {
                    WireType::Varint
                } else {
                    WireType::LengthDelimited
                };
            }
            _ => (self.field_number, self.wire_type) = encoding::decode_key(&mut self.remaining)?,
        }
        Ok(Some(self.field_number))
    }

    pub fn is_length_delimited(&self) -> bool {
        self.wire_type == WireType::LengthDelimited
    }

    #[inline(always)]
    pub fn read_bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        self.check_wire_type(WireType::LengthDelimited)?;
        let length = usize::try_from(decode_varint(&mut self.remaining)?).unwrap_or(usize::MAX);
        self.remaining
            .split_off(..length)
            .ok_or(DecodeError("a field is longer than its message"))
    }

    #[inline]
    pub fn read_string(&mut self) -> Result<&'a str, DecodeError> {
        str::from_utf8(self.read_bytes()?).map_err(|_| DecodeError("a string is not UTF-8"))
    }

    #[inline]
    pub fn read_int32(&mut self) -> Result<i32, DecodeError> {
        self.check_wire_type(WireType::Varint)?;
        decode_int32(&mut self.remaining)
    }

    pub fn read_bool(&mut self) -> Result<bool, DecodeError> {
        self.check_wire_type(WireType::Varint)?;
        Ok(decode_varint(&mut self.remaining)? != 0)
    }

    pub fn skip(&mut self) -> Result<(), DecodeError> {
        encoding::skip_field(
            self.wire_type,
            self.field_number,
            &mut self.remaining,
            DecodeContext::default(),
        )?;
        Ok(())
    }

    #[inline]
    fn check_wire_type(&self, expected: WireType) -> Result<(), DecodeError> {
        if self.wire_type == expected {
            Ok(())
        } else {
            Err(DecodeError("a field has the wrong wire type"))
        }
    }
}

/// Decodes an `int32`, which protobuf defines as the low 32 bits of a varint.
#[inline]
pub(super) fn decode_int32(bytes: &mut &[u8]) -> Result<i32, DecodeError> {
    Ok(decode_varint(bytes)? as i32)
}

#[inline(always)]
fn decode_varint(bytes: &mut &[u8]) -> Result<u64, DecodeError> {
    // The first two arms are fast paths for one-byte and two-byte varints, which cover the encoded
    // length of a typical row.
    match **bytes {
        [byte @ ..0x80, ref remaining @ ..] => {
            *bytes = remaining;
            Ok(byte.into())
        }
        [low, high @ ..0x80, ref remaining @ ..] => {
            *bytes = remaining;
            Ok(u64::from(low & 0x7f) | u64::from(high) << 7)
        }
        _ => Ok(encoding::decode_varint(bytes)?),
    }
}

/// Calls `visit` with the payload of each [`ITEM_FIELD`] in `message`.
#[inline]
pub(super) fn for_each_item<'a, Error: From<DecodeError>>(
    message: &'a [u8],
    mut visit: impl FnMut(&'a [u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut reader = FieldReader::new(message);
    while let Some(field_number) = reader.next_field()? {
        if field_number == ITEM_FIELD {
            visit(reader.read_bytes()?)?;
        } else {
            reader.skip()?;
        }
    }
    Ok(())
}

/// Returns the encoded size of an [`ITEM_FIELD`] whose payload has `length` bytes.
pub fn compute_item_size(length: usize) -> usize {
    encoding::key_len(ITEM_FIELD) + prost::length_delimiter_len(length) + length
}

/// Counts the occurrences of a field, so that a limit can be checked before decoding them.
pub fn count_field(message: &[u8], field_number: u32) -> Result<usize, DecodeError> {
    let mut reader = FieldReader::new(message);
    let mut count = 0;
    while let Some(number) = reader.next_field()? {
        count += usize::from(number == field_number);
        reader.skip()?;
    }
    Ok(count)
}
