//! Explanations as sentences, terminal text and SVG.

use roxmltree::{Document, Node};
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::Grid;
use streetgrid::puzzle::render::{Explanation, Viewport};

fn parse_grid(literal: &str) -> Grid {
    literal.parse().unwrap()
}

fn render_text(grid: &Grid, width: usize, height: usize) -> String {
    Explanation::new(grid).to_text(Viewport { width, height })
}

/// Builds a path along the top row and down the last column, which is broken in `broken_row`.
fn build_broken_path(row_count: usize, column_count: usize, broken_row: usize) -> Grid {
    let mut rows = vec![vec![1; column_count]; row_count];
    for row in &mut rows {
        row[column_count - 1] = 2;
    }
    rows[0][column_count - 1] = 3;
    rows[broken_row][column_count - 1] = 1;
    Grid::from_rows(rows).unwrap()
}

/// Renders a grid whose overview has 2 pixels for each cell and blocks of 2 x 2 cells. Its walk
/// ends at (50, 219).
fn render_large_svg() -> String {
    Explanation::new(&build_broken_path(110, 220, 51)).to_svg()
}

fn find_element<'a>(document: &'a Document<'_>, attribute: &str, value: &str) -> Node<'a, 'a> {
    let mut nodes = document.descendants();
    let node = nodes.find(|node| node.attribute(attribute) == Some(value));
    node.unwrap_or_else(|| panic!("no element has {attribute}={value:?}"))
}

fn parse_attributes<const N: usize>(node: Node<'_, '_>, names: [&str; N]) -> [f64; N] {
    names.map(|name| node.attribute(name).unwrap().parse().unwrap())
}

#[test]
fn text_shows_both_walks_and_where_they_are_blocked() {
    let expected = "\
2 x 3 grid: no path
   0  1  2
0 S╔═══× │
1  ║×────┐G
S start, G goal, ═ walked, × blocked
Leaving right, after 1 move: (0, 1) leads right, but street 2 at (0, 2) is closed on its left.
Leaving down, after 1 move: (1, 0) leads down, out of the grid.
";
    let grid = parse_grid("[[4,1,2],[2,1,3]]");
    assert_eq!(render_text(&grid, 80, 40), expected);
}

#[test]
fn summary_gives_the_size_and_answer() {
    let summary = Explanation::new(&parse_grid("[[4,1]]")).format_summary();
    assert_eq!(summary, "1 x 2 grid: path");
}

#[test]
fn sentence_states_why_the_walk_ended() {
    for (literal, fragment) in [
        ("[[4,3,1],[6,5,1]]", "4 moves: it loops back to the start"),
        ("[[4,1]]", "it reaches the goal at (0, 1)"),
        ("[[5]]", "The start is the goal"),
        ("[[1,3],[1,4]]", "street 4 at (1, 1) is closed at its top"),
    ] {
        let sentences = Explanation::new(&parse_grid(literal)).describe_walks();
        assert!(sentences[0].contains(fragment), "{sentences:?}");
    }
}

#[test]
fn blocked_marker_is_left_of_a_cell_that_exits_left_or_opens_right() {
    for (literal, fragment) in [
        ("[[3,1],[5,1]]", "\n1 ×╝ "),
        ("[[1,1,3],[1,4,5],[1,1,1]]", "\n1 ───×╔══╝\n"),
    ] {
        let text = render_text(&parse_grid(literal), 80, 40);
        assert!(text.contains(fragment), "{text}");
    }
}

#[test]
fn cropped_text_shows_where_the_walk_ends() {
    let expected_start = "\
120 x 110 grid: no path; showing (103, 106) to (106, 109)
     106   108
103 ───────── ║
104 ───────── ║
105 ───────── ║×
106 ────────────
";
    let text = render_text(&build_broken_path(120, 110, 106), 20, 12);
    assert!(text.starts_with(expected_start), "{text}");
}

#[test]
fn cropped_text_prefers_the_goal_to_a_longer_failed_walk() {
    let grid = parse_grid("[[4,3,2],[2,2,2],[2,2,2],[2,6,5],[6,1,1]]");
    let text = render_text(&grid, 80, 0);
    assert!(text.contains("showing (2, 0) to (4, 2)"), "{text}");
}

#[test]
fn cropped_text_shows_at_least_three_rows() {
    let text = render_text(&build_broken_path(30, 2, 1), 80, 0);
    assert!(text.contains("showing (0, 0) to (2, 1)"), "{text}");
}

#[test]
fn svg_in_the_manual_is_current() {
    let record = include_str!("../../../examples/corpus.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        .find(|record| record["id"] == "town")
        .unwrap();
    let svg = Explanation::new(&parse_grid(&record["grid"].to_string())).to_svg();
    assert_eq!(svg, include_str!("../../../docs/town.svg"));
}

#[test]
fn large_svg_fits_the_overview_and_the_close_up() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let size = parse_attributes(document.root_element(), ["width", "height"]);
    assert_eq!(size, [1024.0, 590.0]);
}

#[test]
fn overview_keeps_the_grids_aspect_ratio() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let overview = find_element(&document, "transform", "translate(60 126)");
    let outline = overview.first_element_child().unwrap();
    let size = parse_attributes(outline, ["width", "height"]);
    assert_eq!(size, [440.0, 220.0]);
}

#[test]
fn overview_shades_the_visited_blocks() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let path = find_element(&document, "transform", "scale(4.0000 4.0000)");
    let last_column: String = (1..=25).map(|row| format!("M109 {row}h1v1h-1")).collect();
    let expected = format!("M0 0M0 0h110v1h-110{last_column}");
    assert_eq!(path.attribute("d").unwrap(), expected);
}

#[test]
fn overview_frames_the_close_up() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let frame = find_element(&document, "stroke", "#cf222e");
    // Rows 45 to 54 and columns 210 to 219, with 3 pixels of padding.
    let bounds = parse_attributes(frame, ["x", "y", "width", "height"]);
    assert_eq!(bounds, [417.0, 87.0, 26.0, 26.0]);
}

#[test]
fn overview_labels_the_goal_below_its_corner() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let mut nodes = document.descendants();
    let label = nodes.find(|node| node.text() == Some("G (109, 219)"));
    assert_eq!(parse_attributes(label.unwrap(), ["x", "y"]), [440.0, 235.0]);
}

#[test]
fn close_up_shows_100_cells_around_the_blocked_move() {
    let svg = render_large_svg();
    let document = Document::parse(&svg).unwrap();
    let close_up = find_element(&document, "transform", "translate(560 126)");
    let nodes = close_up.descendants();
    assert_eq!(nodes.filter(|node| node.has_tag_name("rect")).count(), 100);
    let blocked_marker = find_element(&document, "transform", "translate(418 264)");
    assert_eq!(blocked_marker.parent(), Some(close_up));
}

#[test]
fn svg_of_a_large_winding_path_is_under_200_kb() {
    let with_path =
        GridGenerator::new(3).generate_with_path(300, 300, PathPattern::Winding { percent: 60 });
    assert!(Explanation::new(&with_path.grid()).to_svg().len() < 200_000);
}
