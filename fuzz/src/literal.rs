//! Checks that formatting a parsed grid and parsing the result gives the same grid.
#![no_main]

use streetgrid::puzzle::Grid;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(grid) = text.parse::<Grid>() {
        assert_eq!(grid.to_string().parse(), Ok(grid));
    }
});
