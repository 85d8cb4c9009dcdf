//! Builds a lookup table that reduces each step of a walk to one load and two additions.
//!
//! The *offset* of a move is its change in the cell index: +1 to the right, and +stride downward.
//! Two adjacent cells are *connected* if their streets open toward each other. A cell's table entry
//! is the sum of the offsets to the cells to which it is connected. This example shows the first
//! two rows of a grid and their entries. The stride is 4, because a sentinel follows each row:
//!
//! ```text
//! ─ ┐ │      +1  +3   0   0
//! ─ └ ─       0  -3  -1   0
//! ```
//!
//! A walk computes its next offset by adding the cell's entry to the offset by which it entered the
//! cell. That works because one term of the entry, the offset back to the previous cell, cancels
//! the entering offset. A walk that enters `┐` with +1 leaves it with +1 + 3 = +4, and then leaves
//! `└` with +4 - 3 = +1. At a dead end the result is zero.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x16, i8x32, u8x32};

use crate::puzzle::{Direction, Grid, Street};

/// An entry of the table.
pub(super) type OffsetSum = i16;

/// The number of entries that are computed at once. A table is padded to a multiple of this.
pub(super) const VECTOR_LENGTH: usize = 32;
/// The largest supported stride. The largest entry, `stride + 1`, must fit in [`OffsetSum`].
pub(super) const MAX_STRIDE: usize = OffsetSum::MAX as usize - 1;

/// `IS_OPEN[side][street_number]` is 1 if the street opens on that side, and otherwise 0. Street
/// number zero stands for a cell outside the grid.
pub(super) const IS_OPEN: [[i8; 16]; 4] = {
    let mut table = [[0; 16]; 4];
    let mut index = 0;
    while index < Direction::ALL.len() * Street::ALL.len() {
        let side = Direction::ALL[index / Street::ALL.len()];
        let street = Street::ALL[index % Street::ALL.len()];
        table[side as usize][street as usize] = street.opens(side) as i8;
        index += 1;
    }
    table
};

/// Writes an entry to `table` for each cell of `grid`, using `padded_cells` as a temporary buffer.
///
/// The goal is treated as connected to no cell, so a walk stops next to it.
#[inline]
pub(super) fn build_table(grid: &Grid, padded_cells: &mut Vec<u8>, table: &mut [OffsetSum]) {
    let stride = grid.stride();
    let entry_count = grid.cells.len().next_multiple_of(VECTOR_LENGTH);
    // Copy the cells between a row of zeros above and another below, and replace the goal with
    // zero. Street number zero opens on no side.
    padded_cells.clear();
    padded_cells.reserve(entry_count + 2 * stride);
    padded_cells.resize(stride, 0);
    padded_cells.extend_from_slice(&grid.cells[..grid.goal_index()]);
    padded_cells.resize(entry_count + 2 * stride, 0);
    dispatch!(Level::new(), simd => {
        compute_entries(simd, padded_cells, stride, &mut table[..entry_count]);
    });
}

/// Fills `table` from `padded_cells`, computing [`VECTOR_LENGTH`] entries at a time.
#[inline(always)]
fn compute_entries<S: Simd>(simd: S, padded_cells: &[u8], stride: usize, table: &mut [OffsetSum]) {
    let get_shifted_vectors = |offset: isize| {
        let shifted_cells = &padded_cells[stride.wrapping_add_signed(offset)..];
        &shifted_cells.as_chunks::<VECTOR_LENGTH>().0[..table.len() / VECTOR_LENGTH]
    };
    let cells = get_shifted_vectors(0);
    let [right_cells, lower_cells, left_cells, upper_cells] =
        Direction::ALL.map(|side| get_shifted_vectors(side.to_offset(stride)));

    let entry_vectors = table.as_chunks_mut::<VECTOR_LENGTH>().0;
    for (index, entries) in entry_vectors.iter_mut().enumerate() {
        let right = is_connected(simd, &cells[index], &right_cells[index], Direction::Right);
        let down = is_connected(simd, &cells[index], &lower_cells[index], Direction::Down);
        let left = is_connected(simd, &cells[index], &left_cells[index], Direction::Left);
        let up = is_connected(simd, &cells[index], &upper_cells[index], Direction::Up);
        // Widening to 16 bits splits each vector into two halves.
        let (horizontal_low, horizontal_high) = (right - left).widen();
        let (vertical_low, vertical_high) = (down - up).widen();
        let low = horizontal_low + vertical_low * stride as OffsetSum;
        let high = horizontal_high + vertical_high * stride as OffsetSum;
        low.combine(high).store_array(entries);
    }
}

/// Returns 1 for each cell that is connected to its neighbour toward `side`, and otherwise 0.
#[inline(always)]
fn is_connected<S: Simd>(
    simd: S,
    cells: &[u8; VECTOR_LENGTH],
    neighbours: &[u8; VECTOR_LENGTH],
    side: Direction,
) -> i8x32<S> {
    is_open(simd, cells, side) & is_open(simd, neighbours, side.opposite())
}

/// Looks up each street in [`IS_OPEN`] with a byte shuffle.
#[inline(always)]
fn is_open<S: Simd>(simd: S, streets: &[u8; VECTOR_LENGTH], side: Direction) -> i8x32<S> {
    let lookup_table = i8x32::block_splat(i8x16::load_array(simd, IS_OPEN[side as usize]));
    lookup_table.swizzle_dyn_within_blocks(u8x32::load_array_ref(simd, streets))
}
