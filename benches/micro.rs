//! Micro-benchmarks of the walkers and the grid parsers, in cells per second on one core.
//!
//! Use them to check a tuning constant, or whether a new compiler still vectorises a loop:
//! `cargo bench --bench micro [-- FILTER]`

use std::fmt;
use std::hint::black_box;

use divan::Bencher;
use divan::counter::ItemsCount;
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::puzzle::{DEFAULT_MAX_SIDE, Grid, GridBuilder, has_paths, literal};

/// The total size of a workload's grids. It is too large for the branch predictor to learn.
const WORKLOAD_CELL_COUNT: usize = 2_000_000;
const WINDING: PathPattern = PathPattern::Winding { percent: 100 };

/// The sides 30 and 34 are just below and above the size from which a batch tries the single walker.
const WALKER_WORKLOADS: [Workload; 7] = [
    Workload::new(10, WINDING),
    Workload::new(30, WINDING),
    Workload::new(34, WINDING),
    Workload::new(300, WINDING),
    Workload::new(1000, WINDING),
    Workload::new(300, PathPattern::RowSweep),
    Workload::new(300, PathPattern::ColumnSweep),
];
const PARSER_WORKLOADS: [Workload; 2] = [Workload::new(10, WINDING), Workload::new(300, WINDING)];

/// A set of square grids that each have a path.
#[derive(Clone, Copy)]
struct Workload {
    side: usize,
    pattern: PathPattern,
}

impl Workload {
    const fn new(side: usize, pattern: PathPattern) -> Self {
        Self { side, pattern }
    }

    fn generate_grids(self) -> Vec<Grid> {
        let Self { side, pattern } = self;
        let mut generator = GridGenerator::new(1);
        (0..WORKLOAD_CELL_COUNT / (side * side))
            .map(|_| generator.generate_with_path(side, side, pattern).grid())
            .collect()
    }
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pattern = match self.pattern {
            PathPattern::RowSweep => "row sweep",
            PathPattern::ColumnSweep => "column sweep",
            PathPattern::Winding { .. } => "winding",
        };
        write!(f, "{0} x {0}, {pattern}", self.side)
    }
}

fn main() {
    divan::main();
}

fn count_cells(grids: &[Grid]) -> ItemsCount {
    ItemsCount::new(grids.iter().map(Grid::cell_count).sum::<usize>())
}

#[divan::bench(args = WALKER_WORKLOADS)]
fn walk_one_at_a_time(bencher: Bencher, workload: Workload) {
    let grids = workload.generate_grids();
    bencher
        .counter(count_cells(&grids))
        .bench_local(|| assert!(black_box(&grids).iter().all(Grid::has_path)));
}

#[divan::bench(args = WALKER_WORKLOADS)]
fn walk_as_a_batch(bencher: Bencher, workload: Workload) {
    let grids = workload.generate_grids();
    bencher
        .counter(count_cells(&grids))
        .bench_local(|| assert!(!has_paths(black_box(&grids)).contains(&false)));
}

#[divan::bench(args = PARSER_WORKLOADS)]
fn parse_compact_literal(bencher: Bencher, workload: Workload) {
    time_parser(
        bencher,
        workload,
        |grid| grid.to_string().into(),
        parse_literal,
    );
}

#[divan::bench(args = PARSER_WORKLOADS)]
fn parse_spaced_literal(bencher: Bencher, workload: Workload) {
    let encode = |grid: &Grid| grid.to_string().replace(',', ", ").into();
    time_parser(bencher, workload, encode, parse_literal);
}

#[divan::bench(args = PARSER_WORKLOADS)]
fn parse_packed_cells(bencher: Bencher, workload: Workload) {
    let encode = |grid: &Grid| grid.rows().flatten().copied().collect();
    time_parser(bencher, workload, encode, |cells, builder| {
        builder.clear();
        builder.push_packed(workload.side, cells);
        black_box(builder.finish().unwrap());
    });
}

fn parse_literal(text: &[u8], builder: &mut GridBuilder) {
    black_box(literal::parse(text, builder).unwrap());
}

/// Times `parse` on each grid of `workload`, after `encode` has converted the grids to bytes.
fn time_parser(
    bencher: Bencher,
    workload: Workload,
    encode: impl Fn(&Grid) -> Vec<u8>,
    parse: impl Fn(&[u8], &mut GridBuilder),
) {
    let grids = workload.generate_grids();
    let inputs: Vec<_> = grids.iter().map(encode).collect();
    let mut builder = GridBuilder::new(DEFAULT_MAX_SIDE);
    bencher.counter(count_cells(&grids)).bench_local(|| {
        for input in &inputs {
            parse(black_box(input), &mut builder);
        }
    });
}
