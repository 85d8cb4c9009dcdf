//! Checks that parsing and scoring an arbitrary answer file does not panic.
#![no_main]

use streetgrid::grading::marking::Answers;
use streetgrid::grading::sets::TestCase;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(mut answers) = Answers::parse(text, None) {
        answers.mark(&TestCase {
            source_id: Some("a".into()),
            ..TestCase::new("[[1]]".parse().unwrap())
        });
        _ = answers.finish();
    }
});
