class Solution {
    Set<Pair<Integer, Integer>> seen = new HashSet<>();
    int opens(int[][] grid, int r, int c) {
        return r >= 0 && c >= 0 && r < grid.length && c < grid[0].length ? new int[] {0, 5, 10, 6, 3, 12, 9}[grid[r][c]] : 0;
    }
    boolean visit(int[][] grid, int r, int c) {
        if (r + 1 == grid.length && c + 1 == grid[0].length) return true;
        if (!seen.add(new Pair<>(r, c))) return false;
        for (int way = 0; way < 4; way++) {
            int y = r + (way % 2) * (2 - way), x = c + (1 - way % 2) * (1 - way);
            if ((opens(grid, r, c) >> way & opens(grid, y, x) >> (way ^ 2) & 1) == 1 && visit(grid, y, x)) return true;
        }
        return false;
    }
    public boolean hasValidPath(int[][] grid) {
        System.out.print("debug");
        return visit(grid, 0, 0);
    }
}
