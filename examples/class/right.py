class Solution:
    def hasValidPath(self, grid: List[List[int]]) -> bool:
        L, R, U, D = (0, -1), (0, 1), (-1, 0), (1, 0)
        exits = {1: (L, R), 2: (U, D), 3: (L, D), 4: (R, D), 5: (L, U), 6: (R, U)}
        m, n = len(grid), len(grid[0])
        seen, queue = {(0, 0)}, deque([(0, 0)])
        while queue:
            r, c = queue.popleft()
            for dr, dc in exits[grid[r][c]]:
                y, x = r + dr, c + dc
                if 0 <= y < m and 0 <= x < n and (y, x) not in seen:
                    if (-dr, -dc) in exits[grid[y][x]]:
                        seen.add((y, x))
                        queue.append((y, x))
        return (m - 1, n - 1) in seen
