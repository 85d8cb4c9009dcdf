//! Parses the value of a `--layout` flag.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::corpus::Layout;

/// Returns the clap value parser that accepts `literal` and `rows`.
pub fn build_parser() -> impl TypedValueParser<Value = Layout> {
    let values = PossibleValuesParser::new([
        PossibleValue::new("literal").help("A grid literal on one line, such as [[2,4,3],[6,5,2]]"),
        PossibleValue::new("rows").help(r#"A line "m n", then m lines of n numbers"#),
    ]);
    values.map(|name| match name.as_str() {
        "rows" => Layout::Rows,
        _ => Layout::Literal,
    })
}
