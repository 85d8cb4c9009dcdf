//! Walks several grids in lockstep.
//!
//! Each step of a walk must wait for the memory load of the previous step, so one winding walk
//! leaves the processor mostly idle. Interleaving independent walks overlaps their loads. Each
//! concurrent walk runs in a *lane*. One array, the *arena*, has a *slot* for each lane, which
//! holds the [`offset_table`] of that lane's grid:
//!
//! ```text
//! | +2 -2 | slot of lane 0 ... | slot of lane 1 ... | ...
//!   ^^^^^   two cells that lead to each other; an idle lane alternates between them
//! ```

use std::cell::Cell;

use super::offset_table::{self, IS_OPEN, OffsetSum};
use crate::puzzle::{Direction, Grid};

/// The number of lanes. The state of this many lanes fits in the general-purpose registers.
const LANE_COUNT: usize = 6;
/// The number of table entries in a slot. With larger slots, the tables of all lanes would not fit
/// in the CPU cache together.
const SLOT_LENGTH: usize = 256 << 10;
/// The number of unused entries before each slot. This padding makes the slots start in different
/// CPU cache sets.
const SLOT_PADDING: usize = 11 * offset_table::VECTOR_LENGTH;
const ARENA_LENGTH: usize = LANE_COUNT * (SLOT_PADDING + SLOT_LENGTH);

/// The approximate number of cells that a batch of large grids needs to occupy every lane.
pub const CELLS_TO_FILL_LANES: usize = LANE_COUNT * SLOT_LENGTH;

thread_local! {
    /// The arena of this thread's previous batch, which the next batch reuses.
    static CACHED_ARENA: Cell<Option<Box<LaneArena>>> = const { Cell::new(None) };
}

/// The lanes and their offset tables.
pub(super) struct LaneArena {
    tables: Box<[OffsetSum; ARENA_LENGTH]>,
    /// A reusable buffer for [`offset_table::build_table`].
    padded_cells: Vec<u8>,
    lanes: [Lane; LANE_COUNT],
    contexts: [LaneContext; LANE_COUNT],
    /// Bit `i` is set if lane `i` is walking a grid.
    active_mask: u8,
}

/// The state of a walk that changes at every step.
#[derive(Clone, Copy)]
struct Lane {
    /// The index of the current cell in `tables`.
    cell_index: usize,
    /// The change in `cell_index` at the last move.
    offset: isize,
}

/// The state of a lane that has no grid. It alternates between the first two entries of the arena
/// without stopping, so the step loop needs no branch to skip idle lanes.
///
/// The lane starts at index 0 with offset -1. The entry +2 there changes the offset to +1, and the
/// entry -2 at index 1 changes it back to -1.
const IDLE_LANE: Lane = Lane {
    cell_index: 0,
    offset: -1,
};

/// The state of a walk that is needed only when it stops.
#[derive(Clone, Copy, Default)]
struct LaneContext {
    /// The index in `answers` that receives this grid's result.
    answer_index: usize,
    /// The arena indices of the goal's neighbours that connect to it. The table treats the goal as
    /// disconnected, so a walk that would reach the goal stops at one of these indices.
    goal_neighbours: [usize; 2],
    /// The arena index of the start, if its second exit has not been tried yet.
    retry_index: Option<usize>,
}

impl LaneArena {
    /// Takes this thread's cached arena, or allocates one.
    #[cold]
    pub fn acquire() -> Box<Self> {
        CACHED_ARENA.take().unwrap_or_else(|| {
            let mut tables: Box<[OffsetSum; _]> = vec![0; ARENA_LENGTH]
                .try_into()
                .expect("the vector has ARENA_LENGTH elements");
            // Idle lanes alternate between these two entries; see `IDLE_LANE`.
            tables[0] = 2;
            tables[1] = -2;
            Box::new(Self {
                tables,
                padded_cells: Vec::new(),
                lanes: [IDLE_LANE; LANE_COUNT],
                contexts: Default::default(),
                active_mask: 0,
            })
        })
    }

    /// Returns whether the offset table of `grid` fits in a slot.
    #[inline]
    pub fn can_hold(grid: &Grid) -> bool {
        grid.stride() <= offset_table::MAX_STRIDE && grid.cells.len() <= SLOT_LENGTH
    }

    /// Starts to walk `grid` in an idle lane. If all lanes are active, it first steps them until
    /// one becomes idle.
    ///
    /// The last element of `answers` must be the placeholder for the result of `grid`.
    #[inline]
    pub fn start_walk(&mut self, grid: &Grid, answers: &mut [bool]) {
        while self.active_mask.trailing_ones() as usize == LANE_COUNT {
            self.run_until_lane_stops(answers);
        }
        let lane_index = self.active_mask.trailing_ones() as usize;
        let start_index = SLOT_PADDING + lane_index * (SLOT_PADDING + SLOT_LENGTH);
        let slot = &mut self.tables[start_index..];
        offset_table::build_table(grid, &mut self.padded_cells, slot);

        // This is the branchless form of `Grid::walk_each_exit`. If the start connects both right
        // and down, its entry `right + down` is reduced to `down`. The initial offset `right -
        // down` then sends the first walk to the right. If that walk loops, it re-enters the start
        // with the offset `-down`, and the entry cancels that offset and stops the walk.
        let right = 1;
        let down = grid.stride() as isize;
        let has_two_exits = isize::from(self.tables[start_index]) == right + down;
        self.tables[start_index] -= OffsetSum::from(has_two_exits);
        self.lanes[lane_index] = Lane {
            cell_index: start_index,
            offset: isize::from(has_two_exits) * (right - down),
        };
        self.contexts[lane_index] = LaneContext {
            answer_index: answers.len() - 1,
            goal_neighbours: find_goal_neighbours(grid, start_index),
            retry_index: has_two_exits.then_some(start_index),
        };
        self.active_mask |= 1 << lane_index;
    }

    /// Runs every active lane to its end, and caches the arena for this thread.
    pub fn finish_walks(mut self: Box<Self>, answers: &mut [bool]) {
        while self.active_mask != 0 {
            self.run_until_lane_stops(answers);
        }
        CACHED_ARENA.set(Some(self));
    }

    /// Steps all lanes until one stops. That lane then records its answer, and either restarts
    /// through the second exit or becomes idle.
    fn run_until_lane_stops(&mut self, answers: &mut [bool]) {
        let tables = &*self.tables;
        // A local copy lets the compiler keep the lanes in registers.
        let mut lanes = self.lanes;
        let stopped_index = 'walk: loop {
            for (lane_index, lane) in lanes.iter_mut().enumerate() {
                lane.offset += isize::from(tables[lane.cell_index]);
                if lane.offset == 0 {
                    break 'walk lane_index;
                }
                lane.cell_index = lane.cell_index.wrapping_add_signed(lane.offset);
            }
        };
        self.lanes = lanes;

        let lane = &mut self.lanes[stopped_index];
        let context = &mut self.contexts[stopped_index];
        let has_path = (lane.cell_index == context.goal_neighbours[0])
            | (lane.cell_index == context.goal_neighbours[1]);
        answers[context.answer_index] = has_path;
        match context.retry_index.take() {
            // Try the second exit. A stopped lane has offset zero and the start's entry is `down`,
            // so the next step moves down.
            Some(start_index) if !has_path && lane.cell_index != start_index => {
                lane.cell_index = start_index;
            }
            _ => {
                *lane = IDLE_LANE;
                self.active_mask ^= 1 << stopped_index;
            }
        }
    }
}

/// Returns the arena indices of the goal's left and upper neighbours, given that the table of
/// `grid` begins at `start_index`.
///
/// The index is zero for a neighbour that does not connect to the goal. No walk stops at index
/// zero.
#[inline]
fn find_goal_neighbours(grid: &Grid, start_index: usize) -> [usize; 2] {
    let is_open = |cell_index: usize, side: Direction| {
        // `% 8` does not change a street number, but it lets the compiler remove the bounds check.
        let street = grid.cells.get(cell_index).map_or(0, |street| street % 8);
        IS_OPEN[side as usize][usize::from(street)]
    };
    let goal_index = grid.goal_index();
    [Direction::Left, Direction::Up].map(|side| {
        let neighbour_index = goal_index.wrapping_add_signed(side.to_offset(grid.stride()));
        let is_connected = is_open(goal_index, side) & is_open(neighbour_index, side.opposite());
        // Multiplying by 0 or 1 avoids an unpredictable branch on `is_connected`.
        start_index.wrapping_add(neighbour_index) * is_connected as usize
    })
}
