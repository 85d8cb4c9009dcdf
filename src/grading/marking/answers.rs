//! Matches a student's answers with their test cases.

use std::num::NonZeroU32;
use std::ops::Range;

#[cfg(feature = "grading")]
use super::answer_file;
use super::{Outcome, TestResult};
use crate::escape::escape_control_characters;
use crate::grading::NoScore;
use crate::grading::sets::TestCase;

/// A student's answer to one test case. `None` is an answer that is neither true nor false.
pub(super) type Answer = Option<bool>;

/// A student's answers, which are matched with test cases either all by position or all by id.
#[derive(Debug, Default)]
pub struct Answers {
    /// The answers that have no id, in file order.
    positional: Vec<Answer>,
    /// The answers that have an id, sorted by id and then by position in the file.
    identified: Vec<IdentifiedAnswer>,
    /// The concatenation of all ids, which avoids an allocation for each of possibly millions of
    /// ids.
    id_buffer: String,
    /// The number of calls to [`Answers::mark`], which is the index of the next positional answer.
    marked_test_count: usize,
    /// The line of the first answer that has no id.
    #[cfg(feature = "grading")]
    first_positional_line: Option<u32>,
    /// The line of the first answer that has no id and is neither true nor false.
    first_malformed_line: Option<u32>,
}

#[derive(Debug)]
struct IdentifiedAnswer {
    /// The byte range of the id in [`Answers::id_buffer`].
    id_range: Range<u32>,
    answer: Answer,
    is_matched: bool,
    /// The answer's line number, or `None` if the answer was not read from a file.
    line: Option<NonZeroU32>,
}

impl IdentifiedAnswer {
    fn get_id<'a>(&self, id_buffer: &'a str) -> &'a str {
        &id_buffer[self.id_range.start as usize..self.id_range.end as usize]
    }
}

impl Answers {
    /// Creates answers from pairs of a test case's id and an answer. An id may be the full id, or
    /// the blind id that students see.
    pub fn by_id(pairs: impl IntoIterator<Item = (impl AsRef<str>, bool)>) -> Self {
        let mut answers = Self::default();
        for (id, answer) in pairs {
            answers.push_identified(id.as_ref(), Some(answer), None);
        }
        answers.sort_by_id();
        answers
    }

    /// Parses a file of answers, which has one item on each line or one list of items.
    ///
    /// An item has one of these forms:
    ///
    /// - `true` or `false`, which is matched by position.
    /// - A record such as `{"id": "a", "answer": true}`.
    /// - An object that maps ids to answers, such as `{"a": true}`.
    ///
    /// `text` may also be CSV with a record's keys as its header. Comments and Markdown fences are
    /// skipped. If `id_key` is set, it replaces `id` as the key of a record's id.
    ///
    /// # Errors
    ///
    /// If `text` is truncated or contains no answer, or if only some answers have an id.
    #[cfg(feature = "grading")]
    pub fn parse(text: &str, id_key: Option<String>) -> Result<Self, NoScore> {
        let mut answers = Self::default();
        let text = &*answer_file::remove_comments(text);
        answer_file::parse_answers(text, id_key, &mut |parsed| answers.push_parsed(parsed));
        if let Some(first_line) = answers.first_positional_line
            && !answers.identified.is_empty()
        {
            let count = answers.positional.len();
            return Err(NoScore::AnswersWithoutId { count, first_line });
        }
        if answer_file::is_truncated(text, answers.positional.last()) {
            return Err(NoScore::TruncatedAnswers);
        }
        let identified_answers = answers
            .identified
            .iter()
            .map(|identified| &identified.answer);
        if answers
            .positional
            .iter()
            .chain(identified_answers)
            .all(Option::is_none)
        {
            return Err(NoScore::NoAnswers);
        }
        answers.sort_by_id();
        Ok(answers)
    }

    /// Compares the student's answer for `test` with the expected answer. For positional answers,
    /// the calls must be in the order of the test set.
    pub fn mark(&mut self, test: &TestCase) -> TestResult {
        let answer = if self.identified.is_empty() {
            self.positional.get(self.marked_test_count).copied()
        } else {
            test.list_ids().find_map(|name| self.take_answer(&name))
        };
        self.marked_test_count += 1;
        let expected = test.expected;
        match answer {
            Some(Some(answer)) => TestResult::from_answer(answer, expected),
            Some(None) => TestResult::new(
                Outcome::BadOutput,
                format!("expected {expected}, got neither true nor false"),
            ),
            None => TestResult::new(Outcome::Missing, format!("expected {expected}")),
        }
    }

    /// Checks that every answer was matched with a test case.
    ///
    /// # Errors
    ///
    /// If the number of positional answers differs from the number of test cases, or an id is
    /// unknown or repeated.
    pub fn finish(self) -> Result<(), NoScore> {
        let answer_count = self.positional.len();
        let case_count = self.marked_test_count;
        if answer_count > 0 && answer_count != case_count {
            return Err(NoScore::WrongAnswerCount {
                answer_count,
                case_count,
                malformed_line: self.first_malformed_line,
            });
        }
        let Some(unmatched) = self.identified.iter().find(|answer| !answer.is_matched) else {
            return Ok(());
        };
        let id = unmatched.get_id(&self.id_buffer);
        let is_repeated = self
            .identified
            .iter()
            .any(|answer| answer.is_matched && answer.get_id(&self.id_buffer) == id);
        let id = escape_control_characters(id).into_owned();
        let line = unmatched.line.map(NonZeroU32::get);
        Err(if is_repeated {
            NoScore::RepeatedId { id, line }
        } else {
            NoScore::UnknownId { id, line }
        })
    }

    /// Finds the first unmatched answer with `id`, marks it as matched, and returns it.
    fn take_answer(&mut self, id: &str) -> Option<Answer> {
        // Answers with the same id are matched in order, so the matched ones come first.
        let index = self.identified.partition_point(|answer| {
            let answer_id = answer.get_id(&self.id_buffer);
            answer_id < id || answer_id == id && answer.is_matched
        });
        let identified = self
            .identified
            .get_mut(index)
            .filter(|answer| answer.get_id(&self.id_buffer) == id)?;
        identified.is_matched = true;
        Some(identified.answer)
    }

    #[cfg(feature = "grading")]
    fn push_parsed(&mut self, parsed: answer_file::ParsedAnswer<'_>) {
        if let Some(id) = parsed.id {
            self.push_identified(id, parsed.answer, NonZeroU32::new(parsed.line));
            return;
        }
        self.positional.push(parsed.answer);
        self.first_positional_line.get_or_insert(parsed.line);
        if parsed.answer.is_none() {
            self.first_malformed_line.get_or_insert(parsed.line);
        }
    }

    fn push_identified(&mut self, id: &str, answer: Answer, line: Option<NonZeroU32>) {
        let start = self.id_buffer.len() as u32;
        self.id_buffer.push_str(id);
        let id_range = start..self.id_buffer.len() as u32;
        self.identified.push(IdentifiedAnswer {
            id_range,
            answer,
            is_matched: false,
            line,
        });
    }

    fn sort_by_id(&mut self) {
        self.identified
            .sort_unstable_by_key(|answer| (answer.get_id(&self.id_buffer), answer.id_range.start));
    }
}
