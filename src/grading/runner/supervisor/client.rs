//! The grader's handle to a supervisor.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use serde::Serialize;

use super::{ProgramConfig, Reply, Request, Response, SUBCOMMAND, SupervisorError};
use crate::grading::runner::GradingError;
use crate::grading::runner::host_limits::HostLimit;

/// A shell's exit code for SIGKILL.
const KILLED_EXIT_CODE: i32 = 128 + 9;

/// A running supervisor process. Dropping this handle kills the program and all of its descendants.
pub struct Supervisor {
    process: Child,
    /// The supervisor's standard input. It is `None` only while the handle is being dropped.
    requests: Option<ChildStdin>,
    responses: BufReader<ChildStdout>,
}

impl Supervisor {
    /// Starts the current executable with the argument [`SUBCOMMAND`], and sends it `config`.
    pub fn start(config: &ProgramConfig) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(SUBCOMMAND)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        // The supervisor gets its own process group, so that it does not receive the terminal's
        // Ctrl-C or Ctrl-Z.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command.spawn()?;
        let requests = process.stdin.take();
        let responses = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let mut supervisor = Self {
            process,
            requests,
            responses,
        };
        supervisor.send_message(config)?;
        Ok(supervisor)
    }

    /// Sends `input` to the program and waits for its reply.
    ///
    /// # Errors
    ///
    /// Fails if the supervisor or the host failed. A failure of the program itself is a [`Reply`].
    pub fn call(&mut self, input: String, timeout: Duration) -> Result<Response, GradingError> {
        self.send_message(&Request { input, timeout })?;
        let mut line = String::new();
        if self.responses.read_line(&mut line)? == 0 {
            let status = self.process.wait()?;
            return Err(
                io::Error::other(format!("the supervisor process ended with {status}")).into(),
            );
        }
        match serde_json::from_str(&line).map_err(io::Error::from)? {
            Err(SupervisorError::Start(cause)) => Err(io::Error::other(cause).into()),
            Err(SupervisorError::CpuStarvation) => Err(HostLimit::CpuStarvation.into()),
            Ok(Response {
                reply:
                    Reply::Exited {
                        code: KILLED_EXIT_CODE,
                        ..
                    },
                ..
            }) => Err(HostLimit::Killed.into()),
            Ok(response) => Ok(response),
        }
    }

    fn send_message(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let requests = self
            .requests
            .as_mut()
            .expect("`requests` is set until the handle is dropped");
        requests.write_all(&line)
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // Closing the supervisor's standard input makes it kill the program and exit.
        self.requests = None;
        _ = self.process.wait();
    }
}
