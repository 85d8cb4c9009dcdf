//! Parses the names of a class's top-level files and directories.
//!
//! An *entry* is one such file or directory, and is normally one student's whole submission. In a
//! download from Canvas or Moodle, a student can have several entries, whose names have a common
//! prefix.

use std::collections::{HashMap, HashSet};

use regex::regex;

use super::roster::RosterError;

/// The parsed name of one entry.
#[derive(Debug, PartialEq)]
pub struct EntryName {
    /// The student's name in reports. It is `NAME_ID` for Canvas and Moodle.
    pub student: String,
    /// The platform account, or `None` if the name has no Canvas or Moodle prefix.
    pub account: Option<Account>,
    /// The file name under which the student submitted the entry. It is empty for a directory that
    /// contains all of a student's files.
    pub original_name: String,
    /// The path under which the platform's bulk upload accepts a feedback file for this student.
    pub feedback_path: Option<String>,
}

/// The identity of a student on the platform from which the class was downloaded.
#[derive(Clone, Debug, PartialEq)]
pub enum Account {
    /// A Canvas user.
    Canvas {
        /// The `ID` column of the gradebook, unless grading is anonymous.
        user_id: String,
    },
    /// A Moodle participant or team.
    Moodle {
        /// The name of the participant or team.
        name: String,
        /// The number of the participant or team. The default team has none.
        id: Option<String>,
    },
}

const FEEDBACK_FILE_NAME: &str = "feedback.txt";

impl EntryName {
    /// Parses the name of one entry. `is_from_canvas` is the result of [`is_canvas_download`] for
    /// the whole class.
    pub fn parse(name: &str, is_directory: bool, is_from_canvas: bool) -> Self {
        CanvasName::parse(name)
            .filter(|_| is_from_canvas)
            .map(|name| name.to_entry_name())
            .or_else(|| parse_moodle_name(name))
            .unwrap_or_else(|| parse_unprefixed_name(name, is_directory))
    }
}

/// Parses a name with no platform prefix. The student is the directory's name or the file's stem.
fn parse_unprefixed_name(name: &str, is_directory: bool) -> EntryName {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    EntryName {
        student: if is_directory { name } else { stem }.to_owned(),
        account: None,
        original_name: if is_directory { "" } else { name }.to_owned(),
        feedback_path: None,
    }
}

/// Parses `Full Name_ID_assignsubmission_PLUGIN`. In a download without a directory for each
/// student, the name also has the suffix `_FILE`.
pub fn parse_moodle_name(name: &str) -> Option<EntryName> {
    let pattern = regex!(
        r"^(?<student>(?<name>.+?)(?:_(?<id>\d+))?)_+assignsubmission_[a-z]+(?:_(?<file>.*))?$"
    );
    let captures = pattern.captures(name)?;
    let original_name = captures.name("file").map_or("", |found| found.as_str());
    // The feedback path uses the same directory layout as the download, because Moodle versions
    // differ in the layouts that they accept.
    let prefix = &name[..name.len() - original_name.len()];
    let separator = if original_name.is_empty() { "/" } else { "" };
    Some(EntryName {
        student: captures["student"].to_owned(),
        account: Some(Account::Moodle {
            name: captures["name"].to_owned(),
            id: captures.name("id").map(|found| found.as_str().to_owned()),
        }),
        original_name: original_name.to_owned(),
        feedback_path: Some(format!("{prefix}{separator}{FEEDBACK_FILE_NAME}")),
    })
}

/// The parts of a Canvas file name: `NAME[_LATE]_USERID_ATTACHMENTID_FILE`, or its variant for a
/// text entry or for anonymous grading.
struct CanvasName<'a> {
    student_name: &'a str,
    user_id: &'a str,
    attachment_id: Option<&'a str>,
    file_name: &'a str,
}

impl<'a> CanvasName<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let anonymous =
            regex!(r"^(?:LATE_)?(anon)_([[:alnum:]]+)_(?:(\d+)_(.+)|((?:text|link)\.html))$");
        let named = regex!(r"^(\w*?)(?:_LATE|_late)?_(\d+)_(?:(\d+)_(.+)|((?:text|link)\.html))$");
        let captures = anonymous.captures(name).or_else(|| named.captures(name))?;
        let get_group = |index| captures.get(index).map(|found| found.as_str());
        Some(Self {
            student_name: get_group(1)?,
            user_id: get_group(2)?,
            attachment_id: get_group(3),
            file_name: get_group(4).or(get_group(5))?,
        })
    }

    fn to_entry_name(&self) -> EntryName {
        // Canvas adds a counter or a UUID to a file name that the student has used before.
        let duplicate_suffix =
            regex!(r"-(?:\d{1,2}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(\.\w+)$");
        let student = format!("{}_{}", self.student_name, self.user_id);
        // Canvas assigns an uploaded feedback file to a student by the attachment id. A text entry
        // has no attachment id, so it gets no feedback path.
        let feedback_path = self
            .attachment_id
            .map(|attachment_id| format!("{student}_{attachment_id}_{FEEDBACK_FILE_NAME}"));
        EntryName {
            student,
            account: Some(Account::Canvas {
                user_id: self.user_id.to_owned(),
            }),
            original_name: duplicate_suffix.replace(self.file_name, "$1").into_owned(),
            feedback_path,
        }
    }
}

/// Returns whether `name` matches the pattern of a file name in a Canvas download.
pub fn matches_canvas_pattern(name: &str) -> bool {
    CanvasName::parse(name).is_some()
}

/// Returns whether the `names` that match Canvas's pattern are from a Canvas download.
///
/// In an unmodified download, attachment ids are unique and each user id has one student name.
/// Names that break those rules are still a download if both ids vary across the class, because
/// staff may have added a file under an existing prefix. Otherwise they match the pattern by
/// coincidence, as `hw_5_1_ann.py` and `hw_5_1_bob.py` do.
///
/// Fails if a download has two student names for one user id.
pub fn is_canvas_download(names: &[&str]) -> Result<bool, RosterError> {
    let mut attachment_ids = HashSet::new();
    let mut has_repeated_attachment_id = false;
    let mut first_names_by_user_id = HashMap::new();
    let mut name_conflict = None;
    for &name in names {
        let Some(parsed) = CanvasName::parse(name) else {
            continue;
        };
        let is_new_attachment_id = attachment_ids.insert(parsed.attachment_id);
        has_repeated_attachment_id |= !is_new_attachment_id && parsed.attachment_id.is_some();
        let (first_student_name, first_file_name) = *first_names_by_user_id
            .entry(parsed.user_id)
            .or_insert((parsed.student_name, name));
        if first_student_name != parsed.student_name {
            name_conflict = Some(RosterError::ConflictingCanvasNames {
                first_file_name: first_file_name.to_owned(),
                second_file_name: name.to_owned(),
            });
        }
    }
    let has_varying_ids = first_names_by_user_id.len() > 1 && attachment_ids.len() > 1;
    match name_conflict {
        Some(error) if has_varying_ids => Err(error),
        Some(_) => Ok(false),
        None => Ok(has_varying_ids || !has_repeated_attachment_id),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canvas_names_give_the_student_and_the_original_file_name() {
        for (name, student, original_name) in [
            (
                "lastfirst_101_9001_solution.py",
                "lastfirst_101",
                "solution.py",
            ),
            (
                "lastfirst_LATE_101_9002_dsu-1.py",
                "lastfirst_101",
                "dsu.py",
            ),
            (
                "müller_jr_7_9003_hw_5_1_final.py",
                "müller_jr_7",
                "hw_5_1_final.py",
            ),
            (
                "a_7_9004_x-0f8fad5b-d9cb-469f-a165-70867728950e.c",
                "a_7",
                "x.c",
            ),
            ("a_7_9005_leetcode-1391.c", "a_7", "leetcode-1391.c"),
            ("lastfirst_LATE_101_text.html", "lastfirst_101", "text.html"),
            ("LATE_anon_Xy3zQ_9006_a.py", "anon_Xy3zQ", "a.py"),
        ] {
            let actual = EntryName::parse(name, false, true);
            assert_eq!(actual.student, student);
            assert_eq!(actual.original_name, original_name);
        }
    }

    #[test]
    fn moodle_names_give_the_student_and_the_original_file_name() {
        for (name, student, original_name) in [
            ("First Last_55_assignsubmission_file", "First Last_55", ""),
            ("First Last_55_assignsubmission_file_", "First Last_55", ""),
            (
                "First Last_55_assignsubmission_onlinetext",
                "First Last_55",
                "",
            ),
            (
                "First Last_55_assignsubmission_file_union_find.py",
                "First Last_55",
                "union_find.py",
            ),
        ] {
            let actual = parse_moodle_name(name).unwrap();
            assert_eq!(actual.student, student);
            assert_eq!(actual.original_name, original_name);
        }
    }

    #[test]
    fn names_that_match_the_canvas_pattern_by_chance_are_not_a_download() {
        for names in [
            ["hw_5_1_a.py", "hw_5_1_b.py"],
            ["a_2026_01_hw.py", "b_2026_02_hw.py"],
        ] {
            assert!(!is_canvas_download(&names).unwrap(), "{names:?}");
        }
    }
}
