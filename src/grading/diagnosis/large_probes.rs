//! Finds the size at which a solution starts to fail, by bisection over public grids.

use super::oracle::{MAX_SMALL_SIDE, Prober};
use super::small_probes::replace_streets;
use crate::grading::marking::Outcome;
use crate::grading::sets::grid_generator::{GridGenerator, PathPattern};
use crate::puzzle::{Grid, PUZZLE_MAX_SIDE, Street};

/// A sequence of similar grids, with one grid for each side length.
#[derive(Clone, Copy)]
enum GridFamily {
    OneRow,
    OneColumn,
    /// A square grid with a shortest path.
    ShortPath,
    /// A square grid with a path through every cell.
    LongPath(PathPattern),
    /// A square grid in which a walk covers every cell but cannot enter the goal.
    LongDeadEnd,
}

/// The families in probing order. Those with short paths come first, because probing ends at the
/// first timeout.
const FAMILIES: [GridFamily; 6] = [
    GridFamily::OneRow,
    GridFamily::OneColumn,
    GridFamily::ShortPath,
    GridFamily::LongPath(PathPattern::RowSweep),
    GridFamily::LongDeadEnd,
    GridFamily::LongPath(PathPattern::ColumnSweep),
];

impl GridFamily {
    fn build_grid(self, side: usize) -> Grid {
        let generate = |row_count, column_count, pattern| {
            GridGenerator::new(0)
                .generate_with_path(row_count, column_count, pattern)
                .grid()
        };
        let shortest_path = PathPattern::Winding { percent: 0 };
        match self {
            Self::OneRow => generate(1, side, shortest_path),
            Self::OneColumn => generate(side, 1, shortest_path),
            Self::ShortPath => generate(side, side, shortest_path),
            Self::LongPath(pattern) => generate(side, side, pattern),
            Self::LongDeadEnd => {
                let grid = generate(side, side, PathPattern::RowSweep);
                replace_streets(&grid, &[(grid.goal(), Street::RightDown)])
            }
        }
    }
}

/// Bisects each grid family, and records the outcomes in `prober`.
pub fn run_large_probes(prober: &mut Prober<'_>) {
    prober.oracle.begin_stage();
    for family in FAMILIES {
        if bisect_family(prober, family).is_none() {
            return;
        }
    }
}

/// Probes the largest grid of `family`. If the solution fails it, searches for the smallest side
/// length that fails. Returns `None` if probing must end, because the stage reached its time limit
/// or the solution exceeded its time or memory limit.
fn bisect_family(prober: &mut Prober<'_>, family: GridFamily) -> Option<()> {
    // A timeout or an out-of-memory failure ends the bisection, because the outcome near such a
    // limit varies between runs.
    let mut passes_at_side = |side| match prober.probe(&family.build_grid(side))? {
        Outcome::Timeout | Outcome::OutOfMemory => None,
        outcome => Some(outcome == Outcome::Passed),
    };
    if passes_at_side(PUZZLE_MAX_SIDE)? {
        return Some(());
    }
    let mut passing_side = MAX_SMALL_SIDE;
    let mut failing_side = PUZZLE_MAX_SIDE;
    while failing_side - passing_side > 1 {
        let side = passing_side.midpoint(failing_side);
        if passes_at_side(side)? {
            passing_side = side;
        } else {
            failing_side = side;
        }
    }
    Some(())
}
