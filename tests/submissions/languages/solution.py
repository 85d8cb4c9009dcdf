class Solution:
    def hasValidPath(self, grid: List[List[int]]) -> bool:
        print("debug", end="")
        m, n, seen = len(grid), len(grid[0]), defaultdict(lambda: inf)
        opens = lambda r, c: [0, 5, 10, 6, 3, 12, 9][grid[r][c]] if 0 <= r < m and 0 <= c < n else 0

        def visit(r, c):
            if (r, c) == (m - 1, n - 1):
                return True
            seen[r, c] = 0
            for way, (y, x) in enumerate([(r, c + 1), (r + 1, c), (r, c - 1), (r - 1, c)]):
                if opens(r, c) >> way & 1 and opens(y, x) >> (way ^ 2) & 1 and seen[y, x] and visit(y, x):
                    return True

        return visit(0, 0)
