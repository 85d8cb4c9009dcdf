//! `GradingService`, compared with the command line.

use std::collections::BTreeMap;

use serde_json::json;
use streetgrid::grading::faults::{AnalyzedGrid, Fault};
use streetgrid::grading::sets::grid_generator::{GridGenerator, PathPattern};
use streetgrid::wire::pb::grading_service_client::GradingServiceClient;
use streetgrid::wire::pb::{self, test_case::Input};
use tonic::Code;

use crate::harness::{Host, HostedServices, TestDirectory, test_on_both_hosts};
use crate::support::cases::text_case;

const SEED: &str = "a-secret/ann";

type Answers = BTreeMap<String, bool>;

test_on_both_hosts!(
    generated_tests_match_the_command_line,
    marking_result_matches_the_command_line,
    missing_answers_score_zero,
    unknown_id_is_rejected,
    empty_or_overlong_seed_is_rejected,
    case_limit_counts_answers,
    explanation_of_the_largest_grid_has_a_small_picture,
    explanation_of_an_invalid_grid_has_only_a_verdict,
);

async fn generate_tests(services: &HostedServices, with_answers: bool) -> Vec<pb::TestCase> {
    let request = pb::GenerateTestsRequest {
        seed: SEED.into(),
        with_answers,
    };
    let mut client = GradingServiceClient::new(services.channel.clone());
    let mut responses = client.generate_tests(request).await.unwrap().into_inner();
    let mut cases = Vec::new();
    while let Some(response) = responses.message().await.unwrap() {
        cases.extend(response.cases);
    }
    cases
}

async fn mark_answers(
    services: &HostedServices,
    seed: &str,
    answers: Answers,
) -> Result<pb::MarkAnswersResponse, Code> {
    let request = pb::MarkAnswersRequest {
        seed: seed.into(),
        answers,
    };
    match GradingServiceClient::new(services.channel.clone())
        .mark_answers(request)
        .await
    {
        Ok(response) => Ok(response.into_inner()),
        Err(status) => Err(status.code()),
    }
}

async fn explain(host: Host, case: pb::TestCase) -> pb::ExplainResponse {
    let services = host.start().await;
    let request = pb::ExplainRequest {
        test_case: Some(case),
    };
    let mut client = GradingServiceClient::new(services.channel.clone());
    client.explain(request).await.unwrap().into_inner()
}

fn build_unknown_answers(count: usize) -> Answers {
    (0..count)
        .map(|index| (format!("unknown-{index}"), true))
        .collect()
}

async fn generated_tests_match_the_command_line(host: Host) {
    let services = host.start().await;
    for (with_answers, flag) in [(true, ""), (false, " --blind")] {
        let cases = generate_tests(&services, with_answers).await;
        let records = TestDirectory::new()
            .run(&format!("generate --seed {SEED}{flag}"))
            .parse_json_lines();
        assert_eq!(cases.len(), records.len());
        for (case, record) in cases.into_iter().zip(records) {
            assert_eq!(json!(case.id), record["id"]);
            assert_eq!(json!(case.expected), record["expected"]);
            assert_eq!(case.input, Some(Input::Text(record["grid"].to_string())));
        }
    }
}

async fn marking_result_matches_the_command_line(host: Host) {
    let services = host.start().await;
    let mut faults = Fault::all().iter();
    let fault = faults
        .find(|fault| fault.to_string().contains("mark a cell"))
        .unwrap();
    let mut answers = Answers::new();
    for case in generate_tests(&services, false).await {
        let Some(Input::Text(text)) = case.input else {
            panic!("the case is not text");
        };
        let answer = fault.answer(&AnalyzedGrid::new(&text.parse().unwrap()));
        answers.insert(case.id, answer.unwrap());
    }
    let response = mark_answers(&services, SEED, answers.clone())
        .await
        .unwrap();
    let failed_groups = response.groups.iter().filter(|group| !group.passed);
    let failed_groups: Vec<_> = failed_groups
        .map(|group| (&*group.name, group.points))
        .collect();
    assert_eq!(response.score, 80.0);
    assert_eq!(failed_groups, [("start", 20.0)]);
    assert!(!response.hint.is_empty());

    let directory = TestDirectory::new();
    directory
        .run(&format!("generate --seed {SEED} --out tests"))
        .assert_exit_code(0);
    let output = directory.run_with_stdin(
        "grade tests --answers - --format json",
        json!(answers).to_string(),
    );
    let grade = &output.parse_json_lines()[0];
    assert_eq!(grade["score"], response.score);
    assert_eq!(grade["hint"], response.hint);
    assert_eq!(grade["passed_count"], response.passed_count);
    assert_eq!(grade["case_count"], response.case_count);
    for (index, group) in response.groups.iter().enumerate() {
        assert_eq!(grade["groups"][index]["passed_count"], group.passed_count);
        assert_eq!(grade["groups"][index]["case_count"], group.case_count);
    }
    let counterexample = response.counterexample.unwrap();
    let rows: Vec<_> = counterexample
        .grid
        .unwrap()
        .rows
        .into_iter()
        .map(|row| row.cells)
        .collect();
    assert_eq!(grade["counterexample"]["grid"], json!(rows));
    assert_eq!(grade["counterexample"]["expected"], counterexample.expected);
    assert_eq!(counterexample.actual, Some(!counterexample.expected));
}

async fn missing_answers_score_zero(host: Host) {
    let response = mark_answers(&host.start().await, SEED, Answers::new()).await;
    let response = response.unwrap();
    assert_eq!(response.score, 0.0);
    assert_eq!(response.passed_count, 0);
    assert_eq!(response.counterexample.unwrap().actual, None);
}

async fn unknown_id_is_rejected(host: Host) {
    let result = mark_answers(&host.start().await, SEED, build_unknown_answers(1)).await;
    assert_eq!(result, Err(Code::InvalidArgument));
}

async fn empty_or_overlong_seed_is_rejected(host: Host) {
    let services = host.start().await;
    for seed in [String::new(), "x".repeat(257)] {
        let result = mark_answers(&services, &seed, Answers::new()).await;
        assert_eq!(result, Err(Code::InvalidArgument));
    }
}

async fn case_limit_counts_answers(host: Host) {
    let services = host.start_with_limits(|limits| limits.max_cases = 3).await;
    for (answer_count, code) in [(3, Code::InvalidArgument), (4, Code::ResourceExhausted)] {
        let result = mark_answers(&services, SEED, build_unknown_answers(answer_count)).await;
        assert_eq!(result, Err(code));
    }
}

async fn explanation_of_the_largest_grid_has_a_small_picture(host: Host) {
    let grid = GridGenerator::new(0)
        .generate_with_path(2000, 2000, PathPattern::Winding { percent: 30 })
        .grid();
    let response = explain(host, (&grid).into()).await;
    assert_eq!(
        response.sentences.len(),
        response.verdict.unwrap().walks.len()
    );
    assert!(response.svg.len() < 200_000);
    roxmltree::Document::parse(&response.svg).unwrap();
}

async fn explanation_of_an_invalid_grid_has_only_a_verdict(host: Host) {
    let mut response = explain(host, text_case("[[7]]")).await;
    assert_eq!(
        response.verdict.take().unwrap().outcome(),
        pb::Outcome::InvalidGrid
    );
    assert_eq!(response, Default::default());
}
