//! Findings, which are the statements that make up a hint, and their formatting.

use super::oracle::Observation;

/// One statement about a solution that every observation supports.
pub struct Finding<'a> {
    /// One or more sentences. The first omits its subject, which [`format_hint`] adds.
    pub text: String,
    /// A sentence that tells the student what to check in the code.
    pub advice: Option<&'static str>,
    /// The smallest public grid whose failure this finding explains.
    pub example: Option<&'a Observation>,
    pub kind: FindingKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum FindingKind {
    /// A model of a bug predicts the failures.
    Cause,
    /// The finding describes the failed grids.
    Pattern,
    /// The finding describes failures that occur only on large grids.
    LargeGridPattern,
}

/// Joins `findings` into a hint, without repeating any advice.
pub fn format_hint(findings: &[Finding<'_>]) -> String {
    let mut sentences = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let subject = if index == 0 {
            "Your solution"
        } else {
            "It also"
        };
        sentences.push(format!("{subject} {}", finding.text));
        if let Some(advice) = finding.advice.map(str::to_owned)
            && !sentences.contains(&advice)
        {
            sentences.push(advice);
        }
    }
    sentences.join(" ")
}
