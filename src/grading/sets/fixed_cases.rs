//! The groups of a generated set, and the cases that detect bugs in each.
//!
//! The cases are sampled from a generator with a constant seed, so every set contains the same
//! ones. Each group lists only the grids that target a bug. [`SetBuilder::balance_group`] then adds
//! grids until half of the group's grids of each size have a path.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::builder::{
    FULLY_WINDING, GridSize, GroupedGrid, SetBuilder, generate_single_exit_path,
    generate_winding_case,
};
use super::grid_generator::{GridGenerator, PathPattern, PathSides};
use crate::grading::faults::{Fault, FaultKind};
use crate::puzzle::Direction::{self, Down, Left, Right, Up};
use crate::puzzle::{Grid, PUZZLE_MAX_SIDE, Position, Street, WalkEnd};

/// The seed of the fixed cases. Changing it would change every generated set, whatever seed the
/// user gives.
const GENERATOR_SEED: u64 = 1391;

const START_GROUP: &str = "start";
pub(super) const SCALE_GROUP: &str = "scale";

/// The definition of one scoring group of a generated set.
struct Group {
    name: &'static str,
    /// What the group tests, as shown to a student who fails it.
    topic: &'static str,
    /// Minimal grids for particular bugs. The transpose of each is added too.
    literal_grids: &'static [&'static str],
    /// Adds the grids of this group that come from the generator.
    add_sampled_cases: fn(&mut SetBuilder),
    /// Whether the group tests *wrap-around*: a search that leaves the grid and re-enters it
    /// elsewhere. If false, the group's sampled grids are chosen so that such a search still
    /// returns the correct answer.
    tests_wrap_around: bool,
}

const GROUPS: [Group; 5] = [
    Group {
        name: START_GROUP,
        topic: "the first street and its exits, and grids of one cell",
        literal_grids: &[
            "[[4,1]]",
            "[[4,1,3]]",
            "[[4,1],[6,1]]",
            "[[4,2],[6,1]]",
            "[[4,3],[6,1]]",
        ],
        add_sampled_cases: add_start_cases,
        tests_wrap_around: false,
    },
    Group {
        name: "connections",
        topic: "which streets connect, including the move into the goal",
        literal_grids: &["[[1,3],[1,5]]", "[[1,3,2],[4,5,1],[6,1,1]]"],
        add_sampled_cases: add_connection_cases,
        tests_wrap_around: false,
    },
    Group {
        name: "loops",
        topic: "streets that form a loop",
        literal_grids: &["[[4,3],[6,5]]", "[[4,3,1],[6,5,1]]", "[[4,3,3],[6,5,2]]"],
        add_sampled_cases: add_loop_cases,
        tests_wrap_around: false,
    },
    Group {
        name: "edges",
        topic: "streets that lead off the grid, and grids that are wide, tall or one cell thin",
        literal_grids: &[
            "[[1,2]]",
            "[[3,1]]",
            // These detect a search that leaves the grid and re-enters it on the opposite side, in
            // the adjacent row, or through a negative index.
            "[[1,1],[2,2]]",
            "[[1,2,1]]",
            "[[2,1,1],[5,2,4],[1,1,2]]",
            "[[1,3,2],[3,6,1],[6,1,1]]",
            "[[1,1],[1,1]]",
            "[[2,4],[5,2]]",
            "[[5,4],[3,6],[6,1]]",
            "[[2,2],[5,4],[3,6],[6,1]]",
        ],
        add_sampled_cases: add_edge_cases,
        tests_wrap_around: true,
    },
    Group {
        name: SCALE_GROUP,
        topic: "long paths and large grids",
        literal_grids: &[],
        add_sampled_cases: add_scale_cases,
        tests_wrap_around: false,
    },
];

/// Two consecutive cases that detect a solution that does not clear its queue or stack between
/// calls. The first grid has two paths, so a search returns while cells of the other path are still
/// queued. In the second grid, those cells connect to the goal but the start does not, so the
/// leftover cells cause a wrong `true`.
const LEFTOVER_STATE_GRIDS: [&str; 2] = ["[[4,1,3],[2,1,2],[6,1,5]]", "[[5,1,3],[2,1,2],[6,1,5]]"];

/// The cases that start every generated set, in order.
pub(super) static FIXED_CASES: LazyLock<Vec<GroupedGrid>> = LazyLock::new(|| {
    let mut builder = SetBuilder::new(GridGenerator::new(GENERATOR_SEED));
    // Add all literal grids first, so that none is dropped as a duplicate of a sampled grid.
    for group in &GROUPS {
        builder.select_group(group.name, Vec::new());
        for grid in group.parse_literal_grids() {
            builder.add_grid(grid);
        }
    }
    for group in &GROUPS {
        builder.select_group(group.name, group.list_excluded_faults());
        (group.add_sampled_cases)(&mut builder);
        builder.balance_group();
    }
    let mut cases = builder.finish();
    cases.extend(LEFTOVER_STATE_GRIDS.map(|literal| GroupedGrid {
        group: START_GROUP,
        grid: parse_grid(literal),
    }));
    cases
});

/// Returns the index and the topic of the group called `name`, or `None` if a generated set has no
/// such group.
pub fn find_group_topic(name: &str) -> Option<(usize, &'static str)> {
    let index = GROUPS.iter().position(|group| group.name == name)?;
    Some((index, GROUPS[index].topic))
}

pub(super) fn list_group_names() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().map(|group| group.name)
}

#[cfg(any(test, feature = "grading"))]
pub(crate) fn list_literal_grids() -> impl Iterator<Item = Grid> {
    GROUPS.iter().flat_map(Group::parse_literal_grids)
}

impl Group {
    fn parse_literal_grids(&self) -> impl Iterator<Item = Grid> {
        self.literal_grids.iter().flat_map(|literal| {
            let grid = parse_grid(literal);
            [grid.transposed(), grid]
        })
    }

    fn list_excluded_faults(&self) -> Vec<Fault> {
        if self.tests_wrap_around {
            return Vec::new();
        }
        let faults = Fault::all().iter().copied();
        faults.filter(|fault| fault.wraps_around()).collect()
    }
}

/// Adds every grid of one cell, paths that are broken at the start, and starts with two exits.
fn add_start_cases(builder: &mut SetBuilder) {
    for street in Street::ALL {
        builder.add_grid(Grid::from_fn(1, 1, |_| street));
        for exit in [Right, Down] {
            if !street.opens(exit) {
                let path_break = PathBreak::new(street, None, Some(exit));
                path_break.add_case(builder, GridSize::new(3, 3));
            }
        }
    }

    // In these grids, the first walk fails after several moves, and the second reaches the goal.
    for is_transposed in [false, true] {
        for end in [WalkEnd::Edge, WalkEnd::Mismatch] {
            builder.add_sampled_grid(|generator| {
                let grid = generate_two_exit_path(generator);
                let first_walk = grid.walks().next()?;
                if first_walk.end != end || first_walk.move_count < 3 {
                    return None;
                }
                Some(transpose_if(is_transposed, grid))
            });
        }
    }
    for first_exit in [Right, Down] {
        let fault = FaultKind::MarksBeforeEntering { first_exit };
        builder.add_grid_that_detects(fault.into(), generate_two_exit_path);
    }

    // In these grids, both walks fail after at least two moves.
    for _ in 0..4 {
        builder.add_sampled_grid(|generator| {
            let grid = generator.generate_random(5, 5);
            let long_walk_count = grid.walks().filter(|walk| walk.move_count >= 2).count();
            (long_walk_count == 2 && !grid.has_path()).then_some(grid)
        });
    }
}

fn generate_two_exit_path(generator: &mut GridGenerator) -> Grid {
    let mut with_path = generator.generate_with_path(5, 5, PathPattern::Winding { percent: 40 });
    with_path.set_street(Position::START, Street::RightDown);
    with_path.grid()
}

/// Adds a broken path for every way in which two neighbours can fail to connect.
///
/// The ways in which neighbours do connect need no cases here. They all occur in the paths that
/// [`SetBuilder::balance_group`] adds later, which cover most cells.
fn add_connection_cases(builder: &mut SetBuilder) {
    const SIZES: [GridSize; 4] = [
        GridSize::new(6, 6),
        GridSize::new(5, 8),
        GridSize::new(8, 5),
        GridSize::new(7, 7),
    ];
    let mut mid_path_breaks = Vec::new();
    for street in Street::ALL {
        let exits = street.exits();
        let closed_sides = Direction::ALL
            .into_iter()
            .filter(|&side| !street.opens(side));
        for (closed_side, open_side) in closed_sides.zip(exits) {
            // Break a path where it enters `street` through the closed side. There is one case for
            // each preceding street that opens toward that side.
            let previous_streets = Street::ALL
                .into_iter()
                .filter(|previous| previous.opens(closed_side.opposite()));
            for (previous_street, exit) in previous_streets.zip(exits.into_iter().cycle()) {
                mid_path_breaks.push(PathBreak {
                    previous_street: Some(previous_street),
                    ..PathBreak::new(street, Some(closed_side), Some(exit))
                });
            }
            // Break a path where it leaves `street` through the closed side.
            mid_path_breaks.push(PathBreak::new(street, Some(open_side), Some(closed_side)));
            // Break a path where it enters the goal, which holds `street`, through the closed side.
            if matches!(closed_side, Left | Up) {
                let goal_break = PathBreak::new(street, Some(closed_side), None);
                goal_break.add_case(builder, GridSize::new(3, 3));
            }
        }
    }
    for (path_break, size) in mid_path_breaks.iter().zip(SIZES.into_iter().cycle()) {
        path_break.add_case(builder, size);
    }

    // A search that starts from the goal has two exits to try when the goal is street 5.
    for first_exit in [Right, Down] {
        let fault = Fault::from_goal(FaultKind::NeverBacktracks { first_exit });
        builder.add_grid_that_detects(fault, |generator| {
            let shortest = PathPattern::Winding { percent: 0 };
            generate_single_exit_path(generator, GridSize::new(3, 3), shortest).grid()
        });
    }
}

/// Describes a path that is broken by replacing the street of one cell.
struct PathBreak {
    replacement: Street,
    /// The sides through which the unbroken path enters and leaves the replaced cell.
    sides: PathSides,
    /// The street that must precede the replaced cell on the path, if that matters.
    previous_street: Option<Street>,
}

impl PathBreak {
    fn new(replacement: Street, entry: Option<Direction>, exit: Option<Direction>) -> Self {
        Self {
            replacement,
            sides: PathSides { entry, exit },
            previous_street: None,
        }
    }

    /// Adds a grid of the given `size` that has no path because of this break.
    fn add_case(&self, builder: &mut SetBuilder, size: GridSize) {
        builder.add_sampled_grid(|generator| {
            let mut with_path = generate_single_exit_path(generator, size, FULLY_WINDING);
            let unbroken = with_path.grid();
            let index = (0..with_path.path.len()).find(|&index| {
                let is_previous = |street| unbroken.street(with_path.path[index - 1]) == street;
                with_path.get_sides(index) == self.sides
                    && self.previous_street.is_none_or(is_previous)
            })?;
            with_path.set_street(with_path.path[index], self.replacement);
            Some(with_path.grid()).filter(|grid| !grid.has_path())
        });
    }
}

/// Adds loops through the start, and loops through the goal.
fn add_loop_cases(builder: &mut SetBuilder) {
    for size in [
        GridSize::new(4, 4),
        GridSize::new(5, 7),
        GridSize::new(7, 5),
    ] {
        builder.add_sampled_grid(|generator| Some(generate_ring(generator, size, Street::LeftUp)));
        builder.add_sampled_grid(|generator| {
            Some(generate_ring(generator, size, Street::LeftUp).reversed())
        });
    }
}

fn add_edge_cases(builder: &mut SetBuilder) {
    // Add grids of one row or one column in which the first, the last or a middle cell breaks the
    // path. There is one case for each street that can break it.
    for is_column in [false, true] {
        let mut add_broken_line = |length: usize, column: usize, street: Street| {
            builder.add_sampled_grid(|generator| {
                let size = GridSize::new(1, length);
                let mut with_path = generate_single_exit_path(generator, size, FULLY_WINDING);
                with_path.set_street(Position { row: 0, column }, street);
                Some(transpose_if(is_column, with_path.grid()))
            });
        };
        for street in Street::ALL {
            if !street.opens(Right) {
                add_broken_line(4, 0, street);
            }
            if !street.opens(Left) {
                add_broken_line(4, 3, street);
            }
            if street != Street::LeftRight {
                add_broken_line(7, usize::from(street.number()) - 1, street);
            }
        }
    }
    for (direction, size) in [(Right, GridSize::new(3, 7)), (Down, GridSize::new(7, 3))] {
        let fault = FaultKind::WrongUnionFindStride(direction);
        builder.add_grid_that_detects(fault.into(), |generator| {
            generate_winding_case(generator, size, false)
        });
    }
}

/// Adds two grids for each size and path pattern: one with a complete path, and one with a broken
/// path.
fn add_scale_cases(builder: &mut SetBuilder) {
    const MAX: usize = PUZZLE_MAX_SIDE;
    // The position of the break, as a percentage of the path's length.
    const EARLY: RangeInclusive<usize> = 1..=3;
    const MIDWAY: RangeInclusive<usize> = 45..=55;
    const LATE: RangeInclusive<usize> = 99..=100;

    for (row_count, column_count, pattern, break_range) in [
        (1, MAX, PathPattern::RowSweep, LATE),
        (MAX, 1, PathPattern::RowSweep, MIDWAY),
        (17, 18, PathPattern::RowSweep, LATE),
        (40, 41, PathPattern::ColumnSweep, MIDWAY),
        (3, MAX, FULLY_WINDING, MIDWAY),
        (MAX, 3, FULLY_WINDING, LATE),
        (120, 130, FULLY_WINDING, EARLY),
        (MAX, MAX, PathPattern::Winding { percent: 0 }, MIDWAY),
        (MAX - 1, MAX, PathPattern::RowSweep, LATE),
        (MAX, MAX, PathPattern::ColumnSweep, EARLY),
        (MAX, MAX, FULLY_WINDING, MIDWAY),
    ] {
        let size = GridSize::new(row_count, column_count);
        builder.add_sampled_grid(|generator| {
            Some(generate_single_exit_path(generator, size, pattern).grid())
        });
        builder.add_sampled_grid(|generator| {
            let with_path = generate_single_exit_path(generator, size, pattern);
            Some(generator.break_path(with_path, break_range.clone()))
        });
    }
    for corner in [Street::LeftUp, Street::LeftDown] {
        builder.add_sampled_grid(|generator| {
            Some(generate_ring(generator, GridSize::new(MAX, MAX), corner).transposed())
        });
    }
}

/// Generates a grid in which the two walks from the start follow opposite sides of a rectangle.
/// They meet at the cell above and to the left of the goal, which holds the street `corner`.
///
/// If `corner` is street 5, the rectangle is a closed loop. If it is street 3, the path continues
/// to the goal.
fn generate_ring(generator: &mut GridGenerator, size: GridSize, corner: Street) -> Grid {
    let bottom = size.row_count - 2;
    let right = size.column_count - 2;
    let choose_street = |Position { row, column }| match (row, column) {
        (0, 0) => Street::RightDown,
        cell if cell == (bottom, right) => corner,
        cell if cell == (0, right) => Street::LeftDown,
        cell if cell == (bottom, 0) || cell == (bottom + 1, right) => Street::RightUp,
        cell if cell == (bottom + 1, right + 1) => Street::LeftRight,
        _ if row < bottom && (column == 0 || column == right) => Street::UpDown,
        _ if column < right && (row == 0 || row == bottom) => Street::LeftRight,
        _ => generator.choose_street(|_| true),
    };
    Grid::from_fn(size.row_count, size.column_count, choose_street)
}

fn parse_grid(literal: &str) -> Grid {
    literal.parse().expect("the literal is a valid grid")
}

fn transpose_if(condition: bool, grid: Grid) -> Grid {
    if condition { grid.transposed() } else { grid }
}
