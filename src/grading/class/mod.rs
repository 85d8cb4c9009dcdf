//! Grades a whole class, from a learning platform's download to the files that the platform imports.
//!
//! | Step | Module | Responsibility |
//! |---|---|---|
//! | 1 | `roster`, `entry_name` | Groups the files of a directory or zip file by student. |
//! | 2 | `gradebook` | Matches the students with the rows of the teacher's export. |
//! | 3 | `store`, `settings` | Opens the output directory, which may hold earlier results. |
//! | 4 | `grader` | Grades each student who has no valid stored result. |
//! | 5 | `reports`, `summary` | Writes the class-wide reports and the summary. |

mod entry_name;
mod gradebook;
mod grader;
mod reports;
mod roster;
mod settings;
mod store;
mod summary;

pub use entry_name::Account;
pub use gradebook::{Gradebook, GradebookError, GradebookOptions};
pub use grader::{ClassGrader, ResultOrigin};
pub use reports::{ClassResults, ReportWarning};
pub use roster::{RosterError, Student, read_roster};
pub use settings::Settings;
pub use store::{ResultStore, StoreError, StudentRecord};
pub use summary::format_summary;
