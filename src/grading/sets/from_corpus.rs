//! Converts a case that was read from a corpus to a test.

use std::path::Path;

use super::{TestCase, TestId};
use crate::corpus::Case;
use crate::grading::NoScore;
use crate::validation::ValidatedCase;

/// Takes the expected answer from the verdict, not from the label. Fails if the grid is invalid.
impl TryFrom<ValidatedCase> for TestCase {
    type Error = NoScore;

    fn try_from(validated: ValidatedCase) -> Result<Self, NoScore> {
        let label_problem = validated.get_finding().map(|finding| finding.to_string());
        let case = validated.case;
        let test_id = parse_test_id(&case);
        let expected = match (&case.grid, validated.verdict) {
            (Ok(_), Ok(has_path)) => has_path,
            (Ok(_), Err(error)) => {
                return Err(NoScore::RejectedGrid {
                    case: case.to_string(),
                    error,
                });
            }
            (Err(error), _) => {
                return Err(NoScore::InvalidGrid {
                    case: case.to_string(),
                    error: error.clone(),
                });
            }
        };
        Ok(Self {
            test_id,
            source_id: case.id,
            location: Some(case.location),
            label_problem,
            grid: case.grid.expect("an invalid grid returned early"),
            expected,
        })
    }
}

/// Parses the case's id as a [`TestId`]. If the case has no id, it parses the `NAME` of the case's
/// file `NAME.in` instead.
pub(super) fn parse_test_id(case: &Case) -> Option<TestId> {
    if let Some(id) = &case.id {
        return TestId::parse(id);
    }
    let file_name = Path::new(&*case.location.file).file_name()?.to_str()?;
    let (name, _) = file_name.split_once(".in")?;
    TestId::parse(name)
}
