//! Formats the library's findings and errors, each followed by the flag or shell command that
//! resolves it.
//!
//! Each `render_*` function returns text in which control characters are escaped.

use std::borrow::Cow;
use std::fmt::Display;

use crate::corpus::CopyError;
use crate::corpus::{Diagnostic, FileError, LabelError, PROBLEM_SLUG, UnsupportedFormat};
use crate::escape::escape_control_characters;
use crate::validation::{CleanError, Finding};

/// A suggested fix that is appended to a message, or `None` if there is no suggestion.
type Advice = Option<Cow<'static, str>>;

const JSON_LINES_ADVICE: &str = "if the file is a list or a sequence of JSON records, convert it \
    with: jq -c 'if type == \"array\" then .[] else . end' FILE > tests.jsonl";

pub fn render_finding(finding: Finding<'_>) -> String {
    let advice = match finding {
        Finding::InvalidRecord(diagnostic) => get_diagnostic_advice(diagnostic),
        Finding::InvalidLabel(error) => get_label_advice(error),
        Finding::InvalidGrid(_) | Finding::WrongLabel { .. } => None,
    };
    append_advice(finding, advice)
}

pub fn render_diagnostic(diagnostic: &Diagnostic) -> String {
    append_advice(diagnostic, get_diagnostic_advice(diagnostic))
}

pub fn render_label_error(error: &LabelError) -> String {
    append_advice(error, get_label_advice(error))
}

pub fn render_file_error(error: &FileError) -> String {
    append_advice(error, get_file_advice(error))
}

pub fn render_clean_error(error: &CleanError) -> String {
    append_advice(error, get_clean_advice(error))
}

fn append_advice(message: impl Display, advice: Advice) -> String {
    let text = match advice {
        Some(advice) => format!("{message}; {advice}"),
        None => message.to_string(),
    };
    escape_control_characters(&text).into_owned()
}

fn get_diagnostic_advice(diagnostic: &Diagnostic) -> Advice {
    match diagnostic {
        Diagnostic::MissingGrid | Diagnostic::GridUnderOtherKey { .. } => {
            Some("select the grid key with --grid-key".into())
        }
        Diagnostic::CasesInString { key } => {
            let key = sanitize_jq_key(key);
            let filter = format!(".. | objects | .{key} // empty | .. | strings");
            Some(format!("extract them with: jq -r '{filter}' FILE > tests.txt").into())
        }
        Diagnostic::LabelOutsideRecord | Diagnostic::LabelWithoutGrid => {
            Some("--no-labels ignores all labels".into())
        }
        _ => None,
    }
}

fn get_label_advice(error: &LabelError) -> Advice {
    match error {
        LabelError::NotBoolean { .. } => {
            Some("correct it, or pass --expected-key or --no-labels if it is not the label".into())
        }
        LabelError::PossibleLabelKey { .. } | LabelError::ContradictoryKeys { .. } => {
            Some("select the label key with --expected-key, or pass --no-labels".into())
        }
        _ => None,
    }
}

fn get_file_advice(error: &FileError) -> Advice {
    match error {
        FileError::UnsupportedFormat(format) => Some(get_conversion_advice(*format).into()),
        FileError::NoGridColumn { .. } | FileError::NoCsvHeader => {
            Some("pass the exact name of the grid column to --grid-key, or skip this file of a directory with --exclude".into())
        }
        FileError::EmptyAnswerFile => Some("remove it; if it is the target of a redirection, redirect to a file outside the input directory".into()),
        FileError::AnswersWithoutInput => Some("--no-labels ignores all labels".into()),
        FileError::OtherProblems {
            name_key,
            cases_key,
            ..
        } => {
            let name_key = sanitize_jq_key(name_key);
            let cases_key = sanitize_jq_key(cases_key);
            let filter = format!("select(.{name_key} == \"{PROBLEM_SLUG}\") | .{cases_key}[]");
            Some(format!("extract this problem with: jq -c '{filter}' FILE > tests.jsonl").into())
        }
        _ => None,
    }
}

fn get_clean_advice(error: &CleanError) -> Advice {
    let advice = match error {
        CleanError::Copy { cause, .. } => match cause {
            CopyError::UnsupportedFormat => {
                "skip this file of a directory with --exclude, or merge it into JSON Lines with `streetgrid convert`"
            }
            CopyError::NotJsonLines => JSON_LINES_ADVICE,
            CopyError::LabelNotFound => "--no-labels copies all labels unchanged",
            CopyError::LabelNotInCategories { .. } => {
                "add that category, or cast the column to strings"
            }
            CopyError::RangeIndex => {
                "write the file again with to_parquet(index=True), or with index=False to omit the index"
            }
            CopyError::RejectsMismatch => "clean the files separately, or omit --rejects",
            _ => return None,
        },
        CleanError::SeveralCases(_) => JSON_LINES_ADVICE,
        CleanError::AmbiguousLabel(_) => {
            "select the label key with --expected-key, pass --no-labels, or move such rows to a \
             file with --rejects"
        }
        CleanError::AnswerFiles => "merge it into JSON Lines with `streetgrid convert`",
        _ => return None,
    };
    Some(advice.into())
}

fn get_conversion_advice(format: UnsupportedFormat) -> &'static str {
    match format {
        UnsupportedFormat::Parquet => {
            "convert it with: python3 -c 'import sys, pandas; pandas.read_parquet(sys.argv[1])\
             .to_json(sys.stdout, orient=\"records\", lines=True)' FILE > tests.jsonl"
        }
        UnsupportedFormat::ParquetStream => "save it as an uncompressed file, and pass its path",
        UnsupportedFormat::Notebook => {
            "extract its cells with: jq -r '[.cells[].source] | map([.] | flatten | add // empty)[]' \
             FILE > tests.txt"
        }
        UnsupportedFormat::Workbook => {
            "save it as CSV, or convert it with: python3 -c 'import sys, pandas; \
             pandas.read_excel(sys.argv[1]).to_csv(sys.stdout, index=False)' FILE > tests.csv"
        }
        UnsupportedFormat::Zip => "extract it with: python3 -m zipfile -e FILE tests",
        UnsupportedFormat::Tar => "extract it with: python3 -m tarfile -e FILE tests",
        UnsupportedFormat::OtherCompression => "decompress it first",
        UnsupportedFormat::BinaryTable => "export it as Parquet, JSON Lines or CSV",
        UnsupportedFormat::Utf16WithoutBom => "save it as UTF-8",
        UnsupportedFormat::Yaml => {
            "convert it with: python3 -c 'import sys, json, yaml; \
             json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)' FILE > tests.json"
        }
    }
}

/// Returns the last segment of the dotted `path`, or the placeholder `KEY` if that segment is not
/// safe in a shell command.
fn sanitize_jq_key(path: &str) -> &str {
    let key = path.rsplit('.').next().unwrap_or(path);
    if key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        key
    } else {
        "KEY"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_with_shell_syntax_is_replaced_by_a_placeholder() {
        assert_eq!(sanitize_jq_key("data.test_cases"), "test_cases");
        assert_eq!(sanitize_jq_key("it's $HOME"), "KEY");
    }
}
