//! Writes a test set as JSON Lines, as `NAME.in` and `NAME.out` pairs, or as a Kattis package.
//!
//! Output is atomic and never replaces existing files. Output that contains answers is accessible
//! only to its owner.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde_json::Value;

use super::seed::generate_random_bytes;
use super::{GridTooLarge, TestCase, TestId};
use crate::corpus::Layout;
use crate::grading::atomic_output;
use crate::puzzle::Grid;

const SOLVER_HEADER: &str = include_str!("package/streets.h");

/// The path and contents of each file of a Kattis package, apart from its test data.
const PACKAGE_FILES: [(&str, &str); 9] = [
    ("problem.yaml", include_str!("package/problem.yaml")),
    (
        "problem_statement/problem.en.tex",
        include_str!("package/problem.en.tex"),
    ),
    // DOMjudge reads the next two files instead of the LaTeX statement.
    (
        "problem_statement/problem.txt",
        include_str!("package/problem.txt"),
    ),
    (".timelimit", "2\n"),
    (
        "input_validators/strict/validate.cc",
        include_str!("package/validate.cc"),
    ),
    (
        "output_validators/recompute/check.cc",
        include_str!("package/check.cc"),
    ),
    ("output_validators/recompute/streets.h", SOLVER_HEADER),
    (
        "submissions/accepted/walker/solve.cc",
        include_str!("package/solve.cc"),
    ),
    ("submissions/accepted/walker/streets.h", SOLVER_HEADER),
];

/// The group that a package's samples are assigned to, if its secret tests have groups.
const SAMPLE_GROUP: &str = "connections";

/// The intended readers of an exported set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The output has answers and groups, and only its owner can access it.
    Staff,
    /// The output has no answers or groups, and has the default permissions.
    Students,
}

/// The reason why a Kattis package was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackageError {
    /// The directory's name is not a valid Kattis problem name.
    #[error("the directory name of a Kattis package may contain only a-z and 0-9")]
    InvalidName,
    /// There are no secret tests.
    #[error("a Kattis package needs at least one test in addition to its two samples")]
    NoTests,
    /// The package's input validator would reject a grid.
    #[error(transparent)]
    GridTooLarge(#[from] GridTooLarge),
    /// The directory is not empty, or a write failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Audience {
    fn format_id(self, test: &TestCase) -> String {
        match self {
            Self::Staff => test.id(),
            Self::Students => test.blind_id(),
        }
    }
}

/// Writes `test` as one line of JSON.
pub fn write_json_line(
    writer: &mut impl Write,
    test: &TestCase,
    audience: Audience,
) -> io::Result<()> {
    let id = Value::from(audience.format_id(test));
    write!(writer, r#"{{"id":{id},"grid":{}"#, test.grid)?;
    if audience == Audience::Staff {
        write!(writer, r#","expected":{}"#, test.expected)?;
        // Without a `test_id`, the source id has already been written as `id`.
        if test.test_id.is_some()
            && let Some(source_id) = test.source_id.as_deref()
        {
            write!(writer, r#","source_id":{}"#, Value::from(source_id))?;
        }
    }
    writeln!(writer, "}}")
}

/// Writes `tests` to the new file `path`, and returns their number.
pub fn write_json_lines(
    path: &Path,
    tests: impl IntoIterator<Item = TestCase>,
    audience: Audience,
) -> io::Result<u64> {
    let write_tests = |writer: &mut io::BufWriter<fs::File>| {
        let mut test_count = 0;
        for test in tests {
            write_json_line(writer, &test, audience)?;
            test_count += 1;
        }
        Ok(test_count)
    };
    match audience {
        Audience::Staff => atomic_output::write_private_file(path, write_tests),
        Audience::Students => atomic_output::write_file(path, write_tests),
    }
}

/// Writes `ID.in` and `ID.out` for each test into the new or empty `directory`, and returns the
/// number of tests.
///
/// # Panics
///
/// If a test has no `test_id`, since other ids are not safe as file names.
pub fn write_pairs(
    directory: &Path,
    tests: impl IntoIterator<Item = TestCase>,
    audience: Audience,
    layout: Layout,
) -> io::Result<u64> {
    let format = PairFormat {
        audience,
        layout,
        answer_extension: "out",
    };
    let write_tests = |staging_directory: &Path| {
        let mut test_count = 0;
        for test in tests {
            format.write_test(staging_directory, &test)?;
            test_count += 1;
        }
        Ok(test_count)
    };
    match audience {
        Audience::Staff => atomic_output::write_private_directory(directory, write_tests),
        Audience::Students => atomic_output::write_directory(directory, write_tests),
    }
}

/// Writes a package in the legacy Kattis format, which problemtools and DOMjudge read, into the
/// new or empty `directory`. Returns the number of tests, including the two samples.
///
/// # Panics
///
/// If a test has no `test_id`, since other ids are not safe as file names.
pub fn write_kattis_package(
    directory: &Path,
    tests: impl IntoIterator<Item = TestCase>,
) -> Result<u64, PackageError> {
    const FORMAT: PairFormat = PairFormat {
        audience: Audience::Staff,
        layout: Layout::Rows,
        answer_extension: "ans",
    };
    check_package_name(directory)?;
    let mut tests = tests.into_iter().peekable();
    let first_test = tests.peek().ok_or(PackageError::NoTests)?;
    let samples = build_sample_tests(first_test.group().map(|_| SAMPLE_GROUP));

    atomic_output::write_private_directory(directory, |staging_directory| {
        write_package_files(staging_directory)?;
        let sample_directory = staging_directory.join("data/sample");
        let secret_directory = staging_directory.join("data/secret");
        fs::create_dir_all(&sample_directory)?;
        fs::create_dir_all(&secret_directory)?;
        for sample in &samples {
            FORMAT.write_test(&sample_directory, sample)?;
        }
        let mut test_count = samples.len() as u64;
        for test in tests {
            test.check_size_limit()?;
            FORMAT.write_test(&secret_directory, &test)?;
            test_count += 1;
        }
        Ok(test_count)
    })
}

/// Returns the grids that a Kattis package shows with its statement.
pub(super) fn list_sample_grids() -> [Grid; 2] {
    [
        "[[1,3,4,1,3,2,6],[2,6,5,4,5,1,1],[3,3,2,6,1,1,1]]",
        "[[2,4,1,3,1,6,5],[6,5,2,6,1,2,1]]",
    ]
    .map(|literal| literal.parse().expect("the literal is a valid grid"))
}

/// Builds the tests for the sample grids. They are numbered as a separate set, so that the secret
/// tests keep their ids.
fn build_sample_tests(group: Option<&str>) -> Vec<TestCase> {
    let grids = list_sample_grids();
    let set_size = grids.len() as u64;
    let build_test = |(grid, number)| TestCase {
        test_id: Some(TestId {
            number,
            set_size,
            group: group.map(Into::into),
        }),
        ..TestCase::new(grid)
    };
    grids.into_iter().zip(1..).map(build_test).collect()
}

fn check_package_name(directory: &Path) -> Result<(), PackageError> {
    let absolute_path = std::path::absolute(directory)?;
    let name = absolute_path.file_name().unwrap_or_default();
    let is_allowed = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    if name.as_encoded_bytes().iter().all(is_allowed) {
        Ok(())
    } else {
        Err(PackageError::InvalidName)
    }
}

fn write_package_files(directory: &Path) -> io::Result<()> {
    // The UUID is random, because one derived from the seed would let anyone who sees it verify a
    // guessed seed.
    let uuid = uuid::Builder::from_random_bytes(generate_random_bytes()).into_uuid();
    for (relative_path, template) in PACKAGE_FILES {
        let path = directory.join(relative_path);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::write(path, template.replace("@UUID@", &uuid.to_string()))?;
    }
    Ok(())
}

/// The options for writing a test as an input file and an answer file.
struct PairFormat {
    audience: Audience,
    layout: Layout,
    answer_extension: &'static str,
}

impl PairFormat {
    fn write_test(&self, directory: &Path, test: &TestCase) -> io::Result<()> {
        assert!(
            test.test_id.is_some(),
            "a test needs a `test_id` to be used as its file name"
        );
        let path = directory.join(self.audience.format_id(test));
        fs::write(path.with_extension("in"), self.layout.render(&test.grid))?;
        if self.audience == Audience::Staff {
            let answer = format!("{}\n", test.expected);
            fs::write(path.with_extension(self.answer_extension), answer)?;
        }
        Ok(())
    }
}
