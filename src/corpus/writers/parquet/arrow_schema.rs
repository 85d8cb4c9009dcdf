//! Reads the Arrow schema that pyarrow, pandas and polars store in the key-value metadata.
//!
//! That schema has the parts of a type that Parquet cannot express, such as the unit of a duration.
//! It is a base64-encoded Arrow IPC message, which is a FlatBuffer. The slot numbers in this module
//! are the field positions in `Message.fbs` and `Schema.fbs` of the Arrow format.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};

const MAX_NESTING_DEPTH: usize = 64;

// These are the values of Arrow's `Type` union whose parameters Parquet does not store.
const TIMESTAMP_TYPE: u8 = 10;
const FIXED_SIZE_LIST_TYPE: u8 = 16;
const DURATION_TYPE: u8 = 18;

/// The properties of an Arrow field that determine how its stored values are interpreted.
#[derive(Clone, PartialEq)]
pub(super) struct ArrowField {
    /// Whether the field has no children, and therefore corresponds to one Parquet column.
    pub is_leaf: bool,
    pub is_dictionary: bool,
    is_ordered: bool,
    dictionary_index_bit_width: Option<u32>,
    type_id: u8,
    type_parameters: TypeParameters,
    /// The field's metadata, which defines extension types and the values of a polars `Enum`.
    metadata: BTreeMap<Vec<u8>, Vec<u8>>,
}

#[derive(Clone, PartialEq)]
enum TypeParameters {
    None,
    Timestamp { unit: u16, timezone: Vec<u8> },
    Duration { unit: u16 },
    FixedSizeList { length: u32 },
}

impl ArrowField {
    /// Returns whether the field is an ordered dictionary or a polars `Enum`. A category cannot be
    /// added to either.
    pub fn has_fixed_categories(&self) -> bool {
        self.is_ordered || self.metadata.keys().any(|key| key.starts_with(b"_PL_ENUM"))
    }
}

/// Returns all fields of `encoded_schema` in depth-first order, or `None` if it is malformed.
pub(super) fn parse_fields(encoded_schema: &str) -> Option<Vec<ArrowField>> {
    const MESSAGE_HEADER_SLOT: usize = 2;
    const SCHEMA_FIELDS_SLOT: usize = 1;
    let bytes = BASE64_STANDARD.decode(encoded_schema).ok()?;
    // The message follows a continuation marker, which old writers omit, and a 4-byte length.
    let buffer = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..)?;
    let schema = Table::open(buffer, 0)?.read_table(MESSAGE_HEADER_SLOT)?;
    let mut fields = Vec::new();
    for field in schema.read_tables(SCHEMA_FIELDS_SLOT)? {
        collect_fields(field, 0, &mut fields)?;
    }
    Some(fields)
}

/// Appends `field` and its descendants to `fields`. Returns `None` if they are malformed.
fn collect_fields(field: Table<'_>, depth: usize, fields: &mut Vec<ArrowField>) -> Option<()> {
    const TYPE_ID_SLOT: usize = 2;
    const TYPE_SLOT: usize = 3;
    const DICTIONARY_SLOT: usize = 4;
    const CHILDREN_SLOT: usize = 5;
    const METADATA_SLOT: usize = 6;
    const DICTIONARY_INDEX_TYPE_SLOT: usize = 1;
    const DICTIONARY_IS_ORDERED_SLOT: usize = 2;
    // Corrupt offsets can make fields share children, which would multiply the field count.
    if depth > MAX_NESTING_DEPTH || fields.len() > field.buffer.len() {
        return None;
    }
    let [type_id] = field.read_scalar(TYPE_ID_SLOT)?;
    let children = field.read_tables(CHILDREN_SLOT)?;
    let dictionary = field.read_table(DICTIONARY_SLOT);
    let mut metadata = BTreeMap::new();
    for entry in field.read_tables(METADATA_SLOT)? {
        let key = entry.read_string(0).unwrap_or_default();
        let value = entry.read_string(1).unwrap_or_default();
        metadata.insert(key, value);
    }
    fields.push(ArrowField {
        is_leaf: children.is_empty(),
        is_dictionary: dictionary.is_some(),
        is_ordered: dictionary.and_then(|table| table.read_scalar(DICTIONARY_IS_ORDERED_SLOT))
            == Some([1]),
        dictionary_index_bit_width: dictionary
            .and_then(|table| table.read_table(DICTIONARY_INDEX_TYPE_SLOT)?.read_scalar(0))
            .map(u32::from_le_bytes),
        type_id,
        type_parameters: read_type_parameters(type_id, field.read_table(TYPE_SLOT)?),
        metadata,
    });
    children
        .into_iter()
        .try_for_each(|child| collect_fields(child, depth + 1, fields))
}

fn read_type_parameters(type_id: u8, table: Table<'_>) -> TypeParameters {
    const SECOND_UNIT: u16 = 0;
    const MILLISECOND_UNIT: u16 = 1;
    let read_unit = |default| table.read_scalar(0).map_or(default, u16::from_le_bytes);
    match type_id {
        TIMESTAMP_TYPE => TypeParameters::Timestamp {
            unit: read_unit(SECOND_UNIT),
            timezone: table.read_string(1).unwrap_or_default(),
        },
        DURATION_TYPE => TypeParameters::Duration {
            unit: read_unit(MILLISECOND_UNIT),
        },
        FIXED_SIZE_LIST_TYPE => TypeParameters::FixedSizeList {
            length: table.read_scalar(0).map_or(0, u32::from_le_bytes),
        },
        _ => TypeParameters::None,
    }
}

/// A FlatBuffers table. Its vtable has the offset of the value in each slot, or 0 if the slot has
/// its default value.
#[derive(Clone, Copy)]
struct Table<'a> {
    buffer: &'a [u8],
    position: usize,
    /// The 2-byte slot offsets of the vtable.
    slot_offsets: &'a [u8],
}

impl<'a> Table<'a> {
    /// Opens the table to which the offset at `offset_position` points.
    fn open(buffer: &'a [u8], offset_position: usize) -> Option<Self> {
        const VTABLE_HEADER_BYTES: usize = 4;
        let position = follow_offset(buffer, offset_position)?;
        let vtable_distance = i32::from_le_bytes(read_array(buffer, position)?);
        let vtable = buffer.get(position.checked_sub_signed(vtable_distance as isize)?..)?;
        let vtable_size = usize::from(u16::from_le_bytes(read_array(vtable, 0)?));
        Some(Self {
            buffer,
            position,
            slot_offsets: vtable.get(VTABLE_HEADER_BYTES..vtable_size)?,
        })
    }

    fn find_slot(self, slot: usize) -> Option<usize> {
        let offset = u16::from_le_bytes(read_array(self.slot_offsets, 2 * slot)?);
        (offset != 0).then(|| self.position + usize::from(offset))
    }

    fn read_scalar<const SIZE: usize>(self, slot: usize) -> Option<[u8; SIZE]> {
        read_array(self.buffer, self.find_slot(slot)?)
    }

    fn read_table(self, slot: usize) -> Option<Self> {
        Self::open(self.buffer, self.find_slot(slot)?)
    }

    fn read_string(self, slot: usize) -> Option<Vec<u8>> {
        let position = follow_offset(self.buffer, self.find_slot(slot)?)?;
        let length = read_u32(self.buffer, position)?;
        Some(self.buffer.get(position + 4..)?.get(..length)?.to_vec())
    }

    /// Reads a vector of tables, which is empty if it is absent. Returns `None` if it is malformed.
    fn read_tables(self, slot: usize) -> Option<Vec<Self>> {
        let Some(offset_position) = self.find_slot(slot) else {
            return Some(Vec::new());
        };
        let position = follow_offset(self.buffer, offset_position)?;
        (0..read_u32(self.buffer, position)?)
            .map(|index| Self::open(self.buffer, position + 4 + 4 * index))
            .collect()
    }
}

fn follow_offset(buffer: &[u8], position: usize) -> Option<usize> {
    position.checked_add(read_u32(buffer, position)?)
}

fn read_u32(buffer: &[u8], position: usize) -> Option<usize> {
    Some(u32::from_le_bytes(read_array(buffer, position)?) as usize)
}

fn read_array<const SIZE: usize>(buffer: &[u8], position: usize) -> Option<[u8; SIZE]> {
    buffer.get(position..)?.first_chunk().copied()
}
