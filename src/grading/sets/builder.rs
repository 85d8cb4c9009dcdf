//! Collects distinct grids into groups, and balances each group so that half of its grids of each
//! size have a path.

use std::collections::{BTreeMap, HashSet};
use std::iter::repeat_n;

use super::grid_generator::{GridGenerator, GridWithPath, PathPattern};
use crate::grading::faults::{AnalyzedGrid, Fault};
use crate::puzzle::{Grid, Position, Street};

/// A random path that covers as many cells as possible.
pub(super) const FULLY_WINDING: PathPattern = PathPattern::Winding { percent: 100 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GridSize {
    pub row_count: usize,
    pub column_count: usize,
}

impl GridSize {
    pub const fn new(row_count: usize, column_count: usize) -> Self {
        Self {
            row_count,
            column_count,
        }
    }
}

/// A grid and the name of the group in which it is scored.
#[derive(Clone)]
pub(super) struct GroupedGrid {
    pub group: &'static str,
    pub grid: Grid,
}

/// The size and answer of a case that a group needs in order to be balanced.
#[derive(Clone, Copy)]
pub(crate) struct BalancingCase {
    pub size: GridSize,
    pub has_path: bool,
}

/// Accumulates the fixed cases of a generated set, one group at a time.
pub(super) struct SetBuilder {
    generator: GridGenerator,
    /// The group to which grids are added.
    group: &'static str,
    /// A sampled grid is discarded if it detects any of these faults.
    excluded_faults: Vec<Fault>,
    cases: Vec<GroupedGrid>,
    seen_grids: HashSet<Grid>,
}

impl SetBuilder {
    pub fn new(generator: GridGenerator) -> Self {
        Self {
            generator,
            group: "",
            excluded_faults: Vec::new(),
            cases: Vec::new(),
            seen_grids: HashSet::new(),
        }
    }

    /// Selects the group to which later grids are added. Sampled grids that detect any of
    /// `excluded_faults` will be discarded.
    pub fn select_group(&mut self, group: &'static str, excluded_faults: Vec<Fault>) {
        self.group = group;
        self.excluded_faults = excluded_faults;
    }

    /// Adds `grid` unless the set already contains it. Returns whether it was added.
    pub fn add_grid(&mut self, grid: Grid) -> bool {
        let is_new = self.seen_grids.insert(grid.clone());
        if is_new {
            let group = self.group;
            self.cases.push(GroupedGrid { group, grid });
        }
        is_new
    }

    /// Calls `sample` until it returns a new grid that detects no excluded fault, and adds that grid.
    pub fn add_sampled_grid(&mut self, mut sample: impl FnMut(&mut GridGenerator) -> Option<Grid>) {
        loop {
            if let Some(grid) = sample(&mut self.generator)
                && !self.detects_excluded_fault(&grid)
                && self.add_grid(grid)
            {
                return;
            }
        }
    }

    /// Calls `sample` until it returns a grid that detects `fault`, and adds that grid.
    pub fn add_grid_that_detects(
        &mut self,
        fault: Fault,
        mut sample: impl FnMut(&mut GridGenerator) -> Grid,
    ) {
        self.add_sampled_grid(|generator| {
            let grid = sample(generator);
            fault
                .is_detected_by(&AnalyzedGrid::new(&grid))
                .then_some(grid)
        });
    }

    /// Adds cases until half of the selected group's grids of each size have a path.
    pub fn balance_group(&mut self) {
        let group_cases = self.cases.iter().filter(|case| case.group == self.group);
        for case in list_balancing_cases(group_cases.map(|case| &case.grid)) {
            self.add_sampled_grid(|generator| {
                Some(generate_winding_case(generator, case.size, case.has_path))
            });
        }
    }

    /// Returns the cases in a shuffled order.
    pub fn finish(mut self) -> Vec<GroupedGrid> {
        self.generator.shuffle(&mut self.cases);
        self.cases
    }

    fn detects_excluded_fault(&self, grid: &Grid) -> bool {
        let analyzed = AnalyzedGrid::new(grid);
        self.excluded_faults
            .iter()
            .any(|fault| fault.is_detected_by(&analyzed))
    }
}

/// Lists the cases to add to `grids` so that half of the grids of each size have a path.
///
/// Grids of one cell are ignored, because they always have a path.
pub(crate) fn list_balancing_cases<'a>(
    grids: impl Iterator<Item = &'a Grid>,
) -> Vec<BalancingCase> {
    // The surplus is the number of grids with a path minus the number without one.
    let mut path_surplus_by_size: BTreeMap<GridSize, isize> = BTreeMap::new();
    for grid in grids.filter(|grid| grid.cell_count() > 1) {
        let size = GridSize::new(grid.row_count(), grid.column_count());
        *path_surplus_by_size.entry(size).or_default() += if grid.has_path() { 1 } else { -1 };
    }
    let mut cases = Vec::new();
    for (size, path_surplus) in path_surplus_by_size {
        let case = BalancingCase {
            size,
            has_path: path_surplus < 0,
        };
        cases.extend(repeat_n(case, path_surplus.unsigned_abs()));
    }
    cases
}

/// Generates a grid with a winding path. If `has_path` is false, the path is broken at a random
/// cell.
pub(crate) fn generate_winding_case(
    generator: &mut GridGenerator,
    size: GridSize,
    has_path: bool,
) -> Grid {
    let pattern = PathPattern::Winding {
        percent: generator.random_in_range(40, 100),
    };
    let with_path = generate_single_exit_path(generator, size, pattern);
    if has_path {
        with_path.grid()
    } else {
        generator.break_path(with_path, 0..=100)
    }
}

/// Generates a path whose start has only one exit into the grid. Its first street is therefore
/// never street 4, which opens both right and down.
///
/// A second exit could mask the bug that the case targets. It would also make a solution that tries
/// only one exit fail every group.
pub(super) fn generate_single_exit_path(
    generator: &mut GridGenerator,
    size: GridSize,
    pattern: PathPattern,
) -> GridWithPath {
    let mut with_path = generator.generate_with_path(size.row_count, size.column_count, pattern);
    let exit = with_path.get_sides(0).exit;
    let exit = exit.expect("the grid has more than one cell");
    let street =
        generator.choose_street(|street| street.opens(exit) && street != Street::RightDown);
    with_path.set_street(Position::START, street);
    with_path
}
