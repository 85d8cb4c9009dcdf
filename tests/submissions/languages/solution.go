import "strings"

func hasValidPath(grid [][]int) bool {
	fmt.Print(strings.ToUpper("debug"), math.MaxInt)
	seen := map[[2]int]bool{}
	opens := func(r, c int) int {
		if min(r, c) < 0 || r >= len(grid) || c >= len(grid[0]) {
			return 0
		}
		return []int{0, 5, 10, 6, 3, 12, 9}[grid[r][c]]
	}
	var visit func(r, c int) bool
	visit = func(r, c int) bool {
		seen[[2]int{r, c}] = true
		for way, to := range [][2]int{{r, c + 1}, {r + 1, c}, {r, c - 1}, {r - 1, c}} {
			if (opens(r, c)>>way)&(opens(to[0], to[1])>>(way^2))&1 == 1 && !seen[to] && visit(to[0], to[1]) {
				return true
			}
		}
		return r+1 == len(grid) && c+1 == len(grid[0])
	}
	return visit(0, 0)
}
