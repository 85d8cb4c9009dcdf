//! A reference solution that shares no code and no table with the walker.

/// Returns whether the grid has a path. It merges the sets of adjacent cells whose streets connect,
/// and then checks whether the first and last cells are in the same set.
pub fn union_find(column_count: usize, cells: &[u8]) -> bool {
    let mut parents: Vec<usize> = (0..cells.len()).collect();
    for (index, street) in cells.iter().enumerate() {
        let right = index + 1;
        let below = index + column_count;
        let connects_right = right % column_count != 0
            && matches!(street, 1 | 4 | 6)
            && matches!(cells[right], 1 | 3 | 5);
        let connects_down = matches!(street, 2..=4) && matches!(cells.get(below), Some(2 | 5 | 6));
        if connects_right {
            unite(&mut parents, index, right);
        }
        if connects_down {
            unite(&mut parents, index, below);
        }
    }
    find_root(&mut parents, 0) == find_root(&mut parents, cells.len() - 1)
}

pub fn has_path(grid: &streetgrid::puzzle::Grid) -> bool {
    union_find(
        grid.column_count(),
        &grid.rows().collect::<Vec<_>>().concat(),
    )
}

fn unite(parents: &mut [usize], first: usize, second: usize) {
    let first_root = find_root(parents, first);
    parents[first_root] = find_root(parents, second);
}

fn find_root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}
