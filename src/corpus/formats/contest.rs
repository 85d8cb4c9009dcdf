//! Parses the input format of programming contests.
//!
//! ```text
//! file = [count] case+
//! case = ("m n" (row+ | literal) | literal) [boolean]
//! ```

use super::item::GridResult;
use super::{Item, ParsedCase, ParserOptions, heuristics};
use crate::corpus::diagnostic::make_excerpt;
use crate::corpus::scanner::{Literal, RecordTooLong, Scanner};
use crate::corpus::{Diagnostic, Label, parse_boolean};
use crate::puzzle::simd_row::RowFormat;
use crate::puzzle::{Grid, GridBuilder, GridError, Position, Reason, literal};

/// The vectorized parser for rows of single digits that are separated by one space.
const SPACE_SEPARATED_ROW: RowFormat<2> = RowFormat::new(b"0 ");

/// Parses `text` that is exactly one grid: a literal, or a line `m n` followed by the rows.
pub fn parse_grid(text: &[u8], max_side: usize) -> GridResult {
    parse_grid_with_builder(text, &mut GridBuilder::new(max_side))
}

/// The same as [`parse_grid`], but reuses the allocation of `builder`.
pub(super) fn parse_grid_with_builder(text: &[u8], builder: &mut GridBuilder) -> GridResult {
    let text = text.trim_ascii();
    if text.first().is_some_and(u8::is_ascii_digit)
        && let Some(first_line) = split_lines(text).next()
        && let Some(dimensions) = parse_dimensions(first_line)
    {
        let mut rows = RowParser::new(dimensions, builder);
        let body = text[first_line.len()..].trim_ascii_start();
        if matches!(body, [b'[' | b'{', ..]) {
            literal::parse(body, builder)?;
        } else {
            let parsed_length = SPACE_SEPARATED_ROW.push_lines(body, usize::MAX, builder);
            for line in split_lines(&body[parsed_length..]) {
                rows.push_row(line, builder);
            }
        }
        return rows.finish(builder);
    }
    let literal_text = match text {
        _ if text.starts_with(b"[array(") => {
            let message = "the grid is the printed form of a NumPy array, which may omit cells; \
                convert each row with tolist() before exporting, or export Parquet";
            return Err(GridError::new(Reason::Syntax, message));
        }
        // An argument list that has the grid as its only element.
        [b'[', element @ .., b']'] if element.starts_with(b"[[") => element,
        _ => text,
    };
    literal::parse(literal_text, builder).cloned()
}

/// Returns whether the input starts with a line `m n`, or with a count followed by a case. Moves
/// the cursor, so the caller must rewind.
pub(super) fn starts_with_case(scanner: &mut Scanner<'_>) -> bool {
    let Some(first_line) = scanner.peek_line(0) else {
        return false;
    };
    if parse_count(first_line).is_none() {
        return parse_dimensions(first_line).is_some();
    }
    let line_length = first_line.len();
    scanner.consume(line_length);
    scanner.skip_whitespace();
    matches!(scanner.peek_non_whitespace(), [b'[', b'[', _])
        || scanner.peek_line(0).and_then(parse_dimensions).is_some()
}

pub(super) struct ContestParser<'a, 'b> {
    scanner: &'a mut Scanner<'b>,
    builder: GridBuilder,
    declared_count: Option<DeclaredCount>,
    case_count: u64,
    /// Whether any case so far has had a label.
    has_labels: bool,
}

/// The optional first line, which has the number of cases.
struct DeclaredCount {
    line_number: u64,
    count: u64,
}

impl<'a, 'b> ContestParser<'a, 'b> {
    pub fn new(scanner: &'a mut Scanner<'b>, options: &ParserOptions) -> Self {
        Self {
            scanner,
            builder: GridBuilder::new(options.max_side),
            declared_count: None,
            case_count: 0,
            has_labels: false,
        }
    }

    /// Reads the optional label that follows `grid`, and returns the case.
    #[inline]
    fn finish_case(&mut self, line_number: u64, grid: GridResult) -> Item {
        let label = self.read_label();
        self.case_count += 1;
        self.has_labels |= label != Label::Missing;
        Item::Case(ParsedCase::with_label(line_number, grid, label))
    }

    /// Consumes the next line as a label if it is `0` or `1`, or if it starts with a letter and has
    /// no grid. Otherwise returns [`Label::Missing`].
    fn read_label(&mut self) -> Label {
        let is_label_line = match self.scanner.advance_to_record() {
            Some(b'0' | b'1') => self.scanner.peek_line(0).is_some_and(is_zero_or_one),
            Some(byte) if byte.is_ascii_alphabetic() => {
                let line = self.scanner.peek_line(0);
                line.is_some_and(|line| {
                    parse_boolean(line).is_some() || !heuristics::contains_grid(line)
                })
            }
            _ => false,
        };
        if is_label_line && let Ok(line) = self.scanner.consume_line() {
            Label::parse(line)
        } else {
            Label::Missing
        }
    }

    fn read_literal(&mut self) -> GridResult {
        match self.scanner.consume_literal(&mut self.builder) {
            Literal::Consumed(grid) => grid,
            Literal::SyntaxError(error) => {
                self.scanner.discard_line();
                Err(error)
            }
        }
    }

    /// Reads the grid that follows a line `m n`.
    fn read_grid(&mut self, dimensions: Dimensions) -> GridResult {
        let mut rows = RowParser::new(dimensions, &mut self.builder);
        if matches!(self.scanner.advance_to_record(), Some(b'[' | b'{')) {
            self.read_literal()?;
            return rows.finish(&self.builder);
        }
        while let Some(first_byte) = self.scanner.advance_to_record() {
            let row_count = self.builder.next_position().row;
            let missing_row_count = dimensions.row_count.saturating_sub(row_count);
            if missing_row_count > 0 {
                let text = self.scanner.buffered();
                let parsed_length =
                    SPACE_SEPARATED_ROW.push_lines(text, missing_row_count, &mut self.builder);
                if parsed_length > 0 {
                    self.scanner.consume(parsed_length);
                    continue;
                }
            } else if !first_byte.is_ascii_digit() || !self.is_at_surplus_row(dimensions) {
                break;
            }
            match self.scanner.consume_line() {
                Ok(line) => rows.push_row(line, &mut self.builder),
                Err(RecordTooLong) => return Err(GridError::from(&Diagnostic::RecordTooLong)),
            }
        }
        rows.finish(&self.builder)
    }

    /// Returns whether the line after a complete grid is a surplus row. The caller adds such rows
    /// to the grid, so that a declared row count that is too small gives an error instead of a
    /// verdict.
    fn is_at_surplus_row(&mut self, dimensions: Dimensions) -> bool {
        let Some(line) = self.scanner.peek_line(0) else {
            return false;
        };
        if is_zero_or_one(line) {
            // In a grid of one column, `1` is a row unless an earlier case had a label.
            dimensions.column_count == 1 && !self.has_labels && line.trim_ascii() == b"1"
        } else {
            parse_dimensions(line).is_none()
        }
    }

    /// Returns a diagnostic if the first line declares a count that differs from the number of
    /// cases read.
    fn check_declared_count(&mut self) -> Option<Item> {
        let DeclaredCount { line_number, count } = self.declared_count.take()?;
        let cause = Diagnostic::CaseCount {
            declared: count,
            actual: self.case_count,
        };
        (count != self.case_count).then_some(Item::UnassociatedData {
            line: line_number,
            cause,
        })
    }
}

impl Iterator for ContestParser<'_, '_> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while let Some(first_byte) = self.scanner.advance_to_record() {
            let line_number = self.scanner.line_number();
            if matches!(first_byte, b'[' | b'{') {
                let grid = self.read_literal();
                return Some(self.finish_case(line_number, grid));
            }
            let Ok(text) = self.scanner.consume_line() else {
                let case = ParsedCase::from_diagnostic(line_number, Diagnostic::RecordTooLong);
                return Some(Item::Case(case));
            };
            if let Some(dimensions) = parse_dimensions(text) {
                let grid = self.read_grid(dimensions);
                return Some(self.finish_case(line_number, grid));
            }
            if self.case_count == 0
                && self.declared_count.is_none()
                && let Some(count) = parse_count(text)
            {
                self.declared_count = Some(DeclaredCount { line_number, count });
            } else if !heuristics::is_ignorable_comment(text) {
                let cause = Diagnostic::MissingDimensions;
                return Some(Item::UnassociatedData {
                    line: line_number,
                    cause,
                });
            }
        }
        self.check_declared_count()
    }
}

/// The numbers on a line `m n`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dimensions {
    row_count: usize,
    column_count: usize,
}

pub(super) fn parse_dimensions(line: &[u8]) -> Option<Dimensions> {
    let mut numbers = split_words(line).map(|word| match literal::parse_integer_prefix(word)? {
        (value, []) => usize::try_from(value).ok(),
        _ => None,
    });
    let dimensions = Dimensions {
        row_count: numbers.next()??,
        column_count: numbers.next()??,
    };
    numbers.next().is_none().then_some(dimensions)
}

fn parse_count(line: &[u8]) -> Option<u64> {
    str::from_utf8(line.trim_ascii()).ok()?.parse().ok()
}

fn is_zero_or_one(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), b"0" | b"1")
}

/// Returns the non-blank lines of `text`, trimmed.
pub(super) fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty())
}

fn split_words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|byte| byte.is_ascii_whitespace() || *byte == b',')
        .filter(|word| !word.is_empty())
}

/// Adds rows to a [`GridBuilder`], and checks the result against the declared dimensions.
struct RowParser {
    declared: Dimensions,
    first_error: Option<GridError>,
}

impl RowParser {
    /// Creates a parser for a grid with the `declared` dimensions, and clears `builder`.
    fn new(declared: Dimensions, builder: &mut GridBuilder) -> Self {
        builder.clear();
        Self {
            declared,
            first_error: None,
        }
    }

    fn push_row(&mut self, line: &[u8], builder: &mut GridBuilder) {
        for word in split_words(line) {
            match literal::parse_integer_prefix(word) {
                // A whole row without separators, such as `243`.
                Some((11.., [])) if word.len() == self.declared.column_count => {
                    let message = "the cells of a row must be separated by spaces";
                    self.first_error
                        .get_or_insert_with(|| GridError::new(Reason::Syntax, message));
                }
                Some((value, [])) => builder.push_cell(value),
                _ => {
                    self.first_error
                        .get_or_insert_with(|| make_cell_error(word, builder.next_position()));
                }
            }
        }
        builder.end_row();
    }

    fn finish(self, builder: &GridBuilder) -> GridResult {
        if let Some(error) = self.first_error {
            return Err(error);
        }
        let grid = builder.finish()?;
        if grid.row_count() == self.declared.row_count
            && grid.column_count() == self.declared.column_count
        {
            Ok(grid.clone())
        } else {
            Err(make_dimension_error(grid, self.declared))
        }
    }
}

fn make_cell_error(word: &[u8], position: Position) -> GridError {
    let word = make_excerpt(word);
    let message = format!("cell {position} is {word:?}; streets are numbered 1 to 6");
    GridError::new(Reason::Syntax, message).with_position(position)
}

/// Returns the error for a `grid` whose dimensions differ from the `declared` ones.
fn make_dimension_error(grid: &Grid, declared: Dimensions) -> GridError {
    let row_count = grid.row_count();
    let column_count = grid.column_count();
    let mut message = format!(
        "the declared dimensions are {} x {}, but the grid is {row_count} x {column_count}",
        declared.row_count, declared.column_count
    );
    let last_row_may_be_label = column_count == 1
        && row_count - 1 == declared.row_count
        && grid.street(grid.goal()).number() == 1;
    if last_row_may_be_label {
        message.push_str("; if the last line is the label, write it as true");
    }
    let position = if column_count == declared.column_count {
        Position {
            row: row_count.min(declared.row_count),
            column: 0,
        }
    } else {
        Position {
            row: 0,
            column: column_count.min(declared.column_count),
        }
    };
    GridError::new(Reason::Ragged, message).with_position(position)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::formats::FileFormat;
    use crate::corpus::formats::test_support::Outcome::{self, *};
    use crate::corpus::formats::test_support::{make_grid, parse_text};

    fn parse_contest(text: &str) -> Vec<Outcome> {
        parse_text(FileFormat::Contest, text)
    }

    #[test]
    fn count_and_labels_are_read() {
        let expected = [
            Labelled(2, make_grid("[[4,1]]"), true),
            Labelled(5, make_grid("[[1],[2]]"), false),
        ];
        assert_eq!(
            parse_contest("2\n1 2\n4 1\nYES\n2 1\n[[1],[2]]\n0"),
            expected
        );
    }

    #[test]
    fn wrong_count_is_reported_on_its_line() {
        let cause = Diagnostic::CaseCount {
            declared: 3,
            actual: 1,
        };
        let expected = [Unlabelled(2, make_grid("[[1]]")), Unassociated(1, cause)];
        assert_eq!(parse_contest("3\n1 1\n1"), expected);
    }

    #[test]
    fn missing_row_invalidates_the_grid() {
        assert_eq!(parse_contest("2 2\n1 1"), [InvalidGrid(1, Reason::Ragged)]);
    }

    #[test]
    fn surplus_row_invalidates_only_its_grid() {
        let expected = [
            InvalidGrid(1, Reason::Ragged),
            Unlabelled(4, make_grid("[[4]]")),
        ];
        assert_eq!(parse_contest("1 3\n1 1 1\n2 2 2\n1 1\n4"), expected);
    }

    #[test]
    fn dimensions_without_rows_are_an_empty_grid() {
        let expected = [
            Unlabelled(1, make_grid("[[1,1]]")),
            InvalidGrid(3, Reason::Empty),
        ];
        assert_eq!(parse_contest("1 2\n1 1\n9 9"), expected);
    }

    #[test]
    fn non_numeric_cell_is_reported_with_its_position() {
        let error = parse_grid(b"1 3\n1 x 1", 300).unwrap_err();
        assert_eq!(error.reason, Reason::Syntax);
        assert_eq!(error.position, Some(Position { row: 0, column: 1 }));
    }

    #[test]
    fn row_without_separators_is_a_syntax_error() {
        assert_eq!(parse_contest("1 3\n243"), [InvalidGrid(1, Reason::Syntax)]);
    }

    #[test]
    fn line_between_cases_is_reported() {
        let expected = [
            Unlabelled(1, make_grid("[[1,1]]")),
            Unassociated(3, Diagnostic::MissingDimensions),
            Unlabelled(4, make_grid("[[1,2]]")),
        ];
        assert_eq!(parse_contest("1 2\n1 1\n---\n1 2\n1 2"), expected);
    }

    #[test]
    fn grid_after_a_case_is_not_taken_as_its_label() {
        let expected = [
            Unlabelled(1, make_grid("[[1,1]]")),
            Unassociated(3, Diagnostic::MissingDimensions),
        ];
        assert_eq!(parse_contest("1 2\n1 1\ngrid = [[4,1]]"), expected);
    }

    #[test]
    fn digit_1_after_a_single_column_grid_is_a_row_by_default() {
        assert_eq!(parse_contest("1 1\n5\n1"), [InvalidGrid(1, Reason::Ragged)]);
    }

    #[test]
    fn digit_1_after_a_single_column_grid_is_a_label_if_an_earlier_case_had_one() {
        let expected = [
            Labelled(1, make_grid("[[1],[1]]"), false),
            Labelled(5, make_grid("[[5]]"), true),
        ];
        assert_eq!(parse_contest("2 1\n1\n1\n0\n1 1\n5\n1"), expected);
    }

    /// Returns `(width, text)` pairs for grids of three rows, with widths near the SIMD vector
    /// length. Padding forces the scalar parser for some rows.
    fn generate_row_variants() -> impl Iterator<Item = (usize, String)> {
        let paddings = [
            ["", ""],
            [" ", " "],
            ["", " "],
            [" ", ""],
            ["\n", ""],
            ["\n ", "\t"],
        ];
        [2, 31, 32, 33, 70].into_iter().flat_map(move |width| {
            let row = vec!["5"; width].join(" ");
            paddings.map(|[first, second]| {
                (
                    width,
                    format!("3 {width}\n{row}{first}\n{row}{second}\n{row}"),
                )
            })
        })
    }

    #[test]
    fn whitespace_around_rows_is_ignored() {
        for (width, text) in generate_row_variants() {
            let grid = Grid::from_packed(width, &vec![5; 3 * width]).unwrap();
            assert_eq!(parse_contest(&text), [Unlabelled(1, grid)], "{text}");
        }
    }

    #[test]
    fn longer_row_is_detected_at_any_width() {
        for (_, text) in generate_row_variants() {
            let outcomes = parse_contest(&format!("{text} 5"));
            assert_eq!(outcomes, [InvalidGrid(1, Reason::Ragged)], "{text}");
        }
    }
}
