impl Solution {
    pub fn has_valid_path(grid: Vec<Vec<i32>>) -> bool {
        print!("debug");
        Self::visit(&grid, 0, 0, &mut HashSet::new())
    }
    fn visit(grid: &[Vec<i32>], r: usize, c: usize, seen: &mut HashSet<(usize, usize)>) -> bool {
        let open = |r: usize, c: usize| grid.get(r).and_then(|row| row.get(c)).map_or(0, |&s| [0, 5, 10, 6, 3, 12, 9][s as usize]);
        (r, c) == (grid.len() - 1, grid[0].len() - 1) || seen.insert((r, c)) && (0..4).any(|way| {
            let (y, x) = [(r, c + 1), (r + 1, c), (r, c - 1), (r - 1, c)][way];
            open(r, c) >> way & 1 == 1 && open(y, x) >> (way ^ 2) & 1 == 1 && Self::visit(grid, y, x, seen)
        })
    }
}
