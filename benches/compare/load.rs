//! Sends load to a server for one round, and checks every verdict.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::minimal_caller::MinimalCaller;
use crate::support::raw::VALIDATE_STREAM_PATH;
use crate::support::workload::Request;
use crate::tonic_caller::TonicCaller;

pub const ROUND_DURATION: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, PartialEq)]
pub enum Rpc {
    Stream,
    Blocks,
    Batch,
    Unary { concurrency: usize },
}

impl Rpc {
    pub fn get_path(self) -> &'static str {
        match self {
            Self::Stream => VALIDATE_STREAM_PATH,
            Self::Blocks => "/streetgrid.v1.ValidationService/ValidateBlocks",
            Self::Batch => "/streetgrid.v1.ValidationService/ValidateBatch",
            Self::Unary { .. } => "/streetgrid.v1.ValidationService/Validate",
        }
    }
}

#[derive(Default)]
pub struct RoundResult {
    pub grid_count: usize,
    pub seconds: f64,
    /// The latency of each unary call, in microseconds.
    pub latencies: Vec<f64>,
}

/// A connection to one server, through either of the two clients.
#[derive(Clone)]
pub enum Caller {
    Minimal(MinimalCaller),
    Tonic(TonicCaller),
}

/// The part of a round that one of its concurrent tasks sends.
struct Task {
    caller: Caller,
    rpc: Rpc,
    requests: Arc<[Request]>,
    deadline: Instant,
}

/// Sends all of `requests` repeatedly, for at least `duration`.
pub async fn run_round(
    caller: &Caller,
    rpc: Rpc,
    requests: &Arc<[Request]>,
    duration: Duration,
) -> RoundResult {
    let started_at = Instant::now();
    let concurrency = match rpc {
        Rpc::Unary { concurrency } => concurrency,
        _ => 1,
    };
    let mut tasks = JoinSet::new();
    for index in 0..concurrency {
        let task = Task {
            caller: caller.clone(),
            rpc,
            requests: Arc::clone(requests),
            deadline: started_at + duration,
        };
        match rpc {
            Rpc::Stream | Rpc::Blocks => tasks.spawn(task.run_stream()),
            Rpc::Batch | Rpc::Unary { .. } => tasks.spawn(task.run_unary_calls(index, concurrency)),
        };
    }
    let mut total = RoundResult::default();
    for result in tasks.join_all().await {
        total.grid_count += result.grid_count;
        total.latencies.extend(result.latencies);
    }
    total.seconds = started_at.elapsed().as_secs_f64();
    total
}

impl Task {
    async fn run_stream(mut self) -> RoundResult {
        let mut result = RoundResult::default();
        let mut response_count = 0;
        let check_response = |response| {
            let request = &self.requests[response_count % self.requests.len()];
            result.grid_count += request.check_response(response);
            response_count += 1;
        };
        let path = self.rpc.get_path();
        let pass_count = match &mut self.caller {
            Caller::Minimal(caller) => {
                caller
                    .stream_until(path, self.deadline, check_response)
                    .await
            }
            Caller::Tonic(caller) => {
                caller
                    .stream_until(path, self.deadline, check_response)
                    .await
            }
        };
        let request_count = pass_count * self.requests.len();
        assert_eq!(response_count, request_count, "responses were lost");
        result
    }

    /// Sends every `step`th request, starting at `first_index`.
    async fn run_unary_calls(mut self, first_index: usize, step: usize) -> RoundResult {
        let mut result = RoundResult::default();
        let path = self.rpc.get_path();
        while Instant::now() < self.deadline {
            for index in (first_index..self.requests.len()).step_by(step) {
                let sent_at = Instant::now();
                let response = match &mut self.caller {
                    Caller::Minimal(caller) => caller.call_unary(path, index).await,
                    Caller::Tonic(caller) => caller.call_unary(path, index).await,
                };
                result.grid_count += self.requests[index].check_response(response);
                result.latencies.push(sent_at.elapsed().as_secs_f64() * 1e6);
            }
        }
        result
    }
}
