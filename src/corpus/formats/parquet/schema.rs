//! Maps a Parquet schema to the keys of a record, and selects the columns to read.
//!
//! Parquet stores one column for each scalar field. A list of structs is therefore read as a struct
//! of lists, which is the form of a JSON record that has parallel lists of grids and labels.

use compact_str::CompactString;
use parquet::basic::{ConvertedType, Repetition, Type as PhysicalType};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use crate::corpus::formats::record::SOURCE_ID_KEY;
use crate::corpus::keys::{KeyMatch, NestedKey, find_best_key};
use crate::corpus::{FileError, KeyTable, Role};

/// The column in which pandas stores an unnamed index.
const PANDAS_INDEX_NAME: &str = "__index_level_0__";

/// The fields that are read from each row.
pub struct Schema {
    pub(super) fields: Vec<Field>,
}

/// A top-level field, or a field of a struct.
pub(super) struct Field {
    pub name: CompactString,
    pub key_match: Option<KeyMatch>,
    pub content: FieldContent,
}

pub(super) enum FieldContent {
    Column(Column),
    Struct(Vec<Field>),
}

/// A column of scalars, or of lists of scalars at any depth.
pub struct Column {
    /// The index among all columns of the file.
    pub index: usize,
    pub descriptor: ColumnDescPtr,
    /// The role, rank and depth of the column's name, or `None` if the name is not a recognized
    /// key.
    pub key: Option<NestedKey>,
    /// For each enclosing list, outermost first, the definition level at which it has an element.
    pub(super) element_levels: Vec<i16>,
}

impl Column {
    pub fn has_role(&self, role: Role) -> bool {
        self.key.is_some_and(|key| key.key_match.role == role)
    }
}

impl Schema {
    pub fn new(descriptor: &SchemaDescriptor, keys: &KeyTable) -> Result<Self, FileError> {
        let mut visitor = SchemaVisitor {
            descriptor,
            keys,
            column_count: 0,
            has_grid_key: false,
            ancestor_names: Vec::new(),
        };
        let fields =
            visitor.visit_fields(descriptor.root_schema().get_fields(), &Levels::default());
        if !visitor.has_grid_key {
            let columns = fields.iter().map(|field| field.name.to_string()).collect();
            return Err(FileError::NoGridColumn { columns });
        }
        let mut schema = Self { fields };
        schema.remove_unused_columns();
        Ok(schema)
    }

    /// Returns the columns to read, in file order.
    pub fn list_columns(&self) -> Vec<&Column> {
        fn collect_columns<'a>(fields: &'a [Field], columns: &mut Vec<&'a Column>) {
            for field in fields {
                match &field.content {
                    FieldContent::Column(column) => columns.push(column),
                    FieldContent::Struct(fields) => collect_columns(fields, columns),
                }
            }
        }
        let mut columns = Vec::new();
        collect_columns(&self.fields, &mut columns);
        columns
    }

    /// Removes the columns that need not be decoded. If the table has a grid column and a label
    /// column, only the grid, label, id and `source_id` columns are kept. Otherwise all columns are
    /// kept, so that they are searched like the fields of a JSON record.
    fn remove_unused_columns(&mut self) {
        let columns = self.list_columns();
        let keys: Vec<_> = columns.iter().filter_map(|column| column.key).collect();
        let find_record_key = |role| {
            find_best_key(&keys, role).filter(|key| key.depth == 0 || key.key_match.is_user_key())
        };
        let grid_key = find_record_key(Role::Grid);
        let is_complete = grid_key.is_some() && find_record_key(Role::Label).is_some();
        let id_key = find_best_key(&keys, Role::Id);
        let is_used = |column: &Column| match column.key {
            // INT96 is a legacy timestamp type, which is never decoded.
            _ if column.descriptor.physical_type() == PhysicalType::INT96 => false,
            _ if !is_complete => true,
            Some(_) => {
                column.has_role(Role::Label) || column.key == grid_key || column.key == id_key
            }
            None => column.descriptor.path().parts() == [SOURCE_ID_KEY],
        };
        retain_columns(&mut self.fields, &is_used);
    }
}

fn retain_columns(fields: &mut Vec<Field>, is_used: &impl Fn(&Column) -> bool) {
    fields.retain_mut(|field| match &mut field.content {
        FieldContent::Column(column) => is_used(column),
        FieldContent::Struct(fields) => {
            retain_columns(fields, is_used);
            !fields.is_empty()
        }
    });
}

/// The definition levels on the path from the root of the schema to one node.
#[derive(Clone, Default)]
struct Levels {
    /// The level at which the node is present.
    present: i16,
    /// The same as [`Column::element_levels`].
    elements: Vec<i16>,
}

impl Levels {
    /// Updates the levels for a descent into `node`.
    fn enter(&mut self, node: &Type) {
        let repetition = node.get_basic_info().repetition();
        if repetition != Repetition::REQUIRED {
            self.present += 1;
        }
        if repetition == Repetition::REPEATED {
            self.elements.push(self.present);
        }
    }
}

/// Traverses a Parquet schema depth first, and builds a [`Field`] for each named field.
struct SchemaVisitor<'a> {
    descriptor: &'a SchemaDescriptor,
    keys: &'a KeyTable,
    /// The number of columns that have been visited.
    column_count: usize,
    has_grid_key: bool,
    /// The names of the enclosing structs, outermost first.
    ancestor_names: Vec<&'a str>,
}

impl<'a> SchemaVisitor<'a> {
    fn visit_fields(&mut self, nodes: &'a [TypePtr], levels: &Levels) -> Vec<Field> {
        let visit = |node: &'a TypePtr| self.visit_field(node, levels.clone());
        nodes.iter().map(visit).collect()
    }

    fn visit_field(&mut self, node: &'a Type, mut levels: Levels) -> Field {
        let name = node.name();
        let key_match = if name == PANDAS_INDEX_NAME {
            Some(KeyMatch::FALLBACK_ID)
        } else {
            let ancestor_names = self.ancestor_names.iter().rev().copied();
            self.keys.match_nested_key(name, ancestor_names)
        };
        self.has_grid_key |= key_match.is_some_and(|found| found.role == Role::Grid);

        let mut element = node;
        levels.enter(element);
        while let Some(child) = get_wrapped_node(element) {
            element = child;
            levels.enter(element);
        }
        let content = if element.is_primitive() {
            FieldContent::Column(self.visit_column(key_match, levels))
        } else {
            self.ancestor_names.push(name);
            let fields = self.visit_fields(element.get_fields(), &levels);
            self.ancestor_names.pop();
            FieldContent::Struct(fields)
        };
        Field {
            name: name.into(),
            key_match,
            content,
        }
    }

    fn visit_column(&mut self, key_match: Option<KeyMatch>, levels: Levels) -> Column {
        let index = self.column_count;
        self.column_count += 1;
        let depth = u8::try_from(self.ancestor_names.len()).unwrap_or(u8::MAX);
        Column {
            index,
            descriptor: self.descriptor.column(index),
            key: key_match.map(|key_match| NestedKey { key_match, depth }),
            element_levels: levels.elements,
        }
    }
}

/// If `node` is a group that only encodes a list or a map, returns its single child. Parquet
/// encodes a list as a `LIST` group that contains a repeated group, which contains the element.
fn get_wrapped_node(node: &Type) -> Option<&Type> {
    let Type::GroupType { basic_info, fields } = node else {
        return None;
    };
    let is_wrapper = basic_info.repetition() == Repetition::REPEATED
        || matches!(
            basic_info.converted_type(),
            ConvertedType::LIST | ConvertedType::MAP
        );
    match &fields[..] {
        [child] if is_wrapper => Some(child),
        _ => None,
    }
}
