//! The supervisor's main loop.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;

use super::program::Program;
use super::usage_meter::{SAMPLE_INTERVAL, UsageMeter};
use super::{
    Containment, Limit, MAX_OUTPUT_BYTES, Notice, ProgramConfig, Reply, Request, Response,
    SupervisorError,
};

/// How long the loop waits between checks for the exit of a program that has closed its output.
const EXIT_POLL_INTERVAL: Duration = Duration::from_micros(200);

/// A message to the main loop from the threads that read the grader's requests and the program's
/// output.
pub enum Event {
    Request(Request),
    GraderDisconnected,
    /// One line of the program's output, or part of a long line.
    Output(Vec<u8>),
    OutputClosed,
}

/// Runs the supervisor on this process's standard input and output.
pub fn supervise() -> io::Result<()> {
    let Some(config) = read_message::<ProgramConfig>() else {
        return Ok(());
    };
    let (sender, events) = mpsc::sync_channel(4);
    let request_sender = sender.clone();
    std::thread::Builder::new().spawn(move || forward_requests(&request_sender))?;
    let Ok(Event::Request(first_request)) = events.recv() else {
        return Ok(());
    };
    match Program::start(&config, sender) {
        Ok(program) => Monitor::new(program, &config, events).serve_requests(first_request),
        Err(error) => {
            let cause = format!("cannot run {}: {error}", config.argv[0].display());
            send_response(&Err(SupervisorError::Start(cause)))
        }
    }
}

fn read_message<Message: DeserializeOwned>() -> Option<Message> {
    let mut line = String::new();
    io::stdin().read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

fn forward_requests(sender: &SyncSender<Event>) {
    while let Some(request) = read_message() {
        _ = sender.send(Event::Request(request));
    }
    _ = sender.send(Event::GraderDisconnected);
}

fn send_response(response: &Result<Response, SupervisorError>) -> io::Result<()> {
    let mut line = serde_json::to_vec(response)?;
    line.push(b'\n');
    match io::stdout().write_all(&line) {
        // The grader has exited. The main loop detects that when standard input closes.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// The state of the main loop, which relays requests to the program and enforces its limits.
struct Monitor {
    program: Program,
    meter: UsageMeter,
    events: Receiver<Event>,
    /// Whether the program uses the driver protocol. If it does not, its output is collected in
    /// `stdout`.
    is_driver: bool,
    /// Whether the program's launcher script has printed `started`, which shows that the isolation
    /// is set up.
    has_started: bool,
    is_output_closed: bool,
    stdout: Vec<u8>,
    notice: Option<Notice>,
    /// How the program ended, if that has not been sent to the grader yet.
    final_reply: Option<Result<Reply, SupervisorError>>,
}

impl Monitor {
    fn new(program: Program, config: &ProgramConfig, events: Receiver<Event>) -> Self {
        let is_driver = config.containment != Containment::None;
        Self {
            program,
            meter: UsageMeter::new(config),
            events,
            is_driver,
            has_started: !is_driver,
            is_output_closed: false,
            stdout: Vec::new(),
            notice: None,
            final_reply: None,
        }
    }

    fn serve_requests(mut self, first_request: Request) -> io::Result<()> {
        let mut next_request = Some(first_request);
        while let Some(request) = next_request {
            let start_time = Instant::now();
            self.meter.begin_call(request.timeout);
            self.program.write_input(request.input);
            let Some(reply) = self.wait_for_reply() else {
                break;
            };
            let has_ended = !matches!(reply, Ok(Reply::Line(_)));
            send_response(&reply.map(|reply| Response {
                reply,
                notice: self.notice.take(),
                charged_time: self.meter.end_call(),
                wall_time: start_time.elapsed(),
            }))?;
            if has_ended {
                break;
            }
            next_request = self.wait_for_request();
        }
        Ok(())
    }

    /// Waits for the program's reply. Returns `None` if the grader disconnected.
    fn wait_for_reply(&mut self) -> Option<Result<Reply, SupervisorError>> {
        loop {
            if let Some(reply) = self.final_reply.take() {
                return Some(reply);
            }
            match self.poll_event() {
                Some(Event::Output(line)) => {
                    if let Some(reply) = self.handle_output(line) {
                        return Some(Ok(reply));
                    }
                }
                Some(Event::Request(_) | Event::GraderDisconnected) => return None,
                Some(Event::OutputClosed) | None => {}
            }
        }
    }

    /// Enforces the limits until the next request arrives. Returns `None` if the grader disconnected.
    fn wait_for_request(&mut self) -> Option<Request> {
        loop {
            match self.poll_event() {
                Some(Event::Request(request)) => return Some(request),
                Some(Event::GraderDisconnected) => return None,
                Some(Event::Output(_) | Event::OutputClosed) | None => {}
            }
        }
    }

    /// Checks the program's exit status and limits if a check is due, and then waits for an event.
    /// Returns `None` if the check found that the program has ended, or if no event arrives before
    /// the next check.
    fn poll_event(&mut self) -> Option<Event> {
        if self.final_reply.is_none() {
            self.final_reply = self.check_program();
            if self.final_reply.is_some() {
                return None;
            }
        }
        let timeout = match (&self.final_reply, self.is_output_closed) {
            (Some(_), _) => SAMPLE_INTERVAL,
            (None, true) => EXIT_POLL_INTERVAL,
            (None, false) => self.meter.get_time_until_next_sample(),
        };
        match self.events.recv_timeout(timeout) {
            Ok(event) => {
                self.is_output_closed |= matches!(event, Event::OutputClosed);
                Some(event)
            }
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Event::GraderDisconnected),
        }
    }

    /// Returns the final reply if the program has exited, or has been killed for exceeding a limit.
    fn check_program(&mut self) -> Option<Result<Reply, SupervisorError>> {
        let is_sample_due = self.meter.get_time_until_next_sample().is_zero();
        if !is_sample_due && !self.is_output_closed {
            return None;
        }
        // The exit is reported only after all of the program's output has been read.
        if let Some(code) = self.program.poll_exit_code()
            && self.is_output_closed
        {
            return Some(self.build_exit_reply(code));
        }
        if !is_sample_due {
            return None;
        }
        let reply = self.meter.sample(&self.program)?;
        self.program.kill();
        Some(reply)
    }

    fn build_exit_reply(&mut self, code: i32) -> Result<Reply, SupervisorError> {
        let stderr = self.program.take_stderr();
        if !self.has_started {
            let cause = format!(
                "cannot set up the program's isolation: {}",
                stderr.head.trim()
            );
            return Err(SupervisorError::Start(cause));
        }
        Ok(Reply::Exited {
            code,
            stdout: std::mem::take(&mut self.stdout),
            stderr,
        })
    }

    /// Processes one `line` of the program's output. Returns the reply to the current request, if
    /// `line` completes it.
    fn handle_output(&mut self, line: Vec<u8>) -> Option<Reply> {
        if !self.is_driver {
            self.stdout.extend(line);
            let is_too_long = self.stdout.len() > MAX_OUTPUT_BYTES;
            return is_too_long.then_some(Reply::LimitExceeded(Limit::Output));
        }
        let line = String::from_utf8_lossy(line.trim_ascii_end());
        let notice = match line.split_once(' ').unwrap_or((&line, "")) {
            ("started", _) => {
                self.has_started = true;
                return None;
            }
            ("missing-library", name) => Notice::MissingLibrary(name.to_owned()),
            ("several-classes", _) => Notice::SeveralClasses,
            ("incomplete-load", _) => Notice::IncompleteLoad,
            ("newer-feature", _) => Notice::NewerFeature,
            _ if self.meter.exceeded_peak_memory() => {
                return Some(Reply::LimitExceeded(Limit::Memory));
            }
            _ => return Some(Reply::Line(line.into_owned())),
        };
        self.notice.get_or_insert(notice);
        None
    }
}
