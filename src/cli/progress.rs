//! A progress bar on stderr, shown only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal::pluralize;

/// No bar is shown for work that finishes within this time.
const DISPLAY_DELAY: Duration = Duration::from_millis(500);

/// A progress bar that appears after [`DISPLAY_DELAY`], and is cleared when this value is dropped.
pub struct ProgressIndicator {
    start_time: Instant,
    /// The bar, or `None` until [`DISPLAY_DELAY`] has elapsed.
    bar: Option<ProgressBar>,
}

impl ProgressIndicator {
    pub fn new() -> Self {
        Self {
            start_time: Instant::now(),
            bar: None,
        }
    }

    /// Shows `case_count` and the fraction `position / length`, or a spinner if `length` is unknown.
    pub fn update(&mut self, case_count: u64, position: u64, length: Option<u64>) {
        if self.start_time.elapsed() < DISPLAY_DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let template = match length {
                Some(_) => "{wide_bar} {percent}%  {msg}, {eta} left",
                None => "{spinner} {msg}",
            };
            let style = ProgressStyle::with_template(template).expect("the templates are valid");
            ProgressBar::new(length.unwrap_or(0)).with_style(style)
        });
        bar.set_position(position);
        bar.set_message(pluralize(case_count, "case"));
    }

    /// Hides the bar while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Drop for ProgressIndicator {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
