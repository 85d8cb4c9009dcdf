//! The score of a test set that has no groups.

/// Computes the chance-corrected score, which is known as informedness or Youden's J statistic: the
/// pass rate on grids with a path, plus the pass rate on the other grids, minus one. A negative
/// result becomes zero.
///
/// A correct solution scores one, and a constant answer scores zero.
pub fn compute_informedness(path_pass_rate: f64, no_path_pass_rate: f64) -> f64 {
    (path_pass_rate + no_path_pass_rate - 1.0).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn informedness_is_the_sum_of_both_pass_rates_minus_one() {
        assert_eq!(compute_informedness(0.5, 0.75), 0.25);
    }

    #[test]
    fn informedness_is_never_negative() {
        assert_eq!(compute_informedness(0.5, 0.25), 0.0);
    }
}
