//! `streetgrid.v1.GradingService`

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use prost::Message;
use tonic::Status;
use tonic::body::Body;
use tonic::server::NamedService;
use tower::Service;

use crate::grading::marking::{Answers, Counterexample, Grade, Sheet};
use crate::grading::sets::{Generated, Seed, generate};
use crate::puzzle::render::Explanation;
use crate::server::grpc::{self, MessageReader, ResponseFuture, ResponseStream};
use crate::server::resources::{JobClass, MemoryPermit};
use crate::server::{Limits, Resources};
use crate::wire::handler::{self, DecodeError};
use crate::wire::methods::GradingMethod;
use crate::wire::pb;

const MAX_SEED_BYTES: usize = 256;
const MAX_SCORE: f64 = 100.0;
/// The field number of `MarkAnswersRequest.answers`.
const ANSWERS_FIELD: u32 = 2;
/// The size at which `GenerateTests` starts a new response, unless `max_response_bytes` is smaller.
const TARGET_RESPONSE_BYTES: usize = 512 << 10;

// The memory to reserve for each method's responses. The reservation is adjusted to the actual
// size once the responses are built.
const TEST_SET_RESERVATION_BYTES: usize = 3 << 20;
const SCORE_RESERVATION_BYTES: usize = 4 << 10;
const EXPLANATION_RESERVATION_BYTES: usize = 512 << 10;

/// The tonic service for `streetgrid.v1.GradingService`. See the [module example](crate::server).
#[derive(Clone)]
pub struct GradingService {
    resources: Arc<Resources>,
}

impl GradingService {
    /// Creates a service that applies the message and memory limits of `resources`.
    pub fn new(resources: Arc<Resources>) -> Self {
        Self { resources }
    }

    async fn handle_call(
        self,
        method: GradingMethod,
        reader: MessageReader,
    ) -> Result<ResponseStream, Status> {
        let request = reader.read_single_message().await?;
        let permit = self.reserve_response_memory(method).await;
        let class = match method {
            GradingMethod::GenerateTests | GradingMethod::MarkAnswers => JobClass::TestSet,
            GradingMethod::Explain => JobClass::for_unary_request(request.byte_count()),
        };
        let limits = self.resources.limits;
        let job = move || {
            let responses = match method {
                GradingMethod::GenerateTests => generate_tests(request.first(), &limits)?,
                GradingMethod::MarkAnswers => vec![mark_answers(request.first(), &limits)?],
                GradingMethod::Explain => vec![explain(request.first(), &limits)?],
            };
            let frames = grpc::frame_messages(responses.iter().map(Vec::as_slice), vec![permit]);
            Ok(grpc::make_single_response(frames))
        };
        self.resources.workers.spawn(class, job).await?
    }

    async fn reserve_response_memory(&self, method: GradingMethod) -> MemoryPermit {
        let memory = &self.resources.memory;
        match method {
            GradingMethod::GenerateTests => {
                memory.test_sets.acquire(TEST_SET_RESERVATION_BYTES).await
            }
            GradingMethod::MarkAnswers => memory.responses.acquire(SCORE_RESERVATION_BYTES).await,
            GradingMethod::Explain => {
                memory
                    .responses
                    .acquire(EXPLANATION_RESERVATION_BYTES)
                    .await
            }
        }
    }
}

impl NamedService for GradingService {
    const NAME: &str = GradingMethod::SERVICE_NAME;
}

impl Service<Request<Body>> for GradingService {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> ResponseFuture {
        let Some(method) = GradingMethod::from_path(request.uri().path()) else {
            return grpc::reject_unknown_method();
        };
        let max_bytes = self.resources.limits.max_request_bytes;
        grpc::serve_call(request, &self.resources, max_bytes, |reader| {
            self.clone().handle_call(method, reader)
        })
    }
}

/// Handles a serialized `GenerateTests` request, and returns the serialized responses.
fn generate_tests(request: &[u8], limits: &Limits) -> Result<Vec<Vec<u8>>, Status> {
    let request = pb::GenerateTestsRequest::decode(request).map_err(DecodeError::from)?;
    let target_bytes = TARGET_RESPONSE_BYTES.min(limits.max_response_bytes);
    let mut responses: Vec<Vec<u8>> = Vec::new();
    for test in generate_test_set(&request.seed)? {
        let case = pb::TestCase {
            id: if request.with_answers {
                test.id()
            } else {
                test.blind_id()
            },
            input: Some(pb::test_case::Input::Text(test.grid.to_string())),
            expected: request.with_answers.then_some(test.expected),
        };
        // Concatenating encoded messages concatenates their repeated fields.
        let encoded = encode_response(&pb::GenerateTestsResponse { cases: vec![case] }, limits)?;
        match responses.last_mut() {
            Some(last) if last.len() + encoded.len() <= target_bytes => last.extend(encoded),
            _ => responses.push(encoded),
        }
    }
    Ok(responses)
}

fn mark_answers(request: &[u8], limits: &Limits) -> Result<Vec<u8>, Status> {
    let answer_count = handler::count_field(request, ANSWERS_FIELD)?;
    if answer_count > limits.max_cases {
        return Err(handler::make_case_limit_error(
            answer_count,
            limits.max_cases,
        ));
    }
    let request = pb::MarkAnswersRequest::decode(request).map_err(DecodeError::from)?;
    let mut answers = Answers::by_id(request.answers);
    let mut scorecard = Sheet::default();
    for test in generate_test_set(&request.seed)? {
        scorecard.add(&test, &answers.mark(&test));
    }
    let grade = answers
        .finish()
        .and_then(|()| Grade::from_answers(&scorecard, MAX_SCORE))
        .map_err(|error| Status::invalid_argument(error.to_string()))?;
    encode_response(&convert_grade(grade), limits)
}

fn convert_grade(grade: Grade) -> pb::MarkAnswersResponse {
    let groups = grade.groups.into_iter().map(|group| pb::GroupResult {
        passed: group.is_passed(),
        points: group.max_score,
        passed_count: convert_count(group.passed_count),
        case_count: convert_count(group.case_count),
        name: group.name,
    });
    pb::MarkAnswersResponse {
        score: grade.score.unwrap_or_default(),
        groups: groups.collect(),
        hint: grade.hint.unwrap_or_default(),
        passed_count: convert_count(grade.passed_count.unwrap_or_default()),
        case_count: convert_count(grade.case_count),
        counterexample: grade.counterexample.map(convert_counterexample),
    }
}

fn convert_counterexample(counterexample: Counterexample) -> pb::Counterexample {
    let grid = counterexample.grid.map(|rows| pb::Grid {
        rows: rows.into_iter().map(|cells| pb::Row { cells }).collect(),
    });
    pb::Counterexample {
        grid,
        row_count: convert_count(counterexample.row_count),
        column_count: convert_count(counterexample.column_count),
        expected: counterexample.expected,
        actual: counterexample.actual,
    }
}

/// Converts a count to protobuf's `int32`, saturating at `i32::MAX`.
fn convert_count(count: impl TryInto<i32>) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

fn explain(request: &[u8], limits: &Limits) -> Result<Vec<u8>, Status> {
    let (verdict, grid) = handler::explain_case(request, limits.max_side)?;
    let mut response = pb::ExplainResponse {
        verdict: Some(verdict),
        ..Default::default()
    };
    if let Some(grid) = &grid {
        let explanation = Explanation::new(grid);
        response.sentences = explanation.describe_walks();
        response.svg = explanation.to_svg();
    }
    encode_response(&response, limits)
}

fn generate_test_set(seed: &str) -> Result<Generated, Status> {
    if seed.len() > MAX_SEED_BYTES {
        let length = seed.len();
        return Err(Status::invalid_argument(format!(
            "the seed has {length} bytes; the limit is {MAX_SEED_BYTES}"
        )));
    }
    let seed = seed
        .parse::<Seed>()
        .map_err(|error| Status::invalid_argument(error.to_string()))?;
    Ok(generate(&seed, 0))
}

fn encode_response(response: &impl Message, limits: &Limits) -> Result<Vec<u8>, Status> {
    let advice = "raise the server's max_response_bytes";
    handler::check_response_size(response.encoded_len(), limits.max_response_bytes, advice)?;
    Ok(response.encode_to_vec())
}
