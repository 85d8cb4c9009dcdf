class Solution:
    def hasValidPath(self, grid: List[List[int]]) -> bool:
        L, R, U, D = (0, -1), (0, 1), (-1, 0), (1, 0)
        turns = {1: {L: L, R: R}, 2: {U: U, D: D}, 3: {R: D, U: L},
                 4: {L: D, U: R}, 5: {R: U, D: L}, 6: {L: U, D: R}}
        m, n = len(grid), len(grid[0])
        r, c, heading = 0, 0, {1: R, 2: D, 3: D, 4: D, 5: U, 6: R}[grid[0][0]]
        while (r, c) != (m - 1, n - 1):
            r, c = r + heading[0], c + heading[1]
            if not (0 <= r < m and 0 <= c < n) or r == c == 0 or heading not in turns[grid[r][c]]:
                return False
            heading = turns[grid[r][c]][heading]
        return True
