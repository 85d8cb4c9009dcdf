class Solution {
    bool seen[300][300];
    int opens(vector<vector<int>>& grid, unsigned r, unsigned c) {
        return r < grid.size() && c < grid[0].size() ? array{0, 5, 10, 6, 3, 12, 9}[grid[r][c]] : 0;
    }
    bool visit(vector<vector<int>>& grid, int r, int c) {
        if (r + 1 == grid.size() && c + 1 == grid[0].size()) return true;
        seen[r][c] = true;
        for (int way = 0; way < 4; way++) {
            int y = r + (way == 1) - (way == 3), x = c + (way == 0) - (way == 2);
            if (opens(grid, r, c) >> way & 1 && opens(grid, y, x) >> (way ^ 2) & 1 && !seen[y][x] && visit(grid, y, x)) return true;
        }
        return false;
    }
public:
    bool hasValidPath(vector<vector<int>>& grid) {
        ios::sync_with_stdio(false);
        cout << "debug";
        return visit(grid, 0, 0);
    }
};
int main() { return 1; }
