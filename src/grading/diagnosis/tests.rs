//! Diagnoses wrong solutions that run in this process and share no code with the models.

use std::collections::HashSet;

use super::small_probes::SMALL_PROBES;
use super::*;
use crate::grading::marking::TestResult;
use crate::grading::sets::grid_generator::{GridGenerator, PathPattern};
use crate::puzzle::Direction::{self, Down, Left, Right, Up};
use crate::puzzle::{Position, Street, WalkEnd};

/// The open sides of each street, in order of street number.
type StreetTable = [[Direction; 2]; 6];

/// An oracle that calls the closure `solve`. The closure's second argument is state that persists
/// until the next restart, and its result `None` simulates a crash.
struct FakeOracle<Solve> {
    solve: Solve,
    visited: HashSet<Position>,
    max_calls_per_stage: usize,
    remaining_call_count: usize,
}

impl<Solve: Fn(&Grid, &mut HashSet<Position>) -> Option<bool>> Oracle for FakeOracle<Solve> {
    fn begin_stage(&mut self) {
        self.remaining_call_count = self.max_calls_per_stage;
    }

    fn restart(&mut self) {
        self.visited.clear();
    }

    fn run(&mut self, grid: &Grid) -> Option<Outcome> {
        self.remaining_call_count = self.remaining_call_count.checked_sub(1)?;
        Some(match (self.solve)(grid, &mut self.visited) {
            Some(answer) => TestResult::from_answer(answer, grid.has_path()).outcome,
            None => Outcome::Crash,
        })
    }
}

/// Diagnoses `solve`, starting from its first failure among `extra_tests` and then the probes.
fn diagnose_with_state(
    solve: impl Fn(&Grid, &mut HashSet<Position>) -> Option<bool>,
    extra_tests: &[Grid],
    max_calls_per_stage: usize,
) -> Diagnosis {
    let mut oracle = FakeOracle {
        solve,
        visited: HashSet::new(),
        max_calls_per_stage,
        remaining_call_count: usize::MAX,
    };
    let mut observations = Vec::new();
    for grid in extra_tests.iter().chain(SMALL_PROBES.iter()) {
        let observation = Observation::new_public(grid.clone(), oracle.run(grid).unwrap());
        if observation.is_failure() {
            observations.push(observation);
            break;
        }
    }
    oracle.restart();
    diagnose(&mut oracle, observations).expect("the solution fails a test")
}

fn diagnose_solution(solve: impl Fn(&Grid) -> Option<bool>) -> Diagnosis {
    diagnose_with_state(|grid, _| solve(grid), &[], usize::MAX)
}

/// Searches `grid` with the street table `table`, and skips the cells in `visited`.
fn search(grid: &Grid, table: &StreetTable, visited: &mut HashSet<Position>) -> bool {
    let get_sides = |cell| table[grid.street(cell) as usize - 1];
    let mut stack = vec![Position::START];
    while let Some(cell) = stack.pop() {
        if cell == grid.goal() {
            return true;
        }
        for side in get_sides(cell) {
            let next_cell = cell.neighbour(side, grid.goal());
            stack.extend(next_cell.filter(|&next_cell| {
                get_sides(next_cell).contains(&side.opposite()) && visited.insert(next_cell)
            }));
        }
    }
    false
}

fn build_table(street: Street, sides: [Direction; 2]) -> StreetTable {
    Street::ALL.map(|other| {
        if other == street {
            sides
        } else {
            other.exits()
        }
    })
}

fn solve_with_table(grid: &Grid, table: &StreetTable) -> bool {
    search(grid, table, &mut HashSet::new())
}

/// Lists every way to replace one of a street's two sides with a wrong side.
fn list_single_typos() -> Vec<(Street, [Direction; 2])> {
    let mut typos = Vec::new();
    for street in Street::ALL {
        for kept_side in street.exits() {
            for new_side in Direction::ALL
                .into_iter()
                .filter(|&side| !street.opens(side))
            {
                let mut sides = [kept_side, new_side];
                sides.sort_by_key(|&side| side as u8);
                typos.push((street, sides));
            }
        }
    }
    typos
}

fn format_typo(street: Street, [first, second]: [Direction; 2]) -> String {
    format!("street {street} opens {first} and {second}, but")
}

#[track_caller]
fn assert_hint_contains(diagnosis: &Diagnosis, text: &str) {
    assert!(
        diagnosis.hint.contains(text),
        "{text:?} is not in {:?}",
        diagnosis.hint
    );
}

fn get_counterexample_grid(diagnosis: &Diagnosis) -> &Grid {
    &diagnosis.counterexample.as_ref().unwrap().grid
}

fn count_moves(grid: &Grid) -> usize {
    grid.walks().map(|walk| walk.move_count).max().unwrap_or(0)
}

#[test]
fn every_single_typo_in_the_street_table_is_identified() {
    let typos = list_single_typos();
    assert_eq!(typos.len(), 24);
    for (street, sides) in typos {
        let table = build_table(street, sides);
        let diagnosis = diagnose_solution(|grid| Some(solve_with_table(grid, &table)));
        assert_hint_contains(&diagnosis, &format_typo(street, sides));
        assert_eq!(diagnosis.kind, DiagnosisKind::Cause);
        let grid = get_counterexample_grid(&diagnosis);
        assert_ne!(solve_with_table(grid, &table), grid.has_path(), "{grid}");
    }
}

#[test]
fn a_diagnosis_with_few_probes_never_reports_the_wrong_typo() {
    for (street, sides) in list_single_typos() {
        let table = build_table(street, sides);
        let solve = |grid: &Grid, _: &mut _| Some(solve_with_table(grid, &table));
        let diagnosis = diagnose_with_state(solve, &[], 200);
        if diagnosis.hint.contains("behaves as if") {
            assert_hint_contains(&diagnosis, &format_typo(street, sides));
        }
    }
}

#[test]
fn two_typos_are_both_identified() {
    let mut table = build_table(Street::LeftDown, [Left, Up]);
    table[0] = [Right, Up];
    let diagnosis = diagnose_solution(|grid| Some(solve_with_table(grid, &table)));
    assert_hint_contains(&diagnosis, &format_typo(Street::LeftDown, [Left, Up]));
    assert_hint_contains(&diagnosis, &format_typo(Street::LeftRight, [Right, Up]));
}

#[test]
fn a_typo_is_identified_despite_a_second_unmodelled_bug() {
    let table = build_table(Street::RightUp, [Right, Down]);
    let diagnosis =
        diagnose_solution(|grid| (grid.row_count() <= 4).then(|| solve_with_table(grid, &table)));
    assert_hint_contains(&diagnosis, &format_typo(Street::RightUp, [Right, Down]));
    assert_hint_contains(&diagnosis, "the grid has more than 4 rows");
    assert_eq!(diagnosis.kind, DiagnosisKind::Pattern);
}

#[test]
fn a_list_of_streets_that_was_copied_from_another_side_is_identified() {
    let opens = |street: Street, side| street.opens(if side == Down { Up } else { side });
    let diagnosis = diagnose_solution(|grid| {
        let mut visited = HashSet::from([Position::START]);
        let mut stack = vec![Position::START];
        while let Some(cell) = stack.pop() {
            let sides = Direction::ALL
                .into_iter()
                .filter(|&side| opens(grid.street(cell), side));
            stack.extend(sides.filter_map(|side| {
                let next_cell = cell.neighbour(side, grid.goal())?;
                let is_connected = opens(grid.street(next_cell), side.opposite());
                (is_connected && visited.insert(next_cell)).then_some(next_cell)
            }));
        }
        Some(visited.contains(&grid.goal()))
    });
    assert_hint_contains(&diagnosis, "the streets that open down are 2, 5 and 6, but");
}

#[test]
fn a_crash_at_one_edge_names_that_edge() {
    let leaves_bottom = |grid: &Grid| {
        let mut walks = grid.walks();
        walks.any(|walk| walk.end == WalkEnd::Edge && walk.blocked == Some(Down))
    };
    let diagnosis = diagnose_solution(|grid| (!leaves_bottom(grid)).then(|| grid.has_path()));
    assert_hint_contains(
        &diagnosis,
        "crashes when it follows a street off the bottom edge",
    );
    assert!(leaves_bottom(get_counterexample_grid(&diagnosis)));
}

#[test]
fn failures_with_no_model_are_described_by_their_common_feature() {
    let diagnosis = diagnose_solution(|grid| Some(grid.has_path() && count_moves(grid) <= 12));
    assert_eq!(diagnosis.kind, DiagnosisKind::Pattern);
    assert!(count_moves(get_counterexample_grid(&diagnosis)) > 12);
    assert_hint_contains(&diagnosis, "a walk from the start has more than 12 moves");
}

#[test]
fn failures_with_nothing_in_common_get_no_cause_and_no_pattern() {
    let is_failed = |grid: &Grid| {
        let cells = grid.rows().flatten();
        cells.fold(0_u32, |hash, &cell| (hash * 31 + u32::from(cell)) % 1009) % 5 == 0
    };
    let diagnosis = diagnose_solution(|grid| Some(grid.has_path() != is_failed(grid)));
    assert_eq!(
        diagnosis.hint,
        "Your solution returns false for some grids that have a path. \
         It also returns true for some grids that have no path."
    );
}

#[test]
fn a_size_limit_is_found_by_bisection() {
    let test = GridGenerator::new(1).generate_with_path(2, 250, PathPattern::RowSweep);
    let solve = |grid: &Grid, _: &mut _| (grid.column_count() <= 100).then(|| grid.has_path());
    let diagnosis = diagnose_with_state(solve, &[test.grid()], usize::MAX);
    assert_hint_contains(&diagnosis, "the grid has more than 100 columns");
    assert_eq!(get_counterexample_grid(&diagnosis).cell_count(), 101);
}

/// An oracle that times out on the grids that its predicate selects, and passes all others.
struct TimeoutOracle(fn(&Grid) -> bool);

impl Oracle for TimeoutOracle {
    fn begin_stage(&mut self) {}

    fn restart(&mut self) {}

    fn run(&mut self, grid: &Grid) -> Option<Outcome> {
        Some(if self.0(grid) {
            Outcome::Timeout
        } else {
            Outcome::Passed
        })
    }
}

fn diagnose_timeouts(times_out: fn(&Grid) -> bool) -> Diagnosis {
    let grid = SMALL_PROBES.iter().find(|grid| times_out(grid)).unwrap();
    let failure = Observation::new_public(grid.clone(), Outcome::Timeout);
    diagnose(&mut TimeoutOracle(times_out), vec![failure]).unwrap()
}

#[test]
fn a_search_that_marks_only_the_start_is_named() {
    let diagnosis =
        diagnose_timeouts(|grid| !grid.has_path() && grid.walks().any(|walk| walk.move_count >= 2));
    assert_eq!(
        diagnosis.hint,
        "Your solution gives no answer when it can make two moves from the start but there is no \
         path. Check what it does when it reaches a cell a second time."
    );
}

#[test]
fn skipping_probes_after_timeouts_leaves_no_coincidental_feature() {
    let times_out = |grid: &Grid| !grid.has_path() && grid.walks().any(|walk| walk.move_count >= 3);
    let mut prober = Prober {
        oracle: &mut TimeoutOracle(times_out),
        observations: Vec::new(),
    };
    small_probes::run_small_probes(&mut prober);

    let list_shared_features = |grids: Vec<&Grid>| -> Vec<&str> {
        let summaries: Vec<_> = grids
            .into_iter()
            .filter(|grid| times_out(grid))
            .map(walk_summary::WalkSummary::new)
            .collect();
        let shared = feature::FEATURES
            .iter()
            .filter(|feature| summaries.iter().all(|summary| feature.holds(summary)));
        shared.map(|feature| feature.text.as_str()).collect()
    };
    let probed_grids = prober
        .observations
        .iter()
        .map(|observation| &observation.grid);
    assert!(probed_grids.len() < SMALL_PROBES.len());
    assert_eq!(
        list_shared_features(probed_grids.collect()),
        list_shared_features(SMALL_PROBES.iter().collect())
    );
}

#[test]
fn a_crash_on_a_loop_is_not_described_as_an_endless_loop() {
    let diagnosis = diagnose_solution(|grid| {
        let has_loop = grid.walks().any(|walk| walk.end == WalkEnd::Loop);
        (!has_loop).then(|| grid.has_path())
    });
    assert_eq!(
        diagnosis.hint,
        "Your solution gives no answer when it follows a loop back to the start. \
         Check what it does when it reaches a cell a second time."
    );
}

#[test]
fn a_visited_set_that_is_never_cleared_gets_a_two_call_counterexample() {
    let table = Street::ALL.map(Street::exits);
    let solve = |grid: &Grid, visited: &mut _| Some(search(grid, &table, visited));
    let diagnosis = diagnose_with_state(solve, &[], usize::MAX);
    assert_eq!(diagnosis.kind, DiagnosisKind::Inconsistency);
    let Counterexample {
        grid,
        previous_grid,
        ..
    } = diagnosis.counterexample.unwrap();
    let mut visited = HashSet::new();
    search(&previous_grid.unwrap(), &table, &mut visited);
    assert_ne!(search(&grid, &table, &mut visited), grid.has_path());
}

#[test]
fn random_answers_are_not_attributed_to_state() {
    let generator = std::cell::RefCell::new(GridGenerator::new(1));
    let diagnosis = diagnose_solution(|_| Some(generator.borrow_mut().random_in_range(0, 1) == 1));
    assert_eq!(diagnosis.hint, INCONSISTENCY_HINT);
}

#[test]
fn a_secret_grid_is_never_the_counterexample() {
    let [secret_grid, public_grid] = ["[[1,1,1,1,1,1,3]]", "[[1,1,1,1,1,1,1,1,3]]"]
        .map(|literal| literal.parse::<Grid>().unwrap());
    let mut oracle = FakeOracle {
        solve: |grid: &Grid, _: &mut HashSet<Position>| {
            Some(grid.has_path() && *grid != secret_grid && *grid != public_grid)
        },
        visited: HashSet::new(),
        max_calls_per_stage: 0,
        remaining_call_count: 0,
    };
    let secret = Observation {
        is_secret: true,
        ..Observation::new_public(secret_grid.clone(), Outcome::WrongAnswer)
    };
    let public = Observation::new_public(public_grid.clone(), Outcome::WrongAnswer);
    let diagnosis = diagnose(&mut oracle, vec![secret, public]).unwrap();
    assert_eq!(*get_counterexample_grid(&diagnosis), public_grid);
}
