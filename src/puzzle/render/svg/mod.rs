//! Renders a grid as SVG.
//!
//! A small grid is drawn cell by cell. A large grid is drawn as an [`overview`] of its walks, next
//! to a [`close_up`] of the area where they end. All lengths are in pixels.

mod close_up;
mod overview;

use std::fmt::{self, Write};

use super::Explanation;
use super::crop::Region;

/// The colours of the first and the second walk. People with colour-vision deficiency can
/// distinguish them.
const WALK_COLOURS: [&str; 2] = ["#0969da", "#e16f24"];
const TEXT_COLOUR: &str = "#1f2328";
const LABEL_COLOUR: &str = "#6e7781";
const HIGHLIGHT_COLOUR: &str = "#cf222e";
const CELL_COLOUR: &str = "#f6f8fa";
const BORDER_COLOUR: &str = "#d0d7de";

const MARGIN: usize = 24;
const LINE_HEIGHT: usize = 22;
/// The space for row and column numbers beside a grid.
const AXIS_SIZE: usize = 36;
const CELL_SIZE: usize = 44;
const OVERVIEW_SIZE: usize = 440;
/// The minimum width of the image, which fits the longest sentence of the caption.
const MIN_WIDTH: usize = 800;

/// A grid with more rows or columns than this gets an overview.
const MAX_UNCROPPED_SIDE: usize = 24;
/// The number of rows and of columns in the close-up of a large grid.
const CLOSE_UP_SIDE: usize = 10;

impl Explanation<'_> {
    /// Renders the streets, the walks and the sentences. The result is under 200 kB for any grid.
    pub fn to_svg(&self) -> String {
        fmt::from_fn(|f| write_document(f, self)).to_string()
    }
}

fn write_document(writer: &mut impl Write, explanation: &Explanation<'_>) -> fmt::Result {
    let grid = explanation.grid;
    let has_overview = grid.row_count().max(grid.column_count()) > MAX_UNCROPPED_SIDE;
    let visible_side = if has_overview {
        CLOSE_UP_SIDE
    } else {
        MAX_UNCROPPED_SIDE
    };
    let region = Region::around(explanation.find_focus(), grid, visible_side, visible_side);

    let mut title = explanation.format_summary();
    let sentences = explanation.describe_walks();
    let content_left = MARGIN + AXIS_SIZE;
    let content_top = MARGIN + LINE_HEIGHT * (sentences.len() + 1) + AXIS_SIZE;
    let mut content_height = region.rows.len() * CELL_SIZE;
    let mut close_up_left = content_left;
    if has_overview {
        title += ". Left: where the walks went. Right: a close-up of the end.";
        close_up_left += OVERVIEW_SIZE + MARGIN + AXIS_SIZE;
        content_height = content_height.max(OVERVIEW_SIZE);
    }
    let width = (close_up_left + region.columns.len() * CELL_SIZE + MARGIN).max(MIN_WIDTH);
    let height = content_top + content_height + MARGIN;

    writeln!(
        writer,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14" fill="{TEXT_COLOUR}">"#
    )?;
    writeln!(writer, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    write_caption(writer, &title, &sentences)?;
    if has_overview {
        writeln!(
            writer,
            r#"<g transform="translate({content_left} {content_top})">"#
        )?;
        overview::write_overview(writer, explanation, &region)?;
        writeln!(writer, "</g>")?;
    }
    writeln!(
        writer,
        r#"<g transform="translate({close_up_left} {content_top})" text-anchor="middle">"#
    )?;
    close_up::write_close_up(writer, explanation, &region)?;
    writeln!(writer, "</g>\n</svg>")
}

/// Writes `title`, and below it each sentence after a swatch of its walk's colour.
fn write_caption(writer: &mut impl Write, title: &str, sentences: &[String]) -> fmt::Result {
    const TITLE_BASELINE: usize = MARGIN + 8;
    const SENTENCE_LEFT: usize = MARGIN + 26;
    writeln!(
        writer,
        r#"<text x="{MARGIN}" y="{TITLE_BASELINE}" font-weight="bold">{title}</text>"#
    )?;
    for (index, (sentence, colour)) in sentences.iter().zip(WALK_COLOURS).enumerate() {
        let baseline = TITLE_BASELINE + LINE_HEIGHT * (index + 1);
        let swatch_y = baseline - 5;
        writeln!(
            writer,
            r#"<path d="M{MARGIN} {swatch_y}h18" stroke="{colour}" stroke-width="6"/><text x="{SENTENCE_LEFT}" y="{baseline}">{sentence}</text>"#
        )?;
    }
    Ok(())
}
