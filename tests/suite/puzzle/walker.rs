//! The three walkers, checked against an independent union-find and a replay of their moves.

use std::collections::HashSet;

use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::Direction::{self, Down, Left, Right, Up};
use streetgrid::puzzle::{Grid, Position, Walk, WalkEnd, has_paths};

use crate::support::oracle;

const BATCH_SIZE: usize = 1000;
/// The exhaustive tests replay the moves only of grids with at most this many cells, because there
/// are too many larger grids.
const MAX_REPLAYED_CELL_COUNT: usize = 6;

/// Checks all three walkers on every grid of the given size.
fn check_every_grid(row_count: usize, column_count: usize) {
    let mut cells = vec![1; row_count * column_count];
    let mut batch = Vec::new();
    loop {
        let grid = Grid::from_packed(column_count, &cells).unwrap();
        let expected = oracle::union_find(column_count, &cells);
        assert_eq!(grid.has_path(), expected, "{grid}");
        if cells.len() <= MAX_REPLAYED_CELL_COUNT {
            assert_walks_are_valid(&grid);
        }
        batch.push(grid);
        if batch.len() == BATCH_SIZE {
            assert_batch_matches_single_walker(&batch);
            batch.clear();
        }
        // Increment `cells` as a little-endian number with the digits 1 to 6.
        let Some(index) = cells.iter().position(|&cell| cell < 6) else {
            break;
        };
        cells[..index].fill(1);
        cells[index] += 1;
    }
    assert_batch_matches_single_walker(&batch);
}

fn assert_batch_matches_single_walker(grids: &[Grid]) {
    let answers = has_paths(grids);
    assert_eq!(answers.len(), grids.len());
    for (grid, answer) in grids.iter().zip(answers) {
        assert_eq!(answer, grid.has_path(), "{grid}");
    }
}

/// Checks that the single and reference walkers agree, and verifies every field of each walk by
/// replaying its moves.
fn assert_walks_are_valid(grid: &Grid) {
    assert!(grid.walks().eq(grid.traced_walks().map(|(walk, _)| walk)));
    let mut visited_cells = HashSet::new();
    for (walk, moves) in grid.traced_walks() {
        let mut cell = Position::START;
        let mut exit = walk.first_exit;
        assert!(grid.street(cell).opens(exit));
        for &direction in &moves {
            assert_eq!(direction, exit);
            cell = cell.neighbour(direction, grid.goal()).unwrap();
            exit = grid.street(cell).other_exit(direction.opposite()).unwrap();
            assert!(visited_cells.insert(cell), "{cell} was visited twice");
        }
        let (end, blocked) = match cell.neighbour(exit, grid.goal()) {
            _ if cell == grid.goal() => (WalkEnd::Goal, None),
            _ if cell == Position::START && !moves.is_empty() => (WalkEnd::Loop, None),
            None => (WalkEnd::Edge, Some(exit)),
            Some(next_cell) => {
                let can_continue = grid.street(next_cell).opens(exit.opposite());
                assert!(!can_continue, "the walk stopped early at {cell}");
                (WalkEnd::Mismatch, Some(exit))
            }
        };
        let expected = Walk {
            first_exit: walk.first_exit,
            end,
            last_cell: cell,
            blocked,
            move_count: moves.len(),
        };
        assert_eq!(walk, expected);
    }
}

/// Generates complete and broken paths of every pattern, with their answers. Some of the large
/// grids fit in a slot of the interleaved walker, and others do not.
fn generate_paths(generator: &mut GridGenerator) -> Vec<(Grid, bool)> {
    let mut sizes = vec![
        (300, 300),
        (299, 300),
        (300, 1),
        (2, 299),
        (128, 2000),
        (2000, 126),
        (506, 506),
        (600, 600),
    ];
    sizes.extend((0..400).map(|_| {
        (
            generator.random_in_range(1, 40),
            generator.random_in_range(2, 40),
        )
    }));
    let mut cases = Vec::new();
    for (row_count, column_count) in sizes {
        let winding = PathPattern::Winding {
            percent: generator.random_in_range(0, 120),
        };
        for pattern in [PathPattern::RowSweep, PathPattern::ColumnSweep, winding] {
            let with_path = generator.generate_with_path(row_count, column_count, pattern);
            cases.push((with_path.grid(), true));
            cases.push((generator.break_path(with_path, 0..=100), false));
        }
    }
    cases
}

/// Generates a grid whose start has two exits. The route through the right exit winds through a
/// square of `side` x `side` cells, and the route through the lower exit follows the left and
/// bottom edges. The routes meet at the cell left of the goal, which holds the street `junction`.
fn generate_two_routes(generator: &mut GridGenerator, side: usize, junction: u8) -> Grid {
    let square = generator
        .generate_with_path(side, side, PathPattern::Winding { percent: 100 })
        .grid();
    let (_, moves) = square.traced_walks().last().unwrap();
    let mut rows: Vec<Vec<u8>> = square
        .rows()
        .map(|row| [&[2], row, &[1]].concat())
        .collect();
    rows[0][0] = 4;
    rows[0][1] = if moves[0] == Right { 1 } else { 3 };
    rows[side - 1][side] = if moves.last() == Some(&Right) { 3 } else { 2 };
    rows.push([vec![6], vec![1; side + 1]].concat());
    rows[side][side] = junction;
    Grid::from_packed(side + 2, &rows.concat()).unwrap()
}

/// Returns the first exit, end and move count of each walk.
fn summarize_walks(literal: &str) -> Vec<(Direction, WalkEnd, usize)> {
    let grid: Grid = literal.parse().unwrap();
    grid.walks()
        .map(|walk| (walk.first_exit, walk.end, walk.move_count))
        .collect()
}

#[test]
fn walkers_match_union_find_on_every_grid_of_up_to_seven_cells() {
    for row_count in 1..=7 {
        for column_count in 1..=7 / row_count {
            check_every_grid(row_count, column_count);
        }
    }
}

#[test]
fn walkers_match_union_find_on_every_3_by_3_grid() {
    check_every_grid(3, 3);
}

#[test]
fn single_walker_solves_generated_paths() {
    for (grid, expected) in generate_paths(&mut GridGenerator::new(1391)) {
        assert_eq!(oracle::has_path(&grid), expected, "{grid}");
        assert_eq!(grid.has_path(), expected, "{grid}");
        assert_walks_are_valid(&grid);
    }
}

#[test]
fn batches_of_any_size_solve_generated_paths() {
    let mut generator = GridGenerator::new(1391);
    let mut cases = generate_paths(&mut generator);
    // Shuffle, so that each lane of the interleaved walker receives small grids after large ones
    // and large grids after small ones.
    generator.shuffle(&mut cases);
    for batch_size in [1, 2, 9, cases.len()] {
        for batch in cases.chunks(batch_size) {
            let actual = has_paths(batch.iter().map(|(grid, _)| grid));
            let expected: Vec<bool> = batch.iter().map(|&(_, answer)| answer).collect();
            assert_eq!(actual, expected);
        }
    }
}

#[test]
fn both_exits_are_handled_when_the_first_walk_is_long() {
    let mut generator = GridGenerator::new(4);
    for side in [3, 8, 40, 100] {
        for (junction, first_end) in [
            (5, WalkEnd::Loop),
            (6, WalkEnd::Goal),
            (1, WalkEnd::Mismatch),
        ] {
            let grid = generate_two_routes(&mut generator, side, junction);
            let expected = first_end != WalkEnd::Loop;
            assert_eq!(grid.walks().next().unwrap().end, first_end, "{grid}");
            assert_eq!(grid.has_path(), expected);
            assert_eq!(has_paths([&grid]), [expected]);
            assert_walks_are_valid(&grid);
        }
    }
}

#[test]
fn straight_run_stops_at_each_edge() {
    for length in 2..40 {
        let build_row = |last_street| [vec![1; length + 1], vec![last_street]].concat();
        let rightward = Grid::from_rows([build_row(1), build_row(1)]).unwrap();
        let leftward = Grid::from_rows([build_row(3), build_row(5), build_row(1)]).unwrap();
        for (grid, direction) in [
            (rightward.transposed(), Down),
            (leftward.transposed(), Up),
            (rightward, Right),
            (leftward, Left),
        ] {
            let walk = grid.walks().next().unwrap();
            assert_eq!((walk.end, walk.blocked), (WalkEnd::Edge, Some(direction)));
            assert_walks_are_valid(&grid);
        }
    }
}

#[test]
fn grid_of_one_cell_has_no_walks() {
    assert_eq!(summarize_walks("[[4]]"), []);
}

#[test]
fn exits_that_leave_the_grid_are_walks_without_moves() {
    let expected = [(Left, WalkEnd::Edge, 0), (Up, WalkEnd::Edge, 0)];
    assert_eq!(summarize_walks("[[5,1]]"), expected);
}

#[test]
fn second_exit_is_tried_after_the_first_fails() {
    let expected = [(Right, WalkEnd::Edge, 1), (Down, WalkEnd::Goal, 2)];
    assert_eq!(summarize_walks("[[4,1],[6,1]]"), expected);
}

#[test]
fn second_exit_is_not_tried_after_the_goal_is_reached() {
    let expected = [(Right, WalkEnd::Goal, 2)];
    assert_eq!(summarize_walks("[[4,3],[6,5]]"), expected);
}

#[test]
fn second_exit_is_not_tried_after_a_loop() {
    let expected = [(Right, WalkEnd::Loop, 4)];
    assert_eq!(summarize_walks("[[4,3,1],[6,5,1]]"), expected);
}

#[test]
fn long_path_is_walked_on_a_64_kib_stack() {
    let grid = GridGenerator::new(0)
        .generate_with_path(299, 300, PathPattern::RowSweep)
        .grid();
    let thread = std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(move || grid.walks().last());
    let walk = thread.unwrap().join().unwrap().unwrap();
    assert_eq!((walk.end, walk.move_count), (WalkEnd::Goal, 299 * 300 - 1));
}

/// Defines one test for each `name: literal => expected_answer`.
macro_rules! define_answer_tests {
    ($($name:ident: $literal:literal => $expected:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!($literal.parse::<Grid>().unwrap().has_path(), $expected);
        }
    )*};
}

define_answer_tests! {
    puzzle_example_1_has_a_path: "[[2,4,3],[6,5,2]]" => true,
    puzzle_example_2_has_no_path: "[[1,2,1],[1,2,1]]" => false,
    puzzle_example_3_has_no_path: "[[1,1,2]]" => false,
    starting_street_4_can_be_left_to_the_right: "[[4,1]]" => true,
    starting_street_4_can_be_left_downward: "[[4,1],[6,1]]" => true,
    single_street_5_is_its_own_goal: "[[5]]" => true,
    next_cell_must_open_toward_the_current_cell: "[[1,4,1]]" => false,
    street_4_does_not_open_up: "[[2],[4]]" => false,
    loop_is_not_a_path: "[[4,3,1],[6,5,1]]" => false,
    walk_stops_at_the_goal: "[[1,3],[1,5]]" => true,
    cell_that_blocks_one_walk_can_be_entered_by_the_other: "[[4,3],[6,1]]" => true,
    first_move_is_checked: "[[3],[1]]" => false,
    loop_beside_a_street_to_the_goal_is_not_a_path: "[[4,3,3],[6,5,2]]" => false,
    single_column_can_lack_a_path: "[[1],[1]]" => false,
}
