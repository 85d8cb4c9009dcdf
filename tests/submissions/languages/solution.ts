function hasValidPath(grid: number[][]): boolean {
    console.log("debug");
    const seen = new Set<number>(), opens = (r: number, c: number) => [0, 5, 10, 6, 3, 12, 9][grid[r]?.[c] ?? 0];
    const visit = (r: number, c: number): boolean => r + 1 == grid.length && c + 1 == grid[0].length ||
        !seen.has(r * 300 + c) && seen.add(r * 300 + c) && [[r, c + 1], [r + 1, c], [r, c - 1], [r - 1, c]]
            .some(([y, x], way) => opens(r, c) >> way & opens(y, x) >> (way ^ 2) & 1 && visit(y, x));
    return visit(0, 0);
};
