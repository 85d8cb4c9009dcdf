//! A grid with the derived data that fault models share.

use std::cell::OnceCell;

use crate::puzzle::{Grid, Position, Walk, WalkEnd};

/// A grid and its correct walk, computed once for all faults.
pub struct AnalyzedGrid<'a> {
    pub(super) grid: &'a Grid,
    pub(super) has_path: bool,
    /// The walk that reaches the goal or, if none does, the longest walk. `None` for a grid of one
    /// cell.
    main_walk: Option<Walk>,
    /// The cached result of [`Self::get_path`].
    path: OnceCell<Vec<Position>>,
    /// The grid rotated by 180 degrees, computed on first use.
    reversed_grid: OnceCell<Grid>,
}

impl<'a> AnalyzedGrid<'a> {
    /// Analyzes `grid` by following its walks from the start.
    pub fn new(grid: &'a Grid) -> Self {
        let main_walk = grid.walks().max_by_key(Walk::sort_key);
        Self {
            grid,
            has_path: grid.has_path_from_walks(main_walk.into_iter()),
            main_walk,
            path: OnceCell::new(),
            reversed_grid: OnceCell::new(),
        }
    }

    /// Returns the number of moves in the main walk.
    pub(super) fn move_count(&self) -> usize {
        self.main_walk.map_or(0, |walk| walk.move_count)
    }

    /// Returns whether the main walk returns to the start.
    pub(super) fn has_loop(&self) -> bool {
        self.main_walk.is_some_and(|walk| walk.end == WalkEnd::Loop)
    }

    /// Returns the cells from the start to the goal, or an empty slice if there is no path.
    pub(super) fn get_path(&self) -> &[Position] {
        self.path.get_or_init(|| {
            let mut walks = self.grid.traced_walks();
            match walks.find(|(walk, _)| walk.end == WalkEnd::Goal) {
                Some((_, moves)) => self.grid.follow_moves(&moves).collect(),
                None => Vec::new(),
            }
        })
    }

    /// Analyzes the grid rotated by 180 degrees, which models a search from the goal.
    pub(super) fn analyze_reversed(&self) -> AnalyzedGrid<'_> {
        AnalyzedGrid::new(self.reversed_grid.get_or_init(|| self.grid.reversed()))
    }
}
